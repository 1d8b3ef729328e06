"""Numbered changes, which devices and other systems follow with a cursor."""

from collections.abc import Iterable
from typing import Protocol
from uuid import UUID

from sqlalchemy import bindparam, select, text
from sqlalchemy.orm import Session

from lentigo_cloud.store.bulk import insert_rows
from lentigo_cloud.store.tables.base import now
from lentigo_cloud.store.tables.delivery import Change, ChangeKind
from lentigo_cloud.store.tables.fleet import Clinic, Deployment

_LOCK = (
    select(Clinic)
    .where(Clinic.id == bindparam("clinic"))
    .with_for_update(key_share=True)
    .execution_options(populate_existing=True)
)
_LOCK_ARRIVALS = text("SELECT pg_advisory_xact_lock(hashtext('lentigo arrivals'), :clinic)")
_EPOCH = select(Deployment.epoch)


class Subject(Protocol):
    """A capture, or the few columns of one that a change needs."""

    @property
    def uid(self) -> UUID: ...
    @property
    def device_id(self) -> str: ...


def lock_clinic(session: Session, clinic_id: int) -> Clinic:
    """Take a clinic's lock until the commit. Do so before reading records in order to change them.

    Writers of one clinic thus take turns, so numbers appear in order and a cursor never skips one.
    Take several in rising order of id. Ingest and the workers each need only one half of the lock,
    so they run side by side.
    """
    lock_arrivals(session, clinic_id)
    return lock_standings(session, clinic_id)


def lock_arrivals(session: Session, clinic_id: int) -> None:
    """The first half: enough to add patients, lesions, pictures and captures without a result."""
    if session.get_bind().dialect.name == "postgresql":
        session.execute(_LOCK_ARRIVALS, {"clinic": clinic_id}).close()


def lock_standings(session: Session, clinic_id: int) -> Clinic:
    """The second half: enough to settle captures and number their changes."""
    return session.scalars(_LOCK, {"clinic": clinic_id}).one()


def record(session: Session, clinic: Clinic, kind: ChangeKind, captures: Iterable[Subject]) -> None:
    """Number one change for each capture. `clinic` comes from its lock."""
    shared = {"clinic_id": clinic.id, "kind": kind, "at": now()}
    rows = [
        shared | {"number": number, "capture_uid": capture.uid, "device_id": capture.device_id}
        for number, capture in enumerate(captures, start=clinic.last_change + 1)
    ]
    if rows:
        insert_rows(session, Change, rows)
        clinic.last_change += len(rows)


def current_epoch(session: Session) -> int:
    return session.scalars(_EPOCH).one()
