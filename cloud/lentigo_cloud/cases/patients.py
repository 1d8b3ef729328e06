"""Finding and adding a clinic's patients and lesions."""

import hmac
from collections.abc import Collection, Mapping
from uuid import UUID

from sqlalchemy import insert, select
from sqlalchemy.orm import Session

from lentigo_cloud.store.tables.fleet import Clinic
from lentigo_cloud.store.tables.records import Lesion, Patient
from lentigo_shared.clinical import Side, Site
from lentigo_shared.errors import NotFoundError
from lentigo_shared.patients import patient_key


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
    query = select(Patient.key, Patient.id).where(
        Patient.clinic_id == clinic.id, Patient.key.in_(keys.values())
    )
    ids = dict(session.execute(query).all())
    new = {key: identifier for identifier, key in reversed(keys.items()) if key not in ids}
    if new:
        rows = [{"clinic_id": clinic.id, "key": key, "identifier": new[key]} for key in new]
        added = session.execute(insert(Patient).returning(Patient.key, Patient.id), rows)
        ids |= dict(added.all())
    return {identifier: ids[key] for identifier, key in keys.items()}


def ensure_lesions(
    session: Session, places: Mapping[tuple[int, UUID], tuple[Site, Side | None]]
) -> dict[tuple[int, UUID], int]:
    """Row ids by patient row and lesion id, adding those that are new.

    A lesion id counts only within its patient, so that it can never lead a capture to another.
    """
    columns = Lesion.patient_id, Lesion.uid, Lesion.id
    query = select(*columns).where(Lesion.patient_id.in_({patient for patient, _ in places}))
    ids = {(patient, uid): row_id for patient, uid, row_id in session.execute(query)}
    rows = [
        {"patient_id": patient, "uid": uid, "site": site, "side": side}
        for (patient, uid), (site, side) in places.items()
        if (patient, uid) not in ids
    ]
    if rows:
        statement = insert(Lesion).returning(*columns).execution_options(render_nulls=True)
        ids |= {(patient, uid): row_id for patient, uid, row_id in session.execute(statement, rows)}
    return ids
