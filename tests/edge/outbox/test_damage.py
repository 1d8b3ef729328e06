"""Power cuts and failing cards."""

import random
import shutil
import sqlite3
from contextlib import closing

import pytest

from lentigo_edge.outbox import entries, rescue
from lentigo_edge.outbox.database import FILE_NAME, Outbox
from lentigo_edge.outbox.entries import State
from lentigo_shared import wire
from lentigo_shared.findings import Findings
from lentigo_shared.topics import Kind
from tests.support.outbox import CLINIC, drain, keep, listed

PAGE = 4096


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    """The bytes of an outbox, and its captures. The first is withdrawn; the second has consent."""
    path, draw = tmp_path_factory.mktemp("filled") / FILE_NAME, random.Random(0)
    with closing(Outbox(path)) as outbox:
        kept = [
            keep(outbox, findings=Findings("0" * 16, draw.randbytes(768), 1.0), consent=index == 1)
            for index in range(40)
        ]
        with outbox.write() as db:
            entries.withdraw(db, CLINIC, kept[0].id)
    with closing(sqlite3.connect(path)) as db:
        roots = dict(db.execute("SELECT name, rootpage FROM sqlite_schema"))
    return path.read_bytes(), kept, roots


def mended(folder, content):
    """What the outbox lists and sends after a start on that file."""
    folder.mkdir(exist_ok=True)
    (path := folder / FILE_NAME).write_bytes(content)
    rescue.mend(path)
    assert rescue.is_sound(path)
    with closing(Outbox(path)) as outbox:
        return listed(outbox), drain(outbox)


def overwritten(content, at, noise):
    return content[:at] + noise + content[at + len(noise) :]


def test_each_commit_is_synced_to_disk(outbox):
    with outbox.read() as db:
        assert db.execute("PRAGMA synchronous").fetchone() == (2,)


def test_a_power_cut_in_a_write_costs_only_the_capture_that_was_not_accepted(outbox, tmp_path):
    log = outbox.path.with_name(f"{FILE_NAME}-wal")
    accepted, synced = keep(outbox), log.stat().st_size
    keep(outbox, picture=bytes(20_000))
    for length in range(synced, log.stat().st_size, 9000):
        (folder := tmp_path / str(length)).mkdir()
        (folder / log.name).write_bytes(log.read_bytes()[:length])
        shutil.copy(outbox.path, folder)
        shown, sent = mended(folder, outbox.path.read_bytes())
        assert list(shown) == [accepted.id]
        assert [message.payload for message in sent] == [wire.encode(accepted)]


@pytest.mark.parametrize("table", [None, "messages", "entries", "messages_waiting"])
def test_nothing_is_lost_with_the_first_page_of_the_file_or_of_a_table(filled, tmp_path, table):
    content, kept, roots = filled
    damaged = overwritten(content, (roots.get(table, 1) - 1) * PAGE, b"\xff" * PAGE)
    shown, sent = mended(tmp_path, damaged)

    captures = {message.payload for message in sent if message.kind == Kind.CAPTURE}
    assert captures == set(map(wire.encode, kept))
    assert set(shown) == {capture.id for capture in kept}
    assert shown[kept[0].id].state is State.WITHDRAWN
    kinds = [message.kind for message in sent]
    assert (kinds.count(Kind.WITHDRAWAL), kinds.count(Kind.PICTURE)) == (1, 1 if table else 0)
    assert [file.read_bytes() for file in tmp_path.glob("outbox-damaged-*.sqlite")] == [damaged]


def test_a_capture_whose_page_is_gone_is_shown_to_the_nurse_as_lost(filled, tmp_path):
    content, kept, _ = filled
    page = content.index(kept[20].findings.features) // PAGE
    shown, sent = mended(tmp_path, overwritten(content, page * PAGE, bytes(PAGE)))

    payloads = {message.payload for message in sent}
    missing = {capture.id for capture in kept if wire.encode(capture) not in payloads}
    assert kept[20].id in missing
    assert len(missing) <= 4
    assert {capture for capture, entry in shown.items() if entry.refusal == rescue.LOST} == missing


@pytest.mark.parametrize("seed", range(10))
def test_whatever_the_damage_the_agent_starts_and_sends_every_message_that_is_whole(
    filled, tmp_path, seed
):
    (content, kept, _), draw = filled, random.Random(seed)
    for _ in range(3):
        at = draw.randrange(len(content) // 512) * 512
        content = overwritten(content, at, draw.randbytes(512))
    if seed % 3 == 0:
        content = content[: draw.randrange(len(content))]
    shown, sent = mended(tmp_path, content)

    # With the values that stand before it in its row.
    rows = {
        capture.id: wire.digest(payload := wire.encode(capture))
        + f"{capture.id.hex}{CLINIC.hex}capturewaiting".encode()
        + payload
        for capture in kept
    }
    whole = [capture for capture in kept if rows[capture.id] in content]
    assert set(map(wire.encode, whole)) <= {message.payload for message in sent}
    assert {capture.id for capture in whole} <= set(shown)
