from datetime import UTC, datetime, timedelta

from pydantic import TypeAdapter

from lentigo_cloud.cases import figures


def test_figures_count_visits_by_hand(any_clinic):
    clinic = any_clinic
    slow, missed = clinic.photo("urgent"), clinic.photo("low_risk")
    clinic.retake(slow, "low_risk")
    clinic.let_pass(timedelta(hours=28))
    quick, _, withdrawn = clinic.photo("urgent"), clinic.photo("review"), clinic.photo("urgent")
    clinic.let_pass(timedelta(hours=2))
    clinic.post(withdrawn, "withdrawal", reason="A test shot")
    clinic.review(slow, "refer", diagnosis="mel")
    clinic.review(quick, "discharge", diagnosis="nv")
    clinic.review(missed, "biopsy", diagnosis="nv")
    clinic.post(missed, "histology", diagnosis="mel", reported_on=str(datetime.now(UTC).date()))

    found = clinic.get("/clinic", days=7, zone="Pacific/Auckland")
    assert (found["captures"], found["overall"]["visits"]) == (5, 4)
    assert (len(found["visits_by_day"]), sum(found["visits_by_day"].values())) == (7, 4)
    urgent = found["by_triage"]["urgent"]
    assert (urgent["reviewed"], urgent["reviewed_in_24_hours"]) == (2, 1)
    wait = TypeAdapter(timedelta).validate_python(urgent["median_time_to_review"])
    assert round(wait / timedelta(hours=1)) == 16
    assert found["by_triage"]["low_risk"]["malignant"] == 1
    assert found["against_reviews"] == [
        {"diagnosis": "mel", "visits": 1, "model_said": {"mel": 1}},
        {"diagnosis": "nv", "visits": 2, "model_said": {"mel": 1, "nv": 1}},
    ]
    assert found["against_histology"] == [
        {"diagnosis": "mel", "visits": 1, "model_said": {"nv": 1}}
    ]
    assert "malignancy in 1 visit triaged as low risk" in clinic.person().get("/clinic").text


def test_figures_that_were_cut_short_say_so(clinic, monkeypatch):
    monkeypatch.setattr(figures, "MAX_CAPTURES", 2)
    for _ in range(3):
        clinic.photo()
    found = clinic.get("/clinic")
    assert (found["complete"], found["captures"]) == (False, 2)
