"""Browser sessions. They live in the database, so that signing out really ends one."""

import secrets
from contextlib import suppress
from datetime import timedelta

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from lentigo_cloud.access.callers import Caller
from lentigo_cloud.access.passwords import hash_secret
from lentigo_cloud.store.database import Database
from lentigo_cloud.store.tables.base import now
from lentigo_cloud.store.tables.people import SignIn, User
from lentigo_shared.errors import DeniedError, UnavailableError

IDLE_LIMIT = timedelta(hours=1)
AGE_LIMIT = timedelta(hours=12)
_STAMP_EVERY = timedelta(minutes=1)


def user_caller(user: User) -> Caller:
    return Caller(
        user.clinic_id,
        user.name,
        user.role.scopes,
        user_id=user.id,
        must_change_password=user.must_change_password,
    )


def start_sign_in(session: Session, user: User) -> str:
    """The secret for the session cookie."""
    session.execute(delete(SignIn).where(SignIn.started_at < now() - AGE_LIMIT))
    secret = secrets.token_urlsafe(32)
    session.add(SignIn(secret_hash=hash_secret(secret), user_id=user.id))
    return secret


def end_sign_in(session: Session, secret: str) -> None:
    session.execute(delete(SignIn).where(SignIn.secret_hash == hash_secret(secret)))


def cookie_caller(database: Database, secret: str, *, active: bool) -> Caller:
    """`active` is whether a person made the request, and not a page that refreshes itself."""
    this = SignIn.secret_hash == hash_secret(secret)
    with database.read() as session:
        row = session.execute(
            select(User, SignIn.active_at)
            .join(SignIn)
            .where(this, User.disabled_at.is_(None))
            .where(SignIn.started_at > now() - AGE_LIMIT, SignIn.active_at > now() - IDLE_LIMIT)
        ).first()
    if row is None:
        raise DeniedError("Your session has ended. Sign in again.")
    user, active_at = row
    if active and now() - active_at > _STAMP_EVERY:
        with suppress(UnavailableError), database.write() as session:
            session.execute(update(SignIn).where(this).values(active_at=now()))
    return user_caller(user)
