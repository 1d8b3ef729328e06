"""A bundle's answer to what devices found. The worker and `predict` both call this."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lentigo_cloud.model.bregman import Floats
from lentigo_cloud.model.recurrent import forward, softmax, standardise
from lentigo_cloud.model.triage import at_equal_priors, triage
from lentigo_shared.bundle import Bundle
from lentigo_shared.diagnoses import DIAGNOSES, Triage
from lentigo_shared.errors import LentigoError
from lentigo_shared.findings import Assessment, Findings

# float32 is three times as fast as float64. The 7th decimal can depend on the rest of the batch.
_DECIMALS = 8
_BLOCK = 128
"""So many captures at a time stay in the processor's cache."""


def calibrated_probabilities(arrays: Mapping[str, NDArray[Any]], features: Floats) -> Floats:
    """(n, 7) for the extractor's (n, feature_count) features: select, regress, calibrate."""
    return _from_selected(arrays, features.take(arrays["selected"], axis=1))


def _from_selected(arrays: Mapping[str, NDArray[Any]], selected: Floats) -> Floats:
    logits, _ = forward(arrays, standardise(arrays, selected), keep=1)
    return softmax(logits / arrays["temperature"] + arrays["shift"])


class Classifier:
    def __init__(self, bundle: Bundle) -> None:
        self._manifest = bundle.manifest
        self._arrays = bundle.arrays("classifier")

    def assess(self, findings: Sequence[Findings]) -> list[Assessment]:
        """Raises LentigoError for features that this bundle's extractor did not make."""
        usable = [each for each in findings if each.refusal is None]
        probabilities = self._probabilities(usable).round(_DECIMALS)
        levels = triage(probabilities, self._manifest.priors, self._manifest.thresholds)
        answers = (
            Assessment(level, DIAGNOSES[label], tuple(row))
            for level, label, row in zip(
                levels, probabilities.argmax(axis=1).tolist(), probabilities.tolist(), strict=True
            )
        )
        return [
            Assessment(Triage.CANNOT_ASSESS, refusal=each.refusal)
            if each.refusal
            else next(answers)
            for each in findings
        ]

    def equal_prior_scores(self, findings: Sequence[Findings]) -> Floats:
        """(n, 7) rows that sum to 1, refused photos too. One without features favours no class."""
        scores = np.full((len(findings), len(DIAGNOSES)), 1 / len(DIAGNOSES))
        rows = [row for row, each in enumerate(findings) if each.features or not each.refusal]
        probabilities = self._probabilities([findings[row] for row in rows])
        scores[rows] = at_equal_priors(probabilities, self._manifest.priors)
        return scores.round(_DECIMALS)

    def _probabilities(self, findings: Sequence[Findings]) -> Floats:
        extractor, count = self._manifest.extractor, self._manifest.feature_count
        for each in findings:
            if each.extractor != extractor:
                raise LentigoError(
                    f"The features are from extractor {each.extractor}, "
                    f"and model {self._manifest.version} needs {extractor}"
                )
            if len(each.features) != count:
                raise LentigoError(f"Expected {count} features, and got {len(each.features)}")
        values = np.frombuffer(b"".join([each.features for each in findings]), np.int8)
        rows = values.reshape(-1, count).take(self._arrays["selected"], axis=1)
        scales = np.array([each.scale for each in findings], np.float32)
        found = np.empty((len(rows), len(DIAGNOSES)))
        for start in range(0, len(rows), _BLOCK):
            block = slice(start, start + _BLOCK)
            found[block] = _from_selected(self._arrays, rows[block] * scales[block, None])
        return found
