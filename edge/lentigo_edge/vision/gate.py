"""Tell a skin lesion from anything else, by what the extractor saw. `train` fits the arrays."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from lentigo_edge.vision.extractor import Extraction


def describe(extraction: Extraction) -> NDArray[np.float32]:
    """One vector: the network's early and final features, and how sure it is of an outline."""
    logits = np.sort(extraction.lesion_map, axis=None)
    sureness = logits[(np.array([0.1, 0.5, 0.9, 0.97, 0.995]) * logits.size).astype(int)]
    return np.concatenate([extraction.texture, extraction.features, sureness], dtype=np.float32)


@dataclass(frozen=True)
class Gate:
    """Three doubts, each with a limit. The first needs no example of what it refuses."""

    mean: NDArray[np.float32]
    spread: NDArray[np.float32]
    """With `mean`, standardises a description of n values over the training lesions."""
    axes: NDArray[np.float32]
    """(k, n): the directions in which lesions vary most."""
    variances: NDArray[np.float32]
    """(k + 1,): along each axis, then along each other direction."""
    weights: NDArray[np.float32]
    """(2, n): linear discriminants for other subjects, and for bare skin."""
    limits: NDArray[np.float32]

    def doubts(self, descriptions: NDArray[np.float32]) -> NDArray[np.float32]:
        """(m, n) to (m, 3): the Mahalanobis distance from lesions, then the two discriminants."""
        standard = (descriptions - self.mean) / self.spread
        along = np.square(standard @ self.axes.T)
        aside = np.maximum(np.square(standard).sum(axis=1) - along.sum(axis=1), 0)
        distance = np.sqrt(np.column_stack([along, aside]) @ (1 / self.variances))
        return np.column_stack([distance, standard @ self.weights.T])

    def admits(self, extraction: Extraction) -> bool:
        return bool((self.doubts(describe(extraction)[None]) <= self.limits).all())
