"""The pictures that the gate is fitted on: lesions, other subjects and bare skin."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np
from numpy.random import Generator

from lentigo_lab.synthetic.canvas import Picture, strands
from lentigo_lab.synthetic.dermoscopy import draw_lesion, draw_skin
from lentigo_lab.synthetic.non_lesions import NON_LESIONS, limb
from lentigo_lab.training.augment import random_view
from lentigo_lab.training.examples import Example

_HEIGHT, _WIDTH = 210, 280
_CENTRE = (_WIDTH // 2, _HEIGHT // 2)
# One picture in this many is drawn, so that the gate admits the demo's lesions but not their skin.
_DRAWN = 15


def lesions(examples: Sequence[Example], count: int, rng: Generator) -> Iterator[Picture]:
    for index, choice in enumerate(np.resize(rng.permutation(len(examples)), count)):
        example = examples[int(choice)]
        if index % _DRAWN == 0:
            rgb = draw_lesion(rng)
        else:
            rgb = in_a_wider_field(example, rng) if rng.random() < 0.25 else example.rgb
        yield rgb if rng.random() < 0.25 else elsewhere(rgb, rng)


def other_subjects(count: int, rng: Generator) -> Iterator[Picture]:
    kinds = (*NON_LESIONS, _close_limb)
    for index in range(count):
        rgb = kinds[index % len(kinds)](rng)
        yield rgb if rng.random() < 0.5 else elsewhere(rgb, rng)


def _close_limb(rng: Generator) -> Picture:
    """Mostly skin, so of all other subjects it is the likeliest to pass for a lesion."""
    rgb = limb(rng)
    top, left = (rng.uniform(0.1, 0.25) * np.array(rgb.shape[:2])).astype(int)
    return np.ascontiguousarray(rgb[top:-top, left:-left])


def bare_skins(examples: Sequence[Example], count: int, rng: Generator) -> Iterator[Picture]:
    """Skin cut from beside real lesions. Drawn skin stands in where none has room."""
    for index in range(count):
        tries = rng.integers(len(examples), size=20 if index % _DRAWN else 0)
        cuts = (skin_beside(examples[choice], rng) for choice in tries)
        rgb = next((cut for cut in cuts if cut is not None), None)
        rgb = draw_skin(rng) if rgb is None else rgb
        yield rgb if rng.random() < 0.5 else elsewhere(rgb, rng)


def skin_beside(example: Example, rng: Generator) -> Picture | None:
    """A square well clear of the lesion and of dark corners, or None where there is no room."""
    clear = (example.mask == 0) & (cv2.cvtColor(example.rgb, cv2.COLOR_RGB2GRAY) > 60)
    room = cv2.distanceTransform(np.pad(clear, 1).astype(np.uint8), cv2.DIST_C, 3)[1:-1, 1:-1]
    y, x = np.unravel_index(np.argmax(room * rng.uniform(0.9, 1, room.shape)), room.shape)
    half = int(room[y, x] * 0.85)
    if half < max(room.shape) / 8:
        return None
    square = example.rgb[y - half : y + half, x - half : x + half]
    # Mostly mirrored outwards: if it were always enlarged, its coarse grain would give it away.
    height = int(2 * half * (rng.uniform(1, 2.6) if rng.random() < 0.6 else 0.75))
    tiled = np.pad(square, ((0, 4 * half), (0, 6 * half), (0, 0)), mode="symmetric")
    return np.ascontiguousarray(tiled[:height, : height * 4 // 3])


def in_a_wider_field(example: Example, rng: Generator) -> Picture:
    """The lesion, smaller, amid its own skin. HAM10000 is cropped closer than most dermoscopy."""
    if (skin := skin_beside(example, rng)) is None:
        return example.rgb
    scale = rng.uniform(0.4, 0.75) * _WIDTH / example.rgb.shape[1]
    corner = _CENTRE - scale * np.array(example.mask.shape[::-1]) / 2
    matrix, size = np.column_stack([scale * np.eye(2), corner]), (_WIDTH, _HEIGHT)
    lesion = cv2.warpAffine(example.rgb, matrix, size, borderMode=cv2.BORDER_REPLICATE)
    around = cv2.dilate(cv2.warpAffine(example.mask, matrix, size), np.ones((15, 15), np.uint8))
    cover = cv2.blur(around.astype(np.float32) / 255, (15, 15))
    return np.asarray(cv2.blendLinear(lesion, cv2.resize(skin, size), cover, 1 - cover), np.uint8)


def elsewhere(rgb: Picture, rng: Generator) -> Picture:
    """A training view, and what else other clinics show: ink, hair, stickers, a narrow field."""
    view, _ = random_view(rgb, rgb[..., 0], rng, height=_HEIGHT, width=_WIDTH)
    if rng.random() < 0.3:  # Other makers render skin grey or blue, where HAM10000's is pink.
        tint = np.array(cv2.mean(view)[:3]) + 1
        gains = (tint.mean() / tint) ** rng.uniform(0.4, 1.2)
        view = np.asarray(cv2.transform(view, np.diag(gains)), np.uint8)
    if rng.random() < 0.12:
        ink = np.zeros((_HEIGHT, _WIDTH), np.float32)
        for start in rng.uniform(0, 360, rng.integers(1, 6)):
            end, width = start + rng.uniform(2, 70), int(rng.integers(8, 24))
            cv2.ellipse(ink, _CENTRE, (115, 90), 0, start, end, (rng.uniform(0.5, 0.9),), width)
        view = _covered(view, ink, rng.normal((80, 50, 140), 12), softness=7)
    if rng.random() < 0.1:
        count, width = int(rng.integers(12, 45)), int(rng.integers(1, 4))
        hair = strands(rng, count, length=rng.uniform(250, 600), curl=0.03, width=width)
        cover = cv2.resize(1.3 * hair, (_WIDTH, _HEIGHT), interpolation=cv2.INTER_AREA)
        view = _covered(view, cover, rng.uniform(0.4, 1.5) * np.array([55, 42, 36]), softness=1)
    if rng.random() < 0.06:
        edge = (int(rng.choice((-10, _WIDTH + 10))), int(rng.integers(_HEIGHT)))
        cv2.circle(view, edge, int(rng.integers(40, 80)), rng.uniform(20, 240, 3).tolist(), -1)
    if rng.random() < 0.2:
        surround = np.ones((_HEIGHT, _WIDTH), np.float32)
        field = rng.uniform(180, 280) * np.array([rng.choice((1, 4 / 3)), 1])
        cv2.ellipse(surround, (_CENTRE, field.tolist(), 0), (0,), -1)
        shade = 255 if rng.random() < 0.15 else rng.uniform(0, 20)
        view = _covered(view, surround, np.full(3, shade), softness=int(rng.choice((2, 5, 15))))
    return view


def _covered(view: Picture, cover: np.ndarray, colour: np.ndarray, *, softness: int) -> Picture:
    cover = cv2.blur(cover, (softness, softness)).clip(0, 1)
    return np.asarray(cv2.blendLinear(view, np.full_like(view, colour), 1 - cover, cover), np.uint8)
