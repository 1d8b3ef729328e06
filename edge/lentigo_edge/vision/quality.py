"""Refuse photos that are too small, dark, washed out or blurred to assess.

Each check looks at a view of fixed size, so resolution does not matter. All but darkness look
at its central square, so a dermatoscope's black or white surround does not matter either.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from lentigo_shared.findings import Refusal

MIN_SIDE = 128
VIEW_SIDE = 320

# Grey levels run from 0 to 255.
_DARKEST_SKIN = 70
_PALEST_LESION = 190
_LEAST_CONTRAST = 20
_CLIPPED = 248
_LEAST_SHARPNESS = 0.3
# Beyond this, the view is too narrow for its centre to hold a lesion.
_WIDEST_ASPECT = 4

_ANGLES = np.arange(8) * np.pi / 8
# Turns the second derivatives xx, yy and xy into the second derivative along each angle.
_STEER = np.stack(
    [np.cos(_ANGLES) ** 2, np.sin(_ANGLES) ** 2, np.sin(2 * _ANGLES)], axis=1, dtype=np.float32
)


def check_quality(view: NDArray[np.uint8], size: tuple[int, int]) -> Refusal | None:
    """`view` is the photo in RGB at `VIEW_SIDE`; `size` is its own width and height."""
    if min(size) < MIN_SIDE:
        return Refusal.TINY
    if max(size) > _WIDEST_ASPECT * min(size):
        return Refusal.NO_LESION
    grey = np.asarray(cv2.cvtColor(view, cv2.COLOR_RGB2GRAY), np.uint8)
    middle, skin = _levels(grey, 0.5, 0.9)
    if skin < _DARKEST_SKIN:
        return Refusal.DARK
    centre = _centre(grey)
    darkest, half, tenth, lightest = _levels(centre, 0.01, 0.5, 0.9, 0.99)
    # White over half the frame could be a surround, unless it reaches into the centre.
    clipped = half >= _CLIPPED or min(middle, tenth) >= _CLIPPED
    if clipped or darkest > _PALEST_LESION:
        return Refusal.NO_LESION if _is_print(view, grey) else Refusal.WASHED_OUT
    if lightest - darkest < _LEAST_CONTRAST * skin / 180:
        # Too flat to judge focus. Skin keeps its colour; haze and glare take it away.
        return Refusal.NO_LESION if _warmth(view) > 20 else Refusal.WASHED_OUT
    if sharpness(centre.astype(np.float32) * (180 / skin)) < _LEAST_SHARPNESS:
        return Refusal.BLURRED
    return None


def sharpness(grey: NDArray[np.floating]) -> float:
    """Fine detail against coarse, in the direction that has least, which catches a shaken camera.

    A blurred photo still has sensor noise and rounding, so their part is taken off first. The
    power lies between a plain ratio, which refuses sharp, evenly black lesions, and fine detail
    alone, which refuses sharp, faint ones. Expects skin at a grey level of about 180.
    """
    grain, fine, coarse = (_detail(grey, sigma) for sigma in (0.5, 1.2, 3.6))
    detail = np.sqrt(np.maximum(fine**2 - (0.7 * grain) ** 2, 0)) - 0.05
    return float((detail / np.maximum(coarse, 1e-3) ** 0.7).min())


def _detail(grey: NDArray[np.floating], sigma: float) -> NDArray[np.floating]:
    """The mean size of the second derivative at one scale, along each of the eight angles."""
    smooth = cv2.GaussianBlur(grey, (0, 0), sigma)
    derivatives = [
        cv2.Sobel(smooth, -1, dx, dy, scale=sigma**2 / 4)[6:-6:2, 6:-6:2].ravel()
        for dx, dy in ((2, 0), (0, 2), (1, 1))
    ]
    return np.asarray(np.abs(_STEER @ np.stack(derivatives)).mean(axis=1))


def _is_print(view: NDArray[np.uint8], grey: NDArray[np.uint8]) -> bool:
    """Paper is white too, but its marks are black or blue. What glare leaves of skin is warm."""
    marks = grey < 170
    return bool(marks.mean() > 0.002 and _warmth(view[marks]) < 2 and _warmth(view) < 2)


def _warmth(rgb: NDArray[np.uint8]) -> float:
    """How far red exceeds green, on average."""
    return float(rgb[..., 0].mean() - rgb[..., 1].mean())


def _levels(grey: NDArray[np.uint8], *shares: float) -> list[int]:
    """The grey levels below which these shares of the pixels lie."""
    below = np.cumsum(cv2.calcHist([grey], [0], None, [256], [0, 256])) / grey.size
    return [int(level) for level in np.searchsorted(below, shares)]


def _centre(grey: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """The square that lies inside a round field as high as the photo."""
    (height, width), half = grey.shape, min(grey.shape) // 3
    return grey[height // 2 - half : height // 2 + half, width // 2 - half : width // 2 + half]
