"""The migrations build exactly the tables that the code declares."""

import pytest
from sqlalchemy import inspect

from lentigo_cloud.store.database import Database
from lentigo_cloud.store.tables.base import Table


@pytest.fixture(params=["sqlite", "postgresql"])
def new_database(request, tmp_path, postgresql):
    return lambda name: Database(
        tmp_path / name if request.param == "sqlite" else postgresql.new_database()
    )


def described(database):
    """As the database tells it. Alembic's own comparison overlooks checks and partial indexes."""
    with database.read() as session:
        connection, found = session.connection(), {}
        inspector = inspect(connection)
        for table in set(inspector.get_table_names()) - {"alembic_version"}:
            for column in inspector.get_columns(table):
                found[table, column["name"]] = column | {"type": repr(column["type"])}
            found[table, "key"] = inspector.get_pk_constraint(table)
            for part in ("foreign_keys", "unique_constraints", "check_constraints", "indexes"):
                for each in getattr(inspector, f"get_{part}")(table):
                    options = {k: str(v) for k, v in each.get("dialect_options", {}).items()}
                    found[table, part, each["name"]] = each | {"dialect_options": options}
        if connection.dialect.name == "sqlite":
            never_reused = "SELECT name FROM sqlite_master WHERE sql LIKE '%AUTOINCREMENT%'"
            found["autoincrement"] = set(connection.exec_driver_sql(never_reused).scalars())
    database.engine.dispose()
    return found


def test_the_migrations_build_the_declared_tables(new_database):
    migrated, declared = new_database("migrated"), new_database("declared")
    migrated.migrate()
    with declared.write() as session:
        Table.metadata.create_all(session.connection())

    expected = described(declared)
    assert ("captures", "indexes", "captures_unscored") in expected
    assert described(migrated) == expected
