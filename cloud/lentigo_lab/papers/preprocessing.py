"""The papers' preprocessing steps. Each takes and gives an RGB image."""

import cv2
import numpy as np

from lentigo_lab.papers.cache import Image

CROP_SIDE = 224
_HAIR_WIDTH = 1 / 36
"""The widest hair, as a share of the photo's longer side."""


def grey(rgb: Image) -> Image:
    return np.asarray(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), np.uint8)


def otsu_crop(rgb: Image, side: int = CROP_SIDE, *, on_white: bool = True) -> Image:
    """Hosseinzadeh et al.: what is darker than Otsu's threshold, on white, cut out and squared."""
    _, dark = cv2.threshold(grey(rgb), 0, 255, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)
    if dark.any():
        left, top, width, height = cv2.boundingRect(dark)
        if on_white:
            rgb = np.asarray(cv2.copyTo(rgb, dark, np.full_like(rgb, 255)), np.uint8)
        rgb = rgb[top : top + height, left : left + width]
    return np.asarray(cv2.resize(rgb, (side, side)), np.uint8)


def remove_hair(rgb: Image, percent: int) -> Image:
    """Paint over thin things that are more than `percent` darker than the skin around them."""
    shade, width = grey(rgb), max(3, round(max(rgb.shape) * _HAIR_WIDTH) | 1)
    around = cv2.morphologyEx(shade, cv2.MORPH_CLOSE, np.ones((width, width), np.uint8))
    hair = (shade < around * np.float32(1 - percent / 100)).astype(np.uint8)
    wider = cv2.dilate(hair, np.ones((3, 3), np.uint8))
    return np.asarray(cv2.inpaint(rgb, wider, 2, cv2.INPAINT_TELEA), np.uint8)


def enhance(rgb: Image) -> Image:
    """Stretch the middle 98% of the values over the whole range, the three channels alike."""
    below = np.cumsum(np.bincount(rgb.ravel(), minlength=256)) / rgb.size
    low, high = np.searchsorted(below, [0.01, 0.99])
    if low == high:
        return rgb
    table = np.interp(np.arange(256), [low, high], [0, 255]).round().astype(np.uint8)
    return np.asarray(cv2.LUT(rgb, table), np.uint8)


def entropy(rgb: Image) -> float:
    """Shannon's, of the grey levels, in bits."""
    counts = np.bincount(grey(rgb).ravel())
    shares = counts[counts > 0] / counts.sum()
    return float(-(shares * np.log2(shares)).sum())
