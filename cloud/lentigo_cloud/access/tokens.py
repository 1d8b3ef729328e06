"""Bearer tokens for other systems. Only their hashes are kept."""

import secrets
from collections.abc import Iterable, Sequence

from sqlalchemy import bindparam, select
from sqlalchemy.orm import Session

from lentigo_cloud.access.callers import Caller, Scope
from lentigo_cloud.access.passwords import hash_secret
from lentigo_cloud.access.users import clean_name
from lentigo_cloud.store.tables.base import now
from lentigo_cloud.store.tables.fleet import Clinic
from lentigo_cloud.store.tables.people import Token, User
from lentigo_shared.errors import DeniedError, LentigoError, NotFoundError

_BY_HASH = (
    select(Token.id, Token.clinic_id, Token.name, Token.scopes, Token.user_id, User.role)
    .outerjoin(User)
    .where(Token.secret_hash == bindparam("hash"))
    .where(Token.revoked_at.is_(None), User.disabled_at.is_(None))
)


def add_token(
    session: Session,
    clinic: Clinic,
    *,
    name: str,
    scopes: Iterable[Scope],
    user: User | None = None,
) -> str:
    """The token's secret, which cannot be shown again. With `user`, it acts in that name."""
    wanted = set(scopes)
    if not wanted:
        raise LentigoError(f"A token needs at least one scope: {', '.join(Scope)}.")
    if user and (beyond := wanted - user.role.scopes):
        raise LentigoError(f"A {user.role}'s token cannot have the scope {min(beyond)}.")
    secret = f"lentigo_{secrets.token_hex(24)}"
    session.add(
        Token(
            clinic_id=clinic.id,
            name=clean_name(name),
            secret_hash=hash_secret(secret),
            scopes=tuple(scope for scope in Scope if scope in wanted),
            user_id=user and user.id,
        )
    )
    session.flush()
    return secret


def token_of(session: Session, secret: str) -> Token:
    """The row that `add_token` made."""
    return session.scalars(select(Token).where(Token.secret_hash == hash_secret(secret))).one()


def list_tokens(session: Session, clinic_id: int) -> Sequence[Token]:
    query = select(Token).where(Token.clinic_id == clinic_id)
    return session.scalars(query.order_by(Token.revoked_at.is_not(None), Token.id)).all()


def revoke_token(session: Session, clinic_id: int, token_id: int) -> Token:
    token = session.get(Token, token_id)
    if token is None or token.clinic_id != clinic_id:
        raise NotFoundError("No such token.")
    token.revoked_at = token.revoked_at or now()
    return token


def token_caller(session: Session, secret: str) -> Caller:
    """A token that acts for a user can never do more than that user can now."""
    row = session.execute(_BY_HASH, {"hash": hash_secret(secret)}).first()
    if row is None:
        raise DeniedError("The token is unknown or revoked.")
    scopes = frozenset(row.scopes) & (row.role.scopes if row.role else frozenset(Scope))
    return Caller(row.clinic_id, row.name, scopes, user_id=row.user_id, token_id=row.id)
