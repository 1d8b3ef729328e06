"""Bringing a device to the bundle that its cloud names. The old one runs until all has passed."""

import logging
import random
import threading
from typing import Self

from lentigo_edge.device import Device
from lentigo_edge.updates import shelf
from lentigo_edge.updates.download import download
from lentigo_edge.updates.trial import try_bundle
from lentigo_edge.uplink import Uplink
from lentigo_shared.errors import LentigoError, UnavailableError
from lentigo_shared.messages import Reply

FIRST_PAUSE_SECONDS = 15.0
LONGEST_PAUSE_SECONDS = 300.0
"""For a cause that passes, such as a broken link. Each attempt keeps what it fetched."""
BAD_BUNDLE_PAUSE_SECONDS = 3600.0

log = logging.getLogger(__name__)


class Updater:
    """As a context it works on a thread of its own, so no capture waits for a download."""

    def __init__(self, device: Device, uplink: Uplink) -> None:
        self._device, self._uplink = device, uplink
        self._wanted: str | None = None
        self._news = threading.Event()
        self._stopping = False

    def __enter__(self) -> Self:
        self._uplink.listeners.append(self._listen)
        self._uplink.sync_now()
        threading.Thread(target=self._run, name="updater", daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        # Not awaited: an update is made to be cut off at any point.
        self._stopping = True
        self._news.set()

    def _listen(self, reply: Reply) -> None:
        if reply.page and reply.page.model != self._wanted:
            self._wanted = reply.page.model
            self._news.set()

    def _run(self) -> None:
        pause = None
        while True:
            if self._news.wait(pause and pause * random.uniform(0.75, 1.25)):
                self._news.clear()
                pause = None
            if self._stopping:
                return
            version = self._wanted
            try:
                self._update(version)
            except Exception as error:
                self._fail(version, error)
                passing = isinstance(error, UnavailableError)
                longest = LONGEST_PAUSE_SECONDS if passing else BAD_BUNDLE_PAUSE_SECONDS
                pause = min(2 * pause, longest) if pause else FIRST_PAUSE_SECONDS
            else:
                pause = None

    def _update(self, version: str | None) -> None:
        device, running = self._device, self._device.bundle.manifest.version
        if version and version != running:
            bundle = download(device.home, device.identity, version)
            try_bundle(bundle)
            if self._stopping or self._wanted != version:
                return
            shelf.choose(device.home, version, former=running)
            device.bundle = bundle
            log.info("Model %s has replaced %s", version, running)
            _ = device.examiner  # Loaded now, or the next capture would wait for it.
        elif device.update_fault is None:
            return
        self._tell(None)

    def _fail(self, version: str | None, error: Exception) -> None:
        known = isinstance(error, LentigoError | OSError)
        cause = str(error) if known else "The device's log has the cause."
        fault = f"Model {version} is not installed. {cause}"
        log.error("%s", fault, exc_info=not known)
        self._tell(fault)

    def _tell(self, fault: str | None) -> None:
        self._device.update_fault = fault
        self._uplink.sync_now()
