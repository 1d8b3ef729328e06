"""The migrations build exactly the tables that the code declares."""

import pytest

from lentigo_cloud.store.database import Database
from lentigo_cloud.store.tables.base import Table
from tests.support.backups import described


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
