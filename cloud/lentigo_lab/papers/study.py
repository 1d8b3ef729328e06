"""One run: its images, and the served model's view of them."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lentigo_cloud.model.classifier import calibrated_probabilities
from lentigo_edge.vision.extractor import Extractor
from lentigo_lab.data import Sample
from lentigo_lab.data.sample import SPLITS, Split
from lentigo_lab.evaluation.metrics import Floats, Indices
from lentigo_lab.machine import core_count
from lentigo_lab.papers.cache import Cache, Image
from lentigo_lab.training.head import sent_features
from lentigo_shared.bundle import Bundle
from lentigo_shared.diagnoses import DIAGNOSES, Diagnosis


class Part(NamedTuple):
    """The rows of one split."""

    X: NDArray[Any]
    y: Indices
    lesion: Indices

    def rows(self, which: Any) -> "Part":
        return Part(self.X[which], self.y[which], self.lesion[which])


class Parts(NamedTuple):
    train: Part
    val: Part
    test: Part

    def through(self, change: Callable[[NDArray[Any]], NDArray[Any]]) -> "Parts":
        return Parts(*(part._replace(X=change(part.X)) for part in self))


def classes_of(samples: Sequence[Sample], positives: Collection[Diagnosis] = ()) -> Indices:
    """Indices into `DIAGNOSES`, or with `positives` 1 for those and 0 for the rest."""
    if positives:
        return np.array([sample.label in positives for sample in samples], np.intp)
    return np.array([DIAGNOSES.index(sample.label) for sample in samples])


def lesions_of(samples: Sequence[Sample]) -> Indices:
    return np.unique([sample.lesion for sample in samples], return_inverse=True)[1]


@dataclass(frozen=True)
class Study:
    samples: list[Sample]
    bundle: Bundle
    cache: Cache
    seed: int
    say: Callable[[str], None]
    """Told each stage as it starts."""

    def of(self, split: Split) -> list[Sample]:
        return [sample for sample in self.samples if sample.split == split]

    def parts(
        self, rows: Sequence[NDArray[Any]] | NDArray[Any], positives: Collection[Diagnosis] = ()
    ) -> Parts:
        """Split one row for each of `samples`."""
        classes, lesions = classes_of(self.samples, positives), lesions_of(self.samples)
        whole = Part(np.asarray(rows, np.float32), classes, lesions)
        splits = np.array([sample.split for sample in self.samples])
        return Parts(*(whole.rows(splits == split) for split in SPLITS))

    @cached_property
    def extractor(self) -> Extractor:
        return Extractor(self.bundle, threads=core_count())

    def served_features(
        self,
        samples: Sequence[Sample],
        step: str = "none",
        prepare: Callable[[Image], Image] = lambda rgb: rgb,
    ) -> Floats:
        """As the worker receives them, after a preprocessing step of that name."""
        name = f"Extractor {self.bundle.manifest.extractor}, preprocessing: {step}"
        return np.array(
            self.cache.each(
                name, samples, lambda rgb: sent_features(self.extractor, [prepare(rgb)])[0]
            )
        )

    def served_probabilities(self, features: Floats) -> Floats:
        """(n, 7). No photo is refused, because no paper's method refuses one."""
        return calibrated_probabilities(self.bundle.arrays("classifier"), features)

    def served_chance(self, positives: Collection[Diagnosis]) -> Floats:
        """(n,) for the test images, at the even odds for which a balanced set trains a method."""
        among = np.array([diagnosis in positives for diagnosis in DIAGNOSES])
        probabilities = self.served_probabilities(self.served_features(self.of("test")))
        prior = np.array(self.bundle.manifest.priors)[among].sum()
        chance = probabilities[:, among].sum(axis=1)
        return np.asarray(chance / prior / (chance / prior + (1 - chance) / (1 - prior)))
