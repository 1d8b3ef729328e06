"""Random fields and marks on a 600×450 canvas. A layer is float32, (height, width)."""

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

WIDTH, HEIGHT = 600, 450

Layer = NDArray[np.floating]
Picture = NDArray[np.uint8]
"""RGB, (height, width, 3)."""


def as_picture(values: NDArray[np.number]) -> Picture:
    return np.asarray(np.clip(values, 0, 255), np.uint8)


def noise(rng: Generator, size: float) -> Layer:
    """A smooth field of about unit variance, with blotches `size` pixels across."""
    grid = rng.standard_normal((int(HEIGHT / size) + 2, int(WIDTH / size) + 2), np.float32)
    return np.asarray(cv2.resize(grid, (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC), np.float32)


def clouds(rng: Generator, size: float, octaves: int = 3) -> Layer:
    """Noise with finer noise on top, as natural surfaces have."""
    return np.asarray(sum(noise(rng, size / 2.3**n) * 0.8 * 0.6**n for n in range(octaves)))


def ramp(layer: Layer, low: float, high: float) -> Layer:
    """0 at `low`, easing to 1 at `high`."""
    t = np.clip((layer - float(low)) / float(high - low), 0, 1)
    return np.asarray(t * t * (3 - 2 * t))


def soften(layer: NDArray[np.generic], sigma: float) -> Layer:
    return np.asarray(cv2.GaussianBlur(layer.astype(np.float32), (0, 0), sigma), np.float32)


def dots(rng: Generator, count: int, radius: float) -> Layer:
    """Oval spots of uneven size and strength, from 0 to 1."""
    layer = np.zeros((HEIGHT, WIDTH), np.uint8)
    for x, y, a, b, turn, strength in rng.random((count, 6)):
        axes = (radius * (1 + 1.5 * a), radius * (1 + b))
        cv2.ellipse(layer, ((x * WIDTH, y * HEIGHT), axes, 180 * turn), (90 + 165 * strength,), -1)
    return soften(layer, 0.5 + radius / 4) / 255


def strands(rng: Generator, count: int, *, length: float, curl: float, width: int = 1) -> Layer:
    """Wandering lines, from 0 to 1: hair when nearly straight, vessels when curled."""
    layer = np.zeros((HEIGHT, WIDTH), np.uint8)
    for _ in range(count):
        heading = rng.uniform(0, 7) + np.cumsum(rng.normal(rng.normal(0, 0.025), curl, 24))
        path = np.cumsum([np.cos(heading), np.sin(heading)], axis=1).T * length / 24
        points = np.rint((path - path[12] + rng.random(2) * (WIDTH, HEIGHT)) * 16).astype(np.int32)
        cv2.polylines(layer, [points], False, (rng.uniform(110, 255),), width, cv2.LINE_AA, shift=4)
    return soften(layer, 0.8) / 255


def network(rng: Generator, cell: float) -> Layer:
    """A honeycomb of uneven cells `cell` pixels across: 1 on its lines, 0 in its holes."""
    y, x = np.mgrid[0 : HEIGHT : cell * 0.87, 0:WIDTH:cell]
    x[::2] += cell / 2
    rows = np.clip(y + rng.normal(0, cell / 4.5, y.shape), 0, HEIGHT - 1).astype(int)
    columns = np.clip(x + rng.normal(0, cell / 4.5, x.shape), 0, WIDTH - 1).astype(int)
    holes = np.ones((HEIGHT, WIDTH), np.uint8)
    holes[rows, columns] = 0
    distance = np.asarray(cv2.distanceTransform(holes, cv2.DIST_L2, 5), np.float32)
    return ramp(distance, cell * 0.15, cell * 0.6)


def radius(x: float, y: float, *, stretch: float = 1, turn: float = 0) -> Layer:
    """Each pixel's distance from a point, in ellipses whose long axis lies at `turn` radians."""
    across = np.arange(WIDTH, dtype=np.float32)[None] - float(x)
    down = np.arange(HEIGHT, dtype=np.float32)[:, None] - float(y)
    cos, sin = float(np.cos(turn)), float(np.sin(turn))
    along, aside = (across * cos + down * sin) / stretch, (down * cos - across * sin) * stretch
    return np.asarray(np.sqrt(along * along + aside * aside))
