"""Forms as they were typed. A page that refuses one can thus show it again, with nothing lost."""

from typing import TypeVar

from pydantic import BaseModel, ValidationError

from lentigo_cloud.cases.corrections import MoveEntry, WithdrawalEntry
from lentigo_cloud.cases.histology import HistologyEntry
from lentigo_cloud.cases.reviewing import ReviewEntry
from lentigo_cloud.cases.signing import Entry
from lentigo_shared.clinical import Decision
from lentigo_shared.errors import LentigoError
from lentigo_shared.validation import first_fault

E = TypeVar("E", bound=Entry)

_ADVICE = {
    "diagnosis": "Choose a diagnosis.",
    "decision": "Choose what happens next.",
    "due_on": "The due date is not a date.",
    "reported_on": "Give the date of the report.",
    "lesion_id": "Choose which lesion it is.",
}


class ReviewForm(BaseModel):
    version: str = ""
    diagnosis: str = ""
    decision: str = ""
    due_on: str = ""
    note: str = ""
    stay: bool = False

    def entry(self) -> ReviewEntry:
        return _checked(
            ReviewEntry,
            version=self.version,
            diagnosis=None if self.diagnosis == "other" else self.diagnosis,
            decision=self.decision,
            # The date stays in its hidden field when the clinician chooses something else.
            due_on=(self.decision == Decision.FOLLOW_UP and self.due_on) or None,
            note=self.note,
        )


class HistologyForm(BaseModel):
    finding: str = ""
    reported_on: str = ""
    note: str = ""

    def entry(self) -> HistologyEntry:
        malignant = {"malignant": True, "benign": False}.get(self.finding)
        return _checked(
            HistologyEntry,
            diagnosis=self.finding if malignant is None else None,
            malignant=malignant,
            reported_on=self.reported_on,
            note=self.note,
        )


class WithdrawalForm(BaseModel):
    reason: str = ""

    def entry(self) -> WithdrawalEntry:
        return _checked(WithdrawalEntry, reason=self.reason)


class MoveForm(BaseModel):
    patient_id: str = ""
    new_patient: bool = False
    lesion: str = ""
    reason: str = ""
    confirmed: bool = False

    def entry(self) -> MoveEntry:
        return _checked(
            MoveEntry,
            patient_id=self.patient_id,
            new_patient=self.new_patient,
            lesion_id=None if self.lesion == "new" else self.lesion,
            reason=self.reason,
        )


def _checked(kind: type[E], **fields: object) -> E:
    try:
        return kind.model_validate(fields)
    except ValidationError as error:
        path, cause = first_fault(error.errors())
        raise LentigoError(_ADVICE.get(path[0], cause)) from None
