"""A camera on the Pi's ribbon connector, through picamera2."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from importlib.util import find_spec

import numpy as np

from lentigo_edge.camera.frames import Frame
from lentigo_shared.errors import UnavailableError

# Wider sensors are read in 2×2 blocks: the whole field, with less noise and a smooth preview.
_WIDEST_UNBINNED = 2500
# libcamera's AfModeContinuous and AfRangeFull. The normal range leaves out close-ups.
_AUTOFOCUS = {"AfMode": 2, "AfRange": 2}


@cache
def pi_camera_number() -> int | None:
    """Asked once, since a ribbon camera is fitted with the power off."""
    if find_spec("picamera2") is None:
        return None
    with _plain_errors():
        from picamera2 import Picamera2

        # libcamera lists USB cameras too, but cannot give their frames as RGB888.
        listed = enumerate(Picamera2.global_camera_info())
        return next((number for number, info in listed if "usb" not in info["Id"].lower()), None)


class PiCamera:
    def __init__(self) -> None:
        if (number := pi_camera_number()) is None:
            raise UnavailableError(
                "No Pi camera is found. Check its ribbon cable, and that python3-picamera2 is "
                "installed."
            )
        from picamera2 import Picamera2

        with _plain_errors(), ExitStack() as on_failure:
            self._camera = camera = Picamera2(number)
            on_failure.callback(camera.close)
            self.name = f"Pi camera ({camera.camera_properties['Model']})"
            width, height = camera.sensor_resolution
            size = (width // 2, height // 2) if width > _WIDEST_UNBINNED else (width, height)
            configuration = camera.create_preview_configuration(
                # Despite its name, RGB888 arrives in B, G, R order.
                main={"size": size, "format": "RGB888"},
                raw={"size": size},
                controls=_AUTOFOCUS if "AfMode" in camera.camera_controls else {},
            )
            camera.configure(configuration)
            camera.start()
            on_failure.pop_all()

    def read(self) -> Frame:
        with _plain_errors():
            return np.asarray(self._camera.capture_array("main"), np.uint8)

    def close(self) -> None:
        self._camera.close()


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    # A ValueError is what its import raises beside a NumPy that it was not built for.
    except (ImportError, OSError, RuntimeError, ValueError) as error:
        raise UnavailableError(f"The Pi camera does not work: {error}") from error
