"""The broker that needs nothing installed: amqtt on loopback, behind our own TLS listeners."""

import asyncio
import logging
import ssl
import threading
from functools import partial
from typing import Any

from lentigo_cloud.broker.connection import FIRST_PACKET_SECONDS, Connection
from lentigo_cloud.broker.guarded import GuardedBroker
from lentigo_cloud.broker.listeners import Listener, listeners
from lentigo_cloud.broker.watch import Watch
from lentigo_cloud.home import Home

log = logging.getLogger(__name__)


def run(home: Home, stop: threading.Event) -> None:
    # Even its warnings quote whole packets.
    logging.getLogger("amqtt").setLevel(logging.CRITICAL)
    asyncio.run(_serve(home, Watch(home), stop))


async def _serve(home: Home, watch: Watch, stop: threading.Event) -> None:
    loop = asyncio.get_running_loop()
    loop.set_exception_handler(partial(_log_fault, stop))
    broker = GuardedBroker(watch)
    await broker.start()

    async def attend(
        internal: bool, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        await broker.attend(Connection(reader, writer, internal=internal))

    devices, internal = listeners(home)
    contexts = [_context(devices), _context(internal)]
    servers = [
        await asyncio.start_server(
            partial(attend, listener is internal),
            listener.address,
            listener.port,
            ssl=context,
            ssl_handshake_timeout=FIRST_PACKET_SECONDS,
            backlog=4096,
        )
        for listener, context in zip((devices, internal), contexts, strict=True)
    ]

    def apply(newly_revoked: frozenset[str]) -> None:
        for device in newly_revoked:
            loop.call_soon_threadsafe(broker.cut, device)
        for listener, context in zip(listeners(home), contexts, strict=True):
            loop.call_soon_threadsafe(context.load_cert_chain, listener.certificate)

    watch.start(apply, stop)
    log.info("The embedded broker listens for devices on port %d", devices.port)
    while not stop.is_set():
        await asyncio.sleep(0.1)
    for server in servers:
        server.close()
    broker.cut_all()


def _context(listener: Listener) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.minimum_version = ssl.TLSVersion.TLSv1_3
    context.verify_mode = ssl.CERT_REQUIRED
    context.num_tickets = 0
    context.load_cert_chain(listener.certificate)
    context.load_verify_locations(listener.trust)
    return context


def _log_fault(stop: threading.Event, _: object, context: dict[str, Any]) -> None:
    """asyncio's own report would quote the exception, and with it perhaps a payload."""
    if not stop.is_set():
        log.warning("A connection failed", exc_info=context.get("exception"))
