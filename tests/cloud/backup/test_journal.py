"""What was erased or revoked after a backup stays so."""

import shutil
import time

import pytest
from sqlalchemy import select

from lentigo_cloud.access import tokens, users
from lentigo_cloud.access.callers import Role, operator
from lentigo_cloud.access.passwords import password_matches
from lentigo_cloud.backup import journal
from lentigo_cloud.backup.report import facts
from lentigo_cloud.cases.changes import lock_clinic
from lentigo_cloud.cases.corrections import MoveEntry, move_visit
from lentigo_cloud.cases.erasure import erase_patient
from lentigo_cloud.cases.patients import find_patient
from lentigo_cloud.fleet import devices
from lentigo_cloud.fleet.clinics import add_clinic
from lentigo_cloud.fleet.enrolment import admit
from lentigo_cloud.fleet.outcomes import device_outcomes
from lentigo_cloud.home import Home
from lentigo_cloud.store.tables.fleet import Device
from lentigo_cloud.store.tables.people import User
from lentigo_edge.enrolment import enrol_through
from lentigo_lab.stack.local import new_cloud, new_device
from lentigo_shared import wire
from lentigo_shared.errors import DeniedError, LentigoError, UnavailableError
from tests.support.backups import every_file, every_row, patients_by_capture
from tests.support.records import add_capture, add_device, capture_message, deliver
from tests.support.web import add_person, client, signed_in, with_token


def erase(home, patient):
    with home.database.write() as session:
        erase_patient(home, session, lock_clinic(session, 1), find_patient(session, 1, patient))


def move(home, capture, patient):
    entry = MoveEntry(patient_id=patient, new_patient=True, reason="Wrong patient")
    with home.database.write() as session:
        move_visit(session, operator(1), capture.uid, entry)


def enrol(home, code, folder):
    with home.database.write() as session:
        enrol_through(lambda application: admit(home, session, application), folder, code=code)


def test_an_erasure_holds_and_spares_the_patients_next_visit(home, postgresql, backup_of, restore):
    device = add_device(home)
    kept = add_capture(home, patient="kept")
    old = add_capture(home, patient="Erased-4711")
    backup = backup_of(home)
    deliver(home, device, unsaved := capture_message(patient="Erased-4711"))
    erase(home, "Erased-4711")
    returned = capture_message(patient="Erased-4711", heard_at=time.time())

    url = postgresql.new_database() if home.settings.database_url else None
    copy = restore(backup, database_url=url).home

    assert patients_by_capture(copy) == {kept.uid: "kept"}
    assert len(every_row(copy)["results"]) == 1
    assert not any(b"rased-4711" in content for content in every_file(copy.path).values())
    with copy.database.read() as session:
        news = device_outcomes(session, device.id, after=0)
        told = {outcome.capture for outcome in news if outcome.erased}
    assert told == {old.uid, unsaved.id}
    (reply,) = deliver(copy, device, unsaved, returned)
    assert [receipt.erased for receipt in reply.receipts] == [True, False]


def test_an_erasure_follows_captures_that_were_moved_since(sqlite_home, backup_of, restore):
    home = sqlite_home
    moved_in, stays = add_capture(home, patient="other"), add_capture(home, patient="other")
    moved_out, _ = add_capture(home, patient="erased"), add_capture(home, patient="erased")
    backup = backup_of(home)
    move(home, moved_in, "erased")
    move(home, moved_out, "rightful")
    erase(home, "erased")

    restored = restore(backup)

    found = patients_by_capture(restored.home)
    assert found.pop(moved_out.uid).startswith("unassigned-")
    assert found == {stays.uid: "other"}
    assert len(every_row(restored.home)["lesions"]) == 2
    assert "moved away" in facts(restored)["warnings"][0]
    resent = capture_message(id=moved_in.uid, patient="other")
    assert deliver(restored.home, add_device(restored.home), resent)[0].receipts[0].erased


def test_an_erasure_reaches_a_message_that_was_only_set_aside(sqlite_home, backup_of, restore):
    device = add_device(sqlite_home)
    deliver(sqlite_home, device, ("capture", wire.encode({"patient": "Erased-1"})))
    backup = backup_of(sqlite_home)
    add_capture(sqlite_home, patient="erased-1")
    erase(sqlite_home, "erased-1")

    restored = restore(backup)
    assert restored.manifest.tables["rejected_messages"].rows == 1
    assert every_row(restored.home)["rejected_messages"] == []


def test_revocations_hold_and_sessions_end(sqlite_home, backup_of, restore):
    home = sqlite_home
    stolen, leaked, valid = add_device(home), with_token(home), with_token(home)
    browser = signed_in(home)
    add_person(home, login="left")
    add_person(home, login="returned")
    add_person(home, login="phished")
    add_person(home, login="demoted", role=Role.ADMINISTRATOR)
    add_person(home, login="chief", role=Role.ADMINISTRATOR)
    backup = backup_of(home)
    with home.database.write() as session:
        devices.revoke_device(session, session.get(Device, stolen.id))
        tokens.revoke_token(session, 1, tokens.token_of(session, leaked.token).id)
        for login, disabled in [("left", True), ("returned", True), ("returned", False)]:
            users.change_user(session, users.find_user(session, 1, login), disabled=disabled)
        users.change_user(session, users.find_user(session, 1, "demoted"), role=Role.CLINICIAN)
        password = users.reset_password(session, users.find_user(session, 1, "phished"))

    restored = restore(backup)

    copy, api = restored.home, client(restored.home)
    assert restored.applied == {"devices_revoked": 1, "tokens_revoked": 1, "users_changed": 3}
    assert deliver(copy, stolen, capture_message()) == []
    statuses = [api.get("/api/v1/patients", headers=c.headers).status_code for c in (leaked, valid)]
    assert statuses == [401, 200]
    api.cookies = browser.cookies
    assert api.get("/api/v1/patients").status_code == 401
    with copy.database.read() as session:
        people = {user.login: user for user in session.scalars(select(User))}
    assert [login for login, user in people.items() if user.disabled_at] == ["left"]
    assert people["demoted"].role == Role.CLINICIAN
    assert password_matches(password, people["phished"].password_hash)


def test_devices_enrolled_or_replaced_since_are_known(sqlite_home, backup_of, restore, tmp_path):
    home = sqlite_home
    new_device(home, tmp_path / "broken", name="Room 1")
    with home.database.write() as session:
        _, early_code = devices.add_device(home, session, lock_clinic(session, 1), name="Room 2")
    backup = backup_of(home)
    with home.database.write() as session:
        add_clinic(session, "Annex")
        broken = devices.find_device(session, 1, "Room 1")
        code = devices.new_code(home, session, broken)
    enrol(home, code, tmp_path / "replacement")
    enrol(home, early_code, tmp_path / "room-2")
    new_device(home, tmp_path / "annex", name="Room 1", clinic="Annex")

    copy = restore(backup).home

    def fleet(cloud):
        with cloud.database.read() as session:
            return {
                (d.id, d.name, d.clinic.uid, d.added_at, d.revoked_at, d.public_key)
                for d in session.scalars(select(Device))
            }

    assert len(fleet(copy)) == 4
    assert fleet(copy) == fleet(home)
    with pytest.raises(DeniedError):
        enrol(copy, early_code, tmp_path / "second-use")


def test_without_a_journal_the_restore_goes_ahead_and_says_so(
    sqlite_home, backup_of, restore, tmp_path
):
    add_capture(sqlite_home, patient="erased")
    new_device(sqlite_home, tmp_path / "device", name="Room")
    stale = shutil.copy(journal.path_of(sqlite_home), tmp_path / "stale")
    backup = backup_of(sqlite_home)
    erase(sqlite_home, "erased")
    saved = (sqlite_home.path / "journal").rename(tmp_path / "saved")

    # The second time, the home has the journal that the first restore began.
    for journals in ([], [stale]):
        restored = restore(backup, tmp_path / "new", journals=journals, overwrite=True)
        assert "could not apply later erasures" in facts(restored)["warnings"][0]
        assert len(patients_by_capture(restored.home)) == 1
        restored.home.database.engine.dispose()

    restored = restore(backup, tmp_path / "new", journals=[saved], overwrite=True)
    assert (facts(restored)["warnings"], patients_by_capture(restored.home)) == ([], {})


def test_a_restored_home_can_go_further_back_and_leaves_the_original_journal_alone(
    sqlite_home, backup_of, restore
):
    for patient in ("first", "second"):
        add_capture(sqlite_home, patient=patient)
    older = backup_of(sqlite_home)
    erase(sqlite_home, "first")
    newer, original = backup_of(sqlite_home), journal.path_of(sqlite_home)
    lines = original.read_bytes()
    copy = restore(newer).home
    erase(copy, "second")
    assert original.read_bytes() == lines

    original.unlink()
    copy.database.engine.dispose()
    assert patients_by_capture(restore(older, copy.path, overwrite=True).home) == {}


def test_a_torn_line_costs_no_other(sqlite_home, backup_of, restore):
    add_capture(sqlite_home, patient="erased")
    backup = backup_of(sqlite_home)
    with journal.path_of(sqlite_home).open("ab") as file:
        file.write(b'\n0123 1 {"kind":"tok')
    erase(sqlite_home, "erased")

    restored = restore(backup)
    assert patients_by_capture(restored.home) == {}
    assert "Damaged lines" in facts(restored)["warnings"][0]


def test_another_deployments_journal_is_refused(sqlite_home, backup_of, restore, tmp_path):
    backup_of(other := new_cloud(tmp_path / "other"))
    with pytest.raises(LentigoError, match="no journal of the backup's deployment"):
        restore(backup_of(sqlite_home), tmp_path / "new", journals=[journal.path_of(other)])
    assert not (tmp_path / "new").exists()


def test_the_journal_and_the_database_agree_when_either_fails(sqlite_home, tmp_path):
    add_capture(sqlite_home, patient="kept")
    elsewhere = {"journal_folder": str(tmp_path / "not mounted" / "journal")}
    with pytest.raises(UnavailableError, match="journal cannot be written"):
        erase(Home(sqlite_home.path, sqlite_home.settings.model_copy(update=elsewhere)), "kept")

    with sqlite_home.database.write() as session:
        erase_patient(
            sqlite_home, session, lock_clinic(session, 1), find_patient(session, 1, "kept")
        )
        session.rollback()

    assert len(patients_by_capture(sqlite_home)) == 1
    assert not journal.path_of(sqlite_home).exists()
