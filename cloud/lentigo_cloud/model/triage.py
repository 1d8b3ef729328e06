"""From calibrated probabilities, (n, 7), to triage levels."""

import numpy as np

from lentigo_cloud.model.bregman import Floats
from lentigo_shared.bundle import Thresholds
from lentigo_shared.diagnoses import CANCERS, DIAGNOSES, Diagnosis, Triage

_IS_CANCER = np.isin(DIAGNOSES, CANCERS)
_MELANOMA = DIAGNOSES.index(Diagnosis.MEL)


def at_equal_priors(probabilities: Floats, priors: tuple[float, ...]) -> Floats:
    """The probabilities in a clinic where the seven classes were equally common."""
    scores = probabilities / np.array(priors)
    return np.asarray(scores / scores.sum(axis=1, keepdims=True))


def triage(probabilities: Floats, priors: tuple[float, ...], limits: Thresholds) -> list[Triage]:
    """Never low risk where a cancer leads, as it stands or at equal priors."""
    label = probabilities.argmax(axis=1)
    cancer_leads = _IS_CANCER[label] | _IS_CANCER[at_equal_priors(probabilities, priors).argmax(1)]
    urgent = (probabilities[:, _MELANOMA] >= limits.urgent) | (label == _MELANOMA)
    cleared = (probabilities[:, _IS_CANCER].sum(axis=1) < limits.low_risk) & ~cancer_leads
    return [
        Triage.URGENT if is_urgent else Triage.LOW_RISK if is_cleared else Triage.REVIEW
        for is_urgent, is_cleared in zip(urgent.tolist(), cleared.tolist(), strict=True)
    ]
