"""Pictures that hold no lesion, made without a download. RGB uint8, (450, 600, 3)."""

import string
from collections.abc import Callable
from functools import cache

import cv2
import numpy as np
from matplotlib.cbook import get_sample_data
from numpy.random import Generator
from PIL import Image
from sklearn.datasets import load_sample_images

from lentigo_lab.synthetic.canvas import (
    HEIGHT,
    WIDTH,
    Picture,
    as_picture,
    clouds,
    noise,
    radius,
    ramp,
    soften,
)
from lentigo_lab.synthetic.dermoscopy import draw_skin


def form(rng: Generator) -> Picture:
    """Text and boxes on paper, or on a screen of any colour."""
    paper = rng.uniform(170, 255) - rng.uniform(0, 25, 3) if rng.random() < 0.7 else _colour(rng)
    page = np.full((HEIGHT, WIDTH, 3), paper, np.uint8)
    ink, size = (rng.uniform(0, 80, 3) + 170 * (np.mean(paper) < 110)).tolist(), rng.uniform(0.3, 1)
    for y in range(20, HEIGHT, int(size * rng.uniform(35, 80))):
        x = int(rng.integers(10, 90))
        if rng.random() < 0.3:
            corner = (int(rng.integers(x, WIDTH)), y + int(rng.integers(60)))
            cv2.rectangle(page, (x, y), corner, _colour(rng), int(rng.choice((-1, 1, 1, 2))))
        text = "".join(rng.choice(list(string.ascii_letters + " " * 9), rng.integers(5, 70)))
        cv2.putText(page, text, (x, y), cv2.FONT_HERSHEY_SIMPLEX, size, ink, 1, cv2.LINE_AA)
    return page


def static(rng: Generator) -> Picture:
    """Noise of any grain, in colour or in one tint."""
    size = np.exp(rng.uniform(0, 3))
    fields = [noise(rng, size) for _ in range(3)] if rng.random() < 0.5 else [noise(rng, size)] * 3
    base = (_colour(rng), _skin_tone(rng), [128.0] * 3)[rng.integers(3)]
    return as_picture(np.dstack(fields) * rng.uniform(8, 80) + base)


def surface(rng: Generator) -> Picture:
    """Stripes, checks or veins, as of wood, cloth or stone."""
    bend = clouds(rng, rng.uniform(30, 300)) * rng.choice((0, 1, 4))
    waves = [
        np.sin(radius(*rng.normal(0, 1500, 2)) / rng.uniform(1, 25) + bend)
        for _ in range(rng.integers(1, 3))
    ]
    mix = ramp(np.prod(waves, axis=0), -1, rng.uniform(-0.9, 1)) + 0.1 * noise(rng, 3)
    first, second = np.array([_skin_tone(rng), _colour(rng)], np.float32)
    return as_picture(first + (second - first) * mix[..., None])


def clutter(rng: Generator) -> Picture:
    """Overlapping shapes of all sizes, which share the statistics of everyday scenes."""
    scene = np.full((HEIGHT, WIDTH, 3), _colour(rng), np.uint8)
    count = int(np.exp(rng.uniform(1, 6.4)))
    palette = [_colour(rng) for _ in range(rng.integers(2, 9))]
    for size in np.sort(rng.uniform(4, 30) / rng.uniform(0.002, 1, count) ** 0.7)[::-1]:
        box = ((rng.random(2) * (WIDTH, HEIGHT)).tolist(), (size, size * 2), rng.uniform(0, 180))
        colour = (rng.choice(palette) * rng.uniform(0.6, 1.3)).tolist()
        if rng.random() < 0.5:
            cv2.ellipse(scene, box, colour, -1, cv2.LINE_AA)
        else:
            cv2.fillConvexPoly(scene, cv2.boxPoints(box).astype(np.int32), colour, cv2.LINE_AA)
    return as_picture(scene * (1 + rng.uniform(0, 0.15) * clouds(rng, 60, octaves=4))[..., None])


def snapshot(rng: Generator) -> Picture:
    """A part of one of the three sample photos that scikit-learn and Matplotlib install."""
    photo = _sample_photos()[rng.integers(3)]
    width = int(rng.uniform(0.3, 1) * min(photo.shape[1], photo.shape[0] * 4 / 3))
    top, left = rng.integers(np.array(photo.shape[:2]) - (width * 3 // 4, width) + 1)
    part = cv2.resize(photo[top : top + width * 3 // 4, left : left + width], (WIDTH, HEIGHT))
    return np.asarray(part[..., rng.permutation(3)] if rng.random() < 0.3 else part, np.uint8)


def limb(rng: Generator) -> Picture:
    """An arm, a hand or a face before a background, perhaps with a mole too small to assess."""
    shape, marks = np.zeros((2, HEIGHT, WIDTH), np.uint8)
    centre, turn = rng.normal((WIDTH / 2, HEIGHT / 2), 35), rng.uniform(0, 7)

    def towards(angle: float, distance: float) -> list[int]:
        return [
            round(value) for value in centre + distance * np.array([np.cos(angle), np.sin(angle)])
        ]

    if (kind := rng.integers(3)) == 0:
        cv2.line(shape, towards(turn, -600), towards(turn, 600), (1,), int(rng.integers(110, 340)))
    elif kind == 1:
        cv2.line(shape, towards(turn, -600), towards(turn, 0), (1,), int(rng.integers(130, 190)))
        for finger in (-1.1, -0.4, -0.13, 0.13, 0.4):
            cv2.line(shape, towards(turn, 0), towards(turn + finger, 230), (1,), 42)
    else:
        cv2.ellipse(shape, (centre.tolist(), (rng.uniform(220, 330), 380), 0), (1,), -1)
        for angle, distance, width in ((-0.6, 70, 45), (-2.54, 70, 45), (1.57, 95, 90)):
            cv2.ellipse(marks, (towards(angle, distance), (width, 20), 0), (1,), -1)
    for _ in range(rng.integers(3)):
        cv2.circle(marks, towards(rng.uniform(0, 7), 40), int(rng.integers(2, 9)), (1,), -1)
    shading = (0.35 + 0.65 * soften(shape, rng.uniform(6, 20))) * (1 - 0.7 * soften(marks, 1.2))
    grain = draw_skin(rng)[..., 1:2] / np.float32(180)
    skin = as_picture(grain * shading[..., None] * np.array(_skin_tone(rng), np.float32))
    plain = as_picture(_colour(rng) + 8 * clouds(rng, 200)[..., None])
    behind = plain if rng.random() < 0.5 else (clutter, surface, snapshot)[rng.integers(3)](rng)
    cover = soften(shape, rng.uniform(0.7, 3))
    return np.asarray(cv2.blendLinear(skin, behind, cover, 1 - cover), np.uint8)


NON_LESIONS: tuple[Callable[[Generator], Picture], ...] = (
    form,
    static,
    surface,
    clutter,
    snapshot,
    limb,
)


def _colour(rng: Generator) -> list[float]:
    return list(np.clip(rng.uniform(20, 235) + rng.normal(0, rng.choice((8, 50)), 3), 0, 255))


def _skin_tone(rng: Generator) -> list[float]:
    return list(
        rng.uniform(110, 245) * np.cumprod([1, rng.uniform(0.68, 0.9), rng.uniform(0.75, 1)])
    )


@cache
def _sample_photos() -> list[Picture]:
    with Image.open(get_sample_data("grace_hopper.jpg", asfileobj=False)) as portrait:
        return [*load_sample_images().images, np.asarray(portrait)]
