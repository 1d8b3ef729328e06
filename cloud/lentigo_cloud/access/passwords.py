"""Passwords, hashed with Argon2id, and random secrets, for which a fast hash is enough."""

import hashlib
import secrets
import threading
import unicodedata
from functools import cache

from pwdlib import PasswordHash

from lentigo_shared.errors import LentigoError

MIN_LENGTH = 12
MAX_LENGTH = 256

_ARGON2 = PasswordHash.recommended()
# Each hash takes 64 MiB, so a crowd at the sign-in page has to queue.
_TURNS = threading.Semaphore(4)


def new_password() -> str:
    """79 random bits, in characters that cannot be misread."""
    letters = "abcdefghjkmnpqrstuvwxyz23456789"
    return "-".join("".join(secrets.choice(letters) for _ in range(4)) for _ in range(4))


def hash_password(password: str) -> str:
    if not MIN_LENGTH <= len(password) <= MAX_LENGTH:
        raise LentigoError(f"A password has {MIN_LENGTH} to {MAX_LENGTH} characters.")
    if len(set(password)) < 5:
        raise LentigoError("A password needs at least 5 different characters.")
    with _TURNS:
        return _ARGON2.hash(_normal(password))


def password_matches(password: str, hashed: str | None) -> bool:
    """As slow without a hash as with one, so that the time does not tell which logins exist."""
    decoy = _decoy()
    with _TURNS:
        return _ARGON2.verify(_normal(password), hashed or decoy) and hashed is not None


def hash_secret(secret: str) -> bytes:
    return hashlib.sha256(secret.encode()).digest()


def _normal(password: str) -> str:
    # Keyboards differ on whether é is one code point or two.
    return unicodedata.normalize("NFKC", password)


@cache
def _decoy() -> str:
    return _ARGON2.hash(secrets.token_hex())
