"""Two measures of how far a recent sample differs from a past one."""

from math import comb

import numpy as np
from numpy.typing import ArrayLike

RIDGE = 0.1
"""The penalty, as a share of a standardised row's squared length."""


def rise_by_chance(before: int, of_past: int, since: int, of_recent: int) -> float:
    """The chance of at least `since` recent events at an unchanged rate: Fisher's exact test."""
    events = before + since
    ways = sum(comb(of_recent, k) * comb(of_past, events - k) for k in range(since, events + 1))
    return ways / comb(of_past + of_recent, events)


def separation(past: ArrayLike, recent: ArrayLike) -> float:
    """How well the rows of two (n, features) samples can be told apart: 0.5 not at all, 1 always.

    It is the area under the ROC curve of a ridge regression's leave-one-out predictions. Unlike
    a p-value it measures the size of a change, so another mix of patients moves it little.
    """
    rows = np.vstack([past, recent])
    is_recent = np.arange(len(rows)) >= len(np.asarray(past))
    spread = rows.std(axis=0)
    rows = (rows - rows.mean(axis=0)) / np.where(spread > 0, spread, 1)
    # The constant stands for the intercept.
    kernel = rows @ rows.T / rows.shape[1] + 1
    inverse = np.linalg.inv(kernel + RIDGE * np.eye(len(rows)))
    left_out = is_recent - inverse @ is_recent / inverse.diagonal()
    return float((left_out[is_recent, None] > left_out[~is_recent]).mean())
