import numpy as np
import pytest

from lentigo_cloud.model.recurrent import forward, softmax, unit_rows


def one_piece(**changes):
    """Three features, a rising prototype, one hidden unit and two classes."""
    return {
        "prototypes": unit_rows(np.array([[1.0, 2, 3]]))[0],
        "hinge": np.ones((3, 1)),
        "recurrent": np.zeros((1, 1)),
        "feedback": np.zeros((1, 3)),
        "output": np.array([[1.0, 0]]),
        "direct": np.zeros((3, 2)),
        "bias": np.zeros(2),
    } | changes


def test_products_of_unit_rows_are_correlations():
    rows = np.array([[1.0, 2, 4], [3, 1, 0]])
    units, _ = unit_rows(rows)
    assert units @ units.T == pytest.approx(np.corrcoef(rows), abs=1e-5)


def test_the_state_takes_hinges_of_the_correlation():
    # The correlations are 1, 0.5 and -1, and the knots lie at 0, 0.3 and 0.6.
    logits, _ = forward(one_piece(), np.array([[2.0, 4, 6], [1, 3, 2], [3, 2, 1]]))
    assert logits[:, 0] == pytest.approx(np.tanh([1 + 0.7 + 0.4, 0.5 + 0.2, 0]), abs=1e-5)


def test_the_state_takes_its_own_last_value():
    logits, _ = forward(one_piece(recurrent=-np.ones((1, 1))), np.array([[1.0, 3, 2]]))
    assert logits[0, 0] == pytest.approx(np.tanh(0.7 - np.tanh(0.7 - np.tanh(0.7))), abs=1e-5)


def test_feedback_reweights_the_features():
    # The last feature doubles, so the second step correlates 1, 3, 4 with the prototype.
    _, steps = forward(one_piece(feedback=np.array([[0.0, 0, 99]])), np.array([[1.0, 3, 2]]))
    assert steps[1].hinges[0, 0] == pytest.approx(np.corrcoef([1, 3, 4], [1, 2, 3])[0, 1], abs=1e-5)


def test_the_direct_term_is_linear():
    weights = one_piece(output=np.zeros((1, 2)), direct=np.eye(3, 2), bias=np.array([10.0, 20]))
    assert forward(weights, np.array([[1.0, 3, 2]]))[0].tolist() == [[11, 23]]


def test_softmax_survives_huge_logits():
    assert softmax(np.array([[1000, 1000 + np.log(3)]]))[0] == pytest.approx([0.25, 0.75])
