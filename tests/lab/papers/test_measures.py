import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier

from lentigo_lab.papers.measures import (
    binary_figures,
    binary_measures,
    class_figures,
    mean_auc,
    one_against_rest,
)
from lentigo_lab.papers.study import Part, Parts
from lentigo_lab.papers.tuning import inflation, probabilities, tune


def test_the_eight_measures():
    # 3 hits, 1 missed, 2 false alarms, 4 clear.
    truth = np.array([1, 1, 1, 1, 0, 0, 0, 0, 0, 0], bool)
    called = np.array([1, 1, 1, 0, 1, 1, 0, 0, 0, 0], bool)
    assert binary_measures(truth, called) == pytest.approx(
        {
            "accuracy": 7 / 10,
            "sensitivity": 3 / 4,
            "specificity": 4 / 6,
            "precision": 3 / 5,
            "f_measure": 6 / 9,
            "mcc": (3 * 4 - 2 * 1) / (4 * 5 * 6 * 5) ** 0.5,
            "dice": 6 / 9,
            "jaccard": 3 / 6,
        }
    )


def test_calling_nothing_has_no_precision():
    found = binary_measures(np.array([True, False]), np.array([False, False]))
    assert (found["precision"], found["mcc"], found["accuracy"]) == (0, 0, 0.5)


def test_one_against_the_rest_flatters_a_constant_answer():
    found = one_against_rest(np.array([0, 0, 1, 2]), np.zeros(4, int))
    assert found == pytest.approx(
        {
            "paper_accuracy": (2 / 4 + 3 / 4 + 3 / 4) / 3,
            "paper_precision": 1 / 6,
            "paper_recall": 1 / 3,
            "paper_f_measure": 2 / 9,
        }
    )


def test_mean_auc():
    scores = np.array([[0.9, 0.1], [0.4, 0.6], [0.5, 0.5], [0.2, 0.8]])
    assert mean_auc(np.array([0, 0, 1, 1]), scores) == 3 / 4


def test_a_case_is_positive_from_one_half():
    found = binary_figures(
        np.array([1, 1, 0, 0]), np.array([0.5, 0.3, 0.4, 0]), np.arange(4), seed=0
    )
    assert (found["sensitivity"], found["specificity"], found["auc"]) == (0.5, 1, 0.75)
    assert found["accuracy_low"] < found["accuracy"] == 0.75 < found["accuracy_high"]


def test_balanced_accuracy_is_at_equal_priors():
    scores = np.array([[0.95, 0.05], [0.8, 0.2]])
    found = class_figures(np.arange(2), scores, np.arange(2), priors=(0.9, 0.1), seed=0)
    assert (found["accuracy"], found["balanced_accuracy"]) == (0.5, 1)


def part(values, classes, lesions=None):
    lesions = range(len(classes)) if lesions is None else lesions
    return Part(np.array(values, float)[:, None], np.array(classes), np.array(lesions))


@pytest.mark.parametrize(("classes", "neighbours"), [([1, 0], 1), ([0, 1], 3)])
def test_val_chooses_the_setting(classes, neighbours):
    train = part([0, 1, 2, 10, 11, 12], [0, 1, 0, 1, 0, 1])
    parts = Parts(train, part([1, 11], classes), test=None)
    tuned = tune(KNeighborsClassifier(), {"n_neighbors": [1, 3]}, parts)
    assert (tuned.settings, tuned.val_auc) == ({"n_neighbors": neighbours}, 1)


def test_a_class_without_training_images_has_no_probability():
    model = KNeighborsClassifier(1).fit([[0], [1]], [1, 4])
    assert probabilities(model, [[1]]).tolist() == [[0, 0, 0, 0, 1, 0, 0]]


def test_folds_by_image_reward_learning_lesions_by_heart():
    # Eight copies of each lesion, whose neighbours on both sides are of the other class.
    lesions = np.repeat(np.arange(4), 8)
    parts = Parts(part(lesions, lesions % 2, lesions), None, None)
    found = inflation(KNeighborsClassifier(1), parts, seed=0)
    assert (found["accuracy_by_lesion"], found["accuracy_by_image"]) == (0, 1)
    assert found["accuracy_gain_low"] == found["balanced_accuracy_gain"] == 1
