"""The home that a restore fills: its settings, and whether it may be written."""

import os
import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from urllib.parse import urlsplit

from pydantic import ValidationError
from sqlalchemy import Connection, inspect, text

from lentigo_cloud.backup.archive import Manifest
from lentigo_cloud.backup.rows import own_tables, quoted
from lentigo_cloud.home import Home
from lentigo_cloud.settings import Settings
from lentigo_shared.errors import ConflictError, LentigoError, UnavailableError
from lentigo_shared.settings import FILE_NAME
from lentigo_shared.validation import option_error, option_name

SERVERS = ("database_url", "queue_url", "broker_host", "journal_folder")
"""Settings that lead out of a home. A copy that took them over would write into the original."""

_OTHERS_CONNECTED = text(
    "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()"
    " AND usename = current_user AND backend_type = 'client backend' AND pid <> pg_backend_pid()"
)
_TRIGGER_FUNCTIONS = text(
    "SELECT DISTINCT tgfoid::regprocedure::text FROM pg_trigger"
    " WHERE NOT tgisinternal AND tgrelid::regclass::text = ANY(:tables)"
)


def servers_of(settings: Settings) -> dict[str, str]:
    chosen = settings.model_dump(mode="json", include=set(SERVERS), exclude_defaults=True)
    return {name: _without_secrets(value) for name, value in chosen.items()}


def target_home(present: Home, manifest: Manifest, options: dict[str, str]) -> Home:
    """A home's own settings stay. One that has none gets the backup's."""
    if (present.path / FILE_NAME).exists():
        values = present.settings.model_dump()
    else:
        values = {k: v for k, v in manifest.settings.items() if k in Settings.model_fields}
    values |= options
    try:
        settings = Settings(**values)
    except ValidationError as error:
        raise option_error(error.errors()) from error
    for name, value in options.items():
        if os.environ.get(f"LENTIGO_CLOUD_{name.upper()}", value) != value:
            raise LentigoError(f"LENTIGO_CLOUD_{name.upper()} contradicts {option_name(name)}.")
    if str(present.path) != manifest.home:
        servers = servers_of(settings)
        for name in ("database_url", "queue_url"):
            if (
                name in servers
                and servers[name] == manifest.servers.get(name)
                and name not in options
            ):
                raise ConflictError(
                    f"The settings or the environment name {servers[name]}, which {manifest.home} "
                    f"uses. Give {option_name(name)}: another server, or this one if you mean it."
                )
    return Home(present.path, settings)


def check_folder(present: Home, backup: Path, *, overwrite: bool) -> None:
    """Settings and a journal may be there already: they are how an operator prepares a restore."""
    harmless = {FILE_NAME, "journal", "lost+found"}
    held = sorted(
        path.name
        for path in (present.path.iterdir() if present.path.exists() else ())
        if path.name not in harmless and path.name[0] != "." and not backup.is_relative_to(path)
    )
    if held and not overwrite:
        what = "a deployment" if present.is_set_up else held[0]
        raise ConflictError(
            f"{present.path} already holds {what}. Restore into an empty folder, "
            "or add --overwrite to replace its data."
        )
    if present.sqlite_path.exists():
        _close_sqlite(present)
    if present.is_set_up and present.settings.database_url:
        # The old server may be the very thing that was lost.
        try:
            with suppress(UnavailableError), present.database.read() as session:
                _check_unused(session.connection(), present)
        finally:
            present.database.engine.dispose()


def clear_postgresql(connection: Connection, home: Home, *, overwrite: bool) -> None:
    """Drop Lentigo's tables. They come back if the transaction fails."""
    if not (found := set(inspect(connection).get_table_names())):
        return
    where = servers_of(home.settings)["database_url"]
    if not {"alembic_version", "deployment"} <= found:
        raise ConflictError(f"{where} holds another program's tables. Give an empty database.")
    if not overwrite:
        raise ConflictError(
            f"{where} already holds a deployment. Give an empty database, "
            "or add --overwrite to replace its data."
        )
    _check_unused(connection, home)
    tables = ["alembic_version", *(table.name for table in own_tables(connection))]
    functions = connection.scalars(_TRIGGER_FUNCTIONS, {"tables": tables}).all()
    connection.exec_driver_sql(f"DROP TABLE {', '.join(quoted(connection, t) for t in tables)}")
    for function in functions:
        connection.exec_driver_sql(f"DROP FUNCTION {function}")


def _check_unused(connection: Connection, home: Home) -> None:
    # The server lists a connection for a moment after it is closed.
    for _ in range(30):
        if not connection.scalar(_OTHERS_CONNECTED):
            return
        connection.exec_driver_sql("SELECT pg_sleep(0.1), pg_stat_clear_snapshot()")
    where = servers_of(home.settings)["database_url"]
    raise ConflictError(f"{where} is in use. Stop Lentigo before a restore.")


def _close_sqlite(home: Home) -> None:
    """An exclusive lock is given only while no other connection is open, idle or not."""
    try:
        with closing(sqlite3.connect(home.sqlite_path, timeout=1)) as db:
            db.executescript("PRAGMA locking_mode=EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT")
    except sqlite3.DatabaseError as error:
        # Any other error is damage, which is what a restore is for.
        if error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY:
            raise ConflictError(f"{home.path} is in use. Stop Lentigo before a restore.") from error


def _without_secrets(value: str) -> str:
    if "://" not in value:
        return value
    url = urlsplit(value)
    return f"{url.scheme.partition('+')[0]}://{url.netloc.rpartition('@')[2]}{url.path}"
