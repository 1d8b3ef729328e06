"""Labelled photos held in memory, and the random batches that fine-tuning draws from them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from lentigo_edge.vision.extractor import Extractor
from lentigo_edge.vision.photo import read_photo
from lentigo_edge.vision.preprocess import landscape, to_patches
from lentigo_lab.data import Sample, read_mask
from lentigo_lab.training.augment import Image, random_view
from lentigo_lab.training.recipe import OUTLINE_CELLS, PATCH, Recipe
from lentigo_shared.bundle import Bundle
from lentigo_shared.diagnoses import DIAGNOSES
from lentigo_shared.errors import LentigoError

_HELD_WIDTH = 400


@dataclass(frozen=True)
class Example:
    rgb: Image
    """Landscape, at most 400 pixels wide."""
    mask: Image
    """0 to 255, at the size of `rgb`."""
    label: int
    lesion: str


class Batch(NamedTuple):
    patches: NDArray[np.uint8]
    places: NDArray[np.int32]
    """Where in the grid each patch lies."""
    outline: NDArray[np.float32]
    labels: NDArray[np.int32]


def load_examples(samples: Iterable[Sample]) -> list[Example]:
    """Read labelled samples. Where one has no mask, the shipped model outlines it."""
    shipped = cache(lambda: Extractor(Bundle.open()))
    examples = []
    for sample in samples:
        assert sample.label is not None
        try:
            rgb = read_photo(sample.path.read_bytes()).rgb
        except LentigoError as error:
            raise LentigoError(f"{sample.path}: {error}") from error
        lesion = read_mask(sample.mask) if sample.mask else shipped().extract(rgb).lesion_map > 0
        mask = cv2.resize(lesion * np.uint8(255), rgb.shape[1::-1], interpolation=cv2.INTER_AREA)
        short, long = sorted(rgb.shape[:2])
        width = min(long, _HELD_WIDTH)
        rgb, mask = (
            landscape(np.asarray(each), height=max(1, short * width // long), width=width)
            for each in (rgb, mask)
        )
        examples.append(Example(rgb, mask, DIAGNOSES.index(sample.label), sample.lesion))
    return examples


def draw_chances(examples: Sequence[Example]) -> NDArray[np.floating]:
    """Favour rare classes, and lesions with few photos, each by a square root."""
    photos = Counter(example.lesion for example in examples)
    labels = np.array([example.label for example in examples])
    chances = np.array([photos[example.lesion] ** -0.5 for example in examples])
    chances /= np.sqrt(np.bincount(labels, chances)[labels])
    return np.asarray(chances / chances.sum())


def draw(chances: NDArray[np.floating], count: int, random: Generator) -> NDArray[np.intp]:
    """Systematic sampling: each photo is drawn as often as its chance says, give or take one."""
    shuffled = random.permutation(len(chances))
    marks = (np.arange(count) + random.random()) / count
    return random.permutation(shuffled[np.searchsorted(np.cumsum(chances[shuffled])[:-1], marks)])


def draw_for_views(examples: Sequence[Example], most: int, random: Generator) -> list[Example]:
    """The photos behind `most` views, or behind three for each photo where that is fewer."""
    picks = draw(draw_chances(examples), min(most, 3 * len(examples)), random)
    return [examples[pick] for pick in picks]


def plain_batch(examples: Sequence[Example], recipe: Recipe) -> Batch:
    """Every patch of each photo, as it is served."""
    views = [
        [landscape(each, height=recipe.height, width=recipe.width) for each in (one.rgb, one.mask)]
        for one in examples
    ]
    return _batch(views, examples)


def random_batch(
    examples: Sequence[Example], recipe: Recipe, random: Generator, *, patches: int
) -> Batch:
    """A random view of each photo, cut down to `patches` patches, with the lesion's favoured."""
    views = [
        random_view(one.rgb, one.mask, random, height=recipe.height, width=recipe.width)
        for one in examples
    ]
    whole = _batch(views, examples)
    appeal = recipe.lesion_appeal * whole.outline.max(axis=2) + random.gumbel(
        size=whole.places.shape
    )
    kept = np.arange(len(examples))[:, None], np.argsort(-appeal)[:, :patches]
    return Batch(whole.patches[kept], whole.places[kept], whole.outline[kept], whole.labels)


def _batch(views: Sequence[Sequence[Image]], examples: Sequence[Example]) -> Batch:
    shrink = OUTLINE_CELLS / PATCH
    patches = np.stack([to_patches(rgb, PATCH) for rgb, _ in views])
    cells = [
        cv2.resize(mask, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
        for _, mask in views
    ]
    return Batch(
        patches,
        np.tile(np.arange(patches.shape[1], dtype=np.int32), (len(views), 1)),
        np.stack([to_patches(each, OUTLINE_CELLS) for each in cells]).astype(np.float32)
        / np.float32(255),
        np.array([example.label for example in examples], np.int32),
    )
