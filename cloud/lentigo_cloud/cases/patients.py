"""Finding and adding a clinic's patients and lesions."""

import hmac
from collections.abc import Collection, Mapping
from uuid import UUID

from sqlalchemy import bindparam, select
from sqlalchemy.orm import Session

from lentigo_cloud.store.bulk import among, each_text, insert_rows
from lentigo_cloud.store.tables.fleet import Clinic
from lentigo_cloud.store.tables.records import Lesion, Patient
from lentigo_shared.clinical import Side, Site
from lentigo_shared.errors import NotFoundError
from lentigo_shared.patients import patient_key

# One look-up for each key. Given the whole list, PostgreSQL may test every patient against it.
_KEY = each_text("keys")
_ITS_ROW = select(Patient.id).where(Patient.clinic_id == bindparam("clinic"), Patient.key == _KEY)
_PATIENTS = select(_KEY, _ITS_ROW.scalar_subquery())
_LESIONS = select(Lesion.patient_id, Lesion.uid, Lesion.id).where(
    among(Lesion.patient_id, "patients")
)


def find_patient(session: Session, clinic_id: int, identifier: str) -> Patient:
    key = patient_key(identifier)
    query = select(Patient).where(Patient.clinic_id == clinic_id, Patient.key == key)
    if not key.isprintable() or (patient := session.scalar(query)) is None:
        raise NotFoundError("No such patient.")
    return patient


def patient_hash(secret: bytes, clinic: Clinic, identifier: str) -> bytes:
    """Recognises an erased patient's id, but does not give it away without the secret."""
    return hmac.digest(secret, clinic.uid.bytes + patient_key(identifier).encode(), "sha256")


def ensure_patients(
    session: Session, clinic: Clinic, identifiers: Collection[str]
) -> dict[str, int]:
    """Row ids for cleaned patient ids, adding those that are new. `clinic` must be locked."""
    keys = {identifier: patient_key(identifier) for identifier in identifiers}
    found = session.execute(_PATIENTS, {"clinic": clinic.id, "keys": [*keys.values()]}).all()
    ids = {key: row_id for key, row_id in found if row_id}
    new = {key: identifier for identifier, key in reversed(keys.items()) if key not in ids}
    if new:
        rows = [{"clinic_id": clinic.id, "key": key, "identifier": new[key]} for key in new]
        ids |= dict(insert_rows(session, Patient, rows, "key", "id").all())
    return {identifier: ids[key] for identifier, key in keys.items()}


def ensure_lesions(
    session: Session, places: Mapping[tuple[int, UUID], tuple[Site, Side | None]]
) -> dict[tuple[int, UUID], int]:
    """Row ids by patient row and lesion id, adding those that are new.

    A lesion id counts only within its patient, so that it can never lead a capture to another.
    """
    known = session.execute(_LESIONS, {"patients": [patient for patient, _ in places]})
    ids = {(patient, uid): row_id for patient, uid, row_id in known}
    rows = [
        {"patient_id": patient, "uid": uid, "site": site, "side": side}
        for (patient, uid), (site, side) in places.items()
        if (patient, uid) not in ids
    ]
    if rows:
        added = insert_rows(session, Lesion, rows, "patient_id", "uid", "id")
        ids |= {(patient, uid): row_id for patient, uid, row_id in added}
    return ids
