"""Taking a capture out of the record's view. It stays stored, but for its picture."""

from collections.abc import Sequence

from sqlalchemy import delete
from sqlalchemy.orm import Session

from lentigo_cloud.cases.changes import record
from lentigo_cloud.cases.standing import settle
from lentigo_cloud.store.bulk import among
from lentigo_cloud.store.tables.base import now
from lentigo_cloud.store.tables.delivery import ChangeKind, PictureSlice
from lentigo_cloud.store.tables.fleet import Clinic
from lentigo_cloud.store.tables.records import Capture, Picture


def withdraw(session: Session, clinic: Clinic, captures: Sequence[Capture]) -> None:
    """`clinic` comes from `lock_clinic`. Withdrawing twice changes nothing."""
    standing = [capture for capture in captures if capture.withdrawn_at is None]
    if not standing:
        return
    for capture in standing:
        capture.withdrawn_at, capture.lane, capture.listed_at = now(), None, None
    # It may show someone else, whose erasure would never find it.
    ids = [capture.id for capture in standing]
    for table in (Picture, PictureSlice):
        session.execute(delete(table).where(among(table.capture_id, ids)))
    record(session, clinic, ChangeKind.WITHDRAWAL, standing)
    settle(session, clinic, {capture.lesion_id for capture in standing})
