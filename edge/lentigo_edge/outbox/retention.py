"""The only place where a capture leaves the device unasked."""

import sqlite3

DAY = 86_400

_DELIVERED_BEFORE = """
    SELECT id FROM entries WHERE stored_at < ?
    AND NOT EXISTS (SELECT 1 FROM messages WHERE entry = id AND state = 'waiting')
"""


def prune(db: sqlite3.Connection, *, now: float, photo_days: int, lesion_days: int) -> None:
    """Delete what the cloud confirmed long ago. `now` is the cloud's time, never the device's."""
    for table in ("pictures", "messages"):
        db.execute(
            f"DELETE FROM {table} WHERE entry IN ({_DELIVERED_BEFORE})", (now - photo_days * DAY,)
        )
    oldest = now - max(photo_days, lesion_days) * DAY
    db.execute(f"DELETE FROM entries WHERE id IN ({_DELIVERED_BEFORE})", (oldest,))
