"""Whole tables out of either database, and into either.

Values travel as SQLite stores them: times as UTC text, UUIDs as hex, JSON as text, truth as 0 or 1.
PostgreSQL reads and writes those spellings itself, so no value passes through Python's types.
"""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import psycopg
from sqlalchemy import JSON, Boolean, Column, Connection, Date, DateTime, MetaData, Table, Uuid, exc
from sqlalchemy import text as sql
from sqlalchemy.schema import AddConstraint, DropConstraint

from lentigo_cloud.backup.archive import Row
from lentigo_cloud.store.schema import REVISIONS, revision_of
from lentigo_cloud.store.tables import base
from lentigo_shared.errors import LentigoError, first_line

_AS_IN_SQLITE = {
    DateTime: "to_char({} AT TIME ZONE 'UTC', 'YYYY-MM-DD HH24:MI:SS.US')",
    Date: "to_char({}, 'YYYY-MM-DD')",
    Uuid: "encode(uuid_send({}), 'hex')",
    JSON: "{}::text",
    Boolean: "{}::int",
}


def own_tables(connection: Connection) -> list[Table]:
    """Parents first. They are read from the database, whose format need not be this release's."""
    current, metadata = revision_of(connection) == REVISIONS[-1], MetaData()
    metadata.reflect(connection, only=list(base.Table.metadata.tables) if current else None)
    return [table for table in metadata.sorted_tables if table.name != "alembic_version"]


def on_postgresql(connection: Connection) -> bool:
    return connection.dialect.name == "postgresql"


def read_rows(connection: Connection, table: Table) -> Iterable[Row]:
    columns = ", ".join(_spelled(connection, column) for column in table.columns)
    query = f"SELECT {columns} FROM {quoted(connection, table.name)}"
    cursor = _cursor(connection)
    streamed = on_postgresql(connection)
    rows: Iterable[Row] = (
        cursor.stream(query, binary=True, size=32) if streamed else cursor.execute(query)
    )
    return rows


def load_rows(
    connection: Connection, table: Table, columns: Sequence[str], rows: Iterable[Row]
) -> None:
    names = ", ".join(quoted(connection, name) for name in columns)
    into, cursor = f"{quoted(connection, table.name)} ({names})", _cursor(connection)
    if on_postgresql(connection):
        cursor.execute("SET LOCAL TIME ZONE 'UTC'")
        # Checking a foreign key once for a whole table costs far less than row by row.
        for key in table.foreign_key_constraints:
            connection.execute(DropConstraint(key))
        with cursor.copy(f"COPY {into} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)
        cursor.execute(f"ANALYZE {quoted(connection, table.name)}")
        for key in table.foreign_key_constraints:
            connection.execute(AddConstraint(key))
    else:
        cursor.executemany(f"INSERT INTO {into} VALUES ({', '.join('?' * len(columns))})", rows)


def last_id(connection: Connection, table: Table) -> int | None:
    """The highest id that a table has given out, if it numbers its rows."""
    if (column := table.autoincrement_column) is None:
        return None
    if on_postgresql(connection):
        counter = "SELECT pg_sequence_last_value(pg_get_serial_sequence(:table, :column))"
    else:
        counter = "SELECT seq FROM sqlite_sequence WHERE name = :table"
    highest = f"SELECT max({quoted(connection, column.name)}) FROM {quoted(connection, table.name)}"
    names = {"table": table.name, "column": column.name}
    return max(connection.scalar(sql(query), names) or 0 for query in (counter, highest))


def number_after(connection: Connection, table: Table, last: int) -> None:
    assert table.autoincrement_column is not None
    names = {"table": table.name, "column": table.autoincrement_column.name, "last": last}
    if on_postgresql(connection):
        statements = ["SELECT setval(pg_get_serial_sequence(:table, :column), :last)"]
    else:
        statements = [
            "DELETE FROM sqlite_sequence WHERE name = :table",
            "INSERT INTO sqlite_sequence VALUES (:table, :last)",
        ]
    for statement in statements:
        connection.execute(sql(statement), names)


def quoted(connection: Connection, name: str) -> str:
    return connection.dialect.identifier_preparer.quote_identifier(name)


@contextmanager
def plain_errors(failure: str) -> Iterator[None]:
    try:
        yield
    except (exc.DBAPIError, psycopg.Error, sqlite3.Error) as error:
        raise LentigoError(f"{failure}: {first_line(error)}") from error


def _cursor(connection: Connection) -> Any:
    return connection.connection.cursor()


def _spelled(connection: Connection, column: Column[Any]) -> str:
    name = quoted(connection, column.name)
    forms = _AS_IN_SQLITE.items() if on_postgresql(connection) else ()
    return next((form.format(name) for kind, form in forms if isinstance(column.type, kind)), name)
