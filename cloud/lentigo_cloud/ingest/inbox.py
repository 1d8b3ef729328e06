"""Messages waiting for the next batch, shared fairly between devices."""

import threading
import time
from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

from lentigo_shared import wire
from lentigo_shared.topics import Kind

RATE = 500
"""Messages a second from one device, and as many again in a burst. The rest wait their turn."""
MAX_WAITING = 256
"""Per device. More get no receipt, so the device keeps them and sends them again."""
MAX_WAITING_BYTES = 128 * 2**20
"""In all. Past it, each device still has room for one message, so that noisy ones lock none out."""
ROUTINE_AFTER_SECONDS = 10
"""A sync after so long a silence is routine. It wakes nobody, and shares a batch with others."""


@dataclass(frozen=True)
class Envelope:
    device: str
    kind: str
    payload: bytes

    @cached_property
    def digest(self) -> bytes:
        return wire.digest(self.payload)


@dataclass
class _Sender:
    waiting: deque[Envelope] = field(default_factory=deque)
    allowance: float = RATE
    refilled_at: float = 0.0


class Inbox:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._senders: dict[str, _Sender] = defaultdict(_Sender)
        self._turns: deque[_Sender] = deque()
        self._bytes = 0
        self._pressing = False
        self._change = threading.Condition()

    def put(self, envelope: Envelope) -> None:
        with self._change:
            sender = self._senders[envelope.device]
            if len(sender.waiting) >= (MAX_WAITING if self._bytes < MAX_WAITING_BYTES else 1):
                return
            if not sender.waiting:
                self._turns.append(sender)
            if not self._pressing and not self._is_routine(envelope, sender):
                self._pressing = True
                self._change.notify()
            sender.waiting.append(envelope)
            self._bytes += len(envelope.payload)

    def take(self, most: int, *, timeout: float) -> list[Envelope]:
        """Whatever is there, one from each device in turn. Batches grow only under load."""
        with self._change:
            if not (batch := self._deal(most) if self._pressing else []):
                self._change.wait(0.02 if self._pressing else timeout)
                batch = self._deal(most)
            self._pressing = bool(self._turns)
            self._bytes -= sum(len(envelope.payload) for envelope in batch)
            return batch

    def _is_routine(self, envelope: Envelope, sender: _Sender) -> bool:
        silence = self._clock() - sender.refilled_at
        return envelope.kind == Kind.SYNC and silence > ROUTINE_AFTER_SECONDS

    def _deal(self, most: int) -> list[Envelope]:
        batch: list[Envelope] = []
        now, spent = self._clock(), []
        while self._turns and len(batch) < most:
            sender = self._turns.popleft()
            sender.allowance = min(RATE, sender.allowance + (now - sender.refilled_at) * RATE)
            sender.refilled_at = now
            if sender.allowance < 1:
                spent.append(sender)
                continue
            sender.allowance -= 1
            batch.append(sender.waiting.popleft())
            if sender.waiting:
                self._turns.append(sender)
        self._turns.extend(spent)
        return batch
