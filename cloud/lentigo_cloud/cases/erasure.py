"""Erasing one patient from the cloud and, by numbered changes, from the devices."""

import re
from collections.abc import Collection
from contextlib import closing
from uuid import UUID

from sqlalchemy import delete, event, select, update
from sqlalchemy.orm import Session

from lentigo_cloud.backup.journal import note_erasure
from lentigo_cloud.cases.changes import record
from lentigo_cloud.cases.patients import patient_hash
from lentigo_cloud.home import Home
from lentigo_cloud.store.tables.base import now
from lentigo_cloud.store.tables.delivery import ChangeKind, Erasure, RejectedMessage
from lentigo_cloud.store.tables.fleet import Clinic
from lentigo_cloud.store.tables.records import Capture, Patient
from lentigo_cloud.store.tables.reviews import Correction
from lentigo_shared.patients import patient_key
from lentigo_shared.topics import Kind

# A set-aside message may not decode, so these two fields are found by their MessagePack bytes.
_PATIENT_FIELD = re.compile(rb"\xa7patient(?:([\xa0-\xbf])|\xd9(.))", re.DOTALL)
_ID_FIELD = re.compile(rb"\xa2id\xc4\x10(.{16})", re.DOTALL)


def erase_patient(home: Home, session: Session, clinic: Clinic, patient: Patient) -> int:
    """Returns the number of captures erased. `clinic` comes from `lock_clinic`."""
    captures = session.execute(
        select(Capture.uid, Capture.device_id)
        .where(Capture.patient_id == patient.id)
        .order_by(Capture.id)
    ).all()
    record(session, clinic, ChangeKind.ERASURE, captures)
    erasure = session.merge(
        Erasure(
            clinic_id=clinic.id,
            patient_hash=patient_hash(home.secret, clinic, patient.identifier),
            at=now(),
        )
    )
    note_erasure(session, clinic, erasure, captures)
    _purge_set_aside(session, patient, [capture.uid for capture in captures])
    # The reason for moving a capture to someone else often names the patient that it left.
    moved_away = Correction.from_patient_id == patient.id
    session.execute(update(Correction).where(moved_away).values(note=""))
    session.execute(delete(Patient).where(Patient.id == patient.id))
    if session.get_bind().dialect.name == "sqlite":
        event.listen(session, "after_commit", _empty_write_ahead_log, once=True)
    return len(captures)


def _purge_set_aside(session: Session, patient: Patient, captures: Collection[UUID]) -> None:
    query = (
        select(RejectedMessage.id, RejectedMessage.kind, RejectedMessage.payload)
        .where(RejectedMessage.clinic_id == patient.clinic_id)
        .execution_options(yield_per=200)
    )
    uids, doomed = {uid.bytes for uid in captures}, set()
    for message in session.execute(query):
        if message.kind != Kind.PICTURE and _names(message.payload, patient.key):
            doomed.add(message.id)
            uids.update(_ID_FIELD.findall(message.payload))
    # Pictures and withdrawals name only their capture, which may itself have been set aside.
    doomed.update(m.id for m in session.execute(query) if any(uid in m.payload for uid in uids))
    for row_id in doomed:
        session.execute(delete(RejectedMessage).where(RejectedMessage.id == row_id))


def _names(payload: bytes, key: str) -> bool:
    """Where the patient's field can be read it decides, so erasing 12 spares 123's messages."""
    if field := _PATIENT_FIELD.search(payload):
        length = field[1][0] & 0x1F if field[1] else field[2][0]
        payload = payload[field.end() :][:length]
    text = patient_key(payload.decode(errors="replace"))
    return text == key if field else re.search(rf"(?<!\w){re.escape(key)}(?!\w)", text) is not None


def _empty_write_ahead_log(session: Session) -> None:
    """SQLite zeroes deleted rows in the database, but its log keeps their older pages."""
    with closing(session.get_bind().engine.raw_connection()) as connection:
        connection.detach()
        # Writers wait while this waits for readers. If it gives up, later writes cover the log.
        connection.cursor().execute("PRAGMA busy_timeout=2000")
        connection.cursor().execute("PRAGMA wal_checkpoint(TRUNCATE)")
