import itertools

import numpy as np
import pytest
from scipy.stats import fisher_exact
from sklearn.metrics import roc_auc_score

from lentigo_cloud.fleet.contrast import RIDGE, rise_by_chance, separation
from lentigo_cloud.fleet.drift import RECENT, SHORTEST_PAST, judge, watch_drift
from lentigo_shared.findings import Findings, Refusal
from tests.support.records import EXTRACTOR, capture_message, deliver

_patients = itertools.count()


@pytest.fixture
def photos():
    rng = np.random.default_rng(0)

    def draw(count, *, shift=0, refused=0, extractor=EXTRACTOR):
        rows = rng.normal(shift, 15, (count, 64)).astype(np.int8)
        return [
            Findings(extractor, row.tobytes(), 0.1, refusal=Refusal.DARK if n < refused else None)
            for n, row in enumerate(rows)
        ]

    return draw


def drift_after(clinic, findings, *, patient=None):
    sent = [capture_message(findings=f, patient=patient or f"P{next(_patients)}") for f in findings]
    deliver(clinic.home, clinic.device, *sent)
    clinic.report(clinic.device)
    watch_drift(clinic.home)
    return clinic.status(clinic.device)["concerns"].get("drift")


def test_the_chance_is_fisher_s():
    expected = fisher_exact([[12, 28], [9, 191]], alternative="greater").pvalue
    assert rise_by_chance(9, 200, 12, 40) == pytest.approx(expected)


def test_the_separation_is_that_of_refitting_without_each_row():
    rows, recent = np.random.default_rng(0).normal(size=(30, 5)), np.arange(30) >= 20
    rows[recent, 0] += 1
    design = np.c_[(rows - rows.mean(0)) / rows.std(0) / 5**0.5, np.ones(30)]
    left_out = []
    for n in range(30):
        x, y = np.delete(design, n, 0), np.delete(recent, n)
        left_out.append(design[n] @ np.linalg.solve(x.T @ x + RIDGE * np.eye(6), x.T @ y))
    assert separation(rows[:20], rows[20:]) == pytest.approx(roc_auc_score(recent, left_out))


def test_refusals_must_rise_by_much_and_beyond_chance(photos):
    past = photos(200, refused=10)
    assert judge(past, photos(RECENT, refused=8)) is None
    assert judge(past, photos(RECENT, refused=16)) == "It refuses 40% of photos, up from 5%."
    assert judge(photos(200, refused=100), photos(RECENT)) is None


def test_photos_without_features_or_all_alike_raise_no_flag(photos):
    for same in (Findings(EXTRACTOR, refusal=Refusal.TINY), *photos(1)):
        assert judge([same] * SHORTEST_PAST, [same] * RECENT) is None


def test_a_change_is_flagged_for_as_long_as_it_lasts(any_clinic, photos):
    assert drift_after(any_clinic, photos(240)) is None
    assert "no longer look like" in drift_after(any_clinic, photos(RECENT, shift=15))
    assert "no longer look like" in drift_after(any_clinic, photos(300, shift=15))
    assert drift_after(any_clinic, photos(RECENT)) is None


def test_an_accepted_change_becomes_the_baseline(clinic, photos):
    assert drift_after(clinic, photos(SHORTEST_PAST) + photos(RECENT, shift=15))
    assert clinic.api.post(f"/api/v1/devices/{clinic.device.id}/baseline").json()["concerns"] == {}
    assert drift_after(clinic, photos(100, shift=15)) is None
    assert drift_after(clinic, photos(RECENT))


def test_neither_one_odd_patient_nor_a_new_extractor_is_drift(clinic, photos):
    drift_after(clinic, photos(100))
    assert drift_after(clinic, photos(60, shift=15, refused=60), patient="Many moles") is None
    assert drift_after(clinic, photos(RECENT, shift=15, extractor="f" * 16)) is None


def test_a_good_retake_hides_no_refusal(clinic, photos):
    drift_after(clinic, photos(SHORTEST_PAST))
    pairs = [(f"R{n}", findings) for n in range(RECENT) for findings in photos(2, refused=1)]
    deliver(clinic.home, clinic.device, *(capture_message(patient=p, findings=f) for p, f in pairs))
    assert "It refuses 100% of photos" in drift_after(clinic, [])
