"""Comparing a home with its restored copy."""

from sqlalchemy import select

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
