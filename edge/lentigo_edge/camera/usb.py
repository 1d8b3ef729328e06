"""A USB dermatoscope or camera of the standard video class, through Video4Linux."""

from pathlib import Path

import cv2
import numpy as np

from lentigo_edge.camera.frames import Frame
from lentigo_shared.errors import UnavailableError

BY_ID = Path("/dev/v4l/by-id")

# The driver takes the nearest size that the camera has.
_WIDTH, _HEIGHT = 2048, 1536


def first_usb_camera() -> Path | None:
    """A Pi has a dozen /dev/video nodes that are not cameras, and each camera has two."""
    return min(BY_ID.glob("usb-*-video-index0"), default=None)


class UsbCamera:
    def __init__(self, path: Path) -> None:
        self.name = f"USB camera ({path.name})"
        if not path.exists():
            raise UnavailableError(f"No camera is plugged in at {path}.")
        self._stream = cv2.VideoCapture(str(path.resolve()), cv2.CAP_V4L2)
        if not self._stream.isOpened():
            raise UnavailableError(
                f"Cannot open the camera at {path}. Close any program that uses it, and check "
                "that this user is in the group 'video'."
            )
        # Uncompressed, a large frame takes most of a second over USB 2.
        self._stream.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
        self._stream.set(cv2.CAP_PROP_FRAME_WIDTH, _WIDTH)
        self._stream.set(cv2.CAP_PROP_FRAME_HEIGHT, _HEIGHT)
        self._stream.set(cv2.CAP_PROP_BUFFERSIZE, 2)

    def read(self) -> Frame:
        got, frame = self._stream.read()
        if not got:
            raise UnavailableError("The camera gives no picture. Check its cable.")
        return np.asarray(frame, np.uint8)

    def close(self) -> None:
        self._stream.release()
