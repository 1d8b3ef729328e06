"""What waits for a clinician: lane by lane, and in each lane the longest wait first.

Every query reads a bounded stretch of an index, however many captures are stored.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Annotated, NamedTuple

from msgspec import Meta
from sqlalchemy import (
    ColumnElement,
    Select,
    and_,
    false,
    func,
    literal,
    or_,
    select,
    tuple_,
    union_all,
)
from sqlalchemy.orm import Session

from lentigo_cloud.cases.cards import CARDS, Card, card
from lentigo_cloud.cases.directory import matching
from lentigo_cloud.store.bulk import among
from lentigo_cloud.store.tables.base import Moment, now
from lentigo_cloud.store.tables.fleet import Device
from lentigo_cloud.store.tables.records import Capture, Lane, Patient
from lentigo_shared.clinical import OVERDUE_AFTER, Term

COUNT_UP_TO = 1000
SEARCHED_PATIENTS = 200

_EPOCH = datetime.fromtimestamp(0, UTC)
_BY_ID = CARDS.where(among(Capture.id, "ids"))


class View(Term):
    ALL = "all"
    OVERDUE = "overdue"
    URGENT = "urgent"
    FOLLOW_UP_DUE = "follow_up_due"
    REVIEW = "review"
    CANNOT_ASSESS = "cannot_assess"
    LOW_RISK = "low_risk"
    FOLLOW_UP_LATER = "follow_up_later"

    @property
    def words(self) -> str:
        return super().words.replace("Follow up", "Follow-up")


@dataclass(frozen=True)
class Filter:
    view: View = View.ALL
    device: str = ""
    search: str = ""
    """The start of a patient id."""


class Place(NamedTuple):
    """Where a case stands in the list."""

    lane: Lane
    listed_at: Annotated[int, Meta(ge=0, le=2**53)]
    """In microseconds since 1970, which a cursor can bound."""
    id: Annotated[int, Meta(ge=0, le=2**53)]


def place_of(capture: Capture | Card) -> Place:
    assert capture.lane is not None
    assert capture.listed_at
    return Place(
        Lane(capture.lane), (capture.listed_at - _EPOCH) // timedelta.resolution, capture.id
    )


def list_cases(
    session: Session, clinic_id: int, wanted: Filter, *, after: Place | None = None, limit: int
) -> list[Card]:
    stretches = _stretches(wanted, after)
    if wanted.search.strip():
        # A search goes by the patients' captures, and one pass over them finds every lane.
        stretches = iter([or_(false(), *stretches)])
    in_order = _scope(session, clinic_id, wanted).order_by(
        Capture.lane, Capture.listed_at, Capture.id
    )
    ids: list[int] = []
    for stretch in stretches:
        ids += session.scalars(in_order.where(stretch).limit(limit - len(ids))).all()
        if len(ids) == limit:
            break
    found = {each.id: each for each in map(card, session.execute(_BY_ID, {"ids": ids}).all())}
    # On PostgreSQL, a case can be reviewed or erased between the two queries.
    cases = [found[row_id] for row_id in ids if row_id in found]
    if len(cases) < len(ids) or any(case.lane is None for case in cases):
        return list_cases(session, clinic_id, wanted, after=after, limit=limit)
    return cases


def count_cases(session: Session, clinic_id: int, *, device: str = "") -> dict[View, int]:
    """Each count stops at `COUNT_UP_TO`."""
    scope = _scope(session, clinic_id, Filter(device=device))
    # The order holds PostgreSQL to the index, where it would gamble on a table scan.
    cases = scope.order_by(Capture.listed_at).limit(COUNT_UP_TO)
    parts = [
        select(literal(view.value), func.count()).select_from(cases.where(stretch).subquery())
        for view in list(View)[1:]
        for stretch in _stretches(Filter(view))
    ]
    counts = {View(view): count for view, count in session.execute(union_all(*parts))}
    waiting = sum(counts.values()) - counts[View.OVERDUE] - counts[View.FOLLOW_UP_LATER]
    return {View.ALL: min(waiting, COUNT_UP_TO)} | counts


def is_too_wide(session: Session, clinic_id: int, search: str) -> bool:
    """Whether more patients match than a search of the worklist looks at."""
    if not search.strip():
        return False
    return (
        session.scalar(_matching(clinic_id, search).offset(SEARCHED_PATIENTS).limit(1)) is not None
    )


def next_case(session: Session, clinic_id: int, wanted: Filter, after: Place | None) -> Card | None:
    """The case below `after`, so that one passed over does not come straight back.

    An urgent case always comes before a lesser one, and after the last comes the first.
    """
    first = next(iter(list_cases(session, clinic_id, wanted, limit=1)), None)
    below = next(iter(list_cases(session, clinic_id, wanted, after=after, limit=1)), None)
    if first and below and first.lane == Lane.URGENT and below.lane != Lane.URGENT:
        return below if after and first.id == after.id else first
    return below or first


def _stretches(wanted: Filter, after: Place | None = None) -> Iterator[ColumnElement[bool]]:
    """One condition for each of the view's lanes, from `after` on.

    A search wraps its other columns in expressions, which leaves the planner the patient's index.
    """
    due = Capture.listed_at <= now()
    lanes: dict[Lane, list[ColumnElement[bool]]]
    match wanted.view:
        case View.ALL:
            lanes = {lane: [due] if lane is Lane.FOLLOW_UP else [] for lane in Lane}
        case View.OVERDUE:
            lanes = {Lane.URGENT: [Capture.listed_at < now() - OVERDUE_AFTER]}
        case View.FOLLOW_UP_DUE:
            lanes = {Lane.FOLLOW_UP: [due]}
        case View.FOLLOW_UP_LATER:
            lanes = {Lane.FOLLOW_UP: [~due]}
        case view:
            lanes = {Lane[view.name]: []}
    its_lane = func.coalesce(Capture.lane, -1) if wanted.search.strip() else Capture.lane
    for lane, conditions in lanes.items():
        if after and lane == after.lane:
            since = _EPOCH + timedelta(microseconds=after.listed_at)
            start = tuple_(literal(since, Moment), literal(after.id))
            conditions.append(tuple_(Capture.listed_at, Capture.id) > start)
        if not after or lane >= after.lane:
            yield and_(its_lane == lane.value, *conditions)


def _matching(clinic_id: int, search: str) -> Select[int]:
    return matching(clinic_id, search).with_only_columns(Patient.id)


def _scope(session: Session, clinic_id: int, wanted: Filter) -> Select[int]:
    ids = select(Capture.id)
    if wanted.search.strip():
        patients = _matching(clinic_id, wanted.search)
        found = list(session.scalars(patients.limit(SEARCHED_PATIENTS)).all())
        theirs = ids.where(among(Capture.patient_id, found))
        return theirs.where(Capture.device_id + "" == wanted.device) if wanted.device else theirs
    if wanted.device:
        # Asked apart: with the clinic in the same query, the planner takes the wrong index.
        device = session.get(Device, wanted.device)
        ours = device and device.clinic_id == clinic_id
        return ids.where(Capture.device_id == wanted.device if ours else false())
    return ids.where(Capture.clinic_id == clinic_id)
