import re
from datetime import UTC, datetime

import pytest

from lentigo_cloud.access.callers import Role, Scope
from tests.support.practice import listed

MARKUP = """"'></textarea><b id=x>{{7*7}}"""


def sign(person, clinic, photo, *, query="", **fields):
    usual = {"version": clinic.case(photo)["version"], "diagnosis": "nv", "decision": "discharge"}
    return person.post(f"/cases/{photo.uid}/review{query}", data=usual | fields)


def test_markup_in_any_field_stays_text(clinic):
    person = clinic.person(name=MARKUP, role=Role.ADMINISTRATOR)
    photo = clinic.photo("urgent", patient=MARKUP, device=clinic.add_device(MARKUP))
    case, patient = f"/cases/{photo.uid}", f"/patients/{photo.patient_id}"
    answers = [person.get(path, params={"q": MARKUP}) for path in ("/worklist", "/patients")]
    answers += [person.get(patient), person.get(f"{patient}/erase")]
    assert sign(person, clinic, photo, note=MARKUP).status_code == 303
    report = {"finding": "benign", "reported_on": str(datetime.now(UTC).date()), "note": MARKUP}
    move = {"patient_id": f"2{MARKUP}", "new_patient": True, "lesion": "new", "reason": MARKUP}
    answers += [
        sign(person, clinic, photo, note=MARKUP, decision="follow_up", due_on=MARKUP),
        person.post(f"{case}/histology", data=report | {"reported_on": MARKUP}),
        person.post(f"{case}/move", data=move),
    ]
    for act, form in {"histology": report, "move": move | {"confirmed": True}}.items():
        assert person.post(f"{case}/{act}", data=form).status_code == 303
    answers += [person.get(path, params={"signed": str(photo.uid)}) for path in (case, "/worklist")]
    for answer in answers:
        assert "&lt;b id=x&gt;{{7*7}}" in answer.text.partition("<main")[2], answer.url
        assert "<b id=x>" not in answer.text


@pytest.mark.parametrize(
    "origin",
    [{"Sec-Fetch-Site": "cross-site"}, {"Sec-Fetch-Site": "same-site"}, {"Origin": "null"}],
)
def test_no_form_is_taken_from_another_site(clinic, origin):
    person, photo = clinic.person(role=Role.ADMINISTRATOR), clinic.photo()
    person.headers.update(origin)
    answers = [sign(person, clinic, photo)]
    for act in ("histology", "move", "withdrawal"):
        answers.append(person.post(f"/cases/{photo.uid}/{act}", data={"reason": "x"}))
    answers.append(person.post(f"/patients/{photo.patient_id}/erase", data={"typed": "P-1"}))
    assert {answer.status_code for answer in answers} == {403}
    assert clinic.waiting() == [listed(photo, "low_risk")]


def test_signing_opens_the_next_case_but_a_new_urgent_one_first(any_clinic):
    clinic, person = any_clinic, any_clinic.person()
    skipped, first, second = (clinic.photo("review") for _ in range(3))

    def after(photo):
        return sign(person, clinic, photo).headers["location"].partition("?")[0]

    assert after(first) == f"/cases/{second.uid}"
    last, urgent = clinic.photo(), clinic.photo("urgent")
    assert after(second) == f"/cases/{urgent.uid}"
    assert after(urgent) == f"/cases/{skipped.uid}"
    assert after(skipped) == f"/cases/{last.uid}"
    assert after(last) == "/worklist"


def test_the_later_of_two_reviewers_keeps_their_note_and_can_sign_knowingly(clinic):
    photo, late = clinic.photo("urgent"), clinic.person()
    opened = clinic.case(photo)["version"]
    sign(clinic.person(name="Colleague"), clinic, photo, decision="refer")
    refusal = sign(late, clinic, photo, version=opened, note="A long thought")
    assert refusal.status_code == 409
    assert "Colleague signed a review" in refusal.text
    assert ">A long thought</textarea>" in refusal.text
    assert clinic.case(photo)["review"]["decision"] == "refer"
    [version] = re.findall(r'name="version" value="(.+?)"', refusal.text)
    assert sign(late, clinic, photo, version=version).status_code == 303
    assert len(clinic.case(photo)["reviews"]) == 2


@pytest.mark.parametrize(
    ("triage", "fields", "words"),
    [
        (None, {}, "waiting for the model"),
        ("cannot_assess", {}, "does not clear the lesion"),
        ("low_risk", {}, "did not consent"),
        ("low_risk", {"consent": True}, "has not arrived"),
        ("low_risk", {"dermatoscope": False}, "without a declared dermatoscope"),
    ],
)
def test_a_case_says_plainly_what_it_lacks(clinic, triage, fields, words):
    person, photo = clinic.person(), clinic.revisit(clinic.photo(triage), triage, **fields)
    assert words in person.get(f"/cases/{photo.uid}").text
    for path in ("/worklist", "/clinic", f"/patients/{photo.patient_id}"):
        assert person.get(path).status_code == 200


def test_a_reader_is_offered_no_forms_and_a_stranger_is_sent_to_sign_in(clinic):
    address = f"/cases/{clinic.photo().uid}"
    assert f'action="{address}' not in clinic.system(Scope.READ).get(address).text
    assert clinic.client().get(address).headers["location"].startswith("/sign-in?next=")


def test_a_withdrawal_needs_a_reason_and_then_shows_on_the_pages(clinic):
    person, photo = clinic.person(), clinic.photo()
    address = f"/cases/{photo.uid}"
    assert "Give a reason" in person.post(f"{address}/withdrawal", data={"reason": " "}).text
    person.post(f"{address}/withdrawal", data={"reason": "A test shot"})
    assert "A test shot" in person.get(address).text
    assert "Withdrawn" in person.get(f"/patients/{photo.patient_id}").text
    assert "has been withdrawn" in sign(person, clinic, photo).text


def test_only_an_administrator_who_types_the_id_erases_a_patient(clinic):
    address = f"/patients/{clinic.photo().patient_id}/erase"
    administrator = clinic.person(role=Role.ADMINISTRATOR)
    assert clinic.person().post(address, data={"typed": "P-1"}).status_code == 403
    assert "Nothing was erased" in administrator.post(address, data={"typed": "P-2"}).text
    assert administrator.post(address, data={"typed": " p-1"}).status_code == 303
    assert clinic.get("/patients")["items"] == []


def test_times_are_in_the_reader_s_zone(clinic):
    person = clinic.person()
    photo = clinic.photo(taken_at=datetime(2024, 1, 31, 23, 30, tzinfo=UTC).timestamp())
    for zone, words in {"Asia%2FTokyo": "1 Feb 2024, 08:30", "../x": "31 Jan 2024, 23:30"}.items():
        person.cookies["zone"] = zone
        assert words in person.get(f"/cases/{photo.uid}").text
