"""The recurrent piecewise regression as a scikit-learn classifier, on the served forward pass."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.validation import check_is_fitted, validate_data

from lentigo_cloud.model.bregman import Floats
from lentigo_cloud.model.recurrent import KNOTS, MOST_EMPHASIS, forward, softmax, standardise
from lentigo_lab.training.pieces import prototypes

_BATCH = 256
_PATIENCE = 3
_LEARNING_RATE = 1e-3


class RecurrentRegression(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Starts as a logistic regression with penalty `C`; the recurrent part learns what is left.

    Classes weigh alike, so the probabilities are at equal priors.
    """

    def __init__(
        self,
        C: float = 0.003,  # noqa: N803 - scikit-learn's name
        pieces: int = 4,
        hidden: int = 32,
        epochs: int = 30,
        random_state: int = 0,
    ) -> None:
        self.C = C
        self.pieces = pieces
        self.hidden = hidden
        self.epochs = epochs
        self.random_state = random_state

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        validation: tuple[Floats, NDArray[Any]] | None = None,
        teacher: Floats | None = None,
    ) -> Self:
        """Train until the error on `validation`, or else on X itself, stops falling.

        `teacher` holds another model's logits for X, at equal priors. They then count as much as
        the labels, in the linear term and in the recurrent part's targets.
        """
        features, names = validate_data(self, X, y, dtype=np.float32)
        self.classes_, labels = np.unique(names, return_inverse=True)
        random = np.random.default_rng(self.random_state)
        weights = self._start(features, labels, random)
        standard = standardise(weights, features)
        target = self._target(names)
        if teacher is not None:
            taught = Ridge().fit(standard, teacher)
            for name, value in [("direct", taught.coef_.T), ("bias", taught.intercept_)]:
                weights[name] = np.ascontiguousarray((weights[name] + value) / 2, np.float32)
            target += target.sum(axis=1, keepdims=True) * softmax(teacher)
            target /= 2
        checked_features, checked_names = validation or (features, names)
        checked, expected = standardise(weights, checked_features), self._target(checked_names)

        self.weights_, self.n_iter_, least = dict(weights), 0, loss(weights, checked, expected)
        squares: dict[str, Floats] = {}
        for epoch in range(1, self.epochs + 1):
            for rows in np.array_split(random.permutation(len(labels)), len(labels) // _BATCH + 1):
                for name, slope in gradients(weights, standard[rows], target[rows]).items():
                    squares[name] = 0.99 * squares.get(name, slope**2) + 0.01 * slope**2
                    weights[name] = weights[name] - _LEARNING_RATE * slope / (
                        np.sqrt(squares[name]) + 1e-5
                    )
            if (error := loss(weights, checked, expected)) < least:
                self.weights_, self.n_iter_, least = dict(weights), epoch, error
            elif epoch - self.n_iter_ >= _PATIENCE:
                break
        return self

    def predict_proba(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        features = validate_data(self, X, reset=False, dtype=np.float64)
        return softmax(forward(self.weights_, standardise(self.weights_, features))[0])

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        best = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def _target(self, names: NDArray[Any]) -> Floats:
        """One-hot rows, scaled so that every class weighs the same."""
        balance = compute_sample_weight("balanced", names)[:, None]
        return np.asarray((names[:, None] == self.classes_) * balance, np.float32)

    def _start(
        self, features: Floats, labels: NDArray[np.integer], random: np.random.Generator
    ) -> dict[str, Floats]:
        weights = {"mean": features.mean(axis=0), "spread": features.std(axis=0) + 1e-6}
        standard, classes = standardise(weights, features), len(self.classes_)
        linear = LogisticRegression(C=self.C, class_weight="balanced", max_iter=1000)
        linear.fit(standard, labels)
        pieces = np.concatenate(
            [
                prototypes(standard[labels == label], pieces=self.pieces, random=random)
                for label in range(classes)
            ]
        )
        # For two classes scikit-learn gives only the second one's row.
        missing = classes - len(linear.coef_)
        weights |= {
            "direct": np.pad(linear.coef_.T, ((0, 0), (missing, 0))),
            "bias": np.pad(linear.intercept_, (missing, 0)),
            "prototypes": pieces,
            "hinge": random.normal(0, 0.3, (len(pieces) * len(KNOTS), self.hidden)),
            "recurrent": np.zeros((self.hidden, self.hidden)),
            "feedback": np.zeros((self.hidden, features.shape[1])),
            "output": np.zeros((self.hidden, classes)),
        }
        return {name: np.ascontiguousarray(value, np.float32) for name, value in weights.items()}


def loss(weights: Mapping[str, Floats], standard: Floats, target: Floats) -> float:
    """Mean cross-entropy against weighted one-hot rows."""
    probabilities = softmax(forward(weights, standard)[0])
    return float(-(target * np.log(probabilities + 1e-12)).sum() / len(target))


def gradients(weights: Mapping[str, Floats], standard: Floats, target: Floats) -> dict[str, Floats]:
    """The slope of `loss` for the recurrent part's weights, by back-propagation through time."""
    logits, steps = forward(weights, standard)
    error = (softmax(logits) * target.sum(axis=1, keepdims=True) - target) / len(target)
    slopes = {name: np.zeros_like(weights[name]) for name in ("hinge", "recurrent", "feedback")}
    slopes["output"] = steps[-1].state.T @ error
    to_state = error @ weights["output"].T
    earlier = [np.zeros_like(to_state), *(step.state for step in steps[:-1])]
    for step, before in zip(reversed(steps), reversed(earlier), strict=True):
        to_sum = to_state * (1 - step.state**2)
        to_hinges = to_sum @ weights["hinge"].T * (step.hinges > 0)
        to_direction = to_hinges.reshape(len(target), -1, len(KNOTS)).sum(2) @ weights["prototypes"]
        along = (to_direction * step.direction).sum(axis=1, keepdims=True)
        to_row = (to_direction - along * step.direction) / step.length
        to_emphasis = to_row * standard * ((step.emphasis > 0) & (step.emphasis < MOST_EMPHASIS))
        slopes["hinge"] += step.hinges.T @ to_sum
        slopes["recurrent"] += before.T @ to_sum
        slopes["feedback"] += before.T @ to_emphasis
        to_state = to_sum @ weights["recurrent"].T + to_emphasis @ weights["feedback"].T
    return slopes
