"""Asymmetry, border, colour and size of an outlined lesion."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from lentigo_edge.vision.outline import boundary
from lentigo_shared.findings import Measures

# The spread, in CIELAB units, of a lesion that is half near-black and half light tan.
_WIDEST_SPREAD = 30.0
_LONGEST_MM = 1000


def measure(
    rgb: NDArray[np.uint8], region: NDArray[np.uint8], *, field_width_mm: float | None = None
) -> Measures:
    """`region` is 0 or 255 over `rgb`, whose longer side spans `field_width_mm` of skin."""
    edge = boundary(region)
    left, top, width, height = cv2.boundingRect(edge)
    box = np.s_[top : top + height, left : left + width]
    moments = cv2.moments(region[box], binaryImage=True)
    area = moments["m00"]
    centre = np.array([moments["m10"], moments["m01"]]) / area
    covariance = [[moments["mu20"], moments["mu11"]], [moments["mu11"], moments["mu02"]]]
    variances, axes = np.linalg.eigh(np.array(covariance) / area)
    diameter_mm = round(_diameter(edge) * (field_width_mm or 0) / max(region.shape), 1)
    return Measures(
        asymmetry=_share(max(_mismatch(region[box], centre, axis) for axis in axes.T)),
        border=_share(_border(edge, area, variances)),
        colour=_share(_colour_spread(rgb[box], region[box]) / _WIDEST_SPREAD),
        area=_share(area / region.size, digits=4),
        diameter_mm=diameter_mm if 0 < diameter_mm <= _LONGEST_MM else None,
    )


def _mismatch(
    region: NDArray[np.uint8], centre: NDArray[np.float64], axis: NDArray[np.float64]
) -> float:
    """One less the Jaccard index of the region and its mirror image in a line."""
    mirror = 2 * np.outer(axis, axis) - np.eye(2)
    affine = np.column_stack([mirror, centre - mirror @ centre])
    mirrored = cv2.warpAffine(region, affine, region.shape[::-1], flags=cv2.INTER_NEAREST)
    shared = cv2.countNonZero(cv2.bitwise_and(region, mirrored))
    return 1 - shared / (2 * cv2.countNonZero(region) - shared)


def _border(edge: NDArray[np.int32], area: float, variances: NDArray[np.float64]) -> float:
    """How far the border outruns that of an ellipse of the same area and elongation."""
    # Steps between pixels would lengthen a smooth curve by 5%.
    smooth = sum(np.roll(edge, shift, axis=0) for shift in range(5)) / 5
    # The pixels' centres lie half a pixel inside the border, which adds pi to its length.
    length = cv2.arcLength(np.asarray(smooth, np.float32), closed=True) + math.pi
    stretch = ((variances[1] + 1 / 12) / (variances[0] + 1 / 12)) ** 0.25
    a, b = math.sqrt(area / math.pi) * stretch, math.sqrt(area / math.pi) / stretch
    ellipse = math.pi * (3 * (a + b) - math.sqrt((3 * a + b) * (a + 3 * b)))  # Ramanujan
    return float(1 - (ellipse / length) ** 2)


def _colour_spread(rgb: NDArray[np.uint8], region: NDArray[np.uint8]) -> float:
    """The root-mean-square CIELAB distance of the region's pixels from their mean."""
    _, deviations = cv2.meanStdDev(cv2.cvtColor(rgb, cv2.COLOR_RGB2Lab), mask=region)
    return float(np.linalg.norm(np.ravel(deviations) * (100 / 255, 1, 1)))


def _diameter(edge: NDArray[np.int32]) -> float:
    hull = np.reshape(cv2.convexHull(edge), (-1, 2))
    return math.sqrt(np.square(hull[:, None] - hull).sum(axis=2).max()) + 1


def _share(value: float, digits: int = 3) -> float:
    return round(min(max(float(value), 0.0), 1.0), digits)
