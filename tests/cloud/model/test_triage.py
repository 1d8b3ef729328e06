import numpy as np
import pytest

from lentigo_cloud.model.triage import at_equal_priors, triage
from lentigo_shared.bundle import Thresholds
from lentigo_shared.diagnoses import DIAGNOSES


def row(**shares):
    """What is left over goes to nv."""
    shares["nv"] = 1 - sum(shares.values())
    return tuple(shares.get(diagnosis, 0.0) for diagnosis in DIAGNOSES)


PRIORS = row(mel=0.1, bcc=0.05, akiec=0.02, bkl=0.1, df=0.01, vasc=0.02)


def level(probabilities, *, low_risk=0.05, urgent=0.2):
    return triage(np.array([probabilities]), PRIORS, Thresholds(low_risk, urgent))[0]


@pytest.mark.parametrize(
    ("probabilities", "expected"),
    [
        (row(mel=0.049), "low_risk"),
        (row(mel=0.05), "review"),
        (row(mel=0.02, bcc=0.02, akiec=0.02), "review"),
        (row(bkl=0.9, mel=0.01), "low_risk"),
        (row(mel=0.199), "review"),
        (row(mel=0.2), "urgent"),
        (row(bcc=0.99), "review"),
    ],
)
def test_levels_follow_the_thresholds(probabilities, expected):
    assert level(probabilities) == expected


def test_a_cancer_that_leads_only_at_equal_priors_is_not_low_risk():
    # 0.04 / 0.02 is more than 0.96 / 0.7, and 0.02 / 0.02 is less than 0.98 / 0.7.
    assert level(row(akiec=0.04)) == "review"
    assert level(row(akiec=0.02)) == "low_risk"


def test_no_threshold_clears_a_leading_cancer():
    assert level(row(bcc=0.5, df=0.3), low_risk=1, urgent=1) == "review"
    assert level(row(mel=0.5, df=0.3), low_risk=1, urgent=1) == "urgent"


def test_a_threshold_of_zero_clears_nothing():
    assert level(row(), low_risk=0) == "review"


def test_the_priors_themselves_favour_no_class():
    assert at_equal_priors(np.array([PRIORS]), PRIORS)[0] == pytest.approx([1 / 7] * 7)
