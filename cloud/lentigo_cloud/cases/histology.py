"""The pathologist's finding, added to a visit when the report comes. The latest one holds."""

from datetime import date, timedelta
from uuid import UUID

from sqlalchemy.orm import Session

from lentigo_cloud.access.audit import Action, note
from lentigo_cloud.access.callers import Caller
from lentigo_cloud.cases.changes import record
from lentigo_cloud.cases.signing import Entry, Note, begin
from lentigo_cloud.store.tables.base import now
from lentigo_cloud.store.tables.delivery import ChangeKind
from lentigo_cloud.store.tables.reviews import Histology
from lentigo_shared.diagnoses import CANCERS, Diagnosis
from lentigo_shared.errors import LentigoError

# The reader's today can be the cloud's tomorrow, or its yesterday.
_ZONES = timedelta(days=1)


class HistologyEntry(Entry):
    diagnosis: Diagnosis | None
    """Null for a finding outside the model's seven classes, such as an invasive squamous cancer."""
    malignant: bool | None = None
    """Needed only where `diagnosis` is null."""
    reported_on: date
    note: Note = ""


def add_histology(
    session: Session, caller: Caller, capture_uid: UUID, entry: HistologyEntry
) -> None:
    act = begin(session, caller, capture_uid)
    act.require_result()
    photos = act.visit.photos
    if entry.reported_on > now().date() + _ZONES:
        raise LentigoError("The report's date cannot be in the future.")
    if entry.reported_on < photos[0].seen_at.date() - _ZONES and not photos[0].clock_skewed:
        raise LentigoError("The report's date is before this visit. Add it to an earlier visit.")
    content = entry.model_dump() | {"malignant": _is_malignant(entry)}
    if all(
        photo.histology and all(getattr(photo.histology, name) == content[name] for name in content)
        for photo in photos
    ):
        return
    findings = [Histology(capture_id=photo.id, **content, **act.signature) for photo in photos]
    session.add_all(findings)
    session.flush()
    for photo, finding in zip(photos, findings, strict=True):
        photo.histology_id = finding.id
    record(session, act.clinic, ChangeKind.HISTOLOGY, photos)
    note(session, caller, Action.HISTOLOGY, *photos)


def _is_malignant(entry: HistologyEntry) -> bool:
    if entry.diagnosis is None:
        if entry.malignant is None:
            raise LentigoError("Without a diagnosis, say whether the finding is malignant.")
        return entry.malignant
    malignant = entry.diagnosis in CANCERS
    if entry.malignant not in (None, malignant):
        kind = "malignant" if malignant else "benign"
        raise LentigoError(f"{entry.diagnosis.words} counts as {kind}.")
    return malignant
