import numpy as np
import pytest
from sklearn import metrics as reference

from lentigo_lab.evaluation import metrics


def test_balanced_accuracy_averages_the_classes_present():
    assert metrics.balanced_accuracy(np.array([1, 1, 1, 4]), np.array([1, 1, 6, 0])) == 1 / 3


def test_roc_and_its_area_agree_with_scikit_learn_under_ties():
    random = np.random.default_rng(0)
    positive = random.random(300) < 0.3
    score = (random.random(300) + positive / 2).round(1)
    false, true, _ = reference.roc_curve(positive, score, drop_intermediate=False)
    np.testing.assert_allclose(metrics.roc(positive, score), (false, true))
    assert metrics.auc(positive, score) == pytest.approx(reference.roc_auc_score(positive, score))


def test_specificity_is_taken_where_19_of_20_cancers_are_flagged():
    score = np.array([*range(1, 21), 0, 1, 1.5, 2])
    assert metrics.specificity_at_sensitivity(np.arange(24) < 20, score) == 0.75


def test_a_figure_without_cases_of_both_kinds_is_nan():
    assert np.isnan(metrics.specificity_at_sensitivity(np.ones(3, bool), np.arange(3.0)))


def test_calibration_error_weighs_each_bin_by_its_cases():
    probabilities = np.array([[1.0, 0.0], [0.7, 0.3], [0.7, 0.3], [0.3, 0.7]])
    error = metrics.expected_calibration_error(np.array([0, 0, 1, 0]), probabilities)
    assert error == pytest.approx(0.75 * (0.7 - 1 / 3))


def test_jaccard():
    assert metrics.jaccard(np.array([1, 1, 0, 0], bool), np.array([0, 1, 1, 0], bool)) == 1 / 3
