"""Feature selection by Bregman divergence, after Sivakumar et al. (2022).

As printed, the paper keeps the features that lie close to another one, which are the redundant
ones. This reading drops them.
"""

from collections.abc import Callable
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]
Divergence = Literal["euclidean", "kullback_leibler", "itakura_saito"]

DIVERGENCES: dict[Divergence, Callable[[Floats, Floats], Floats]] = {
    "euclidean": lambda x, y: (x - y) ** 2,
    "kullback_leibler": lambda x, y: x * np.log(x / y) - x + y,
    "itakura_saito": lambda x, y: x / y - np.log(x / y) - 1,
}
_TINY = 1e-9


def information_ratio(X: Floats, labels: NDArray[np.integer], divergence: Divergence) -> Floats:
    """Each column's Bregman information between classes over that within them.

    Every class counts alike, so that a feature which tells only a rare class apart ranks high.
    """
    measure = DIVERGENCES[divergence]
    classes = [X[labels == label] for label in np.unique(labels)]
    means = np.array([rows.mean(axis=0) for rows in classes])
    between = measure(means, means.mean(axis=0)).mean(axis=0)
    within = np.mean([measure(rows, rows.mean(axis=0)).mean(axis=0) for rows in classes], axis=0)
    return np.asarray(between / (within + _TINY))


def select_features(
    X: Floats, labels: NDArray[np.integer], *, divergence: Divergence, delta: float, limit: int
) -> NDArray[np.intp]:
    """At most `limit` columns, best first, none within mean divergence `delta` of a better one."""
    if divergence == "euclidean":
        X = (X - X.mean(axis=0)) / (X.std(axis=0) + _TINY)
    elif (X < 0).any():
        raise ValueError(f"The {divergence} divergence needs features that are not negative")
    else:
        X = (X + _TINY) / (X.mean(axis=0) + _TINY)
    ranking = np.argsort(-information_ratio(X, labels, divergence), kind="stable")
    # A thousand rows tell whether two columns are near copies.
    columns = np.ascontiguousarray(X[:: max(1, len(X) // 1000)].T)
    kept = [ranking[0]]
    for column in ranking[1:]:
        if len(kept) == limit:
            break
        if DIVERGENCES[divergence](columns[column], columns[kept]).mean(axis=1).min() >= delta:
            kept.append(column)
    return np.array(kept)
