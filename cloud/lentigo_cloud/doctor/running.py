"""Checks that each running part answers."""

import ssl
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

import httpx
from sqlalchemy import func, select

from lentigo_cloud.broker.access import PROBE, endpoint
from lentigo_cloud.cases.unscored import LATE_AFTER
from lentigo_cloud.home import Home
from lentigo_cloud.pki.authority import trust_file
from lentigo_cloud.store.tables.base import now
from lentigo_cloud.store.tables.records import Capture
from lentigo_cloud.worker.queue import TaskQueue
from lentigo_shared import doctor, topics
from lentigo_shared.doctor import FaultError, comes_true, mended_by
from lentigo_shared.errors import LentigoError, first_line
from lentigo_shared.link import Link
from lentigo_shared.ports import reachable


def _start(part: str) -> str:
    return f"Start `lentigo-cloud {part}`, or its unit or container. If it runs, read its log."


@mended_by(_start("broker"))
def check_broker(home: Home) -> str:
    with _link(home, lambda: None):
        return f"It answers ({home.settings.broker})."


@mended_by(_start("ingest"))
def check_ingest(home: Home) -> str:
    answered = threading.Event()
    with _link(home, answered.set) as link:
        probe = partial(link.publish, topics.up(PROBE, "ping"), b"")
        if not comes_true(lambda: probe() and answered.wait(1)):
            raise LentigoError("Nothing takes in what devices send.")
    return "It answers through the broker."


@mended_by("Start Redis, and check queue_url. No capture is lost meanwhile.")
def check_queue(home: Home) -> str:
    with TaskQueue(home) as queue:
        return f"It answers, and holds {queue.length():,} tasks."


@mended_by(_start("worker"))
def check_workers(home: Home) -> str:
    with TaskQueue(home) as queue:
        if not queue.length():
            # No capture has this id.
            queue.submit([0])
        waiting = queue.length()
        if waiting and not comes_true(lambda: queue.length() < waiting):
            raise LentigoError("No worker takes tasks, or too few do.")
    with home.database.read() as session:
        oldest = select(func.min(Capture.received_at)).where(Capture.result_id.is_(None))
        wait = now() - (session.scalar(oldest) or now())
    if wait > LATE_AFTER:
        cause = f"A capture has had no result for {wait.total_seconds() / 60:,.0f} minutes."
        fix = "Add workers, and look on the fleet page for a device with an unknown model."
        raise FaultError(cause, fix=fix)
    return "They take tasks, and no capture is overdue."


@mended_by(_start("api"))
def check_api(home: Home) -> str:
    settings = home.settings
    # Asked on this machine, but under the name that devices know it by.
    url = httpx.URL(settings.api_url).copy_with(host=reachable(settings.listen), path="/healthz")
    tls = ssl.create_default_context(cafile=trust_file(home))
    try:
        with httpx.Client(verify=tls, trust_env=False, timeout=doctor.PATIENCE_SECONDS) as client:
            client.get(url, extensions={"sni_hostname": settings.public_host}).raise_for_status()
    except httpx.HTTPError as error:
        cause = f"It does not answer on port {settings.api_port}: {first_line(error)}"
        raise LentigoError(cause) from error
    return f"It answers at {settings.api_url}."


@contextmanager
def _link(home: Home, on_answer: Callable[[], None]) -> Iterator[Link]:
    link = Link(
        partial(endpoint, home, PROBE),
        subscription=topics.down(PROBE),
        on_message=lambda *_: on_answer(),
    )
    untried = link.fault
    link.start()
    try:
        comes_true(lambda: link.fault != untried)
        if link.fault:
            raise LentigoError(f"The link is down: {link.fault}")
        yield link
    finally:
        link.stop()
