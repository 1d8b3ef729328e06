"""The outbox as the nurse asks about it: a day's captures, and a patient's lesions."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, date, datetime
from uuid import UUID

from lentigo_edge.device import VISIT_SECONDS, Device
from lentigo_edge.outbox import entries
from lentigo_edge.outbox.entries import Entry, State
from lentigo_shared.diagnoses import Triage
from lentigo_shared.findings import Refusal

RECENT = 500


@dataclass(frozen=True)
class Day:
    on: date
    captures: list[Entry]
    carried: list[Entry]
    """On today's list only: captures of other days that are not done with."""
    earlier: date | None
    later: date | None


def local(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC).astimezone()


def recent(device: Device) -> list[Entry]:
    with device.outbox.read() as db:
        return entries.latest(db, device.identity.clinic, limit=RECENT)


def of_patient(device: Device, patient: str) -> list[Entry]:
    with device.outbox.read() as db:
        return entries.of_patient(db, device.identity.clinic, patient)


def pictured(device: Device, listed: Iterable[Entry]) -> set[UUID]:
    with device.outbox.read() as db:
        return entries.pictured(db, (entry.capture.id for entry in listed))


def picture(device: Device, capture: UUID) -> bytes | None:
    with device.outbox.read() as db:
        return entries.picture(db, device.identity.clinic, capture)


def day(device: Device, wanted: date | None) -> Day:
    today = local(device.clock()).date()
    shown = wanted or today
    dated = [(local(entry.capture.taken_at).date(), entry) for entry in recent(device)]
    days = {today, *(on for on, _ in dated)}
    return Day(
        shown,
        captures=[entry for on, entry in dated if on == shown],
        carried=[entry for on, entry in dated if on != shown == today and _is_open(entry)],
        earlier=max((on for on in days if on < shown), default=None),
        later=min((on for on in days if on > shown), default=None),
    )


def lesions(device: Device, patient: str) -> list[Entry]:
    """For each lesion, the photo to know it by: its last usable one, or else its last."""
    known: dict[UUID, Entry] = {}
    for entry in of_patient(device, patient):
        best = known.setdefault(entry.capture.lesion, entry)
        if refusal(best) and not refusal(entry):
            known[entry.capture.lesion] = entry
    return list(known.values())


def of_visit(device: Device, entry: Entry) -> list[Entry]:
    """The photo and its retakes, newest first, without those that were withdrawn."""
    others = of_patient(device, entry.capture.patient)
    return [other for other in others if other.capture.visit == entry.capture.visit]


def is_fresh(device: Device, entry: Entry) -> bool:
    """Whether the answers that were given with it still hold."""
    return abs(device.clock() - entry.capture.taken_at) < VISIT_SECONDS


def triage(entry: Entry) -> Triage | None:
    found = entry.outcome.assessment if entry.outcome else None
    return found.triage if found and entry.state is State.ANSWERED else None


def refusal(entry: Entry) -> Refusal | None:
    found = entry.outcome.assessment if entry.outcome else None
    return entry.capture.findings.refusal or (found.refusal if found else None)


def is_pressing(entry: Entry) -> bool:
    """Urgent and not yet reviewed, or set aside where no clinician will see it."""
    undecided = entry.outcome is not None and entry.outcome.decision is None
    return entry.state is State.REFUSED or (triage(entry) is Triage.URGENT and undecided)


def _is_open(entry: Entry) -> bool:
    return entry.state in (State.WAITING, State.STORED) or is_pressing(entry)
