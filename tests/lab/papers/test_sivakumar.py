import numpy as np
import pytest

from lentigo_lab.papers.sivakumar.printed import (
    CloseSelector,
    CopheneticNetwork,
    correlations,
    hinges,
    squared_error,
    states,
)
from lentigo_lab.papers.sivakumar.reading import ServedReading


def test_as_printed_the_near_copies_are_kept():
    features = np.array([[0, 0, 3, 9], [0, 1, 5, 5], [0, 0, 0, 0]])
    selector = CloseSelector(share=0.5).fit(features)
    assert selector.divergence_ == pytest.approx([1, 1, 3**2 + 4**2, 6**2], rel=1e-4)
    assert selector.get_support().tolist() == [True, True, False, False]


def test_equation_4_is_a_correlation():
    means = np.array([[10.0, 20, 30], [3, 2, 1], [1, 3, 2]])
    assert correlations(np.array([[1.0, 2, 3]]), means)[0] == pytest.approx([1, -1, 0.5], abs=1e-5)


def test_hinges():
    assert hinges(np.array([[0.5]]))[0] == pytest.approx([1.5, 1, 0.5, 0.2, 0])


def test_equations_5_to_7():
    weights, inputs = [np.array([[0.5]]), np.array([[2.0]]), np.array([[3.0]])], np.array([[2.0]])
    first = np.tanh(2 * 0.5)
    second = np.tanh(2 * 0.5 + 2 * first)
    assert np.ravel(states(weights, inputs, 2)) == pytest.approx([0, first, second])
    assert squared_error(weights, inputs, np.array([[1]]), 2)[0] == pytest.approx(
        (3 * second - 1) ** 2
    )


def test_the_slopes_are_those_of_the_error():
    random = np.random.default_rng(0)
    weights = [random.normal(size=shape) for shape in [(3, 2), (2, 2), (2, 4)]]
    inputs, target = random.normal(size=(5, 3)), random.normal(size=(5, 4))
    error, slopes = squared_error(weights, inputs, target, 3)
    for matrix, slope in zip(weights, slopes, strict=True):
        for cell in np.ndindex(matrix.shape):
            matrix[cell] += 1e-7
            rise = squared_error(weights, inputs, target, 3)[0] - error
            matrix[cell] -= 1e-7
            assert rise / 1e-7 == pytest.approx(slope[cell], abs=1e-4)


def test_both_readings_learn_three_patterns():
    classes = np.repeat([0, 2, 5], 20)
    features = 3 * np.eye(6)[classes] + np.random.default_rng(0).normal(0, 0.2, (60, 6))
    for model in (CopheneticNetwork(), ServedReading(), ServedReading(recurrence=False)):
        assert model.fit(features, classes).predict(3 * np.eye(6)[[5, 0, 2]]).tolist() == [5, 0, 2]


def test_without_evidence_the_served_reading_gives_the_priors():
    model = ServedReading(selection=False, recurrence=False)
    model.fit(np.zeros((4, 3)), np.array([0, 0, 0, 1]))
    assert model.predict_proba(np.zeros((1, 3)))[0] == pytest.approx([0.75, 0.25], abs=1e-3)
