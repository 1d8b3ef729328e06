"""From a photo to the extractor's input, and back. Training uses the same functions."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray


def is_portrait(image: NDArray[Any]) -> bool:
    return bool(image.shape[0] > image.shape[1])


def landscape(image: NDArray[np.uint8], *, height: int, width: int) -> NDArray[np.uint8]:
    """The whole image at height × width; a portrait one is transposed first.

    Averaging over areas hides the photo's own resolution, noise and compression from the network.
    """
    if is_portrait(image):
        upright = cv2.resize(image, (height, width), interpolation=cv2.INTER_AREA)
        return np.asarray(cv2.transpose(upright), np.uint8)
    return np.asarray(cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA), np.uint8)


def to_patches(image: NDArray[Any], side: int) -> NDArray[Any]:
    """(rows × side, columns × side, ...) to (rows × columns, values of one patch), row by row."""
    rows, columns = image.shape[0] // side, image.shape[1] // side
    return image.reshape(rows, side, columns, -1).swapaxes(1, 2).reshape(rows * columns, -1)


def from_patches(patches: NDArray[np.float32], rows: int) -> NDArray[np.float32]:
    """The inverse of `to_patches`, for one channel."""
    side = round(patches.shape[1] ** 0.5)
    return patches.reshape(rows, -1, side, side).swapaxes(1, 2).reshape(rows * side, -1)
