"""The migrations build exactly the tables that the code declares, and lose no row."""

import pytest
from alembic import command
from alembic.migration import MigrationContext
from alembic.operations import Operations

from lentigo_cloud.store import schema
from lentigo_cloud.store.database import Database
from lentigo_cloud.store.tables.base import Table
from lentigo_shared.errors import LentigoError
from tests.support.backups import described, every_row
from tests.support.records import add_capture


@pytest.fixture(params=["sqlite", "postgresql"])
def new_database(request, tmp_path, postgresql):
    return lambda name: Database(
        tmp_path / name if request.param == "sqlite" else postgresql.new_database()
    )


def test_the_migrations_build_the_declared_tables(new_database):
    migrated, declared = new_database("migrated"), new_database("declared")
    migrated.migrate()
    with declared.write() as session:
        Table.metadata.create_all(session.connection())

    expected = described(declared)
    assert ("captures", "indexes", "captures_unscored") in expected
    assert described(migrated) == expected


def migrate_with(home, monkeypatch, step):
    """As if a later release had brought `step`."""

    def run(config, _):
        step(Operations(MigrationContext.configure(config.attributes["connection"])))

    with home.database.write() as session, monkeypatch.context() as later:
        later.setattr(command, "upgrade", run)
        later.setattr(schema, "REVISIONS", [*schema.REVISIONS, "later"])
        schema.upgrade(session.connection())


def checks_foreign_keys(home):
    with home.database.read() as session:
        return session.connection().exec_driver_sql("PRAGMA foreign_keys").scalar()


def test_rebuilding_a_table_on_sqlite_keeps_the_rows_that_refer_to_it(sqlite_home, monkeypatch):
    def rebuild(op):
        with op.batch_alter_table("patients", recreate="always"):
            pass

    add_capture(sqlite_home)
    before = every_row(sqlite_home)
    migrate_with(sqlite_home, monkeypatch, rebuild)
    assert before["results"]
    assert every_row(sqlite_home) == before
    assert checks_foreign_keys(sqlite_home)


def test_a_migration_that_would_leave_orphans_is_undone(sqlite_home, monkeypatch):
    add_capture(sqlite_home)
    before = every_row(sqlite_home)
    with pytest.raises(LentigoError, match="would lack their patients"):
        migrate_with(sqlite_home, monkeypatch, lambda op: op.execute("DELETE FROM patients"))
    assert every_row(sqlite_home) == before
    assert checks_foreign_keys(sqlite_home)
