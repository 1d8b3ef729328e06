"""Sends the outbox until the cloud's own receipts come back, and asks for what has changed."""

import logging
import random
import threading
import time
from collections import deque
from collections.abc import Callable
from typing import NamedTuple, Self

from lentigo_edge import health
from lentigo_edge.device import Device
from lentigo_edge.outbox import replies, rescue, retention, sending
from lentigo_shared import topics, wire
from lentigo_shared.errors import LentigoError
from lentigo_shared.link import Link
from lentigo_shared.messages import Gone, Receipt, Reply, Sync
from lentigo_shared.topics import Kind

POLL_SECONDS = 0.25
"""How soon a capture that another process added is noticed."""
FIRST_RESEND_SECONDS = 2.0
LONGEST_RESEND_SECONDS = 12.0
SYNC_SECONDS = 30.0
EAGER_SYNC_SECONDS = 3.0
UPKEEP_SECONDS = 3600.0

log = logging.getLogger(__name__)


class _Flight(NamedTuple):
    resend_at: float
    pause: float


class Uplink:
    def __init__(self, device: Device, link: Callable[..., Link] = Link) -> None:
        self.listeners: list[Callable[[Reply], None]] = []
        """Called on the uplink's thread with each reply, once the outbox has it."""
        self.fault: str | None = None
        """What keeps the device from doing its work, other than the link."""
        self.link = link(
            device.identity.endpoint,
            subscription=topics.down(device.identity.device),
            on_message=self._receive,
            on_change=device.stirred.set,
            on_failure=device.identity.hear_of_failure,
            will=(topics.up(device.identity.device, Kind.GONE), wire.encode(Gone())),
        )
        self._device = device
        self._arrived: deque[bytes] = deque(maxlen=1024)
        self._flights: dict[bytes, _Flight] = {}
        self._connection = 0
        self._synced_at = self._upkeep_at = -UPKEEP_SECONDS
        self._sync_answered = False
        self._cloud_silent = False
        self._stopping = False
        self._thread = threading.Thread(target=self._run, name="uplink", daemon=True)

    def __enter__(self) -> Self:
        self.link.start()
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping = True
        self._device.stirred.set()
        self._thread.join()
        self._publish(Kind.GONE, wire.encode(Gone()))
        self.link.stop()

    def sync_now(self) -> None:
        self._synced_at = -UPKEEP_SECONDS
        self._device.stirred.set()

    def _receive(self, topic: str, payload: bytes) -> None:
        self._arrived.append(payload)
        self._device.stirred.set()

    def _run(self) -> None:
        while not self._stopping:
            self._device.stirred.wait(POLL_SECONDS)
            self._device.stirred.clear()
            if self.link.connections != self._connection:
                self._connection = self.link.connections
                self._flights.clear()
                self._synced_at = -UPKEEP_SECONDS
            # One step's failure, such as a full disk, must not stop the others.
            for step in (self._take_replies, self._send, self._sync, self._keep_house):
                try:
                    step()
                except (LentigoError, OSError) as error:
                    if self.fault != str(error):
                        log.error("%s", error)
                    self.fault = str(error)
                except Exception:
                    log.exception("The uplink failed, and will try again")
                    time.sleep(1)

    def _take_replies(self) -> None:
        arrived = []
        while self._arrived:
            try:
                arrived.append(wire.decode(self._arrived.popleft(), Reply))
            except wire.MessageError as error:
                log.warning("Ignored a reply. %s", error)
        if not arrived:
            return
        identity, outbox = self._device.identity, self._device.outbox
        with outbox.write() as db:
            for reply in arrived:
                replies.apply(db, identity.clinic, identity.device, reply)
        self.fault = None
        if any(map(replies.removes_something, arrived)):
            outbox.purge()
        for reply in arrived:
            if reply.page:
                if self._cloud_silent:
                    # The cloud is back, so what went unanswered need not sit out its pause.
                    self._flights.clear()
                self._sync_answered, self._cloud_silent = True, False
                if reply.page.more:
                    self._synced_at = -UPKEEP_SECONDS
            for listener in self.listeners:
                listener(reply)

    def _send(self) -> None:
        if not self.link.connected:
            return
        with self._device.outbox.read() as db:
            messages = sending.next_messages(db, self._device.identity.clinic)
        # While the link is still carrying the first copy, a second would only slow it.
        now, busy, flights = time.monotonic(), self.link.busy, {}
        for message in messages:
            flight = self._flights.get(message.digest)
            if (flight is None or (now >= flight.resend_at and not busy)) and self._offer(message):
                pause = (
                    min(2 * flight.pause, LONGEST_RESEND_SECONDS)
                    if flight
                    else FIRST_RESEND_SECONDS
                )
                flight = _Flight(now + pause * random.uniform(0.75, 1.25), pause)
            if flight:
                flights[message.digest] = flight
        self._flights = flights

    def _offer(self, message: sending.Message) -> bool:
        if wire.digest(message.payload) == message.digest:
            return self._publish(message.kind, message.payload)
        # No receipt could ever name it, so it would hold its place in the window for good.
        with self._device.outbox.write() as db:
            damage = Receipt(message.digest, refusal=rescue.LOST)
            replies.note_receipt(db, damage, clock=0)
        return False

    def _sync(self) -> None:
        waited = time.monotonic() - self._synced_at
        if waited < EAGER_SYNC_SECONDS or not self.link.connected:
            return
        identity = self._device.identity
        with self._device.outbox.read() as db:
            eager = (
                not self._sync_answered
                or any(flight.pause > FIRST_RESEND_SECONDS for flight in self._flights.values())
                or sending.awaits_results(db, identity.clinic)
            )
            if waited < SYNC_SECONDS and (self.link.busy or not eager):
                return
            cursor = replies.cursor(db, identity.device)
        sync = Sync(cursor.epoch, cursor.number, health.report(self._device, fault=self.fault))
        if self._publish(Kind.SYNC, wire.encode(sync)):
            self._cloud_silent = not self._sync_answered
            self._synced_at, self._sync_answered = time.monotonic(), False

    def _keep_house(self) -> None:
        if not self._sync_answered or time.monotonic() - self._upkeep_at < UPKEEP_SECONDS:
            return
        self._upkeep_at = time.monotonic()
        device, photo_days = self._device, self._device.settings.keep_photos_days
        with device.outbox.write() as db:
            now = replies.cursor(db, device.identity.device).heard_at or 0
            more = retention.prune(
                db, now=now, photo_days=photo_days, lesion_days=device.settings.keep_lesions_days
            )
        retention.prune_copies(device.outbox, now=now, photo_days=photo_days)
        if more:
            self._upkeep_at = -UPKEEP_SECONDS
        device.identity.renew_if_due()

    def _publish(self, kind: Kind, payload: bytes) -> bool:
        return self.link.publish(topics.up(self._device.identity.device, kind), payload)
