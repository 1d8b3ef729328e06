"""Reading what is left of a damaged outbox."""

import mmap
import re
import sqlite3
from collections.abc import Container, Iterator
from pathlib import Path

from lentigo_shared import wire

_LONGEST_GAP = 20_000
_PAGE_BYTES = 4096
_DIGEST_BYTES = 16
# SQLite writes a row's values one after the other: digest, entry, clinic, kind, state, payload.
_MESSAGE_ROW = re.compile(rb"(capture|withdrawal)(?:waiting|stored|refused)")
_IDS = re.compile(rb"([0-9a-f]{32})([0-9a-f]{32})")


def readable_rows(db: sqlite3.Connection, table: str) -> Iterator[tuple[object, ...]]:
    """Row by row, stepping over those on damaged pages."""
    rowid = failures = 0
    while failures < _LONGEST_GAP:
        try:
            query = f"SELECT rowid, * FROM {table} WHERE rowid >= ? ORDER BY rowid LIMIT 1"
            row = db.execute(query, (rowid,)).fetchone()
        except (sqlite3.DatabaseError, UnicodeDecodeError, OverflowError):
            rowid, failures = rowid + 1, failures + 1
            continue
        if row is None:
            return
        yield row[1:]
        rowid, failures = max(row[0], rowid) + 1, 0


def stray_messages(path: Path, *, known: Container[bytes]) -> Iterator[tuple[object, ...]]:
    """Rows of `messages`, found in the file's bytes. One bad page can hide a table from SQLite."""
    if not path.stat().st_size:
        return
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as raw:
        for row in _MESSAGE_ROW.finditer(raw):
            before = raw[row.start() - 64 - _DIGEST_BYTES : row.start()]
            digest, ids = before[:_DIGEST_BYTES], _IDS.fullmatch(before[_DIGEST_BYTES:])
            if ids is None or digest in known:
                continue
            rest = raw[row.end() : row.end() + _PAGE_BYTES]
            # The digest tells where the payload ends, and that it is whole.
            payloads = (rest[:length] for length in range(len(rest) + 1))
            if payload := next((each for each in payloads if wire.digest(each) == digest), None):
                yield digest, ids[1].decode(), ids[2].decode(), row[1].decode(), "waiting", payload
