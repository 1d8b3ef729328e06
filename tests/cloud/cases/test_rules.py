from datetime import timedelta
from itertools import product

import pytest

from lentigo_cloud.cases.rules import apply_rules
from lentigo_shared.clinical import History, Site
from lentigo_shared.diagnoses import Triage
from tests.support.practice import listed


@pytest.mark.parametrize(
    ("recorded", "rule"),
    [
        ({"history": History(changing=True)}, "changing"),
        ({"history": History(bleeding=True)}, "bleeding"),
        ({"site": Site.NAIL}, "nail_or_mucosa"),
        ({"site": Site.MUCOSA}, "nail_or_mucosa"),
        ({"history": History(age=17)}, "under_18"),
        ({"history": History(age=0)}, "under_18"),
        ({"dermatoscope": False}, "no_dermatoscope"),
    ],
)
def test_each_rule_bars_low_risk_and_is_named(clinic, recorded, rule):
    case = clinic.case(clinic.photo("low_risk", **recorded))
    assert (case["model_triage"], case["triage"], case["rules"]) == ("low_risk", "review", [rule])


def test_an_adult_with_a_quiet_lesion_stays_low_risk(clinic):
    history = History(age=18, changing=False, bleeding=False, itching=True)
    case = clinic.case(clinic.photo(history=history, site=Site.BACK))
    assert (case["triage"], case["rules"]) == ("low_risk", [])


def test_a_child_is_a_child_when_a_later_photo_omits_the_age(any_clinic):
    any_clinic.photo(history=History(age=16))
    any_clinic.let_pass(timedelta(days=700))
    assert any_clinic.case(any_clinic.photo())["rules"] == ["under_18"]
    assert any_clinic.case(any_clinic.photo(patient="Another"))["rules"] == []
    any_clinic.let_pass(timedelta(days=40))
    assert any_clinic.case(any_clinic.photo())["triage"] == "low_risk"


def test_a_nail_stays_a_nail_when_a_later_visit_omits_the_site(clinic):
    case = clinic.case(clinic.revisit(clinic.photo(site=Site.NAIL)))
    assert (case["triage"], case["rules"]) == ("review", ["nail_or_mucosa"])


def test_no_run_of_retakes_ends_below_an_assessed_photo_or_a_rule():
    for photos in product(product(Triage, (False, True)), repeat=3):
        verdicts = []
        for model, bleeding in photos:
            history = History(bleeding=bleeding)
            verdict = apply_rules(
                model, history=history, sites=[Site.ARM], dermatoscope=True, earlier=verdicts
            )
            verdicts.append(verdict)
        last = verdicts[-1][0]
        assert all(last.rank <= model.rank for model, _ in photos if model != "cannot_assess")
        assert last != "low_risk" or not any(bleeding for _, bleeding in photos)


@pytest.mark.parametrize("second", ["low_risk", "review", "cannot_assess"])
def test_a_retake_keeps_the_visit_urgent_and_the_worrying_photo_in_view(clinic, second):
    first = clinic.photo("urgent")
    case = clinic.case(clinic.retake(first, second))
    assert (case["triage"], case["rules"]) == ("urgent", ["retake"])
    assert clinic.waiting() == [listed(first, "urgent")]


def test_a_worse_retake_takes_the_visit_s_one_place_on_the_worklist(clinic):
    second = clinic.retake(clinic.photo("low_risk"), "urgent")
    assert clinic.waiting() == [listed(second, "urgent")]


def test_a_good_retake_replaces_a_refused_photo(clinic):
    second = clinic.retake(clinic.photo("cannot_assess"), "low_risk")
    assert clinic.waiting() == [listed(second, "low_risk")]


def test_a_retake_that_arrived_first_is_raised_and_its_device_is_told(clinic):
    second = clinic.photo("low_risk", sequence=2)
    cursor = clinic.get("/changes")["cursor"]
    clinic.retake(second, "urgent", sequence=1)
    assert clinic.case(second)["triage"] == "urgent"
    news = clinic.get("/changes", after=cursor)["items"]
    assert str(second.uid) in [change["capture_id"] for change in news]


def test_a_later_visit_is_judged_afresh(clinic):
    assert clinic.case(clinic.revisit(clinic.photo("urgent")))["triage"] == "low_risk"


def test_a_withdrawn_photo_no_longer_raises_its_visit(clinic):
    first = clinic.photo("urgent")
    second = clinic.retake(first)
    clinic.post(first, "withdrawal", reason="Another patient's")
    assert clinic.waiting() == [listed(second, "low_risk")]


def test_an_urgent_case_is_overdue_after_24_hours_whatever_is_retaken(any_clinic):
    clinic = any_clinic
    urgent, other = clinic.photo("urgent"), clinic.photo("review")
    clinic.let_pass(timedelta(hours=23, minutes=50))
    retake = clinic.retake(urgent, "urgent")
    assert clinic.waiting(view="overdue") == []
    clinic.let_pass(timedelta(minutes=20))
    assert clinic.waiting(view="overdue") == [listed(retake, "urgent")]
    assert (clinic.case(retake)["overdue"], clinic.case(other)["overdue"]) == (True, False)
    assert not clinic.review(urgent, "refer")["overdue"]
    assert clinic.waiting(view="overdue") == []


def test_a_childs_age_also_counts_for_a_lesion_that_was_scored_before_it(any_clinic):
    ageless = any_clinic.photo()
    child = any_clinic.photo(history=History(age=12))
    assert any_clinic.case(ageless)["triage"] == "review"
    any_clinic.post(child, "withdrawal", reason="Another patient")
    assert any_clinic.case(ageless)["triage"] == "low_risk"
