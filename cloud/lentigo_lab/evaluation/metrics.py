"""The figures by which a model is judged, as functions on arrays.

`truth` and `called` are (n,) indices into `DIAGNOSES`; `probabilities` is (n, 7) in that order.
A figure that the cases at hand cannot give, such as a sensitivity without cancers, is NaN.
"""

import numpy as np
from numpy.typing import NDArray

from lentigo_shared.diagnoses import CANCERS, DIAGNOSES, Diagnosis

Indices = NDArray[np.integer]
Floats = NDArray[np.floating]
Flags = NDArray[np.bool_]

MELANOMA = DIAGNOSES.index(Diagnosis.MEL)
IS_CANCER = np.array([diagnosis in CANCERS for diagnosis in DIAGNOSES])
"""Index it with `truth` for (n,) flags."""


def mean(values: Flags | Floats) -> float:
    return float(values.mean()) if len(values) else np.nan


def accuracy(truth: Indices, called: Indices) -> float:
    return mean(truth == called)


def confusion(truth: Indices, called: Indices, *, columns: int = len(DIAGNOSES)) -> Indices:
    """(7, columns) counts, one row for each true class."""
    cells = np.bincount(truth * columns + called, minlength=len(DIAGNOSES) * columns)
    return cells.reshape(-1, columns)


def balanced_accuracy(truth: Indices, called: Indices) -> float:
    """Mean recall over the classes present. For equal priors, call by probability / prior."""
    cases = np.bincount(truth)
    hits = np.bincount(truth, weights=truth == called)
    return mean(hits[cases > 0] / cases[cases > 0])


def cancer_risk(probabilities: Floats) -> Floats:
    """(n,) the probability of mel, bcc or akiec."""
    return np.asarray(probabilities[:, IS_CANCER].sum(axis=1))


def roc(positive: Flags, score: Floats) -> tuple[Floats, Floats]:
    """False and true positive rates from (0, 0) to (1, 1). Needs cases of both kinds."""
    order = np.argsort(-score)
    last_of_tie = np.append(np.diff(score[order]) != 0, True)
    true = np.append(0, np.cumsum(positive[order])[last_of_tie])
    false = np.append(0, np.cumsum(~positive[order])[last_of_tie])
    return false / false[-1], true / true[-1]


def auc(positive: Flags, score: Floats) -> float:
    if positive.all() or not positive.any():
        return np.nan
    false, true = roc(positive, score)
    return float(np.diff(false) @ (true[1:] + true[:-1]) / 2)


def specificity_at_sensitivity(positive: Flags, score: Floats, sensitivity: float = 0.95) -> float:
    """At the highest threshold that still flags that share of the positives."""
    if positive.all() or not positive.any():
        return np.nan
    false, true = roc(positive, score)
    return float(1 - false[true >= sensitivity][0])


def reliability(
    truth: Indices, probabilities: Floats, *, bins: int = 15
) -> tuple[Floats, Floats, Indices]:
    """Mean top probability, accuracy and count, for each equal-width bin that holds a case."""
    confidence = probabilities.max(axis=1)
    bin_of = np.minimum((confidence * bins).astype(int), bins - 1)
    counts = np.bincount(bin_of)
    used = counts > 0
    stated = np.bincount(bin_of, weights=confidence)[used]
    right = np.bincount(bin_of, weights=probabilities.argmax(axis=1) == truth)[used]
    return stated / counts[used], right / counts[used], counts[used]


def expected_calibration_error(truth: Indices, probabilities: Floats, *, bins: int = 15) -> float:
    if not len(truth):
        return np.nan
    stated, observed, counts = reliability(truth, probabilities, bins=bins)
    return float(np.average(np.abs(stated - observed), weights=counts))


def jaccard(truth: Flags, outline: Flags) -> float:
    """Overlap over union of two masks of one shape. Two empty masks agree."""
    union = np.count_nonzero(truth | outline)
    return float(np.count_nonzero(truth & outline) / union) if union else 1.0
