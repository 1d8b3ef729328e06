"""The forward pass of the recurrent piecewise regression, after Sivakumar et al. (2022).

The weights, for k features, m pieces, h hidden units and c classes:

| mean, spread | (k,)         | standardise the features                               |
| prototypes   | (m, k)       | the pieces of each class, centred and of unit length   |
| hinge        | (m × 3, h)   | from hinge functions of the correlations to the state  |
| recurrent    | (h, h)       | from the last state                                    |
| feedback     | (h, k)       | from the state to each feature's weight                |
| output       | (h, c)       | from the final state to the classes                    |
| direct, bias | (k, c), (c,) | a linear term beside the recurrent one                 |
"""

from collections import deque
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from lentigo_cloud.model.bregman import Floats

STEPS = 3
KNOTS = np.array([0.0, 0.3, 0.6], np.float32)
MOST_EMPHASIS = 2
"""Feedback multiplies a feature by 0 to this."""


class Step(NamedTuple):
    """One pass over n captures. Training reads these to find the gradient."""

    emphasis: Floats
    weighted: Floats
    length: Floats
    hinges: Floats
    state: Floats

    @property
    def direction(self) -> Floats:
        return unit_rows(self.weighted)[0]


def unit_rows(rows: Floats) -> tuple[Floats, Floats]:
    """Rows centred and of unit length, so that their products are correlations; and the lengths."""
    length = _centred_length(rows)
    return (rows - rows.mean(axis=1, keepdims=True)) / length, length


def standardise(weights: Mapping[str, Floats], features: Floats) -> Floats:
    standard = features - weights["mean"]
    standard /= weights["spread"]
    return standard


def forward(
    weights: Mapping[str, Floats], standard: Floats, *, keep: int = STEPS
) -> tuple[Floats, list[Step]]:
    """(n, c) logits for (n, k) standardised features, and the last `keep` steps to them."""
    steps = list(deque(_steps(weights, standard), keep))
    recurrent = steps[-1].state @ weights["output"]
    return standard @ weights["direct"] + recurrent + weights["bias"], steps


def _steps(weights: Mapping[str, Floats], standard: Floats) -> Iterator[Step]:
    state: Floats = np.zeros((len(standard), len(weights["recurrent"])), standard.dtype)
    emphasis, weighted = state[:, :1] + 1, standard
    pieces, knots = np.divmod(np.arange(len(weights["hinge"])), len(KNOTS))
    for number in range(STEPS):
        if number:
            emphasis = state @ weights["feedback"]
            emphasis += 1
            weighted = emphasis.clip(0, MOST_EMPHASIS, out=emphasis) * standard
        length = _centred_length(weighted)
        # The prototypes are centred, so the rows need not be.
        correlations = weighted @ weights["prototypes"].T / length
        hinges = np.maximum(correlations.take(pieces, axis=1) - KNOTS[knots], 0)
        state = np.tanh(hinges @ weights["hinge"] + state @ weights["recurrent"])
        yield Step(emphasis, weighted, length, hinges, state)


def _centred_length(rows: Floats) -> Floats:
    squares = np.einsum("ij,ij->i", rows, rows) - np.einsum("ij->i", rows) ** 2 / rows.shape[1]
    return np.asarray(np.sqrt(np.maximum(squares, 0))[:, None] + 1e-6)


def softmax(logits: Floats) -> Floats:
    raised = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(raised / raised.sum(axis=1, keepdims=True))
