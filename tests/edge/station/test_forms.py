"""What the station does with answers that a browser's own checks would let through, or skip."""

import html
from concurrent.futures import ThreadPoolExecutor

import pytest

from lentigo_edge.device import VISIT_SECONDS, Intake
from lentigo_edge.outbox import sending
from lentigo_edge.outbox.entries import State
from lentigo_edge.station import drafts
from lentigo_shared.clinical import History, Sex, Side, Site
from lentigo_shared.errors import UnavailableError
from lentigo_shared.findings import Refusal
from lentigo_shared.messages import Receipt

ANSWERS = {"age": "58", "changing": "no", "bleeding": "no", "itching": "unknown"}
ANSWERS |= {"earlier_skin_cancer": "no", "consent": "no"}


def step(response):
    return response.url.path.rpartition("/")[2]


def reach(desk, wanted, patient="P1"):
    """The page of that step, for a new patient."""
    forms = {"site": {"site": "back", "side": "left"}, "history": ANSWERS}
    page = desk.http.post("/", data={"patient": patient})
    while step(page) != wanted:
        page = desk.http.post(page.url, data=forms.get(step(page))).raise_for_status()
    return page


def upload(desk, page, photo):
    return desk.http.post(page.url, files={"upload": ("photo.jpg", photo)})


def test_no_step_can_be_skipped(desk, photo):
    for open_step in ("patient", "site", "history"):
        page = reach(desk, open_step)
        answer = desk.http.post(page.url.join("photo"), files={"upload": ("a.jpg", photo)})
        assert step(answer) == open_step
    assert desk.kept == []


def test_a_missing_or_wrong_answer_is_named_and_the_others_are_kept(desk):
    page = reach(desk, "history")
    for wrong, cause in [
        ({"consent": ""}, "Record whether the picture may be sent"),
        ({"consent": "unknown"}, "Record whether the picture may be sent"),
        ({"bleeding": ""}, "“Has it bled?”"),
        ({"age": ""}, "Choose the age"),
        ({"age": "-1"}, "Choose the age"),
    ]:
        answer = desk.http.post(page.url, data=ANSWERS | wrong)
        assert (answer.status_code, cause in answer.text) == (400, True)
        assert 'name="itching" value="unknown" required checked' in answer.text
    answer = desk.http.post(page.url.join("site"), data={"site": "hand", "side": "midline"})
    assert "Choose the left or the right hand." in answer.text
    assert "at least one letter or digit" in desk.http.post("/", data={"patient": " - "}).text


def test_a_known_id_in_another_spelling_needs_no_confirming_but_other_zeros_do(desk, photo):
    upload(desk, reach(desk, "photo", "Ab-007"), photo)
    page = desk.http.post("/", data={"patient": "  aB-007 "})
    assert (step(page), "<bdi>Ab-007</bdi>" in page.text) == ("lesion", True)
    assert step(desk.http.post("/", data={"patient": "Ab-07"})) == "patient"


def test_another_patients_lesion_cannot_be_chosen(desk, photo):
    theirs = desk.device.capture(photo, Intake(patient="other")).capture.lesion
    desk.device.capture(photo, Intake(patient="P1"))
    answer = desk.http.post(reach(desk, "lesion").url, data={"lesion": str(theirs)})
    assert "Choose one of this patient's lesions." in html.unescape(answer.text)


def test_two_taps_make_one_capture(desk, photo):
    page = reach(desk, "photo")
    with ThreadPoolExecutor() as pool:
        answers = list(pool.map(lambda _: upload(desk, page, photo), range(3)))
    (entry,) = desk.kept
    assert {step(answer) for answer in answers} == {str(entry.capture.id)}
    assert entry.capture.history == History(
        age=58, changing=False, bleeding=False, earlier_skin_cancer=False
    )


def test_a_failed_save_keeps_the_answers_for_another_try(desk, photo, monkeypatch):
    def full(*_):
        raise UnavailableError("The device's disk is full: nothing was saved.")

    page = reach(desk, "photo")
    assert "file is empty" in upload(desk, page, b"").text
    with monkeypatch.context() as disk:
        disk.setattr(desk.device, "keep", full)
        answer = upload(desk, page, photo)
    assert (answer.status_code, "disk is full" in answer.text) == (503, True)
    upload(desk, page, photo)
    assert [entry.capture.patient for entry in desk.kept] == ["P1"]


def test_an_abandoned_draft_cannot_take_the_next_patients_photo(desk, photo, monkeypatch):
    page = reach(desk, "photo")
    monkeypatch.setattr(drafts, "LIFE_SECONDS", -1)
    assert "left unfinished" in upload(desk, page, photo).text
    assert desk.kept == []


def test_a_retake_on_a_later_day_asks_the_history_and_consent_again(desk, photo):
    history = History(age=17, sex=Sex.MALE, changing=False, earlier_skin_cancer=False)
    intake = Intake(patient="P1", site=Site.ARM, side=Side.LEFT, history=history, consent=True)
    old = desk.device.capture(photo, intake).capture
    assert step(desk.http.post(f"/captures/{old.id}/retake")) == "photo"
    desk.device.clock = lambda: old.taken_at + VISIT_SECONDS + 1
    page = desk.http.post(f"/captures/{old.id}/retake")
    assert step(page) == "history"
    assert page.text.count(" checked") == page.text.count('value="male" checked') == 1
    assert " selected" not in page.text


def test_a_retake_never_brings_back_a_consent_that_was_taken_back(desk, photo):
    first = desk.device.capture(photo, Intake(patient="P1", consent=True)).capture
    desk.device.capture(photo, Intake(patient="P1", lesion=first.lesion, consent=False))
    upload(desk, desk.http.post(f"/captures/{first.id}/retake"), photo)
    assert [entry.capture.consent for entry in desk.kept] == [False, False, True]


@pytest.mark.parametrize(("which", "left"), [("photo", 1), ("visit", 0)])
def test_a_withdrawal_takes_one_photo_or_the_whole_visit(desk, photo, which, left):
    first = desk.device.capture(photo, Intake(patient="P1")).capture
    desk.device.capture(photo, Intake(patient="P1", lesion=first.lesion))
    other = desk.device.capture(photo, Intake(patient="P1")).capture
    desk.http.post(f"/captures/{first.id}/withdraw", data={"which": which})
    standing = [entry.capture.lesion for entry in desk.kept if entry.state is not State.WITHDRAWN]
    assert standing == [other.lesion] + left * [first.lesion]
    assert desk.http.post(f"/captures/{first.id}/retake").status_code == 409


def test_a_poor_retake_of_an_urgent_lesion_still_says_urgent(desk, photo):
    capture = desk.device.capture(photo, Intake(patient="P1")).capture
    desk.score(capture.id, "urgent", refusal=Refusal.DARK)
    page = desk.http.get(f"/captures/{capture.id}").text
    assert "<h2>Urgent" in page
    assert Refusal.DARK.advice in page


def test_a_capture_that_the_cloud_set_aside_is_shown_with_its_cause(desk, photo):
    capture = desk.device.capture(photo, Intake(patient="P1")).capture
    with desk.device.outbox.read() as db:
        (message,) = sending.next_messages(db, desk.device.identity.clinic)
    desk.hear(receipts=(Receipt(message.digest, refusal="It is <b>malformed</b>."),))
    page = desk.http.get(f"/captures/{capture.id}").text
    assert "Not accepted" in page
    assert "It is &lt;b&gt;malformed&lt;/b&gt;." in page
    assert '1<span class="unseen"> in need of attention' in page
