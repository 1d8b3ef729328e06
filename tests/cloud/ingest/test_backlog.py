"""A backlog on PostgreSQL: what a batch reads, and whom it waits for. Nothing is timed."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from secrets import token_hex

import pytest
from sqlalchemy import event, select, text

from lentigo_cloud.cases.changes import lock_arrivals, lock_clinic
from lentigo_cloud.ingest.batch import take_in
from lentigo_cloud.ingest.inbox import Envelope
from lentigo_cloud.store.tables.delivery import Change
from lentigo_cloud.store.tables.records import Capture
from lentigo_cloud.worker.scoring import score, score_batch
from lentigo_shared import wire
from lentigo_shared.bundle import Bundle
from lentigo_shared.findings import Findings
from lentigo_shared.messages import Withdrawal
from tests.support.records import add_device, capture_message, deliver
from tests.support.stack import eventually

ROWS_READ = """SELECT sum(pg_stat_get_xact_tuples_returned(oid))
FROM pg_class WHERE relnamespace = 'public'::regnamespace"""


def store(home, device, count):
    """The row ids of so many new patients' captures."""
    manifest = Bundle.open().manifest
    findings = Findings(manifest.extractor, bytes(manifest.feature_count), 0.1)
    messages = [capture_message(findings=findings, patient=token_hex(6)) for _ in range(count)]
    batch = [Envelope(device.id, "capture", wire.encode(each)) for each in messages]
    return take_in(home, batch).to_score


@contextmanager
def counting_rows(engine):
    """By the server's own count, since EXPLAIN would make a new plan."""
    counts = []

    def count(connection):
        counts.append(connection.connection.execute(ROWS_READ).fetchone()[0])

    for moment in ("begin", "commit"):
        event.listen(engine, moment, count)
    yield lambda: sum(counts[1::2]) - sum(counts[::2])
    for moment in ("begin", "commit"):
        event.remove(engine, moment, count)


def is_anyone_waiting(home):
    with home.database.read() as session:
        return session.scalar(text("SELECT count(*) FROM pg_locks WHERE NOT granted"))


@pytest.mark.parametrize("analysed", [False, True])
def test_plans_kept_from_a_young_database_never_walk_a_grown_one(postgresql_home, analysed):
    home, device = postgresql_home, add_device(postgresql_home)
    with home.database.write() as session:
        for table in ("patients", "lesions", "captures", "results", "changes"):
            session.execute(text(f"ALTER TABLE {table} SET (autovacuum_enabled = off)"))
    if analysed:
        # As few rows as autovacuum would analyse.
        score_batch(home, store(home, device, 50))
        with home.database.write() as session:
            session.execute(text("ANALYZE"))
    # psycopg prepares a statement after five runs, and PostgreSQL keeps a plan after five more.
    for count in [1] * 12 + [500]:
        score_batch(home, store(home, device, count))

    with counting_rows(home.database.engine) as rows_read:
        assert score_batch(home, store(home, device, 2))
    assert 0 < rows_read() < 250


def test_ingest_and_a_worker_never_wait_for_each_other(postgresql_home):
    home, device = postgresql_home, add_device(postgresql_home)
    first = store(home, device, 1)
    with ThreadPoolExecutor() as pool:
        with home.database.write() as session:
            score(home, session, first)
            second = pool.submit(store, home, device, 1).result(timeout=60)
        with home.database.write() as session:
            lock_arrivals(session, device.clinic_id)
            assert pool.submit(score_batch, home, second).result(timeout=60)


def test_both_wait_for_a_clinician(postgresql_home):
    home, device = postgresql_home, add_device(postgresql_home)
    stored = store(home, device, 1)
    for job in ((store, home, device, 1), (score_batch, home, stored)):
        with ThreadPoolExecutor() as pool, home.database.write() as session:
            lock_clinic(session, device.clinic_id)
            running = pool.submit(*job)
            eventually(lambda job=running: job.done() or is_anyone_waiting(home))
            assert not running.done()
        assert running.result()


def test_a_withdrawal_waits_for_the_worker_that_is_scoring_its_capture(postgresql_home):
    home, device = postgresql_home, add_device(postgresql_home)
    [row] = store(home, device, 1)
    with ThreadPoolExecutor() as pool, home.database.write() as session:
        score(home, session, [row])
        wish = Withdrawal(session.scalar(select(Capture.uid)))
        withdrawing = pool.submit(deliver, home, device, wish)
        eventually(lambda: withdrawing.done() or is_anyone_waiting(home))
    assert withdrawing.result()[0].receipts[0].refusal is None
    with home.database.read() as session:
        changes = session.execute(select(Change.number, Change.kind).order_by(Change.number))
        assert changes.all() == [(1, "result"), (2, "withdrawal")]
        assert session.scalar(select(Capture.lane)) is None
