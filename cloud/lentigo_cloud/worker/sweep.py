"""Queues stored captures again whose task was lost with a worker, an ingest process or Redis."""

import logging
from collections import defaultdict
from datetime import timedelta

from sqlalchemy import select

from lentigo_cloud.fleet.models import scorer, serving
from lentigo_cloud.home import Home
from lentigo_cloud.store.tables.base import now
from lentigo_cloud.store.tables.records import Capture
from lentigo_cloud.worker.queue import TASK_SIZE, lasting_queue

PATIENCE = timedelta(seconds=3)
MOST_TASKS = 10
LONG_QUEUE = 50

log = logging.getLogger(__name__)


def sweep(home: Home) -> None:
    if not (lost := _unscored(home, older_than=PATIENCE)):
        return
    queue = lasting_queue(home)
    if (length := queue.length()) > LONG_QUEUE:
        # Small tasks pile up while no worker runs, and new captures would wait behind them all.
        queue.purge()
        lost = _unscored(home, older_than=timedelta(0))
    elif length >= MOST_TASKS:
        # They are late, not lost, and more tasks would only make them later.
        return
    # Apart, so that a model that cannot be loaded holds up only its own captures.
    for capture_ids in lost.values():
        log.info("Queueing %d unscored captures again", len(capture_ids))
        queue.submit(capture_ids)


def tidy_queue(home: Home) -> None:
    lasting_queue(home).tidy()


def _unscored(home: Home, *, older_than: timedelta) -> dict[str, list[int]]:
    """By model, newest first: a patient may be waiting, and what keeps failing sinks to the end."""
    found = defaultdict(list)
    with home.database.read() as session:
        models = serving(session)
        for model, capture_id in session.execute(
            select(scorer(models), Capture.id)
            .where(Capture.result_id.is_(None), Capture.received_at <= now() - older_than)
            .where(Capture.extractor.in_(models))
            .order_by(Capture.received_at.desc())
            .limit(MOST_TASKS * TASK_SIZE)
        ):
            found[model].append(capture_id)
    return found
