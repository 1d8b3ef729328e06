"""A check of the outbox at start, and the rescue of one that a failing card has damaged."""

import logging
import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from typing import Any
from uuid import UUID, uuid4

import msgspec

from lentigo_edge.outbox import entries
from lentigo_edge.outbox.database import DAMAGED, DamagedOutboxError, Outbox
from lentigo_edge.outbox.salvage import readable_rows, stray_messages
from lentigo_shared import wire
from lentigo_shared.files import sync_folder
from lentigo_shared.messages import Capture, Outcome

LOST = "The device's disk has damaged this capture. Take the photo again."

log = logging.getLogger(__name__)


def mend(path: Path) -> None:
    if not is_sound(path):
        rescue(path)


def is_sound(path: Path) -> bool:
    try:
        with closing(Outbox(path)) as outbox, outbox.read() as db:
            # Not the quick check, which misses a row that its index no longer finds.
            if db.execute("PRAGMA integrity_check(1)").fetchall() != [("ok",)]:
                return False
            # SQLite has no checksums, so it cannot tell that a value has changed.
            return all(_decodes(*row) for row in db.execute("SELECT capture, outcome FROM entries"))
    except DamagedOutboxError:
        return False


def rescue(path: Path) -> Path:
    """Replace the outbox with what can be read of it, and return where the damaged file is kept."""
    fresh = path.with_suffix(".rescued")
    fresh.unlink(missing_ok=True)
    with closing(Outbox(fresh)) as outbox, outbox.write() as db:
        _copy_rows(path, db)
        _copy_strays(path, db)
        _complete_entries(db)
        (count,) = db.execute("SELECT count(*) FROM messages WHERE kind = 'capture'").fetchone()
    kept = path.with_name(f"{DAMAGED}{uuid4().hex[:8]}.sqlite")
    # A link first, so that a power cut leaves either outbox in place, never none.
    kept.hardlink_to(path)
    for side in path.parent.glob(f"{path.name}-*"):
        side.rename(kept.with_name(side.name.replace(path.name, kept.name)))
    fresh.replace(path)
    sync_folder(path.parent)
    log.error("The outbox was damaged. Rescued %d captures; the old file is %s", count, kept)
    return kept


def _copy_rows(path: Path, db: sqlite3.Connection) -> None:
    """Not the cursor: without it the device offers everything again, which mends lost receipts."""
    with closing(sqlite3.connect(path)) as damaged:
        # Lets SQLite read a file that is shorter than its header says.
        damaged.execute("PRAGMA writable_schema = ON")
        for table in ("messages", "entries", "pictures"):
            for row in readable_rows(damaged, table):
                _insert(db, table, row)
    db.create_function("digest", 1, wire.digest)
    db.create_function("decodes", 2, _decodes)
    db.execute("DELETE FROM messages WHERE typeof(payload) <> 'blob' OR digest <> digest(payload)")
    db.execute("DELETE FROM entries WHERE NOT decodes(capture, outcome)")


def _copy_strays(path: Path, db: sqlite3.Connection) -> None:
    known = {digest for (digest,) in db.execute("SELECT digest FROM messages")}
    for file in (path, *path.parent.glob(f"{path.name}-wal")):
        for row in stray_messages(file, known=known):
            _insert(db, "messages", row)


def _complete_entries(db: sqlite3.Connection) -> None:
    """Rebuild an entry from its message, and say so where it is the message that is gone."""
    for clinic, payload, listed, jpeg in db.execute(
        "SELECT messages.clinic, payload, id, jpeg FROM messages"
        " LEFT JOIN entries ON id = messages.entry LEFT JOIN pictures USING (entry)"
        " WHERE kind = 'capture' ORDER BY messages.rowid"
    ):
        # Its clinic or its sequence number can be what the damage has changed.
        with suppress(ValueError, sqlite3.IntegrityError):
            capture = wire.decode(payload, Capture)
            if not listed:
                entries.enter(db, UUID(clinic), capture)
            entries.queue_picture(db, UUID(clinic), capture, jpeg or b"")
    for clinic, entry in db.execute(
        "SELECT clinic, id FROM entries"
        " WHERE withdrawn OR id IN (SELECT entry FROM messages WHERE kind = 'withdrawal')"
    ).fetchall():
        with suppress(ValueError):
            entries.withdraw(db, UUID(clinic), UUID(entry))
    db.execute("DELETE FROM pictures WHERE entry NOT IN (SELECT id FROM entries)")
    db.execute(
        "DELETE FROM messages WHERE kind = 'picture'"
        " AND entry NOT IN (SELECT entry FROM messages WHERE kind = 'capture')"
    )
    db.execute(
        "UPDATE entries SET refusal = ? WHERE stored_at IS NULL"
        " AND id NOT IN (SELECT entry FROM messages WHERE kind = 'capture')",
        (LOST,),
    )


def _insert(db: sqlite3.Connection, table: str, row: tuple[object, ...]) -> None:
    db.execute(f"INSERT OR IGNORE INTO {table} VALUES ({', '.join('?' * len(row))})", row)


def _decodes(capture: Any, outcome: Any) -> bool:
    try:
        msgspec.msgpack.decode(capture, type=Capture)
        msgspec.msgpack.decode(outcome or b"\xc0", type=Outcome | None)
    except (msgspec.DecodeError, ValueError, TypeError):
        return False
    return True
