"""Which captures still have their photo, asked without reading any."""

import json
import sqlite3
from collections.abc import Iterable
from uuid import UUID


def pictured(db: sqlite3.Connection, captures: Iterable[UUID]) -> set[UUID]:
    query = "SELECT entry FROM pictures WHERE entry IN (SELECT value FROM json_each(?))"
    rows = db.execute(query, (json.dumps([capture.hex for capture in captures]),))
    return {UUID(entry) for (entry,) in rows}
