"""Train, val and test, with every lesion wholly in one of them."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from lentigo_lab.data.files import group, same_bytes
from lentigo_lab.data.sample import SPLITS, Sample, Split
from lentigo_lab.data.vocabulary import split_named, words

SHARES: dict[Split, float] = {"val": 0.10, "test": 0.15}


def assign_splits(
    samples: Sequence[Sample], *, stated: Mapping[str, Split], seed: int
) -> list[Sample]:
    """Follow `stated` (image to split), and draw the other lesions within each class."""
    splits: dict[str, Split] = {}
    for lesion, views in group(samples, lambda sample: sample.lesion).items():
        if given := [stated[view.image] for view in views if view.image in stated]:
            splits[lesion] = min(given, key=SPLITS.index)
    if "val" not in splits.values():
        training = [sample for sample in samples if splits.get(sample.lesion) == "train"]
        splits |= _draw(training, {"val": SHARES["val"]}, seed)
    splits |= _draw([sample for sample in samples if sample.lesion not in splits], SHARES, seed)
    return [replace(sample, split=splits[sample.lesion]) for sample in samples]


def twins(samples: Sequence[Sample]) -> list[list[Sample]]:
    """Groups of images that are the same file under different names."""
    by_path = {sample.path: sample for sample in samples}
    return [[by_path[path] for path in same] for same in same_bytes(list(by_path)) if same[1:]]


def _draw(samples: Sequence[Sample], shares: Mapping[Split, float], seed: int) -> dict[str, Split]:
    """A split for each lesion. Lesions that share a file are one lesion, whatever their ids."""
    tied = {sample.lesion: frozenset([sample.lesion]) for sample in samples}
    for same in twins(samples):
        joined = frozenset[str]().union(*(tied[sample.lesion] for sample in same))
        tied.update(dict.fromkeys(joined, joined))
    views = group(samples, lambda sample: tied[sample.lesion])
    splits: dict[str, Split] = {}
    for units in group(views, lambda unit: max(s.label or "" for s in views[unit])).values():
        # A hash, not a generator: the same on every machine and with every NumPy.
        units.sort(key=lambda unit: hashlib.sha256(f"{seed}:{min(unit)!a}".encode()).digest())
        for unit, split in zip(units, _quota(len(units), shares), strict=True):
            splits.update(dict.fromkeys(unit, split))
    return splits


def _quota(count: int, shares: Mapping[Split, float]) -> list[Split]:
    """Even a rare class gets a lesion in each split, as long as one is left to train on."""
    held: list[Split] = []
    for split, share in shares.items():
        held += [split] * min(max(1, round(count * share)), count - 1 - len(held))
    train: Split = "train"
    return held + [train] * (count - len(held))


def splits_by_folder(samples: Sequence[Sample], root: Path) -> dict[str, Split]:
    """From names such as `test/` or `ISIC-2017_Validation_Data/`, given a training folder too."""
    found: dict[str, Split] = {}
    for folder, inside in group(samples, lambda sample: sample.path.parent).items():
        for part in folder.relative_to(root).parts:
            names = words(part).split() if "isic" in part.casefold() else [part]
            if split := next(filter(None, map(split_named, names)), None):
                found |= {sample.image: split for sample in inside}
    kinds = set(found.values())
    return found if "train" in kinds and len(kinds) > 1 else {}
