"""One case: reading it, and all that a clinician can do to it."""

from io import BytesIO
from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Path, Response
from msgspec.structs import asdict
from PIL import Image

from lentigo_cloud.access.audit import Action, note
from lentigo_cloud.cases import corrections, histology, reviewing
from lentigo_cloud.cases.captures import find_capture
from lentigo_cloud.cases.dossier import PictureState, find_picture, open_case, outline_of
from lentigo_cloud.web.api.shapes import Histology, Result, Review, Shape, Signature
from lentigo_cloud.web.guards import Reader, Reading, Reviewer, Writing
from lentigo_shared.errors import NotFoundError

THUMBNAIL = (128, 96)

router = APIRouter(prefix="/api/v1/captures/{id}", tags=["Cases"])

CaptureId = Annotated[UUID, Path(alias="id")]


class Correction(Signature):
    withdrawal: bool
    """Otherwise it was a move."""
    from_patient_id: str | None
    """Null once that patient is erased."""


class Difference(Shape):
    what: str
    before: str
    after: str


class Case(Result):
    version: str
    """Send it with a review."""
    history: dict[str, bool | int | str | None]
    """The nurse's answers. Null means that the question was not answered."""
    dermatoscope: bool
    measures: dict[str, float | None] | None
    outline: list[tuple[float, float]]
    """x, y pairs as shares of the picture's width and height."""
    picture: PictureState
    visit_captures: list[UUID]
    """Every photo of the visit, oldest first."""
    earlier_visits: list[Result]
    """One photo for each, oldest first."""
    changes: list[Difference]
    """Since the visit before."""
    reviews: list[Review]
    """Every review of the visit, newest first."""
    histology_reports: list[Histology]
    corrections: list[Correction]


@router.get("")
def read_capture(uid: CaptureId, caller: Reader, session: Reading) -> Case:
    """A capture with its result, and all else that the case page shows."""
    case = open_case(session, caller, uid)
    capture, measures = case.capture, case.capture.findings.measures
    return Case.of(
        capture,
        version=case.visit.version,
        history=asdict(capture.history),
        dermatoscope=capture.dermatoscope,
        measures=measures and asdict(measures),
        outline=[(round(x, 4), round(y, 4)) for x, y in outline_of(capture)],
        picture=case.picture_state(capture),
        visit_captures=[photo.uid for photo in case.visit.captures],
        earlier_visits=[Result.of(visit.best) for visit in case.earlier],
        changes=[change._asdict() for change in case.changes],
        reviews=case.reviews,
        histology_reports=case.histology,
        corrections=[
            dict(Signature.model_validate(row))
            | {"withdrawal": row.withdrawal}
            | {"from_patient_id": row.from_patient and row.from_patient.identifier}
            for row in case.corrections
        ],
    )


@router.get(
    "/picture.jpg", response_class=Response, responses={200: {"content": {"image/jpeg": {}}}}
)
def read_picture(
    uid: CaptureId, caller: Reader, session: Reading, thumbnail: bool = False
) -> Response:
    """The review picture, or 404 with the reason why there is none."""
    capture = find_capture(session, caller.clinic_id, uid)
    jpeg = find_picture(session, capture).jpeg
    note(session, caller, Action.LIST if thumbnail else Action.READ, capture)
    return Response(_shrink(jpeg) if thumbnail else jpeg, media_type="image/jpeg")


@router.post("/reviews", status_code=201)
def sign_review(
    uid: CaptureId, entry: reviewing.ReviewEntry, caller: Reviewer, session: Writing
) -> Case:
    """Sign a review of the capture's visit. Earlier reviews stay on record."""
    reviewing.sign_review(session, caller, uid, entry)
    return _afterwards(uid, caller, session)


@router.post("/histology", status_code=201)
def add_histology(
    uid: CaptureId, entry: histology.HistologyEntry, caller: Reviewer, session: Writing
) -> Case:
    """Add the pathologist's finding to the capture's visit. The latest one holds."""
    histology.add_histology(session, caller, uid, entry)
    return _afterwards(uid, caller, session)


@router.post("/move")
def move_visit(
    uid: CaptureId, entry: corrections.MoveEntry, caller: Reviewer, session: Writing
) -> Case:
    """Move the capture, with the other photos of its visit, to the right patient or lesion."""
    corrections.move_visit(session, caller, uid, entry)
    return _afterwards(uid, caller, session)


@router.post("/withdrawal")
def withdraw_photo(
    uid: CaptureId, entry: corrections.WithdrawalEntry, caller: Reviewer, session: Writing
) -> Case:
    """Take this one photo off the worklist, the results and the figures, and delete its picture."""
    corrections.withdraw_photo(session, caller, uid, entry)
    return _afterwards(uid, caller, session)


def _afterwards(uid: UUID, caller: Reviewer, session: Writing) -> Case:
    session.flush()
    session.expire_all()
    return read_capture(uid, caller, session)


def _shrink(jpeg: bytes) -> bytes:
    small = BytesIO()
    try:
        with Image.open(BytesIO(jpeg), formats=["JPEG"]) as picture:
            picture.thumbnail(THUMBNAIL)
            picture.convert("RGB").save(small, "JPEG", quality=85)
    except OSError:
        raise NotFoundError("The picture that the device sent is damaged.") from None
    return small.getvalue()
