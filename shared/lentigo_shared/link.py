"""One MQTT connection that mends itself. It promises nothing: receipts and cursors do that."""

import logging
import random
import socket
import ssl
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from paho.mqtt.client import Client, MQTTMessageInfo
from paho.mqtt.enums import CallbackAPIVersion, MQTTErrorCode
from paho.mqtt.reasoncodes import ReasonCode

from lentigo_shared.errors import LentigoError

KEEPALIVE_SECONDS = 10
LONGEST_PAUSE_SECONDS = 8.0
MAX_QUEUED = 4096

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Endpoint:
    host: str
    port: int
    client_id: str
    tls: ssl.SSLContext


class _Client(Client):
    """Its network thread says that it has ended, however it ends."""

    ended: threading.Event

    def loop_forever(self, *arguments: Any, **options: Any) -> MQTTErrorCode:
        try:
            return super().loop_forever(*arguments, **options)
        except Exception:
            log.exception("The link failed")
            return MQTTErrorCode.MQTT_ERR_UNKNOWN
        finally:
            self.ended.set()


class Link:
    """Each attempt gets a new client, so no stale resend or old certificate outlives a break.

    `endpoint` is called before each attempt. Callbacks run on the network thread: keep them short.

    `on_failure` may take its time. It gets how many attempts have failed in a row, and how many of
    the last got past the TLS handshake, which is where a broker refuses a certificate.
    """

    def __init__(
        self,
        endpoint: Callable[[], Endpoint],
        *,
        subscription: str | None = None,
        on_message: Callable[[str, bytes], None] = lambda topic, payload: None,
        on_change: Callable[[], None] = lambda: None,
        on_failure: Callable[[int, int], None] = lambda failures, rebuffs: None,
        will: tuple[str, bytes] | None = None,
    ) -> None:
        self.fault: str | None = "not connected yet"
        """Why the link is down, or None while it is up."""
        self.connections = 0
        self._endpoint = endpoint
        self._subscription = subscription
        self._on_message = on_message
        self._on_change = on_change
        self._on_failure = on_failure
        self._will = will
        self._client: Client | None = None
        self._last_sent: MQTTMessageInfo | None = None
        self._refusal: str | None = None
        self._ended = threading.Event()
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._keep_up, name="link", daemon=True)

    @property
    def connected(self) -> bool:
        return self.fault is None

    @property
    def busy(self) -> bool:
        """Whether the broker has yet to take what was last published."""
        sent = self._last_sent
        return sent is not None and sent.rc == 0 and not sent.is_published()

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self._ended.set()
        self._thread.join(timeout=2)

    def publish(self, topic: str, payload: bytes) -> bool:
        """Hand a message over without waiting. False if the link is down or full."""
        client = self._client
        if client is None or not self.connected:
            return False
        sent = client.publish(topic, payload, qos=1)
        if sent.rc != MQTTErrorCode.MQTT_ERR_SUCCESS:
            return False
        self._last_sent = sent
        return True

    def _keep_up(self) -> None:
        pause, failures, rebuffs = 0.1, 0, 0
        while not self._stopping.is_set():
            before, reached = self.connections, False
            try:
                if failures:
                    self._on_failure(failures, rebuffs)
                self._serve(self._endpoint())
                reached = True
            except LentigoError as error:
                self._report(str(error))
            except OSError as error:
                self._report(f"cannot reach the broker: {error}")
            except Exception:
                log.exception("The link failed")
                self._report("the link failed")
            if self.connections > before:
                # A pause even so: a whole fleet must not return in the same instant.
                pause, failures, rebuffs = 0.5, 0, 0
            else:
                pause = min(2 * pause, LONGEST_PAUSE_SECONDS)
                failures, rebuffs = failures + 1, rebuffs + 1 if reached else 0
            self._stopping.wait(random.uniform(pause / 2, pause))

    def _serve(self, endpoint: Endpoint) -> None:
        client = _Client(
            CallbackAPIVersion.VERSION2, endpoint.client_id, reconnect_on_failure=False
        )
        self._ended = client.ended = threading.Event()
        self._refusal = None
        client.tls_set_context(endpoint.tls)
        client.max_inflight_messages_set(256)
        client.max_queued_messages_set(MAX_QUEUED)
        if self._will:
            client.will_set(*self._will, qos=1)
        client.on_connect = lambda client, _, flags, reason, __: self._greet(client, reason)
        client.on_subscribe = lambda client, _, mid, reasons, __: self._settle(reasons[0])
        client.on_message = lambda client, _, got: self._on_message(got.topic, bytes(got.payload))
        client.on_socket_open = lambda _, __, stream: _send_at_once(stream)
        client.connect(endpoint.host, endpoint.port, keepalive=KEEPALIVE_SECONDS)
        self._client, self._last_sent = client, None
        client.loop_start()
        if not self._stopping.is_set():
            client.ended.wait()
        if not self._stopping.is_set():
            self._report(self._refusal or "the connection to the broker broke")
        client.disconnect()
        # paho forgets its thread as that ends, which can be just as it is about to join it.
        with suppress(AttributeError):
            client.loop_stop()
        if stream := client.socket():
            stream.close()

    def _greet(self, client: Client, reason: ReasonCode) -> None:
        if self._subscription and not reason.is_failure:
            client.subscribe(self._subscription, qos=1)
        else:
            self._settle(reason)

    def _settle(self, reason: ReasonCode) -> None:
        if reason.is_failure:
            self._refusal = f"the broker refused: {reason}"
            self._ended.set()
        else:
            self.connections += 1
            self._report(None)

    def _report(self, fault: str | None) -> None:
        if fault != self.fault:
            log.info("Link %s", f"down: {fault}" if fault else "up")
            self.fault = fault
            self._on_change()


def _send_at_once(stream: Any) -> None:
    """Nagle's algorithm would add 40 ms to each small exchange."""
    stream.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
