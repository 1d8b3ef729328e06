"""Calibration and triage thresholds, from validation photos."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax
from scipy.stats import binom

from lentigo_lab.evaluation.metrics import IS_CANCER, MELANOMA, Floats, Indices, cancer_risk
from lentigo_shared.bundle import Thresholds

SENSITIVITY = 0.95
URGENT_BENIGN_SHARE = 0.15
CONFIDENCE = 0.9
"""How sure the validation photos must make us that each of the two shares above will hold."""

_SHIFT_SPREAD = 0.25
_WARMTH_SPREAD = 0.5


def calibrate(logits: Floats, truth: Indices, priors: Floats) -> tuple[float, Floats]:
    """A temperature and a shift per class that turn equal-prior logits into probabilities.

    The shifts are held near the log priors, because a rare class has only a dozen photos here.
    """

    def cost(x: Floats) -> float:
        logs = log_softmax(logits / np.exp(x[0]) + np.log(priors) + x[1:], axis=1)
        held = (x[0] / _WARMTH_SPREAD) ** 2 + ((x[1:] / _SHIFT_SPREAD) ** 2).sum()
        return float(held / 2 - logs[np.arange(len(truth)), truth].sum())

    best = minimize(cost, np.zeros(1 + len(priors))).x
    return float(np.exp(best[0])), np.log(priors) + best[1:]


def choose_thresholds(probabilities: Floats, truth: Indices) -> Thresholds:
    """With too few cancers to vouch for the sensitivity, nothing is low risk."""
    risk, cancer = cancer_risk(probabilities), IS_CANCER[truth]
    groups = [risk[cancer], risk[truth == MELANOMA]]
    # Negated, so that the benign lesions that look most like melanoma come first.
    urgent = _cut(-probabilities[~cancer, MELANOMA], URGENT_BENIGN_SHARE)
    return Thresholds(
        low_risk=min(_cut(group, 1 - SENSITIVITY) or 0.0 for group in groups),
        urgent=0.5 if urgent is None else -urgent,
    )


def _cut(scores: Floats, share: float) -> float | None:
    """The highest cut with at most `share` of the population below it, at our confidence.

    An order statistic gives this bound whatever the scores' distribution (Wilks 1941).
    """
    below = np.count_nonzero(binom.cdf(range(len(scores)), len(scores), share) <= 1 - CONFIDENCE)
    return float(np.sort(scores)[below - 1]) if below else None
