"""The classifier's arrays, fitted on what the int8 extractor sends."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from rich.progress import Progress

from lentigo_cloud.model.recurrent import forward, standardise
from lentigo_edge.vision.extractor import Network, quantize
from lentigo_lab.evaluation.metrics import Floats, Indices
from lentigo_lab.training.augment import Image, random_view
from lentigo_lab.training.calibration import calibrate
from lentigo_lab.training.examples import Example, draw_for_views
from lentigo_lab.training.recipe import Recipe
from lentigo_lab.training.regression import RecurrentRegression
from lentigo_lab.training.selector import BregmanSelector
from lentigo_shared.diagnoses import DIAGNOSES

_NEVER = -30.0
"""The logit of a class that the training photos lack."""


class Rows(NamedTuple):
    features: Floats
    labels: Indices


def sent_features(network: Network, photos: Iterable[Image]) -> Floats:
    """(n, feature_count) as the worker receives them, after rounding to int8."""
    sent = (quantize(network.extract(rgb).features) for rgb in photos)
    return np.array([np.frombuffer(values, np.int8) * np.float32(scale) for values, scale in sent])


def viewed_rows(
    network: Network, examples: Sequence[Example], recipe: Recipe, progress: Progress
) -> Rows:
    """The extractor knows its training photos too well: new views stand in for new photos."""
    random = np.random.default_rng([recipe.seed, 0])
    drawn = draw_for_views(examples, recipe.views, random)
    views = (
        random_view(one.rgb, one.mask, random, height=recipe.height, width=recipe.width)[0]
        for one in progress.track(drawn, description="Extracting features")
    )
    return Rows(sent_features(network, views), np.array([one.label for one in drawn]))


def class_priors(examples: Sequence[Example]) -> Floats:
    counts = np.bincount([one.label for one in examples], minlength=len(DIAGNOSES)).clip(min=1)
    return np.asarray(counts / counts.sum())


def fit_head(
    train: Rows, val: Rows, *, tuned: Floats, priors: Floats, seed: int
) -> dict[str, NDArray[Any]]:
    """The arrays that `lentigo_cloud.model.Classifier` runs on.

    `tuned` holds the logits of the network's own class head for `train`. That head has seen far
    more views than these.
    """
    classes, counts = np.unique(train.labels, return_counts=True)
    selected = BregmanSelector().fit(*train).get_support(indices=True)
    known = np.isin(val.labels, classes)
    checked = Rows(val.features[known][:, selected], val.labels[known])
    regression = RecurrentRegression(random_state=seed).fit(
        train.features[:, selected],
        train.labels,
        validation=checked if known.any() else None,
        teacher=tuned[:, classes] - np.log(counts),
    )

    place = np.eye(len(DIAGNOSES), dtype=np.float32)[classes]
    weights = dict(regression.weights_)
    for name in ("direct", "output", "bias"):
        weights[name] = weights[name] @ place
    weights["bias"] += _NEVER * (1 - place.sum(axis=0))
    logits, _ = forward(weights, standardise(weights, checked.features))
    temperature, shift = calibrate(logits.astype(np.float64), checked.labels, priors)
    return weights | {"selected": selected, "temperature": np.array([temperature]), "shift": shift}
