"""What a long list shows of each capture. A card costs half as much to read as a `Capture`.

It has the attributes of one, so that the same code can show either.
"""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple
from uuid import UUID

from sqlalchemy import select

from lentigo_cloud.store.tables.fleet import Device
from lentigo_cloud.store.tables.records import Capture, Lesion, Patient, Result
from lentigo_cloud.store.tables.reviews import Histology, Review
from lentigo_shared.clinical import History, Rule, Side, Site
from lentigo_shared.diagnoses import Diagnosis, Triage
from lentigo_shared.findings import Refusal


class _Patient(NamedTuple):
    identifier: str


class _Device(NamedTuple):
    name: str


class _Lesion(NamedTuple):
    uid: UUID
    site: Site
    side: Side | None


class _Result(NamedTuple):
    model: str
    scored_at: datetime
    triage: Triage
    label: Diagnosis | None
    probabilities: tuple[float, ...] | None
    refusal: Refusal | None


class Card(NamedTuple):
    patient: _Patient
    device: _Device
    lesion: _Lesion
    result: _Result | None
    review: Review | None
    histology: Histology | None
    id: int
    uid: UUID
    patient_id: int
    device_id: str
    visit: UUID
    taken_at: datetime
    received_at: datetime
    seen_at: datetime
    clock_skewed: bool
    history: History
    consent: bool
    withdrawn_at: datetime | None
    triage: Triage | None
    rules: tuple[Rule, ...]
    lane: int | None
    listed_at: datetime | None


CARDS = (
    select(Patient.identifier, Device.name)
    .add_columns(*(getattr(Lesion, name) for name in _Lesion._fields))
    .add_columns(*(getattr(Result, name) for name in _Result._fields))
    .add_columns(Review, Histology, *(getattr(Capture, name) for name in Card._fields[6:]))
    .select_from(Capture)
    .join(Capture.patient)
    .join(Capture.device)
    .join(Capture.lesion)
    .outerjoin(Capture.result)
    .outerjoin(Capture.review)
    .outerjoin(Capture.histology)
)


def card(row: Sequence[Any]) -> Card:
    """From a row of `CARDS`."""
    result = row[5] and _Result(*row[5:11])
    return Card(_Patient(row[0]), _Device(row[1]), _Lesion(*row[2:5]), result, *row[11:])
