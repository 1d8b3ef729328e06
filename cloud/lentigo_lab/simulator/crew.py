"""One process that runs some of the devices: real outboxes and uplinks, and one extractor."""

import threading
import time
from collections.abc import Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import TYPE_CHECKING
from uuid import UUID

from msgspec.structs import replace

from lentigo_edge.device import Device
from lentigo_edge.uplink import Uplink
from lentigo_lab.simulator.shots import Shot
from lentigo_shared import wire
from lentigo_shared.bundle import Bundle
from lentigo_shared.errors import LentigoError
from lentigo_shared.findings import Findings
from lentigo_shared.messages import Reply
from lentigo_shared.ports import allow_many_connections

if TYPE_CHECKING:
    from lentigo_edge.vision.examiner import Examiner

MAX_DEVICES = 100
"""paho watches its sockets with select(), which fails on a file number past 1,023."""


@dataclass(frozen=True)
class Job:
    number: int
    device: Path
    shot: Shot
    due: float
    """Seconds after the start."""


@dataclass(frozen=True)
class Connected:
    devices: int
    fault: str | None
    """Of a device that is not."""


@dataclass(frozen=True)
class Kept:
    number: int
    capture: UUID
    size: int
    at: float


@dataclass(frozen=True)
class Failed:
    number: int
    cause: str


@dataclass(frozen=True)
class Heard:
    reply: Reply
    at: float


Event = Connected | Kept | Failed | Heard


def serve(pipe: Connection) -> None:
    """The pipe brings the work, the time to begin, and word that it is over. Then it closes."""
    allow_many_connections()
    with suppress(EOFError, ConnectionError), ExitStack() as stack:
        homes, jobs, bundle = pipe.recv()
        crew = _Crew(pipe, bundle)
        for home in homes:
            crew.add(stack, home)
        crew.work(jobs)


class _Crew:
    def __init__(self, pipe: Connection, bundle: Bundle) -> None:
        self._pipe, self._bundle = pipe, bundle
        self._telling = threading.Lock()
        self._devices: dict[Path, Device] = {}
        self._uplinks: list[Uplink] = []
        self._examiner: Examiner | None = None
        self._told: Connected | None = None
        self._hushed = False

    def add(self, stack: ExitStack, home: Path) -> None:
        self._devices[home] = device = Device.open(home)
        device.bundle = self._bundle
        stack.enter_context(closing(device.outbox))
        self._uplinks.append(uplink := Uplink(device))
        uplink.listeners.append(lambda reply: self._tell(Heard(reply, time.monotonic())))
        stack.enter_context(uplink)

    def work(self, jobs: Sequence[Job]) -> None:
        self._wait(float("inf"))
        start = self._pipe.recv()
        for job in jobs:
            if self._wait(start + job.due):
                break
            try:
                self._tell(self._capture(job))
            except LentigoError as error:
                self._tell(Failed(job.number, str(error)))
        self._wait(float("inf"))
        # Nobody reads from now on, and a full pipe would stop the uplinks.
        self._hushed = self._pipe.recv()
        self._pipe.poll(None)

    def _wait(self, until: float) -> bool:
        """Keeps the count of links up to date. True if the pipe stirs first."""
        while True:
            faults = [fault for uplink in self._uplinks if (fault := uplink.link.fault)]
            links = Connected(len(self._uplinks) - len(faults), next(iter(faults), None))
            if links != self._told:
                self._tell(links)
                self._told = links
            left = until - time.monotonic()
            if (stirred := self._pipe.poll(min(max(left, 0), 0.1))) or left <= 0:
                return stirred

    def _capture(self, job: Job) -> Kept:
        findings, picture = self._examine(job.shot.source)
        entry = self._devices[job.device].keep(findings, picture, job.shot.intake)
        message = wire.encode(replace(entry.capture, findings=findings))
        return Kept(job.number, entry.capture.id, len(message), time.monotonic())

    def _examine(self, source: Path | int | Findings) -> tuple[Findings, bytes]:
        if isinstance(source, Findings):
            return source, b""
        from lentigo_edge.vision.examiner import Examiner
        from lentigo_edge.vision.photo import review_picture
        from lentigo_lab.data.files import photo_bytes
        from lentigo_lab.synthetic import synthetic_photo

        self._examiner = self._examiner or Examiner(self._bundle)
        photo = photo_bytes(source) if isinstance(source, Path) else synthetic_photo(source)
        return self._examiner.examine(photo).findings, review_picture(photo)

    def _tell(self, event: Event) -> None:
        with self._telling, suppress(ConnectionError):
            if not self._hushed:
                self._pipe.send(event)
