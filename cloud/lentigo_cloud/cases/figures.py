"""A clinic's figures: volume, time to review, and the model against reviews and histology."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import date, datetime, time, timedelta, tzinfo
from statistics import median
from typing import NamedTuple
from uuid import UUID

from pydantic import BaseModel, ConfigDict
from sqlalchemy import func, select
from sqlalchemy.orm import Session, aliased

from lentigo_cloud.cases.chronology import in_order
from lentigo_cloud.cases.rules import concern
from lentigo_cloud.store.scans import BY_PERIOD
from lentigo_cloud.store.tables.base import now
from lentigo_cloud.store.tables.records import Capture, Result
from lentigo_cloud.store.tables.reviews import Histology, Review
from lentigo_shared.clinical import OVERDUE_AFTER, Decision
from lentigo_shared.diagnoses import Diagnosis, Triage

MAX_CAPTURES = 20_000


class _Figure(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)


class TriageFigures(_Figure):
    visits: int
    reviewed: int
    reviewed_in_24_hours: int
    median_time_to_review: timedelta | None
    """From arrival to the first review. Visits that still wait are not in it."""
    referred_or_biopsied: int
    with_histology: int
    malignant: int


class Agreement(_Figure):
    """The visits with one diagnosis, of those that the model could assess."""

    diagnosis: Diagnosis | None
    visits: int
    model_said: dict[Diagnosis, int]
    """The most frequent label first."""


class Figures(_Figure):
    since: datetime
    complete: bool
    """False if the period holds over 20,000 captures: `since` is then later than was asked."""
    captures: int
    visits_by_day: dict[date, int]
    overall: TriageFigures
    by_triage: dict[Triage, TriageFigures]
    against_reviews: list[Agreement]
    against_histology: list[Agreement]


class _Row(NamedTuple):
    lesion_id: int
    visit: UUID
    device_id: str
    sequence: int
    seen_at: datetime
    received_at: datetime
    triage: Triage
    model_triage: Triage
    label: Diagnosis | None
    first_review_at: datetime | None
    decision: Decision | None
    reviewed_as: Diagnosis | None
    malignant: bool | None
    found: Diagnosis | None


def clinic_figures(session: Session, clinic_id: int, *, days: int, zone: tzinfo) -> Figures:
    """For the visits of the last `days` days in `zone`, today included."""
    today = now().astimezone(zone).date()
    since = datetime.combine(today - timedelta(days - 1), time(), zone)
    period = Capture.clinic_id == clinic_id, Capture.seen_at >= since, BY_PERIOD
    latest = select(Capture.seen_at).where(*period).order_by(Capture.seen_at.desc())
    cut = session.scalar(latest.offset(MAX_CAPTURES).limit(1))
    rows = _rows(session, clinic_id, cut or since)
    visits = _visits(rows)
    by_day = Counter(visit.seen_at.astimezone(zone).date() for visit in visits)
    first = (cut or since).astimezone(zone).date()
    dates = [first + timedelta(offset) for offset in range((today - first).days + 1)]
    return Figures(
        since=cut or since,
        complete=cut is None,
        captures=len(rows),
        visits_by_day={day: by_day[day] for day in dates},
        overall=_outcomes(visits),
        by_triage={
            triage: _outcomes([visit for visit in visits if visit.triage is triage])
            for triage in Triage
        },
        against_reviews=_agreement((v.reviewed_as, v.label) for v in visits if v.decision),
        against_histology=_agreement((v.found, v.label) for v in visits if v.malignant is not None),
    )


def _rows(session: Session, clinic_id: int, since: datetime) -> list[_Row]:
    """Oldest first."""
    every = aliased(Review)
    first_review = select(func.min(every.signed_at)).where(every.capture_id == Capture.id)
    rows = session.execute(
        select(Capture.lesion_id, Capture.visit, Capture.device_id, Capture.sequence)
        .add_columns(Capture.seen_at, Capture.received_at, Capture.triage)
        .add_columns(Result.triage, Result.label, first_review.scalar_subquery())
        .add_columns(Review.decision, Review.diagnosis, Histology.malignant, Histology.diagnosis)
        .outerjoin(Result, Result.id == Capture.result_id)
        .outerjoin(Review, Review.id == Capture.review_id)
        .outerjoin(Histology, Histology.id == Capture.histology_id)
        .where(Capture.clinic_id == clinic_id, Capture.seen_at >= since, BY_PERIOD)
        .where(Capture.withdrawn_at.is_(None), Capture.triage.is_not(None))
        .order_by(Capture.seen_at.desc())
        .limit(MAX_CAPTURES)
    )
    return in_order(_Row._make(row) for row in rows)


def _visits(rows: Sequence[_Row]) -> list[_Row]:
    """A visit counts once: by its first photo, with the triage and label that pages show."""
    visits: dict[tuple[int, UUID], list[_Row]] = defaultdict(list)
    for row in rows:
        visits[row.lesion_id, row.visit].append(row)
    return [
        photos[0]._replace(
            triage=photos[-1].triage,
            label=min(photos[::-1], key=lambda photo: concern(photo.model_triage)).label,
        )
        for photos in visits.values()
    ]


def _outcomes(visits: Sequence[_Row]) -> TriageFigures:
    waits = [v.first_review_at - v.received_at for v in visits if v.first_review_at]
    seconds = [wait.total_seconds() for wait in waits]
    return TriageFigures(
        visits=len(visits),
        reviewed=len(waits),
        reviewed_in_24_hours=sum(wait <= OVERDUE_AFTER for wait in waits),
        median_time_to_review=timedelta(seconds=round(median(seconds))) if waits else None,
        referred_or_biopsied=sum(v.decision in (Decision.REFER, Decision.BIOPSY) for v in visits),
        with_histology=sum(visit.malignant is not None for visit in visits),
        malignant=sum(bool(visit.malignant) for visit in visits),
    )


def _agreement(pairs: Iterable[tuple[Diagnosis | None, Diagnosis | None]]) -> list[Agreement]:
    """From pairs of a person's diagnosis and the model's label."""
    labels: dict[Diagnosis | None, Counter[Diagnosis]] = defaultdict(Counter)
    for diagnosis, label in pairs:
        if label:
            labels[diagnosis][label] += 1
    return [
        Agreement(diagnosis=diagnosis, visits=said.total(), model_said=dict(said.most_common()))
        for diagnosis in (*Diagnosis, None)
        if (said := labels[diagnosis])
    ]
