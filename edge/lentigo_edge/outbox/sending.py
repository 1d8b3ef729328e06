"""What the outbox still has to send."""

import sqlite3
from typing import NamedTuple
from uuid import UUID

from lentigo_shared.topics import Kind

WINDOW = 32
PICTURE_WINDOW = 2


class Message(NamedTuple):
    digest: bytes
    kind: Kind
    payload: bytes


class Backlog(NamedTuple):
    captures: int
    pictures: int
    refused: int
    other_clinics: int
    """Captures made while the device was enrolled elsewhere. They are kept, and never sent here."""


def next_messages(db: sqlite3.Connection, clinic: UUID) -> list[Message]:
    """The few to have under way. Newest first, as a patient may be waiting; pictures last."""
    query = (
        "SELECT digest, kind, payload FROM messages"
        " WHERE state = 'waiting' AND clinic = ? AND kind = ? ORDER BY rowid DESC LIMIT ?"
    )
    for kinds, window in (
        ([Kind.WITHDRAWAL, Kind.CAPTURE], WINDOW),
        ([Kind.PICTURE], PICTURE_WINDOW),
    ):
        rows = [row for kind in kinds for row in db.execute(query, (clinic.hex, kind, window))]
        if rows:
            return [Message(digest, Kind(kind), payload) for digest, kind, payload in rows]
    return []


def awaits_results(db: sqlite3.Connection, clinic: UUID) -> bool:
    query = (
        "SELECT 1 FROM entries WHERE clinic = ?"
        " AND outcome_number = 0 AND stored_at IS NOT NULL AND patient_key IS NOT NULL"
    )
    return db.execute(query, (clinic.hex,)).fetchone() is not None


def backlog(db: sqlite3.Connection, clinic: UUID) -> Backlog:
    waiting = "FROM messages WHERE state = 'waiting'"
    counts = db.execute(
        f"""SELECT
        (SELECT count(*) {waiting} AND clinic = :clinic AND kind = 'capture'),
        (SELECT count(DISTINCT entry) {waiting} AND clinic = :clinic AND kind = 'picture'),
        (SELECT count(*) FROM entries WHERE clinic = :clinic AND refusal IS NOT NULL),
        (SELECT count(*) {waiting} AND clinic <> :clinic AND kind = 'capture')""",
        {"clinic": clinic.hex},
    )
    return Backlog(*counts.fetchone())
