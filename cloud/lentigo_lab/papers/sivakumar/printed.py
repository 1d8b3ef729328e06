"""The method as the paper prints it. The served reading is in `lentigo_cloud.model`."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import minimize
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectorMixin
from sklearn.neighbors import NearestNeighbors
from sklearn.utils.validation import validate_data

from lentigo_cloud.model.recurrent import unit_rows
from lentigo_lab.evaluation.metrics import Floats

KNOTS = np.array([-1.0, -0.5, 0.0, 0.3, 0.6], np.float32)


class CloseSelector(SelectorMixin, BaseEstimator):  # type: ignore[misc]
    """Equations 2 and 3: keep a feature whose divergence from its nearest one is at most δ.

    Divergences are taken after classical multidimensional scaling to `dimensions`, and δ is the
    value under which `share` of the features lie.
    """

    def __init__(self, share: float = 0.5, dimensions: int = 32) -> None:
        self.share = share
        self.dimensions = dimensions

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        features = validate_data(self, X, dtype=np.float32).T
        # For squared Euclidean divergences, classical scaling is principal component analysis.
        scaling = PCA(min(self.dimensions, *features.shape), random_state=0)
        nearest, _ = (
            NearestNeighbors(n_neighbors=1).fit(scaling.fit_transform(features)).kneighbors()
        )
        self.divergence_ = nearest[:, 0] ** 2
        self.delta_ = np.quantile(self.divergence_, self.share)
        return self

    def _get_support_mask(self) -> NDArray[np.bool_]:
        return np.asarray(self.divergence_ <= self.delta_)


class CopheneticNetwork(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Equations 4 to 7: correlations with the class means, in pieces, in a recurrent layer."""

    def __init__(
        self, steps: int = 3, hidden: int = 16, max_iter: int = 100, random_state: int = 0
    ) -> None:
        self.steps = steps
        self.hidden = hidden
        self.max_iter = max_iter
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        features, names = validate_data(self, X, y, dtype=np.float32)
        self.classes_ = np.unique(names)
        self.means_ = np.array([features[names == name].mean(axis=0) for name in self.classes_])
        pieces = hinges(correlations(features, self.means_))
        self.centre_, self.spread_ = pieces.mean(axis=0), pieces.std(axis=0) + 0.01
        inputs = self._inputs(features)
        target = np.asarray(names[:, None] == self.classes_, np.float32)
        shapes = [
            (inputs.shape[1], self.hidden),
            (self.hidden,) * 2,
            (self.hidden, target.shape[1]),
        ]
        ends = np.cumsum([rows * columns for rows, columns in shapes])

        def unpacked(flat: Floats) -> list[Floats]:
            parts = np.split(flat.astype(np.float32), ends[:-1])
            return [part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)]

        def cost(flat: Floats) -> tuple[float, Floats]:
            error, slopes = squared_error(unpacked(flat), inputs, target, self.steps)
            return error, np.concatenate([slope.ravel() for slope in slopes], dtype=np.float64)

        start = np.random.default_rng(self.random_state).normal(0, 0.1, ends[-1])
        best = minimize(
            cost, start, jac=True, method="L-BFGS-B", options={"maxiter": self.max_iter}
        )
        self.weights_ = unpacked(best.x)
        return self

    def predict_proba(self, X: ArrayLike) -> Floats:
        """The outputs estimate each class's share, so they are cut off at zero and scaled to 1."""
        inputs = self._inputs(validate_data(self, X, reset=False, dtype=np.float32))
        outputs = (states(self.weights_, inputs, self.steps)[-1] @ self.weights_[2]).clip(min=1e-6)
        return np.asarray(outputs / outputs.sum(axis=1, keepdims=True))

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        return np.asarray(self.classes_[self.predict_proba(X).argmax(axis=1)])

    def _inputs(self, features: Floats) -> Floats:
        standard = (hinges(correlations(features, self.means_)) - self.centre_) / self.spread_
        return np.pad(standard, ((0, 0), (0, 1)), constant_values=1)


def correlations(features: Floats, means: Floats) -> Floats:
    """Equation 4, between each row and each class's mean."""
    return unit_rows(features)[0] @ unit_rows(means)[0].T


def hinges(values: Floats) -> Floats:
    """The basis of a piecewise linear function of each column."""
    return np.asarray(np.maximum(values[:, :, None] - KNOTS, 0).reshape(len(values), -1))


def states(weights: list[Floats], inputs: Floats, steps: int) -> list[Floats]:
    """Equation 5, from a state of zero. Without the tanh, all steps would be one linear map."""
    drive = inputs @ weights[0]
    found: list[Floats] = [np.zeros_like(drive)]
    for _ in range(steps):
        found.append(np.tanh(drive + found[-1] @ weights[1]))
    return found


def squared_error(
    weights: list[Floats], inputs: Floats, target: Floats, steps: int
) -> tuple[float, list[Floats]]:
    """Equations 7 and 6 as a mean over the rows, and its slopes, for (Rih, Rh, Rho)."""
    found = states(weights, inputs, steps)
    miss = found[-1] @ weights[2] - target
    to_output = 2 * miss / len(miss)
    to_state, to_drive, to_recurrent = to_output @ weights[2].T, 0 * found[0], 0 * weights[1]
    for step in range(steps, 0, -1):
        to_sum = to_state * (1 - found[step] ** 2)
        to_drive += to_sum
        to_recurrent += found[step - 1].T @ to_sum
        to_state = to_sum @ weights[1].T
    slopes = [inputs.T @ to_drive, to_recurrent, found[-1].T @ to_output]
    return float((miss**2).sum(dtype=np.float64) / len(miss)), slopes
