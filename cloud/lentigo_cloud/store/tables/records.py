"""Patient → lesion → capture → result and picture."""

from datetime import datetime
from enum import IntEnum
from uuid import UUID

from sqlalchemy import CheckConstraint, ForeignKey, Index, UniqueConstraint, text
from sqlalchemy.orm import Mapped, mapped_column, relationship

from lentigo_cloud.store.tables.base import (
    SORTABLE,
    CaptureId,
    ClinicId,
    DeviceId,
    Document,
    Id,
    Packed,
    Stamp,
    Table,
)
from lentigo_cloud.store.tables.fleet import Device
from lentigo_cloud.store.tables.reviews import Histology, Review
from lentigo_shared.clinical import History, Rule, Side, Site
from lentigo_shared.diagnoses import Diagnosis, Triage
from lentigo_shared.findings import Findings, Refusal


class Lane(IntEnum):
    """The parts of the worklist, in the order in which it shows them."""

    URGENT = 0
    FOLLOW_UP = 1
    REVIEW = 2
    CANNOT_ASSESS = 3
    LOW_RISK = 4


def _index_where(name: str, condition: str, *columns: str) -> Index:
    return Index(name, *columns, sqlite_where=text(condition), postgresql_where=text(condition))


class Patient(Table):
    __tablename__ = "patients"
    # Audit rows outlive an erasure, so an id is never used twice.
    __table_args__ = (UniqueConstraint("clinic_id", "key"), {"sqlite_autoincrement": True})

    id: Mapped[Id]
    clinic_id: Mapped[ClinicId]
    identifier: Mapped[str]
    """The clinic's id for the patient, as first typed."""
    key: Mapped[str] = mapped_column(SORTABLE)
    """`patient_key(identifier)`."""


class Lesion(Table):
    __tablename__ = "lesions"
    __table_args__ = (UniqueConstraint("patient_id", "uid"),)

    id: Mapped[Id]
    uid: Mapped[UUID]
    patient_id: Mapped[int] = mapped_column(ForeignKey("patients.id", ondelete="CASCADE"))
    site: Mapped[Site]
    side: Mapped[Side | None]


class Result(Table):
    """One model's answer for one capture. Never changed."""

    __tablename__ = "results"
    __table_args__ = (
        UniqueConstraint("capture_id", "model"),
        CheckConstraint(
            "(triage = 'cannot_assess') = (probabilities IS NULL)",
            name="only_a_refusal_lacks_probabilities",
        ),
        CheckConstraint(
            "triage <> 'low_risk' OR label NOT IN ('mel', 'bcc', 'akiec')",
            name="a_cancer_is_never_low_risk",
        ),
    )

    id: Mapped[Id]
    capture_id: Mapped[CaptureId]
    model: Mapped[str]
    scored_at: Mapped[Stamp]
    triage: Mapped[Triage]
    """The model's own, before the safety rules. People are shown `Capture.triage`."""
    label: Mapped[Diagnosis | None]
    probabilities: Mapped[tuple[float, ...] | None] = mapped_column(Document(tuple[float, ...]))
    """In the order of `DIAGNOSES`."""
    refusal: Mapped[Refusal | None]


class Capture(Table):
    __tablename__ = "captures"
    __table_args__ = (
        UniqueConstraint("uid", "clinic_id"),
        Index(None, "patient_id", "id"),
        # Always true, but only a query for a period implies it. Until a clinic is in PostgreSQL's
        # statistics, the planner would look for one capture by walking all of that clinic's.
        _index_where("captures_seen", "seen_at IS NOT NULL", "clinic_id", "seen_at"),
        Index(None, "device_id", "id"),
        _index_where("captures_unscored", "result_id IS NULL", "received_at"),
        _index_where("captures_listed", "lane IS NOT NULL", "clinic_id", "lane", "listed_at", "id"),
        _index_where(
            "captures_listed_by_device", "lane IS NOT NULL", "device_id", "lane", "listed_at", "id"
        ),
        CheckConstraint("withdrawn_at IS NULL OR lane IS NULL", name="withdrawn_is_never_listed"),
        {"sqlite_autoincrement": True},
    )

    id: Mapped[Id]
    uid: Mapped[UUID]
    """The id that the device gave it, and that the API shows."""
    clinic_id: Mapped[ClinicId]
    device_id: Mapped[DeviceId]
    patient_id: Mapped[int] = mapped_column(ForeignKey("patients.id", ondelete="CASCADE"))
    lesion_id: Mapped[int] = mapped_column(ForeignKey("lesions.id", ondelete="CASCADE"), index=True)
    visit: Mapped[UUID]
    sequence: Mapped[int]
    digest: Mapped[bytes]
    """Of the original message, so that a resend still matches after a correction."""

    taken_at: Mapped[datetime]
    """By the device's clock."""
    received_at: Mapped[datetime]
    seen_at: Mapped[datetime]
    """When the patient was seen: `taken_at`, brought within what the cloud knows to be possible."""
    clock_skewed: Mapped[bool]

    site: Mapped[Site]
    history: Mapped[History] = mapped_column(Document(History))
    dermatoscope: Mapped[bool]
    consent: Mapped[bool]
    extractor: Mapped[str]
    findings: Mapped[Findings] = mapped_column(Packed(Findings))

    # The current result, review and histology. No foreign keys: those tables point here.
    result_id: Mapped[int | None]
    review_id: Mapped[int | None]
    histology_id: Mapped[int | None]
    withdrawn_at: Mapped[datetime | None]

    # Only `cases.standing.settle` writes these four.
    triage: Mapped[Triage | None]
    rules: Mapped[tuple[Rule, ...]] = mapped_column(Document(tuple[Rule, ...]), insert_default=())
    lane: Mapped[int | None]
    """A `Lane`, or None while no clinician has to act."""
    listed_at: Mapped[datetime | None]
    """When it joined its lane. For a follow-up that is the due date, which can lie ahead."""

    patient: Mapped[Patient] = relationship()
    lesion: Mapped[Lesion] = relationship()
    device: Mapped[Device] = relationship()
    result: Mapped[Result | None] = relationship(
        primaryjoin="foreign(Capture.result_id) == Result.id", viewonly=True
    )
    review: Mapped[Review | None] = relationship(
        primaryjoin="foreign(Capture.review_id) == Review.id", viewonly=True
    )
    histology: Mapped[Histology | None] = relationship(
        primaryjoin="foreign(Capture.histology_id) == Histology.id", viewonly=True
    )


class Picture(Table):
    """The review JPEG. It lives in the database so that backups and erasures cannot miss it."""

    __tablename__ = "pictures"

    capture_id: Mapped[CaptureId] = mapped_column(primary_key=True)
    width: Mapped[int]
    height: Mapped[int]
    jpeg: Mapped[bytes] = mapped_column(deferred=True)
