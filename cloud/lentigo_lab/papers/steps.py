"""Would a paper's preprocessing step help the served model? Measured on `val` alone."""

import time
from collections.abc import Callable
from functools import partial

import numpy as np

from lentigo_cloud.model.triage import at_equal_priors
from lentigo_lab.evaluation import metrics
from lentigo_lab.evaluation.metrics import Floats, Indices
from lentigo_lab.papers.cache import Image, pixels_of
from lentigo_lab.papers.measures import with_interval
from lentigo_lab.papers.preprocessing import enhance, otsu_crop, remove_hair
from lentigo_lab.papers.study import Study, classes_of, lesions_of
from lentigo_lab.papers.table import Row, Table

STEPS: dict[str, Callable[[Image], Image]] = {
    "none": lambda rgb: rgb,
    "hair removal at 20%": partial(remove_hair, percent=20),
    "enhancement": enhance,
    "Otsu crop": otsu_crop,
    "Otsu crop, skin kept": partial(otsu_crop, on_white=False),
}
_TIMED = 30


def run(study: Study) -> dict[str, Table]:
    val = study.of("val")
    truth, lesion = classes_of(val), lesions_of(val)
    photos = [pixels_of(sample) for sample in val[:_TIMED]]

    def balanced_accuracy(probabilities: Floats, rows: Indices) -> float:
        scores = at_equal_priors(probabilities[rows], study.bundle.manifest.priors)
        return metrics.balanced_accuracy(truth[rows], scores.argmax(axis=1))

    def cancer_auc(probabilities: Floats, rows: Indices) -> float:
        return metrics.auc(metrics.IS_CANCER[truth[rows]], metrics.cancer_risk(probabilities[rows]))

    def compared(name: str, figure: Callable[[Floats, Indices], float], changed: Floats) -> Row:
        def gain(rows: Indices) -> float:
            return figure(changed, rows) - figure(plain, rows)

        return {
            name: figure(changed, np.arange(len(val))),
            **with_interval(f"{name}_gain", gain, lesion, seed=study.seed),
        }

    plain = study.served_probabilities(study.served_features(val))
    rows: list[Row] = []
    for name, step in STEPS.items():
        study.say(f"Preprocessing: {name}")
        changed = study.served_probabilities(study.served_features(val, name, step))
        start = time.process_time()
        for photo in photos:
            step(photo)
        head: Row = {"method": name, "cpu_ms": 1000 * (time.process_time() - start) / len(photos)}
        rows.append(
            head
            | compared("balanced_accuracy", balanced_accuracy, changed)
            | compared("cancer_auc", cancer_auc, changed)
        )
    title = "The served model after each preprocessing step, on val"
    return {"steps": Table(title, rows, plot=("balanced_accuracy_gain", "cancer_auc_gain"))}
