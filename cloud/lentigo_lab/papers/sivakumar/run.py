"""Seven classes on each input, with ablations, and on the first input by the number of samples."""

import time
from collections.abc import Iterator, Sequence

import numpy as np
from sklearn.base import clone
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from lentigo_cloud.model.bregman import Divergence
from lentigo_lab.evaluation.metrics import Floats
from lentigo_lab.papers.measures import class_figures
from lentigo_lab.papers.sivakumar.pixels import SHAPES, Hmnist, from_photos
from lentigo_lab.papers.sivakumar.printed import CloseSelector, CopheneticNetwork
from lentigo_lab.papers.sivakumar.reading import ServedReading
from lentigo_lab.papers.study import Parts, Study
from lentigo_lab.papers.table import Row, Table
from lentigo_lab.papers.tuning import (
    Estimator,
    Grid,
    Tuned,
    fitted,
    inflation,
    inflation_table,
    probabilities,
    tune,
)
from lentigo_shared.diagnoses import DIAGNOSES
from lentigo_shared.errors import LentigoError

EXTRACTOR = "extractor"
PRINTED, READING = "As printed", "Served reading"
PUBLISHED: list[Row] = [
    {"method": method, "paper_accuracy": accuracy, "paper_recall": recall, "detection_ms": ms}
    for method, accuracy, recall, ms in [
        ("Sivakumar et al. 2022", 0.93, 0.9662, 23),
        ("Mohakud and Dash 2021", 0.89, 0.9404, 27),
        ("Hasan et al. 2021", 0.84, 0.9113, 30),
        ("Ali et al. 2021", 0.82, 0.8961, 32),
    ]
]
_DELTAS: dict[Divergence, list[float]] = {
    "euclidean": [0.02, 0.1],
    "kullback_leibler": [0.0003, 0.002],
    "itakura_saito": [0.0003, 0.002],
}
_SHARES = (1 / 8, 1 / 4, 1 / 2)
_PLOTTED = ("paper_accuracy", "accuracy", "balanced_accuracy")


def run(
    study: Study, *, inputs: Sequence[str], divergence: Divergence, hmnist: Hmnist | None
) -> dict[str, Table]:
    possible = hmnist.inputs() if hmnist else [*SHAPES, EXTRACTOR]
    if unknown := [name for name in inputs if name not in possible]:
        raise LentigoError(f"There is no input {unknown[0]!r} here: choose {', '.join(possible)}")
    inputs = list(dict.fromkeys(inputs or possible))
    tables = {"published": Table("As Sivakumar et al. report them, for 1,000 samples", PUBLISHED)}
    rows: list[Row] = []
    for name in inputs:
        study.say(f"Input: {name}")
        if name == EXTRACTOR:
            shaped = study.parts(study.served_features(study.samples))
        else:
            shaped = study.parts((hmnist.pixels if hmnist else from_photos)(study, name))
        parts = shaped.through(lambda X: X.reshape(len(X), -1))
        # The extractor's features have signs, which only the Euclidean divergence allows.
        methods = _methods(parts, "euclidean" if name == EXTRACTOR else divergence, study.seed)
        if name == inputs[0]:
            tables["samples"] = Table(
                f"By the number of training images, on test ({name})",
                list(_curve(study, methods, parts)),
                plot=(*_PLOTTED, "paper_precision", "paper_recall", "paper_f_measure"),
                against="training_images",
            )
        # The extractor has learnt every fold already, which would hide the leak.
        if name != EXTRACTOR and "inflation" not in tables:
            tables["inflation"] = inflation_table(name, _leaks(study, methods, parts))
        if name in {inputs[0], EXTRACTOR}:
            study.say("Ablations")
            methods |= _ablations(methods, parts)
        rows += [
            _scored(study, method, one, parts) | {"input": name} for method, one in methods.items()
        ]
        if name != EXTRACTOR:
            rows.append(_scored(study, "Plain CNN", _cnn(study, shaped), shaped) | {"input": name})

    commonest = np.eye(len(DIAGNOSES))[np.bincount(parts.train.y).argmax()]
    guess = np.tile(commonest, (len(parts.test.y), 1))
    rows.append({"method": "Always the commonest class"} | _figures(study, guess, parts))
    if not hmnist:
        served = study.served_probabilities(study.served_features(study.of("test")))
        test, priors = parts.test, study.bundle.manifest.priors
        figures = class_figures(test.y, served, test.lesion, priors=priors, seed=study.seed)
        rows.append({"method": "Served model", **figures})
    quoted = {name: PUBLISHED[0][name] for name in ("paper_accuracy", "paper_recall")}
    rows.append({"method": "Published", "input": "its own", **quoted})
    rows = [{"method": "", "input": ""} | row for row in rows]
    return tables | {"test": Table("Seven classes, on test", rows, _PLOTTED)}


def _methods(parts: Parts, divergence: Divergence, seed: int) -> dict[str, Tuned]:
    network = CopheneticNetwork(random_state=seed)
    printed = Pipeline([("select", CloseSelector()), ("scale", StandardScaler()), ("net", network)])
    reading = ServedReading(divergence=divergence, random_state=seed)
    return {
        PRINTED: tune(
            printed, {"select__share": [0.25, 0.5, 0.9], "net__max_iter": [100, 400]}, parts
        ),
        READING: tune(reading, {"delta": _DELTAS[divergence], "C": [0.003, 0.03, 0.3]}, parts),
    }


def _ablations(methods: dict[str, Tuned], parts: Parts) -> dict[str, Tuned]:
    """Each method less one half, at the whole method's settings."""
    changes: dict[tuple[str, str], Grid] = {
        (PRINTED, "selection"): {"select__share": [1]},
        (PRINTED, "recurrence"): {"net__steps": [1]},
        (READING, "selection"): {"selection": [False]},
        (READING, "recurrence"): {"recurrence": [False]},
    }
    return {
        f"{method}, no {half}": tune(methods[method].model, change, parts)
        for (method, half), change in changes.items()
    }


def _cnn(study: Study, shaped: Parts) -> Tuned:
    from lentigo_lab.papers.convnet import ConvNet

    study.say("Plain CNN")
    return tune(ConvNet(random_state=study.seed), {}, shaped)


def _curve(study: Study, methods: dict[str, Tuned], parts: Parts) -> Iterator[Row]:
    study.say("By the number of samples")
    for method, tuned in methods.items():
        models: dict[int, Estimator] = {}
        for share in _SHARES:
            some = parts.train.rows(slice(max(round(share * len(parts.train.y)), len(DIAGNOSES))))
            models[len(some.y)] = fitted(tuned.model, some, parts.val)
        for count, model in (models | {len(parts.train.y): tuned.model}).items():
            start = time.process_time()
            scores = probabilities(model, parts.test.X)
            # Equation 12, for the 1,000 samples at which the paper quotes it.
            took = 1000 * (time.process_time() - start) / len(scores) * 1000
            head: Row = {"method": method, "training_images": count, "detection_ms": took}
            yield head | _figures(study, scores, parts)


def _leaks(study: Study, methods: dict[str, Tuned], parts: Parts) -> list[Row]:
    """Trees stand for the methods that can learn single images by heart."""
    study.say("Folds by lesion and by image")
    trees = ExtraTreesClassifier(50, min_samples_leaf=3, random_state=study.seed)
    models = {PRINTED: clone(methods[PRINTED].model), "Extra trees": trees}
    return [{"method": n} | inflation(model, parts, seed=study.seed) for n, model in models.items()]


def _scored(study: Study, method: str, tuned: Tuned, parts: Parts) -> Row:
    scores = probabilities(tuned.model, parts.test.X)
    return {"method": method} | _figures(study, scores, parts) | tuned.described()


def _figures(study: Study, scores: Floats, parts: Parts) -> Row:
    priors = tuple(np.bincount(parts.train.y, minlength=len(DIAGNOSES)).clip(min=1).tolist())
    return {
        **class_figures(parts.test.y, scores, parts.test.lesion, priors=priors, seed=study.seed)
    }
