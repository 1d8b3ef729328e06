"""Comparing two homes or databases."""

from sqlalchemy import inspect, select

from lentigo_cloud.store.tables.base import Table
from lentigo_cloud.store.tables.records import Capture, Patient


def every_row(home):
    """Each table, as the application reads it, less the restore's own traces."""
    with home.database.read() as session:
        tables = {
            table.name: session.execute(select(table).order_by(*table.primary_key)).all()
            for table in Table.metadata.sorted_tables
            if table.name != "deployment"
        }
    tables["audit_log"] = [row for row in tables["audit_log"] if row.action != "restore"]
    return tables


def every_file(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def patients_by_capture(home):
    with home.database.read() as session:
        return dict(session.execute(select(Capture.uid, Patient.identifier).join(Patient)).all())


def described(database):
    """Its tables, as it tells them. Alembic's comparison overlooks checks and partial indexes."""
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
