"""Fitting on `train`, choosing on `val`, and what a careless split would have shown instead."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import GroupKFold, KFold, ParameterGrid
from sklearn.utils.validation import has_fit_parameter

from lentigo_lab.evaluation import metrics
from lentigo_lab.evaluation.metrics import Floats, Indices
from lentigo_lab.papers.measures import mean_auc, with_interval
from lentigo_lab.papers.study import Part, Parts
from lentigo_lab.papers.table import Row, Table
from lentigo_shared.diagnoses import DIAGNOSES

Estimator = Any
Grid = Mapping[str, Sequence[Any]]
_FOLDS = 4


class Tuned(NamedTuple):
    model: Estimator
    settings: dict[str, Any]
    val_auc: float

    def described(self) -> Row:
        words = (f"{name.split('__')[-1]}={value}" for name, value in self.settings.items())
        return {"settings": ", ".join(words), "val_auc": self.val_auc}


def probabilities(model: Estimator, X: Floats) -> Floats:
    """(n, 7), a column for each class by its number, whether or not it was trained on."""
    return np.asarray(model.predict_proba(X) @ np.eye(len(DIAGNOSES))[model.classes_])


def fitted(estimator: Estimator, train: Part, val: Part | None = None) -> Estimator:
    """A fitted copy. One that can stop early does so by its error on `val`."""
    if val and has_fit_parameter(estimator, "validation"):
        return clone(estimator).fit(train.X, train.y, validation=(val.X, val.y))
    return clone(estimator).fit(train.X, train.y)


def tune(estimator: Estimator, grid: Grid, parts: Parts) -> Tuned:
    def attempt(settings: dict[str, Any]) -> Tuned:
        model = fitted(clone(estimator).set_params(**settings), parts.train, parts.val)
        return Tuned(model, settings, mean_auc(parts.val.y, probabilities(model, parts.val.X)))

    return max(map(attempt, ParameterGrid(grid)), key=lambda tuned: tuned.val_auc)


def inflation(estimator: Estimator, parts: Parts, *, seed: int) -> Row:
    """Cross-validation on the training images, with folds by lesion and with folds by image.

    Both score the same images after training on as many, so the difference is the leak alone.
    """
    train = parts.train
    priors = np.bincount(train.y, minlength=len(DIAGNOSES)).clip(min=1) / len(train.y)

    def held_out(folds: Any, groups: Indices | None) -> Floats:
        scores = np.zeros((len(train.y), len(DIAGNOSES)))
        for fit, held in folds(_FOLDS, shuffle=True, random_state=seed).split(scores, None, groups):
            scores[held] = probabilities(fitted(estimator, train.rows(fit)), train.X[held])
        return scores

    scores = np.array([held_out(GroupKFold, train.lesion), held_out(KFold, None)])

    def compared(name: str, figure: Callable[[Indices, Indices], float], calls: Indices) -> Row:
        by_lesion, by_image = calls

        def gain(rows: Indices) -> float:
            return figure(train.y[rows], by_image[rows]) - figure(train.y[rows], by_lesion[rows])

        return {
            f"{name}_by_lesion": figure(train.y, by_lesion),
            f"{name}_by_image": figure(train.y, by_image),
            **with_interval(f"{name}_gain", gain, train.lesion, seed=seed),
        }

    return compared("accuracy", metrics.accuracy, scores.argmax(axis=2)) | compared(
        "balanced_accuracy", metrics.balanced_accuracy, (scores / priors).argmax(axis=2)
    )


def inflation_table(features: str, rows: list[Row]) -> Table:
    title = f"What folds by image gain over folds by lesion, on train ({features})"
    return Table(title, rows, plot=("accuracy_gain", "balanced_accuracy_gain"))
