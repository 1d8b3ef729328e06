"""Patients, devices and lesions as FHIR resources, and how resources refer to each other."""

import re
from dataclasses import dataclass

from lentigo_cloud.cases.patients import patient_hash
from lentigo_cloud.store.tables.fleet import Clinic, Device
from lentigo_cloud.store.tables.records import Lesion, Patient
from lentigo_cloud.web.fhir.codes import Json, term
from lentigo_cloud.web.pages.wording import place

PATIENT_ID = re.compile(r"([0-9]{1,15})-[0-9a-f]{12}")


@dataclass(frozen=True)
class Server:
    """What one clinic sees, from one address."""

    clinic: Clinic
    secret: bytes
    origin: str

    @property
    def patient_system(self) -> str:
        return self.clinic.uid.urn

    def patient_id(self, patient: Patient) -> str:
        """A restore can give a row to someone else. The hash makes that a 404, not a mix-up."""
        check = patient_hash(self.secret, self.clinic, f"fhir {patient.identifier}")
        return f"{patient.id}-{check[:6].hex()}"

    def lesion_id(self, patient: Patient, lesion: Lesion) -> str:
        return f"{self.patient_id(patient)}.{lesion.uid.hex}"

    def subject(self, patient: Patient) -> Json:
        return reference("Patient", self.patient_id(patient)) | {
            "identifier": {"system": self.patient_system, "value": patient.identifier}
        }


def reference(kind: str, id_: object) -> Json:
    return {"reference": f"{kind}/{id_}"}


def patient(server: Server, row: Patient) -> Json:
    identifier = {"use": "usual", "system": server.patient_system, "value": row.identifier}
    return {
        "id": server.patient_id(row),
        "identifier": [identifier],
        "managingOrganization": {"display": server.clinic.name},
    }


def device(server: Server, row: Device) -> Json:
    return {
        "id": row.id,
        "status": "inactive" if row.revoked_at else "active",
        "deviceName": [{"name": row.name, "type": "user-friendly-name"}],
        "type": {"text": "Lentigo capture station"},
        "owner": {"display": server.clinic.name},
    }


def body_structure(server: Server, row: Lesion, owner: Patient) -> Json:
    return {
        "id": server.lesion_id(owner, row),
        "identifier": [{"system": "urn:ietf:rfc:3986", "value": row.uid.urn}],
        "morphology": {"text": "Skin lesion"},
        "location": term(row.site),
        "locationQualifier": [term(row.side)] if row.side else None,
        "description": place(row),
        "patient": server.subject(owner),
    }
