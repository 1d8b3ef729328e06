"""Random views of a photo, as another clinic's camera and hands might have taken it."""

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from lentigo_edge.vision.preprocess import landscape

Image = NDArray[np.uint8]

_FOREIGN_SHARE = 0.3
"""The share of views whose framing and colour stray far from the photo's own."""


def random_view(
    rgb: Image, mask: Image, random: Generator, *, height: int, width: int
) -> tuple[Image, Image]:
    """A height × width RGB view and its 0 to 255 mask. `rgb` and `mask` have one size."""
    # Drawn at twice the size, so that the view is reduced as a served photo is.
    canvas = (2 * width, 2 * height)
    matrix = _framing(rgb.shape[:2], canvas, random)
    view, outline = (
        np.asarray(cv2.warpAffine(each, matrix / by, size, borderMode=cv2.BORDER_REFLECT), np.uint8)
        for each, by, size in [(rgb, 1, canvas), (mask, 2, (width, height))]
    )
    if random.random() < 0.15:
        _draw_hair(view, random)
    if random.random() < 0.1:
        _draw_ruler(view, random)
    view = _recolour(_refocus(landscape(view, height=height, width=width), random), random)
    if random.random() < 0.2:
        light = _vignette(height, width, random)
        view = (view * light[..., None]).astype(np.uint8)
        outline = outline * (light > 0.2)
    if random.random() < 0.1:
        quality = int(random.integers(60, 96))
        _, jpeg = cv2.imencode(".jpg", view, [cv2.IMWRITE_JPEG_QUALITY, quality])
        view = np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR), np.uint8)
    return view, outline


def _framing(
    shape: tuple[int, ...], canvas: tuple[int, int], random: Generator
) -> NDArray[np.float64]:
    foreign = random.random() < _FOREIGN_SHARE
    zoom = np.exp(random.uniform(-0.45, 0.45) if foreign else random.uniform(-0.1, 0.25))
    # Square and wide photos are stretched to the network's shape when served.
    stretch = np.exp(random.uniform(-1, 1) * (0.16 if foreign else 0.04))
    angle = random.uniform(0, 2 * np.pi)
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    scale = zoom * canvas[0] / shape[1] * np.diag([stretch, random.choice([-1, 1]) / stretch])
    linear = scale @ turn
    centre = np.array(canvas) * (0.5 + random.uniform(-0.08, 0.08, 2))
    return np.column_stack([linear, centre - linear @ np.array(shape[::-1]) / 2])


def _recolour(view: Image, random: Generator) -> Image:
    strength = 1.0 if random.random() < _FOREIGN_SHARE else 0.3
    levels = np.linspace(0, 1, 256)[:, None]
    gamma = np.exp(strength * (random.uniform(-0.4, 0.4) + random.uniform(-0.08, 0.08, 3)))
    gain = np.exp(strength * (random.uniform(-0.3, 0.15) + random.uniform(-0.17, 0.17, 3)))
    contrast = np.exp(strength * random.uniform(-0.3, 0.3))
    curves = ((levels**gamma - 0.6) * contrast + 0.6) * gain
    table = np.rint(255 * curves.clip(0, 1)).astype(np.uint8).reshape(256, 1, 3)
    saturation = np.exp(strength * random.uniform(-0.4, 0.35))
    mix = saturation * np.eye(3) + (1 - saturation) / 3
    return np.asarray(cv2.LUT(cv2.transform(view, mix), table), np.uint8)


def _refocus(view: Image, random: Generator) -> Image:
    """Softer or, more often, sharper and grainier: warping has already softened the view."""
    blurred = cv2.GaussianBlur(view, (5, 5), random.uniform(0.6, 1.2))
    amount = random.uniform(-0.7, 1.2) if random.random() < 0.5 else 0.2
    sharpened = cv2.addWeighted(view, 1 + amount, blurred, -amount, 0)
    if random.random() < 0.15:
        grain = random.standard_normal(view.shape, np.float32) * random.uniform(1, 4)
        sharpened = (sharpened + grain).clip(0, 255)
    return np.asarray(sharpened, np.uint8)


def _vignette(height: int, width: int, random: Generator) -> NDArray[np.float32]:
    """Light from 0 to 1: dim corners, or the black tube of a dermatoscope."""
    y, x = np.ogrid[-1 : 1 : height * 1j, -1 : 1 : width * 1j]
    dy, dx = random.uniform(-0.06, 0.06, 2)
    radius = np.hypot((y + dy) * random.uniform(0.75, 1), x + dx)
    edge = (radius - random.uniform(0.8, 1.25)) / random.uniform(0.03, 0.4)
    return np.asarray(1 - min(1, random.uniform(0.4, 1.6)) * edge.clip(0, 1), np.float32)


def _draw_hair(view: Image, random: Generator) -> None:
    t = np.linspace(0, 1, 24)[:, None]
    colour = (random.uniform(0.3, 2.2) * np.array([60, 45, 38])).tolist()
    for _ in range(random.integers(2, 16)):
        start, bend, end = random.uniform(-0.2, 1.2, (3, 2)) * view.shape[1::-1]
        curve = (1 - t) ** 2 * start + 2 * t * (1 - t) * bend + t**2 * end
        thickness = int(random.choice([1, 1, 2]))
        cv2.polylines(view, [curve.astype(np.int32)], False, colour, thickness, cv2.LINE_AA)


def _draw_ruler(view: Image, random: Generator) -> None:
    size = np.array(view.shape[1::-1])
    angle = random.uniform(0, 2 * np.pi)
    outward = np.array([np.cos(angle), np.sin(angle)])
    middle = size * (0.5 + random.uniform(0.3, 0.45) * outward)
    step = random.uniform(5, 22) * np.array([-outward[1], outward[0]])
    colour = [int(random.choice([15, 50, 240]))] * 3
    for tick in range(-10, 11):
        foot = middle + tick * step
        ends = np.array([foot, foot + outward * (10 if tick % 5 else 20)], np.int32)
        cv2.polylines(view, [ends], False, colour, 1, cv2.LINE_AA)
