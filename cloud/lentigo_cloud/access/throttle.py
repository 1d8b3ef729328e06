"""Limits on password guessing. The counts are in the database, so all API processes share them."""

import hmac
import math
from collections.abc import Mapping
from datetime import timedelta

from sqlalchemy import delete, update
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.orm import Session

from lentigo_cloud.home import Home
from lentigo_cloud.store.tables.base import now
from lentigo_cloud.store.tables.people import Throttle
from lentigo_shared.errors import UnavailableError

WINDOW = timedelta(minutes=15)

Limits = Mapping[tuple[str, ...], int]
"""How many failed attempts each source may make in a window."""


class ThrottledError(UnavailableError):
    def __init__(self, seconds: int) -> None:
        super().__init__(f"Too many attempts. Try again in {math.ceil(seconds / 60)} min.")
        self.seconds = seconds


def count_attempt(home: Home, limits: Limits) -> None:
    """Count before the password is checked, so that attempts made at once cannot slip through.

    A refused attempt is rolled back: it neither prolongs the wait nor counts against other sources.
    """
    with home.database.write() as session:
        session.execute(delete(Throttle).where(Throttle.until <= now()))
    with home.database.write() as session:
        dialect = postgresql if session.get_bind().dialect.name == "postgresql" else sqlite
        for source, limit in limits.items():
            attempts, until = session.execute(
                dialect.insert(Throttle)
                .values(source_hash=_hash(home, source), attempts=1, until=now() + WINDOW)
                .on_conflict_do_update(
                    index_elements=["source_hash"], set_={"attempts": Throttle.attempts + 1}
                )
                .returning(Throttle.attempts, Throttle.until)
            ).one()
            if attempts > limit:
                raise ThrottledError(max(1, math.ceil((until - now()).total_seconds())))


def forgive_attempt(home: Home, session: Session, limits: Limits) -> None:
    """Take back the count of an attempt that succeeded."""
    for source in limits:
        this = Throttle.source_hash == _hash(home, source)
        session.execute(update(Throttle).where(this).values(attempts=Throttle.attempts - 1))


def _hash(home: Home, source: tuple[str, ...]) -> bytes:
    # People type their password into the login field, so the source is not stored as it is.
    return hmac.digest(home.secret, repr(("throttle", source)).encode(), "sha256")
