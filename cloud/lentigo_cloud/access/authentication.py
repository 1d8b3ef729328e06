"""Checking a password, at a pace that defeats guessing and still lets its owner in."""

import hmac
import secrets

from sqlalchemy import select

from lentigo_cloud.access.audit import Action, note
from lentigo_cloud.access.passwords import hash_password, password_matches
from lentigo_cloud.access.sign_ins import start_sign_in, user_caller
from lentigo_cloud.access.throttle import Limits, count_attempt, forgive_attempt
from lentigo_cloud.access.users import login_key, set_password
from lentigo_cloud.home import Home
from lentigo_cloud.store.tables.people import User
from lentigo_shared.errors import DeniedError, LentigoError

ATTEMPTS = 5
"""Failures in a window for one login, from one address or one known browser."""
SHARED_ATTEMPTS = 50
"""Failures in a window for one login from anywhere, and from one address for any login."""

_WRONG = "The login or the password is wrong."


def browser_mark(home: Home, login: str, nonce: str | None = None) -> str:
    """A browser's proof that this login has signed in from it before."""
    nonce = secrets.token_hex(16) if nonce is None else nonce
    signed = repr(("browser", login_key(login), nonce)).encode()
    return f"{nonce}.{hmac.digest(home.secret, signed, 'sha256').hex()}"


def sign_in(home: Home, *, login: str, password: str, address: str, mark: str = "") -> str:
    """The secret of a new session.

    A browser with a mark has a count of its own, so that no stranger can lock its user out.
    """
    login = login_key(login)
    limits: Limits = {
        ("pair", login, address): ATTEMPTS,
        ("login", login): SHARED_ATTEMPTS,
        ("address", address): SHARED_ATTEMPTS,
    }
    genuine = browser_mark(home, login, mark.partition(".")[0])
    if hmac.compare_digest(mark.encode(), genuine.encode()):
        limits = {("browser", mark): ATTEMPTS}
    count_attempt(home, limits)
    query = select(User).where(User.login == login)
    with home.database.read() as session:
        hashed = session.scalar(query.with_only_columns(User.password_hash))
    matches = password_matches(password, hashed)
    with home.database.write() as session:
        # Hashing takes a while, outside any lock. The password may have been reset meanwhile.
        user = session.scalar(query.with_for_update(key_share=True))
        if user and matches and user.password_hash == hashed and not user.disabled_at:
            forgive_attempt(home, session, limits)
            note(session, user_caller(user), Action.SIGN_IN, user)
            return start_sign_in(session, user)
        if user:
            note(session, user_caller(user), Action.FAILED_SIGN_IN, user)
    raise DeniedError(_WRONG)


def change_password(home: Home, user: User, *, current: str, new: str) -> str:
    """Ends all of the user's sessions, and gives the secret of a new one."""
    if new == current or login_key(new) == user.login:
        raise LentigoError("The new password must differ from the current one and from the login.")
    hashed = hash_password(new)
    limits: Limits = {("change", user.login): ATTEMPTS}
    count_attempt(home, limits)
    matches = password_matches(current, user.password_hash)
    with home.database.write() as session:
        latest = session.get_one(User, user.id, with_for_update={"key_share": True})
        if not matches or latest.password_hash != user.password_hash:
            raise LentigoError("The current password is wrong.")
        forgive_attempt(home, session, limits)
        set_password(session, latest, hashed)
        note(session, user_caller(latest), Action.SET_PASSWORD, latest)
        return start_sign_in(session, latest)
