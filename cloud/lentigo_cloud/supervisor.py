"""All of the cloud on one machine, each part in its own process."""

import logging
import threading
import time
from collections.abc import Sequence
from pathlib import Path

from lentigo_cloud.home import Home
from lentigo_shared.children import Child, python_command, stop_all
from lentigo_shared.errors import LentigoError
from lentigo_shared.ports import is_listening, listen

START_SECONDS = 120
RESTART_SECONDS = 2

log = logging.getLogger(__name__)


class Supervisor:
    """As a context, it starts the parts, waits until they listen, and stops them at the end."""

    def __init__(self, home: Home, *, log_file: Path | None = None) -> None:
        self._settings = home.settings
        names = ["broker", "ingest", "api", *["worker"] * home.settings.workers]
        self.parts = [cloud_part(home, name, log_file) for name in names]

    def __enter__(self) -> "Supervisor":
        settings = self._settings
        for name in ("api_port", "mqtt_port", "internal_mqtt_port"):
            listen(settings.listen, getattr(settings, name), setting=name).close()
        try:
            for part in self.parts:
                part.start()
            await_ports(self.parts, settings.listen, [settings.api_port, settings.mqtt_port])
        except BaseException:
            stop_all(self.parts)
            raise
        return self

    def __exit__(self, *_: object) -> None:
        stop_all(self.parts)

    def keep_running(self, stop: threading.Event) -> None:
        while not stop.wait(0.2):
            for part in self.parts:
                if not part.running and time.monotonic() - part.started_at > RESTART_SECONDS:
                    log.error("The %s has stopped; starting it again", part.name)
                    part.start()


def cloud_part(home: Home, name: str, log_file: Path | None) -> Child:
    """It gets exactly the home's settings, whatever else the environment holds."""
    command = python_command("lentigo_cloud", name, "--home", home.path)
    return Child(name, command, log=log_file, environment=home.settings.as_environment())


def await_ports(parts: Sequence[Child], address: str, ports: list[int]) -> None:
    deadline = time.monotonic() + START_SECONDS
    while ports := [port for port in ports if not is_listening(address, port)]:
        if failed := [part for part in parts if not part.running]:
            raise LentigoError(f"The {failed[0].name} could not start. {failed[0].last_words}")
        if time.monotonic() > deadline:
            raise LentigoError(f"Nothing listens on port {ports[0]} after {START_SECONDS} s.")
        time.sleep(0.05)
