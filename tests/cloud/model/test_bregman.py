import numpy as np
import pytest

from lentigo_cloud.model.bregman import DIVERGENCES, information_ratio, select_features

LABELS = np.array([0, 0, 1, 1])
STRONG = [1.0, 3, 11, 13]
WEAK = [1.0, 7, 3, 9]
USELESS = [1.0, 9, 9, 1]


@pytest.mark.parametrize(
    ("name", "expected"),
    [("euclidean", 4), ("kullback_leibler", 4 * np.log(2) - 2), ("itakura_saito", 1 - np.log(2))],
)
def test_each_divergence_of_four_from_two(name, expected):
    assert DIVERGENCES[name](np.array([4.0, 2]), np.array([2.0, 2])) == pytest.approx([expected, 0])


def test_information_is_between_the_classes_over_within_them():
    X = np.column_stack([STRONG, WEAK, USELESS])
    assert information_ratio(X, LABELS, "euclidean") == pytest.approx([25 / 1, 1 / 9, 0])


def test_a_rare_class_counts_as_much_as_a_common_one():
    X = np.array([1.0, 3] * 50 + [11, 13])[:, None]
    labels = np.array([0] * 100 + [1, 1])
    assert information_ratio(X, labels, "euclidean") == pytest.approx([25])


@pytest.mark.parametrize("divergence", DIVERGENCES)
def test_a_copy_at_another_scale_is_dropped_and_the_rest_come_best_first(divergence):
    X = np.column_stack([USELESS, WEAK, STRONG, np.multiply(STRONG, 4)])
    kept = select_features(X, LABELS, divergence=divergence, delta=0.01, limit=9)
    assert kept[0] in (2, 3)
    assert kept[1:].tolist() == [1, 0]


def test_the_limit_cuts_the_ranking_and_a_constant_feature_comes_last():
    X = np.column_stack([[5.0] * 4, WEAK, STRONG])
    assert select_features(X, LABELS, divergence="euclidean", delta=0, limit=2).tolist() == [2, 1]


def test_negative_features_are_refused_where_a_logarithm_is_taken():
    with pytest.raises(ValueError, match="not negative"):
        select_features(-np.ones((4, 2)), LABELS, divergence="itakura_saito", delta=0, limit=2)
