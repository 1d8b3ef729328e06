"""Turn the extractor's lesion map into one region, a polygon and a mask."""

import cv2
import numpy as np
from numpy.typing import NDArray

MAX_POINTS = 48

# The network draws each patch on its own, and the seams would count as a ragged border. At this
# share of the photo's length, outlines are about as irregular as HAM10000's own.
_SMOOTHING = 0.018


def lesion_region(lesion_map: NDArray[np.float32], shape: tuple[int, ...]) -> NDArray[np.uint8]:
    """The largest lesion, without holes, as 0 or 255 in an array of `shape` (height, width).

    `lesion_map` holds logits over the whole photo. Where they find none, the region is the
    likeliest part, so that a faint lesion still gets an outline.
    """
    chance = cv2.GaussianBlur(
        1 / (1 + np.exp(-lesion_map.clip(-30, 30))), (0, 0), _SMOOTHING * max(lesion_map.shape)
    )
    chance = cv2.resize(chance, (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC)
    likely = chance > min(0.5, 0.7 * float(chance.max()))
    region = np.zeros(likely.shape, np.uint8)
    cv2.drawContours(region, [boundary(likely.astype(np.uint8))], 0, (255,), cv2.FILLED)
    return region


def boundary(region: NDArray[np.uint8]) -> NDArray[np.int32]:
    """The x, y of each pixel round the largest part of a region that is not empty, (n, 2)."""
    contours, _ = cv2.findContours(region, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    return np.asarray(max(contours, key=cv2.contourArea), np.int32).reshape(-1, 2)


def polygon(region: NDArray[np.uint8]) -> bytes:
    """The region as `Findings.outline`: x, y pairs from 0 to 255 across the photo."""
    edge, tolerance = boundary(region), 0.8
    while len(points := cv2.approxPolyDP(edge, tolerance, closed=True)) > MAX_POINTS:
        tolerance *= 1.3
    across = (np.reshape(points, (-1, 2)) + 0.5) / region.shape[::-1]
    return bytes(np.rint(across * 255).astype(np.uint8))


def full_mask(region: NDArray[np.uint8], size: tuple[int, int]) -> NDArray[np.uint8]:
    """The region as 0 or 255 at `size` (width, height), with its steps smoothed."""
    mask = np.asarray(cv2.resize(region, size, interpolation=cv2.INTER_LINEAR), np.uint8)
    cv2.threshold(mask, 127, 255, cv2.THRESH_BINARY, dst=mask)
    return mask
