"""Adding, finding and revoking the devices of a clinic."""

import hashlib
import secrets
from datetime import timedelta

from sqlalchemy import select
from sqlalchemy.orm import Session

from lentigo_cloud.backup.journal import note_access
from lentigo_cloud.home import Home
from lentigo_cloud.names import clean_name, same_name
from lentigo_cloud.pki.authority import Authority
from lentigo_cloud.store.tables.base import now
from lentigo_cloud.store.tables.fleet import Clinic, Device
from lentigo_shared.enrolment import SECRET_BYTES, Code, fingerprint
from lentigo_shared.errors import ConflictError, NotFoundError

CODE_HOURS = 24


def add_device(home: Home, session: Session, clinic: Clinic, *, name: str) -> tuple[Device, str]:
    """A device that waits to be enrolled, and its one-time code."""
    device = register(session, clinic, name)
    return device, new_code(home, session, device)


def register(session: Session, clinic: Clinic, name: str) -> Device:
    """A device with no code and no key. It can take over the name of a revoked one."""
    name = clean_name(name)
    if namesake := _named(session, clinic, name):
        if namesake.revoked_at is None:
            raise ConflictError(f"{clinic.name} already has a device named {namesake.name}.")
        namesake.name = f"{namesake.name} ({namesake.id})"
        session.flush()
    device = Device(id=secrets.token_hex(8), clinic_id=clinic.id, name=name)
    session.add(device)
    session.flush()
    return device


def new_code(home: Home, session: Session, device: Device) -> str:
    """A one-time code, which replaces any earlier one. Only its hash is kept."""
    if device.revoked_at:
        raise ConflictError(f"{device.name} is revoked. Add it again as a new device.")
    code = Code(secrets.token_bytes(SECRET_BYTES), fingerprint(Authority.open(home).certificate))
    device.code_hash = code_hash(code)
    device.code_expires_at = now() + timedelta(hours=CODE_HOURS)
    session.flush()
    return str(code)


def code_hash(code: Code) -> bytes:
    return hashlib.sha256(code.secret + code.fingerprint).digest()


def revoke_device(session: Session, device: Device) -> None:
    """For good. The broker follows the database, and cuts the connection after the commit."""
    device.revoked_at = device.revoked_at or now()
    device.code_hash = device.code_expires_at = None
    device.online = False
    note_access(session, device)
    session.flush()


def find_device(session: Session, clinic_id: int, name_or_id: str) -> Device:
    clinic = session.get_one(Clinic, clinic_id)
    device = session.get(Device, name_or_id.strip().lower()) if name_or_id.isprintable() else None
    if device is None or device.clinic_id != clinic.id:
        device = _named(session, clinic, name_or_id)
    if device is None:
        raise NotFoundError(f"{clinic.name} has no device with the name or id {name_or_id}.")
    return device


def enrolment_state(device: Device) -> str:
    if device.revoked_at:
        return "revoked"
    if device.public_key:
        return "enrolled"
    waiting = device.code_expires_at and device.code_expires_at > now()
    return "waiting" if waiting else "code expired"


def _named(session: Session, clinic: Clinic, name: str) -> Device | None:
    names = session.execute(select(Device.id, Device.name).where(Device.clinic_id == clinic.id))
    found = [device for device, other in names if same_name(other, name)]
    return session.get(Device, found[0]) if found else None
