"""A clinic's changes, for another system that keeps a cursor."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from lentigo_cloud.cases.changes import current_epoch
from lentigo_cloud.store.tables.delivery import Change
from lentigo_cloud.store.tables.fleet import Clinic
from lentigo_shared.errors import LentigoError


class Position(NamedTuple):
    epoch: int
    number: int


class Stretch(NamedTuple):
    changes: Sequence[Change]
    end: Position
    more: bool
    restarted: bool


def read_cursor(cursor: str) -> Position | None:
    """None for the start. A bare number will not do: after a restore it would skip changes."""
    if cursor in ("", "0"):
        return None
    if not (parts := re.fullmatch(r"([0-9]{1,15})-([0-9]{1,15})", cursor)):
        raise LentigoError("after: give the `cursor` of an earlier answer, or 0 for the beginning.")
    return Position(int(parts[1]), int(parts[2]))


def write_cursor(position: Position) -> str:
    return f"{position.epoch}-{position.number}"


def changes_after(session: Session, clinic_id: int, after: Position | None, limit: int) -> Stretch:
    """Numbers appear in order of commit (see `lock_clinic`), so none can turn up behind a cursor.

    A restore takes numbers back and gives them out anew: a cursor from before it starts again.
    """
    epoch = current_epoch(session)
    last = session.scalars(select(Clinic.last_change).where(Clinic.id == clinic_id)).one()
    restarted = after is not None and (after.epoch != epoch or after.number > last)
    start = 0 if after is None or restarted else after.number
    changes = session.scalars(
        select(Change)
        .where(Change.clinic_id == clinic_id, Change.number > start)
        .order_by(Change.number)
        .limit(limit)
    ).all()
    end = changes[-1].number if changes else start
    return Stretch(changes, Position(epoch, end), more=end < last, restarted=restarted)
