"""SURF descriptors of the lesion, and the grasshoppers' choice among their values."""

from typing import Self

import numpy as np
from mahotas.features import surf
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import validate_data

from lentigo_lab.evaluation.metrics import Flags, Floats
from lentigo_lab.papers.cache import Image
from lentigo_lab.papers.preprocessing import grey
from lentigo_lab.papers.thapar.swarms import search

POINTS = 64
VALUES = 67


def describe(rgb: Image, lesion: Flags) -> Floats:
    """(POINTS, VALUES) for the strongest points on the lesion, then rows of zeros.

    A row is the descriptor's 64 values, the logarithms of the point's scale and strength, and 1
    for a dark spot. The descriptor is blind to those three, and they tell more than it does.
    """
    integral = surf.integral(grey(rgb).astype(np.float64))
    points = surf.interest_points(integral, threshold=0.01, is_integral=True)
    inside = points[lesion[points[:, 0].astype(int), points[:, 1].astype(int)]]
    # A point too near the photo's edge gets no descriptor, so there are some to spare.
    strongest = inside[np.argsort(-inside[:, 3])[: POINTS + POINTS // 2]]
    rows = np.zeros((POINTS, VALUES), np.float32)
    if len(strongest):
        found = np.nan_to_num(surf.descriptors(integral, strongest, is_integral=True))[:POINTS]
        sizes, dark, descriptor = found[:, 2:4], found[:, 4] > 0, found[:, 6:]
        rows[: len(found)] = np.column_stack([descriptor, np.log1p(sizes), dark])
    return rows


def separation(gap: Floats, covariance: Floats, kept: Flags) -> float:
    """The squared Mahalanobis distance between two class means, in the kept features."""
    return float(gap[kept] @ np.linalg.solve(covariance[np.ix_(kept, kept)], gap[kept]))


class GrasshopperSelector(SelectorMixin, BaseEstimator):  # type: ignore[misc]
    """The features that best part classes 0 and 1, at a `price` for each.

    The unit of the price is the separation that a feature of pure noise adds on average.
    """

    def __init__(self, price: float = 1.0, epochs: int = 150, random_state: int = 0) -> None:
        self.price = price
        self.epochs = epochs
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        features, labels = validate_data(self, X, y, dtype=np.float64)
        standard = features / (features.std(axis=0) + 1e-12)
        rest, positive = standard[labels == 0], standard[labels == 1]
        gap = positive.mean(axis=0) - rest.mean(axis=0)
        covariance = (np.cov(rest.T) + np.cov(positive.T)) / 2 + 1e-3 * np.eye(len(gap))
        noise = 1 / len(rest) + 1 / len(positive)

        def kept(position: Floats) -> Flags:
            return np.asarray(position >= min(0.5, position.max()))

        def cost(position: Floats) -> float:
            chosen = kept(position)
            return float(self.price * noise * chosen.sum()) - separation(gap, covariance, chosen)

        self.support_ = kept(
            search(
                "grasshopper",
                cost,
                len(gap),
                members=15,
                epochs=self.epochs,
                seed=self.random_state,
            )
        )
        return self

    def _get_support_mask(self) -> NDArray[np.bool_]:
        return self.support_
