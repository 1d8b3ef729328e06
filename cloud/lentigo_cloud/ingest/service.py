"""The ingest process."""

import gc
import logging
import threading
from queue import SimpleQueue

from lentigo_cloud.broker.access import PROBE, endpoint, ingest_subscription
from lentigo_cloud.fleet.outcomes import send
from lentigo_cloud.home import Home
from lentigo_cloud.ingest.batch import take_in
from lentigo_cloud.ingest.inbox import Envelope, Inbox
from lentigo_cloud.worker.queue import TaskQueue
from lentigo_shared import topics
from lentigo_shared.errors import UnavailableError
from lentigo_shared.link import Link

BATCH = 500

log = logging.getLogger(__name__)


def serve(home: Home, stop: threading.Event) -> None:
    inbox = Inbox()
    link = Link(
        lambda: endpoint(home, "ingest"),
        subscription=ingest_subscription(home),
        on_message=lambda topic, payload: inbox.put(Envelope(*topics.sender(topic), payload)),
    )
    stored: SimpleQueue[list[int]] = SimpleQueue()
    # On its own thread, so that a queue that hangs delays no receipt.
    threading.Thread(target=_queue_tasks, args=(TaskQueue(home), stored), daemon=True).start()
    # Otherwise the collector walks all that was imported, again and again.
    gc.freeze()
    link.start()
    while not stop.is_set():
        if not (batch := inbox.take(BATCH, timeout=0.25)):
            continue
        if any(envelope.device == PROBE for envelope in batch):
            link.publish(topics.down(PROBE), b"")
        try:
            done = take_in(home, batch)
        except UnavailableError as error:
            log.error(
                "No receipt for %d messages, which devices will resend. %s", len(batch), error
            )
            stop.wait(1)
            continue
        if done.to_score:
            stored.put(done.to_score)
        send(link, done.post)
    link.stop()


def _queue_tasks(queue: TaskQueue, stored: SimpleQueue[list[int]]) -> None:
    while True:
        ids = stored.get()
        while not stored.empty():
            ids += stored.get()
        try:
            queue.submit(ids)
        except UnavailableError as error:
            log.error("%d captures are left to the sweep. %s", len(ids), error)
