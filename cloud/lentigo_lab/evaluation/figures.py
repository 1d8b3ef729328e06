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
    compute: Callable[[Cases], float]
    among: Callable[[Cases], Flags] = lambda cases: np.ones(len(cases.truth), bool)
    """The images that `compute` is given."""
    method: str = ""


def share(flags: Callable[[Cases], Flags]) -> Callable[[Cases], float]:
    return lambda cases: metrics.mean(flags(cases))


_not_cleared = share(lambda cases: ~cases.triaged(Triage.LOW_RISK))
_urgent = share(lambda cases: cases.triaged(Triage.URGENT))

FIGURES = {
    "balanced_accuracy": Figure(
        "Balanced accuracy",
        lambda cases: metrics.balanced_accuracy(cases.truth, cases.scores.argmax(axis=1)),
        method="Mean recall over the classes present, at equal priors, as ISIC 2018 scores it. "
        "A refused photo has such scores too.",
    ),
    "accuracy": Figure(
        "Accuracy",
        lambda cases: metrics.accuracy(cases.truth, cases.called),
        method="Of the label, the class with the highest calibrated probability. "
        "A refusal is wrong.",
    ),
    "specificity_at_95_sensitivity": Figure(
        "Specificity at 95% sensitivity for cancer",
        lambda cases: metrics.specificity_at_sensitivity(cases.cancer, cases.risk),
        method="At the threshold that flags 95% of these cancers. A refusal is flagged.",
    ),
    "cancer_auc": Figure(
        "Area under the ROC curve for cancer",
        lambda cases: metrics.auc(cases.cancer, cases.risk),
        method="Of the summed probability of the three cancers. A refusal is flagged.",
    ),
    "cancers_not_low_risk": Figure(
        "Cancers not called low risk",
        _not_cleared,
        among=lambda cases: cases.cancer,
        method="At the bundle's own thresholds. A refused cancer is not cleared, so it counts.",
    ),
    "melanomas_not_low_risk": Figure(
        "Melanomas not called low risk",
        _not_cleared,
        among=lambda cases: cases.melanoma,
        method="The same, for melanomas alone.",
    ),
    "benign_low_risk": Figure(
        "Benign lesions called low risk",
        share(lambda cases: cases.triaged(Triage.LOW_RISK)),
        among=lambda cases: ~cases.cancer,
        method="A refusal counts against it.",
    ),
    "melanomas_urgent": Figure(
        "Melanomas called urgent",
        _urgent,
        among=lambda cases: cases.melanoma,
        method="A refusal counts against it.",
    ),
    "benign_urgent": Figure(
        "Benign lesions called urgent",
        _urgent,
        among=lambda cases: ~cases.cancer,
        method="The price of the figure above. Lower is better.",
    ),
    "expected_calibration_error": Figure(
        "Expected calibration error",
        lambda cases: metrics.expected_calibration_error(cases.truth, cases.probabilities),
        among=lambda cases: ~cases.refused,
        method="Of the label's probability, in 15 equal bins, over assessed photos. "
        "Lower is better.",
    ),
    "mean_jaccard": Figure(
        "Outline, mean Jaccard",
        lambda cases: metrics.mean(cases.jaccard),
        among=lambda cases: ~np.isnan(cases.jaccard),
        method="Over all images with a mask, refused ones too, at the mask's size.",
    ),
    "refused": Figure(
        "Photos refused",
        share(lambda cases: cases.refused),
        method="Called cannot assess. Lower is better on real dermoscopy.",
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
            share(lambda cases: cases.scores.argmax(axis=1) == index),
            among=is_true,
        ),
        "recall": Figure("Recall", share(is_called), among=is_true),
        "precision": Figure("Precision", share(is_true), among=is_called),
        "auc": Figure(
            "Area under ROC", lambda cases: metrics.auc(is_true(cases), cases.scores[:, index])
        ),
    }
