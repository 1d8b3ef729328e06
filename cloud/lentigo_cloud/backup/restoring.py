"""Restoring a backup. The home changes only once all that can fail has worked beside it."""

import fcntl
import os
import secrets
import shutil
import sqlite3
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import Connection, event, select
from sqlalchemy.orm import Session

from lentigo_cloud.access.audit import Action, note_everywhere
from lentigo_cloud.backup import journal
from lentigo_cloud.backup.access import apply_access, end_sessions
from lentigo_cloud.backup.archive import JOURNAL, SUFFIX, Backup, Manifest, open_backup
from lentigo_cloud.backup.erasures import apply_erasures
from lentigo_cloud.backup.history import History, gather
from lentigo_cloud.backup.rows import (
    load_rows,
    number_after,
    on_postgresql,
    own_tables,
    plain_errors,
)
from lentigo_cloud.backup.target import check_folder, clear_postgresql, target_home
from lentigo_cloud.home import Home
from lentigo_cloud.store.schema import upgrade
from lentigo_cloud.store.tables.fleet import Deployment
from lentigo_shared.errors import ConflictError, LentigoError, NotFoundError
from lentigo_shared.files import private_folder, write_whole
from lentigo_shared.settings import FILE_NAME


@dataclass(frozen=True)
class Restored:
    home: Home
    backup: Path
    manifest: Manifest
    history: History
    applied: Counter[str]


def restore(
    path: Path,
    into: Path,
    *,
    journals: Sequence[Path] = (),
    overwrite: bool = False,
    **servers: str | None,
) -> Restored:
    """Restore a backup, or a folder's newest. `servers` are `database_url` and `queue_url`."""
    path, present = _chosen(path.expanduser().resolve()), Home.at(into)
    check_folder(present, path, overwrite=overwrite)
    with open_backup(path) as backup:
        manifest = backup.manifest
        home = target_home(present, manifest, {k: v for k, v in servers.items() if v is not None})
        with _staging(home) as staged:
            backup.zip.extractall(staged.path, [JOURNAL, *manifest.files])
            name = journal.path_of(staged).name
            usual = [home.path / home.settings.journal_folder / name, Path(manifest.journal)]
            history = gather(
                staged.secret,
                manifest.made_at,
                own=staged.path / JOURNAL,
                usual=usual,
                given=journals,
            )
            with plain_errors("The backup cannot be loaded"), staged.database.write() as session:
                if on_postgresql(session.connection()):
                    clear_postgresql(session.connection(), home, overwrite=overwrite)
                _load(backup, session.connection())
                applied = _catch_up(staged, session, manifest, history)
                _carry_journal(staged, usual[0], history)
            staged.database.engine.dispose()
            if home.settings != present.settings or not (home.path / FILE_NAME).exists():
                home.settings.save(staged.path)
            _move_in(staged, home, manifest)
    # The first connection turns on SQLite's log, which several parts at once could not do.
    home.database.migrate()
    home.database.engine.dispose()
    return Restored(home, path, manifest, history, applied)


def _chosen(path: Path) -> Path:
    if not path.is_dir():
        return path
    if newest := max(path.glob(f"lentigo-[0-9]*{SUFFIX}"), default=None):
        return newest
    raise NotFoundError(f"{path} holds no lentigo-TIME{SUFFIX}. Name the backup's file.")


@contextmanager
def _staging(home: Home) -> Iterator[Home]:
    """A home inside the home, whose journal takes the lines that a replay writes again."""
    staged = Home(
        home.path / ".restoring", home.settings.model_copy(update={"journal_folder": "."})
    )
    new = not home.path.exists()
    private_folder(home.path)
    with ExitStack() as undo:
        undo.callback(os.close, lock := os.open(home.path, os.O_RDONLY))
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise ConflictError(f"Another restore into {home.path} is under way.") from None
        if new:
            undo.callback(_remove_if_empty, home.path)
        # A restore that was killed has left its own.
        shutil.rmtree(staged.path, ignore_errors=True)
        staged.path.mkdir(mode=0o700)
        undo.callback(shutil.rmtree, staged.path)
        undo.callback(staged.database.engine.dispose)
        if not home.settings.database_url:
            event.listen(staged.database.engine, "connect", _without_log)
        yield staged


def _remove_if_empty(folder: Path) -> None:
    if not any(folder.iterdir()):
        folder.rmdir()


def _without_log(connection: sqlite3.Connection, _: object) -> None:
    """A write-ahead log would hold a second copy of everything."""
    connection.execute("PRAGMA journal_mode=MEMORY")


def _load(backup: Backup, connection: Connection) -> None:
    """Build the tables as the backup knew them, fill them, and migrate them like any others."""
    upgrade(connection, backup.manifest.revision)
    for table in own_tables(connection):
        contents = backup.manifest.tables.get(table.name)
        if contents is None or set(contents.columns) != set(table.columns.keys()):
            raise LentigoError(f"The table {table.name} in {backup.path} is not of its format.")
        load_rows(connection, table, contents.columns, backup.rows(table.name))
        if contents.last_id:
            number_after(connection, table, contents.last_id)
    upgrade(connection)


def _catch_up(home: Home, session: Session, manifest: Manifest, history: History) -> Counter[str]:
    deployment = session.scalars(select(Deployment)).one()
    # By chance, so that two restores of one backup differ, whatever their machines' clocks say.
    deployment.epoch += 1 + secrets.randbelow(10**9)
    end_sessions(session)
    applied = apply_access(session, history.entries, manifest.made_at)
    applied += apply_erasures(home, session, history.entries)
    note_everywhere(session, Action.RESTORE, deployment)
    return applied


def _carry_journal(staged: Home, path: Path, history: History) -> None:
    """The new home's journal gets all that is known, for a later restore of an older backup."""
    known = set(journal.read(path, staged.secret)[0] if path.exists() else ())
    journal.append(path, staged.secret, [entry for entry in history.entries if entry not in known])


def _move_in(staged: Home, home: Home, manifest: Manifest) -> None:
    # An old log must not meet the new file, and an old file must not outlive a move to PostgreSQL.
    for side in ("-wal", "-shm"):
        Path(f"{home.sqlite_path}{side}").unlink(missing_ok=True)
    if staged.sqlite_path.exists():
        staged.sqlite_path.replace(home.sqlite_path)
    else:
        home.sqlite_path.unlink(missing_ok=True)
    names = [FILE_NAME] if (staged.path / FILE_NAME).exists() else []
    # The secret marks a home as set up, so it comes last.
    for name in sorted(names + manifest.files, key=lambda n: home.path / n == home.secret_path):
        for folder in reversed(Path(name).parents):
            (home.path / folder).mkdir(mode=0o700, exist_ok=True)
        write_whole(home.path / name, (staged.path / name).read_bytes())
