"""The database's work for a request, counted and not timed, in a clinic with many captures.

CAPTURES=1000000 sets the size, and `pytest -s` prints the counts.
"""

import os
from contextlib import contextmanager

from sqlalchemy import event

from lentigo_cloud.cases import worklist
from lentigo_cloud.web.app import create_app
from lentigo_cloud.web.paging import write_place
from lentigo_lab.benchmarks.filling import fill
from tests.support.practice import Practice

CAPTURES = int(os.environ.get("CAPTURES", 30_000))
SMALL = CAPTURES < 1_000_000
# Less than one pass over the captures, or over their patients.
MOST = {"postgresql": CAPTURES // 10, "sqlite": CAPTURES}


def rows_read(plan):
    own = plan["Actual Rows"] + plan.get("Rows Removed by Filter", 0)
    scanned = own * plan["Actual Loops"] if "Scan" in plan["Node Type"] else 0
    return scanned + sum(map(rows_read, plan.get("Plans", ())))


@contextmanager
def counting(engine):
    """Rows scanned on PostgreSQL, and steps of the virtual machine on SQLite."""
    work = []

    def count(connection, cursor, statement, parameters, *_):
        if engine.name == "sqlite":
            cursor.connection.set_progress_handler(lambda: work.append(10), 10)
        elif statement.startswith("SELECT"):
            if SMALL:
                # It rightly scans small tables. This shows what it does once they are large.
                cursor.execute("SET LOCAL enable_seqscan = off; SET LOCAL enable_mergejoin = off")
            explain = f"EXPLAIN (ANALYZE, TIMING false, FORMAT JSON) {statement}"
            [[explained]] = cursor.execute(explain, parameters).fetchone()
            work.append(rows_read(explained["Plan"]))

    event.listen(engine, "before_cursor_execute", count)
    yield work
    event.remove(engine, "before_cursor_execute", count)


def test_no_list_reads_more_as_the_clinic_grows(home, monkeypatch):
    if SMALL:
        monkeypatch.setattr(worklist, "COUNT_UP_TO", 200)
        monkeypatch.setattr(worklist, "SEARCHED_PATIENTS", 50)
    clinic, engine = Practice(create_app(home)), home.database.engine
    photo, rare = clinic.photo(), clinic.add_device("Seldom used")
    fill(home, photo, CAPTURES, rare_device=rare.id)
    epoch = clinic.get("/changes")["cursor"].partition("-")[0]
    paths = [
        "/api/v1/patients/N20000/results",
        "/api/v1/patients/N20000/lesions",
        f"/api/v1/captures/{photo.uid}",
        "/api/v1/patients",
        "/api/v1/patients?q=n2",
        clinic.get("/patients", q="n3")["next"],
        f"/api/v1/patients?q=n&after={write_place('n9')}",
        f"/api/v1/changes?after={epoch}-{CAPTURES // 2}",
        f"/fhir/DiagnosticReport?_after={write_place(CAPTURES // 2)}",
        f"/fhir/Media?_after={write_place(CAPTURES // 2)}",
        "/api/v1/exports/results.csv?since=2023-12-01&until=2023-12-31",
        "/api/v1/clinic",
        "/metrics",
        "/worklist",
        "/worklist?view=overdue",
        "/worklist?view=cannot_assess",
        "/worklist?q=n2",
        "/worklist?q=n20000",
        "/worklist?q=n2&view=low_risk",
        "/worklist?q=n2&view=urgent",
        f"/worklist?device={rare.id}",
        f"/worklist?device={clinic.device.id}",
        f"/worklist?device={clinic.device.id}&q=n2",
        clinic.get("/worklist", view="low_risk", limit=500)["next"].replace("=500", "=50"),
    ]
    counts = {}
    for path in paths:
        with counting(engine) as work:
            assert clinic.api.get(path).status_code == 200
        counts[path] = sum(work)
        print(f"{engine.name} {counts[path]:>9,} {path[:70]}")
    assert {path: n for path, n in counts.items() if not 0 < n < MOST[engine.name]} == {}
