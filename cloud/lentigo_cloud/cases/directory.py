"""A clinic's patients by id, and one patient's lesions by site."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Select, func, literal, select, tuple_
from sqlalchemy.orm import Session

from lentigo_cloud.cases.visits import Visit, visits_by_lesion
from lentigo_cloud.store.bulk import among
from lentigo_cloud.store.tables.records import Capture, Lesion, Patient
from lentigo_shared.clinical import Site
from lentigo_shared.errors import NotFoundError
from lentigo_shared.patients import patient_key


class Summary(NamedTuple):
    patient: Patient
    lesions: int = 0
    captures: int = 0
    last_seen_at: datetime | None = None


class Timeline(NamedTuple):
    lesion: Lesion
    visits: list[Visit]
    """Oldest first."""


def matching(clinic_id: int, search: str, *, after: str = "") -> Select[Patient]:
    """Patients whose id starts with `search`, in order. A range uses the index; LIKE would not."""
    query = select(Patient).where(Patient.clinic_id == clinic_id).order_by(Patient.key)
    start = patient_key(search)
    # Given two lower bounds, SQLite may seek to the lesser and read on from there.
    lower = Patient.key > after if after >= start else Patient.key >= start
    return query.where(lower, Patient.key < start + "\U0010ffff")


def list_patients(
    session: Session, clinic_id: int, *, search: str, after: str | None, limit: int
) -> list[Summary]:
    """`after` is the key of the last patient shown."""
    query = matching(clinic_id, search, after=after or "")
    patients = session.scalars(query.limit(limit)).all()
    totals = session.execute(
        select(Capture.patient_id, func.count(Capture.lesion_id.distinct()))
        .add_columns(func.count(), func.max(Capture.seen_at))
        .where(among(Capture.patient_id, [patient.id for patient in patients]))
        .where(Capture.withdrawn_at.is_(None))
        .group_by(Capture.patient_id)
    )
    by_patient = {patient_id: figures for patient_id, *figures in totals}
    return [Summary(patient, *by_patient.get(patient.id, ())) for patient in patients]


def patient_by_row(session: Session, clinic_id: int, row_id: int) -> Patient:
    """Pages name a patient by row, which keeps the clinic's id out of a browser's history."""
    patient = session.get(Patient, row_id)
    if patient is None or patient.clinic_id != clinic_id:
        raise NotFoundError("No such patient.")
    return patient


def list_lesions(
    session: Session, patient: Patient, *, after: tuple[Site, int] | None, limit: int
) -> Sequence[Timeline]:
    """`after` is the site and row id of the last lesion shown."""
    query = select(Lesion).where(Lesion.patient_id == patient.id).order_by(Lesion.site, Lesion.id)
    if after:
        query = query.where(tuple_(Lesion.site, Lesion.id) > tuple_(*map(literal, after)))
    lesions = session.scalars(query.limit(limit)).all()
    visits = visits_by_lesion(session, [lesion.id for lesion in lesions])
    return [Timeline(lesion, visits.get(lesion.id, [])) for lesion in lesions]
