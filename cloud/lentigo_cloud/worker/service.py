"""The worker process: a Celery worker with one task."""

import gc
import logging
import os
import socket
import threading
from typing import Any

from celery.worker.consumer import Consumer

from lentigo_cloud.broker.access import endpoint
from lentigo_cloud.fleet.models import keep_bundle
from lentigo_cloud.fleet.outcomes import send
from lentigo_cloud.home import Home
from lentigo_cloud.worker.queue import TASK, TaskQueue
from lentigo_cloud.worker.scoring import classifier, score_batch
from lentigo_cloud.worker.upkeep import start_upkeep
from lentigo_shared.bundle import Bundle
from lentigo_shared.errors import LentigoError
from lentigo_shared.link import Link

RECONNECT_SECONDS = 1

log = logging.getLogger(__name__)


class _Consumer(Consumer):  # type: ignore[misc]
    def ensure_connected(self, conn: Any) -> Any:
        """Celery's own pauses grow to 30 s, which a worker would sit out after Redis is back."""
        return conn.ensure_connection(
            lambda error, _: log.error("The task queue is not available: %s", error),
            interval_start=RECONNECT_SECONDS,
            interval_step=0,
            interval_max=RECONNECT_SECONDS,
        )


def serve(home: Home, stop: threading.Event) -> None:
    """The solo pool never forks: to use more cores, start more workers."""
    # An upgraded release can bring a new default bundle, which upgraded devices will use.
    default = Bundle.open()
    with home.database.write() as session:
        keep_bundle(home, session, default)
    classifier(home, default.manifest.version)

    link = Link(lambda: endpoint(home, "worker"))

    def score_captures(capture_ids: list[int]) -> None:
        send(link, score_batch(home, capture_ids))

    app = TaskQueue(home).app
    app.task(name=TASK)(score_captures)
    worker = app.WorkController(
        hostname=f"{os.getpid()}@{socket.gethostname()}",
        pool="solo",
        concurrency=1,
        consumer_cls=_Consumer,
        # One process needs none of these, and they can leave a worker idle after Redis returns.
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    )
    # Otherwise the collector walks all that was imported, again and again.
    gc.freeze()
    link.start()
    start_upkeep(home)
    # It needs no orderly end: a task that is cut off changes nothing, and the sweep repeats it.
    working = threading.Thread(target=worker.start, name="celery", daemon=True)
    working.start()
    while not stop.wait(0.5):
        if not working.is_alive():
            raise LentigoError("Celery has stopped by itself; the log says why.")
    link.stop()
