"""People and systems that may call the cloud, and the record of what they did."""

from datetime import datetime
from uuid import UUID

from sqlalchemy import ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column

from lentigo_cloud.access.callers import Role, Scope
from lentigo_cloud.store.tables.base import ClinicId, Document, Id, Stamp, Table
from lentigo_shared.clinical import Term


class User(Table):
    """Never deleted, because reviews and the audit log name them."""

    __tablename__ = "users"

    id: Mapped[Id]
    clinic_id: Mapped[ClinicId]
    name: Mapped[str]
    login: Mapped[str] = mapped_column(unique=True)
    """In lower case. It also says which clinic the person signs in to."""
    role: Mapped[Role]
    password_hash: Mapped[str | None]
    must_change_password: Mapped[bool] = mapped_column(insert_default=False)
    added_at: Mapped[Stamp]
    disabled_at: Mapped[datetime | None]


class SignIn(Table):
    """One browser's session."""

    __tablename__ = "sign_ins"

    secret_hash: Mapped[bytes] = mapped_column(primary_key=True)
    user_id: Mapped[int] = mapped_column(ForeignKey("users.id"), index=True)
    started_at: Mapped[Stamp]
    active_at: Mapped[Stamp]


class SignInLink(Table):
    """Traded for one session, before `until`."""

    __tablename__ = "sign_in_links"

    secret_hash: Mapped[bytes] = mapped_column(primary_key=True)
    user_id: Mapped[int] = mapped_column(ForeignKey("users.id"))
    until: Mapped[datetime]


class Throttle(Table):
    """Password attempts from one source, counted until `until`."""

    __tablename__ = "throttles"

    source_hash: Mapped[bytes] = mapped_column(primary_key=True)
    attempts: Mapped[int]
    until: Mapped[datetime]


class Token(Table):
    __tablename__ = "tokens"

    id: Mapped[Id]
    clinic_id: Mapped[ClinicId]
    name: Mapped[str]
    secret_hash: Mapped[bytes] = mapped_column(unique=True)
    scopes: Mapped[tuple[Scope, ...]] = mapped_column(Document(tuple[Scope, ...]))
    added_at: Mapped[Stamp]
    revoked_at: Mapped[datetime | None]


class Action(Term):
    READ = "read"
    LIST = "list"
    EXPORT = "export"
    REVIEW = "review"
    HISTOLOGY = "histology"
    MOVE = "move"
    WITHDRAW = "withdraw"
    ERASE = "erase"
    ADD = "add"
    CHANGE = "change"
    REVOKE = "revoke"
    SIGN_IN = "sign_in"
    FAILED_SIGN_IN = "failed_sign_in"
    SIGN_OUT = "sign_out"
    SET_PASSWORD = "set_password"
    RESTORE = "restore"
    ROLL_OUT = "roll_out"
    ROLL_BACK = "roll_back"
    RESCORE = "rescore"


class AuditEntry(Table):
    """Surrogate ids only, so an erasure leaves it alone. Triggers refuse any change to a row."""

    __tablename__ = "audit_log"
    __table_args__ = (
        Index(None, "clinic_id", "id"),
        Index(None, "patient_id", "id"),
        {"sqlite_autoincrement": True},
    )

    id: Mapped[Id]
    # No foreign keys: they would make each entry wait for a lock on the row that it names.
    clinic_id: Mapped[int]
    at: Mapped[Stamp]
    user_id: Mapped[int | None]
    token_id: Mapped[int | None]
    action: Mapped[Action]
    patient_id: Mapped[int | None]
    capture_uid: Mapped[UUID | None]
    subject: Mapped[str | None]
    """Any other record, such as `user 3`."""
