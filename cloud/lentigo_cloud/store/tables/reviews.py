"""What clinicians add to a capture. Rows are added, never changed.

What is signed for a visit is stored once for each of its photos, so that each is whole alone.
"""

from datetime import date
from typing import TYPE_CHECKING

from sqlalchemy import CheckConstraint, ForeignKey
from sqlalchemy.orm import Mapped, mapped_column, relationship

from lentigo_cloud.store.tables.base import CaptureId, Id, Stamp, Table
from lentigo_shared.clinical import Decision
from lentigo_shared.diagnoses import Diagnosis, Triage

if TYPE_CHECKING:
    from lentigo_cloud.store.tables.records import Patient


class Signed(Table):
    __abstract__ = True

    id: Mapped[Id]
    capture_id: Mapped[CaptureId] = mapped_column(index=True)
    user_id: Mapped[int | None] = mapped_column(ForeignKey("users.id"))
    """None if a token signed."""
    signed_by: Mapped[str]
    """The user's or the token's name at the time."""
    signed_at: Mapped[Stamp]
    note: Mapped[str] = mapped_column(insert_default="")


class Review(Signed):
    __tablename__ = "reviews"
    __table_args__ = (
        CheckConstraint(
            "(decision = 'follow_up') = (due_on IS NOT NULL)", name="a_follow_up_has_a_due_date"
        ),
    )

    triage: Mapped[Triage]
    """What the clinician was shown. If the triage rises past it, the case is listed again."""
    diagnosis: Mapped[Diagnosis | None]
    """None for another diagnosis than the model's seven, or an uncertain one."""
    decision: Mapped[Decision]
    due_on: Mapped[date | None]

    @property
    def words(self) -> str:
        return self.diagnosis.words if self.diagnosis else "Other or uncertain"


class Histology(Signed):
    __tablename__ = "histology"
    __table_args__ = (
        CheckConstraint(
            "diagnosis IS NULL OR malignant = (diagnosis IN ('mel', 'bcc', 'akiec'))",
            name="malignancy_follows_the_diagnosis",
        ),
    )

    diagnosis: Mapped[Diagnosis | None]
    """None for another diagnosis than the model's seven."""
    malignant: Mapped[bool]
    reported_on: Mapped[date]

    @property
    def words(self) -> str:
        if self.diagnosis:
            return self.diagnosis.words
        return "Another malignancy" if self.malignant else "Another benign finding"


class Correction(Signed):
    """The trace of a clinician's move or withdrawal. The note holds the reason."""

    __tablename__ = "corrections"

    withdrawal: Mapped[bool]
    from_patient_id: Mapped[int | None] = mapped_column(
        ForeignKey("patients.id", ondelete="SET NULL"), index=True
    )
    """Whom a move took the capture from, until that patient is erased."""

    from_patient: Mapped["Patient | None"] = relationship()
