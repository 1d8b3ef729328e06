"""Changes, as the devices that made the captures are told of them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from time import time
from typing import Any

from sqlalchemy import and_, bindparam, select
from sqlalchemy.orm import Session

from lentigo_cloud.store.tables.delivery import Change
from lentigo_cloud.store.tables.records import Capture, Lesion, Patient, Result
from lentigo_cloud.store.tables.reviews import Review
from lentigo_shared import topics, wire
from lentigo_shared.findings import Assessment
from lentigo_shared.link import Link
from lentigo_shared.messages import Outcome, Receipt, Reply

PER_REPLY = 80
"""Receipts or outcomes in one reply; so many of the largest still fit a message."""

Post = list[tuple[str, Reply]]
"""Replies with their devices, to be sent once the transaction has committed."""

_PRESENT_STATE = (
    select(Change.device_id, Change.capture_uid, Change.number)
    .add_columns(Capture.withdrawn_at, Capture.triage, Capture.rules)
    .add_columns(Patient.identifier, Lesion.uid, Review.decision, Review.due_on)
    .add_columns(Result.model, Result.label, Result.probabilities, Result.refusal)
    .select_from(Change)
    .outerjoin(
        Capture, and_(Capture.uid == Change.capture_uid, Capture.clinic_id == Change.clinic_id)
    )
    .outerjoin(Patient, Patient.id == Capture.patient_id)
    .outerjoin(Lesion, Lesion.id == Capture.lesion_id)
    .outerjoin(Result, Result.id == Capture.result_id)
    .outerjoin(Review, Review.id == Capture.review_id)
    .where(Change.number > bindparam("after"))
    .order_by(Change.number)
)
_OF_CLINIC = _PRESENT_STATE.where(Change.clinic_id == bindparam("clinic"))
_OF_DEVICE = _PRESENT_STATE.where(Change.device_id == bindparam("device")).limit(PER_REPLY)


def clinic_outcomes(session: Session, clinic_id: int, *, after: int) -> dict[str, list[Outcome]]:
    """For each device, the present state of the captures that later changes name."""
    return _outcomes(session.execute(_OF_CLINIC, {"clinic": clinic_id, "after": after}).all())


def device_outcomes(session: Session, device_id: str, *, after: int) -> list[Outcome]:
    """The same for one device, as far as one reply can hold."""
    rows = session.execute(_OF_DEVICE, {"device": device_id, "after": after}).all()
    return _outcomes(rows)[device_id]


def _outcomes(rows: Sequence[Sequence[Any]]) -> dict[str, list[Outcome]]:
    found = defaultdict(list)
    for device, capture, number, *state in rows:
        withdrawn_at, triage, rules, patient, lesion, decision, due_on, model, *answer = state
        found[device].append(
            Outcome(
                capture=capture,
                number=number,
                erased=patient is None,
                withdrawn=withdrawn_at is not None,
                patient=patient,
                lesion=lesion,
                assessment=triage and Assessment(triage, *answer),
                rules=rules or (),
                model=model,
                decision=decision,
                due_on=due_on,
            )
        )
    return found


def replies(
    epoch: int, *, receipts: Sequence[Receipt] = (), news: Sequence[Outcome] = ()
) -> Iterator[Reply]:
    for start in range(0, len(receipts), PER_REPLY):
        yield Reply(epoch, time(), receipts=tuple(receipts[start : start + PER_REPLY]))
    for start in range(0, len(news), PER_REPLY):
        yield Reply(epoch, time(), outcomes=tuple(news[start : start + PER_REPLY]))


def send(link: Link, post: Post) -> None:
    """At best effort: a device asks again for whatever it misses."""
    for device, reply in post:
        link.publish(topics.down(device), wire.encode(reply))
