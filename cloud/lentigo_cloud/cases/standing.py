"""Where each capture stands: its triage under the safety rules, and its place on the worklist."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from datetime import UTC, date, datetime, time
from typing import NamedTuple
from uuid import UUID

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from lentigo_cloud.cases.changes import record
from lentigo_cloud.cases.chronology import in_order
from lentigo_cloud.cases.rules import Verdict, apply_rules
from lentigo_cloud.store.tables.base import now
from lentigo_cloud.store.tables.delivery import ChangeKind
from lentigo_cloud.store.tables.fleet import Clinic
from lentigo_cloud.store.tables.records import Capture, Lane, Result
from lentigo_cloud.store.tables.reviews import Review
from lentigo_shared.clinical import History, Rule, Site
from lentigo_shared.diagnoses import Triage


class Standing(NamedTuple):
    triage: Triage | None
    rules: tuple[Rule, ...]
    lane: int | None
    listed_at: datetime | None


class _Case(NamedTuple):
    id: int
    uid: UUID
    lesion_id: int
    visit: UUID
    device_id: str
    sequence: int
    seen_at: datetime
    received_at: datetime
    site: Site
    history: History
    dermatoscope: bool
    withdrawn_at: datetime | None
    model_triage: Triage
    reviewed_triage: Triage | None
    due_on: date | None
    was: Standing


_OWN_COLUMNS = [getattr(Capture, name) for name in _Case._fields[:-4]]


def settle(
    session: Session, clinic: Clinic, lesion_ids: Collection[int], *, scored: Collection[int] = ()
) -> None:
    """Bring lesions' captures up to date after a result, review, move or withdrawal.

    `clinic` comes from `lock_clinic`. A result change is recorded for each capture whose triage
    moved, and for those in `scored`.
    """
    rows = session.execute(
        select(*_OWN_COLUMNS, Result.triage, Review.triage, Review.due_on)
        .add_columns(Capture.triage, Capture.rules, Capture.lane, Capture.listed_at)
        .join(Result, Result.id == Capture.result_id)
        .outerjoin(Review, Review.id == Capture.review_id)
        .where(Capture.lesion_id.in_(lesion_ids))
        .order_by(Capture.id)
    )
    lesions: dict[int, list[_Case]] = defaultdict(list)
    for row in rows:
        case = _Case._make([*row[:-4], Standing(*row[-4:])])
        lesions[case.lesion_id].append(case)
    settled = [pair for cases in lesions.values() for pair in _standings(in_order(cases))]
    if moved := [{"id": case.id} | new._asdict() for case, new in settled if new != case.was]:
        session.execute(update(Capture), moved)
    news = [case for case, new in settled if case.id in scored or new[:2] != case.was[:2]]
    record(session, clinic, ChangeKind.RESULT, news)


def _standings(cases: Sequence[_Case]) -> Iterator[tuple[_Case, Standing]]:
    """For one lesion's scored captures, oldest first."""
    visits: dict[UUID, list[Verdict]] = defaultdict(list)
    for index, case in enumerate(cases):
        triage, rules = apply_rules(
            case.model_triage,
            history=case.history,
            site=case.site,
            dermatoscope=case.dermatoscope,
            earlier=() if case.withdrawn_at else visits[case.visit],
        )
        if case.withdrawn_at:
            yield case, Standing(triage, rules, None, None)
            continue
        visits[case.visit].append((triage, rules))
        later = [other for other in cases[index + 1 :] if not other.withdrawn_at]
        yield case, Standing(triage, rules, *_listing(case, triage, later))


def _listing(
    case: _Case, triage: Triage, later: Sequence[_Case]
) -> tuple[Lane, datetime] | tuple[None, None]:
    lane = Lane[triage.name]
    if case.reviewed_triage is None:
        retaken = any(other.visit == case.visit for other in later)
        if retaken and case.model_triage is Triage.CANNOT_ASSESS:
            # The retake carries the visit's triage, and is listed in this photo's place.
            return None, None
        return lane, case.received_at
    if triage.rank < case.reviewed_triage.rank:
        return lane, (case.was.listed_at if case.was.lane == lane else None) or now()
    if case.due_on and all(other.visit == case.visit for other in later):
        return Lane.FOLLOW_UP, datetime.combine(case.due_on, time(), UTC)
    return None, None
