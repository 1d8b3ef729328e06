"""Downloads, and the erasure of a patient. No file name holds a patient's id."""

from collections.abc import Iterator
from datetime import date
from typing import Annotated, Any
from uuid import UUID

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import StreamingResponse

from lentigo_cloud.access.audit import Action, note
from lentigo_cloud.cases.captures import find_capture
from lentigo_cloud.cases.changes import lock_clinic
from lentigo_cloud.cases.dossier import find_picture, open_case
from lentigo_cloud.cases.erasure import erase_patient
from lentigo_cloud.cases.patients import find_patient
from lentigo_cloud.store.tables.fleet import Clinic
from lentigo_cloud.store.tables.records import Capture
from lentigo_cloud.web.api.captures import CaptureId
from lentigo_cloud.web.api.shapes import Shape
from lentigo_cloud.web.exports.archive import zipped
from lentigo_cloud.web.exports.patient import patient_files
from lentigo_cloud.web.exports.results import results_csv
from lentigo_cloud.web.exports.training import training_files
from lentigo_cloud.web.guards import Administrator, HomeDep, Reader, Reading, Writing
from lentigo_cloud.web.pages.zones import asked_zone, reader_zone
from lentigo_shared.errors import ConflictError

PDF, DICOM, CSV, ZIP = "application/pdf", "application/dicom", "text/csv", "application/zip"

router = APIRouter(prefix="/api/v1", tags=["Exports"])

Day = Annotated[date | None, Query(description="A day in UTC, which is included.")]


class Erased(Shape):
    captures: int
    """How many were erased."""


def _gives(media_type: str) -> dict[str, Any]:
    return {"response_class": Response, "responses": {200: {"content": {media_type: {}}}}}


@router.get("/captures/{id}/referral.pdf", **_gives(PDF))
def read_referral(
    request: Request,
    uid: CaptureId,
    caller: Reader,
    session: Reading,
    zone: Annotated[str | None, Query(description="Such as Europe/London. Default: UTC.")] = None,
) -> Response:
    """The case on paper. Until a clinician has signed, it says that it is preliminary."""
    # Imported here, as is pydicom below: most API processes never need either.
    from lentigo_cloud.web.exports.referral import referral_pdf

    times = asked_zone(zone) if zone else reader_zone(request)
    case = open_case(session, caller, uid)
    _require_standing(case.capture)
    if case.capture.triage is None:
        raise ConflictError("This photo has no result yet. Try again in a moment.")
    note(session, caller, Action.EXPORT, case.capture)
    pdf = referral_pdf(case, clinic=session.get_one(Clinic, caller.clinic_id).name, zone=times)
    return Response(pdf, media_type=PDF, headers=_named(f"referral-{_short(uid)}.pdf"))


@router.get("/captures/{id}/picture.dcm", **_gives(DICOM))
def read_dicom(uid: CaptureId, caller: Reader, session: Reading) -> Response:
    """The review picture as DICOM, or 404 with the reason why there is none."""
    from lentigo_cloud.web.exports.dicom import dicom_file

    capture = find_capture(session, caller.clinic_id, uid)
    _require_standing(capture)
    jpeg = find_picture(session, capture).jpeg
    file = dicom_file(session.get_one(Clinic, caller.clinic_id), capture, jpeg)
    note(session, caller, Action.EXPORT, capture)
    return Response(file, media_type=DICOM, headers=_named(f"picture-{_short(uid)}.dcm"))


@router.get("/exports/results.csv", **_gives(CSV))
def export_results(
    caller: Reader,
    home: HomeDep,
    session: Reading,
    since: Day = None,
    until: Day = None,
    include_withdrawn: bool = False,
) -> Response:
    """One row for each capture, with its review and histology. Safe to open in a spreadsheet."""
    note(session, caller, Action.EXPORT, session.get_one(Clinic, caller.clinic_id))
    rows = results_csv(home.database, caller, since=since, until=until, withdrawn=include_withdrawn)
    return _stream(rows, CSV, "results.csv")


@router.get("/exports/training.zip", **_gives(ZIP))
def export_training_set(
    caller: Reader, home: HomeDep, session: Reading, histology_only: bool = True
) -> Response:
    """Consented photos with a diagnosis by histology, de-identified, for `lentigo-lab train`.

    `histology_only=false` adds those with only a review, whose signer saw the model's answer first.
    """
    note(session, caller, Action.EXPORT, session.get_one(Clinic, caller.clinic_id))
    files = training_files(home, caller, histology_only=histology_only)
    return _stream(zipped(files), ZIP, "training.zip")


@router.get("/patients/{patient_id:path}/export", **_gives(ZIP))
def export_patient(patient_id: str, caller: Reader, home: HomeDep, session: Reading) -> Response:
    """All that is held about one patient: `record.json` and the pictures."""
    patient = find_patient(session, caller.clinic_id, patient_id)
    note(session, caller, Action.EXPORT, patient)
    files = patient_files(home.database, session, patient)
    return _stream(zipped(files), ZIP, f"patient-record-{patient.id}.zip")


@router.delete("/patients/{patient_id:path}", tags=["Patients"])
def erase_one_patient(
    patient_id: str, caller: Administrator, home: HomeDep, session: Writing
) -> Erased:
    """Erase a patient for good: here at once, and on each device when it next connects."""
    clinic = lock_clinic(session, caller.clinic_id)
    patient = find_patient(session, clinic.id, patient_id)
    note(session, caller, Action.ERASE, patient)
    return Erased(captures=erase_patient(home, session, clinic, patient))


def _require_standing(capture: Capture) -> None:
    if capture.withdrawn_at:
        raise ConflictError("This photo has been withdrawn, and may not be this patient's.")


def _short(uid: UUID) -> str:
    return uid.hex[:8]


def _named(name: str) -> dict[str, str]:
    return {"Content-Disposition": f'attachment; filename="{name}"'}


def _stream(content: Iterator[bytes], media_type: str, name: str) -> Response:
    return StreamingResponse(content, media_type=media_type, headers=_named(name))
