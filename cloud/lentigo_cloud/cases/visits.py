"""A visit is the photos of one lesion at one sitting. Clinicians act on visits, not on photos."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import TypeVar
from uuid import UUID

from sqlalchemy import select
from sqlalchemy.orm import Session

from lentigo_cloud.cases.captures import IN_FULL
from lentigo_cloud.cases.chronology import in_order
from lentigo_cloud.cases.rules import concern, is_overdue
from lentigo_cloud.store.tables.records import Capture
from lentigo_cloud.store.tables.reviews import Histology, Review, Signed
from lentigo_shared.clinical import Rule
from lentigo_shared.diagnoses import Triage

S = TypeVar("S", bound=Signed)


@dataclass(frozen=True)
class Visit:
    captures: list[Capture]
    """Oldest first, with those that are withdrawn or not yet scored."""

    @property
    def photos(self) -> list[Capture]:
        """Those that count: scored, and not withdrawn."""
        return [capture for capture in self.captures if capture.triage and not capture.withdrawn_at]

    @property
    def best(self) -> Capture:
        """The photo that stands for the visit: the last of those that worried the model most."""
        answers = {photo: concern(photo.result.triage) for photo in self.photos if photo.result}
        kept = [capture for capture in self.captures if not capture.withdrawn_at]
        return min(reversed(answers), key=answers.__getitem__, default=(kept or self.captures)[-1])

    @property
    def withdrawn(self) -> bool:
        return self.best.withdrawn_at is not None

    @property
    def seen_at(self) -> datetime:
        return self.best.seen_at

    @property
    def triage(self) -> Triage | None:
        """A retake carries the triage of the photos before it."""
        return self.photos[-1].triage if self.photos else None

    @property
    def rules(self) -> list[Rule]:
        return list(dict.fromkeys(rule for photo in self.photos for rule in photo.rules))

    @property
    def listed(self) -> Capture | None:
        """The photo by which the worklist shows the visit."""
        return next((photo for photo in self.photos if photo.lane is not None), None)

    @property
    def overdue(self) -> bool:
        return any(is_overdue(photo.lane, photo.listed_at) for photo in self.photos)

    @property
    def review(self) -> Review | None:
        return _latest(photo.review for photo in self.photos)

    @property
    def histology(self) -> Histology | None:
        return _latest(photo.histology for photo in self.photos)

    @property
    def version(self) -> str:
        """Differs once anything has changed that a clinician's decision rests on."""
        review = self.review
        facts = [
            (photo.uid, photo.patient_id, photo.lesion_id, photo.triage, photo.histology_id)
            for photo in self.photos
        ]
        digest = hashlib.sha256(repr(facts).encode()).hexdigest()[:16]
        return f"{review.id if review else 0}-{digest}"

    def differs_only_by_review(self, version: str) -> bool:
        return version.partition("-")[2] == self.version.partition("-")[2]

    def was_reviewed_since(self, version: str) -> bool:
        return version.partition("-")[0] != self.version.partition("-")[0]


def visits_by_lesion(session: Session, lesion_ids: Collection[int]) -> dict[int, list[Visit]]:
    """Each lesion's visits, oldest first."""
    lesions: dict[int, list[Capture]] = defaultdict(list)
    query = IN_FULL.where(Capture.lesion_id.in_(lesion_ids)).order_by(Capture.id)
    for capture in session.scalars(query):
        lesions[capture.lesion_id].append(capture)
    return {lesion_id: _visits(captures) for lesion_id, captures in lesions.items()}


def visit_of(session: Session, capture: Capture) -> Visit:
    query = IN_FULL.where(Capture.lesion_id == capture.lesion_id, Capture.visit == capture.visit)
    afresh = query.order_by(Capture.id).execution_options(populate_existing=True)
    return Visit(in_order(session.scalars(afresh)))


def signed_for(session: Session, visit: Visit, table: type[S]) -> list[S]:
    """The visit's reviews, histology or corrections, newest first: one row for each signature."""
    query = select(table).where(table.capture_id.in_([capture.id for capture in visit.captures]))
    rows = session.scalars(query.order_by(table.id.desc()))
    return list({(row.signed_at, row.signed_by): row for row in rows}.values())


def _visits(captures: Iterable[Capture]) -> list[Visit]:
    visits: dict[UUID, list[Capture]] = defaultdict(list)
    for capture in in_order(captures):
        visits[capture.visit].append(capture)
    return [Visit(photos) for photos in visits.values()]


def _latest(rows: Iterable[S | None]) -> S | None:
    return max((row for row in rows if row), key=lambda row: row.id, default=None)
