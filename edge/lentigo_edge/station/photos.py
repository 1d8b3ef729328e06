"""The photo, from the camera, an upload or the watched folder."""

from collections.abc import Iterator
from contextlib import contextmanager

from starlette.datastructures import UploadFile
from starlette.responses import PlainTextResponse, Response

from lentigo_edge.camera.folder import MOST_FILES
from lentigo_edge.station.calls import Call, go, picture, status
from lentigo_edge.station.drafts import Draft
from lentigo_edge.station.gate import TOO_LARGE
from lentigo_edge.station.intake import step
from lentigo_edge.vision.photo import MAX_BYTES, SUFFIXES
from lentigo_shared.errors import LentigoError, NotFoundError


@step
def photo(call: Call, draft: Draft) -> Response:
    station, error = call.station, None
    if call.posted:
        try:
            with _source(call) as data:
                draft.capture = station.device.capture(data, draft.intake()).capture.id
            return go(f"/captures/{draft.capture}")
        except LentigoError as caught:
            error = caught
    query = call.request.query_params
    source = query.get("source")
    chosen = query.get("file", None if source else draft.file)
    file = next((each for each in station.folder.waiting if each.key == chosen), None)
    has_camera = station.viewfinder.present
    return call.render(
        "photo",
        error,
        draft=draft,
        file=file if file and file.picture else None,
        has_camera=has_camera,
        live=has_camera and not chosen and source != "folder",
        most=MOST_FILES,
        upload={"accept": ",".join(sorted(SUFFIXES)), "limit": MAX_BYTES, "over": TOO_LARGE},
    )


@contextmanager
def _source(call: Call) -> Iterator[bytes]:
    upload = call.form.get("upload")
    if key := call.answer("file"):
        with call.station.folder.take(key) as data:
            yield data
    elif call.answer("source") == "camera":
        yield call.station.viewfinder.photo()
    elif isinstance(upload, UploadFile) and upload.filename:
        yield upload.file.read()
    else:
        raise LentigoError("Choose a photo first.")


def preview(call: Call) -> Response:
    try:
        return picture(call.station.viewfinder.preview())
    except LentigoError as error:
        return PlainTextResponse(str(error), status(error))


def folder(call: Call) -> Response:
    return call.render("folder", most=MOST_FILES)


def file_picture(call: Call) -> Response:
    if jpeg := call.station.folder.find(call.request.path_params["file"]).picture:
        return picture(jpeg)
    raise NotFoundError("This file has no picture.")


def discard(call: Call) -> Response:
    key = call.request.path_params["file"]
    if call.posted:
        call.station.folder.discard(key)
        return go("/folder")
    return call.render("discard", file=call.station.folder.find(key))
