"""A check of the outbox at start, and the rescue of one that a failing card has damaged."""

import logging
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from uuid import uuid4

from lentigo_edge.outbox.database import DamagedOutboxError, Outbox

# Without its cursor, the device offers everything again, which mends lost receipts too.
_RESCUED_TABLES = ("messages", "entries", "pictures")
_LONGEST_GAP = 20_000

log = logging.getLogger(__name__)


def mend(path: Path) -> None:
    if not is_sound(path):
        rescue(path)


def is_sound(path: Path) -> bool:
    try:
        with closing(Outbox(path)) as outbox, outbox.read() as db:
            return db.execute("PRAGMA quick_check(1)").fetchall() == [("ok",)]
    except DamagedOutboxError:
        return False


def rescue(path: Path) -> Path:
    """Replace the outbox with what can be read of it, and return where the damaged file is kept."""
    fresh = path.with_suffix(".rescued")
    fresh.unlink(missing_ok=True)
    with closing(sqlite3.connect(path)) as damaged, closing(Outbox(fresh)) as outbox:
        # Lets SQLite read a file that is shorter than its header says.
        damaged.execute("PRAGMA writable_schema = ON")
        with outbox.write() as db:
            for table in _RESCUED_TABLES:
                for row in _readable_rows(damaged, table):
                    marks = ", ".join("?" * len(row))
                    db.execute(f"INSERT OR IGNORE INTO {table} VALUES ({marks})", row)
            (count,) = db.execute("SELECT count(*) FROM messages WHERE kind = 'capture'").fetchone()
    kept = path.with_name(f"outbox-damaged-{uuid4().hex[:8]}.sqlite")
    # A link first, so that a power cut leaves either outbox in place, never none.
    kept.hardlink_to(path)
    for side in path.parent.glob(f"{path.name}-*"):
        side.rename(kept.with_name(side.name.replace(path.name, kept.name)))
    fresh.replace(path)
    log.error("The outbox was damaged. Rescued %d captures; the old file is %s", count, kept)
    return kept


def _readable_rows(db: sqlite3.Connection, table: str) -> Iterator[tuple[object, ...]]:
    """Row by row, stepping over those on damaged pages."""
    rowid = failures = 0
    while failures < _LONGEST_GAP:
        try:
            query = f"SELECT rowid, * FROM {table} WHERE rowid >= ? ORDER BY rowid LIMIT 1"
            row = db.execute(query, (rowid,)).fetchone()
        except sqlite3.DatabaseError:
            rowid, failures = rowid + 1, failures + 1
            continue
        if row is None:
            return
        yield row[1:]
        rowid, failures = max(row[0], rowid) + 1, 0
