"""Photos that should have had their result by now, as when no worker runs or knows their model.

They have no triage and so no lane, but a clinician must not take them for absent.
"""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from sqlalchemy import literal, select, tuple_
from sqlalchemy.orm import Session

from lentigo_cloud.cases.captures import IN_FULL
from lentigo_cloud.store.bulk import among
from lentigo_cloud.store.tables.base import Moment, now
from lentigo_cloud.store.tables.records import Capture

LATE_AFTER = timedelta(minutes=2)


def late_captures(
    session: Session, clinic_id: int, *, after: tuple[float, int] | None, limit: int
) -> Sequence[Capture]:
    """The longest wait first. `after` is the last one's arrival, in seconds, and its row id."""
    order = Capture.received_at, Capture.id
    late = select(Capture.id).where(
        Capture.result_id.is_(None),
        Capture.received_at < now() - LATE_AFTER,
        Capture.withdrawn_at.is_(None),
        # The sum leaves the planner no index but that of the unscored captures.
        Capture.clinic_id + 0 == clinic_id,
    )
    if after:
        arrival = literal(datetime.fromtimestamp(after[0], UTC), Moment)
        late = late.where(tuple_(*order) > tuple_(arrival, literal(after[1])))
    if not (ids := session.scalars(late.order_by(*order).limit(limit)).all()):
        return []
    return session.scalars(IN_FULL.where(among(Capture.id, list(ids))).order_by(*order)).all()
