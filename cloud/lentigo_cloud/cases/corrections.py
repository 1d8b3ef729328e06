"""Putting a wrong capture right: move its visit to the right patient, or withdraw the photo."""

from typing import Annotated
from uuid import UUID, uuid4

from pydantic import AfterValidator
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from lentigo_cloud.access.audit import Action, note
from lentigo_cloud.access.callers import Caller
from lentigo_cloud.cases.changes import record
from lentigo_cloud.cases.patients import ensure_lesions, ensure_patients, find_patient
from lentigo_cloud.cases.signing import Act, Entry, Note, begin
from lentigo_cloud.cases.standing import settle
from lentigo_cloud.cases.withdrawal import withdraw
from lentigo_cloud.store.tables.delivery import ChangeKind
from lentigo_cloud.store.tables.records import Capture, Lesion
from lentigo_cloud.store.tables.reviews import Correction
from lentigo_shared.errors import ConflictError, LentigoError, NotFoundError
from lentigo_shared.patients import clean_patient_id


def _given(reason: str) -> str:
    if not reason:
        raise ValueError("Give a reason, for the record.")
    return reason


Reason = Annotated[Note, AfterValidator(_given)]


class MoveEntry(Entry):
    patient_id: str
    new_patient: bool = False
    """Confirms an id that the clinic does not have yet, so that a slip makes no new patient."""
    lesion_id: UUID | None = None
    """One of that patient's lesions. Without it, the visit starts a new lesion."""
    reason: Reason


class WithdrawalEntry(Entry):
    reason: Reason


def move_visit(session: Session, caller: Caller, capture_uid: UUID, entry: MoveEntry) -> None:
    """The visit's photos go, with their results and reviews. The lesion's other visits stay."""
    act = begin(session, caller, capture_uid)
    captures, source = act.visit.captures, act.capture.lesion
    others = select(Capture.id).where(
        Capture.lesion_id == source.id, Capture.visit != act.capture.visit
    )
    alone = session.scalar(others.limit(1)) is None
    patient_id = _patient(session, act, entry)
    # A lesion that moves whole keeps its id, under which the device will send its next visit.
    uid = entry.lesion_id or (source.uid if alone else uuid4())
    if (patient_id, uid) == (source.patient_id, source.uid):
        raise ConflictError("The visit already belongs to that patient and lesion.")
    place = {(patient_id, uid): (source.site, source.side)}
    lesion_id = ensure_lesions(session, place)[patient_id, uid]

    # Noted before and after, so that the log of each patient shows the move.
    note(session, caller, Action.MOVE, *captures)
    for capture in captures:
        capture.patient_id, capture.lesion_id = patient_id, lesion_id
        _trace(session, act, capture, entry.reason, from_patient_id=source.patient_id)
    session.flush()
    note(session, caller, Action.MOVE, *captures)
    if alone:
        session.execute(delete(Lesion).where(Lesion.id == source.id))
    record(session, act.clinic, ChangeKind.MOVE, captures)
    settle(session, act.clinic, [source.id, lesion_id])


def withdraw_photo(
    session: Session, caller: Caller, capture_uid: UUID, entry: WithdrawalEntry
) -> None:
    """The capture stays on record, but leaves the worklist, the results and the figures."""
    act = begin(session, caller, capture_uid)
    capture = act.capture
    if capture.withdrawn_at:
        return
    _trace(session, act, capture, entry.reason)
    withdraw(session, act.clinic, [capture])
    note(session, caller, Action.WITHDRAW, capture)


def _patient(session: Session, act: Act, entry: MoveEntry) -> int:
    identifier = clean_patient_id(entry.patient_id)
    try:
        patient_id = find_patient(session, act.clinic.id, identifier).id
    except NotFoundError:
        if entry.lesion_id or not entry.new_patient:
            raise LentigoError(
                "The clinic has no patient with that id. Check it, or confirm a new patient."
            ) from None
        return ensure_patients(session, act.clinic, [identifier])[identifier]
    theirs = select(Lesion.id).where(Lesion.patient_id == patient_id, Lesion.uid == entry.lesion_id)
    if entry.lesion_id and session.scalar(theirs) is None:
        raise LentigoError("That patient has no such lesion.")
    return patient_id


def _trace(
    session: Session, act: Act, capture: Capture, reason: str, *, from_patient_id: int | None = None
) -> None:
    session.add(
        Correction(
            capture_id=capture.id,
            withdrawal=from_patient_id is None,
            from_patient_id=from_patient_id,
            note=reason,
            **act.signature,
        )
    )
