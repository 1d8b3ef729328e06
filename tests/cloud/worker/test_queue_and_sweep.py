"""The queue may lose or repeat any task, on SQLite and on Redis."""

import gc
import sqlite3
from contextlib import closing
from datetime import timedelta

import pytest
from sqlalchemy import func, select, update

from lentigo_cloud.store.tables.base import now
from lentigo_cloud.store.tables.delivery import Change
from lentigo_cloud.store.tables.records import Capture, Result
from lentigo_cloud.worker.queue import QUEUE, TaskQueue, lasting_queue
from lentigo_cloud.worker.scoring import score_batch
from lentigo_cloud.worker.sweep import LONG_QUEUE, MOST_TASKS, sweep, tidy_queue
from lentigo_lab.stack import servers
from lentigo_lab.stack.local import new_cloud
from lentigo_shared.bundle import Bundle
from lentigo_shared.findings import Findings
from lentigo_shared.ports import is_listening
from tests.support.records import FINDINGS, add_device, capture_message, deliver
from tests.support.stack import eventually
from tests.support.triggers import failing_inserts


@pytest.fixture(params=["sqlite", "redis"])
def queued_home(request, tmp_path):
    if request.param == "sqlite":
        yield request.getfixturevalue("sqlite_home")
        return
    with servers.redis() as redis:
        eventually(lambda: is_listening(servers.LOOPBACK, int(redis.url.rpartition(":")[2])))
        home = new_cloud(tmp_path / "cloud", queue_url=redis.url)
        yield home
        home.database.engine.dispose()


def store(home, count, *, age=60, findings=None):
    """Row ids of new captures that have waited for `age` seconds, and that no task names."""
    manifest = Bundle.open().manifest
    findings = findings or Findings(manifest.extractor, b"\1" * manifest.feature_count, 0.01)
    sent = [capture_message(findings=findings) for _ in range(count)]
    deliver(home, add_device(home), *sent)
    with home.database.write() as session:
        aged = update(Capture).values(received_at=now() - timedelta(seconds=age))
        aged = aged.where(Capture.uid.in_([each.id for each in sent])).returning(Capture.id)
        return sorted(session.scalars(aged))


def take_tasks(home):
    with TaskQueue(home) as queue, queue.app.connection_for_read() as connection:
        channel = connection.default_channel
        messages = iter(lambda: channel.basic_get(QUEUE, no_ack=True), None)
        return [sorted(message.decode()[0][0]) for message in messages]


def count(home, table):
    with home.database.read() as session:
        return session.scalar(select(func.count()).select_from(table))


def test_the_sweep_queues_what_was_lost_and_can_be_scored(queued_home):
    home = queued_home
    scored, lost = store(home, 2), store(home, 3)
    store(home, 1, age=-600)
    store(home, 1, findings=FINDINGS)
    score_batch(home, scored)
    sweep(home)
    assert take_tasks(home) == [lost]


def test_the_sweep_adds_nothing_to_a_busy_queue_and_packs_a_long_one(queued_home):
    home = queued_home
    waiting = store(home, LONG_QUEUE + 1)
    with TaskQueue(home) as queue:
        for capture_id in waiting[:MOST_TASKS]:
            queue.submit([capture_id])
        sweep(home)
        assert queue.length() == MOST_TASKS
        for capture_id in waiting[MOST_TASKS:]:
            queue.submit([capture_id])
    sweep(home)
    assert take_tasks(home) == [waiting]


def test_a_task_that_is_delivered_again_changes_nothing(home):
    ids = store(home, 3)
    [(_, reply)] = score_batch(home, ids)
    assert len(reply.outcomes) == 3
    assert score_batch(home, ids) == []
    assert count(home, Result) == count(home, Change) == 3


def test_a_capture_that_cannot_be_scored_holds_up_no_other(home):
    ids = store(home, 5)
    with failing_inserts(home, "results", where=f"NEW.capture_id = {ids[1]}"):
        assert sum(len(reply.outcomes) for _, reply in score_batch(home, ids)) == 4
    sweep(home)
    assert take_tasks(home) == [[ids[1]]]


def test_the_sqlite_queue_is_polled_often_and_keeps_no_delivered_task(sqlite_home):
    with TaskQueue(sqlite_home) as queue:
        queue.submit([1])
        assert take_tasks(sqlite_home) == [[1]]
        queue.submit([2])
        assert queue.app.connection_for_read().transport.polling_interval < 0.1
    tidy_queue(sqlite_home)
    with closing(sqlite3.connect(sqlite_home.path / "queue.sqlite")) as db:
        assert db.execute("SELECT count(*) FROM kombu_message").fetchone() == (1,)
    assert take_tasks(sqlite_home) == [[2]]


def test_another_programs_celery_variables_do_not_divert_the_tasks(sqlite_home, monkeypatch):
    for name in ("CELERY_BROKER_URL", "CELERY_BROKER_WRITE_URL"):
        monkeypatch.setenv(name, "memory://")
    with TaskQueue(sqlite_home) as queue:
        queue.submit([7])
    with closing(sqlite3.connect(sqlite_home.path / "queue.sqlite")) as db:
        assert db.execute("SELECT count(*) FROM kombu_message").fetchone() == (1,)


def test_a_sweep_that_repeats_for_ever_leaks_nothing(queued_home):
    store(queued_home, 1)

    def objects_after(sweeps):
        """Without the collector, which would hide a connection that is never given back."""
        gc.disable()
        try:
            for _ in range(sweeps):
                sweep(queued_home)
                lasting_queue(queued_home).purge()
        finally:
            gc.enable()
        gc.collect()
        return len(gc.get_objects())

    before = objects_after(5)
    assert objects_after(40) - before < 400
