"""Reading the audit log. Names are looked up now, so an erased patient's entries name nobody."""

from datetime import UTC, date, datetime, time, tzinfo
from uuid import UUID

from pydantic import BaseModel, ConfigDict, Field, field_validator
from sqlalchemy import String, cast, false, func, select
from sqlalchemy.orm import Session, aliased

from lentigo_cloud.access.users import login_key
from lentigo_cloud.store.tables.fleet import Device
from lentigo_cloud.store.tables.people import Action, AuditEntry, Token, User
from lentigo_cloud.store.tables.records import Patient
from lentigo_shared.patients import patient_key

_EARLIEST, _LATEST = date(1970, 1, 2), date(9000, 1, 1)


class AuditFilter(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)

    patient: str | None = None
    """The clinic's id for a patient."""
    capture: UUID | None = None
    user: str | None = None
    """A login."""
    token: str | None = None
    """A token's name."""
    action: Action | None = None
    since: date | None = None
    until: date | None = None
    """The last day to include."""
    after: int | None = Field(None, ge=0, le=2**53)
    """Go on after the entry with this id."""
    limit: int = Field(100, ge=1, le=1000)

    @field_validator("capture", "action", "since", "until", mode="before")
    @classmethod
    def _blank_is_absent(cls, value: object) -> object:
        """A search form sends its empty fields too."""
        return value or None


class AuditLine(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)

    id: int
    at: datetime
    action: Action
    user: str | None
    """The login. With neither a user nor a token, it was done on the server's command line."""
    token: str | None
    patient_number: int | None
    """Stands for the patient, also after an erasure."""
    patient_id: str | None
    """Null once the patient is erased."""
    capture: UUID | None
    subject: str | None
    """Any other record, such as `user 3`."""
    subject_name: str | None

    @property
    def who(self) -> str:
        return self.user or (f"token “{self.token}”" if self.token else "command line")

    @property
    def what(self) -> str:
        if self.patient_number:
            return self.patient_id or f"erased patient no. {self.patient_number}"
        return f"{self.subject} ({self.subject_name})" if self.subject_name else self.subject or ""


def search_audit(
    session: Session, clinic_id: int, wanted: AuditFilter, *, zone: tzinfo = UTC
) -> tuple[list[AuditLine], int | None]:
    """Newest first, and the `after` of the next page, if any. Days are those of `zone`."""
    entry, about_user, about_token = AuditEntry, aliased(User), aliased(Token)
    subject_name = func.coalesce(about_user.login, about_token.name, Device.name)
    query = (
        select(entry.id, entry.at, entry.action, entry.subject, entry.capture_uid.label("capture"))
        .add_columns(User.login.label("user"), Token.name.label("token"))
        .add_columns(entry.patient_id.label("patient_number"))
        .add_columns(Patient.identifier.label("patient_id"))
        .add_columns(subject_name.label("subject_name"))
        .select_from(entry)
        .outerjoin(User, User.id == entry.user_id)
        .outerjoin(Token, Token.id == entry.token_id)
        .outerjoin(Patient, Patient.id == entry.patient_id)
        .outerjoin(about_user, entry.subject == "user " + cast(about_user.id, String))
        .outerjoin(about_token, entry.subject == "token " + cast(about_token.id, String))
        .outerjoin(Device, Device.id == func.replace(entry.subject, "device ", ""))
        .where(entry.clinic_id == clinic_id)
    )
    if wanted.patient:
        key = Patient.key == patient_key(wanted.patient)
        number = session.scalar(select(Patient.id).where(Patient.clinic_id == clinic_id, key))
        query = query.where(entry.patient_id == number if number else false())
    if wanted.capture:
        query = query.where(entry.capture_uid == wanted.capture)
    if wanted.user:
        query = query.where(User.login == login_key(wanted.user))
    if wanted.token:
        query = query.where(Token.name == wanted.token.strip())
    if wanted.action:
        query = query.where(entry.action == wanted.action)
    if wanted.since:
        query = query.where(entry.at >= day_edge(wanted.since, time.min, zone))
    if wanted.until:
        query = query.where(entry.at <= day_edge(wanted.until, time.max, zone))
    if wanted.after is not None:
        query = query.where(entry.id < wanted.after)
    rows = session.execute(query.order_by(entry.id.desc()).limit(wanted.limit + 1))
    lines = [AuditLine(**row) for row in rows.mappings()]
    return lines[: wanted.limit], lines[-2].id if len(lines) > wanted.limit else None


def day_edge(day: date, edge: time, zone: tzinfo = UTC) -> datetime:
    """Kept clear of the years 1 and 9999, where a change of zone overflows."""
    return datetime.combine(min(max(day, _EARLIEST), _LATEST), edge, zone)
