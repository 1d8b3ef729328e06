import numpy as np
import pytest
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

from lentigo_cloud.model.classifier import calibrated_probabilities
from lentigo_cloud.model.recurrent import unit_rows
from lentigo_lab.training.head import Rows, fit_head
from lentigo_lab.training.pieces import prototypes
from lentigo_lab.training.regression import RecurrentRegression, gradients, loss
from lentigo_lab.training.selector import BregmanSelector


@pytest.fixture
def random():
    return np.random.default_rng(0)


def blobs(random, labels):
    """Class k raises feature k, of 12."""
    return random.normal(0, 0.2, (len(labels), 12)) + np.eye(12)[labels]


def test_a_class_of_two_kinds_is_cut_into_those_kinds(random):
    kinds = np.array([[1.0, 0, 0, 0], [0, 0, 1, 1]])
    rows = np.repeat(kinds, 10, axis=0) + random.normal(0, 0.01, (20, 4))
    found = prototypes(rows, pieces=2, random=random)
    assert (found @ unit_rows(kinds)[0].T).max(axis=0) == pytest.approx([1, 1], abs=0.001)


@pytest.mark.parametrize("count", [1, 2, 9])
def test_a_class_of_few_or_equal_photos_still_has_a_piece(random, count):
    found = prototypes(np.tile([1.0, 2, 3], (count, 1)), pieces=4, random=random)
    assert found[0] == pytest.approx([-(0.5**0.5), 0, 0.5**0.5], abs=1e-5)


@pytest.mark.parametrize("name", ["hinge", "recurrent", "feedback", "output"])
def test_gradients_match_finite_differences(random, name):
    shapes = {"hinge": (6, 4), "recurrent": (4, 4), "feedback": (4, 5), "output": (4, 3)}
    weights = {
        key: random.normal(0, 0.5, shape)
        for key, shape in (shapes | {"direct": (5, 3), "bias": 3}).items()
    }
    weights["prototypes"] = unit_rows(random.normal(size=(2, 5)))[0]
    standard, target = random.normal(size=(6, 5)), np.eye(3)[[0, 1, 2] * 2] * [1, 2, 3]
    nudge = 1e-6 * random.normal(size=shapes[name])
    up, down = (
        loss(weights | {name: weights[name] + n}, standard, target) for n in (nudge, -nudge)
    )
    slope = gradients(weights, standard, target)[name]
    assert (slope * nudge).sum() == pytest.approx((up - down) / 2, rel=1e-3)


def test_the_recurrent_part_learns_what_no_line_can(random):
    # Each class lies on both sides of the origin, so both have the same mean.
    labels = np.arange(800) % 2
    X = blobs(random, labels) * random.choice([-1, 1], (800, 1))
    train, test = (X[:400], labels[:400]), (X[400:], labels[400:])
    assert RecurrentRegression(epochs=0).fit(*train).score(*test) < 0.65
    assert RecurrentRegression().fit(*train).score(*test) > 0.9


def test_the_linear_term_starts_half_way_to_a_teacher(random):
    # The labels say nothing, and the teacher's log odds are four times the feature.
    X, y = np.repeat(random.normal(size=(500, 1)), 2, axis=0), np.tile([0, 1], 500)
    X = np.hstack([X, X**2])
    regression = RecurrentRegression(epochs=0).fit(X, y, teacher=X[:, :1] * [0, 4])
    chances = regression.predict_proba([[0.5, 0.25]])[0]
    assert np.log(chances[1] / chances[0]) == pytest.approx(1, abs=0.01)


def test_selector_and_regression_work_in_a_pipeline(random):
    labels = np.arange(90) % 3
    X, names = blobs(random, labels), np.array(["a", "b", "c"])[labels]
    pipeline = make_pipeline(BregmanSelector(limit=3), RecurrentRegression(epochs=2))
    assert cross_val_score(pipeline, X, names, cv=3).min() > 0.9
    assert pipeline.fit(X, names)[0].get_support(indices=True).tolist() == [0, 1, 2]


@pytest.mark.parametrize("classes", [[1, 5], [0, 3, 6]])
def test_a_class_that_training_lacks_is_never_called(random, classes):
    labels = np.tile(classes, 40)
    train, val = (Rows(blobs(random, labels), labels) for _ in range(2))
    counts = np.bincount(labels, minlength=7).clip(min=1)
    arrays = fit_head(train, val, tuned=5 * np.eye(7)[labels], priors=counts / counts.sum(), seed=0)
    probabilities = calibrated_probabilities(arrays, val.features)
    assert np.mean(probabilities.argmax(axis=1) == labels) > 0.95
    assert np.delete(probabilities, classes, axis=1).max() < 1e-6
