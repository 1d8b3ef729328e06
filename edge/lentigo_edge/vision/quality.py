"""Refuse photos that are too small, dark, washed out or blurred to assess."""

import cv2
import numpy as np
from numpy.typing import NDArray

from lentigo_shared.findings import Refusal

MIN_SIDE = 128
VIEW_SIDE = 320


def check_quality(view: NDArray[np.uint8], size: tuple[int, int]) -> Refusal | None:
    """`view` is the photo in RGB at `VIEW_SIDE`; `size` is its own width and height."""
    if min(size) < MIN_SIDE:
        return Refusal.TINY
    grey = cv2.cvtColor(view, cv2.COLOR_RGB2GRAY)
    low, high = np.percentile(grey[::4, ::4], [1, 95])
    if high < 60:
        return Refusal.DARK
    if low > 215:
        return Refusal.WASHED_OUT
    if cv2.Laplacian(grey, cv2.CV_32F).std() < 1.5:
        return Refusal.BLURRED
    return None
