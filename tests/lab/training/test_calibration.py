import numpy as np
import pytest
from scipy.special import softmax

from lentigo_lab.evaluation.metrics import MELANOMA
from lentigo_lab.training.calibration import calibrate, choose_thresholds
from lentigo_shared.diagnoses import DIAGNOSES

NEVUS, BCC = DIAGNOSES.index("nv"), DIAGNOSES.index("bcc")


def thresholds(*, melanomas=(), carcinomas=(), nevi=()):
    """Each photo is given as its probability of melanoma; the rest goes to nv."""
    risks = np.concatenate([melanomas, carcinomas, nevi])
    probabilities = np.zeros((len(risks), 7))
    probabilities[:, MELANOMA], probabilities[:, NEVUS] = risks, 1 - risks
    truth = np.repeat([MELANOMA, BCC, NEVUS], [len(melanomas), len(carcinomas), len(nevi)])
    return choose_thresholds(probabilities, truth)


def percents(count):
    return np.arange(1, count + 1) / 100


def test_calibration_finds_the_temperature_and_the_priors_that_made_the_labels():
    random = np.random.default_rng(0)
    priors = np.array([1, 1, 1, 1, 1, 2, 3]) / 10
    logits = random.normal(0, 2, (3000, 7))
    truth = random.multinomial(1, softmax(logits + np.log(priors), axis=1)).argmax(axis=1)
    temperature, shift = calibrate(3 * logits, truth, priors)
    assert temperature == pytest.approx(3, rel=0.1)
    assert softmax(shift) == pytest.approx(priors, abs=0.03)


def test_it_takes_45_melanomas_to_call_anything_low_risk():
    # 0.95 ** 44 is 0.105 and 0.95 ** 45 is 0.099: only then is "none missed" 90% sure to mean 95%.
    assert thresholds(melanomas=percents(44)).low_risk == 0
    assert thresholds(melanomas=percents(45)).low_risk == 0.01


def test_the_margin_lets_one_of_a_hundred_melanomas_through_and_not_five():
    assert thresholds(melanomas=percents(100)).low_risk == 0.02


def test_easy_carcinomas_do_not_hide_missed_melanomas():
    assert thresholds(melanomas=percents(100), carcinomas=[0.99] * 900).low_risk == 0.02


def test_easy_melanomas_do_not_hide_missed_carcinomas():
    assert thresholds(melanomas=[0.99] * 50, carcinomas=percents(50)).low_risk == 0.02


def test_ten_of_a_hundred_benign_lesions_may_be_urgent():
    # At a true share of 15%, ten or fewer turn up with a chance of 0.099.
    assert thresholds(nevi=percents(100)).urgent == 0.90
    assert thresholds(nevi=percents(3)).urgent == 0.5
