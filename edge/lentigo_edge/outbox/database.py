"""The outbox's SQLite file."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from lentigo_shared.errors import LentigoError, UnavailableError

FILE_NAME = "outbox.sqlite"
DAMAGED = "outbox-damaged-"
"""Starts the name of each file that a rescue has set aside."""

# The format is the number of these that have been applied.
MIGRATIONS = [
    """
    CREATE TABLE entries (
        sequence INTEGER NOT NULL UNIQUE,
        id TEXT NOT NULL UNIQUE,
        clinic TEXT NOT NULL,
        patient_key TEXT,              -- NULL once erased
        capture BLOB NOT NULL,         -- the message, less its features
        withdrawn INTEGER NOT NULL DEFAULT 0,
        stored_at REAL,                -- by the cloud's clock
        refusal TEXT,
        outcome BLOB,
        outcome_number INTEGER NOT NULL DEFAULT 0
    );
    CREATE INDEX entries_by_patient ON entries (patient_key);
    CREATE INDEX entries_unanswered ON entries (clinic)
        WHERE outcome_number = 0 AND stored_at IS NOT NULL AND patient_key IS NOT NULL;
    CREATE TABLE pictures (entry TEXT NOT NULL UNIQUE, jpeg BLOB NOT NULL);
    CREATE TABLE messages (
        digest BLOB NOT NULL UNIQUE,
        entry TEXT NOT NULL,
        clinic TEXT NOT NULL,
        kind TEXT NOT NULL,
        state TEXT NOT NULL DEFAULT 'waiting',  -- then 'stored' or 'refused'
        payload BLOB NOT NULL
    );
    CREATE INDEX messages_by_entry ON messages (entry);
    CREATE INDEX messages_waiting ON messages (clinic, kind) WHERE state = 'waiting';
    CREATE TABLE cursors (
        device TEXT NOT NULL UNIQUE,
        epoch INTEGER NOT NULL,
        number INTEGER NOT NULL,
        heard_at REAL NOT NULL
    )
    """
]


class DamagedOutboxError(LentigoError):
    """SQLite cannot make sense of the file."""


class Outbox:
    """Threads may share one, and processes may each open their own."""

    def __init__(self, path: Path) -> None:
        self.path = path
        if not path.exists():
            path.touch(mode=0o600)
        self._lock = threading.Lock()
        self._db = sqlite3.connect(path, timeout=30, isolation_level=None, check_same_thread=False)
        try:
            self._prepare()
        except LentigoError:
            self.close()
            raise

    def read(self) -> AbstractContextManager[sqlite3.Connection]:
        return self._transaction("BEGIN")

    def write(self) -> AbstractContextManager[sqlite3.Connection]:
        """When the block ends, its changes survive a power cut."""
        return self._transaction("BEGIN IMMEDIATE")

    def purge(self) -> None:
        """Remove what was deleted from where it lingers: the log, an index, and damaged files."""
        for copy in self.damaged_copies():
            copy.unlink(missing_ok=True)
        with self._lock, self._plain_errors():
            self._db.execute("REINDEX entries_by_patient")
            self._db.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def damaged_copies(self) -> list[Path]:
        """Nothing can be deleted within one, so it goes whole. Its whole messages are rescued."""
        return list(self.path.parent.glob(f"{DAMAGED}*"))

    def close(self) -> None:
        with self._lock:
            self._db.close()

    def _prepare(self) -> None:
        with self._plain_errors():
            for pragma in ("journal_mode=WAL", "synchronous=FULL", "secure_delete=ON"):
                self._db.execute(f"PRAGMA {pragma}")
        with self.write() as db:
            (version,) = db.execute("PRAGMA user_version").fetchone()
            if version > len(MIGRATIONS):
                raise LentigoError(
                    f"{self.path} has format {version}, and this release reads up to "
                    f"{len(MIGRATIONS)}. Upgrade Lentigo."
                )
            for number, script in enumerate(MIGRATIONS[version:], start=version + 1):
                # Not executescript, which would commit half a migration.
                for statement in script.split(";"):
                    db.execute(statement)
                db.execute(f"PRAGMA user_version = {number}")

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[sqlite3.Connection]:
        with self._lock, self._plain_errors(), self._db:
            self._db.execute(begin)
            yield self._db

    @contextmanager
    def _plain_errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                raise DamagedOutboxError(
                    f"{self.path} is damaged. Restart `lentigo-edge run` to rescue it."
                ) from error
            if code == sqlite3.SQLITE_FULL:
                raise UnavailableError("The device's disk is full: nothing was saved.") from error
            if isinstance(error, sqlite3.OperationalError):
                raise UnavailableError(f"Cannot use {self.path}: {error}.") from error
            raise
