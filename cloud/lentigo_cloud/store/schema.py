"""The database's format version, which is its Alembic revision."""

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
    from alembic import command
    from alembic.config import Config

    if connection.dialect.name == "postgresql":
        # Several parts may start at once after an upgrade.
        connection.execute(text("SELECT pg_advisory_xact_lock(hashtext('lentigo migrations'))"))
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, revision)
