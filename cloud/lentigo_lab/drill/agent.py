"""An agent's process: the device's own outbox and uplink, with the drill at its station."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path
from uuid import UUID

from lentigo_edge import presence
from lentigo_edge.device import Device, Intake
from lentigo_edge.outbox import entries, rescue, sending
from lentigo_edge.outbox.database import FILE_NAME
from lentigo_edge.uplink import Uplink
from lentigo_lab.drill.mischief import Mischief, UnrulyLink
from lentigo_shared.findings import Findings
from lentigo_shared.messages import Outcome, Reply
from lentigo_shared.service import start_logging


@dataclass
class Troubles:
    """They come with every call, so that they outlast a kill."""

    mischief: Mischief = field(default_factory=Mischief)
    clock_error: float = 0.0


class Station:
    """What the drill can ask of an agent. Times are by the monotonic clock."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self._heard = False
        self._kept_at: dict[UUID, float] = {}
        self._answered_at: dict[UUID, float] = {}

    def hear(self, reply: Reply) -> None:
        self._heard = True
        for outcome in reply.outcomes:
            if outcome.assessment:
                self._answered_at.setdefault(outcome.capture, time.monotonic())

    def has_heard(self) -> bool:
        return self._heard

    def keep(self, findings: Findings, picture: bytes, intake: Intake) -> UUID:
        began = time.monotonic()
        capture_id = self._device.keep(findings, picture, intake).capture.id
        self._kept_at[capture_id] = began
        return capture_id

    def withdraw(self, capture_id: UUID) -> None:
        self._device.withdraw(capture_id)

    def first_result(self, since: float) -> float | None:
        """When the first result came for a capture that was made after `since`."""
        later = (self._answered_at.get(id_) for id_, at in self._kept_at.items() if at > since)
        return min(filter(None, later), default=None)

    def unfinished(self) -> int:
        """0 once the device has nothing to send and awaits no result."""
        clinic = self._device.identity.clinic
        with self._device.outbox.read() as db:
            waiting = sending.backlog(db, clinic)
            return waiting.captures + waiting.pictures + sending.awaits_results(db, clinic)

    def outcomes(self) -> dict[UUID, Outcome | None]:
        with self._device.outbox.read() as db:
            kept = entries.latest(db, self._device.identity.clinic, limit=-1)
        return {entry.capture.id: entry.outcome for entry in kept}


def main(home: Path, port: int, calls: Connection, link: Callable[..., UnrulyLink]) -> None:
    """Serve calls until the drill's end of the pipe closes, which it does however it ends."""
    os.dup2(os.open(home / "agent.log", os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600), 2)
    start_logging("agent")
    with presence.claim(home):
        rescue.mend(home / FILE_NAME)
        device, troubles = Device.open(home), Troubles()
        device.clock = lambda: time.time() + troubles.clock_error
        station = Station(device)
        uplink = Uplink(device, link=partial(link, port=port))
        assert isinstance(uplink.link, UnrulyLink)
        uplink.listeners.append(station.hear)
        with uplink, suppress(EOFError, ConnectionError):
            while True:
                troubles, method, arguments = calls.recv()
                uplink.link.mischief = troubles.mischief
                calls.send(method(station, *arguments))
