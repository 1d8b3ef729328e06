"""The station's threads, inside the agent's process."""

import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager

import uvicorn

from lentigo_edge.camera.folder import WatchedFolder
from lentigo_edge.camera.viewfinder import Viewfinder
from lentigo_edge.device import Device
from lentigo_edge.station.app import create_app
from lentigo_edge.station.calls import Station
from lentigo_edge.uplink import Uplink
from lentigo_shared.ports import listen

LOOPBACK = "127.0.0.1"


@contextmanager
def serving(device: Device, uplink: Uplink, *, port: int | None = None) -> Iterator[str]:
    """Serve the station and yield its address. It has no sign-in, so it is on loopback only."""
    settings = device.settings
    folder = WatchedFolder(device.home / settings.watched_folder.expanduser())
    station = Station(device, uplink, Viewfinder(settings.camera), folder)
    config = uvicorn.Config(
        create_app(station),
        access_log=False,
        log_config=None,
        server_header=False,
        lifespan="off",
        ws="none",
        timeout_graceful_shutdown=5,
    )
    server, stop = uvicorn.Server(config), threading.Event()
    listener = listen(LOOPBACK, port or settings.station_port, setting="station_port")
    threads = [
        threading.Thread(target=server.run, args=([listener],), name="station", daemon=True),
        threading.Thread(target=folder.watch, args=(stop,), name="folder", daemon=True),
    ]
    with listener, closing(station.viewfinder):
        for thread in threads:
            thread.start()
        try:
            yield f"http://{LOOPBACK}:{listener.getsockname()[1]}/"
        finally:
            server.should_exit = True
            stop.set()
            for thread in threads:
                thread.join(timeout=10)
