"""Bringing devices, tokens and users of a restored database up to date."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime, timedelta

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from lentigo_cloud.backup.entries import DeviceChanged, Entry, TokenRevoked, UserChanged
from lentigo_cloud.store.tables.fleet import Clinic, Device
from lentigo_cloud.store.tables.people import SignIn, SignInLink, Token, User

_LONGEST_COMMIT = timedelta(minutes=10)
"""A line is written before its commit, so a backup can lack what was noted shortly before it."""
_USER_STATE = ("role", "disabled_at", "password_hash", "must_change_password")


def end_sessions(session: Session) -> None:
    """Any of these may have been ended or spent since the backup, and all are easy to replace."""
    session.execute(delete(SignIn))
    session.execute(delete(SignInLink))
    session.execute(update(Device).values(code_hash=None, code_expires_at=None, online=False))


def apply_access(session: Session, entries: Sequence[Entry], made_at: datetime) -> Counter[str]:
    """Counts what had to be changed."""
    done: Counter[str] = Counter()
    users = {}
    for entry in entries:
        if isinstance(entry, DeviceChanged):
            done.update(_apply_device(session, entry))
        elif isinstance(entry, TokenRevoked):
            valid = Token.secret_hash == entry.secret_hash, Token.revoked_at.is_(None)
            if token := session.scalar(select(Token).where(*valid)):
                token.revoked_at = entry.at
                done["tokens_revoked"] += 1
        elif isinstance(entry, UserChanged) and entry.at > made_at - _LONGEST_COMMIT:
            users[entry.login, entry.added_at] = entry
    done["users_changed"] = sum(_apply_user(session, entry) for entry in users.values())
    return done


def _apply_user(session: Session, entry: UserChanged) -> bool:
    same = User.login == entry.login, User.added_at == entry.added_at
    if (user := session.scalar(select(User).where(*same))) is None:
        return False
    for name in _USER_STATE:
        setattr(user, name, getattr(entry, name))
    return session.is_modified(user)


def _apply_device(session: Session, entry: DeviceChanged) -> list[str]:
    """A device that came later is added: it holds captures, and a certificate that stays valid."""
    device, done = session.get(Device, entry.id) or _add_device(session, entry), []
    if entry.public_key and not device.public_key:
        device.public_key = entry.public_key
        device.certificate_expires_at = entry.certificate_expires_at
        done.append("devices_enrolled")
    if entry.revoked_at and not device.revoked_at:
        device.revoked_at = entry.revoked_at
        done.append("devices_revoked")
    return done


def _add_device(session: Session, entry: DeviceChanged) -> Device:
    clinic = session.scalar(select(Clinic).where(Clinic.uid == entry.clinic))
    if clinic is None:
        taken = session.scalar(select(Clinic.id).where(Clinic.name == entry.clinic_name))
        name = f"{entry.clinic_name} ({entry.clinic.hex[:8]})" if taken else entry.clinic_name
        session.add(clinic := Clinic(uid=entry.clinic, name=name))
        session.flush()
    namesake = Device.clinic_id == clinic.id, Device.name == entry.name
    if former := session.scalar(select(Device).where(*namesake)):
        former.name = f"{former.name} ({former.id})"
        session.flush()
    device = Device(id=entry.id, clinic_id=clinic.id, name=entry.name, added_at=entry.added_at)
    session.add(device)
    return device
