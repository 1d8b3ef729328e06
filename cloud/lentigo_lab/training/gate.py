"""Fit the non-lesion gate to an extractor."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, replace

import numpy as np
from numpy.typing import NDArray
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression

from lentigo_edge.vision.extractor import Extraction
from lentigo_edge.vision.gate import Gate, describe
from lentigo_lab.synthetic.canvas import Picture
from lentigo_lab.training import gate_views
from lentigo_lab.training.examples import Example

Rows = NDArray[np.float32]

_AXES = 128
_REFUSED = 0.003
"""The share of validation views that each of the three doubts may refuse."""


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
        described(gate_views.other_subjects(count // 4, rng)),
        described(gate_views.bare_skins(train, count // 4, rng)),
    )
    doubts = gate.doubts(described(gate_views.lesions(val or train, count // 2, rng)))
    limits = np.quantile(doubts, 1 - _REFUSED, axis=0)
    arrays = asdict(replace(gate, limits=limits))
    return {name: np.ascontiguousarray(values, np.float32) for name, values in arrays.items()}


def fit_doubts(lesions: Rows, *non_lesions: Rows) -> Gate:
    """A gate that refuses nothing yet. Each argument holds one description a row."""
    mean, spread = lesions.mean(axis=0), lesions.std(axis=0) + 1e-6
    standard = (lesions - mean) / spread
    pca = PCA(min(_AXES, min(standard.shape) // 4), random_state=0).fit(standard)
    weights = []
    for rows in non_lesions:
        both = np.vstack([standard, (rows - mean) / spread])
        refused = np.arange(len(both)) >= len(standard)
        weights.append(LogisticRegression(C=0.01, max_iter=1000).fit(both, refused).coef_[0])
    variances = np.append(pca.explained_variance_, pca.noise_variance_)
    limits = np.full(1 + len(weights), np.inf, np.float32)
    return Gate(mean, spread, pca.components_, variances, np.stack(weights), limits)
