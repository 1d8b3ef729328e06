from pathlib import Path

import numpy as np
import pytest

from lentigo_lab.data import Sample
from lentigo_lab.evaluation.cases import REFUSED, Cases
from lentigo_lab.evaluation.intervals import resamples
from lentigo_lab.evaluation.summary import LeftOut, summarise
from lentigo_shared.diagnoses import DIAGNOSES, Triage

# Truth, probability of melanoma (the rest is naevus), triage, age.
ROWS = [
    ("mel", 0.9, "urgent", 29),
    ("mel", 0.1, "low_risk", 30),
    ("mel", np.nan, "cannot_assess", 30),
    ("nv", 0.05, "low_risk", 80),
    ("nv", 0.99, "urgent", None),
    ("nv", np.nan, "cannot_assess", None),
]


@pytest.fixture(scope="module")
def summary():
    samples = [
        Sample(str(n), Path(), truth, str(n), "test", age=age)
        for n, (truth, _, _, age) in enumerate(ROWS)
    ]
    probabilities = np.array([[p, 1 - p, 0, 0, 0, 0, 0] for _, p, _, _ in ROWS])
    cases = Cases(
        truth=np.array([DIAGNOSES.index(row[0]) for row in ROWS]),
        called=np.array([0, 1, REFUSED, 1, 0, REFUSED]),
        triage=np.array([Triage(row[2]).rank for row in ROWS]),
        probabilities=probabilities,
        scores=np.eye(7)[[0, 1, 0, 1, 0, 0]],
        jaccard=np.array([0.5, 1.0, *[np.nan] * 4]),
        lesion=np.arange(6),
    )
    left_out = LeftOut(0, 0, 0, 0)
    return summarise(samples, cases, data="", bundle="", left_out=left_out, errors=[], seed=0)


def test_figures_count_a_refusal_as_wrong_and_as_not_cleared(summary):
    assert {name: figure.value for name, figure in summary.figures.items()} == pytest.approx(
        {
            "balanced_accuracy": (2 / 3 + 1 / 3) / 2,
            "accuracy": 2 / 6,
            "specificity_at_95_sensitivity": 1 / 3,
            "cancer_auc": 4.5 / 9,
            "cancers_not_low_risk": 2 / 3,
            "melanomas_not_low_risk": 2 / 3,
            "benign_low_risk": 1 / 3,
            "melanomas_urgent": 1 / 3,
            "benign_urgent": 1 / 3,
            "expected_calibration_error": (2 * 0.4 + 2 * 0.47) / 4,
            "mean_jaccard": 0.75,
            "refused": 2 / 6,
        }
    )
    assert summary.confusion["mel"]["cannot_assess"] == 1


def test_groups_come_in_order_and_lack_figures_without_cases(summary):
    ages = summary.groups["age"]
    assert list(summary.groups) == ["age"]
    assert [(band, group.images) for band, group in ages.items()] == [
        ("under 30", 1),
        ("30 to 44", 2),
        ("75 and over", 1),
        ("unknown", 2),
    ]
    assert ages["under 30"].figures["benign_low_risk"] is None


def test_one_right_out_of_one_is_no_certainty(summary):
    accuracy = summary.groups["age"]["under 30"].figures["accuracy"]
    assert (accuracy.low, accuracy.value, accuracy.high) == pytest.approx((0.025, 1, 1))


def test_a_cleared_cancer_is_worse_than_a_surer_false_alarm(summary):
    assert [mistake.image for mistake in summary.mistakes] == ["1", "4"]


def test_resampling_keeps_a_lesion_s_images_together():
    draws = [np.bincount(rows, minlength=4) for rows in resamples(np.array([7, 3, 7, 9]), seed=0)]
    assert all(times[0] == times[2] and times[1:].sum() == 3 for times in draws)
    assert {times[0] for times in draws} == {0, 1, 2, 3}
