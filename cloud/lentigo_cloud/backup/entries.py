"""What the journal holds. Records go by ids that a restore cannot give to another."""

from collections.abc import Iterable
from datetime import datetime
from uuid import UUID

from msgspec import Struct

from lentigo_cloud.access.callers import Role
from lentigo_cloud.cases.changes import Subject
from lentigo_cloud.store.tables.base import now
from lentigo_cloud.store.tables.delivery import Erasure
from lentigo_cloud.store.tables.fleet import Clinic, Device
from lentigo_cloud.store.tables.people import Token, User


class _Entry(Struct, frozen=True, tag_field="kind"):
    at: datetime


class BackedUp(_Entry, frozen=True, tag="backup"):
    """Missing from the backup's own copy, so a journal that has it goes on from that backup."""


class ErasedCapture(Struct, frozen=True, array_like=True):
    uid: UUID
    device_id: str


class PatientErased(_Entry, frozen=True, tag="erasure"):
    clinic: UUID
    patient_hash: bytes
    captures: tuple[ErasedCapture, ...]
    """In a backup they can belong to another patient, from whom they were moved since."""


class TokenRevoked(_Entry, frozen=True, tag="token"):
    secret_hash: bytes


class UserChanged(_Entry, frozen=True, tag="user"):
    login: str
    added_at: datetime
    role: Role
    disabled_at: datetime | None
    password_hash: str | None
    must_change_password: bool


class DeviceChanged(_Entry, frozen=True, tag="device"):
    """Enrolled or revoked. It holds enough to add a device that a backup lacks."""

    id: str
    name: str
    clinic: UUID
    clinic_name: str
    added_at: datetime
    revoked_at: datetime | None
    public_key: bytes | None
    certificate_expires_at: datetime | None


Entry = BackedUp | PatientErased | TokenRevoked | UserChanged | DeviceChanged


def of_erasure(clinic: Clinic, erasure: Erasure, captures: Iterable[Subject]) -> Entry:
    named = tuple(ErasedCapture(capture.uid, capture.device_id) for capture in captures)
    return PatientErased(erasure.at, clinic.uid, erasure.patient_hash, named)


def of_record(record: Device | Token | User) -> Entry:
    if isinstance(record, Token):
        return TokenRevoked(now(), record.secret_hash)
    if isinstance(record, User):
        return UserChanged(
            now(),
            login=record.login,
            added_at=record.added_at,
            role=record.role,
            disabled_at=record.disabled_at,
            password_hash=record.password_hash,
            must_change_password=record.must_change_password,
        )
    return DeviceChanged(
        now(),
        id=record.id,
        name=record.name,
        clinic=record.clinic.uid,
        clinic_name=record.clinic.name,
        added_at=record.added_at,
        revoked_at=record.revoked_at,
        public_key=record.public_key,
        certificate_expires_at=record.certificate_expires_at,
    )
