"""Drawn dermoscopy. It shows the route of a capture, and says nothing about accuracy.

Skin is modelled as layers that absorb light: brown melanin near the surface, blood, and
blue-grey melanin deep in the dermis. Each layer is an optical density.
"""

from io import BytesIO

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image

from lentigo_lab.synthetic.canvas import (
    HEIGHT,
    WIDTH,
    Layer,
    Picture,
    clouds,
    dots,
    network,
    noise,
    radius,
    ramp,
    soften,
    strands,
)

# Rows are red, green and blue; columns are melanin, blood, deep melanin and shade.
_ABSORPTION = np.array(
    [[0.50, 0.12, 1.00, 1], [0.86, 0.80, 0.72, 1], [1.28, 0.62, 0.42, 1]], np.float32
)

Pigments = tuple[Layer, Layer, Layer]
"""Melanin, blood and deep melanin."""


def synthetic_photo(seed: int) -> bytes:
    """A 600×450 JPEG of a drawn lesion, always the same for one seed."""
    jpeg = BytesIO()
    Image.fromarray(draw_lesion(np.random.default_rng(seed))).save(jpeg, "JPEG", quality=90)
    return jpeg.getvalue()


def draw_lesion(rng: Generator) -> Picture:
    """RGB, (450, 600, 3). Most lesions look benign, as in a clinic."""
    kinds = (_reticular, _globular, _atypical, _melanoma, _angioma)
    return _photograph(rng, kinds[rng.choice(len(kinds), p=(0.42, 0.18, 0.15, 0.2, 0.05))](rng))


def draw_skin(rng: Generator) -> Picture:
    """The same skin with no lesion on it."""
    nothing = np.zeros((HEIGHT, WIDTH), np.float32)
    return _photograph(rng, (nothing, nothing, nothing))


def _shape(rng: Generator, size: float, ragged: float) -> Layer:
    """0 at the lesion's centre and 1 on its border, about `size` pixels away."""
    x, y = rng.normal((WIDTH / 2, HEIGHT / 2), 12)
    oval = radius(x, y, stretch=rng.uniform(1, 1.22), turn=rng.normal(0, 0.7))
    return np.asarray(oval / size * (1 + ragged * clouds(rng, size * 0.8, octaves=4)))


def _reticular(rng: Generator) -> Pigments:
    shape = _shape(rng, rng.uniform(95, 150), 0.07)
    body, core = ramp(shape, 1.2, 0.7), ramp(shape, 0.9, 0.1)
    lines = network(rng, rng.uniform(7, 10)) * (1 + 0.35 * noise(rng, 14))
    melanin = body * (0.42 + 0.36 * lines + 0.07 * clouds(rng, 30)) + core * rng.uniform(0.1, 0.6)
    return melanin * rng.uniform(0.8, 1.2), 0.14 * core, 0.05 * core


def _globular(rng: Generator) -> Pigments:
    shape = _shape(rng, rng.uniform(85, 135), 0.06)
    body, core = ramp(shape, 1.15, 0.75), ramp(shape, 0.95, 0.2)
    globules = dots(rng, 1500, rng.uniform(2.5, 3.6))
    melanin = body * (0.5 + 0.45 * globules + 0.07 * clouds(rng, 24)) + core * rng.uniform(0.1, 0.4)
    return melanin, 0.2 * body, 0.04 * core


def _atypical(rng: Generator) -> Pigments:
    shape = _shape(rng, rng.uniform(125, 165), 0.12)
    body, blotch = ramp(shape, 1.15, 0.75), ramp(clouds(rng, 110), -0.2, 1.3)
    lines = network(rng, rng.uniform(9, 12)) * (0.3 + 0.5 * blotch)
    melanin = body * (0.5 + lines + 0.7 * blotch + 0.1 * clouds(rng, 26) + 0.5 * dots(rng, 160, 3))
    return melanin, 0.1 * body, 0.28 * body * blotch


def _melanoma(rng: Generator) -> Pigments:
    shape = _shape(rng, rng.uniform(150, 185), 0.17)
    body, core = ramp(shape, 1.1, 0.85), ramp(shape, 0.95, 0.5)
    blotch = ramp(clouds(rng, 130, octaves=4), -0.6, 0.9)
    veil = core * ramp(clouds(rng, 100, octaves=4), -0.2, 1)
    scar = core * ramp(clouds(rng, 90), 0.4, 1.3)
    streaks = soften(strands(rng, 130, length=26, curl=0.08, width=2), 1.2)
    lines = network(rng, rng.uniform(10, 14)) * ramp(noise(rng, 60), -1, 1)
    melanin = body * (0.6 + 0.7 * lines + 1.3 * blotch + 0.17 * clouds(rng, 20))
    melanin = melanin * (1 - 0.6 * veil) * (1 - 0.75 * scar) + 0.9 * body * dots(rng, 220, 3.2)
    blood = 0.1 * body + scar * (0.3 + 0.6 * dots(rng, 900, 1.6))
    deep = (0.75 * veil + 0.3 * body * blotch) * (1 - 0.8 * scar) * (1 + 0.15 * noise(rng, 7))
    clear = 1 - 0.5 * streaks * veil
    return melanin * clear, blood, deep * clear


def _angioma(rng: Generator) -> Pigments:
    body = ramp(_shape(rng, rng.uniform(75, 115), 0.08), 1.1, 0.85)
    lacunae = 1 - soften(network(rng, rng.uniform(24, 32)), 2)
    blood = body * (0.7 + lacunae * (0.9 + 0.25 * noise(rng, 30)))
    return 0.05 * body, blood, 0.2 * blood * ramp(noise(rng, 50), -1, 1.5)


def _photograph(rng: Generator, lesion: Pigments) -> Picture:
    melanin, blood, deep = lesion
    tan = rng.uniform(0.02, 0.16) * (1 + 0.25 * clouds(rng, 70) + 0.4 * network(rng, 9))
    vessels = soften(strands(rng, 40, length=70, curl=0.4, width=2), 1.5)
    flush = rng.uniform(0.12, 0.3) + 0.025 * clouds(rng, 60, octaves=4) + 0.08 * vessels
    hair = strands(rng, rng.choice((0, 2, 5, 12)), length=rng.uniform(220, 480), curl=0.02)
    furrows = strands(rng, 110, length=110, curl=0.07)
    glints = 0.05 * furrows + 0.22 * dots(rng, int(rng.integers(10, 90)), 1.3)
    falloff = rng.uniform(0.03, 0.2) * np.square(radius(WIDTH / 2, HEIGHT / 2) / 375)
    shade = falloff - glints + 0.5 * hair + 0.012 * noise(rng, 5) + 0.012 * noise(rng, 2)
    layers = cv2.merge([melanin + tan + 0.7 * hair, blood + flush, deep, shade])
    light = rng.uniform(222, 244) * np.array([1, rng.uniform(0.9, 0.96), rng.uniform(0.94, 1.04)])
    colour = cv2.transform(cv2.exp(cv2.transform(layers, -_ABSORPTION)), np.diag(light))
    return np.asarray(cv2.convertScaleAbs(colour), np.uint8)
