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

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from lentigo_cloud.model.bregman import Floats

STEPS = 3
KNOTS = np.array([0.0, 0.3, 0.6], np.float32)


class Step(NamedTuple):
    """One pass over n captures. Training reads these to find the gradient."""

    emphasis: Floats
    direction: Floats
    length: Floats
    hinges: Floats
    state: Floats


def unit_rows(rows: Floats) -> tuple[Floats, Floats]:
    """Rows centred and of unit length, so that their products are correlations; and the lengths."""
    centred = rows - rows.mean(axis=1, keepdims=True)
    length = np.linalg.norm(centred, axis=1, keepdims=True) + 1e-6
    return centred / length, length


def standardise(weights: Mapping[str, Floats], features: Floats) -> Floats:
    return (features - weights["mean"]) / weights["spread"]


def forward(weights: Mapping[str, Floats], standard: Floats) -> tuple[Floats, list[Step]]:
    """(n, c) logits for (n, k) standardised features, and the steps that led to them."""
    state: Floats = np.zeros((len(standard), len(weights["recurrent"])), standard.dtype)
    steps = []
    for _ in range(STEPS):
        emphasis = np.tanh(state @ weights["feedback"])
        direction, length = unit_rows(standard * (1 + emphasis))
        correlations = direction @ weights["prototypes"].T
        hinges = np.maximum(correlations[:, :, None] - KNOTS, 0).reshape(-1, len(weights["hinge"]))
        state = np.tanh(hinges @ weights["hinge"] + state @ weights["recurrent"])
        steps.append(Step(emphasis, direction, length, hinges, state))
    return standard @ weights["direct"] + state @ weights["output"] + weights["bias"], steps


def softmax(logits: Floats) -> Floats:
    raised = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(raised / raised.sum(axis=1, keepdims=True))
