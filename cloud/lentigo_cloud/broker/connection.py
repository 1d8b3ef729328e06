"""One client's stream, held to the limits that amqtt lacks: size, silence and backlog."""

import asyncio
import io
import secrets
import ssl

from amqtt.adapters import ReaderAdapter, StreamReaderAdapter, WriterAdapter
from amqtt.errors import MQTTError
from amqtt.mqtt.packet import PUBLISH, MQTTFixedHeader

from lentigo_cloud.broker.listeners import MAX_PACKET_BYTES, MAX_WAITING_BYTES

FIRST_PACKET_SECONDS = 10.0

_RETAIN_OR_QOS_2 = 0b0101
_MOST_UNROUTED = 32


class Connection(ReaderAdapter, WriterAdapter):  # type: ignore[misc]
    def __init__(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, *, internal: bool
    ) -> None:
        subject = writer.get_extra_info("peercert")["subject"]
        self.device: str | None = None if internal else dict(p[0] for p in subject)["commonName"]
        """The name in the certificate, or None for one of the cloud's own processes."""
        self.patience: float | None = FIRST_PACKET_SECONDS
        """Seconds in which the next packet must arrive whole."""
        self.unrouted: asyncio.Queue[object] = asyncio.Queue()
        """What the client has published, and amqtt has yet to pass on."""
        self.session_id = secrets.token_hex(8)
        self.ended = asyncio.Event()
        self._reader = reader
        self._writer = writer
        self._packet = io.BytesIO()

    async def read(self, n: int = -1) -> bytes:
        data = self._packet.read(n)
        if not data and n:
            try:
                self._packet = io.BytesIO(await self._next_packet())
            except (OSError, EOFError, MQTTError) as error:
                self.cut()
                raise ConnectionResetError from error
            data = self._packet.read(n)
        return data

    async def _next_packet(self) -> bytes:
        # A client with much to say waits its turn, and TCP holds the rest at its end.
        await asyncio.sleep(0)
        while self.unrouted.qsize() > _MOST_UNROUTED and not self.ended.is_set():
            await asyncio.sleep(0)
        async with asyncio.timeout(self.patience):
            header = await MQTTFixedHeader.from_stream(StreamReaderAdapter(self._reader))
            if header is None or self.ended.is_set():
                raise EOFError
            if header.remaining_length > MAX_PACKET_BYTES:
                raise MQTTError("The packet is too large.")
            if header.packet_type == PUBLISH and header.flags & _RETAIN_OR_QOS_2:
                raise MQTTError("Retained messages and QoS 2 are not offered.")
            body = await self._reader.readexactly(header.remaining_length)
        return bytes(header.to_bytes()) + body

    def feed_eof(self) -> None:
        self._reader.feed_eof()

    def write(self, data: bytes) -> None:
        if self.ended.is_set() or self._writer.is_closing():
            return
        self._writer.write(data)
        if self._writer.transport.get_write_buffer_size() > MAX_WAITING_BYTES:
            self.cut()

    async def drain(self) -> None:
        """Never waits: a client that has stalled must not hold up those who write to it."""

    def get_peer_info(self) -> tuple[str, int]:
        address, port, *_ = self._writer.get_extra_info("peername") or ("", 0)
        return address, port

    def get_ssl_info(self) -> ssl.SSLObject | None:
        return None

    async def close(self) -> None:
        self.cut()

    def cut(self) -> None:
        if not self.ended.is_set():
            self.ended.set()
            self._writer.transport.abort()
