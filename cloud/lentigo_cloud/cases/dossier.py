"""All that a clinician sees of one case."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from uuid import UUID

from sqlalchemy import select
from sqlalchemy.orm import Session

from lentigo_cloud.access.audit import Action, note
from lentigo_cloud.access.callers import Caller
from lentigo_cloud.cases.captures import find_capture
from lentigo_cloud.cases.cards import Card
from lentigo_cloud.cases.comparison import Difference, differences
from lentigo_cloud.cases.visits import Visit, signed_for, visits_by_lesion
from lentigo_cloud.store.bulk import among
from lentigo_cloud.store.tables.records import Capture, Picture
from lentigo_cloud.store.tables.reviews import Correction, Histology, Review
from lentigo_shared.errors import NotFoundError


class PictureState(StrEnum):
    STORED = "stored"
    NO_CONSENT = "no_consent"
    NOT_ARRIVED = "not_arrived"
    WITHDRAWN = "withdrawn"

    @property
    def why_missing(self) -> str:
        if self is PictureState.NO_CONSENT:
            return "The patient did not consent to sending the picture, so it stays on the device."
        if self is PictureState.WITHDRAWN:
            return "The photo was withdrawn, so its picture is deleted."
        return "The patient consented, but the picture has not arrived from the device yet."


@dataclass(frozen=True)
class Dossier:
    capture: Capture
    visit: Visit
    earlier: list[Visit]
    """The lesion's visits before this one, oldest first. Withdrawn ones are left out."""
    later: list[Visit]
    pictures: dict[int, Picture]
    """Those of the whole lesion, by the capture's row id."""
    reviews: list[Review]
    histology: list[Histology]
    corrections: list[Correction]

    @property
    def changes(self) -> list[Difference]:
        """Since the visit before."""
        return list(differences(self.earlier[-1], self.visit)) if self.earlier else []

    def picture_state(self, capture: Capture) -> PictureState:
        return PictureState.STORED if capture.id in self.pictures else _absence(capture)


def open_case(session: Session, caller: Caller, capture_uid: UUID) -> Dossier:
    capture = find_capture(session, caller.clinic_id, capture_uid)
    visits = visits_by_lesion(session, [capture.lesion_id]).get(capture.lesion_id, [])
    index = next((i for i, visit in enumerate(visits) if capture in visit.captures), None)
    if index is None:
        # Moved or erased between the two queries.
        return open_case(session, caller, capture_uid)
    visit = visits[index]
    note(session, caller, Action.READ, capture)
    return Dossier(
        capture,
        visit,
        earlier=[other for other in visits[:index] if not other.withdrawn],
        later=[other for other in visits[index + 1 :] if not other.withdrawn],
        pictures=pictures_of(session, [photo for other in visits for photo in other.captures]),
        reviews=signed_for(session, visit, Review),
        histology=signed_for(session, visit, Histology),
        corrections=signed_for(session, visit, Correction),
    )


def pictures_of(session: Session, captures: Iterable[Capture | Card]) -> dict[int, Picture]:
    """By the capture's row id, and without their bytes."""
    query = select(Picture).where(among(Picture.capture_id, [capture.id for capture in captures]))
    return {picture.capture_id: picture for picture in session.scalars(query)}


def find_picture(session: Session, capture: Capture) -> Picture:
    if (picture := session.get(Picture, capture.id)) is None:
        raise NotFoundError(_absence(capture).why_missing)
    return picture


def outline_of(capture: Capture) -> list[tuple[float, float]]:
    """x, y pairs as shares of the picture's width and height."""
    outline = capture.findings.outline
    return [(x / 255, y / 255) for x, y in zip(outline[::2], outline[1::2], strict=False)]


def _absence(capture: Capture) -> PictureState:
    if capture.withdrawn_at:
        return PictureState.WITHDRAWN
    return PictureState.NOT_ARRIVED if capture.consent else PictureState.NO_CONSENT
