"""The pages before the photo: the patient, the lesion and the history."""

import time
from collections.abc import Callable
from contextlib import suppress

from starlette.background import BackgroundTask
from starlette.responses import Response

from lentigo_edge.device import Device
from lentigo_edge.station import answers, records
from lentigo_edge.station.calls import Call, go
from lentigo_edge.station.drafts import Draft
from lentigo_shared.errors import LentigoError
from lentigo_shared.patients import clean_patient_id


def step(view: Callable[[Call, Draft], Response]) -> Callable[[Call], Response]:
    """For a view that is named after its step: no step is skipped, and no two run at once."""

    def guarded(call: Call) -> Response:
        draft = call.station.drafts.find(call.request.path_params["draft"])
        with draft.lock:
            if detour := draft.detour(view.__name__):
                return go(detour)
            if call.posted:
                draft.answered_at = time.monotonic()
            return view(call, draft)

    return guarded


def start(call: Call) -> Response:
    """Ask who the patient is: for a new photo, or for one that waits in the folder."""
    station, key = call.station, call.request.path_params.get("file")
    file = station.folder.find(key) if key else None
    if not call.posted:
        return call.render("start", file=file)
    try:
        typed = clean_patient_id(call.answer("patient"))
    except LentigoError as error:
        return call.render("start", error, file=file)
    known = records.of_patient(station.device, typed)
    spelling = known[0].capture.patient if known else typed
    draft = station.drafts.add(Draft(patient=spelling, confirmed=bool(known), file=key))
    response = go(draft.address("lesion"))
    response.background = BackgroundTask(_load_model, station.device)
    return response


@step
def patient(call: Call, draft: Draft) -> Response:
    if call.posted:
        draft.confirmed = True
    if draft.confirmed:
        return go(draft.address("lesion"))
    return call.render("patient", draft=draft)


@step
def lesion(call: Call, draft: Draft) -> Response:
    device = call.station.device
    known = records.lesions(device, draft.patient)
    if not known or call.answer("lesion") == "new":
        if draft.lesion:
            draft.choose(None, None, None)
        return go(draft.address("site"))
    for capture in (entry.capture for entry in known):
        if call.answer("lesion") == str(capture.lesion):
            draft.choose(capture.lesion, capture.site, capture.side)
            return go(draft.address("history"))
    error = LentigoError("Choose one of this patient's lesions.") if call.posted else None
    pictured = records.pictured(device, known)
    return call.render("lesion", error, draft=draft, lesions=known, pictured=pictured)


@step
def site(call: Call, draft: Draft) -> Response:
    error = None
    if call.posted:
        try:
            draft.choose(None, *answers.read_place(call.answer))
            return go(draft.address("history"))
        except LentigoError as caught:
            error = caught
    return call.render(
        "site",
        error,
        draft=draft,
        given=dict(call.form) if error else {"site": draft.site, "side": draft.side},
        answers=answers,
        has_lesions=bool(records.of_patient(call.station.device, draft.patient)),
    )


@step
def history(call: Call, draft: Draft) -> Response:
    error = None
    if call.posted:
        try:
            draft.history, draft.consent = answers.read_history(call.answer)
            return go(draft.address("photo"))
        except LentigoError as caught:
            error = caught
    given = dict(call.form) if error else answers.known_answers(call.station.device, draft)
    return call.render("history", error, draft=draft, given=given, answers=answers)


def cancel(call: Call) -> Response:
    call.station.drafts.drop(call.request.path_params["draft"])
    return go("/")


def _load_model(device: Device) -> None:
    """While the nurse asks the questions. A fault is told when the photo is taken."""
    with suppress(LentigoError):
        _ = device.examiner
