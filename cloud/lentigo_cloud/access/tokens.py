"""Bearer tokens for other systems. Only their hashes are kept."""

import secrets
from collections.abc import Iterable, Sequence

from sqlalchemy import bindparam, select
from sqlalchemy.orm import Session

from lentigo_cloud.access.callers import Caller, Scope
from lentigo_cloud.access.passwords import hash_secret
from lentigo_cloud.backup.journal import note_access
from lentigo_cloud.names import clean_name
from lentigo_cloud.store.tables.base import now
from lentigo_cloud.store.tables.fleet import Clinic
from lentigo_cloud.store.tables.people import Token
from lentigo_shared.errors import DeniedError, LentigoError, NotFoundError

_BY_HASH = select(Token.id, Token.clinic_id, Token.name, Token.scopes).where(
    Token.secret_hash == bindparam("hash"), Token.revoked_at.is_(None)
)


def add_token(session: Session, clinic: Clinic, *, name: str, scopes: Iterable[Scope]) -> str:
    """The token's secret, which cannot be shown again."""
    wanted = set(scopes)
    if not wanted:
        raise LentigoError(f"A token needs at least one scope: {', '.join(Scope)}.")
    secret = f"lentigo_{secrets.token_hex(24)}"
    session.add(
        Token(
            clinic_id=clinic.id,
            name=clean_name(name),
            secret_hash=hash_secret(secret),
            scopes=tuple(scope for scope in Scope if scope in wanted),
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
    note_access(session, token)
    return token


def token_caller(session: Session, secret: str) -> Caller:
    row = session.execute(_BY_HASH, {"hash": hash_secret(secret)}).first()
    if row is None:
        raise DeniedError("The token is unknown or revoked.")
    return Caller(row.clinic_id, row.name, frozenset(row.scopes), token_id=row.id)
