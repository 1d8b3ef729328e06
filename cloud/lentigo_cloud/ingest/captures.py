"""Storing captures and withdrawals, each exactly once however often and in whatever order."""

from collections.abc import Sequence
from datetime import UTC, datetime
from uuid import UUID

from sqlalchemy import bindparam, select

from lentigo_cloud.cases.changes import lock_standings, record
from lentigo_cloud.cases.chronology import place
from lentigo_cloud.cases.patients import ensure_lesions, ensure_patients, patient_hash
from lentigo_cloud.cases.withdrawal import withdraw
from lentigo_cloud.ingest.desk import Desk
from lentigo_cloud.ingest.inbox import Envelope
from lentigo_cloud.store.bulk import among, insert_rows
from lentigo_cloud.store.tables.base import now
from lentigo_cloud.store.tables.delivery import (
    ERASED,
    Change,
    ChangeKind,
    DeviceWithdrawal,
    Erasure,
)
from lentigo_cloud.store.tables.records import Capture
from lentigo_shared import messages

Arrival = tuple[Envelope, messages.Capture]

_NAMED = Capture.clinic_id == bindparam("clinic"), among(Capture.uid, "uids")
_STORED = select(Capture.uid, Capture.digest, Capture.device_id, Capture.id).where(*_NAMED)
_ERASED_PATIENTS = select(Erasure.patient_hash, Erasure.at).where(
    Erasure.clinic_id == bindparam("clinic"), among(Erasure.patient_hash, "hashes")
)
_ERASED_CAPTURES = select(Change.clinic_id, Change.capture_uid).where(
    ERASED, among(Change.capture_uid, "uids")
)
# Not a join, which the planner may turn into a walk over all of a device's captures.
_WISH = select(DeviceWithdrawal.device_id).where(
    DeviceWithdrawal.capture_uid == Capture.uid, DeviceWithdrawal.device_id == Capture.device_id
)
_TO_WITHDRAW = select(Capture.id).where(*_NAMED, _WISH.scalar_subquery().is_not(None))


def store_captures(desk: Desk, arrivals: Sequence[Arrival], *, secret: bytes) -> None:
    session, clinic_id = desk.session, desk.clinic.id
    uids = [message.id for _, message in arrivals]
    stored = session.execute(_STORED, {"clinic": clinic_id, "uids": uids}).all()
    digests = {row.uid: row.digest for row in stored}
    owners = {row.uid: (row.device_id, row.id) for row in stored}
    hashes = [patient_hash(secret, desk.clinic, message.patient) for _, message in arrivals]
    erasures = session.execute(_ERASED_PATIENTS, {"clinic": clinic_id, "hashes": hashes})
    erased_at = dict(erasures.all())
    # A capture that was moved before its erasure still names the patient that it left.
    erased_ids = session.execute(_ERASED_CAPTURES, {"uids": uids})
    gone = {uid for its_clinic, uid in erased_ids if its_clinic == clinic_id}

    new = []
    for (envelope, message), patient in zip(arrivals, hashes, strict=True):
        if digests.get(message.id, envelope.digest) != envelope.digest:
            desk.refuse(envelope, "Another capture with this id is already stored.")
            continue
        erased = message.id not in digests and (
            message.id in gone or _predates(desk, envelope, message, erased_at.get(patient))
        )
        desk.accept(envelope, erased=erased)
        if message.id in owners and owners[message.id][0] != envelope.device:
            _hand_over(desk, owners.pop(message.id)[1], envelope.device)
        elif message.id not in digests and not erased:
            digests[message.id] = envelope.digest
            new.append((envelope, message))
    if new:
        _insert(desk, new)


def store_withdrawals(desk: Desk, arrivals: Sequence[tuple[Envelope, messages.Withdrawal]]) -> None:
    for envelope, message in arrivals:
        desk.session.merge(DeviceWithdrawal(device_id=envelope.device, capture_uid=message.capture))
        desk.accept(envelope)


def apply_withdrawals(desk: Desk, capture_ids: set[UUID]) -> None:
    """Withdraw those of the captures for which both messages are now in."""
    named = {"clinic": desk.clinic.id, "uids": list(capture_ids)}
    if rows := desk.session.scalars(_TO_WITHDRAW, named).all():
        clinic = lock_standings(desk.session, desk.clinic.id)
        withdraw(desk.session, clinic, [desk.session.get_one(Capture, row) for row in rows])


def _predates(
    desk: Desk, envelope: Envelope, message: messages.Capture, erased_at: datetime | None
) -> bool:
    """Whether the capture may be older than its patient's erasure, by the cloud's clock alone."""
    if erased_at is None:
        return False
    earliest = max(message.heard_at or 0, desk.devices[envelope.device].added_at.timestamp())
    return earliest < erased_at.timestamp()


def _hand_over(desk: Desk, row_id: int, device: str) -> None:
    """The very same bytes from another device: its outbox was enrolled again under a new name."""
    clinic = lock_standings(desk.session, desk.clinic.id)
    capture = desk.session.get_one(Capture, row_id)
    capture.device_id = device
    if capture.result_id:
        record(desk.session, clinic, ChangeKind.RESULT, [capture])


def _insert(desk: Desk, arrivals: Sequence[Arrival]) -> None:
    captures = [message for _, message in arrivals]
    patients = ensure_patients(desk.session, desk.clinic, [each.patient for each in captures])
    places = {
        (patients[each.patient], each.lesion): (each.site, each.side) for each in captures[::-1]
    }
    lesions = ensure_lesions(desk.session, places)
    received_at, rows = now(), []
    for envelope, message in arrivals:
        seen_at, skewed = place(
            message.taken_at, heard_at=message.heard_at, received_at=received_at.timestamp()
        )
        patient_id = patients[message.patient]
        rows.append(
            {
                "uid": message.id,
                "clinic_id": desk.clinic.id,
                "device_id": envelope.device,
                "patient_id": patient_id,
                "lesion_id": lesions[patient_id, message.lesion],
                "visit": message.visit,
                "sequence": message.sequence,
                "digest": envelope.digest,
                "taken_at": datetime.fromtimestamp(message.taken_at, UTC),
                "received_at": received_at,
                "seen_at": datetime.fromtimestamp(seen_at, UTC),
                "clock_skewed": skewed,
                "site": message.site,
                "history": message.history,
                "dermatoscope": message.dermatoscope,
                "consent": message.consent,
                "extractor": message.findings.extractor,
                "findings": message.findings,
            }
        )
    desk.to_score += insert_rows(desk.session, Capture, rows, "id").scalars().all()
