"""For each type of resource: which rows make it, and how one is found by its id."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any
from uuid import UUID

from sqlalchemy import ColumnElement, Select, and_, select
from sqlalchemy.orm import InstrumentedAttribute

from lentigo_cloud.cases.captures import IN_FULL
from lentigo_cloud.store.tables.fleet import Device
from lentigo_cloud.store.tables.records import Capture, Lesion, Patient, Picture
from lentigo_cloud.web.fhir import reports, resources
from lentigo_cloud.web.fhir.codes import Json
from lentigo_cloud.web.fhir.resources import PATIENT_ID


@dataclass(frozen=True)
class Kind:
    name: str
    build: Callable[..., Json]
    """Takes the server, and the parts of one row."""
    rows: Select[*tuple[Any, ...]]
    order: InstrumentedAttribute[Any]
    clinic: InstrumentedAttribute[int]
    patient: InstrumentedAttribute[int] | None
    with_id: Callable[[str], ColumnElement[bool]]
    """Narrows `rows` to the one that may have the id. Raises ValueError for an impossible one."""

    @property
    def parameters(self) -> dict[str, str]:
        """Its search parameters, with their types."""
        if self.name == "Patient":
            return {"_id": "token", "identifier": "token"}
        if self.name == "BodyStructure":
            return {"_id": "token", "patient": "reference"}
        about = {"patient": "reference", "subject": "reference"} if self.patient else {}
        return {"_id": "token"} | about


def _patient_with(id_: str) -> ColumnElement[bool]:
    if not (parts := PATIENT_ID.fullmatch(id_)):
        raise ValueError
    return Patient.id == int(parts[1])


def _lesion_with(id_: str) -> ColumnElement[bool]:
    patient, _, lesion = id_.partition(".")
    return and_(_patient_with(patient), Lesion.uid == UUID(lesion))


def _of_capture(name: str, build: Callable[..., Json], rows: Select[*tuple[Any, ...]]) -> Kind:
    columns = Capture.id, Capture.clinic_id, Capture.patient_id
    return Kind(name, build, rows, *columns, with_id=lambda id_: Capture.uid == UUID(id_))


_SCORED = IN_FULL.where(Capture.result_id.is_not(None))
_WITH_PICTURE = IN_FULL.add_columns(Picture)

PATIENT = Kind(
    "Patient",
    resources.patient,
    select(Patient),
    order=Patient.id,
    clinic=Patient.clinic_id,
    patient=Patient.id,
    with_id=_patient_with,
)
KINDS = [
    PATIENT,
    Kind(
        "Device",
        resources.device,
        select(Device),
        order=Device.id,
        clinic=Device.clinic_id,
        patient=None,
        with_id=lambda id_: Device.id == id_,
    ),
    Kind(
        "BodyStructure",
        resources.body_structure,
        select(Lesion, Patient).join(Patient),
        order=Lesion.id,
        clinic=Patient.clinic_id,
        patient=Lesion.patient_id,
        with_id=_lesion_with,
    ),
    _of_capture("DiagnosticReport", reports.diagnostic_report, _WITH_PICTURE.outerjoin(Picture)),
    _of_capture("Observation", reports.observation, _SCORED),
    _of_capture("RiskAssessment", reports.risk_assessment, _SCORED),
    replace(
        _of_capture("Media", reports.media, _WITH_PICTURE.join(Picture)), order=Picture.capture_id
    ),
]
