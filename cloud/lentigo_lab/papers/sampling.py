"""Which images a reproduction runs on. For one seed, a small sample is part of every larger one."""

import hashlib
import logging
import sys
from collections.abc import Collection, Sequence
from dataclasses import replace

from lentigo_lab.data import Sample, unseen
from lentigo_lab.data.files import group
from lentigo_lab.data.sample import SPLITS, Split
from lentigo_lab.data.splitting import assign_splits
from lentigo_shared.bundle import Bundle
from lentigo_shared.diagnoses import Diagnosis
from lentigo_shared.errors import LentigoError

log = logging.getLogger(__name__)

_FEWEST: dict[Split, int] = {"train": 8, "val": 1, "test": 1}


def comparable(samples: Sequence[Sample], bundle: Bundle, *, seed: int) -> list[Sample]:
    """The labelled samples, split so that the test images are new to the served model too."""
    labelled = [sample for sample in samples if sample.label]
    stated = {one.image: bundle.fitted.split.get(one.image, one.split) for one in labelled}
    split = assign_splits(labelled, stated=stated, seed=seed)
    fresh = set(unseen(split, bundle))
    split = [s if s.split != "test" or s in fresh else replace(s, split="train") for s in split]
    if moved := sum(old.split != new.split for old, new in zip(labelled, split, strict=True)):
        log.warning("%d images changed split, to follow the served model's own", moved)
    return split


def shuffled(samples: Sequence[Sample], *, seed: int) -> list[Sample]:
    """In an order of which every start has each split and class in its due share.

    A lesion's images stay together, so a sample has as many repeated lesions as the whole has.
    """
    place: dict[str, float] = {}
    for alike in group(samples, lambda sample: (sample.split, sample.label)).values():
        alike.sort(key=lambda sample: hashlib.sha256(f"{seed}:{sample.lesion!a}".encode()).digest())
        place |= {sample.image: rank / len(alike) for rank, sample in enumerate(alike)}
    return sorted(samples, key=lambda sample: (place[sample.image], sample.image))


def balanced(
    samples: Sequence[Sample], positives: Collection[Diagnosis], most: int = sys.maxsize
) -> list[Sample]:
    """As many images with one of these labels as without, the earliest of each."""
    sides = group(samples, lambda sample: sample.label in positives)
    count = min(most // 2, *(len(sides.get(side, [])) for side in (True, False)))
    kept = {sample.image for side in sides.values() for sample in side[:count]}
    return [sample for sample in samples if sample.image in kept]


def draw(
    samples: Sequence[Sample],
    *,
    limit: int | None,
    seed: int,
    positives: Collection[Diagnosis] = (),
) -> list[Sample]:
    """At most `limit` images. With `positives`, the training images are balanced first."""
    drawn = shuffled(samples, seed=seed)
    if positives:
        training = balanced([sample for sample in drawn if sample.split == "train"], positives)
        drawn = shuffled(training + [one for one in drawn if one.split != "train"], seed=seed)
    drawn = drawn[:limit]
    for split in SPLITS:
        kinds = group(
            (sample for sample in drawn if sample.split == split),
            lambda sample: sample.label in positives if positives else sample.label,
        )
        if sum(len({s.lesion for s in kind}) >= _FEWEST[split] for kind in kinds.values()) < 2:
            which = f"with and without {', '.join(positives)}" if positives else "in two classes"
            cure = "raise --limit" if len(drawn) == limit else "see `lentigo-lab data check`"
            raise LentigoError(
                f"The {split} split needs at least {_FEWEST[split]} each of labelled lesions "
                f"{which}: {cure}"
            )
    return drawn
