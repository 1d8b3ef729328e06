"""What every act of a clinician starts with: the lock, the case as it now is, and a signature."""

from typing import Annotated, NamedTuple
from uuid import UUID

from pydantic import AfterValidator, BaseModel, ConfigDict
from sqlalchemy.orm import Session

from lentigo_cloud.access.callers import Caller
from lentigo_cloud.cases.captures import find_capture
from lentigo_cloud.cases.changes import lock_clinic
from lentigo_cloud.cases.visits import Visit, visit_of
from lentigo_cloud.store.tables.base import now
from lentigo_cloud.store.tables.fleet import Clinic
from lentigo_cloud.store.tables.people import User
from lentigo_cloud.store.tables.records import Capture
from lentigo_shared.errors import ConflictError

MAX_NOTE = 4000


def _tidy(text: str) -> str:
    # A browser sends each line break as two characters, but counts it as one.
    text = "\n".join(text.strip().splitlines())
    if len(text) > MAX_NOTE:
        raise ValueError(f"A note has at most {MAX_NOTE:,} characters.")
    return text


Note = Annotated[str, AfterValidator(_tidy)]


class Entry(BaseModel):
    """What a clinician fills in, on a page or through the API."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)


class Act(NamedTuple):
    clinic: Clinic
    capture: Capture
    visit: Visit
    signature: dict[str, object]
    """The columns of `Signed` that say who and when."""

    def require_result(self) -> None:
        if self.capture.withdrawn_at:
            raise ConflictError("This photo has been withdrawn.")
        if self.capture.triage is None:
            raise ConflictError("This photo has no result yet. Try again in a moment.")


def begin(session: Session, caller: Caller, capture_uid: UUID) -> Act:
    clinic = lock_clinic(session, caller.clinic_id)
    capture = find_capture(session, clinic.id, capture_uid)
    name = session.get_one(User, caller.user_id).name if caller.user_id else caller.name
    signature = {"user_id": caller.user_id, "signed_by": name, "signed_at": now()}
    return Act(clinic, capture, visit_of(session, capture), dict(signature))
