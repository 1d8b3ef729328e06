"""A bare MQTT 3.1.1 client that waits for each answer, and will say what a device never should."""

import socket
import ssl
import struct
from uuid import uuid4

CONNECT, CONNACK, PUBLISH, PUBACK, SUBSCRIBE, SUBACK = 1, 2, 3, 4, 8, 9
PINGREQ, PINGRESP = 12, 13
REFUSED = (ConnectionError, ssl.SSLError)


class Client:
    """Raises one of REFUSED when the broker refuses or cuts it."""

    def __init__(self, endpoint, *, client_id=None, clean=True, will=None, user=None, session=None):
        self.inbox = []
        plain = socket.create_connection((endpoint.host, endpoint.port), timeout=60)
        plain.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.stream = (
            endpoint.tls.wrap_socket(plain, server_hostname=endpoint.host, session=session)
            if endpoint.tls
            else plain
        )
        flags = (2 if clean else 0) | (4 if will else 0) | (128 if user else 0)
        texts = [client_id or endpoint.client_id, *(will or ()), *([user] if user else ())]
        try:
            self._send(CONNECT, 0, _text("MQTT") + bytes([4, flags, 0, 0]), *map(_text, texts))
            self.resumed, refusal = self._expect(CONNACK)
            if refusal:
                raise ConnectionRefusedError(refusal)
        except OSError:
            self.close()
            raise

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        """Without a goodbye, as in a power cut."""
        self.stream.close()

    def subscribe(self, topic):
        self._send(SUBSCRIBE, 2, b"\0\1", _text(topic), b"\1")
        self._expect(SUBACK)

    def publish(self, topic, payload, *, retain=False):
        self._send(PUBLISH, 2 | retain, _text(topic), b"\0\1", payload)
        self._expect(PUBACK)

    def is_connected(self):
        try:
            self._send(PINGREQ, 0)
            self._expect(PINGRESP)
        except REFUSED:
            return False
        return True

    def receive(self):
        """The next message, as its topic and payload."""
        while not self.inbox:
            self._read()
        return self.inbox.pop(0)

    def all_before_mark(self, sender, topic):
        """All that arrives ahead of a mark that `sender` publishes now: proof that no more will."""
        mark, found = uuid4().bytes, []
        sender.publish(topic, mark)
        while (message := self.receive()) != (topic, mark):
            found.append(message)
        return found

    def _send(self, kind, flags, *parts):
        body, length = b"".join(parts), b""
        left = len(body)
        while left > 127:
            length += bytes([left & 127 | 128])
            left >>= 7
        self.stream.sendall(bytes([kind << 4 | flags]) + length + bytes([left]) + body)

    def _expect(self, kind):
        while (packet := self._read())[0] != kind:
            pass
        return packet[1]

    def _read(self):
        first, length, shift, more = self._take(1)[0], 0, 0, True
        while more:
            more, digit = divmod(self._take(1)[0], 128)
            length, shift = length | digit << shift, shift + 7
        body = self._take(length)
        if first >> 4 == PUBLISH:
            end = 2 + int.from_bytes(body[:2])
            start = end + 2 if first & 6 else end
            if start > end:
                self._send(PUBACK, 0, body[end:start])
            self.inbox.append((body[2:end].decode(), body[start:]))
        return first >> 4, body

    def _take(self, count):
        data = b""
        while len(data) < count:
            if not (piece := self.stream.recv(count - len(data))):
                raise ConnectionResetError
            data += piece
        return data


def _text(text):
    return struct.pack(">H", len(text.encode())) + text.encode()
