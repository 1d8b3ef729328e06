"""How each device is, and what about it needs a person. The page, API and metrics share this."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from lentigo_cloud.cases.chronology import SKEW_SECONDS
from lentigo_cloud.fleet.devices import enrolment_state
from lentigo_cloud.fleet.models import releases
from lentigo_cloud.store.tables.base import now
from lentigo_cloud.store.tables.fleet import Device, Model
from lentigo_shared.clinical import Term
from lentigo_shared.messages import Health

ONLINE_FOR = timedelta(minutes=3)
"""A device reports every 30 s. A broker that dies sends no last will."""
SILENT_AFTER = timedelta(days=4)
"""Longer than a long weekend."""
CERTIFICATE_MARGIN = timedelta(days=14)
LONG_BACKLOG = 20
LOW_DISK_BYTES = 10**9
HOT_CELSIUS = 80
"""Where a Pi starts to slow itself down."""


class State(Term):
    ONLINE = "online"
    OFFLINE = "offline"
    WAITING = "waiting"
    CODE_EXPIRED = "code_expired"
    REVOKED = "revoked"

    @property
    def in_use(self) -> bool:
        return self in (State.ONLINE, State.OFFLINE)


class Concern(Term):
    FAULT = "fault"
    BACKLOG = "backlog"
    UNKNOWN_MODEL = "unknown_model"
    SILENT = "silent"
    LOW_DISK = "low_disk"
    DRIFT = "drift"
    UPDATE_FAILED = "update_failed"
    HOT = "hot"
    CLOCK_SKEW = "clock_skew"
    CERTIFICATE = "certificate"


@dataclass(frozen=True, kw_only=True)
class DeviceStatus:
    """Its figures are as the device told them at `heard_at`, and null before it first did."""

    id: str
    name: str
    state: State
    concerns: dict[Concern, str]
    """Each with what to do about it."""
    heard_at: datetime | None
    backlog: int | None
    software: str | None
    model: str | None
    wanted_model: str
    disk_free: int | None
    """Bytes."""
    temperature: float | None
    """Degrees Celsius."""
    clock_skew: float | None
    """Seconds by which the device's clock is ahead."""
    certificate_expires_at: datetime | None


def survey(session: Session, *which: ColumnElement[bool]) -> list[tuple[int, DeviceStatus]]:
    """The chosen devices, each with its clinic's id."""
    fleet_model, known = releases(session)[0], set(session.scalars(select(Model.version)))
    return [
        (device.clinic_id, _status(device, fleet_model, known))
        for device in session.scalars(select(Device).where(*which))
    ]


def status_of_device(session: Session, device: Device) -> DeviceStatus:
    return survey(session, Device.id == device.id)[0][1]


def _status(device: Device, fleet_model: str, known: Collection[str]) -> DeviceStatus:
    health, heard_at, state = device.health, device.heard_at, _state(device)
    skew = round(health.clock - heard_at.timestamp(), 1) if health and heard_at else None
    concerns = {}
    if state.in_use:
        concerns = _own_concerns(device) | (_told(health, skew or 0, known) if health else {})
    return DeviceStatus(
        id=device.id,
        name=device.name,
        state=state,
        concerns={each: concerns[each] for each in Concern if each in concerns} if concerns else {},
        heard_at=heard_at,
        backlog=health.backlog if health else None,
        software=health.software if health else None,
        model=health.model if health else None,
        wanted_model=device.wanted_model or fleet_model,
        disk_free=health.disk_free if health else None,
        temperature=health.temperature if health else None,
        clock_skew=skew,
        certificate_expires_at=device.certificate_expires_at,
    )


def _state(device: Device) -> State:
    if (state := enrolment_state(device)) != "enrolled":
        return State(state.replace(" ", "_"))
    fresh = device.heard_at and now() - device.heard_at < ONLINE_FOR
    return State.ONLINE if device.online and fresh else State.OFFLINE


def _own_concerns(device: Device) -> dict[Concern, str]:
    found = {}
    if now() - (device.heard_at or device.added_at) > SILENT_AFTER:
        found[Concern.SILENT] = "Check its power and network: captures may be waiting on it."
    expires_at = device.certificate_expires_at
    if expires_at and expires_at - now() < CERTIFICATE_MARGIN:
        found[Concern.CERTIFICATE] = "It has not renewed. Check that it can reach the API's port."
    if device.drift:
        found[Concern.DRIFT] = f"{device.drift} Check the lens, the light and the camera."
    return found


def _told(health: Health, skew: float, known: Collection[str]) -> dict[Concern, str]:
    found = {}
    if health.fault:
        found[Concern.FAULT] = health.fault
    if health.backlog >= LONG_BACKLOG:
        found[Concern.BACKLOG] = "Its captures have no result until they arrive. Check its link."
    if health.model not in known:
        found[Concern.UNKNOWN_MODEL] = "Add its bundle with `lentigo-cloud model add`."
    if health.disk_free < LOW_DISK_BYTES:
        found[Concern.LOW_DISK] = "Free some space, or lower its setting keep_photos_days."
    if health.update_fault:
        found[Concern.UPDATE_FAILED] = health.update_fault
    if (health.temperature or 0) >= HOT_CELSIUS:
        found[Concern.HOT] = "Check its fan and its vents."
    if abs(skew) > SKEW_SECONDS:
        found[Concern.CLOCK_SKEW] = "Let it reach a time server. The cloud corrects its dates."
    return found
