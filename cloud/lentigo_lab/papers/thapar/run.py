"""Preprocessing, segmentation, SURF, selection and the CNN, for melanoma against the rest."""

from dataclasses import replace

import numpy as np

from lentigo_lab.evaluation.metrics import Floats
from lentigo_lab.papers.cache import Image
from lentigo_lab.papers.measures import binary_figures
from lentigo_lab.papers.study import Parts, Study
from lentigo_lab.papers.table import Row, Table
from lentigo_lab.papers.thapar import outlines
from lentigo_lab.papers.thapar.features import POINTS, VALUES, GrasshopperSelector, describe
from lentigo_lab.papers.thapar.hair import MELANOMA, SIDE, choose_percent, prepared
from lentigo_lab.papers.thapar.segmentation import METHODS, Segmenter
from lentigo_lab.papers.tuning import Grid, Tuned, tune
from lentigo_shared.errors import LentigoError

PRICES = (0.5, 2.0, 8.0)
NETWORKS: Grid = {"filters": [(32,), (32, 32)], "epochs": [12, 40]}
PUBLISHED: Row = {
    "method": "Published (listed as retracted)",
    "on": "ISIC 2018",
    "accuracy": 0.9819,
    "sensitivity": 0.9676,
    "specificity": 0.9913,
    "precision": 0.9773,
    "f_measure": 0.9724,
    "mcc": 0.9520,
    "dice": 0.9489,
    "jaccard": 0.9303,
}


def run(study: Study, *, method: str) -> dict[str, Table]:
    if method not in METHODS:
        raise LentigoError(f"There is no segmenter {method!r}: choose {', '.join(METHODS)}")
    study.say("Hair removal and enhancement")
    percent, checks = choose_percent(study)
    study.say("Segmentation settings")
    segmenter = replace(outlines.tuned_segmenter(study, percent), method=method)
    tables = {"hair": Table("The hair threshold's entropy and SVM checks", checks)}
    if compared := outlines.compare(study, segmenter, percent):
        title = (
            f"Outlines on test ({segmenter.colours}, {segmenter.clusters} clusters, "
            f"margin {segmenter.margin} px)"
        )
        tables["segmentation"] = Table(
            title, compared, plot=("published_accuracy", "accuracy", "jaccard")
        )

    study.say("SURF")
    parts = study.parts(descriptors(study, segmenter, percent), MELANOMA)
    study.say("Selection and CNN")
    rows: list[Row] = []
    for name, prices in [("CNN after grasshopper selection", PRICES), ("CNN on all", (None,))]:
        attempts = [_attempt(parts, price, study.seed) for price in prices]
        tuned, test = max(attempts, key=lambda attempt: attempt[0].val_auc)
        chance = tuned.model.predict_proba(test)[:, 1]
        rows.append({"method": name} | _figures(study, chance, parts) | tuned.described())
    rows.append({"method": "Served model"} | _figures(study, study.served_chance(MELANOMA), parts))
    plot = ("accuracy", "sensitivity", "auc")
    return tables | {"test": Table("Melanoma against the rest, on test", [*rows, PUBLISHED], plot)}


def descriptors(study: Study, segmenter: Segmenter, percent: int) -> list[Floats]:
    """Each is (POINTS, 1, VALUES): a column of points, with their values as channels."""

    def described(rgb: Image) -> Floats:
        image = prepared(rgb, percent)
        return describe(image, segmenter(image))[:, None]

    step = f"SURF, {POINTS} points of {VALUES} values in {segmenter} at {SIDE} px, hair {percent}%"
    return study.cache.each(step, study.samples, described)


def _attempt(parts: Parts, price: float | None, seed: int) -> tuple[Tuned, Floats]:
    """The best network after selection at this price, and its input for the test images."""
    from lentigo_lab.papers.convnet import ConvNet

    settings = {}
    if price:
        sizes = np.abs(parts.train.X).mean(axis=(1, 2))
        kept = GrasshopperSelector(price, random_state=seed).fit(sizes, parts.train.y).get_support()
        parts = parts.through(lambda X: X[..., kept])
        settings = {"price": price, "values": int(kept.sum())}
    tuned = tune(ConvNet(kernel=(1, 1), unordered=True, random_state=seed), NETWORKS, parts)
    return tuned._replace(settings=settings | tuned.settings), parts.test.X


def _figures(study: Study, chance: Floats, parts: Parts) -> Row:
    figures = binary_figures(parts.test.y, chance, parts.test.lesion, seed=study.seed)
    return {"images": len(chance), **figures}
