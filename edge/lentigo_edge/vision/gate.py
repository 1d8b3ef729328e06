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
    """Two doubts, each linear in the description: another subject, and bare skin."""

    weights: NDArray[np.float32]
    """(2, n)"""
    limits: NDArray[np.float32]
    """(2,)"""

    def admits(self, extraction: Extraction) -> bool:
        return bool((self.weights @ describe(extraction) <= self.limits).all())
