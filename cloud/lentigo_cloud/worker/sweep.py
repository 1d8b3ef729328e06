"""Queues stored captures again whose task was lost with a worker, an ingest process or Redis."""

import logging
from datetime import timedelta

from sqlalchemy import select

from lentigo_cloud.fleet.models import serving
from lentigo_cloud.home import Home
from lentigo_cloud.store.tables.base import now
from lentigo_cloud.store.tables.records import Capture
from lentigo_cloud.worker.queue import TASK_SIZE, TaskQueue

PATIENCE = timedelta(seconds=3)
MOST_TASKS = 10

log = logging.getLogger(__name__)


def sweep(home: Home) -> None:
    with home.database.read() as session:
        lost = session.scalars(
            select(Capture.id)
            .where(Capture.result_id.is_(None), Capture.received_at < now() - PATIENCE)
            .where(Capture.extractor.in_(serving(session)))
            .order_by(Capture.received_at)
            .limit(MOST_TASKS * TASK_SIZE)
        ).all()
    if not lost:
        return
    with TaskQueue(home) as queue:
        # Behind a long queue they are late, not lost, and more tasks would only make them later.
        if queue.length() < MOST_TASKS:
            log.info("Queueing %d unscored captures again", len(lost))
            queue.submit(lost)


def tidy_queue(home: Home) -> None:
    with TaskQueue(home) as queue:
        queue.tidy()
