"""Fit the non-lesion gate to an extractor."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import Ridge

from lentigo_edge.vision.extractor import Extraction
from lentigo_edge.vision.gate import Gate, describe
from lentigo_lab.synthetic.canvas import Picture
from lentigo_lab.training import gate_views
from lentigo_lab.training.examples import Example

Rows = NDArray[np.float32]

_SHRINKAGE = 0.15
_REFUSED = 0.005
"""The share of validation views that each doubt may refuse."""
_LOWEST_LIMITS = (0.3, 0.4)
"""Lesions score about 0 and non-lesions 1. This leaves room for cameras that `val` lacks."""


def fit_gate(
    extract: Callable[[Picture], Extraction],
    *,
    train: Sequence[Example],
    val: Sequence[Example],
    seed: int = 0,
) -> dict[str, NDArray[np.float32]]:
    """The arrays of a `Gate`: its doubts fitted on `train`, their limits set on `val`."""
    rng = np.random.default_rng(seed)
    count = min(len(train), 1200)

    def described(pictures: Iterable[Picture]) -> Rows:
        return np.stack([describe(extract(picture)) for picture in pictures])

    gate = fit_doubts(
        described(gate_views.lesions(train, count, rng)),
        other_subjects=described(gate_views.other_subjects(count // 3 + 1, rng)),
        bare_skins=described(gate_views.bare_skins(train, count // 4 + 1, rng)),
        checks=described(gate_views.lesions(val or train, count // 3 + 1, rng)),
    )
    return asdict(gate)


def fit_doubts(lesions: Rows, *, other_subjects: Rows, bare_skins: Rows, checks: Rows) -> Gate:
    """Each argument holds one description a row. `checks` are further lesions, for the limits.

    Least squares leans on the directions in which lesions hardly vary, so it carries over from
    drawings to real hands and faces, where a logistic regression does not.
    """
    mean, spread = lesions.mean(axis=0), lesions.std(axis=0) + 1e-6

    def doubt(non_lesions: Rows) -> Rows:
        both = (np.vstack([lesions, non_lesions]) - mean) / spread
        refused = np.arange(len(both)) >= len(lesions)
        return np.asarray(Ridge(_SHRINKAGE * len(mean)).fit(both, refused).coef_ / spread)

    weights = np.stack([doubt(other_subjects), doubt(bare_skins)], dtype=np.float32)
    highest = np.quantile((checks - mean) @ weights.T, 1 - _REFUSED, axis=0)
    return Gate(weights, (weights @ mean + np.maximum(highest, _LOWEST_LIMITS)).astype(np.float32))
