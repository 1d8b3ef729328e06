"""Writing the audit log: who read or changed which record."""

import time
from collections.abc import Collection
from typing import Any, NamedTuple, Protocol
from uuid import UUID
from weakref import WeakKeyDictionary

from sqlalchemy import Engine, event, inspect, select
from sqlalchemy.orm import Session, SessionTransaction

from lentigo_cloud.access.callers import Caller, operator
from lentigo_cloud.store.bulk import insert_rows
from lentigo_cloud.store.tables.base import Table, now
from lentigo_cloud.store.tables.fleet import Clinic
from lentigo_cloud.store.tables.people import Action, AuditEntry
from lentigo_cloud.store.tables.records import Capture, Patient

__all__ = ["Action", "note", "note_everywhere"]

REPEAT_SECONDS = 300
"""A look at the same record by the same caller is noted once in each span of this length."""


class CaptureRow(Protocol):
    """The two columns of a capture that an entry needs."""

    @property
    def uid(self) -> UUID: ...
    @property
    def patient_id(self) -> int: ...


class _Entry(NamedTuple):
    clinic_id: int
    user_id: int | None
    token_id: int | None
    action: Action
    patient_id: int | None = None
    capture_uid: UUID | None = None
    subject: str | None = None


_looks: WeakKeyDictionary[Engine, tuple[float, set[_Entry]]] = WeakKeyDictionary()


class PatientRow(NamedTuple):
    """Stands for a patient that is not loaded."""

    id: int


Record = Table | CaptureRow | PatientRow


def note(session: Session, caller: Caller, action: Action, *records: Record) -> None:
    """Add one entry for each record: a patient, a capture, or any other row.

    In a writing transaction the entries commit with the change. After a reading one they get a
    short transaction of their own, so that a reader never holds SQLite's only write lock. Either
    way they are on disk before the answer leaves, or there is no answer.
    """
    actor = caller.clinic_id, caller.user_id, caller.token_id, action
    entries = [_Entry(*actor, **_names(record)) for record in records]
    engine = session.get_bind().engine
    if engine.get_execution_options().get("writing"):
        _append(session, entries)
    else:
        session.info.setdefault("audit", {}).update(dict.fromkeys(entries))


def note_everywhere(session: Session, action: Action, record: Table) -> None:
    """What the server's operator does to all clinics stands in the log of each."""
    for clinic_id in session.scalars(select(Clinic.id)).all():
        note(session, operator(clinic_id), action, record)


@event.listens_for(Session, "after_transaction_end")
def _note_reads(session: Session, transaction: SessionTransaction) -> None:
    if transaction.parent or not (entries := session.info.pop("audit", None)):
        return
    engine = session.get_bind().engine
    since, noted = _looks.get(engine, (0, None))
    if noted is None or time.monotonic() - since > REPEAT_SECONDS or len(noted) > 100_000:
        _, noted = _looks[engine] = time.monotonic(), set()
    if new := [entry for entry in entries if entry not in noted]:
        with Session(engine.execution_options(writing=True)) as writer, writer.begin():
            _append(writer, new)
        noted.update(entry for entry in new if entry.action in (Action.READ, Action.LIST))


def _append(session: Session, entries: Collection[_Entry]) -> None:
    if entries:
        at = now()
        rows = [entry._asdict() | {"at": at} for entry in entries]
        insert_rows(session, AuditEntry, rows)


def _names(record: Record) -> dict[str, Any]:
    if isinstance(record, Patient | PatientRow):
        return {"patient_id": record.id}
    if isinstance(record, Capture) or not isinstance(record, Table):
        return {"patient_id": record.patient_id, "capture_uid": record.uid}
    key = inspect(record).mapper.primary_key_from_instance(record)[0]
    return {
        "patient_id": getattr(record, "patient_id", None),
        "subject": f"{type(record).__name__.lower()} {key}",
    }
