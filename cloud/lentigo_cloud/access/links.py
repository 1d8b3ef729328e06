"""Links that sign a user in once, on a cloud that only its own machine can reach."""

import secrets
from datetime import timedelta

from sqlalchemy import delete
from sqlalchemy.orm import Session

from lentigo_cloud.access.audit import Action, note
from lentigo_cloud.access.passwords import hash_secret
from lentigo_cloud.access.sign_ins import start_sign_in, user_caller
from lentigo_cloud.home import Home
from lentigo_cloud.store.tables.base import now
from lentigo_cloud.store.tables.people import SignInLink, User
from lentigo_shared.errors import ConflictError, DeniedError

LIFETIME = timedelta(minutes=15)


def sign_in_link(home: Home, session: Session, user: User) -> str:
    """The whole address. It works once `session` has committed."""
    if not home.settings.on_loopback:
        raise ConflictError("A sign-in link works only on a cloud that listens on loopback.")
    if user.disabled_at:
        raise ConflictError(f"{user.login} is disabled.")
    session.execute(delete(SignInLink).where(SignInLink.until <= now()))
    secret = secrets.token_urlsafe(24)
    session.add(
        SignInLink(secret_hash=hash_secret(secret), user_id=user.id, until=now() + LIFETIME)
    )
    return f"{home.settings.api_url}/sign-in/{secret}"


def follow_link(home: Home, secret: str) -> str:
    """The secret of a new session."""
    if home.settings.on_loopback:
        with home.database.write() as session:
            user_id = session.scalar(
                delete(SignInLink)
                .where(SignInLink.secret_hash == hash_secret(secret), SignInLink.until > now())
                .returning(SignInLink.user_id)
            )
            if user_id:
                user = session.get_one(User, user_id)
                note(session, user_caller(user), Action.SIGN_IN, user)
                return start_sign_in(session, user)
    raise DeniedError(
        "This link has been used or has expired. "
        "Sign in, or make another with `lentigo-cloud user link`."
    )
