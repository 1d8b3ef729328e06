"""The pages after the photo: its result, the day's list, a retake and a withdrawal."""

from datetime import date
from io import BytesIO

from PIL import Image
from starlette.responses import Response

from lentigo_edge.camera.thumbnails import thumbnail
from lentigo_edge.outbox.entries import Entry, State
from lentigo_edge.station import records
from lentigo_edge.station.calls import Call, go, picture
from lentigo_edge.station.drafts import Draft
from lentigo_shared.errors import ConflictError, LentigoError, NotFoundError

_GONE = (State.WITHDRAWN, State.ERASED)


def result(call: Call) -> Response:
    device, entry = call.station.device, _entry(call)
    jpeg = records.picture(device, entry.capture.id)
    visit = [] if entry.state in _GONE else records.of_visit(device, entry)
    return call.render(
        "result",
        entry=entry,
        gone=entry.state in _GONE,
        size=jpeg and Image.open(BytesIO(jpeg)).size,
        retaken=next((each for each in visit[:1] if each.capture.id != entry.capture.id), None),
    )


def capture_picture(call: Call) -> Response:
    jpeg = records.picture(call.station.device, call.request.path_params["capture"])
    if jpeg is None:
        raise NotFoundError("This photo is no longer on the device.")
    return picture(thumbnail(jpeg, side=240) if "small" in call.request.query_params else jpeg)


def day(call: Call) -> Response:
    device, asked = call.station.device, call.request.query_params.get("on")
    try:
        wanted = date.fromisoformat(asked) if asked else None
    except ValueError:
        raise LentigoError("A day is written as year-month-day, such as 2027-01-31.") from None
    shown = records.day(device, wanted)
    pictured = records.pictured(device, [*shown.captures, *shown.carried])
    return call.render("day", day=shown, pictured=pictured)


def retake(call: Call) -> Response:
    """Straight to the photo, unless the answers are from another day."""
    entry = _entry(call)
    if entry.state in _GONE:
        raise ConflictError(f"This capture was {entry.state}. Start a new one.")
    # The visit's last answers count: they may have taken back a consent.
    last = records.of_visit(call.station.device, entry)[0]
    old = last.capture
    draft = Draft(patient=old.patient, confirmed=True)
    draft.choose(old.lesion, old.site, old.side)
    if records.is_fresh(call.station.device, last):
        draft.history, draft.consent = old.history, old.consent
    return go(call.station.drafts.add(draft).address("photo"))


def withdraw(call: Call) -> Response:
    device, entry = call.station.device, _entry(call)
    back = go(f"/captures/{entry.capture.id}")
    if entry.state in _GONE:
        return back
    visit = records.of_visit(device, entry)
    if not call.posted:
        return call.render("withdraw", entry=entry, photos=len(visit))
    for each in visit if call.answer("which") == "visit" else [entry]:
        device.withdraw(each.capture.id)
    return back


def _entry(call: Call) -> Entry:
    return call.station.device.entry(call.request.path_params["capture"])
