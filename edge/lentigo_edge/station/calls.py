"""What each page gets: the station's parts, the request, and a way to answer."""

from dataclasses import dataclass, field
from pathlib import Path

from starlette.datastructures import FormData
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from lentigo_edge.camera.folder import WatchedFolder
from lentigo_edge.camera.viewfinder import Viewfinder
from lentigo_edge.device import Device
from lentigo_edge.outbox import sending
from lentigo_edge.station import records, wording
from lentigo_edge.station.drafts import Drafts
from lentigo_edge.uplink import Uplink
from lentigo_shared.browsers import templates_in
from lentigo_shared.errors import ConflictError, LentigoError, NotFoundError, UnavailableError

_STATUSES = {NotFoundError: 404, ConflictError: 409, UnavailableError: 503}

_templates = templates_in(Path(__file__).with_name("templates"))
_templates.filters.update(wording.FILTERS)


@dataclass(frozen=True)
class Station:
    device: Device
    uplink: Uplink
    viewfinder: Viewfinder
    folder: WatchedFolder
    drafts: Drafts = field(default_factory=Drafts)


@dataclass(frozen=True)
class Call:
    station: Station
    request: Request
    form: FormData

    @property
    def posted(self) -> bool:
        return self.request.method == "POST"

    def answer(self, name: str) -> str:
        value = self.form.get(name, "")
        return value if isinstance(value, str) else ""

    def render(
        self, template: str, error: LentigoError | None = None, **context: object
    ) -> Response:
        device, uplink = self.station.device, self.station.uplink
        with device.outbox.read() as db:
            backlog = sending.backlog(db, device.identity.clinic).captures
        frame = {
            "path": self.request.url.path,
            "device": device,
            "now": device.clock(),
            "link_fault": uplink.link.fault,
            "fault": uplink.fault,
            "backlog": backlog,
            "pressing": sum(map(records.is_pressing, records.recent(device))),
            "folder": self.station.folder,
        }
        return page(template, error, **frame, **context)


def page(template: str, error: LentigoError | None, **context: object) -> Response:
    html = _templates.get_template(f"{template}.html").render(error=error, **context)
    return HTMLResponse(html, status(error) if error else 200)


def status(error: LentigoError) -> int:
    return _STATUSES.get(type(error), 400)


def go(address: str) -> Response:
    return RedirectResponse(address, 303)


def picture(jpeg: bytes) -> Response:
    return Response(jpeg, media_type="image/jpeg")
