"""The worklist and the clinic's figures."""

from contextlib import suppress
from urllib.parse import urlencode
from uuid import UUID

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse
from sqlalchemy import select
from sqlalchemy.orm import Session

from lentigo_cloud.access.audit import Action, note
from lentigo_cloud.cases import worklist
from lentigo_cloud.cases.captures import find_capture
from lentigo_cloud.cases.dossier import pictures_of
from lentigo_cloud.cases.figures import MAX_CAPTURES
from lentigo_cloud.store.tables.fleet import Device
from lentigo_cloud.store.tables.records import Capture
from lentigo_cloud.web import listings
from lentigo_cloud.web.guards import Caller, Reader, Reading
from lentigo_cloud.web.pages.rendering import render
from lentigo_cloud.web.pages.zones import reader_zone
from lentigo_cloud.web.paging import Pager, Paging
from lentigo_shared.errors import NotFoundError

LATE_SHOWN = 5

router = APIRouter()


def keeping(wanted: worklist.Filter, **more: object) -> str:
    """A query string that carries the reader's view and device from page to page."""
    kept = {"view": wanted.view, "device": wanted.device} | more
    given = {name: value for name, value in kept.items() if value not in ("", worklist.View.ALL)}
    return f"?{urlencode(given)}" if given else ""


def just_signed(session: Session, caller: Caller, uid: UUID | None) -> Capture | None:
    """The case that the page confirms as signed."""
    with suppress(NotFoundError):
        if uid and (capture := find_capture(session, caller.clinic_id, uid)).review:
            note(session, caller, Action.LIST, capture)
            return capture
    return None


@router.get("/")
def home_page(_: Reader) -> Response:
    return RedirectResponse("/worklist", 303)


@router.get("/worklist")
def worklist_page(
    request: Request,
    caller: Reader,
    session: Reading,
    wanted: listings.Filtering,
    pager: Paging,
    signed: UUID | None = None,
) -> Response:
    cases = listings.cases(session, caller, wanted, pager)
    devices = select(Device.id, Device.name).where(Device.clinic_id == caller.clinic_id)
    late, more_late = listings.unscored(session, caller, Pager(request, "", LATE_SHOWN))
    return render(
        request,
        "cases/worklist.html",
        cases=cases,
        late=late,
        more_late=more_late is not None,
        wanted=wanted,
        keeping=keeping,
        counts=worklist.count_cases(session, caller.clinic_id, device=wanted.device),
        count_up_to=worklist.COUNT_UP_TO,
        searched=worklist.SEARCHED_PATIENTS,
        pictures=pictures_of(session, cases.items),
        devices=session.execute(devices.order_by(Device.name)).all(),
        signed=just_signed(session, caller, signed),
    )


@router.get("/worklist/unscored")
def unscored_page(request: Request, caller: Reader, session: Reading, pager: Paging) -> Response:
    late, address = listings.unscored(session, caller, pager)
    return render(request, "cases/unscored.html", late=late, next=address)


@router.get("/clinic")
def clinic_page(
    request: Request, caller: Reader, session: Reading, days: listings.Days = 30
) -> Response:
    figures = listings.figures(session, caller, days=days, zone=reader_zone(request))
    return render(request, "cases/clinic.html", figures=figures, days=days, most=MAX_CAPTURES)
