"""The paper's two ensembles, over binary classifiers that are already fitted."""

from collections.abc import Sequence
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression

from lentigo_lab.evaluation.metrics import Floats, Indices, balanced_accuracy
from lentigo_lab.papers.tuning import Estimator

Rule = Literal["basic", "weighted", "stack"]


class Ensemble(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Fit it on images that the members were not fitted on, with classes 0 and 1.

    `basic` averages the members' probabilities, and `weighted` weighs each in proportion to its
    accuracy. `stack` gives the weighted probabilities to a logistic regression.
    """

    def __init__(self, members: Sequence[Estimator], rule: Rule = "stack") -> None:
        self.members = members
        self.rule = rule

    def fit(self, X: Floats, y: Indices) -> Self:
        self.classes_ = np.array([0, 1])
        # The paper's set is balanced, so its accuracy is a balanced one.
        merit = np.array([balanced_accuracy(y, member.predict(X)) for member in self.members])
        self.weights_ = np.ones(len(merit)) if self.rule == "basic" else merit / merit.mean()
        if self.rule == "stack":
            self.judge_ = LogisticRegression(class_weight="balanced").fit(self._votes(X), y)
        return self

    def predict_proba(self, X: Floats) -> Floats:
        if self.rule == "stack":
            return np.asarray(self.judge_.predict_proba(self._votes(X)))
        chance = self._votes(X).mean(axis=1)
        return np.column_stack([1 - chance, chance])

    def predict(self, X: Floats) -> NDArray[Any]:
        return np.asarray(self.predict_proba(X).argmax(axis=1))

    def _votes(self, X: Floats) -> Floats:
        chances = np.column_stack([member.predict_proba(X)[:, 1] for member in self.members])
        return np.asarray(chances * self.weights_)
