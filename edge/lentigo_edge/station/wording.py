"""What a capture's state means for the nurse, and what to do next."""

from collections.abc import Callable
from datetime import date
from typing import Any, NamedTuple

from lentigo_edge.outbox.entries import Entry, State
from lentigo_edge.station import records
from lentigo_shared.browsers import day_words
from lentigo_shared.clinical import OVERDUE_AFTER, Decision, place_words
from lentigo_shared.diagnoses import Triage


class Verdict(NamedTuple):
    tone: str
    heading: str
    next_step: str


_NOT_CLEARED = "Do not reassure the patient before the result is in."
_BY_STATE = {
    State.ERASED: Verdict("", "Erased", "The patient's record was erased, here and in the cloud."),
    State.WITHDRAWN: Verdict("", "Withdrawn", "This capture no longer counts for the patient."),
    State.REFUSED: Verdict(
        "bad", "Not accepted", "No clinician can see this capture. Tell your administrator."
    ),
}
_BY_TRIAGE = {
    Triage.URGENT: ("bad", "Ask a clinician to review it today. Check how to reach the patient."),
    Triage.REVIEW: ("warn", "A clinician will review it. Tell the patient to expect word from us."),
    Triage.CANNOT_ASSESS: ("", "Retake the photo, or ask a clinician to look at the lesion."),
    Triage.LOW_RISK: (
        "good",
        "A clinician will still check it. Ask the patient to come back if it changes or bleeds.",
    ),
}
_BY_DECISION = {
    Decision.REFER: "Tell the patient, and see that the referral is sent.",
    Decision.BIOPSY: "Tell the patient, and book the biopsy.",
    Decision.FOLLOW_UP: "Book the visit, and photograph this same lesion then.",
    Decision.DISCHARGE: "Tell the patient to come back if it changes, itches or bleeds.",
}


def verdict(entry: Entry, offline: object = False) -> Verdict:
    if entry.state in _BY_STATE:
        return _BY_STATE[entry.state]
    triage, refusal = records.triage(entry), records.refusal(entry)
    if refusal and triage in (None, Triage.CANNOT_ASSESS):
        cause, _, remedy = refusal.advice.partition(": ")
        return Verdict("warn", cause, f"{remedy.capitalize()}.")
    if triage:
        tone, next_step = _BY_TRIAGE[triage]
        return Verdict(tone, triage.words, next_step)
    if entry.state is State.WAITING and offline:
        safe = "The capture is safe on this device, and will be sent when the connection is back."
        return Verdict("info", "Saved, waiting to be sent", f"{safe} {_NOT_CLEARED}")
    return Verdict("info", "Waiting for the result", f"The capture is safe. {_NOT_CLEARED}")


def decision(entry: Entry) -> Verdict | None:
    outcome = entry.outcome
    if not (outcome and outcome.decision and entry.state is State.ANSWERED):
        return None
    due = f" on {day(outcome.due_on)}" if outcome.due_on else ""
    return Verdict("info", outcome.decision.words + due, _BY_DECISION[outcome.decision])


def overdue(entry: Entry, now: float) -> bool:
    late = now - entry.capture.taken_at > OVERDUE_AFTER.total_seconds()
    return late and entry.state is State.ANSWERED and records.is_pressing(entry)


def day(when: date | float) -> str:
    return day_words(when if isinstance(when, date) else records.local(when))


def time(seconds: float) -> str:
    return f"{records.local(seconds):%H:%M}"


FILTERS: dict[str, Callable[..., Any]] = {
    function.__name__: function
    for function in (verdict, decision, overdue, day, time, records.refusal)
} | {"place": place_words}
