"""The fleet's pages. Their forms do what the API's routes do."""

import re
from collections import Counter
from typing import Annotated

from fastapi import APIRouter, Form, Query, Request, Response
from fastapi.responses import RedirectResponse
from sqlalchemy.orm import Session

from lentigo_cloud.fleet.devices import CODE_HOURS
from lentigo_cloud.fleet.status import Concern, DeviceStatus, State, survey
from lentigo_cloud.store.tables.fleet import Device
from lentigo_cloud.web.fleet import api
from lentigo_cloud.web.guards import Administrator, Caller, HomeDep, Reading, Writing
from lentigo_cloud.web.pages import render
from lentigo_cloud.web.paging import Pager, Paging
from lentigo_cloud.web.problems import status_of
from lentigo_shared.errors import LentigoError

router = APIRouter(prefix="/fleet", include_in_schema=False)

Typed = Annotated[str, Query(max_length=200)]


@router.get("")
def fleet_page(
    caller: Administrator, session: Reading, pager: Paging, q: Typed = "", show: Typed = ""
) -> Response:
    return _fleet(session, caller, pager, q=q, show=show)


@router.post("")
def add_device_form(
    caller: Administrator, home: HomeDep, pager: Paging, name: Annotated[str, Form()] = ""
) -> Response:
    try:
        with home.database.write() as session:
            issued = api.add_device(caller, home, session, api.NewDevice(name=name))
            return _device(pager.request, api.get_device(caller, session, issued.id), issued)
    except LentigoError as error:
        with home.database.read() as session:
            return _fleet(session, caller, pager, error=error, typed=name)


@router.get("/{device_id}")
def device_page(
    request: Request, caller: Administrator, session: Reading, device_id: str
) -> Response:
    return _device(request, api.get_device(caller, session, device_id))


@router.post("/{device_id}/code")
def new_code_form(
    request: Request, caller: Administrator, home: HomeDep, session: Writing, device_id: str
) -> Response:
    issued = api.renew_device_code(caller, home, session, device_id)
    return _device(request, api.get_device(caller, session, device_id), issued)


@router.post("/{device_id}/revoke")
def revoke_device_form(caller: Administrator, session: Writing, device_id: str) -> Response:
    return RedirectResponse(f"/fleet/{api.revoke_device(caller, session, device_id).id}", 303)


@router.post("/{device_id}/baseline")
def restart_baseline_form(caller: Administrator, session: Writing, device_id: str) -> Response:
    return RedirectResponse(f"/fleet/{api.restart_baseline(caller, session, device_id).id}", 303)


def _device(
    request: Request, device: DeviceStatus, issued: api.DeviceCode | None = None
) -> Response:
    return render(request, "fleet/device.html", device=device, issued=issued, hours=CODE_HOURS)


def _fleet(
    session: Session,
    caller: Caller,
    pager: Pager,
    *,
    q: str = "",
    show: str = "",
    error: LentigoError | None = None,
    typed: str = "",
) -> Response:
    devices = [each for _, each in survey(session, Device.clinic_id == caller.clinic_id)]
    after, sought = pager.after(tuple[bool, str, str]), q.strip().casefold()
    matching = [each for each in devices if show in _groups(each) and _matches(each, sought)]
    rows = [each for each in sorted(matching, key=_place) if not after or _place(each) > after]
    page, following = pager.cut(rows, _place)
    return render(
        pager.request,
        "fleet/fleet.html",
        status_code=status_of(error) if error else 200,
        devices=page,
        following=following,
        matching=len(matching),
        counts=Counter(group for each in devices for group in _groups(each)),
        backlog=sum(each.backlog or 0 for each in devices if each.state.in_use),
        choices=[*State, *Concern],
        q=q,
        show=show,
        error=error,
        typed=typed,
    )


def _groups(device: DeviceStatus) -> set[str]:
    """The values of `show` under which the device is listed."""
    groups: set[str] = {device.state, *device.concerns}
    if device.concerns:
        groups.add("attention")
    if device.state.in_use and device.model and device.model != device.wanted_model:
        groups.add("updating")
    return groups if device.state is State.REVOKED else groups | {""}


def _matches(device: DeviceStatus, sought: str) -> bool:
    fields = device.name, device.id, device.model or "", device.software or ""
    return sought in fields[0].casefold() or any(each.startswith(sought) for each in fields[1:])


def _place(device: DeviceStatus) -> tuple[bool, str, str]:
    """Those that need a person first, and Room 2 before Room 10."""
    name = re.sub(r"\d+", lambda digits: digits[0].zfill(9), device.name.casefold())
    return not device.concerns, name, device.id
