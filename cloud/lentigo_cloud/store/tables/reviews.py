"""What clinicians add to a capture. Rows are added, never changed."""

from datetime import date

from sqlalchemy import CheckConstraint, ForeignKey
from sqlalchemy.orm import Mapped, mapped_column, relationship

from lentigo_cloud.store.tables.base import CaptureId, Id, Stamp, Table
from lentigo_cloud.store.tables.people import User
from lentigo_shared.clinical import Decision
from lentigo_shared.diagnoses import Diagnosis, Triage


class Review(Table):
    __tablename__ = "reviews"
    __table_args__ = (
        CheckConstraint(
            "(decision = 'follow_up') = (due_on IS NOT NULL)", name="a_follow_up_has_a_due_date"
        ),
    )

    id: Mapped[Id]
    capture_id: Mapped[CaptureId] = mapped_column(index=True)
    user_id: Mapped[int] = mapped_column(ForeignKey("users.id"))
    signed_at: Mapped[Stamp]
    triage: Mapped[Triage]
    """What the clinician was shown. If the triage rises past it, the case is listed again."""
    diagnosis: Mapped[Diagnosis | None]
    decision: Mapped[Decision]
    due_on: Mapped[date | None]
    note: Mapped[str] = mapped_column(insert_default="")

    user: Mapped[User] = relationship()
