"""What the two kinds of camera have in common."""

from typing import Protocol

import cv2
import numpy as np
from numpy.typing import NDArray

Frame = NDArray[np.uint8]
"""(height, width, 3) in B, G, R order."""


class Camera(Protocol):
    """A running camera, for one thread. Making or reading one raises UnavailableError."""

    name: str

    def read(self) -> Frame:
        """Wait for the next frame."""

    def close(self) -> None: ...


def jpeg(frame: Frame, *, quality: int) -> bytes:
    return cv2.imencode(".jpg", frame, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()
