"""Captures as the nurse sees them: adding, finding and withdrawing."""

import json
import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass
from uuid import UUID

from msgspec import Struct, msgpack, structs

from lentigo_shared import wire
from lentigo_shared.clinical import Term
from lentigo_shared.errors import NotFoundError
from lentigo_shared.messages import PART_BYTES, Capture, Outcome, PicturePart, Withdrawal
from lentigo_shared.patients import patient_key
from lentigo_shared.topics import Kind


class State(Term):
    WAITING = "waiting"
    """Safe on the device; the cloud has not confirmed it."""
    STORED = "stored"
    ANSWERED = "answered"
    REFUSED = "refused"
    """The cloud set the message aside."""
    WITHDRAWN = "withdrawn"
    ERASED = "erased"


@dataclass(frozen=True)
class Entry:
    capture: Capture
    """Without features, and with the patient and lesion that the cloud last told of."""
    state: State
    outcome: Outcome | None
    refusal: str | None


def add(db: sqlite3.Connection, clinic: UUID, capture: Capture, picture: bytes) -> None:
    """Keep a capture with its review JPEG, which is sent only with consent."""
    # What the cloud would set aside is better refused while the patient is still here.
    wire.decode(wire.encode(capture), Capture)
    enter(db, clinic, capture)
    db.execute("INSERT INTO pictures VALUES (?, ?)", (capture.id.hex, picture))
    _queue(db, clinic, capture.id, Kind.CAPTURE, capture)
    queue_picture(db, clinic, capture, picture)


def enter(db: sqlite3.Connection, clinic: UUID, capture: Capture) -> None:
    summary = structs.replace(capture, findings=structs.replace(capture.findings, features=b""))
    db.execute(
        "INSERT INTO entries (sequence, id, clinic, patient_key, capture) VALUES (?, ?, ?, ?, ?)",
        (
            capture.sequence,
            capture.id.hex,
            clinic.hex,
            patient_key(capture.patient),
            msgpack.encode(summary),
        ),
    )


def queue_picture(db: sqlite3.Connection, clinic: UUID, capture: Capture, picture: bytes) -> None:
    starts = range(0, len(picture) if capture.consent else 0, PART_BYTES)
    for index, start in enumerate(starts):
        part = PicturePart(capture.id, index, len(starts), picture[start : start + PART_BYTES])
        _queue(db, clinic, capture.id, Kind.PICTURE, part)


def withdraw(db: sqlite3.Connection, clinic: UUID, capture_id: UUID) -> None:
    """The capture is still delivered, since a copy may be on its way. Its photo is deleted."""
    if find(db, clinic, capture_id).state is State.ERASED:
        return
    db.execute("UPDATE entries SET withdrawn = 1 WHERE id = ?", (capture_id.hex,))
    drop_picture(db, capture_id)
    _queue(db, clinic, capture_id, Kind.WITHDRAWAL, Withdrawal(capture_id))


def drop_picture(db: sqlite3.Connection, capture_id: UUID) -> None:
    """A withdrawn photo may show someone else, whose erasure would never find it."""
    db.execute("DELETE FROM pictures WHERE entry = ?", (capture_id.hex,))
    db.execute("DELETE FROM messages WHERE entry = ? AND kind = 'picture'", (capture_id.hex,))


def last_sequence(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT coalesce(max(sequence), 0) FROM entries").fetchone()[0])


def find(db: sqlite3.Connection, clinic: UUID, capture_id: UUID) -> Entry:
    for entry in _select(db, clinic, "id = ?", capture_id.hex):
        return entry
    raise NotFoundError("No such capture on this device.")


def latest(db: sqlite3.Connection, clinic: UUID, *, limit: int) -> list[Entry]:
    """Newest first."""
    return _select(db, clinic, "sequence > ?", 0, limit=limit)


def of_patient(db: sqlite3.Connection, clinic: UUID, patient: str) -> list[Entry]:
    """Newest first, without those that were withdrawn."""
    return _select(db, clinic, "patient_key = ? AND NOT withdrawn", patient_key(patient))


def picture(db: sqlite3.Connection, clinic: UUID, capture_id: UUID) -> bytes | None:
    """The review JPEG, until retention, a withdrawal or an erasure removes it."""
    query = "SELECT jpeg FROM pictures JOIN entries ON id = entry WHERE id = ? AND clinic = ?"
    row = db.execute(query, (capture_id.hex, clinic.hex)).fetchone()
    return None if row is None else bytes(row[0])


def pictured(db: sqlite3.Connection, captures: Iterable[UUID]) -> set[UUID]:
    """Which captures still have their photo, asked without reading any."""
    query = "SELECT entry FROM pictures WHERE entry IN (SELECT value FROM json_each(?))"
    rows = db.execute(query, (json.dumps([capture.hex for capture in captures]),))
    return {UUID(entry) for (entry,) in rows}


def _queue(db: sqlite3.Connection, clinic: UUID, entry: UUID, kind: Kind, message: Struct) -> None:
    payload = wire.encode(message)
    db.execute(
        "INSERT OR IGNORE INTO messages (digest, entry, clinic, kind, payload)"
        " VALUES (?, ?, ?, ?, ?)",
        (wire.digest(payload), entry.hex, clinic.hex, kind, payload),
    )


def _select(
    db: sqlite3.Connection, clinic: UUID, condition: str, value: object, *, limit: int = -1
) -> list[Entry]:
    rows = db.execute(
        "SELECT capture, outcome, patient_key, withdrawn, refusal, stored_at FROM entries"
        f" WHERE {condition} AND clinic = ? ORDER BY sequence DESC LIMIT ?",
        (value, clinic.hex, limit),
    )
    return [_entry(*row) for row in rows]


def _entry(
    packed: bytes,
    packed_outcome: bytes | None,
    key: str | None,
    withdrawn: int,
    refusal: str | None,
    stored_at: float | None,
) -> Entry:
    outcome = msgpack.decode(packed_outcome, type=Outcome) if packed_outcome else None
    holds = {
        State.ERASED: key is None,
        State.WITHDRAWN: withdrawn,
        State.ANSWERED: outcome and outcome.assessment,
        State.STORED: stored_at is not None,
        State.REFUSED: refusal,
        State.WAITING: True,
    }
    state = next(state for state, true in holds.items() if true)
    return Entry(msgpack.decode(packed, type=Capture), state, outcome, refusal)
