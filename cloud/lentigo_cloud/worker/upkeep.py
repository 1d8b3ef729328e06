"""Jobs that every worker repeats. Each is safe to run in several workers at once."""

import logging
import threading
import time
from collections.abc import Callable

from lentigo_cloud.cases.erasure import finish_erasures
from lentigo_cloud.fleet.drift import watch_drift
from lentigo_cloud.home import Home
from lentigo_cloud.webhooks.delivery import notify
from lentigo_cloud.worker.sweep import sweep, tidy_queue
from lentigo_shared.errors import LentigoError

JOBS: list[tuple[Callable[[Home], object], float]] = [
    (sweep, 2),
    (tidy_queue, 30),
    (watch_drift, 600),
    (notify, 1),
    (finish_erasures, 60),
]
"""Each job, with the seconds between its runs."""

log = logging.getLogger(__name__)


def start_upkeep(home: Home) -> None:
    """A thread for each job, so that a slow one holds up no other."""
    for job, seconds in JOBS:
        threading.Thread(target=_repeat, args=(home, job, seconds), daemon=True).start()


def _repeat(home: Home, job: Callable[[Home], object], seconds: float) -> None:
    while True:
        time.sleep(seconds)
        try:
            job(home)
        except LentigoError as error:
            log.error("%s: %s", job.__name__, error)
        except Exception:
            log.exception("%s failed", job.__name__)
