"""Narrowing each block's feed-forward layer, which holds two thirds of the network's arithmetic."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from lentigo_lab.evaluation.metrics import Floats
from lentigo_lab.training.examples import Example, draw_for_views, random_batch
from lentigo_lab.training.network import forward_batch
from lentigo_lab.training.pretrained import Arrays
from lentigo_lab.training.recipe import Recipe

_VIEWS = 512
_AT_ONCE = 32
_DAMPING = 1e-3


def prune(weights: Arrays, recipe: Recipe, examples: Sequence[Example]) -> Arrays:
    """Keep the recipe's share of each block's hidden units, as they behave on `examples`."""
    pruned: dict[str, Floats] = dict(weights)
    for block, moments in _moments(weights, recipe, examples).items():
        mean = moments[-1, :-1]
        expand, reduce = (f"{block}.{name}" for name in ("expand", "reduce"))
        gain = weights[f"{block}.norm2.gain"]
        kept, outgoing = fewer_units(
            moments[:-1, :-1] - np.outer(mean, mean),
            weights[reduce] * gain.astype(np.float64),
            count=round(recipe.kept_units * len(mean)),
        )
        pruned[expand] = weights[expand][:, kept]
        pruned[f"{expand}.bias"] = weights[f"{expand}.bias"][kept]
        pruned[reduce] = outgoing / gain
        lost = mean @ weights[reduce] - mean[kept] @ pruned[reduce]
        pruned[f"{reduce}.bias"] = weights[f"{reduce}.bias"] + lost
    return {name: np.ascontiguousarray(value, np.float32) for name, value in pruned.items()}


def fewer_units(
    covariance: Floats, outgoing: Floats, *, count: int
) -> tuple[NDArray[np.intp], Floats]:
    """The `count` units to keep, and the weights by which they best stand in for all.

    The units that the others can best replace go first, and hand their weights on by least
    squares, as in the Optimal Brain Surgeon (Hassibi and Stork 1993).
    """
    kept = np.arange(len(outgoing))
    inverse = np.linalg.inv(
        covariance + _DAMPING * covariance.diagonal().mean() * np.eye(len(kept))
    )
    while len(kept) > count:
        by_worth = np.argsort((outgoing**2).sum(axis=1) / inverse.diagonal())
        going, staying = np.split(by_worth, [min(_AT_ONCE, len(kept) - count)])
        link = inverse[np.ix_(going, staying)]
        handed = np.linalg.solve(inverse[np.ix_(going, going)], link).T
        outgoing = outgoing[staying] - handed @ outgoing[going]
        inverse = inverse[np.ix_(staying, staying)] - handed @ link
        kept = kept[staying]
    return kept, outgoing


def _moments(weights: Arrays, recipe: Recipe, examples: Sequence[Example]) -> dict[int, Floats]:
    """For each block, the mean product of each two hidden units. A last unit is always 1."""
    sums: dict[int, Floats] = defaultdict(lambda: np.zeros(()))

    def watch(block: int, hidden: tf.Tensor) -> None:
        units = np.pad(hidden.numpy(), ((0, 0), (0, 1)), constant_values=1)
        sums[block] = sums[block] + (units.T @ units).astype(np.float64)

    random = np.random.default_rng([recipe.seed, 0])
    drawn = draw_for_views(examples, _VIEWS, random)
    constants = {name: tf.constant(value) for name, value in weights.items()}
    for first in range(0, len(drawn), recipe.batch):
        photos = drawn[first : first + recipe.batch]
        batch = random_batch(photos, recipe, random, patches=recipe.patches(done=1))
        forward_batch(constants, batch, watch)
    return {block: total / total[-1, -1] for block, total in sums.items()}
