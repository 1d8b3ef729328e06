"""Erasing again, from a restored database, the patients who were erased since its backup."""

import secrets
from collections import Counter
from collections.abc import Iterator, Sequence
from uuid import UUID

from sqlalchemy import delete, exists, select, update
from sqlalchemy.orm import Session

from lentigo_cloud.backup.entries import Entry, PatientErased
from lentigo_cloud.cases.changes import record
from lentigo_cloud.cases.erasure import erase_patient
from lentigo_cloud.cases.patients import ensure_lesions, ensure_patients, patient_hash
from lentigo_cloud.cases.standing import settle
from lentigo_cloud.home import Home
from lentigo_cloud.store.tables.delivery import ChangeKind, Erasure, RejectedMessage
from lentigo_cloud.store.tables.fleet import Clinic, Device
from lentigo_cloud.store.tables.records import Capture, Lesion, Patient
from lentigo_shared import wire
from lentigo_shared.topics import Kind

UNASSIGNED = "unassigned-"
"""Starts the id of a stand-in patient."""


def apply_erasures(home: Home, session: Session, entries: Sequence[Entry]) -> Counter[str]:
    """Counts what had to be changed."""
    done: Counter[str] = Counter()
    erasures = [entry for entry in entries if isinstance(entry, PatientErased)]
    for clinic in session.scalars(select(Clinic)).all():
        query = select(Erasure.patient_hash, Erasure.at).where(Erasure.clinic_id == clinic.id)
        held = dict(session.execute(query).all())
        lacking = [
            entry
            for entry in erasures
            if entry.clinic == clinic.uid
            and (entry.patient_hash not in held or held[entry.patient_hash] < entry.at)
        ]
        if not lacking:
            continue
        hashes = {entry.patient_hash for entry in lacking}
        identifiers = {
            digest: identifier
            for identifier in _identifiers(session, clinic)
            if (digest := patient_hash(home.secret, clinic, identifier)) in hashes
        }
        doomed = {capture.uid for entry in lacking for capture in entry.captures}
        for entry in lacking:
            patient = _patient(session, clinic, identifiers.get(entry.patient_hash))
            others = _captures_besides(session, patient, doomed)
            if any(capture.received_at > entry.at for capture in others):
                # The patient came back after the erasure, to a cloud restored without this line.
                patient, others = _patient(session, clinic, None), []
            _unassign(session, clinic, others)
            _erase(home, session, clinic, patient, entry)
            done.update(patients_erased=1, captures_unassigned=len(others))
    return done


def _identifiers(session: Session, clinic: Clinic) -> Iterator[str]:
    """Of the patients, and of those of whom there is only a message that was set aside."""
    streamed = {"yield_per": 200}
    patients = select(Patient.identifier).where(Patient.clinic_id == clinic.id)
    yield from session.scalars(patients, execution_options=streamed)
    set_aside = select(RejectedMessage.payload).where(
        RejectedMessage.clinic_id == clinic.id, RejectedMessage.kind != Kind.PICTURE
    )
    for body in map(wire.inspect, session.scalars(set_aside, execution_options=streamed)):
        if isinstance(body, dict) and isinstance(body.get("patient"), str):
            yield body["patient"]


def _patient(session: Session, clinic: Clinic, identifier: str | None) -> Patient:
    identifier = identifier or UNASSIGNED + secrets.token_hex(4)
    return session.get_one(Patient, ensure_patients(session, clinic, [identifier])[identifier])


def _captures_besides(session: Session, patient: Patient, doomed: set[UUID]) -> list[Capture]:
    captures = session.scalars(select(Capture).where(Capture.patient_id == patient.id))
    return [capture for capture in captures if capture.uid not in doomed]


def _unassign(session: Session, clinic: Clinic, captures: Sequence[Capture]) -> None:
    """The erasure spared them, so they had been moved to a patient whom the backup cannot name."""
    for lesion in {capture.lesion for capture in captures}:
        place = _patient(session, clinic, None).id, lesion.uid
        lesion_id = ensure_lesions(session, {place: (lesion.site, lesion.side)})[place]
        moved = [capture for capture in captures if capture.lesion_id == lesion.id]
        for capture in moved:
            capture.patient_id, capture.lesion_id = place[0], lesion_id
        record(session, clinic, ChangeKind.MOVE, moved)
        session.flush()
        settle(session, clinic, [lesion_id])


def _erase(
    home: Home, session: Session, clinic: Clinic, patient: Patient, entry: PatientErased
) -> None:
    listed = Capture.clinic_id == clinic.id, Capture.uid.in_([each.uid for each in entry.captures])
    lesions = dict(session.execute(select(Capture.uid, Capture.lesion_id).where(*listed)).all())
    # Some were moved to this patient after the backup.
    session.execute(update(Capture).where(*listed).values(patient_id=patient.id))
    erase_patient(home, session, clinic, patient)
    empty = ~exists().where(Capture.lesion_id == Lesion.id)
    session.execute(delete(Lesion).where(Lesion.id.in_(lesions.values()), empty))
    settle(session, clinic, set(lesions.values()))
    # A device that has not heard of the erasure still holds the captures that the backup lacks.
    later = [each for each in entry.captures if each.uid not in lesions]
    reachable = [each for each in later if session.get(Device, each.device_id)]
    record(session, clinic, ChangeKind.ERASURE, reachable)
    # With the original time, so that the patient's visits since are accepted when they are resent.
    session.merge(Erasure(clinic_id=clinic.id, patient_hash=entry.patient_hash, at=entry.at))
