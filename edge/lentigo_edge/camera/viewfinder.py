"""One camera shared by the preview and the shutter. It runs only while someone looks."""

import threading
import time
from contextlib import closing
from functools import partial

from lentigo_edge.camera.choice import find_camera, open_camera
from lentigo_edge.camera.frames import Frame, jpeg
from lentigo_edge.vision.photo import resized
from lentigo_shared.errors import UnavailableError

PREVIEW_SIDE = 640
IDLE_SECONDS = 10.0
PATIENCE_SECONDS = 15.0
SETTLING_FRAMES = 8
"""A camera's first frames are dark and off colour, while it finds its exposure."""


class Viewfinder:
    """A thread reads every frame, or the driver's queue would hand out the last patient's."""

    def __init__(self, setting: str) -> None:
        self._setting = setting
        self._news = threading.Condition()
        self._thread: threading.Thread | None = None
        self._wanted_until = 0.0
        self._count = 0
        self._frame: Frame | None = None
        self._fault = ""

    @property
    def present(self) -> bool:
        return find_camera(self._setting) is not None

    def preview(self) -> bytes:
        return jpeg(resized(self._next_frame(), PREVIEW_SIDE), quality=75)

    def photo(self) -> bytes:
        return jpeg(self._next_frame(), quality=97)

    def close(self) -> None:
        with self._news:
            self._wanted_until, thread = 0.0, self._thread
        if thread:
            thread.join(timeout=2)

    def _next_frame(self) -> Frame:
        with self._news:
            while True:
                self._wanted_until, seen = time.monotonic() + IDLE_SECONDS, self._count
                if self._thread is None:
                    self._thread = threading.Thread(target=self._run, name="camera", daemon=True)
                    self._thread.start()
                if not self._news.wait_for(partial(self._has_passed, seen), PATIENCE_SECONDS):
                    raise UnavailableError("The camera does not answer. Check its cable.")
                if self._frame is not None:
                    return self._frame
                if self._fault:
                    raise UnavailableError(self._fault)
                # It was just closing for lack of use, and can start again.

    def _has_passed(self, count: int) -> bool:
        return self._count > count

    def _run(self) -> None:
        fault = "The camera has failed."
        try:
            self._read_while_wanted()
            fault = ""
        except UnavailableError as error:
            fault = str(error)
        finally:
            with self._news:
                self._thread, self._fault = None, fault
                self._show(None)

    def _read_while_wanted(self) -> None:
        if (camera := open_camera(self._setting)) is None:
            raise UnavailableError("No camera is connected.")
        with closing(camera):
            for _ in range(SETTLING_FRAMES):
                camera.read()
            self._show(camera.read())
            while time.monotonic() < self._wanted_until:
                self._show(camera.read())

    def _show(self, frame: Frame | None) -> None:
        with self._news:
            self._frame, self._count = frame, self._count + 1
            self._news.notify_all()
