"""Signing a review, which answers for every photo of the visit that the clinician was shown."""

from datetime import date, timedelta
from uuid import UUID

from sqlalchemy.orm import Session

from lentigo_cloud.access.audit import Action, note
from lentigo_cloud.access.callers import Caller
from lentigo_cloud.cases.changes import record
from lentigo_cloud.cases.signing import Act, Entry, Note, begin
from lentigo_cloud.cases.standing import settle
from lentigo_cloud.cases.visits import Visit
from lentigo_cloud.store.tables.base import now
from lentigo_cloud.store.tables.delivery import ChangeKind
from lentigo_cloud.store.tables.reviews import Review
from lentigo_shared.clinical import Decision
from lentigo_shared.diagnoses import Diagnosis
from lentigo_shared.errors import ConflictError, LentigoError

LONGEST_FOLLOW_UP = timedelta(days=5 * 366)


class ReviewEntry(Entry):
    version: str
    """The case's `version` as you read it. If the case has changed since, the answer is 409."""
    diagnosis: Diagnosis | None
    """The model's label to agree, another to correct it, or null for other or uncertain."""
    decision: Decision
    due_on: date | None = None
    """For a follow-up: the day on which the case returns to the worklist."""
    note: Note = ""


def sign_review(session: Session, caller: Caller, capture_uid: UUID, entry: ReviewEntry) -> None:
    act = begin(session, caller, capture_uid)
    act.require_result()
    content = entry.model_dump(exclude={"version"})
    if entry.version != act.visit.version:
        if _is_repeat(act, entry.version, content):
            return
        raise ConflictError(_what_changed(act.visit, entry.version))
    _check_due_date(entry)
    photos = act.visit.photos
    reviews = [
        Review(capture_id=photo.id, triage=act.visit.triage, **content, **act.signature)
        for photo in photos
    ]
    session.add_all(reviews)
    session.flush()
    for photo, review in zip(photos, reviews, strict=True):
        photo.review_id = review.id
    record(session, act.clinic, ChangeKind.REVIEW, photos)
    settle(session, act.clinic, [act.capture.lesion_id])
    note(session, caller, Action.REVIEW, *photos)


def _check_due_date(entry: ReviewEntry) -> None:
    today = now().date()
    if entry.decision is not Decision.FOLLOW_UP:
        if entry.due_on:
            raise LentigoError("Only a follow-up has a due date.")
    elif entry.due_on is None:
        raise LentigoError("A follow-up needs a due date.")
    elif not today <= entry.due_on <= today + LONGEST_FOLLOW_UP:
        raise LentigoError("A follow-up is due between today and five years from now.")


def _is_repeat(act: Act, version: str, content: dict[str, object]) -> bool:
    """A double click, or a resend after a lost answer, is no second review and no conflict."""
    same = content | {name: act.signature[name] for name in ("user_id", "signed_by")}
    return act.visit.differs_only_by_review(version) and all(
        photo.review and all(getattr(photo.review, name) == same[name] for name in same)
        for photo in act.visit.photos
    )


def _what_changed(visit: Visit, version: str) -> str:
    if (review := visit.review) and visit.was_reviewed_since(version):
        return (
            f"{review.signed_by} signed a review of this case after you opened it: "
            f"{review.decision.words.lower()}."
        )
    assert visit.triage
    return (
        "This case changed after you opened it: it has another photo, result, histology or "
        f"patient. Its triage is now: {visit.triage.words.lower()}."
    )
