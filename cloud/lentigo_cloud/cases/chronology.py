"""When a patient was seen, given that a device's clock can be anything."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Protocol, TypeVar

SKEW_SECONDS = 300
# A clock that was never set starts in 1970 or 2000.
_NEVER_SET = datetime(2010, 1, 1, tzinfo=UTC).timestamp()


class Dated(Protocol):
    """A capture, or the few columns of one that place it in time."""

    @property
    def device_id(self) -> str: ...
    @property
    def sequence(self) -> int: ...
    @property
    def seen_at(self) -> datetime: ...


D = TypeVar("D", bound=Dated)


def place(taken_at: float, *, heard_at: float | None, received_at: float) -> tuple[float, bool]:
    """The best time for a capture, and whether the device's clock was skewed.

    A photo is younger than the last answer that its device heard, and older than its own arrival.
    """
    earliest = heard_at or (received_at if taken_at < _NEVER_SET else 0)
    seen_at = min(max(taken_at, earliest), received_at)
    return seen_at, abs(seen_at - taken_at) > SKEW_SECONDS


def in_order(captures: Iterable[D]) -> list[D]:
    """Oldest first. Times order different devices; a device's own counter orders its captures."""
    by_time = sorted(captures, key=lambda capture: capture.seen_at)
    by_device: dict[str, list[D]] = defaultdict(list)
    for capture in sorted(by_time, key=lambda capture: capture.sequence)[::-1]:
        by_device[capture.device_id].append(capture)
    return [by_device[capture.device_id].pop() for capture in by_time]
