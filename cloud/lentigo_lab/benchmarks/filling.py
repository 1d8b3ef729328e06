"""A clinic with very many captures, made by the database itself as copies of one."""

from sqlalchemy import text

from lentigo_cloud.home import Home
from lentigo_cloud.store.tables.records import Capture

FIRST = 100
"""Row ids of the copies start here. A patient's id is N and the row id of the first capture."""

_DIALECTS = {
    "sqlite": {
        "uuid": "printf('%032x', i)",
        "time": "datetime('2024-01-01', i || ' seconds') || '.000000'",
    },
    "postgresql": {
        "uuid": "lpad(to_hex(i), 32, '0')::uuid",
        "time": "timestamptz '2024-01-01Z' + i * interval '1 second'",
    },
}


def fill(home: Home, model: Capture, count: int, *, rare_device: str) -> None:
    """Four captures to a patient. A third still wait, and few of those are urgent."""
    dialect = home.database.engine.name
    uuid, time = _DIALECTS[dialect].values()
    lane = "CASE WHEN i % 997 = 0 THEN 0 WHEN i % 30 = 0 THEN 2 WHEN i % 3 = 0 THEN 4 END"
    device = f"CASE WHEN i % 4999 = 0 THEN '{rare_device}' ELSE device_id END"
    copies = {column.name: column.name for column in Capture.__table__.columns}
    copies |= {"id": "i", "uid": uuid, "visit": uuid, "patient_id": "i / 4", "lesion_id": "i / 2"}
    copies |= {"result_id": "i", "lane": lane, "device_id": device}
    copies |= {"seen_at": time, "listed_at": time}
    answer = "model, scored_at, triage, label, probabilities"
    statements = [
        "patients (id, clinic_id, identifier, key)"
        f" SELECT i / 4, {model.clinic_id}, 'N' || i, 'n' || i FROM numbers WHERE i % 4 = 0",
        "lesions (id, uid, patient_id, site)"
        f" SELECT i / 2, {uuid}, i / 4, 'back' FROM numbers WHERE i % 2 = 0",
        f"captures ({', '.join(copies)}) SELECT {', '.join(copies.values())}"
        f" FROM numbers, (SELECT * FROM captures WHERE id = {model.id}) model",
        f"results (id, capture_id, {answer}) SELECT i, i, {answer}"
        f" FROM numbers, (SELECT * FROM results WHERE id = {model.result_id}) model",
        "changes (clinic_id, number, kind, capture_uid, device_id, at)"
        f" SELECT {model.clinic_id}, i, 'result', {uuid}, '{model.device_id}', {time} FROM numbers",
    ]
    last = FIRST + count - 1
    numbers = f"SELECT {FIRST} UNION ALL SELECT i + 1 FROM numbers WHERE i < {last}"
    with home.database.write() as session:
        if dialect == "postgresql":
            # Checking the foreign keys would take longer than all the rest.
            session.execute(text("SET LOCAL session_replication_role = replica"))
        for insert in statements:
            session.execute(text(f"WITH RECURSIVE numbers(i) AS ({numbers}) INSERT INTO {insert}"))
        session.execute(text(f"UPDATE clinics SET last_change = {last}"))
        if dialect == "postgresql":
            # Autovacuum does this in time. Nothing does it for SQLite.
            session.execute(text("ANALYZE"))
