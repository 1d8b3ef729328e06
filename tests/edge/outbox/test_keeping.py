"""What the outbox keeps, in which order it sends, and when it lets go."""

import shutil
from types import SimpleNamespace
from uuid import UUID

import pytest

from lentigo_edge.outbox import entries, replies, retention, sending
from lentigo_edge.outbox.database import DAMAGED
from lentigo_edge.outbox.entries import State
from lentigo_shared import wire
from lentigo_shared.errors import UnavailableError
from lentigo_shared.messages import PART_BYTES, Capture, Outcome, Page, Receipt
from lentigo_shared.topics import Kind
from tests.support.outbox import CLINIC, DEVICE, drain, hear, keep, listed, next_messages


def prune(outbox, *, days):
    with outbox.write() as db:
        while retention.prune(db, now=1000 + days * retention.DAY, photo_days=30, lesion_days=730):
            pass


def picture(outbox, capture):
    with outbox.read() as db:
        return entries.picture(db, CLINIC, capture.id)


def test_the_newest_captures_go_first_and_pictures_last(outbox):
    kept = [keep(outbox, consent=True, picture=bytes(PART_BYTES + 1)) for _ in range(40)]
    assert len(next_messages(outbox)) == sending.WINDOW
    sent = drain(outbox)
    assert [wire.decode(message.payload, Capture) for message in sent[:40]] == kept[::-1]
    assert [message.kind for message in sent[40:]] == [Kind.PICTURE] * 80


def test_a_picture_without_consent_and_another_clinics_capture_are_never_sent(outbox):
    ours = keep(outbox)
    keep(outbox, clinic=UUID(int=2), consent=True)
    assert [message.payload for message in drain(outbox)] == [wire.encode(ours)]
    with outbox.read() as db:
        assert sending.backlog(db, CLINIC).other_clinics == 1


def test_a_refusal_is_shown_blocks_nothing_and_ends_when_the_capture_gets_in(outbox):
    capture = keep(outbox, consent=True)
    hear(outbox, receipts=(Receipt(next_messages(outbox)[0].digest, refusal="No."),))
    entry = listed(outbox)[capture.id]
    assert (entry.state, entry.refusal, next_messages(outbox)) == (State.REFUSED, "No.", [])

    hear(outbox, outcomes=(Outcome(capture.id, 1, patient="P-1", lesion=capture.lesion),))
    assert [message.kind for message in drain(outbox)] == [Kind.CAPTURE, Kind.PICTURE]
    assert listed(outbox)[capture.id].refusal is None


def test_the_cursor_never_steps_over_a_page_that_was_lost(outbox):
    for page, number in [(Page(0, 5), 5), (Page(9, 12), 5), (Page(0, 3), 5), (Page(5, 9), 9)]:
        hear(outbox, page=page)
        with outbox.read() as db:
            assert replies.cursor(db, DEVICE).number == number


def test_retention_ends_the_photo_and_then_the_entry_but_only_after_a_receipt(outbox):
    delivered = keep(outbox)
    drain(outbox)
    refused, picture_waits = keep(outbox), keep(outbox, consent=True)
    accepting, refusing = (message.digest for message in next_messages(outbox))
    hear(outbox, receipts=(Receipt(accepting), Receipt(refusing, refusal="No.")))
    waiting = keep(outbox)

    prune(outbox, days=29)
    assert picture(outbox, delivered)
    prune(outbox, days=31)
    assert picture(outbox, delivered) is None
    assert delivered.id in listed(outbox)
    prune(outbox, days=100_000)
    assert set(listed(outbox)) == {refused.id, picture_waits.id, waiting.id}
    assert all(picture(outbox, each) for each in (refused, picture_waits, waiting))


def test_retention_also_ends_a_damaged_file_that_was_set_aside(outbox):
    (copy := outbox.path.with_name(f"{DAMAGED}0.sqlite")).touch()
    for days, kept in (29, [copy]), (31, []):
        now = copy.stat().st_mtime + days * retention.DAY
        retention.prune_copies(outbox, now=now, photo_days=30)
        assert outbox.damaged_copies() == kept


def test_after_a_restore_an_entry_whose_message_is_gone_does_not_wait_for_ever(outbox):
    old = keep(outbox)
    drain(outbox)
    prune(outbox, days=31)
    with outbox.write() as db:
        entries.withdraw(db, CLINIC, old.id)
    assert [message.kind for message in drain(outbox, epoch=2)] == [Kind.WITHDRAWAL]
    prune(outbox, days=731)
    assert listed(outbox) == {}


def test_a_full_disk_refuses_the_whole_capture_in_plain_words_and_spares_the_rest(outbox):
    earlier = keep(outbox)
    with outbox.read() as db:
        db.execute("PRAGMA max_page_count = 20")
    with pytest.raises(UnavailableError, match="disk is full: nothing was saved"):
        keep(outbox, picture=bytes(200_000))
    assert list(listed(outbox)) == [earlier.id]
    assert [message.payload for message in drain(outbox)] == [wire.encode(earlier)]

    with outbox.read() as db:
        db.execute("PRAGMA max_page_count = 1000")
    assert keep(outbox, picture=bytes(200_000)).id in listed(outbox)


def test_captures_leave_a_reserve_with_which_retention_makes_room_in_small_steps(
    outbox, monkeypatch
):
    for _ in range(retention.AT_ONCE + 2):
        keep(outbox, picture=bytes(50_000))
    nearly_full = SimpleNamespace(total=2**35, free=retention.RESERVE_BYTES - 100_000)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: nearly_full)
    with outbox.read() as db, pytest.raises(UnavailableError, match="disk is full"):
        retention.check_room(db, outbox.path.parent)

    drain(outbox)
    with outbox.write() as db:
        assert retention.prune(db, now=1e9, photo_days=1, lesion_days=1)
        assert db.execute("SELECT count(*) FROM pictures").fetchone() == (2,)
        retention.check_room(db, outbox.path.parent)
