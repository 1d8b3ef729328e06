"""A clinic's clinicians and administrators."""

import re
import unicodedata
from collections.abc import Sequence

from sqlalchemy import delete, select
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from lentigo_cloud.access.callers import Role
from lentigo_cloud.access.passwords import hash_password, new_password
from lentigo_cloud.backup.journal import note_access
from lentigo_cloud.cases.changes import lock_clinic
from lentigo_cloud.names import clean_name
from lentigo_cloud.store.tables.base import now
from lentigo_cloud.store.tables.fleet import Clinic
from lentigo_cloud.store.tables.people import SignIn, SignInLink, User
from lentigo_shared.errors import ConflictError, LentigoError, NotFoundError


def login_key(typed: str) -> str:
    return unicodedata.normalize("NFC", typed.strip().casefold())


def add_user(
    session: Session, clinic: Clinic, *, name: str, login: str, role: Role, password: str | None
) -> User:
    """Without a password, the user cannot sign in before `reset_password`."""
    login = login_key(login)
    if not re.fullmatch(r"\w[\w.@+'-]{0,99}", login):
        raise LentigoError("A login has 1 to 100 letters, digits or any of . @ + ' - _")
    user = User(
        clinic_id=clinic.id,
        name=clean_name(name),
        login=login,
        role=Role(role),
        password_hash=None if password is None else hash_password(password),
    )
    session.add(user)
    try:
        session.flush()
    except IntegrityError as error:
        raise ConflictError(f"The login {login} is taken.") from error
    return user


def list_users(session: Session, clinic_id: int) -> Sequence[User]:
    query = select(User).where(User.clinic_id == clinic_id)
    return session.scalars(query.order_by(User.disabled_at.is_not(None), User.login)).all()


def find_user(session: Session, clinic_id: int, login: str) -> User:
    query = select(User).where(User.clinic_id == clinic_id, User.login == login_key(login))
    if (user := session.scalar(query)) is None:
        raise NotFoundError("No such user.")
    return user


def set_password(session: Session, user: User, hashed: str, *, temporary: bool = False) -> None:
    """Also signs the user out everywhere, in case the old password was stolen."""
    user.password_hash, user.must_change_password = hashed, temporary
    note_access(session, user)
    _sign_out_everywhere(session, user)


def reset_password(session: Session, user: User) -> str:
    """A password that serves only to choose another, since an administrator has seen it."""
    password = new_password()
    set_password(session, user, hash_password(password), temporary=True)
    return password


def change_user(
    session: Session, user: User, *, role: Role | None = None, disabled: bool | None = None
) -> None:
    lock_clinic(session, user.clinic_id)
    administrators = session.scalars(
        select(User.id).where(
            User.clinic_id == user.clinic_id,
            User.role == Role.ADMINISTRATOR,
            User.disabled_at.is_(None),
        )
    ).all()
    if list(administrators) == [user.id] and (disabled or role is Role.CLINICIAN):
        raise ConflictError(f"{user.name} is the clinic's last administrator. Add another first.")
    user.role = role or user.role
    if disabled is not None:
        user.disabled_at = (user.disabled_at or now()) if disabled else None
    note_access(session, user)
    if disabled:
        _sign_out_everywhere(session, user)


def _sign_out_everywhere(session: Session, user: User) -> None:
    session.execute(delete(SignInLink).where(SignInLink.user_id == user.id))
    session.execute(delete(SignIn).where(SignIn.user_id == user.id))
