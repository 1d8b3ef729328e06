"""An outbox on its own, with the test in the cloud's place."""

from uuid import UUID

from lentigo_edge.outbox import entries, replies, sending
from lentigo_shared.messages import Receipt, Reply
from tests.support.records import capture_message

CLINIC, DEVICE = UUID(int=1), "device"


def keep(outbox, *, picture=b"jpeg", clinic=CLINIC, **fields):
    capture = capture_message(**fields)
    with outbox.write() as db:
        entries.add(db, clinic, capture, picture)
    return capture


def hear(outbox, *, epoch=1, clock=1000.0, **content):
    with outbox.write() as db:
        replies.apply(db, CLINIC, DEVICE, Reply(epoch, clock, **content))


def next_messages(outbox):
    with outbox.read() as db:
        return sending.next_messages(db, CLINIC)


def drain(outbox, **reply):
    """Give a receipt for all that the outbox offers, and return it in the order offered."""
    sent = []
    while window := next_messages(outbox):
        assert not set(window) & set(sent), "a receipt did not end the sending"
        sent += window
        hear(outbox, receipts=tuple(Receipt(message.digest) for message in window), **reply)
    return sent


def listed(outbox):
    with outbox.read() as db:
        return {entry.capture.id: entry for entry in entries.latest(db, CLINIC, limit=-1)}
