"""The spreadsheet, one patient's record, and the training set."""

import csv
import io
import json
import re
from datetime import UTC, datetime, timedelta
from urllib.parse import quote
from zipfile import ZipFile

from PIL import Image
from sqlalchemy import event

from lentigo_cloud.web.exports import results
from lentigo_lab.data import read_dataset
from lentigo_shared.clinical import History, Sex, Site
from tests.support.practice import Practice
from tests.support.web import small_jpeg

TODAY = datetime.now(UTC).date()


def download(clinic, path, **query):
    answer = clinic.api.get(f"/api/v1{path}", params=query)
    assert answer.status_code == 200, answer.text
    return answer.content


def table(clinic, **query):
    text = download(clinic, "/exports/results.csv", **query).decode("utf-8-sig")
    return list(csv.DictReader(io.StringIO(text)))


def unzipped(content):
    with ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def histology(clinic, photo, diagnosis, **more):
    answer = clinic.post(photo, "histology", diagnosis=diagnosis, reported_on=str(TODAY), **more)
    assert answer.status_code == 201


def test_the_spreadsheet_has_each_capture_once_across_batches(any_clinic, monkeypatch):
    monkeypatch.setattr(results, "BATCH", 2)
    assert table(any_clinic) == []
    old = any_clinic.photo(patient="Zoë 007", history=History(40, changing=True))
    any_clinic.let_pass(timedelta(days=9))
    others = [any_clinic.photo(triage) for triage in ("urgent", "cannot_assess", None)]
    any_clinic.post(withdrawn := any_clinic.photo(), "withdrawal", reason="Slip")
    any_clinic.review(old, "biopsy")
    histology(any_clinic, old, "mel")

    rows = table(any_clinic)
    assert [row["id"] for row in rows] == [str(photo.uid) for photo in (old, *others)]
    expected = {
        "patient_id": "Zoë 007",
        "triage": "review",
        "model_triage": "low_risk",
        "rules": "changing",
        "p_nv": "0.88",
        "age": "40",
        "changing": "yes",
        "bleeding": "",
        "border": "0.3",
        "review_decision": "biopsy",
        "histology_diagnosis": "mel",
    }
    assert {name: rows[0][name] for name in expected} == expected
    assert (rows[2]["reason"], rows[2]["p_mel"], rows[3]["status"]) == ("blurred", "", "waiting")
    assert table(any_clinic, until=TODAY - timedelta(2)) == rows[:1]
    assert table(any_clinic, since=TODAY - timedelta(2)) == rows[1:]
    assert table(any_clinic, include_withdrawn=True)[-1]["id"] == str(withdrawn.uid)


def test_a_page_of_a_whole_clinic_needs_no_sorting_of_the_clinic(clinic):
    clinic.photo()
    engine, pages = clinic.home.database.engine, []

    def keep(connection, cursor, statement, values, *_):
        if "LIMIT" in statement:
            pages.append((statement, values))

    event.listen(engine, "before_cursor_execute", keep)
    table(clinic, since="2000-01-01", until="2100-01-01")
    for kind in "Patient", "BodyStructure", "DiagnosticReport", "Observation":
        clinic.api.get(f"/fhir/{kind}?_after=MQ")
    event.remove(engine, "before_cursor_execute", keep)
    assert len(pages) == 6
    with engine.connect() as connection:
        for statement, values in pages:
            plan = connection.exec_driver_sql(f"EXPLAIN QUERY PLAN {statement}", values).all()
            assert "TEMP B-TREE" not in str(plan)


def test_no_cell_starts_a_formula_whatever_the_spreadsheet_splits_at(clinic):
    for text in "=1+1", "+1", "-1", "@SUM(1)", 'a;=1,"=2':
        clinic.review(clinic.photo(patient=text), note=f"{text}\n{text}\t{text}")
    content = download(clinic, "/exports/results.csv")
    assert content.startswith(b"\xef\xbb\xbf")
    for separator in ",;\t":
        rows = list(csv.reader(content.decode().splitlines(), delimiter=separator))
        assert len(rows) == 6
        assert [cell for row in rows for cell in row if re.match(r'[\s"]*[=+\-@]', cell)] == []


def test_a_patients_record_is_whole_and_holds_nothing_of_anyone_else(any_clinic):
    patient, jpeg = "12/results", small_jpeg()
    photo = any_clinic.photo(patient=patient, picture=jpeg, history=History(age=40))
    any_clinic.review(photo, note="First look")
    any_clinic.rescore(photo, "urgent")
    any_clinic.review(photo, "biopsy", note="Second look")
    histology(any_clinic, photo, "mel")
    moved = any_clinic.photo(patient="Someone else")
    any_clinic.post(moved, "move", patient_id=patient, reason="Not Someone else")
    withdrawn = any_clinic.photo(patient=patient, picture=small_jpeg("blue"))
    any_clinic.post(withdrawn, "withdrawal", reason="It shows Someone else")

    files = unzipped(download(any_clinic, f"/patients/{quote(patient, safe='')}/export"))
    record = json.loads(files["record.json"])
    first, second, third = record["captures"]
    assert files.keys() == {"record.json", first["picture"]}
    assert files[first["picture"]] == jpeg
    assert [review["note"] for review in first["reviews"]] == ["First look", "Second look"]
    assert [result["model_triage"] for result in first["results"]] == ["low_risk", "urgent"]
    assert (first["histology"]["diagnosis"], first["history"]["age"]) == ("mel", 40)
    assert (len(second["corrections"]), third["status"]) == (1, "withdrawn")
    assert b"Someone" not in files["record.json"]


def training_set(clinic, folder, **query):
    with ZipFile(io.BytesIO(download(clinic, "/exports/training.zip", **query))) as archive:
        archive.extractall(folder)
    return read_dataset(folder)


def test_the_training_set_holds_consented_confirmed_photos_and_the_lab_reads_it(
    any_clinic, tmp_path
):
    def photo(triage="urgent", *, reviewed="nv", clinic=any_clinic, **fields):
        taken = clinic.photo(triage, **{"picture": small_jpeg()} | fields)
        if reviewed:
            clinic.review(taken, diagnosis=reviewed)
        return taken

    overturned = photo(history=History(93, Sex.FEMALE), site=Site.BACK)
    later = any_clinic.revisit(overturned, picture=small_jpeg("blue"), history=History(94))
    any_clinic.retake(later, picture=small_jpeg("green"), history=History(94))
    histology(any_clinic, later, "mel")
    photo(reviewed="bkl", history=History(57, Sex.MALE), picture=small_jpeg("white"))
    photo(picture=None)
    photo(picture=None, consent=True)
    photo(reviewed=None)
    photo("cannot_assess")
    photo(clinic=Practice(any_clinic.app))
    histology(any_clinic, photo(), None, malignant=True)
    any_clinic.post(photo(), "withdrawal", reason="Slip")

    samples = training_set(any_clinic, tmp_path / "all", histology_only=False)
    facts = sorted((each.label, each.age, each.sex, each.site) for each in samples)
    assert facts == [("bkl", 55, "male", None), *[("mel", 85, None, "back")] * 2]
    assert len({each.lesion for each in samples}) == 2
    proven = training_set(any_clinic, tmp_path / "proven")
    assert [each.image for each in proven] == [s.image for s in samples if s.label == "mel"]


def test_the_training_set_names_nobody(clinic):
    exif = Image.Exif()
    exif[0x010E] = "MRN-4711"
    jpeg = small_jpeg(exif=exif, comment="MRN-4711", xmp=b"MRN-4711")
    photo = clinic.photo(patient="MRN-4711", picture=jpeg)
    case = clinic.review(photo, note="MRN-4711")
    histology(clinic, photo, "nv", note="MRN-4711")

    content = download(clinic, "/exports/training.zip")
    everything = repr(unzipped(content))
    ids = [case[name] for name in ("id", "lesion_id", "visit_id", "device_id")]
    for secret in "MRN-4711", "Records", str(TODAY), *ids, *(each.replace("-", "") for each in ids):
        assert secret not in everything
    assert {file.date_time[0] for file in ZipFile(io.BytesIO(content)).infolist()} == {1980}
    assert clinic.get("/audit", action="export", patient="MRN-4711")["items"]
