"""The papers' own measures, as shares of 1. One with nothing to divide by is 0."""

from collections.abc import Callable
from math import sqrt

import numpy as np

from lentigo_cloud.model.triage import at_equal_priors
from lentigo_lab.evaluation import metrics
from lentigo_lab.evaluation.intervals import resamples
from lentigo_lab.evaluation.metrics import Flags, Floats, Indices
from lentigo_lab.papers.table import Row


def binary_measures(truth: Flags, called: Flags) -> dict[str, float]:
    """For cases, or for the pixels of two masks. Dice is the F-measure by another name."""
    hit, missed, alarm, clear = (
        int(np.count_nonzero(cell))
        for cell in (truth & called, truth & ~called, ~truth & called, ~truth & ~called)
    )
    margins = (hit + missed) * (hit + alarm) * (clear + missed) * (clear + alarm)
    dice = _ratio(2 * hit, 2 * hit + missed + alarm)
    return {
        "accuracy": _ratio(hit + clear, truth.size),
        "sensitivity": _ratio(hit, hit + missed),
        "specificity": _ratio(clear, clear + alarm),
        "precision": _ratio(hit, hit + alarm),
        "f_measure": dice,
        "mcc": _ratio(hit * clear - alarm * missed, sqrt(margins)),
        "dice": dice,
        "jaccard": metrics.jaccard(truth, called),
    }


def one_against_rest(truth: Indices, called: Indices) -> dict[str, float]:
    """Equations 8 to 11 of Sivakumar et al., averaged over the classes present."""
    each = [binary_measures(truth == label, called == label) for label in np.unique(truth)]
    accuracy, precision, recall = (
        float(np.mean([one[name] for one in each]))
        for name in ("accuracy", "precision", "sensitivity")
    )
    return {
        "paper_accuracy": accuracy,
        "paper_precision": precision,
        "paper_recall": recall,
        "paper_f_measure": _ratio(2 * precision * recall, precision + recall),
    }


def mean_auc(truth: Indices, probabilities: Floats) -> float:
    """Of each class present against the rest. Every setting is chosen by this figure on `val`."""
    return float(np.mean([metrics.auc(truth == c, probabilities[:, c]) for c in np.unique(truth)]))


def with_interval(
    name: str, figure: Callable[[Indices], float], lesion: Indices, *, seed: int
) -> Row:
    """A figure of some rows, for all rows and with its 95% interval over resampled lesions."""
    draws = [figure(rows) for rows in resamples(lesion, seed=seed)]
    low, high = np.nanpercentile(draws, [2.5, 97.5]).tolist()
    return {name: figure(np.arange(len(lesion))), f"{name}_low": low, f"{name}_high": high}


def binary_figures(truth: Indices, chance: Floats, lesion: Indices, *, seed: int) -> Row:
    """A case is called positive from a chance of one half."""
    positive, called = truth == 1, chance >= 0.5
    right = positive == called
    return (
        with_interval("accuracy", lambda rows: metrics.mean(right[rows]), lesion, seed=seed)
        | binary_measures(positive, called)
        | with_interval(
            "sensitivity", lambda r: metrics.mean(called[r][positive[r]]), lesion, seed=seed
        )
        | with_interval("auc", lambda r: metrics.auc(positive[r], chance[r]), lesion, seed=seed)
    )


def class_figures(
    truth: Indices, probabilities: Floats, lesion: Indices, *, priors: tuple[float, ...], seed: int
) -> Row:
    """Accuracy and balanced accuracy as `evaluate` takes them, for (n, 7) probabilities."""
    called, fairly = probabilities.argmax(axis=1), at_equal_priors(probabilities, priors).argmax(1)
    return {
        "accuracy": metrics.accuracy(truth, called),
        **with_interval(
            "balanced_accuracy",
            lambda rows: metrics.balanced_accuracy(truth[rows], fairly[rows]),
            lesion,
            seed=seed,
        ),
        "mean_auc": mean_auc(truth, probabilities),
        **one_against_rest(truth, called),
    }


def _ratio(part: float, whole: float) -> float:
    return part / whole if whole else 0.0
