"""Bregman selection as a scikit-learn estimator, so that a pipeline refits it in each fold."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from lentigo_cloud.model.bregman import Divergence, select_features


class BregmanSelector(SelectorMixin, BaseEstimator):  # type: ignore[misc]
    """Keeps at most `limit` features, no two of them within `delta` of each other.

    For the Euclidean divergence, `delta` is 2 × (1 - correlation).
    """

    def __init__(
        self, limit: int = 384, delta: float = 0.1, divergence: Divergence = "euclidean"
    ) -> None:
        self.limit = limit
        self.delta = delta
        self.divergence = divergence

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        features, labels = validate_data(self, X, y, dtype=[np.float64, np.float32])
        self.kept_ = select_features(
            features, labels, divergence=self.divergence, delta=self.delta, limit=self.limit
        )
        return self

    def _get_support_mask(self) -> NDArray[np.bool_]:
        check_is_fitted(self)
        return np.isin(np.arange(self.n_features_in_), self.kept_)
