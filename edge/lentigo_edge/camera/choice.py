"""Which camera the setting `camera` means."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from lentigo_edge.camera.frames import Camera
from lentigo_edge.camera.pi import PiCamera, pi_camera_number
from lentigo_edge.camera.usb import UsbCamera, first_usb_camera
from lentigo_shared.errors import UnavailableError


def find_camera(setting: str) -> Callable[[], Camera] | None:
    """What would start the camera. One that is named or broken counts, so that it can say why."""
    if setting == "none":
        return None
    if setting == "pi":
        return PiCamera
    if path := first_usb_camera() if setting == "auto" else Path(setting):
        return partial(UsbCamera, path)
    try:
        return None if pi_camera_number() is None else PiCamera
    except UnavailableError:
        return PiCamera


def open_camera(setting: str) -> Camera | None:
    start = find_camera(setting)
    return start() if start else None
