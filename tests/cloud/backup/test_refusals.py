"""Neither command harms what is there."""

import random
import shutil
import stat

import pytest
from sqlalchemy import text

from lentigo_cloud.backup import making, restoring
from lentigo_cloud.backup.archive import open_backup
from lentigo_cloud.backup.making import back_up
from lentigo_cloud.backup.report import facts
from lentigo_cloud.home import Home
from lentigo_cloud.store.database import Database
from lentigo_lab.stack.local import new_cloud
from lentigo_shared.errors import ConflictError, LentigoError
from tests.support.backups import every_file, every_row, patients_by_capture
from tests.support.records import add_capture


def contents(path):
    with open_backup(path) as backup:
        return {member.filename: backup.zip.read(member) for member in backup.zip.infolist()}


def test_any_damage_is_refused_or_changes_nothing(sqlite_home, backup_of, tmp_path):
    add_capture(sqlite_home)
    backup, copy, chance = backup_of(sqlite_home), tmp_path / "copy", random.Random(0)
    whole, expected, refusals = backup.read_bytes(), contents(backup), []
    for place in chance.sample(range(len(whole)), 400):
        flipped = bytearray(whole)
        flipped[place] ^= 1 << chance.randrange(8)
        copy.write_bytes(flipped)
        try:
            # Some bytes, such as a member's date, mean nothing.
            assert contents(copy) == expected
        except LentigoError as error:
            refusals.append(str(error))
    assert len(refusals) > 300
    assert all("damaged" in refusal and "\n" not in refusal for refusal in refusals)


@pytest.mark.parametrize("kept", [0, 0.5, 0.999])
def test_a_cut_backup_is_refused_before_anything_changes(sqlite_home, backup_of, restore, kept):
    backup = backup_of(sqlite_home)
    backup.write_bytes((whole := backup.read_bytes())[: int(len(whole) * kept)])
    sqlite_home.database.engine.dispose()
    before = every_file(sqlite_home.path)
    with pytest.raises(LentigoError, match="cut short"):
        restore(backup, sqlite_home.path, overwrite=True)
    assert every_file(sqlite_home.path) == before


def test_a_home_is_replaced_only_when_asked_stopped_and_all_went_well(
    home, backup_of, restore, monkeypatch
):
    first = add_capture(home, patient="in the backup")
    backup = backup_of(home)
    add_capture(home, patient="later")
    (home.path / "notes.txt").write_text("The operator's own")
    before = every_row(home)

    with pytest.raises(ConflictError, match="--overwrite"):
        restore(backup, home.path)
    with pytest.raises(ConflictError, match="in use"):
        restore(backup, home.path, overwrite=True)
    stop(home)
    with monkeypatch.context() as patch:
        patch.setattr(restoring, "apply_erasures", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            restore(backup, home.path, overwrite=True)
    assert every_row(home) == before

    stop(home)
    restored = restore(backup, home.path, overwrite=True)
    assert patients_by_capture(restored.home) == {first.uid: "in the backup"}
    assert restored.home.settings == home.settings
    assert (home.path / "notes.txt").exists()
    assert facts(restored)["warnings"] == []


def stop(home):
    home.database.engine.dispose()


def test_a_restore_that_was_killed_can_be_repeated(sqlite_home, backup_of, restore, tmp_path):
    (left := tmp_path / "new" / ".restoring").mkdir(parents=True)
    (left / "lentigo.sqlite").write_bytes(b"half")
    assert every_row(restore(backup_of(sqlite_home), left.parent).home) == every_row(sqlite_home)
    assert not left.exists()


def test_a_ruined_database_is_replaced(sqlite_home, backup_of, restore):
    capture = add_capture(sqlite_home)
    backup = backup_of(sqlite_home)
    stop(sqlite_home)
    for name in ("lentigo.sqlite", "lentigo.sqlite-wal"):
        (sqlite_home.path / name).write_bytes(b"ruined" * 2000)
    with pytest.raises(LentigoError, match="cannot be read"):
        backup_of(Home.at(sqlite_home.path))

    restored = restore(backup.parent, sqlite_home.path, overwrite=True)
    assert list(patients_by_capture(restored.home)) == [capture.uid]


def test_a_copy_stays_out_of_the_originals_servers(
    postgresql, backup_of, restore, tmp_path, monkeypatch
):
    url = postgresql.new_database()
    original = new_cloud(tmp_path / "cloud", database_url=url, queue_url="redis://:pw@127.0.0.1:1")
    add_capture(original)
    backup, before = backup_of(original), every_row(original)
    stop(original)

    restored = restore(backup)
    copy = Home.open(restored.home.path)
    assert (copy.settings.database_url, copy.settings.queue_url) == (None, None)
    assert "database_url" in facts(restored)["warnings"][0]
    assert url.split(":")[2].partition("@")[0].encode() not in backup.read_bytes()
    add_capture(copy)

    with pytest.raises(ConflictError, match="already holds a deployment"):
        restore(backup, database_url=url)
    with pytest.raises(ConflictError, match="Give --database-url"):
        restore(backup, shutil.copytree(original.path, tmp_path / "clone"), overwrite=True)
    monkeypatch.setenv("LENTIGO_CLOUD_DATABASE_URL", url)
    with pytest.raises(ConflictError, match="Give --database-url"):
        restore(backup, overwrite=True)
    with pytest.raises(LentigoError, match="contradicts --database-url"):
        restore(backup, overwrite=True, database_url=f"{url}_other")
    assert every_row(original) == before
    stop(original)


def test_another_programs_database_is_never_emptied(sqlite_home, postgresql, backup_of, restore):
    other = Database(url := postgresql.new_database())
    with other.write() as session:
        session.execute(text("CREATE TABLE users (name text)"))
    other.engine.dispose()
    with pytest.raises(ConflictError, match="another program"):
        restore(backup_of(sqlite_home), database_url=url, overwrite=True)


def test_a_backup_replaces_only_a_whole_earlier_one_and_only_when_asked(
    sqlite_home, tmp_path, monkeypatch
):
    path, _ = back_up(sqlite_home, tmp_path / "out" / "nightly")
    earlier = path.read_bytes()
    with pytest.raises(ConflictError, match="--overwrite"):
        back_up(sqlite_home, path)
    with pytest.raises(ConflictError, match="not a backup"):
        back_up(sqlite_home, sqlite_home.sqlite_path, overwrite=True)
    with monkeypatch.context() as patch:
        patch.setattr(making, "_files", lambda _: ["keys/vanished"])
        with pytest.raises(FileNotFoundError):
            back_up(sqlite_home, path, overwrite=True)
    assert every_file(path.parent) == {path.relative_to(path.parent): earlier}

    back_up(sqlite_home, path, overwrite=True)
    assert path.read_bytes() != earlier


def test_only_the_owner_can_read_a_backup_or_a_restored_home(sqlite_home, backup_of, restore):
    backup = backup_of(sqlite_home)
    folder = restore(backup).home.path
    paths = [backup, folder, *folder.rglob("*")]
    assert [path for path in paths if stat.S_IMODE(path.stat().st_mode) & 0o077] == []
