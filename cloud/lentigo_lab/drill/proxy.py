"""A device's line to the broker: a TCP relay on loopback that can be cut and stalled."""

import select
import socket
import threading
import time
from contextlib import suppress

from lentigo_lab.stack.servers import LOOPBACK
from lentigo_shared.ports import listen


class Proxy:
    def __init__(self, broker_port: int) -> None:
        self._broker_port = broker_port
        self._listener = listen(LOOPBACK, 0, setting="nothing")
        self.port: int = self._listener.getsockname()[1]
        self._stalled_until: dict[socket.socket, float] = {}
        """For each open connection."""
        self._cut_until = 0.0
        self._closed = threading.Event()
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self, seconds: float) -> None:
        """End the open connections, and turn new ones away for a while."""
        self._cut_until = time.monotonic() + seconds
        for near in list(self._stalled_until):
            with suppress(OSError):
                near.shutdown(socket.SHUT_RDWR)

    def stall(self, seconds: float) -> None:
        """Hold all that the open connections carry, even their end, as a failing router does."""
        for near in list(self._stalled_until):
            self._stalled_until[near] = time.monotonic() + seconds

    def close(self) -> None:
        self._closed.set()
        self.cut(0)
        with self._listener, suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                near, _ = self._listener.accept()
                threading.Thread(target=self._relay, args=(near,), daemon=True).start()

    def _relay(self, near: socket.socket) -> None:
        self._stalled_until[near] = 0.0
        with (
            near,
            suppress(OSError),
            socket.create_connection((LOOPBACK, self._broker_port)) as far,
        ):
            far.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while time.monotonic() > self._cut_until and self._carry(near, far):
                pass
        del self._stalled_until[near]

    def _carry(self, near: socket.socket, far: socket.socket) -> bool:
        """Pass on what either end says next. False once one of them has closed."""
        for source in select.select([near, far], [], [])[0]:
            self._closed.wait(max(0, self._stalled_until[near] - time.monotonic()))
            if not (data := source.recv(65_536)):
                return False
            (far if source is near else near).sendall(data)
        return True
