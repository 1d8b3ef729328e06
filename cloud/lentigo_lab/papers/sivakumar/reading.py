"""The served reading of the paper in one estimator, with a switch for each half."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin

from lentigo_cloud.model.bregman import Divergence
from lentigo_lab.evaluation.metrics import Floats, Indices
from lentigo_lab.training.regression import RecurrentRegression
from lentigo_lab.training.selector import BregmanSelector


class ServedReading(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Without `recurrence` it is a logistic regression. Probabilities follow the priors."""

    def __init__(
        self,
        delta: float = 0.1,
        C: float = 0.003,  # noqa: N803 - scikit-learn's name
        divergence: Divergence = "euclidean",
        selection: bool = True,
        recurrence: bool = True,
        random_state: int = 0,
    ) -> None:
        self.delta = delta
        self.C = C
        self.divergence = divergence
        self.selection = selection
        self.recurrence = recurrence
        self.random_state = random_state

    def fit(self, X: Floats, y: Indices, validation: tuple[Floats, Indices] | None = None) -> Self:
        self.classes_, self.counts_ = np.unique(y, return_counts=True)
        self.kept_ = np.arange(X.shape[1])
        if self.selection:
            selector = BregmanSelector(delta=self.delta, divergence=self.divergence)
            self.kept_ = selector.fit(X, y).get_support(indices=True)
        self.regression_ = RecurrentRegression(C=self.C, random_state=self.random_state)
        if not self.recurrence:
            self.regression_.set_params(epochs=0, pieces=1)
        checked = validation and (validation[0][:, self.kept_], validation[1])
        self.regression_.fit(X[:, self.kept_], y, checked)
        return self

    def predict_proba(self, X: Floats) -> Floats:
        weighted = self.regression_.predict_proba(X[:, self.kept_]) * self.counts_
        return np.asarray(weighted / weighted.sum(axis=1, keepdims=True))

    def predict(self, X: Floats) -> NDArray[Any]:
        return np.asarray(self.classes_[self.predict_proba(X).argmax(axis=1)])
