"""What keeps delivery exact, in both directions."""

from enum import StrEnum
from uuid import UUID

from sqlalchemy import Index, UniqueConstraint, text
from sqlalchemy.orm import Mapped, mapped_column

from lentigo_cloud.store.tables.base import CaptureId, ClinicId, DeviceId, Id, Stamp, Table


class ChangeKind(StrEnum):
    RESULT = "result"
    REVIEW = "review"
    HISTOLOGY = "histology"
    MOVE = "move"
    WITHDRAWAL = "withdrawal"
    ERASURE = "erasure"


ERASED = text("kind = 'erasure'")
"""Spelled out, because a partial index serves only queries that repeat its condition."""


class Change(Table):
    """Numbered within a clinic in the order of commit. It outlives its capture's erasure."""

    __tablename__ = "changes"
    __table_args__ = (
        Index(None, "device_id", "number"),
        Index("changes_erased", "capture_uid", sqlite_where=ERASED, postgresql_where=ERASED),
    )

    clinic_id: Mapped[ClinicId] = mapped_column(primary_key=True)
    number: Mapped[int] = mapped_column(primary_key=True)
    kind: Mapped[ChangeKind]
    capture_uid: Mapped[UUID]
    device_id: Mapped[DeviceId]
    at: Mapped[Stamp]


class DeviceWithdrawal(Table):
    """A device's wish to withdraw a capture, which may have yet to arrive."""

    __tablename__ = "device_withdrawals"

    device_id: Mapped[DeviceId] = mapped_column(primary_key=True)
    capture_uid: Mapped[UUID] = mapped_column(primary_key=True)


class PictureSlice(Table):
    """Part of a picture whose other parts are on their way."""

    __tablename__ = "picture_slices"

    capture_id: Mapped[CaptureId] = mapped_column(primary_key=True)
    index: Mapped[int] = mapped_column(primary_key=True)
    data: Mapped[bytes]


class Erasure(Table):
    """All that is left of an erased patient: enough to refuse captures made before the erasure."""

    __tablename__ = "erasures"

    clinic_id: Mapped[ClinicId] = mapped_column(primary_key=True)
    patient_hash: Mapped[bytes] = mapped_column(primary_key=True)
    at: Mapped[Stamp]
    """Read from the clock while the clinic is locked."""


class RejectedMessage(Table):
    """A message that could not be used, kept for the operator."""

    __tablename__ = "rejected_messages"
    __table_args__ = (UniqueConstraint("device_id", "digest"), {"sqlite_autoincrement": True})

    id: Mapped[Id]
    clinic_id: Mapped[ClinicId]
    device_id: Mapped[DeviceId]
    kind: Mapped[str]
    digest: Mapped[bytes]
    payload: Mapped[bytes]
    reason: Mapped[str]
    at: Mapped[Stamp]
