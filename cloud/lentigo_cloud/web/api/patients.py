"""Patients, their results and their lesions. An id may hold any printable character."""

from datetime import datetime
from uuid import UUID

from fastapi import APIRouter

from lentigo_cloud.access.audit import Action, note
from lentigo_cloud.cases.captures import results_of
from lentigo_cloud.cases.patients import find_patient
from lentigo_cloud.web import listings
from lentigo_cloud.web.api.shapes import Listing, Result, Shape
from lentigo_cloud.web.guards import Reader, Reading
from lentigo_cloud.web.paging import Paging, Row
from lentigo_shared.clinical import Side, Site

router = APIRouter(prefix="/api/v1/patients", tags=["Patients"])


class Patient(Shape):
    id: str
    patient_id: str
    """The same as `id`, under the name that results and addresses give it."""
    lesions: int
    captures: int
    last_seen_at: datetime | None


class Lesion(Shape):
    id: UUID
    site: Site
    side: Side | None
    visits: list[list[Result]]
    """Each visit's photos. Both are oldest first."""


@router.get("")
def list_patients(
    caller: Reader, session: Reading, pager: Paging, q: listings.Search = ""
) -> Listing[Patient]:
    """In the order of their ids. Withdrawn captures are not counted."""
    rows, address = listings.patients(session, caller, q, pager)
    items = [
        Patient(
            id=row.patient.identifier,
            patient_id=row.patient.identifier,
            lesions=row.lesions,
            captures=row.captures,
            last_seen_at=row.last_seen_at,
        )
        for row in rows
    ]
    return Listing[Patient](items=items, next=address)


@router.get("/{patient_id:path}/results")
def list_results(
    patient_id: str,
    caller: Reader,
    session: Reading,
    pager: Paging,
    include_withdrawn: bool = False,
) -> Listing[Result]:
    """One item for each scored capture, the last to arrive first."""
    patient = find_patient(session, caller.clinic_id, patient_id)
    rows = results_of(
        session, patient, after=pager.after(Row), limit=pager.one_more, withdrawn=include_withdrawn
    )
    captures, address = pager.cut(rows, lambda capture: capture.id)
    note(session, caller, Action.READ, patient)
    return Listing[Result](items=[Result.of(capture) for capture in captures], next=address)


@router.get("/{patient_id:path}/lesions")
def list_lesions(
    patient_id: str, caller: Reader, session: Reading, pager: Paging
) -> Listing[Lesion]:
    """Every lesion by site, with its visits."""
    patient = find_patient(session, caller.clinic_id, patient_id)
    timelines, address = listings.lesions(session, caller, patient, pager)
    items = [
        Lesion(
            id=lesion.uid,
            site=lesion.site,
            side=lesion.side,
            visits=[[Result.of(capture) for capture in visit.captures] for visit in visits],
        )
        for lesion, visits in timelines
    ]
    return Listing[Lesion](items=items, next=address)
