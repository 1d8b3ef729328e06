"""Malignant against benign. The extractor, the selector's size and all settings come from `val`."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from lentigo_lab.evaluation.metrics import Floats, auc
from lentigo_lab.papers.hosseinzadeh import extractors
from lentigo_lab.papers.hosseinzadeh.ensemble import Ensemble, Rule
from lentigo_lab.papers.hosseinzadeh.parts import ENSEMBLE, classifiers, selectors
from lentigo_lab.papers.measures import binary_figures, with_interval
from lentigo_lab.papers.study import Parts, Study
from lentigo_lab.papers.table import Row, Table
from lentigo_lab.papers.tuning import Tuned, inflation, inflation_table, tune
from lentigo_shared.diagnoses import CANCERS
from lentigo_shared.errors import LentigoError

PUBLISHED: Row = {"method": "Published", "on": "its own", "accuracy": 0.8772, "sensitivity": 0.9215}
_RULES: dict[str, Rule] = {
    "Basic ensemble": "basic",
    "Weighted vote": "weighted",
    "Weighted stack": "stack",
}


def run(study: Study, *, names: Sequence[str], selector: str, crop: bool) -> dict[str, Table]:
    if selector not in (known := selectors(2, 2, study.seed)):
        raise LentigoError(f"There is no selector {selector!r}: choose {', '.join(known)}")
    sources = dict.fromkeys(map(extractors.source_of, names))
    compared = [_tried_extractor(study, source, crop=crop) for source in sources]
    best = str(max(compared, key=lambda row: row["auc"])["method"])
    parts = study.parts(extractors.features(study, best, crop=crop), CANCERS)

    selections = {}
    for name in known:
        study.say(f"Selector: {name}")
        selections[name] = _tuned_selector(name, parts, study.seed)
    study.say("Classifiers")
    selected = parts.through(selections[selector].model.transform)
    tuned = {name: tune(*choice, selected) for name, choice in classifiers(study.seed).items()}
    grid: list[Row] = []
    for name, selection in selections.items():
        study.say(f"Classifiers after the selector {name}")
        kept = parts.through(selection.model.transform)
        scores = {title: tune(one.model, {}, kept).val_auc for title, one in tuned.items()}
        settings = selection.described()["settings"]
        grid.append({"method": name, "settings": settings, "features": kept.train.X.shape[1]})
        grid[-1] |= scores

    members = [tuned[name].model for name in ENSEMBLE]
    models = {name: one.model for name, one in tuned.items()}
    for name, rule in _RULES.items():
        models[name] = Ensemble(members, rule).fit(selected.val.X, selected.val.y)
    chances = {name: model.predict_proba(selected.test.X)[:, 1] for name, model in models.items()}
    chances["Served model"] = study.served_chance(CANCERS)

    study.say("Folds by lesion and by image")
    leaks: list[Row] = [
        {"method": name}
        | inflation(make_pipeline(selections[selector].model, models[name]), parts, seed=study.seed)
        for name in ("MLP", "SVM")
    ]
    chosen: list[Row] = [{"method": name} | one.described() for name, one in tuned.items()]
    return {
        "extractors": Table("Extractors before an SVM, on val", compared, plot=("auc",)),
        "selectors": Table("AUC after each selector, on val", grid, plot=tuple(tuned)),
        "settings": Table(f"Classifiers after the selector {selector}, on val", chosen),
        "inflation": inflation_table(best, leaks),
        "test": Table(
            "Malignant against benign, on test",
            [*_scored(chances, parts, study.seed), PUBLISHED],
            plot=("accuracy", "sensitivity", "auc"),
        ),
    }


def _tried_extractor(study: Study, source: str, *, crop: bool) -> Row:
    """Only the best extractor needs to see the test images."""
    study.say(f"Extractor: {source}")
    study = replace(study, samples=study.of("train") + study.of("val"))
    parts = study.parts(extractors.features(study, source, crop=crop), CANCERS)
    svm, grid = classifiers(study.seed)["SVM"]
    judge = Pipeline([("scale", StandardScaler()), ("svm", svm)])
    tuned = tune(judge, {f"svm__{name}": values for name, values in grid.items()}, parts)
    val, chance = parts.val, tuned.model.predict_proba(parts.val.X)[:, 1]
    figures = with_interval(
        "auc", lambda rows: auc(val.y[rows] == 1, chance[rows]), val.lesion, seed=study.seed
    )
    return {"method": source, "features": val.X.shape[1], **figures}


def _tuned_selector(name: str, parts: Parts, seed: int) -> Tuned:
    """Its size is that with which an SVM does best."""
    selector, grid = selectors(len(parts.train.X), parts.train.X.shape[1], seed)[name]
    judged = Pipeline([*selector.steps, ("judge", clone(classifiers(seed)["SVM"][0]))])
    tuned = tune(judged, grid, parts)
    return tuned._replace(model=tuned.model[:-1])


def _scored(chances: dict[str, Floats], parts: Parts, seed: int) -> list[Row]:
    test = parts.test
    even = min(np.bincount(test.y))
    # The images are in a seeded random order, so the first of each side are a fair sample.
    halves = np.concatenate([np.flatnonzero(test.y == side)[:even] for side in (0, 1)])
    return [
        Row(method=name, on=subset, images=len(rows))
        | binary_figures(test.y[rows], chance[rows], test.lesion[rows], seed=seed)
        for subset, rows in [("all", np.arange(len(test.y))), ("balanced", halves)]
        for name, chance in chances.items()
    ]
