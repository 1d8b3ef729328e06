"""Devices, for programs."""

from dataclasses import dataclass

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict
from sqlalchemy import select
from sqlalchemy.orm import Session

from lentigo_cloud.access import administration
from lentigo_cloud.access.audit import Action, note
from lentigo_cloud.fleet import drift
from lentigo_cloud.fleet.status import DeviceStatus, status_of_device, survey
from lentigo_cloud.store.tables.fleet import Device
from lentigo_cloud.web.api.shapes import Listing
from lentigo_cloud.web.guards import Administrator, Caller, HomeDep, Reading, Writing
from lentigo_cloud.web.paging import Key, Paging
from lentigo_shared.errors import NotFoundError

router = APIRouter(prefix="/api/v1/devices", tags=["Fleet"])


class NewDevice(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: str


@dataclass(frozen=True)
class DeviceCode:
    """What `lentigo-edge enrol` needs. The code is shown this once, and works once."""

    id: str
    name: str
    url: str
    code: str


@router.get("")
def list_devices(caller: Administrator, session: Reading, pager: Paging) -> Listing[DeviceStatus]:
    """In the order of their ids."""
    chosen = (
        select(Device.id)
        .where(Device.clinic_id == caller.clinic_id, Device.id > (pager.after(Key) or ""))
        .order_by(Device.id)
        .limit(pager.one_more)
    )
    found = [status for _, status in survey(session, Device.id.in_(chosen))]
    items, following = pager.cut(sorted(found, key=lambda each: each.id), lambda last: last.id)
    return Listing(items=items, next=following)


@router.post("", status_code=201)
def add_device(
    caller: Administrator, home: HomeDep, session: Writing, new: NewDevice
) -> DeviceCode:
    device, code = administration.invite_device(home, session, caller, new.name)
    return DeviceCode(device.id, device.name, home.settings.api_url, code)


@router.get("/{device_id}")
def get_device(caller: Administrator, session: Reading, device_id: str) -> DeviceStatus:
    return status_of_device(session, _own(session, caller, device_id))


@router.post("/{device_id}/code")
def renew_device_code(
    caller: Administrator, home: HomeDep, session: Writing, device_id: str
) -> DeviceCode:
    """If other hardware uses the new code, the old hardware is revoked."""
    device = _own(session, caller, device_id)
    code = administration.reinvite_device(home, session, caller, device)
    return DeviceCode(device.id, device.name, home.settings.api_url, code)


@router.post("/{device_id}/revoke")
def revoke_device(caller: Administrator, session: Writing, device_id: str) -> DeviceStatus:
    """Cut a device off at once and for good. Its stored captures stay."""
    device = _own(session, caller, device_id)
    administration.withdraw_device(session, caller, device)
    return status_of_device(session, device)


@router.post("/{device_id}/baseline")
def restart_baseline(caller: Administrator, session: Writing, device_id: str) -> DeviceStatus:
    """Accept a change such as a new camera: drift is measured from the photos that follow."""
    device = _own(session, caller, device_id)
    drift.restart_baseline(session, device)
    note(session, caller, Action.CHANGE, device)
    return status_of_device(session, device)


def _own(session: Session, caller: Caller, device_id: str) -> Device:
    device = session.get(Device, device_id.lower())
    if device is None or device.clinic_id != caller.clinic_id:
        raise NotFoundError("This clinic has no device with that id.")
    return device
