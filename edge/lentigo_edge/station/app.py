"""The station's addresses. None holds a patient id, so the browser's history holds none."""

from collections.abc import Callable
from pathlib import Path

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from lentigo_edge.station import captures, intake, photos
from lentigo_edge.station.calls import Call, Station, page
from lentigo_edge.station.gate import Gate
from lentigo_shared.errors import LentigoError, NotFoundError

View = Callable[[Call], Response]

_READ, _WRITE, _BOTH = ["GET"], ["POST"], ["GET", "POST"]
_VIEWS: list[tuple[str, View, list[str]]] = [
    ("/", intake.start, _BOTH),
    ("/new/{draft}/patient", intake.patient, _BOTH),
    ("/new/{draft}/lesion", intake.lesion, _BOTH),
    ("/new/{draft}/site", intake.site, _BOTH),
    ("/new/{draft}/history", intake.history, _BOTH),
    ("/new/{draft}/photo", photos.photo, _BOTH),
    ("/new/{draft}/cancel", intake.cancel, _WRITE),
    ("/camera.jpg", photos.preview, _READ),
    ("/folder", photos.folder, _READ),
    ("/folder/{file}", intake.start, _BOTH),
    ("/folder/{file}/picture.jpg", photos.file_picture, _READ),
    ("/folder/{file}/discard", photos.discard, _BOTH),
    ("/day", captures.day, _READ),
    ("/captures/{capture:uuid}", captures.result, _READ),
    ("/captures/{capture:uuid}/picture.jpg", captures.capture_picture, _READ),
    ("/captures/{capture:uuid}/retake", captures.retake, _WRITE),
    ("/captures/{capture:uuid}/withdraw", captures.withdraw, _BOTH),
]


def create_app(station: Station) -> Gate:
    def route(path: str, view: View, methods: list[str]) -> Route:
        async def endpoint(request: Request) -> Response:
            async with request.form(max_files=1, max_fields=20, max_part_size=4096) as form:
                return await run_in_threadpool(view, Call(station, request, form))

        return Route(path, endpoint, methods=methods)

    static = Mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    return Gate(
        Starlette(
            routes=[static, *(route(*each) for each in _VIEWS)],
            exception_handlers={LentigoError: _problem, 404: _missing, 405: _missing, 500: _failed},
        )
    )


async def _problem(request: Request, error: Exception) -> Response:
    assert isinstance(error, LentigoError)
    return page("problem", error)


async def _missing(request: Request, error: Exception) -> Response:
    return page("problem", NotFoundError("The station has no such page."))


async def _failed(request: Request, error: Exception) -> Response:
    cause = "The station failed. Look in today's list to see whether the capture was saved."
    response = page("problem", LentigoError(cause))
    response.status_code = 500
    return response
