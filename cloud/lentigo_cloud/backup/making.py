"""Making a backup, while the system runs or not."""

import os
import tempfile
import zipfile
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

import msgspec

from lentigo_cloud.backup import journal
from lentigo_cloud.backup.archive import (
    FOLDERS,
    FORMAT,
    JOURNAL,
    MANIFEST,
    SUFFIX,
    Contents,
    Manifest,
    write_rows,
)
from lentigo_cloud.backup.entries import BackedUp
from lentigo_cloud.backup.rows import last_id, on_postgresql, own_tables, plain_errors, read_rows
from lentigo_cloud.backup.target import SERVERS, servers_of
from lentigo_cloud.home import Home
from lentigo_cloud.store.schema import check_format, revision_of
from lentigo_cloud.store.tables.base import now
from lentigo_shared.errors import ConflictError, LentigoError, UnavailableError
from lentigo_shared.files import sync_folder


def back_up(home: Home, path: Path, *, overwrite: bool = False) -> tuple[Path, Manifest]:
    """Write to a file, or to a new one in a folder. It gets its name only once it is whole.

    The database is not migrated, so that a backup can precede the first start of a new release.
    """
    if not home.is_set_up:
        raise LentigoError(f"{home.path} is not set up, so there is nothing to back up.")
    made_at, path = now(), path.expanduser().resolve()
    if path.is_dir():
        path = _new_name(path, made_at)
    if any(path.is_relative_to(home.path / folder) for folder in FOLDERS):
        raise LentigoError("A backup cannot lie among the keys or bundles that it holds.")
    if path.exists():
        _check_replaceable(path, overwrite=overwrite)
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix="unfinished-backup-") as scratch:
        draft = Path(scratch, "draft")
        draft.touch(mode=0o600)
        with draft.open("wb") as file:
            with zipfile.ZipFile(file, "w", strict_timestamps=False) as archive:
                manifest = _fill(archive, home, made_at)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    sync_folder(path.parent)
    try:
        journal.append(journal.path_of(home), home.secret, [BackedUp(made_at)])
    except UnavailableError as error:
        raise UnavailableError(f"{path} is written and whole. {error}") from error
    return path, manifest


def _fill(archive: zipfile.ZipFile, home: Home, made_at: datetime) -> Manifest:
    revision, tables = _write_tables(archive, home)
    # After the tables: a bundle is on disk before its row is, and so is a line of the journal.
    files = list(_files(home))
    for name in files:
        archive.write(home.path / name, name)
    kept = journal.path_of(home)
    archive.writestr(JOURNAL, kept.read_bytes() if kept.exists() else b"")
    manifest = Manifest(
        format=FORMAT,
        made_at=made_at,
        revision=revision,
        home=str(home.path),
        journal=str(kept),
        settings=home.settings.model_dump(mode="json", exclude_defaults=True, exclude=set(SERVERS)),
        servers=servers_of(home.settings),
        files=files,
        tables=tables,
    )
    archive.writestr(MANIFEST, msgspec.json.format(msgspec.json.encode(manifest)))
    return manifest


def _write_tables(archive: zipfile.ZipFile, home: Home) -> tuple[str, dict[str, Contents]]:
    """All from one snapshot, which makes no writer wait."""
    with plain_errors("The database cannot be read"), home.database.read() as session:
        connection = session.connection()
        if on_postgresql(connection):
            connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        if (revision := revision_of(connection)) is None:
            raise LentigoError("The database is empty, so there is nothing to back up.")
        check_format(revision)
        tables = {}
        for table in own_tables(connection):
            count = write_rows(archive, table.name, read_rows(connection, table))
            columns = [str(column.name) for column in table.columns]
            tables[str(table.name)] = Contents(columns, count, last_id(connection, table))
    return revision, tables


def _files(home: Home) -> Iterator[str]:
    for folder in FOLDERS:
        for parent, folders, files in os.walk(home.path / folder, onerror=_raise, followlinks=True):
            # A certificate or a bundle that is being written lies in a temporary folder.
            folders[:] = sorted(name for name in folders if not name.startswith("."))
            for name in sorted(files):
                yield Path(parent, name).relative_to(home.path).as_posix()


def _raise(error: OSError) -> None:
    raise error


def _new_name(folder: Path, made_at: datetime) -> Path:
    return folder / f"lentigo-{made_at:%Y%m%dT%H%M%S}.{made_at.microsecond // 1000:03}Z{SUFFIX}"


def _check_replaceable(path: Path, *, overwrite: bool) -> None:
    """A backup is known by its first member's name, so that one cut short can be replaced."""
    if not path.is_file():
        raise ConflictError(f"{path} is no ordinary file or folder.")
    with path.open("rb") as file:
        start = file.read(37)
    if start and start[30:] != b"tables/":
        raise ConflictError(f"{path} exists, and is not a backup. Choose another name.")
    if start and not overwrite:
        raise ConflictError(f"{path} exists. Choose another name, or add --overwrite.")
