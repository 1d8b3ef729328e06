"""Run an installed Mosquitto on a configuration that follows the settings and the database."""

import logging
import os
import shutil
import signal
import subprocess
import threading
from collections.abc import Iterable
from pathlib import Path

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from lentigo_cloud.broker.access import endpoint
from lentigo_cloud.broker.listeners import listeners
from lentigo_cloud.broker.mosquitto_files import write_files
from lentigo_cloud.broker.watch import Watch
from lentigo_cloud.home import Home
from lentigo_shared.children import tethered
from lentigo_shared.errors import LentigoError, UnavailableError

log = logging.getLogger(__name__)


def find_program() -> Path:
    """Packages put it in an sbin folder, which is not on an ordinary user's PATH."""
    folders = [*os.get_exec_path(), "/usr/sbin", "/usr/local/sbin", "/opt/homebrew/sbin"]
    found = shutil.which("mosquitto", path=os.pathsep.join(folders))
    if found is None:
        raise LentigoError("Mosquitto is not installed. On Debian: apt install mosquitto.")
    return Path(found)


def run(home: Home, stop: threading.Event) -> None:
    program = find_program()
    watch = Watch(home)
    configuration = write_files(home, watch.folder, watch.revoked)
    with subprocess.Popen(
        # It keeps nothing on disk, so it needs no gentler stop.
        tethered([program, "-c", configuration], signal.SIGKILL),
        cwd=home.path,
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        errors="replace",
        start_new_session=True,
    ) as process:
        assert process.stdin is not None

        def apply(newly_revoked: frozenset[str]) -> None:
            write_files(home, watch.folder, watch.revoked)
            # Until it serves, Mosquitto has no handler for the signal, and would die of it.
            _take_session(home, "reload")
            process.send_signal(signal.SIGHUP)
            for device in newly_revoked:
                _take_session(home, device)

        relay = threading.Thread(target=_relay, args=(process.stderr,), daemon=True)
        relay.start()
        watch.start(apply, stop)
        log.info("Mosquitto listens for devices on port %d", listeners(home)[0].port)
        while process.poll() is None and not stop.wait(0.2):
            pass
        process.stdin.close()
        relay.join()
    if not stop.is_set():
        raise LentigoError(f"Mosquitto stopped by itself, with status {process.returncode}.")


def _take_session(home: Home, client_id: str) -> None:
    """Connect under a client id: it is the one way to make Mosquitto close its owner's link."""
    internal = endpoint(home, "broker")
    client = Client(CallbackAPIVersion.VERSION2, client_id, reconnect_on_failure=False)
    client.tls_set_context(internal.tls)
    client.connect(internal.host, internal.port, keepalive=5)
    while not client.is_connected():
        if client.loop():
            raise UnavailableError("Mosquitto does not answer on its internal port.")
    client.disconnect()


def _relay(lines: Iterable[str]) -> None:
    for line in lines:
        log.warning("Mosquitto: %s", line.rstrip())
