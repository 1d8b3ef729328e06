"""Where each capture stands: its triage under the safety rules, and its place on the worklist."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import UTC, date, datetime, time, timedelta
from typing import NamedTuple
from uuid import UUID

from sqlalchemy import select
from sqlalchemy.orm import Session

from lentigo_cloud.cases.changes import record
from lentigo_cloud.cases.chronology import in_order
from lentigo_cloud.cases.rules import ADULT_AGE, apply_rules, concern
from lentigo_cloud.store.bulk import among, update_rows
from lentigo_cloud.store.tables.base import now
from lentigo_cloud.store.tables.delivery import ChangeKind
from lentigo_cloud.store.tables.fleet import Clinic
from lentigo_cloud.store.tables.records import Capture, Lane, Lesion, Result
from lentigo_cloud.store.tables.reviews import Review
from lentigo_shared.clinical import History, Rule, Site
from lentigo_shared.diagnoses import Triage


class Standing(NamedTuple):
    triage: Triage | None
    rules: tuple[Rule, ...]
    lane: int | None
    listed_at: datetime | None


class Scored(NamedTuple):
    """A capture's new result: its row, and the model's triage."""

    result_id: int
    triage: Triage


class _Case(NamedTuple):
    id: int
    uid: UUID
    patient_id: int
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
    lesion_site: Site
    reviewed_triage: Triage | None
    reviewed_at: datetime | None
    due_on: date | None
    result_id: int
    model_triage: Triage
    was: Standing


class _Photo(NamedTuple):
    case: _Case
    triage: Triage
    rules: tuple[Rule, ...]


_CASES = (
    select(*(getattr(Capture, name) for name in _Case._fields[:-7]))
    .add_columns(Lesion.site, Review.triage, Review.signed_at, Review.due_on)
    .add_columns(Capture.result_id, Result.triage)
    .add_columns(Capture.triage, Capture.rules, Capture.lane, Capture.listed_at)
    .select_from(Capture)
    .join(Lesion, Lesion.id == Capture.lesion_id)
    .outerjoin(Result, Result.id == Capture.result_id)
    .outerjoin(Review, Review.id == Capture.review_id)
    .where(among(Capture.lesion_id, "lesions"))
    .order_by(Capture.id)
)
_AGE = Capture.history["age"].as_integer()
_MINORS = (
    select(Capture.patient_id, Capture.received_at, _AGE)
    .where(among(Capture.patient_id, "patients"), Capture.withdrawn_at.is_(None), _AGE < ADULT_AGE)
    .order_by(Capture.id)
)


def settle(
    session: Session,
    clinic: Clinic,
    lesion_ids: Collection[int],
    *,
    scored: Mapping[int, Scored] = {},
) -> None:
    """Bring lesions' captures up to date after a result, review, move or withdrawal.

    `clinic` comes from `lock_clinic`. The captures in `scored` get those results as their current
    ones. A result change is recorded for them, and for each other capture whose triage moved.
    """
    found = _scored_cases(session, lesion_ids, scored)
    ages = {(case.patient_id, case.history.age) for case in found}
    if minors := [patient for patient, age in ages if age is not None and age < ADULT_AGE]:
        # The age also counts for the child's lesions that were photographed without one.
        theirs = session.scalars(select(Lesion.id).where(among(Lesion.patient_id, minors)))
        found = _scored_cases(session, {*lesion_ids, *theirs}, scored)
    lesions: dict[int, list[_Case]] = defaultdict(list)
    for case in found:
        lesions[case.lesion_id].append(case)
    ageless = {patient for patient, age in ages if age is None}.union(minors)
    adult_at = _coming_of_age(session, ageless) if ageless else {}
    settled = [
        pair
        for cases in lesions.values()
        for pair in _standings(in_order(cases), adult_at.get(cases[0].patient_id))
    ]
    if moved := [
        {"id": case.id, "result_id": case.result_id} | new._asdict()
        for case, new in settled
        if case.id in scored or new != case.was
    ]:
        update_rows(session, Capture, moved)
    news = [case for case, new in settled if case.id in scored or new[:2] != case.was[:2]]
    record(session, clinic, ChangeKind.RESULT, news)


def _scored_cases(
    session: Session, lesion_ids: Collection[int], scored: Mapping[int, Scored]
) -> list[_Case]:
    cases = (
        _Case._make([*row[:-6], *scored.get(row[0], row[-6:-4]), Standing(*row[-4:])])
        for row in session.execute(_CASES, {"lesions": list(lesion_ids)}).all()
    )
    return [case for case in cases if case.result_id]


def _coming_of_age(session: Session, patient_ids: Collection[int]) -> dict[int, datetime]:
    """For patients once recorded as under 18, the time by which they are surely adults."""
    rows = session.execute(_MINORS, {"patients": list(patient_ids)})
    return {patient: at + (ADULT_AGE - years) * timedelta(365.25) for patient, at, years in rows}


def _standings(
    cases: Sequence[_Case], adult_at: datetime | None
) -> Iterator[tuple[_Case, Standing]]:
    """For one lesion's scored captures, oldest first. One photo of a visit at most is listed."""
    visits: dict[UUID, list[_Photo]] = defaultdict(list)
    for case in cases:
        photos = [] if case.withdrawn_at else visits[case.visit]
        triage, rules = apply_rules(
            case.model_triage,
            history=case.history,
            sites=(case.site, case.lesion_site),
            dermatoscope=case.dermatoscope,
            known_minor=adult_at is not None and case.seen_at < adult_at,
            earlier=[(photo.triage, photo.rules) for photo in photos],
        )
        photos.append(_Photo(case, triage, rules))
        if case.withdrawn_at:
            yield case, Standing(triage, rules, None, None)
    seen_again_at = None
    for photos in reversed(visits.values()):
        leading = [photo.case for photo in photos[::-1] if photo.triage is photos[-1].triage]
        shown = min(leading, key=lambda case: concern(case.model_triage))
        listing = _listing(photos, seen_again_at)
        for case, triage, rules in photos:
            yield case, Standing(triage, rules, *(listing if case is shown else (None, None)))
        seen_again_at = max(shown.received_at, seen_again_at or shown.received_at)


def _listing(
    photos: Sequence[_Photo], seen_again_at: datetime | None
) -> tuple[Lane, datetime] | tuple[None, None]:
    """A visit's place. `seen_again_at` is the last arrival among the lesion's later visits."""
    last, triage, _ = photos[-1]
    lane = Lane[triage.name]
    if unreviewed := [photo for photo in photos if photo.case.reviewed_at is None]:
        # A retake does not restart the wait.
        waiting = [photo for photo in unreviewed if photo.triage is triage] or unreviewed
        return lane, min(photo.case.received_at for photo in waiting)
    assert last.reviewed_triage
    assert last.reviewed_at
    if triage.rank < last.reviewed_triage.rank:
        before = (photo.case.was.listed_at for photo in photos if photo.case.was.lane == lane)
        return lane, next(before, None) or now()
    # A visit that was already in when the follow-up was asked for is not that follow-up.
    if last.due_on and not (seen_again_at and seen_again_at > last.reviewed_at):
        return Lane.FOLLOW_UP, datetime.combine(last.due_on, time(), UTC)
    return None, None
