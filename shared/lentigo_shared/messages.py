"""Every message between a device and the cloud, as `docs/protocol.md` describes them."""

from datetime import date
from typing import Annotated
from uuid import UUID

from msgspec import Meta, Struct

from lentigo_shared.clinical import Decision, History, Rule, Side, Site
from lentigo_shared.findings import Assessment, Findings

PART_BYTES = 32_768
MAX_PARTS = 32

Clock = Annotated[float, Meta(ge=0, le=1e11)]
"""Seconds since 1970, UTC."""
Count = Annotated[int, Meta(ge=0, le=2**53)]
Word = Annotated[str, Meta(pattern=r"^[\w.+-]{1,64}\Z")]
Line = Annotated[str, Meta(pattern=r"^[^\x00-\x1f]{0,300}\Z")]


class Request(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """From a device. Unknown fields are refused, which also bounds the nesting."""


class Capture(Request, frozen=True):
    id: UUID
    sequence: Count
    """Rises with each capture of the device, whatever its clock does."""
    patient: str
    lesion: UUID
    visit: UUID
    """Retakes share the visit of the photo that they replace."""
    taken_at: Clock
    findings: Findings
    site: Site = Site.NOT_RECORDED
    side: Side | None = None
    history: History = History()
    dermatoscope: bool = False
    consent: bool = False
    """Whether the review picture may follow."""
    heard_at: Clock | None = None
    """The cloud's time in its last answer: the photo cannot be older."""


class Withdrawal(Request, frozen=True):
    capture: UUID


class PicturePart(Request, frozen=True):
    """A slice of the review JPEG, short enough that it never holds up a thin link."""

    capture: UUID
    index: Annotated[int, Meta(ge=0, lt=MAX_PARTS)]
    count: Annotated[int, Meta(ge=1, le=MAX_PARTS)]
    data: Annotated[bytes, Meta(min_length=1, max_length=PART_BYTES)]


class Health(Request, frozen=True):
    clock: Clock
    backlog: Count
    software: Word
    model: Word
    disk_free: Count
    """Bytes."""
    temperature: Annotated[float, Meta(ge=-100, le=300)] | None = None
    """Degrees Celsius."""
    fault: Line | None = None
    update_fault: Line | None = None
    """Why it does not run the bundle that the cloud asked for."""


class Sync(Request, frozen=True):
    """Asks for the changes after a number, and says how the device is."""

    epoch: Count
    """The epoch that the number belongs to. It changes when a backup is restored."""
    after: Count
    health: Health


class Gone(Request, frozen=True):
    """The last will, which the broker sends for a device whose link broke."""


class Outcome(Struct, frozen=True, omit_defaults=True):
    """The whole present state of a capture, so that a lost or late copy does no harm."""

    capture: UUID
    number: int
    """Of two outcomes of one capture, the higher number holds."""
    erased: bool = False
    withdrawn: bool = False
    patient: str | None = None
    lesion: UUID | None = None
    assessment: Assessment | None = None
    """Its triage has the safety rules applied."""
    rules: tuple[Rule, ...] = ()
    model: str | None = None
    decision: Decision | None = None
    due_on: date | None = None


class Receipt(Struct, frozen=True, omit_defaults=True):
    """The cloud's last word on one message, named by the digest of its bytes."""

    digest: bytes
    refusal: str | None = None
    erased: bool = False


class Page(Struct, frozen=True, omit_defaults=True):
    """Says that a reply holds all of a device's changes after one number and up to another."""

    after: int
    upto: int
    more: bool = False
    model: str | None = None
    """The bundle that the device should run."""


class Reply(Struct, frozen=True, omit_defaults=True):
    """From the cloud, always after the commit that it tells of."""

    epoch: int
    clock: Clock
    receipts: tuple[Receipt, ...] = ()
    outcomes: tuple[Outcome, ...] = ()
    page: Page | None = None
