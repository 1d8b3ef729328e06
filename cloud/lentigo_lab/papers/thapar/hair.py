"""Hair removal and enhancement, with the threshold that the paper's two checks choose."""

from functools import partial

import numpy as np
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from lentigo_edge.vision.photo import resized
from lentigo_lab.evaluation.metrics import Floats, auc
from lentigo_lab.papers.cache import Image
from lentigo_lab.papers.preprocessing import enhance, entropy, remove_hair
from lentigo_lab.papers.sampling import balanced
from lentigo_lab.papers.study import Study, classes_of
from lentigo_lab.papers.table import Row
from lentigo_shared.diagnoses import Diagnosis

SIDE = 256
MELANOMA = (Diagnosis.MEL,)
PERCENTS = (10, 12, 15, 20, 25, 27, 30)
"""Those of the paper's table 3."""
_KERNELS = ("linear", "poly", "rbf", "sigmoid")
_CHECKED = 100
_TOLERANCE = 0.02


def prepared(rgb: Image, percent: int) -> Image:
    return enhance(remove_hair(resized(rgb, SIDE), percent))


def choose_percent(study: Study) -> tuple[int, list[Row]]:
    train, val = (balanced(study.of(split), MELANOMA, _CHECKED) for split in ("train", "val"))
    step = f"Hair check at {SIDE} px, {PERCENTS}"
    fit, held = (np.array(study.cache.each(step, some, _summaries)) for some in (train, val))
    classes, expected = classes_of(train, MELANOMA), classes_of(val, MELANOMA) == 1
    before = fit[:, :1, 0].clip(min=1e-6)
    changes = (np.abs(fit[:, :, 0] - before) / before).mean(axis=0)

    def best_auc(index: int) -> float:
        svms = (make_pipeline(StandardScaler(), SVC(kernel=kernel)) for kernel in _KERNELS)
        scorers = (svm.fit(fit[:, index, 1:], classes).decision_function for svm in svms)
        return max(auc(expected, score(held[:, index, 1:])) for score in scorers)

    aucs = np.array([best_auc(index) for index in range(len(changes))])
    percent = PERCENTS[least_change(changes[1:], aucs[1:], untouched=aucs[0])]
    names = ["untouched", *(f"{p}%, chosen" if p == percent else f"{p}%" for p in PERCENTS)]
    return percent, [
        {"method": name, "entropy_change": float(change), "svm_auc": float(score)}
        for name, change, score in zip(names, changes, aucs, strict=True)
    ]


def least_change(changes: Floats, aucs: Floats, *, untouched: float) -> int:
    """The least change of entropy that costs the SVM little, or else what costs it least."""
    passes = aucs >= untouched - _TOLERANCE
    return int(np.where(passes, changes, np.inf).argmin() if passes.any() else aucs.argmax())


def _summaries(rgb: Image) -> Floats:
    """A row for the untouched photo and for each threshold: entropy, then colour histograms."""
    small = resized(rgb, SIDE)
    versions = [small, *map(partial(prepared, small), PERCENTS)]
    return np.array([[entropy(image), *_histograms(image)] for image in versions])


def _histograms(rgb: Image) -> Floats:
    bins = rgb.reshape(-1, 3) // 32 + np.array([0, 8, 16], np.uint8)
    return np.bincount(bins.ravel(), minlength=24) / len(bins)
