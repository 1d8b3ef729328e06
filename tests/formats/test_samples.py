"""What earlier releases wrote still opens, and what a later one writes is refused by name."""

import io
import json
import shutil
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path
from uuid import UUID

import pytest
from PIL import Image
from sqlalchemy import select

from lentigo_cloud.backup import archive, journal
from lentigo_cloud.backup.restoring import restore
from lentigo_cloud.ingest.batch import SHAPES
from lentigo_cloud.model import Classifier
from lentigo_cloud.store.database import Database
from lentigo_cloud.store.schema import REVISIONS
from lentigo_cloud.store.tables.base import Table
from lentigo_cloud.store.tables.records import Capture, Picture
from lentigo_edge.outbox import database as outbox
from lentigo_edge.outbox import entries, sending
from lentigo_shared import bundle, messages, wire
from lentigo_shared.errors import LentigoError
from lentigo_shared.findings import Findings

SAMPLES = Path(__file__).with_name("samples")


def each(pattern):
    return pytest.mark.parametrize("sample", sorted(SAMPLES.glob(pattern)), ids=lambda p: p.name)


def newest(pattern):
    return max(SAMPLES.glob(pattern))


def edited(sample, folder, statement):
    with closing(sqlite3.connect(copy := shutil.copy(sample, folder))) as db, db:
        db.execute(statement)
    return Path(copy)


def check_records(database, patients):
    with database.read() as session:
        for table in Table.metadata.sorted_tables:
            session.execute(select(table)).all()
        captures = session.scalars(select(Capture).order_by(Capture.id)).all()
        assert [capture.patient.identifier for capture in captures] == patients
        last = captures[-1]
        assert (last.result.label, last.review.note) == ("mel", "Größe unverändert")
        assert last.findings.features == bytes(range(8))
        assert Image.open(io.BytesIO(session.get(Picture, last.id).jpeg)).size == (16, 12)
    database.engine.dispose()


def test_each_present_format_has_a_sample():
    backup = f"backup-{archive.FORMAT}-{REVISIONS[-1]}"
    assert {path.name for path in SAMPLES.iterdir()} >= {
        f"database-{REVISIONS[-1]}.sqlite",
        f"outbox-{len(outbox.MIGRATIONS)}.sqlite",
        f"messages-{wire.FORMAT}",
        f"bundle-{bundle.FORMAT}",
        f"{backup}.backup",
        f"{backup}.journal",
    }
    assert (SAMPLES / f"{backup}.journal").read_text().split()[1] == str(journal.FORMAT)


@each("database-*")
def test_a_database_opens(sample, tmp_path):
    database = Database(Path(shutil.copy(sample, tmp_path)))
    database.migrate()
    check_records(database, ["SAMPLE-1", "SAMPLE-2"])


@each("outbox-*")
def test_an_outbox_opens_with_its_backlog(sample, tmp_path):
    with closing(outbox.Outbox(Path(shutil.copy(sample, tmp_path)))) as box, box.read() as db:
        clinic = UUID(db.execute("SELECT clinic FROM entries").fetchone()[0])
        kept = [(e.capture.patient, e.state) for e in entries.latest(db, clinic, limit=9)]
        (waiting,) = sending.next_messages(db, clinic)
    assert kept == [("SAMPLE-3", "waiting"), ("SAMPLE-2", "answered"), ("SAMPLE-1", "answered")]
    assert wire.decode(waiting.payload, messages.Capture).patient == "SAMPLE-3"


@each("messages-*")
def test_messages_decode(sample):
    read = {
        path.stem: wire.decode(path.read_bytes(), SHAPES.get(path.stem, messages.Reply))
        for path in sample.iterdir()
    }
    assert (read["capture"].patient, read["capture"].side) == ("SAMPLE-2", "left")
    assert read["picture"].capture == read["capture"].id
    assert read["reply-receipt"].receipts[0].digest == wire.digest(
        (sample / "picture.bin").read_bytes()
    )
    assert read["reply-outcome"].outcomes[0].assessment.label == "mel"
    assert (read["sync"].after, read["withdrawal"].capture.int) == (2, 1)
    assert read["gone"] == messages.Gone()


@each("bundle-*")
def test_a_bundle_opens_and_answers(sample):
    model = bundle.Bundle.open(sample)
    (answer,) = Classifier(model).assess([Findings(model.manifest.extractor, bytes(8), 0.1)])
    assert (answer.label, max(answer.probabilities)) == ("mel", pytest.approx(0.88))
    assert model.fitted.images == {"image-1"}


@each("*.backup")
@pytest.mark.parametrize("on_postgresql", [False, True], ids=["sqlite", "postgresql"])
def test_a_backup_is_restored_with_its_journal(sample, on_postgresql, tmp_path, postgresql):
    url = postgresql.new_database() if on_postgresql else None
    journals = [sample.with_suffix(".journal")]
    restored = restore(sample, tmp_path / "home", journals=journals, database_url=url)
    check_records(restored.home.database, ["SAMPLE-2"])
    assert restored.applied == dict.fromkeys(
        ["patients_erased", "devices_revoked", "tokens_revoked", "users_changed"], 1
    )
    (folder,) = restored.home.bundles.iterdir()
    assert bundle.Bundle.open(folder).manifest.feature_count == 8


def test_a_newer_database_is_refused(tmp_path):
    path = edited(newest("database-*"), tmp_path, "UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(LentigoError, match=r"format 9999.*Upgrade Lentigo"):
        Database(path).migrate()


def test_a_newer_outbox_is_refused(tmp_path):
    with pytest.raises(LentigoError, match=r"format 99.*Upgrade Lentigo"):
        outbox.Outbox(edited(newest("outbox-*"), tmp_path, "PRAGMA user_version = 99"))


def test_a_newer_message_is_refused():
    payload = (newest("messages-*") / "capture.bin").read_bytes()
    with pytest.raises(wire.MessageError, match="format 99"):
        wire.decode(bytes([99]) + payload[1:], messages.Capture)


def test_a_newer_bundle_is_refused(tmp_path):
    folder = shutil.copytree(newest("bundle-*"), tmp_path / "bundle")
    (folder / bundle.MANIFEST).write_text('{"format": 99, "all": "else has changed"}')
    with pytest.raises(LentigoError, match="format 99"):
        bundle.Bundle.open(folder)


@pytest.mark.parametrize("change", [{"format": 99, "tables": "changed"}, {"revision": "9900"}])
def test_a_newer_backup_is_refused(change, tmp_path):
    with zipfile.ZipFile(newest("*.backup")) as old, zipfile.ZipFile(tmp_path / "b", "w") as new:
        new.writestr(archive.MANIFEST, json.dumps(json.loads(old.read(archive.MANIFEST)) | change))
    with pytest.raises(LentigoError, match=r"format 99.*Upgrade Lentigo"):
        restore(tmp_path / "b", tmp_path / "home")
    assert not (tmp_path / "home").exists()


def test_a_newer_journal_is_refused(tmp_path, monkeypatch):
    sample, later = newest("*.backup"), tmp_path / "later.journal"
    with zipfile.ZipFile(sample) as backup:
        secret = backup.read("keys/secret")
    with monkeypatch.context() as patch:
        patch.setattr(journal, "FORMAT", 99)
        journal.append(later, secret, [{"kind": "unheard of"}])
    with pytest.raises(LentigoError, match=r"format 99.*Upgrade Lentigo"):
        restore(sample, tmp_path / "home", journals=[later])
    assert not (tmp_path / "home").exists()
