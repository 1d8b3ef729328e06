from datetime import UTC, datetime, timedelta

from lentigo_cloud.cases import worklist
from lentigo_cloud.cases.unscored import LATE_AFTER
from lentigo_cloud.web.pages.worklist import LATE_SHOWN
from tests.support.practice import Practice, listed


def in_days(days):
    return str(datetime.now(UTC).date() + timedelta(days))


def test_the_most_pressing_come_first_and_then_the_longest_wait(any_clinic):
    clinic = any_clinic
    low, followed, late = clinic.photo(), clinic.photo(), clinic.photo("urgent")
    clinic.review(followed, "follow_up", due_on=in_days(1))
    clinic.let_pass(timedelta(days=2))
    refused, review, urgent = map(clinic.photo, ("cannot_assess", "review", "urgent"))
    expected = [
        listed(late, "urgent"),
        listed(urgent, "urgent"),
        listed(followed, "follow_up"),
        listed(review, "review"),
        listed(refused, "cannot_assess"),
        listed(low, "low_risk"),
    ]
    assert clinic.waiting() == expected
    for search in ("", "P"):
        pages = clinic.pages("/worklist", limit=1, q=search)
        assert [(row["id"], row["lane"]) for [row] in pages] == expected
    counts = clinic.get("/worklist/counts")
    assert counts == {view: len(clinic.waiting(view=view)) for view in worklist.View}
    assert (counts["all"], counts["overdue"], counts["follow_up_due"]) == (6, 1, 1)


def test_filters_combine(any_clinic):
    clinic, room = any_clinic, any_clinic.add_device("Room 2")
    here = clinic.photo("urgent", patient="AB-1")
    there = clinic.photo("review", patient="AB-2", device=room)
    clinic.photo("review", patient="C-3")
    assert clinic.waiting(q=" ab") == [listed(here, "urgent"), listed(there, "review")]
    for query in ({"device": room.id}, {"view": "review"}):
        assert clinic.waiting(q="ab", **query) == [listed(there, "review")]
    assert clinic.waiting(device=room.id) == [listed(there, "review")]


def test_a_search_that_was_cut_short_says_so(clinic, monkeypatch):
    monkeypatch.setattr(worklist, "SEARCHED_PATIENTS", 1)
    clinic.photo(patient="A1"), clinic.photo(patient="A2")
    assert clinic.get("/worklist", q="A")["search_too_wide"]
    assert not clinic.get("/worklist", q="A2")["search_too_wide"]


def test_a_follow_up_returns_when_due_until_the_lesion_is_seen_again(any_clinic):
    clinic, first = any_clinic, any_clinic.photo()
    clinic.review(first, "follow_up", due_on=in_days(90))
    assert clinic.waiting() == []
    assert clinic.waiting(view="follow_up_later") == [listed(first, "follow_up")]
    clinic.let_pass(timedelta(days=90))
    assert clinic.waiting() == [listed(first, "follow_up")]
    second = clinic.revisit(first)
    assert clinic.waiting() == [listed(second, "low_risk")]
    clinic.post(second, "withdrawal", reason="Another lesion")
    assert clinic.waiting() == [listed(first, "follow_up")]


def test_a_visit_that_was_already_in_does_not_swallow_a_follow_up(clinic):
    first = clinic.photo()
    clinic.review(clinic.revisit(first))
    clinic.review(first, "follow_up", due_on=in_days(90))
    assert clinic.waiting(view="follow_up_later") == [listed(first, "follow_up")]


def test_a_reviewed_case_returns_only_if_a_new_model_raises_it(clinic):
    photo = clinic.photo("review")
    clinic.review(photo)
    clinic.let_pass(timedelta(days=3))
    clinic.rescore(photo, "low_risk")
    assert clinic.waiting() == []
    clinic.rescore(photo, "urgent")
    assert clinic.waiting() == [listed(photo, "urgent")]
    assert not clinic.case(photo)["overdue"]
    clinic.review(photo, "refer")
    assert clinic.waiting() == []


def test_a_photo_that_comes_after_the_review_needs_another(clinic):
    first = clinic.photo()
    clinic.review(first, "follow_up", due_on=in_days(90))
    second = clinic.retake(first, "urgent")
    assert clinic.waiting() == [listed(second, "urgent")]
    assert clinic.waiting(view="follow_up_later") == []


def test_a_photo_that_stays_without_a_result_is_put_before_the_clinician(any_clinic):
    clinic, browser = any_clinic, any_clinic.person()
    late = [clinic.photo(None, patient=f"Late-{number}") for number in range(LATE_SHOWN + 1)]
    clinic.post(clinic.photo(None), "withdrawal", reason="Slip")
    clinic.photo()
    other = Practice(clinic.app)
    other.photo(None)
    assert "Late-0" not in browser.get("/worklist").text

    for each in clinic, other:
        each.let_pass(LATE_AFTER)
    clinic.photo(None)
    pages = clinic.pages("/worklist/unscored", limit=2)
    assert [row["id"] for page in pages for row in page] == [str(photo.uid) for photo in late]
    page = browser.get("/worklist?view=urgent").text
    assert f"/cases/{late[0].uid}" in page
    assert 'href="/worklist/unscored"' in page
    assert f"/cases/{late[-1].uid}" in browser.get("/worklist/unscored").text
