"""95% confidence intervals. Photos of one lesion are alike, so lesions are what is resampled."""

from collections.abc import Iterator, Mapping

import numpy as np
from msgspec import Struct

from lentigo_lab.evaluation.cases import Cases
from lentigo_lab.evaluation.figures import Figure
from lentigo_lab.evaluation.metrics import Indices

RESAMPLES = 1000


class Estimate(Struct, frozen=True):
    value: float
    low: float
    high: float
    images: int
    """How many the figure rests on."""


def estimates(
    figures: Mapping[str, Figure], cases: Cases, *, seed: int
) -> dict[str, Estimate | None]:
    """None for a figure that these cases cannot give."""
    return {name: _estimate(figure, cases, seed) for name, figure in figures.items()}


def _estimate(figure: Figure, cases: Cases, seed: int) -> Estimate | None:
    cases = cases[figure.among(cases)]
    if not len(cases.truth) or np.isnan(value := figure.compute(cases)):
        return None
    draws = [figure.compute(cases[rows]) for rows in resamples(cases.lesion, seed=seed)]
    low, high = np.nanpercentile(draws, [2.5, 97.5]).tolist()
    if low == high:
        # Ten right out of ten resamples to a certainty that it does not have. Give the exact
        # binomial bound for so many lesions instead (Clopper and Pearson 1934).
        doubt = 1 - 0.025 ** (1 / len(np.unique(cases.lesion)))
        low, high = max(0.0, value - doubt), min(1.0, value + doubt)
    return Estimate(value, low, high, images=len(cases.truth))


def resamples(lesion: Indices, *, seed: int) -> Iterator[Indices]:
    """Row numbers. Lesions are drawn with replacement, and each brings all its images."""
    lesions, lesion_of_row = np.unique(lesion, return_inverse=True)
    rows = np.arange(len(lesion))
    random = np.random.default_rng(seed)
    for _ in range(RESAMPLES):
        times = np.bincount(
            random.integers(len(lesions), size=len(lesions)), minlength=len(lesions)
        )
        yield np.repeat(rows, times[lesion_of_row])
