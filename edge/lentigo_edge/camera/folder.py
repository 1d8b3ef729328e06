"""The watched folder. Its photos wait there until someone says whose they are."""

import logging
import os
import secrets
import stat
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from lentigo_edge.camera.thumbnails import thumbnail
from lentigo_edge.vision.photo import MAX_BYTES, SUFFIXES
from lentigo_shared.errors import LentigoError, NotFoundError

QUIET_SECONDS = 2.0
BLANK_END_QUIET_SECONDS = 60.0
"""For a file that ends in zeros: a black edge, or room set aside by a copy that has stalled."""
MOST_FILES = 60

log = logging.getLogger(__name__)


class _Version(NamedTuple):
    """A file as it was at one time. Any write makes it another."""

    written_ns: int
    changed_ns: int
    size: int
    path: Path


@dataclass
class Arrival:
    version: _Version
    due: float
    """When it will have been quiet for long enough to be read."""
    key: str = field(default_factory=lambda: secrets.token_hex(8))
    """Its name in addresses, because a file's own name often holds the patient's."""
    picture: bytes | None = None
    """A small JPEG, once the file is known to be whole."""
    fault: str | None = None
    blank_end: bool = False
    taken: bool = False

    @property
    def name(self) -> str:
        return os.fsencode(self.version.path.name).decode(errors="replace")

    @property
    def written_at(self) -> float:
        return self.version.written_ns / 1e9


class WatchedFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.fault: str | None = None
        self._arrivals: dict[_Version, Arrival] = {}
        self._taking = threading.Lock()

    @property
    def waiting(self) -> list[Arrival]:
        """Newest first."""
        return [arrival for arrival in self._arrivals.values() if not arrival.taken]

    def find(self, key: str) -> Arrival:
        for arrival in self.waiting:
            if arrival.key == key:
                return arrival
        raise _gone()

    def scan(self, now: float) -> None:
        """Look once. `now` is monotonic, since neither our clock nor the writer's is sure."""
        try:
            self.path.mkdir(mode=0o700, exist_ok=True)
            paths, self.fault = [path for path in self.path.iterdir() if _is_photo(path)], None
        except OSError as error:
            paths, self.fault = [], f"Cannot read the folder {self.path}: {error.strerror}."
        self._arrivals = {
            version: self._arrivals.get(version) or Arrival(version, now + QUIET_SECONDS)
            for version in sorted(filter(None, map(_version, paths)), reverse=True)
        }
        for arrival in self.waiting[:MOST_FILES]:
            if now >= arrival.due and not (arrival.picture or arrival.fault):
                _inspect(arrival, now)

    def watch(self, stop: threading.Event) -> None:
        self.scan(time.monotonic())
        while not stop.wait(0.5):
            self.scan(time.monotonic())

    @contextmanager
    def take(self, key: str) -> Iterator[bytes]:
        """The very bytes whose picture was shown. The file goes only if the block succeeds."""
        with self._taking:
            arrival = self.find(key)
            if not arrival.picture:
                raise LentigoError(arrival.fault or "This photo is still being written.")
            yield _read(arrival.version)
            _remove(arrival)

    def discard(self, key: str) -> None:
        with self._taking:
            _remove(self.find(key))


def _is_photo(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES and not path.name.startswith((".", "~"))


def _version(path: Path) -> _Version | None:
    with suppress(OSError):
        if stat.S_ISREG((found := path.lstat()).st_mode):
            return _Version(found.st_mtime_ns, found.st_ctime_ns, found.st_size, path)
    return None


def _read(version: _Version) -> bytes:
    try:
        with version.path.open("rb") as file:
            data = file.read(min(version.size, MAX_BYTES + 1))
    except OSError as error:
        raise LentigoError(f"The file cannot be read: {error.strerror}.") from error
    if _version(version.path) != version:
        raise _gone()
    return data


def _inspect(arrival: Arrival, now: float) -> None:
    try:
        data = _read(arrival.version)
        # Windows gives a copy its full length first, and decoders take the zeros for pixels.
        if data.endswith(bytes(64)) and not data.rstrip(b"\0").endswith(b"\xff\xd9"):
            if data.startswith(b"\xff\xd8"):
                raise LentigoError("The photo is cut short")
            if not arrival.blank_end:
                arrival.blank_end, arrival.due = True, now + BLANK_END_QUIET_SECONDS
                return
        arrival.picture = thumbnail(data, side=640)
    except LentigoError as error:
        arrival.fault = str(error)


def _remove(arrival: Arrival) -> None:
    arrival.taken, arrival.picture = True, None
    try:
        # A camera may already have saved the next photo under the same name.
        if _version(arrival.version.path) == arrival.version:
            arrival.version.path.unlink()
    except OSError as error:
        log.warning("A used photo stays in the watched folder: %s", error.strerror)


def _gone() -> NotFoundError:
    return NotFoundError("That photo has changed or left the folder. Choose it again.")
