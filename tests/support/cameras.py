"""Camera hardware, faked below our code. Each looks at `scene`, which is in R, G, B order."""

import sys
import time
from importlib.machinery import ModuleSpec
from types import ModuleType, SimpleNamespace

import cv2
import numpy as np

from lentigo_edge.camera import pi, usb


def _frame(lens):
    time.sleep(0.02)
    return lens.scene.copy()


def fit_pi_camera(monkeypatch, scene):
    lens = SimpleNamespace(scene=scene, running=False, busy=False, configuration=None)

    class Picamera2:
        sensor_resolution = (4608, 2592)

        def __init__(self, number):
            assert number == 1, "the first is the USB camera"
            if lens.busy:
                raise RuntimeError("Camera __init__ sequence did not complete.")
            self.camera_properties = {"Model": "imx708"}
            self.camera_controls = {"AfMode": (0, 2, 0), "AfRange": (0, 2, 0)}

        @staticmethod
        def global_camera_info():
            return [{"Id": "/base/axi/rp1/usb@200000-1:1.0"}, {"Id": "/base/rp1/i2c/imx708@1a"}]

        def create_preview_configuration(self, **streams):
            return streams

        def configure(self, configuration):
            lens.configuration = configuration

        def start(self):
            lens.running = True

        def capture_array(self, stream):
            # libcamera names a format by its bits from the top, so the bytes run the other way.
            order = {"RGB888": [2, 1, 0], "BGR888": [0, 1, 2]}
            return _frame(lens)[..., order[lens.configuration[stream]["format"]]]

        def close(self):
            lens.running = False

    module = ModuleType("picamera2")
    module.Picamera2, module.__spec__ = Picamera2, ModuleSpec("picamera2", None)
    monkeypatch.setitem(sys.modules, "picamera2", module)
    pi.pi_camera_number.cache_clear()
    return lens


def plug_in_usb_camera(monkeypatch, scene):
    """Into `usb.BY_ID`, which the test has pointed at a folder of its own."""
    node = usb.BY_ID / "usb-Dermatoscope-video-index0"
    node.touch()
    (usb.BY_ID / "usb-Dermatoscope-video-index1").touch()
    lens = SimpleNamespace(scene=scene, running=False, node=node)

    def video_capture(path, backend):
        lens.running = path == str(node)
        return SimpleNamespace(
            isOpened=lambda: lens.running,
            set=lambda name, value: True,
            read=lambda: (node.exists(), np.ascontiguousarray(_frame(lens)[..., ::-1])),
            release=lambda: setattr(lens, "running", False),
        )

    monkeypatch.setattr(cv2, "VideoCapture", video_capture)
    return lens
