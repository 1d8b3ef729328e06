"""Each figure of the report: its name, the images it rests on, and how it is computed."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from lentigo_lab.evaluation import metrics
from lentigo_lab.evaluation.cases import Cases
from lentigo_lab.evaluation.metrics import Flags
from lentigo_shared.diagnoses import Triage


@dataclass(frozen=True)
class Figure:
    title: str
    method: str
    compute: Callable[[Cases], float]
    among: Callable[[Cases], Flags] = lambda cases: np.ones(len(cases.truth), bool)
    """The images that `compute` is given."""


def share(flags: Callable[[Cases], Flags]) -> Callable[[Cases], float]:
    return lambda cases: metrics.mean(flags(cases))


_not_cleared = share(lambda cases: ~cases.triaged(Triage.LOW_RISK))
_urgent = share(lambda cases: cases.triaged(Triage.URGENT))

FIGURES = {
    "balanced_accuracy": Figure(
        "Balanced accuracy",
        "Mean recall over the classes present, at equal priors, as ISIC 2018 scores it. "
        "A refused photo has such scores too.",
        lambda cases: metrics.balanced_accuracy(cases.truth, cases.scores.argmax(axis=1)),
    ),
    "accuracy": Figure(
        "Accuracy",
        "Of the label, the class with the highest calibrated probability. A refusal is wrong.",
        lambda cases: metrics.accuracy(cases.truth, cases.called),
    ),
    "specificity_at_95_sensitivity": Figure(
        "Specificity at 95% sensitivity for cancer",
        "At the threshold that flags 95% of these cancers. A refusal is flagged.",
        lambda cases: metrics.specificity_at_sensitivity(cases.cancer, cases.risk),
    ),
    "cancer_auc": Figure(
        "Area under the ROC curve for cancer",
        "Of the summed probability of the three cancers. A refusal is flagged.",
        lambda cases: metrics.auc(cases.cancer, cases.risk),
    ),
    "cancers_not_low_risk": Figure(
        "Cancers not called low risk",
        "At the bundle's own thresholds. A refused cancer is not cleared, so it counts.",
        _not_cleared,
        among=lambda cases: cases.cancer,
    ),
    "melanomas_not_low_risk": Figure(
        "Melanomas not called low risk",
        "The same, for melanomas alone.",
        _not_cleared,
        among=lambda cases: cases.melanoma,
    ),
    "benign_low_risk": Figure(
        "Benign lesions called low risk",
        "A refusal counts against it.",
        share(lambda cases: cases.triaged(Triage.LOW_RISK)),
        among=lambda cases: ~cases.cancer,
    ),
    "melanomas_urgent": Figure(
        "Melanomas called urgent",
        "A refusal counts against it.",
        _urgent,
        among=lambda cases: cases.melanoma,
    ),
    "benign_urgent": Figure(
        "Benign lesions called urgent",
        "The price of the figure above. Lower is better.",
        _urgent,
        among=lambda cases: ~cases.cancer,
    ),
    "expected_calibration_error": Figure(
        "Expected calibration error",
        "Of the label's probability, in 15 equal bins, over assessed photos. Lower is better.",
        lambda cases: metrics.expected_calibration_error(cases.truth, cases.probabilities),
        among=lambda cases: ~cases.refused,
    ),
    "mean_jaccard": Figure(
        "Outline, mean Jaccard",
        "Over all images with a mask, refused ones too, at the mask's size.",
        lambda cases: metrics.mean(cases.jaccard),
        among=lambda cases: ~np.isnan(cases.jaccard),
    ),
    "refused": Figure(
        "Photos refused",
        "Called cannot assess. Lower is better on real dermoscopy.",
        share(lambda cases: cases.refused),
    ),
}
GROUP_FIGURES = {
    name: FIGURES[name] for name in ("accuracy", "cancers_not_low_risk", "benign_low_risk")
}


def class_figures(index: int) -> dict[str, Figure]:
    def is_called(cases: Cases) -> Flags:
        return np.asarray(cases.called == index)

    def is_true(cases: Cases) -> Flags:
        return np.asarray(cases.truth == index)

    return {
        "recall_at_equal_priors": Figure(
            "Recall at equal priors",
            "Balanced accuracy is the mean of this column.",
            share(lambda cases: cases.scores.argmax(axis=1) == index),
            among=is_true,
        ),
        "recall": Figure("Recall", "Of the label.", share(is_called), among=is_true),
        "precision": Figure("Precision", "Of the label.", share(is_true), among=is_called),
        "auc": Figure(
            "Area under ROC",
            "One class against the rest, of the equal-prior score.",
            lambda cases: metrics.auc(is_true(cases), cases.scores[:, index]),
        ),
    }
