"""From a data set to a bundle: fine-tune, quantize, fit the classifier, calibrate, seal."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
import numpy as np
from rich.progress import Progress

from lentigo_lab.data import Sample
from lentigo_lab.training.assembly import assemble
from lentigo_lab.training.examples import Example, load_examples
from lentigo_lab.training.finetune import Tuning
from lentigo_lab.training.pretrained import Arrays, starting_weights
from lentigo_lab.training.recipe import Recipe
from lentigo_shared.bundle import Bundle
from lentigo_shared.errors import LentigoError


def train_bundle(
    samples: Sequence[Sample],
    recipe: Recipe,
    *,
    out: Path,
    checkpoints: Path,
    pretrained: Path | None,
    progress: Progress,
) -> Bundle:
    """Write the bundle to `out`, whole or not at all. The test split is never read."""
    if checkpoints.resolve().is_relative_to(out.resolve()):
        raise LentigoError(f"The checkpoints cannot lie inside {out}: give --out a new folder")
    if out.exists() and any(out.iterdir()):
        raise LentigoError(f"{out} is not empty: choose another folder with --out")
    samples = _with_validation([each for each in samples if each.label], recipe.seed)
    train, val = ([each for each in samples if each.split == part] for part in ("train", "val"))
    start = starting_weights(pretrained, recipe)
    for folder in (checkpoints, out.parent):
        folder.mkdir(parents=True, exist_ok=True)
    examples, checks = (
        load_examples(progress.track(part, description=f"Reading {len(part)} photos for {use}"))
        for part, use in [(train, "training"), (val, "validation")]
    )
    checkpoint = checkpoints / _fingerprint(recipe, start, examples)
    weights = Tuning(recipe, examples, checks, checkpoint, progress).run(start)
    with TemporaryDirectory(dir=out.parent) as scratch:
        folder = Path(scratch, "bundle")
        folder.mkdir()
        assemble(
            folder, weights, recipe, samples=samples, train=examples, val=checks, progress=progress
        )
        folder.replace(out)
    return Bundle.open(out)


def _with_validation(samples: list[Sample], seed: int) -> list[Sample]:
    """Where the split has no validation photos, an eighth of the training lesions become them."""
    if not any(each.split == "val" for each in samples):
        lesions = sorted({each.lesion for each in samples if each.split == "train"})
        held = set(np.random.default_rng(seed).permutation(lesions)[::8])
        samples = [
            replace(each, split="val") if each.split == "train" and each.lesion in held else each
            for each in samples
        ]
    if len({each.label for each in samples if each.split == "train"}) < 2:
        raise LentigoError("Training needs labelled photos of at least two classes in its split")
    return samples


def _fingerprint(recipe: Recipe, start: Arrays, examples: Sequence[Example]) -> str:
    """Names the checkpoint, so that a run never resumes from other data or other settings."""
    digest = hashlib.sha256(msgspec.json.encode(msgspec.structs.replace(recipe, views=0)))
    digest.update(start["patch"].tobytes())
    for one in examples:
        digest.update(f"{one.lesion} {one.label}".encode() + one.rgb.tobytes() + one.mask.tobytes())
    return digest.hexdigest()[:16]
