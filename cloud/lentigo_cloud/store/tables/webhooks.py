"""Other systems that are told of urgent results, and what each has yet to be told."""

from datetime import datetime

from sqlalchemy import ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column

from lentigo_cloud.store.tables.base import CaptureId, ClinicId, Id, Stamp, Table


class Webhook(Table):
    __tablename__ = "webhooks"
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: Mapped[Id]
    clinic_id: Mapped[ClinicId]
    url: Mapped[str]
    salt: Mapped[bytes]
    """With the home's secret it gives the signing key, so the database alone does not."""
    cursor: Mapped[int]
    """The number of the clinic's last change that has been turned into notices."""
    added_at: Mapped[Stamp]
    failure: Mapped[str | None]
    """Why the last attempt failed, if it did."""


class Notice(Table):
    """One urgent result for one webhook. It stays once delivered, so that it is told once."""

    __tablename__ = "notices"
    __table_args__ = (Index(None, "webhook_id", "due_at"),)

    capture_id: Mapped[CaptureId] = mapped_column(primary_key=True)
    webhook_id: Mapped[int] = mapped_column(
        ForeignKey("webhooks.id", ondelete="CASCADE"), primary_key=True
    )
    at: Mapped[datetime]
    attempts: Mapped[int] = mapped_column(insert_default=0)
    due_at: Mapped[datetime | None]
    """When to try next. None once delivered."""
