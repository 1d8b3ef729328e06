"""Transactions on SQLite or PostgreSQL. Whoever opens one commits it; other code never does."""

import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

import msgspec
from sqlalchemy import URL, Connection, Engine, create_engine, event, exc, make_url
from sqlalchemy.orm import Session

from lentigo_cloud.store.schema import is_current, upgrade
from lentigo_shared.errors import UnavailableError, first_line


class Database:
    def __init__(self, where: Path | str, **info: object) -> None:
        """`info` becomes each session's `info`."""
        self._info = info
        self.engine = _sqlite(where) if isinstance(where, Path) else _postgresql(where)
        self._writer = self.engine.execution_options(writing=True)

    def read(self) -> AbstractContextManager[Session]:
        return self._transaction(self.engine)

    def write(self) -> AbstractContextManager[Session]:
        """Commits when the block ends. On SQLite it is the only writer: keep it short."""
        return self._transaction(self._writer)

    def migrate(self) -> None:
        with self.read() as session:
            if is_current(session.connection()):
                return
        with self.write() as session:
            upgrade(session.connection())

    @contextmanager
    def _transaction(self, engine: Engine) -> Iterator[Session]:
        try:
            with (
                Session(engine, expire_on_commit=False, info=self._info) as session,
                session.begin(),
            ):
                yield session
        except (exc.OperationalError, exc.InterfaceError, exc.TimeoutError) as error:
            raise UnavailableError(f"The database is not available: {first_line(error)}") from error


def _engine(url: URL, **connect_args: object) -> Engine:
    return create_engine(
        url,
        connect_args=connect_args,
        hide_parameters=True,
        pool_pre_ping=url.get_backend_name() == "postgresql",
        max_overflow=40,
        json_serializer=lambda value: msgspec.json.encode(value).decode(),
        json_deserializer=msgspec.json.decode,
    )


def _postgresql(url: str) -> Engine:
    address = make_url(url).set(drivername="postgresql+psycopg")
    # A host that dies without a word would otherwise hold up a batch for two hours.
    silence = {"keepalives_idle": 10, "keepalives_interval": 5, "tcp_user_timeout": 60_000}
    return _engine(address, connect_timeout=5, client_encoding="utf8", **silence)


def _sqlite(path: Path) -> Engine:
    engine = _engine(URL.create("sqlite", database=str(path)), timeout=30, isolation_level=None)

    @event.listens_for(engine, "do_connect")
    def make_private(*_: object) -> None:
        # SQLite gives its side files the mode of the database.
        if not path.exists():
            path.touch(mode=0o600)

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        # A receipt follows the commit, so the commit must survive a power cut.
        for pragma in (
            "journal_mode=WAL",
            "synchronous=FULL",
            "foreign_keys=ON",
            "secure_delete=ON",
        ):
            connection.execute(f"PRAGMA {pragma}")

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        # A reader that turns writer fails at once; one that asks for the lock first can wait.
        writing = connection.get_execution_options().get("writing")
        connection.exec_driver_sql("BEGIN IMMEDIATE" if writing else "BEGIN")

    return engine
