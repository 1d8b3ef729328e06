"""The demo's processes: the cloud, and a station for the visitor to use."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from lentigo_cloud.home import Home
from lentigo_cloud.supervisor import START_SECONDS, Supervisor
from lentigo_edge.settings import Settings as DeviceSettings
from lentigo_lab.demo import clinic
from lentigo_lab.stack.servers import LOOPBACK
from lentigo_lab.synthetic import synthetic_photo
from lentigo_shared.children import Child, python_command, stop_all
from lentigo_shared.errors import LentigoError
from lentigo_shared.ports import is_listening, listen

ROOMS = 3
PHOTOS_TO_TRY = 3


@dataclass(frozen=True)
class Demo:
    home: Home
    supervisor: Supervisor
    keys: clinic.Keys
    rooms: list[Path]


@contextmanager
def cloud(folder: Path | None) -> Iterator[Demo]:
    with ExitStack() as stack:
        folder = folder or Path(stack.enter_context(TemporaryDirectory(prefix="lentigo-demo-")))
        home = clinic.open_cloud(folder)
        rooms = range(1, ROOMS + 1)
        supervisor = stack.enter_context(Supervisor(home, log_file=home.path / "cloud.log"))
        keys = clinic.let_in(home)
        yield Demo(home, supervisor, keys, [clinic.device(home, f"Room {n}") for n in rooms])


@contextmanager
def station(home: Home) -> Iterator[str]:
    """A real agent, with a few drawn photos waiting in its folder. Yields its address."""
    folder = clinic.device(home, "Station")
    settings = DeviceSettings.load(folder)
    listen(LOOPBACK, settings.station_port, setting=f"station_port in {folder}").close()
    log = home.path / "station.log"
    agent = Child("station", python_command("lentigo_edge", "run", "--home", folder), log=log)
    agent.start()
    try:
        incoming = folder / settings.watched_folder
        incoming.mkdir(exist_ok=True)
        for number in range(1, PHOTOS_TO_TRY + 1):
            (incoming / f"synthetic-{number}.jpg").write_bytes(synthetic_photo(1000 + number))
        while not is_listening(LOOPBACK, settings.station_port):
            if not agent.running or time.monotonic() > agent.started_at + START_SECONDS:
                raise LentigoError(f"The station could not start. {agent.last_words}")
            time.sleep(0.05)
        yield f"http://{LOOPBACK}:{settings.station_port}/"
    finally:
        stop_all([agent])
