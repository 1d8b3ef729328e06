"""What the API says about a capture."""

from datetime import date, datetime
from typing import Any, Generic, Literal, Self, TypeVar
from uuid import UUID

from pydantic import BaseModel, ConfigDict, Field

from lentigo_cloud.cases.cards import Card
from lentigo_cloud.cases.rules import is_overdue
from lentigo_cloud.store.tables.records import Capture
from lentigo_shared.clinical import Decision, Rule, Side, Site
from lentigo_shared.diagnoses import DIAGNOSES, Diagnosis, Triage
from lentigo_shared.findings import Refusal

T = TypeVar("T")


class Shape(BaseModel):
    model_config = ConfigDict(from_attributes=True, use_attribute_docstrings=True)


# Not a `Shape`: pydantic cannot find the docstrings of a class made by subscripting.
class Listing(BaseModel, Generic[T]):
    items: list[T]
    next: str | None = Field(description="The next page's address on this host, or null.")


class Signature(Shape):
    signed_by: str
    signed_at: datetime
    note: str


class Review(Signature):
    triage: Triage
    """What the clinician was shown."""
    diagnosis: Diagnosis | None
    decision: Decision
    due_on: date | None


class Histology(Signature):
    diagnosis: Diagnosis | None
    malignant: bool
    reported_on: date


class Result(Shape):
    id: UUID
    """The capture's id."""
    patient_id: str
    lesion_id: UUID
    visit_id: UUID
    """Retakes share it."""
    site: Site
    side: Side | None
    device_id: str
    status: Literal["waiting", "scored", "withdrawn"]
    triage: Triage | None
    """The triage to act on: the model's, raised by the safety rules."""
    rules: tuple[Rule, ...]
    """The safety rules that applied."""
    overdue: bool
    """Urgent, and without a review 24 hours after it arrived. Set on one photo of the visit."""
    model_triage: Triage | None
    label: Diagnosis | None
    probabilities: dict[Diagnosis, float] | None
    reason: Refusal | None
    """Why the photo could not be assessed."""
    model_version: str | None
    taken_at: datetime
    """By the device's clock."""
    seen_at: datetime
    """`taken_at`, corrected where the device's clock cannot have been right."""
    clock_skewed: bool
    received_at: datetime
    scored_at: datetime | None
    review: Review | None
    histology: Histology | None

    @classmethod
    def of(cls, capture: Capture | Card, **more: Any) -> Self:
        result = capture.result
        shares = result.probabilities if result else None
        fields = {
            "id": capture.uid,
            "patient_id": capture.patient.identifier,
            "lesion_id": capture.lesion.uid,
            "visit_id": capture.visit,
            "site": capture.lesion.site,
            "side": capture.lesion.side,
            "device_id": capture.device_id,
            "status": "withdrawn" if capture.withdrawn_at else "scored" if result else "waiting",
            "triage": capture.triage,
            "rules": capture.rules,
            "overdue": is_overdue(capture.lane, capture.listed_at),
            "model_triage": result and result.triage,
            "label": result and result.label,
            "probabilities": shares and dict(zip(DIAGNOSES, shares, strict=True)),
            "reason": result and result.refusal,
            "model_version": result and result.model,
            "taken_at": capture.taken_at,
            "seen_at": capture.seen_at,
            "clock_skewed": capture.clock_skewed,
            "received_at": capture.received_at,
            "scored_at": result and result.scored_at,
            "review": capture.review,
            "histology": capture.histology,
        }
        return cls.model_validate(fields | more)
