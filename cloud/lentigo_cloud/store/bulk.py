"""Reading and writing many rows with one statement, whose text never depends on their number.

On PostgreSQL the rows travel as one JSON value and a set as one array. A placeholder for each value
would cost Python several times what the database needs, and such statements are never prepared.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, TypeAlias

import msgspec
from sqlalchemy import (
    ARRAY,
    JSON,
    Boolean,
    ColumnElement,
    Executable,
    LargeBinary,
    Result,
    String,
    any_,
    bindparam,
    column,
    func,
    insert,
    select,
    update,
)
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.orm import InstrumentedAttribute, Session
from sqlalchemy.orm.attributes import set_committed_value
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement

from lentigo_cloud.store.tables.base import Packed, Table

Rows = Sequence[Mapping[str, Any]]
"""At least one, each with the same columns."""

Returned: TypeAlias = "Result[*tuple[Any, ...]]"

_OFF = "enable_seqscan", "enable_hashjoin", "enable_mergejoin", "enable_material", "jit"
_LOOK_UP = "SELECT " + ", ".join(f"set_config('{name}', 'off', true)" for name in _OFF)


class _Among(FunctionElement[bool]):
    """One condition in two spellings: PostgreSQL's, and then SQLite's."""

    type = Boolean()
    inherit_cache = True
    # Or SQLite would get "condition = 1", which no index serves.
    _is_implicitly_boolean = True


@compiles(_Among)
def _spell_among(among: _Among, compiler: SQLCompiler, **options: Any) -> str:
    with_array, with_list = among.clauses
    chosen = with_array if compiler.dialect.name == "postgresql" else with_list
    return compiler.process(chosen, **options)


def among(attribute: InstrumentedAttribute[Any], values: list[Any] | str) -> ColumnElement[bool]:
    """`attribute.in_(values)`. A name stands for a list that the statement gets as a parameter."""
    name, known = (values, None) if isinstance(values, str) else (None, values)
    array = bindparam(name, known, type_=ARRAY(attribute.type), required=known is None)
    return _Among(
        attribute == any_(array),
        attribute.in_(bindparam(name, known, expanding=True, required=known is None)),
    )


class _Texts(FunctionElement[str]):
    name = "texts"
    inherit_cache = True


@compiles(_Texts)
def _spell_texts(texts: _Texts, compiler: SQLCompiler, **options: Any) -> str:
    name = "json_array_elements_text" if compiler.dialect.name == "postgresql" else "json_each"
    return f"{name}({compiler.process(texts.clauses, **options)})"


def each_text(name: str) -> ColumnElement[str]:
    """A column with one row for each string in the list that is the parameter `name`."""
    return _Texts(bindparam(name, type_=JSON)).table_valued(column("value", String)).c.value


def look_up_by_key(session: Session) -> None:
    """Say that this transaction finds every row through an index, as SQLite does anyway.

    PostgreSQL keeps a prepared statement's plan. One made while a table was small would scan all
    of it for each batch, just when a backlog makes it grow.
    """
    connection = session.connection()
    if connection.dialect.name == "postgresql":
        connection.exec_driver_sql(_LOOK_UP).close()


def insert_rows(session: Session, table: type[Table], rows: Rows, *returning: str) -> Returned:
    """The result holds the columns named in `returning`, in no promised order."""
    session.flush()
    connection = session.connection()
    if connection.dialect.name == "postgresql":
        return connection.execute(_insert(table, returning, tuple(rows[0])), _as_json(table, rows))
    return connection.execute(_insert(table, returning), rows)


def update_rows(session: Session, table: type[Table], rows: Rows) -> None:
    """Each row names its `id`. Objects that the session has loaded take the new values too."""
    session.flush()
    connection = session.connection()
    if connection.dialect.name != "postgresql":
        session.execute(update(table), rows)
        return
    connection.execute(_update(table, tuple(rows[0])), _as_json(table, rows))
    if loaded := {vars(each).get("id"): each for each in session if isinstance(each, table)}:
        for row in (row for row in rows if row["id"] in loaded):
            for name, value in row.items():
                set_committed_value(loaded[row["id"]], name, value)


@cache
def _insert(
    table: type[Table], returning: tuple[str, ...], from_json: tuple[str, ...] = ()
) -> Executable:
    statement = insert(table)
    if from_json:
        statement = statement.from_select(from_json, select(*_given(table, from_json).values()))
    columns = [table.__table__.c[name] for name in returning]
    return statement.returning(*columns) if columns else statement


@cache
def _update(table: type[Table], names: tuple[str, ...]) -> Executable:
    given = _given(table, names)
    return update(table).where(table.__table__.c.id == given.pop("id")).values(given)


def _given(table: type[Table], names: Sequence[str]) -> dict[str, ColumnElement[Any]]:
    """The columns of the parameter `rows`. JSON holds bytes as base64."""
    types = {name: table.__table__.c[name].type for name in names}
    binary = {name for name in names if isinstance(types[name], LargeBinary | Packed)}
    given = (
        func.json_to_recordset(bindparam("rows", type_=JSON))
        .table_valued(*(column(name, String if name in binary else types[name]) for name in names))
        .render_derived("given", with_types=True)
    ).c
    return {
        name: func.decode(given[name], "base64") if name in binary else given[name]
        for name in names
    }


def _as_json(table: type[Table], rows: Rows) -> dict[str, Rows]:
    for name in rows[0]:
        if isinstance(table.__table__.c[name].type, Packed):
            rows = [{**row, name: msgspec.msgpack.encode(row[name])} for row in rows]
    return {"rows": rows}
