"""The only place where a capture leaves the device unasked, and the room that this needs."""

import shutil
import sqlite3
from pathlib import Path

from lentigo_edge.outbox.database import Outbox
from lentigo_shared.errors import UnavailableError

DAY = 86_400
AT_ONCE = 10
"""Captures. Deleting writes as much to the log as it frees, so a large step needs an empty disk."""
RESERVE_BYTES = 32 * 2**20

_DELIVERED_BEFORE = """
    SELECT id FROM entries WHERE stored_at < ?
    AND NOT EXISTS (SELECT 1 FROM messages WHERE entry = id AND state = 'waiting')
"""
_HAS_CONTENT = "(id IN (SELECT entry FROM pictures) OR id IN (SELECT entry FROM messages))"


def prune(db: sqlite3.Connection, *, now: float, photo_days: int, lesion_days: int) -> bool:
    """Delete some of what the cloud confirmed long ago, and say whether there may be more.

    `now` is the cloud's time, never the device's.
    """
    query = f"{_DELIVERED_BEFORE} AND {_HAS_CONTENT} LIMIT {AT_ONCE}"
    if due := db.execute(query, (now - photo_days * DAY,)).fetchall():
        for table in ("pictures", "messages"):
            db.executemany(f"DELETE FROM {table} WHERE entry = ?", due)
        return True
    oldest = now - max(photo_days, lesion_days) * DAY
    delete = f"DELETE FROM entries WHERE id IN ({_DELIVERED_BEFORE} LIMIT {50 * AT_ONCE})"
    return db.execute(delete, (oldest,)).rowcount > 0


def prune_copies(outbox: Outbox, *, now: float, photo_days: int) -> None:
    """A damaged file holds photos too. A date in the future is from a wrong clock."""
    for copy in outbox.damaged_copies():
        if abs(now - copy.stat().st_mtime) > photo_days * DAY:
            copy.unlink()


def check_room(db: sqlite3.Connection, folder: Path) -> None:
    """New captures must leave some of the disk: receipts and retention need it to make room."""
    disk = shutil.disk_usage(folder)
    query = "SELECT freelist_count * page_size FROM pragma_freelist_count, pragma_page_size"
    (reusable,) = db.execute(query).fetchone()
    if disk.free + reusable < min(RESERVE_BYTES, disk.total / 10):
        raise UnavailableError("The device's disk is full: nothing was saved.")
