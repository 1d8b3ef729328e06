"""The worker process: a Celery worker with one task."""

import logging
import os
import socket

from celery import signals

from lentigo_cloud.broker.access import endpoint
from lentigo_cloud.fleet.models import keep_bundle
from lentigo_cloud.fleet.outcomes import send
from lentigo_cloud.home import Home
from lentigo_cloud.worker.queue import TASK, TaskQueue
from lentigo_cloud.worker.scoring import classifier, score
from lentigo_cloud.worker.upkeep import start_upkeep
from lentigo_shared.bundle import Bundle
from lentigo_shared.errors import UnavailableError
from lentigo_shared.link import Link

log = logging.getLogger(__name__)


def serve(home: Home) -> None:
    """Run until SIGTERM. The solo pool never forks: to use more cores, start more workers."""
    # An upgraded release can bring a new default bundle, which upgraded devices will use.
    default = Bundle.open()
    with home.database.write() as session:
        keep_bundle(home, session, default)
    classifier(home, default.manifest.version)

    link = Link(lambda: endpoint(home, "worker"))

    def score_captures(capture_ids: list[int]) -> None:
        try:
            with home.database.write() as session:
                post = score(home, session, capture_ids)
        except UnavailableError as error:
            log.error("%d captures are left to the sweep. %s", len(capture_ids), error)
        except Exception:
            # Celery's own report would quote the exception, and with it a patient's record.
            log.exception("Scoring failed")
        else:
            send(link, post)

    app = TaskQueue(home).app
    app.task(name=TASK)(score_captures)
    # With a receiver for this signal, Celery leaves our logging as it is.
    signals.setup_logging.connect(lambda **_: None, weak=False)
    link.start()
    start_upkeep(home)
    app.Worker(
        hostname=f"{os.getpid()}@{socket.gethostname()}",
        pool="solo",
        concurrency=1,
        quiet=True,
        # One process needs none of these, and they can leave a worker idle after Redis returns.
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    ).start()
    link.stop()
