"""Erasing one patient, down to the bytes in the files."""

import random
import sqlite3
import time
from contextlib import closing

import pytest
from sqlalchemy import select

from lentigo_cloud.cases.erasure import finish_erasures
from lentigo_cloud.store.tables.base import Table
from lentigo_cloud.store.tables.delivery import RejectedMessage
from lentigo_edge.device import Intake
from lentigo_edge.outbox.database import DAMAGED
from lentigo_edge.uplink import Uplink
from lentigo_shared import wire
from lentigo_shared.findings import Findings
from lentigo_shared.messages import PicturePart
from tests.support.practice import Practice
from tests.support.records import EXTRACTOR, capture_message, deliver
from tests.support.stack import eventually
from tests.support.web import small_jpeg, with_token

MARK = b"erased-4711"


def files_with(folder, mark=MARK):
    files = [file for file in folder.rglob("*") if file.is_file()]
    return [file.name for file in files if mark in file.read_bytes().lower()]


def tables_with(home):
    with home.database.read() as session:
        return [
            table.name
            for table in Table.metadata.sorted_tables
            if MARK.decode() in repr([tuple(row) for row in session.execute(select(table))]).lower()
        ]


def erase(clinic, patient="Erased-4711"):
    answer = clinic.api.delete(f"/api/v1/patients/{patient}")
    assert answer.status_code == 200, answer.text
    return answer.json()


def receipts(clinic, *messages):
    replies = deliver(clinic.home, clinic.device, *messages)
    return [receipt for reply in replies for receipt in reply.receipts]


def test_nothing_of_the_patient_is_left_and_nobody_else_loses_anything(any_clinic):
    clinic, patient = any_clinic, "Erased-4711"
    findings = Findings(EXTRACTOR, MARK, 0.1)
    photo = clinic.photo(patient=patient, findings=findings, picture=small_jpeg(comment=MARK))
    clinic.review(photo, note=patient)
    half_sent = clinic.photo(patient=patient, consent=True)
    moved_away = clinic.photo(patient=patient)
    clinic.post(moved_away, "move", patient_id="Kept", new_patient=True, reason=f"Not {patient}")
    refused = capture_message(patient=patient.upper())
    bearing_anothers_id = capture_message(patient=patient, id=moved_away.uid)
    anothers = ("capture", wire.encode(capture_message(patient="rased-471"))[:-1])
    receipts(
        clinic,
        PicturePart(half_sent.uid, 0, 2, MARK),
        ("capture", wire.encode(refused)[:-1]),
        ("capture", b'{"patient": "Erased-4711"}'),
        ("capture", wire.encode(capture_message())[:26] + b" Erased-4711"),
        bearing_anothers_id,
        anothers,
    )
    assert len(tables_with(clinic.home)) == 7

    assert erase(clinic, "erased-4711") == {"captures": 2}

    assert tables_with(clinic.home) == []
    assert files_with(clinic.home.path) == []
    assert clinic.api.get(f"/api/v1/captures/{photo.uid}").status_code == 404
    assert clinic.case(moved_away)["patient_id"] == "Kept"
    with clinic.home.database.read() as session:
        kept = select(RejectedMessage.payload).filter_by(clinic_id=clinic.id)
        assert session.scalars(kept).all() == [anothers[1]]
    told = [
        row["capture_id"] for row in clinic.get("/changes")["items"] if row["kind"] == "erasure"
    ]
    assert told == [str(uid) for uid in (photo.uid, half_sent.uid, refused.id)]
    (entry,) = clinic.get("/audit", action="erase")["items"]
    assert (entry["patient_id"], entry["patient_number"]) == (None, photo.patient_id)


def test_a_late_message_brings_nothing_back_but_the_patient_can_return(any_clinic):
    stored, late = capture_message(patient="Ann"), capture_message(patient="ANN")
    moved = capture_message(patient="Bob")
    receipts(any_clinic, stored, moved)
    entry = {"patient_id": "Ann", "reason": "Slip"}
    assert any_clinic.api.post(f"/api/v1/captures/{moved.id}/move", json=entry).is_success
    other = Practice(any_clinic.app)
    theirs = other.photo(patient="Ann")

    erase(any_clinic, "Ann")

    assert [receipt.erased for receipt in receipts(any_clinic, stored, late, moved)] == [True] * 3
    assert [row["captures"] for row in any_clinic.get("/patients")["items"]] == [0]
    assert other.case(theirs)["patient_id"] == "Ann"
    assert any_clinic.photo(patient="Ann", heard_at=time.time()).patient_id


def test_the_index_of_a_large_clinic_keeps_no_copy_of_an_id(clinic):
    numbers = random.Random(0).sample(range(10**8, 10**9), 3000)
    receipts(clinic, *(capture_message(patient=f"MRN-{number}") for number in numbers))
    with closing(sqlite3.connect(clinic.home.sqlite_path)) as database:
        database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    stored = clinic.home.sqlite_path.read_bytes()
    # Its row and the index hold an id twice in lower case. Any more are left over from a split.
    copied = [number for number in numbers if stored.count(b"mrn-%d" % number) > 2][:3]
    assert copied
    for number in copied:
        erase(clinic, f"MRN-{number}")
        assert files_with(clinic.home.path, b"mrn-%d" % number) == []


def test_the_log_is_emptied_later_if_a_backup_was_reading(clinic):
    with closing(sqlite3.connect(clinic.home.sqlite_path)) as backup:
        backup.execute("BEGIN")
        backup.execute("SELECT * FROM patients").fetchone()
        clinic.photo(patient="Erased-4711")
        erase(clinic)
    assert files_with(clinic.home.path) == ["lentigo.sqlite-wal"]
    finish_erasures(clinic.home)
    assert files_with(clinic.home.path) == []


def test_a_device_that_was_offline_erases_its_copy_when_it_connects(embedded_stack):
    device, api = embedded_stack.device(), with_token(embedded_stack.home)
    findings, picture = Findings(EXTRACTOR, MARK, 0.1), small_jpeg(comment=MARK)
    sent = device.keep(findings, picture, Intake(patient="Erased-4711", consent=True)).capture
    with Uplink(device):
        eventually(lambda: api.get(f"/api/v1/captures/{sent.id}/picture.jpg").is_success)
    device.keep(findings, picture, Intake(patient="erased-4711", consent=True))
    device.outbox.path.with_name(f"{DAMAGED}0.sqlite").write_bytes(MARK)

    assert api.delete("/api/v1/patients/Erased-4711").is_success
    assert files_with(device.home)
    with Uplink(device):
        eventually(lambda: not files_with(embedded_stack.folder))
    assert api.get("/api/v1/patients").json()["items"] == []


@pytest.mark.parametrize("by", ["nurse", "clinician"])
def test_a_photo_withdrawn_from_the_wrong_patient_is_deleted_everywhere(embedded_stack, by):
    device, api = embedded_stack.device(), with_token(embedded_stack.home)
    intake = Intake(patient=f"Wrong for the {by}", consent=True)
    sent = device.keep(Findings(EXTRACTOR, bytes(8), 0.1), small_jpeg(comment=MARK), intake).capture
    address = f"/api/v1/captures/{sent.id}"
    with Uplink(device) as uplink:
        eventually(lambda: api.get(f"{address}/picture.jpg").is_success)
        if by == "nurse":
            device.withdraw(sent.id)
        else:
            assert api.post(f"{address}/withdrawal", json={"reason": "Slip"}).is_success
            uplink.sync_now()
        eventually(lambda: not files_with(device.home))
        eventually(lambda: api.get(address).json()["picture"] == "withdrawn")
    assert tables_with(embedded_stack.home) == []
