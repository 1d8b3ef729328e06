"""A bundle's answers beside the truth, as arrays that can be resampled."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from lentigo_edge.vision.examiner import Examination
from lentigo_lab.data import Sample, read_mask
from lentigo_lab.evaluation import metrics
from lentigo_lab.evaluation.metrics import Flags, Floats, Indices
from lentigo_lab.prediction.scoring import score_photos
from lentigo_shared.bundle import Bundle
from lentigo_shared.diagnoses import DIAGNOSES, Triage
from lentigo_shared.errors import LentigoError

REFUSED = len(DIAGNOSES)
"""Stands in `called` for a photo that got no label."""


@dataclass(frozen=True)
class Cases:
    """One row for each image. Classes index `DIAGNOSES`, and triage levels `TRIAGES`."""

    truth: Indices
    called: Indices
    triage: Indices
    probabilities: Floats
    """(n, 7), NaN for a refused photo."""
    scores: Floats
    """(n, 7) at equal priors."""
    jaccard: Floats
    """NaN for an image without a true mask."""
    lesion: Indices

    def __getitem__(self, rows: Indices | Flags) -> "Cases":
        numbers = np.flatnonzero(rows) if rows.dtype == bool else rows
        return Cases(*(column.take(numbers, axis=0) for column in vars(self).values()))

    @property
    def cancer(self) -> Flags:
        return np.asarray(metrics.IS_CANCER[self.truth])

    @property
    def melanoma(self) -> Flags:
        return np.asarray(self.truth == metrics.MELANOMA)

    @property
    def refused(self) -> Flags:
        return np.asarray(self.called == REFUSED)

    @property
    def risk(self) -> Floats:
        """Of cancer. A refused photo is not cleared, so it stands above every threshold."""
        return np.nan_to_num(metrics.cancer_risk(self.probabilities), nan=2.0)

    def triaged(self, level: Triage) -> Flags:
        return np.asarray(self.triage == level.rank)


def score_cases(
    samples: Sequence[Sample], bundle: Bundle, *, on_error: Callable[[str], None]
) -> tuple[list[Sample], Cases]:
    """The labelled samples that could be read, and their cases in the same order."""
    by_path = {sample.path: sample for sample in samples}

    def overlap(path: Path, examination: Examination) -> float:
        if (mask := by_path[path].mask) is None:
            return np.nan
        try:
            truth = read_mask(mask)
        except LentigoError as error:
            on_error(str(error))
            return np.nan
        outline = cv2.resize(examination.mask(), truth.shape[::-1], interpolation=cv2.INTER_LINEAR)
        return metrics.jaccard(truth, outline > 127)

    scored = list(score_photos(list(by_path), bundle, with_outline=overlap, on_error=on_error))
    if not scored:
        raise LentigoError("None of the labelled photos can be read")
    read = [by_path[one.path] for one in scored]
    answers = [one.assessment for one in scored]
    return read, Cases(
        truth=np.array([DIAGNOSES.index(sample.label) for sample in read]),
        called=np.array([DIAGNOSES.index(a.label) if a.label else REFUSED for a in answers]),
        triage=np.array([answer.triage.rank for answer in answers]),
        probabilities=np.array([a.probabilities or [np.nan] * len(DIAGNOSES) for a in answers]),
        scores=np.array([one.equal_prior_scores for one in scored]),
        jaccard=np.array([one.outlined for one in scored]),
        lesion=np.unique([sample.lesion for sample in read], return_inverse=True)[1],
    )
