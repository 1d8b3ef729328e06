from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from threading import Barrier

import pytest

from tests.support.practice import listed

TODAY = datetime.now(UTC).date()


def test_one_review_answers_for_the_whole_visit(any_clinic):
    first = any_clinic.photo("urgent")
    second = any_clinic.retake(first)
    case = any_clinic.review(second, "biopsy", diagnosis="bkl", note=" One\r\ntwo ")
    expected = {"diagnosis": "bkl", "decision": "biopsy", "note": "One\ntwo", "triage": "urgent"}
    assert expected.items() <= case["review"].items()
    assert case["reviews"] == [case["review"]] == [any_clinic.case(first)["review"]]
    assert any_clinic.waiting() == []


def test_of_those_who_sign_at_once_one_wins_and_the_others_learn_who(any_clinic):
    first = any_clinic.photo("urgent")
    photos = [first, any_clinic.retake(first)] * 2
    version, start = any_clinic.case(first)["version"], Barrier(4)
    people = [any_clinic.person(name=f"Reviewer {number}") for number in range(4)]

    def sign(person, photo):
        start.wait(60)
        entry = {"version": version, "diagnosis": "mel", "decision": "refer"}
        return person.post(f"/api/v1/captures/{photo.uid}/reviews", json=entry)

    with ThreadPoolExecutor(4) as pool:
        won, *lost = sorted(pool.map(sign, people, photos), key=lambda answer: answer.status_code)
    [review] = any_clinic.case(first)["reviews"]
    assert (won.status_code, won.json()["review"]) == (201, review)
    for answer in lost:
        assert answer.status_code == 409
        assert answer.json()["detail"].startswith(review["signed_by"])


def test_a_resend_is_no_second_review_but_a_knowing_change_is(clinic):
    photo = clinic.photo()
    version = clinic.case(photo)["version"]
    for _ in range(2):
        assert len(clinic.review(photo, version=version)["reviews"]) == 1
    reviews = clinic.review(photo, "refer")["reviews"]
    assert [review["decision"] for review in reviews] == ["refer", "discharge"]


def test_nobody_discharges_a_case_that_became_urgent_after_they_opened_it(clinic):
    photo = clinic.photo()
    version = clinic.case(photo)["version"]
    clinic.retake(photo, "urgent")
    answer = clinic.post(photo, "reviews", version=version, diagnosis="nv", decision="discharge")
    assert answer.status_code == 409
    assert "now: urgent" in answer.json()["detail"]


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ({"decision": "follow_up"}, "needs a due date"),
        ({"decision": "follow_up", "due_on": "2020-01-01"}, "between today and"),
        ({"decision": "follow_up", "due_on": "9999-12-31"}, "between today and"),
        ({"due_on": "2030-01-01"}, "Only a follow-up"),
        ({"note": "x" * 4001}, "4,000 characters"),
        ({"notes": "misspelt"}, "notes"),
    ],
)
def test_a_bad_review_is_refused_with_its_cause(clinic, entry, cause):
    photo = clinic.photo()
    usual = {"version": clinic.case(photo)["version"], "diagnosis": None, "decision": "refer"}
    answer = clinic.post(photo, "reviews", **usual | entry)
    assert answer.status_code == 422
    assert cause in answer.json()["detail"]
    assert clinic.waiting() == [listed(photo, "low_risk")]


def test_histology_can_be_added_and_corrected(any_clinic):
    photo = any_clinic.photo("urgent")

    def add(on=TODAY, **entry):
        return any_clinic.post(photo, "histology", reported_on=str(on), **entry)

    assert add(diagnosis="nv").json()["histology"]["malignant"] is False
    for _ in range(2):
        reports = add(diagnosis=None, malignant=True).json()["histology_reports"]
        assert [report["malignant"] for report in reports] == [True, False]
    assert "say whether" in add(diagnosis=None).text
    assert "counts as malignant" in add(diagnosis="mel", malignant=False).text
    assert "future" in add(TODAY + timedelta(9), diagnosis="mel").text
    assert "before this visit" in add(TODAY - timedelta(9), diagnosis="mel").text


def test_a_move_takes_the_visit_with_its_review_and_leaves_a_trace(any_clinic):
    clinic, earlier = any_clinic, any_clinic.photo(patient="Wrong")
    first = clinic.revisit(earlier, "urgent")
    second = clinic.retake(first)
    clinic.review(first, "refer")
    lesion = clinic.case(right := clinic.photo(patient="Right"))["lesion_id"]
    case = clinic.post(first, "move", patient_id="right", lesion_id=lesion, reason="Slip").json()
    assert (case["patient_id"], case["review"]["decision"]) == ("Right", "refer")
    [trace] = case["corrections"]
    assert (trace["from_patient_id"], trace["note"]) == ("Wrong", "Slip")
    for patient, photos in {"Wrong": [earlier], "Right": [right, second, first]}.items():
        results = clinic.get(f"/patients/{patient}/results")["items"]
        assert [result["id"] for result in results] == [str(photo.uid) for photo in photos]


def test_a_move_makes_a_new_patient_only_when_told_to(any_clinic):
    photo = any_clinic.photo()

    def move(**entry):
        return any_clinic.post(photo, "move", **{"patient_id": "P-2", "reason": "Slip"} | entry)

    assert "confirm a new patient" in move().text
    assert "Give a reason" in move(new_patient=True, reason=" ").text
    assert move(patient_id="p-1").status_code == 409
    assert move(new_patient=True).json()["patient_id"] == "P-2"
    assert any_clinic.get("/patients/P-1/lesions")["items"] == []


def test_a_withdrawn_photo_leaves_every_list_but_stays_on_record(any_clinic):
    clinic, photo = any_clinic, any_clinic.photo("urgent")
    case = clinic.post(photo, "withdrawal", reason="A test shot").json()
    assert (case["status"], case["corrections"][0]["note"]) == ("withdrawn", "A test shot")
    assert clinic.waiting() == clinic.get("/patients/P-1/results")["items"] == []
    assert len(clinic.get("/patients/P-1/results", include_withdrawn=True)["items"]) == 1
    late = {"version": case["version"], "diagnosis": "nv", "decision": "discharge"}
    assert clinic.post(photo, "reviews", **late).status_code == 409
