"""What a backup holds comes back the same, on either database."""

import random
import shutil
import tracemalloc
from datetime import UTC, date, datetime
from uuid import UUID

import pytest
from sqlalchemy import exc, insert, select, text

from lentigo_cloud.backup import making
from lentigo_cloud.cases.changes import current_epoch, lock_clinic
from lentigo_cloud.cases.erasure import erase_patient
from lentigo_cloud.cases.patients import find_patient
from lentigo_cloud.store import schema
from lentigo_cloud.store.tables.base import Table
from lentigo_cloud.store.tables.records import Picture
from lentigo_cloud.store.tables.reviews import Review
from lentigo_lab.stack.local import new_cloud
from lentigo_shared.diagnoses import Triage
from tests.support.backups import described, every_file, every_row, patients_by_capture
from tests.support.records import add_capture, add_device, deliver
from tests.support.web import add_person, with_token

AWKWARD = "Zoë\t\\N \\. 'x' \"y\" %s :z\r\n皮膚 🙂"


def fill(home):
    device, user = add_device(home), add_person(home)
    with_token(home).get("/api/v1/patients")
    captures = [add_capture(home, patient=f"00{n}", triage=t) for n, t in enumerate(Triage)]
    add_capture(home, patient="1e3", triage=None, lesion=UUID(int=12345), taken_at=0.0)
    deliver(home, device, ("capture", bytes(range(256))))
    with home.database.write() as session:
        session.add(Picture(capture_id=captures[0].id, width=1, height=1, jpeg=bytes(range(256))))
        for note in (AWKWARD, ""):
            review = Review(capture_id=captures[0].id, user_id=user.id, signed_by="\\N", note=note)
            review.triage, review.decision, review.due_on = "urgent", "follow_up", date(2031, 2, 1)
            review.signed_at = datetime(2030, 3, 31, 1, 30, 0, 7, tzinfo=UTC)
            session.add(review)


def test_every_row_and_file_survives_the_way_to_postgresql_and_back(
    sqlite_home, postgresql, backup_of, restore, monkeypatch, tmp_path
):
    # The zone of a PostgreSQL session must not matter.
    monkeypatch.setenv("PGTZ", "Pacific/Chatham")
    fill(sqlite_home)

    there = restore(backup_of(sqlite_home), database_url=postgresql.new_database()).home
    back = restore(backup_of(there)).home

    assert (there.database.engine.name, back.database.engine.name) == ("postgresql", "sqlite")
    assert every_row(sqlite_home) == every_row(there) == every_row(back)
    assert every_file(sqlite_home.keys) == every_file(back.keys)
    assert every_file(sqlite_home.bundles) == every_file(back.bundles) != {}
    assert back.settings == sqlite_home.settings
    fresh = new_cloud(tmp_path / "fresh", database_url=postgresql.new_database())
    assert described(there.database) == described(fresh.database)


@pytest.mark.parametrize("into", ["sqlite", "postgresql"])
def test_ids_go_on_past_those_of_erased_patients(home, into, postgresql, backup_of, restore):
    add_capture(home, patient="stays")
    erased = add_capture(home, patient="goes")
    with home.database.write() as session:
        erase_patient(home, session, lock_clinic(session, 1), find_patient(session, 1, "goes"))

    url = postgresql.new_database() if into == "postgresql" else None
    restored = restore(backup_of(home), database_url=url)

    new = add_capture(restored.home, patient="new")
    assert (new.id > erased.id, new.patient_id > erased.patient_id) == (True, True)
    assert not restored.applied
    with pytest.raises(exc.IntegrityError), restored.home.database.write() as session:
        session.execute(text("DELETE FROM audit_log"))


def test_each_restore_has_an_epoch_of_its_own(sqlite_home, backup_of, restore):
    backup, epochs = backup_of(sqlite_home), []
    for home in (sqlite_home, restore(backup).home, restore(backup).home):
        with home.database.read() as session:
            epochs.append(current_epoch(session))
    assert epochs[0] == min(epochs)
    assert len(set(epochs)) == 3


def test_a_write_between_two_tables_is_in_neither(home, backup_of, restore, monkeypatch):
    add_capture(home, patient="before")
    before, read_rows = every_row(home), making.read_rows

    def interrupted(connection, table):
        add_capture(home, patient=f"during {table.name}")
        return read_rows(connection, table)

    monkeypatch.setattr(making, "read_rows", interrupted)
    assert every_row(restore(backup_of(home)).home) == before
    assert len(patients_by_capture(home)) == 1 + len(Table.metadata.tables)


def test_memory_does_not_grow_with_the_pictures(home, backup_of, restore):
    jpeg = random.randbytes(200_000)
    capture = add_capture(home, triage=None)
    with home.database.write() as session:
        slices = [{"capture_id": capture.id, "index": n, "data": jpeg} for n in range(200)]
        session.execute(insert(Table.metadata.tables["picture_slices"]), slices)

    tracemalloc.start()
    backup = backup_of(home)
    restore(backup)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    assert backup.stat().st_size > 40e6
    assert peak < 15e6


@pytest.mark.parametrize("into", ["sqlite", "postgresql"])
def test_a_later_release_backs_up_without_migrating_and_migrates_on_restore(
    sqlite_home, into, postgresql, backup_of, restore, tmp_path, monkeypatch, request
):
    capture, present = add_capture(sqlite_home, patient="P-7"), schema.REVISIONS[-1]
    later = shutil.copytree(schema.MIGRATIONS, tmp_path / "migrations")
    (later / "versions" / "9000_later.py").write_text(
        f'from alembic import op\nrevision, down_revision = "9000", "{present}"\n'
        "def upgrade():\n"
        '    op.execute("ALTER TABLE patients ADD COLUMN shouted TEXT")\n'
        "    op.execute(\"UPDATE patients SET shouted = identifier || '!'\")\n"
    )
    monkeypatch.setattr(schema, "MIGRATIONS", later)
    schema.REVISIONS.append("9000")
    request.addfinalizer(schema.REVISIONS.pop)

    url = postgresql.new_database() if into == "postgresql" else None
    restored = restore(backup_of(sqlite_home), database_url=url)

    assert restored.manifest.revision == present
    assert patients_by_capture(restored.home) == {capture.uid: "P-7"}
    with restored.home.database.read() as session:
        assert session.scalar(select(text("shouted FROM patients"))) == "P-7!"
    with sqlite_home.database.read() as session:
        assert schema.revision_of(session.connection()) == present
