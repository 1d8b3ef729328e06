"""What an administrator does, by page, API or command. Each step is noted in the audit log."""

from collections.abc import Iterable

from sqlalchemy.orm import Session

from lentigo_cloud.access import tokens, users
from lentigo_cloud.access.audit import Action, note
from lentigo_cloud.access.callers import Caller, Role, Scope
from lentigo_cloud.fleet import devices
from lentigo_cloud.home import Home
from lentigo_cloud.store.tables.fleet import Clinic, Device
from lentigo_cloud.store.tables.people import Token, User


def invite_user(
    session: Session, caller: Caller, *, name: str, login: str, role: Role
) -> tuple[User, str]:
    """A new user, and the password for their first sign-in."""
    clinic = session.get_one(Clinic, caller.clinic_id)
    user = users.add_user(session, clinic, name=name, login=login, role=role, password=None)
    note(session, caller, Action.ADD, user)
    return user, users.reset_password(session, user)


def reset_user(session: Session, caller: Caller, login: str) -> tuple[User, str]:
    user = users.find_user(session, caller.clinic_id, login)
    note(session, caller, Action.SET_PASSWORD, user)
    return user, users.reset_password(session, user)


def amend_user(
    session: Session,
    caller: Caller,
    login: str,
    *,
    role: Role | None = None,
    disabled: bool | None = None,
) -> User:
    user = users.find_user(session, caller.clinic_id, login)
    users.change_user(session, user, role=role, disabled=disabled)
    note(session, caller, Action.REVOKE if disabled else Action.CHANGE, user)
    return user


def issue_token(
    session: Session, caller: Caller, *, name: str, scopes: Iterable[Scope]
) -> tuple[Token, str]:
    clinic = session.get_one(Clinic, caller.clinic_id)
    secret = tokens.add_token(session, clinic, name=name, scopes=scopes)
    token = tokens.token_of(session, secret)
    note(session, caller, Action.ADD, token)
    return token, secret


def withdraw_token(session: Session, caller: Caller, token_id: int) -> Token:
    token = tokens.revoke_token(session, caller.clinic_id, token_id)
    note(session, caller, Action.REVOKE, token)
    return token


def invite_device(home: Home, session: Session, caller: Caller, name: str) -> tuple[Device, str]:
    """A new device, and the code that enrols it."""
    clinic = session.get_one(Clinic, caller.clinic_id)
    device, code = devices.add_device(home, session, clinic, name=name)
    note(session, caller, Action.ADD, device)
    return device, code


def reinvite_device(home: Home, session: Session, caller: Caller, device: Device) -> str:
    note(session, caller, Action.CHANGE, device)
    return devices.new_code(home, session, device)


def withdraw_device(session: Session, caller: Caller, device: Device) -> None:
    note(session, caller, Action.REVOKE, device)
    devices.revoke_device(session, device)
