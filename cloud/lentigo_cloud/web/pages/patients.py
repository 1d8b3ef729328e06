"""The list of patients, one patient's lesions, and erasure."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import RedirectResponse

from lentigo_cloud.access.audit import Action, note
from lentigo_cloud.cases.changes import lock_clinic
from lentigo_cloud.cases.directory import patient_by_row
from lentigo_cloud.cases.dossier import pictures_of
from lentigo_cloud.cases.erasure import erase_patient
from lentigo_cloud.web import listings
from lentigo_cloud.web.guards import Administrator, HomeDep, Reader, Reading, RowId, Writing
from lentigo_cloud.web.pages.rendering import render
from lentigo_cloud.web.paging import Paging
from lentigo_shared.patients import patient_key

router = APIRouter(prefix="/patients")


@router.get("")
def patients_page(
    request: Request,
    caller: Reader,
    session: Reading,
    pager: Paging,
    q: listings.Search = "",
    erased: bool = False,
) -> Response:
    rows, address = listings.patients(session, caller, q, pager)
    return render(request, "cases/patients.html", rows=rows, next=address, q=q, erased=erased)


@router.get("/{row}")
def patient_page(
    request: Request, row: RowId, caller: Reader, session: Reading, pager: Paging
) -> Response:
    patient = patient_by_row(session, caller.clinic_id, row)
    timelines, address = listings.lesions(session, caller, patient, pager)
    shown = [visit.best for _, visits in timelines for visit in visits]
    return render(
        request,
        "cases/patient.html",
        patient=patient,
        timelines=timelines,
        pictures=pictures_of(session, shown),
        next=address,
    )


@router.get("/{row}/erase")
def erasure_page(request: Request, row: RowId, caller: Administrator, session: Reading) -> Response:
    patient = patient_by_row(session, caller.clinic_id, row)
    note(session, caller, Action.READ, patient)
    return render(request, "cases/erase.html", patient=patient, error=None)


@router.post("/{row}/erase")
def erasure_form(
    request: Request,
    row: RowId,
    caller: Administrator,
    home: HomeDep,
    session: Writing,
    typed: Annotated[str, Form()] = "",
) -> Response:
    clinic = lock_clinic(session, caller.clinic_id)
    patient = patient_by_row(session, clinic.id, row)
    if patient_key(typed) != patient.key:
        error = "That is not this patient's id. Nothing was erased."
        return render(request, "cases/erase.html", status_code=422, patient=patient, error=error)
    note(session, caller, Action.ERASE, patient)
    erase_patient(home, session, clinic, patient)
    return RedirectResponse("/patients?erased=true", 303)
