"""What earns a receipt, on each database."""

from contextlib import contextmanager
from io import BytesIO
from uuid import uuid4

import pytest
from msgspec import structs
from PIL import Image
from sqlalchemy import event, select, text

from lentigo_cloud.ingest import desk
from lentigo_cloud.store.tables.delivery import RejectedMessage
from lentigo_cloud.store.tables.records import Capture, Picture
from lentigo_shared import wire
from lentigo_shared.bundle import Bundle
from lentigo_shared.errors import UnavailableError
from lentigo_shared.findings import Findings
from lentigo_shared.messages import PicturePart, Withdrawal
from tests.support.records import add_device, capture_message, deliver
from tests.support.triggers import failing_inserts


def refusals(replies):
    """For each message that got a receipt, by its digest."""
    return {each.digest: each.refusal for reply in replies for each in reply.receipts}


def name(message):
    return wire.digest(wire.encode(message))


def stored(home, column):
    with home.database.read() as session:
        return session.scalars(select(column)).all()


def jpeg():
    Image.effect_noise((64, 64), 50).save(file := BytesIO(), "JPEG")
    return file.getvalue()


def test_copies_are_stored_once_and_other_content_under_the_same_id_is_set_aside(home):
    device, capture = add_device(home), capture_message()
    other = structs.replace(capture, patient="P-2")
    for batch in ([capture, capture, other], [other, capture]):
        assert refusals(deliver(home, device, *batch)) == {
            name(capture): None,
            name(other): "Another capture with this id is already stored.",
        }
    assert stored(home, Capture.digest) == [name(capture)]
    assert stored(home, RejectedMessage.payload) == [wire.encode(other)]


def test_each_unusable_message_gets_its_reason_and_the_rest_of_the_batch_is_stored(home):
    device, good = add_device(home), capture_message()
    short = Findings(Bundle.open().manifest.extractor, b"\1\2", 1.0)
    bad = {
        "too short": ("capture", b""),
        "checksum is wrong": ("capture", wire.encode(good)[:-1]),
        "the limit is 65,536": ("capture", bytes(100_000)),
        "unknown field `capture`": ("capture", wire.encode(Withdrawal(good.id))),
        "no known kind": ("\x1b[2J", b"anything"),
        "invisible characters": ("capture", wire.encode(capture_message(patient="P\0-1"))),
        "at most 64 characters": ("capture", wire.encode(capture_message(patient="7" * 65))),
        "has 2 features": ("capture", wire.encode(capture_message(findings=short))),
    }
    told = refusals(deliver(home, device, *bad.values(), good))

    assert told[name(good)] is None
    for reason, (_, payload) in bad.items():
        assert reason in told[wire.digest(payload)]
    assert stored(home, Capture.uid) == [good.id]
    assert [kind.isprintable() for kind in stored(home, RejectedMessage.kind)] == [True] * len(bad)


def test_a_message_that_the_database_refuses_fails_alone(home):
    device, batch = add_device(home), [capture_message(sequence=number) for number in range(5)]
    with failing_inserts(home, "captures", where="NEW.sequence = 3"):
        told = refusals(deliver(home, device, *batch))
    assert [told[name(each)] is None for each in batch] == [True, True, True, False, True]
    assert sorted(stored(home, Capture.sequence)) == [0, 1, 2, 4]


def test_a_withdrawal_holds_if_it_arrives_first_and_only_from_the_captures_own_device(home):
    device, stranger = add_device(home), add_device(home)
    ours, spared = capture_message(), capture_message()
    assert refusals(deliver(home, device, Withdrawal(ours.id))) == {name(Withdrawal(ours.id)): None}
    deliver(home, stranger, Withdrawal(spared.id))
    deliver(home, device, ours, spared)
    with home.database.read() as session:
        withdrawn = select(Capture.uid).where(Capture.withdrawn_at.is_not(None))
        assert session.scalars(withdrawn).all() == [ours.id]


def test_a_picture_waits_for_its_capture_comes_in_any_order_and_needs_consent(home):
    device, picture = add_device(home), jpeg()
    capture, private = capture_message(consent=True), capture_message()
    parts = [
        PicturePart(capture.id, 1, 2, picture[99:]),
        PicturePart(capture.id, 0, 2, picture[:99]),
    ]
    assert deliver(home, device, *parts) == []

    deliver(home, device, capture, private, parts[0])
    assert set(refusals(deliver(home, device, *parts, *parts)).values()) == {None}
    unasked = PicturePart(private.id, 0, 1, picture)
    assert "no consent" in refusals(deliver(home, device, unasked))[name(unasked)]
    assert stored(home, Picture.jpeg) == [picture]
    assert stored(home, RejectedMessage.payload) == [b""]


def test_past_the_limit_of_set_aside_messages_a_device_keeps_its_own(sqlite_home, monkeypatch):
    monkeypatch.setattr(desk, "MAX_SET_ASIDE", 2)
    noise, good = [("capture", uuid4().bytes) for _ in range(5)], capture_message()
    told = refusals(deliver(sqlite_home, add_device(sqlite_home), *noise, good))
    assert set(told) == {wire.digest(noise[0][1]), wire.digest(noise[1][1]), name(good)}


def test_a_missing_bundle_delays_no_receipt(sqlite_home):
    manifest = Bundle.open().manifest
    (sqlite_home.bundles / manifest.version).rename(sqlite_home.path / "moved")
    capture = capture_message(findings=Findings(manifest.extractor, bytes(manifest.feature_count)))
    assert refusals(deliver(sqlite_home, add_device(sqlite_home), capture)) == {name(capture): None}


@contextmanager
def full_disk(home):
    def limit(connection, *_):
        connection.execute("PRAGMA max_page_count = 1")

    if home.settings.database_url:
        with failing_inserts(home, "captures", error="disk_full"):
            yield
    else:
        event.listen(home.database.engine, "checkout", limit)
        yield
        event.remove(home.database.engine, "checkout", limit)
        home.database.engine.dispose()


def test_a_full_disk_gives_no_receipt_and_no_refusal_and_the_resend_gets_in(home):
    device, batch = add_device(home), [capture_message() for _ in range(100)]
    with full_disk(home), pytest.raises(UnavailableError, match=r"disk.*full"):
        deliver(home, device, *batch)
    assert stored(home, Capture.id) == stored(home, RejectedMessage.id) == []
    assert refusals(deliver(home, device, *batch)) == dict.fromkeys(map(name, batch))


@pytest.mark.parametrize("error", ["read_only_sql_transaction", "undefined_column"])
def test_a_fault_of_the_database_itself_refuses_nothing(postgresql_home, error):
    home, device = postgresql_home, add_device(postgresql_home)
    with failing_inserts(home, "captures", error=error), pytest.raises(UnavailableError):
        deliver(home, device, capture_message())
    assert stored(home, RejectedMessage.id) == []


def test_a_commit_is_on_disk_before_its_receipt(home):
    on_postgresql = home.settings.database_url
    with home.database.write() as session:
        asked = "SHOW synchronous_commit" if on_postgresql else "PRAGMA synchronous"
        assert session.scalar(text(asked)) == ("on" if on_postgresql else 2)
