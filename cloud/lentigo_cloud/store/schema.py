"""The database's format version, which is its Alembic revision."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import Connection, inspect, text

from lentigo_shared.errors import LentigoError

MIGRATIONS = Path(__file__).with_name("migrations")
# A migration's file starts with its revision. Reading names spares each start Alembic's import.
REVISIONS = sorted(path.name[:4] for path in MIGRATIONS.glob("versions/[0-9]*.py"))


def revision_of(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    revision: str | None = connection.scalar(text("SELECT version_num FROM alembic_version"))
    return revision


def check_format(revision: str | None) -> None:
    if revision is not None and revision not in REVISIONS:
        raise LentigoError(
            f"The database has format {revision}, and this release reads up to {REVISIONS[-1]}. "
            "Upgrade Lentigo."
        )


def is_current(connection: Connection) -> bool:
    check_format(revision := revision_of(connection))
    return revision == REVISIONS[-1]


def upgrade(connection: Connection, revision: str = "head") -> None:
    """On SQLite, what the transaction has written so far is committed first."""
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    if connection.dialect.name == "postgresql":
        # Several parts may start at once after an upgrade.
        connection.execute(text("SELECT pg_advisory_xact_lock(hashtext('lentigo migrations'))"))
        command.upgrade(config, revision)
    elif not is_current(connection):
        with _without_cascades(connection):
            command.upgrade(config, revision)


@contextmanager
def _without_cascades(connection: Connection) -> Iterator[None]:
    """SQLite alters a table by dropping it for a copy, and the drop would delete its children.

    Foreign keys can be switched only between transactions, so the block gets one of its own.
    """
    execute = connection.exec_driver_sql
    try:
        for statement in ("COMMIT", "PRAGMA foreign_keys=OFF", "BEGIN IMMEDIATE"):
            execute(statement)
        yield
        if orphan := execute("PRAGMA foreign_key_check").first():
            raise LentigoError(
                f"The database is not upgraded: rows of {orphan.table} would lack their "
                f"{orphan.parent}."
            )
        execute("COMMIT")
    finally:
        connection.connection.rollback()
        execute("PRAGMA foreign_keys=ON")
    execute("BEGIN IMMEDIATE")
