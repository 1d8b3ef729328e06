"""A link that doubles, reorders and corrupts messages in both directions, inside the TLS."""

import random
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from lentigo_shared.link import Endpoint, Link

SHARE = 0.3
"""Of the messages that pass while a fault lasts."""
LONGEST_DELAY_SECONDS = 3.0


@dataclass
class Mischief:
    """Until when each lasts, by the monotonic clock, which all processes of a machine share."""

    double: float = 0.0
    reorder: float = 0.0
    corrupt: float = 0.0


class UnrulyLink(Link):
    def __init__(
        self,
        endpoint: Callable[[], Endpoint],
        *,
        port: int,
        on_message: Callable[[str, bytes], None],
        **options: Any,
    ) -> None:
        """It reaches the broker through the proxy on `port`."""
        super().__init__(
            lambda: replace(endpoint(), port=port),
            on_message=lambda topic, payload: self._pass(on_message, topic, payload),
            **options,
        )
        self.mischief = Mischief()

    def publish(self, topic: str, payload: bytes) -> bool:
        self._pass(super().publish, topic, payload)
        return self.connected

    def _pass(self, onward: Callable[[str, bytes], object], topic: str, payload: bytes) -> None:
        for _ in range(2 if _strikes(self.mischief.double) else 1):
            copy = _corrupted(payload) if _strikes(self.mischief.corrupt) else payload
            if _strikes(self.mischief.reorder):
                delay = random.uniform(0, LONGEST_DELAY_SECONDS)
                threading.Timer(delay, onward, (topic, copy)).start()
            else:
                onward(topic, copy)


def _strikes(until: float) -> bool:
    return time.monotonic() < until and random.random() < SHARE


def _corrupted(payload: bytes) -> bytes:
    """With one bit flipped, cut short, or with a stretch of noise."""
    at = random.randrange(len(payload))
    flipped = bytes([payload[at] ^ (1 << random.randrange(8))]) + payload[at + 1 :]
    return payload[:at] + random.choice([flipped, b"", random.randbytes(16) + payload[at + 16 :]])
