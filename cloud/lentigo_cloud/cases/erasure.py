"""Erasing one patient from the cloud and, by numbered changes, from the devices."""

import re
from collections.abc import Collection
from contextlib import closing
from datetime import timedelta
from typing import NamedTuple
from uuid import UUID

from sqlalchemy import Engine, delete, event, select, text, update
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
_RECENT = timedelta(days=1)


class _SetAside(NamedTuple):
    """A capture that only its device holds, because the cloud refused it."""

    uid: UUID
    device_id: str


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
    refused = _purge_set_aside(session, patient, [capture.uid for capture in captures])
    record(session, clinic, ChangeKind.ERASURE, refused)
    note_erasure(session, clinic, erasure, [*captures, *refused])
    # The reason for moving a capture to someone else often names the patient that it left.
    moved_away = Correction.from_patient_id == patient.id
    session.execute(update(Correction).where(moved_away).values(note=""))
    session.execute(delete(Patient).where(Patient.id == patient.id))
    if session.get_bind().dialect.name == "sqlite":
        # SQLite zeroes deleted rows, but not the copies that an index leaves as its pages split.
        session.execute(text("REINDEX patients"))
        engine = session.get_bind().engine
        event.listen(session, "after_commit", lambda _: _empty_log(engine), once=True)
    return len(captures)


def finish_erasures(home: Home) -> None:
    """Empty SQLite's log again, in case a long reader such as a backup was in the way."""
    if home.database.engine.dialect.name == "sqlite":
        with home.database.read() as session:
            recent = session.scalar(select(Erasure.at).where(Erasure.at > now() - _RECENT).limit(1))
        if recent:
            _empty_log(home.database.engine)


def _purge_set_aside(
    session: Session, patient: Patient, captures: Collection[UUID]
) -> list[_SetAside]:
    query = (
        select(RejectedMessage.id, RejectedMessage.kind, RejectedMessage.payload)
        .add_columns(RejectedMessage.device_id)
        .where(RejectedMessage.clinic_id == patient.clinic_id)
        .execution_options(yield_per=200)
    )
    doomed, refused = set(), {}
    for message in session.execute(query):
        if message.kind != Kind.PICTURE and _names(message.payload, patient.key):
            doomed.add(message.id)
            # The device's copy may be the only one, so a mere mention does not condemn it.
            field = _ID_FIELD.search(message.payload)
            if field and _PATIENT_FIELD.search(message.payload):
                refused[UUID(bytes=field[1])] = message.device_id
    # One that was refused for bearing a stored capture's id must not take that capture with it.
    stored = Capture.clinic_id == patient.clinic_id, Capture.uid.in_(refused)
    for uid in session.scalars(select(Capture.uid).where(*stored)).all():
        del refused[uid]
    uids = [uid.bytes for uid in (*captures, *refused)]
    # Pictures and withdrawals name only their capture, which may itself have been set aside.
    doomed.update(m.id for m in session.execute(query) if any(uid in m.payload for uid in uids))
    for row_id in doomed:
        session.execute(delete(RejectedMessage).where(RejectedMessage.id == row_id))
    return [_SetAside(*pair) for pair in refused.items()]


def _names(payload: bytes, key: str) -> bool:
    """Where the patient's field can be read it decides, so erasing 12 spares 123's messages."""
    if field := _PATIENT_FIELD.search(payload):
        length = field[1][0] & 0x1F if field[1] else field[2][0]
        payload = payload[field.end() :][:length]
    said = patient_key(payload.decode(errors="replace"))
    return said == key if field else re.search(rf"(?<!\w){re.escape(key)}(?!\w)", said) is not None


def _empty_log(engine: Engine) -> None:
    """SQLite's write-ahead log keeps older copies of the pages."""
    with closing(engine.raw_connection()) as connection:
        connection.detach()
        # Writers wait while this waits for readers, so it soon gives up.
        connection.cursor().execute("PRAGMA busy_timeout=500")
        connection.cursor().execute("PRAGMA wal_checkpoint(TRUNCATE)")
