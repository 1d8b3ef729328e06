"""The demo's processes: the cloud, and a station for the visitor to use."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from lentigo_cloud.home import Home
from lentigo_cloud.supervisor import Supervisor
from lentigo_edge.settings import Settings as DeviceSettings
from lentigo_lab.demo import clinic
from lentigo_lab.stack.local import agent
from lentigo_lab.synthetic import synthetic_photo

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
    incoming = folder / DeviceSettings.load(folder).watched_folder
    incoming.mkdir(exist_ok=True)
    for number in range(1, PHOTOS_TO_TRY + 1):
        (incoming / f"synthetic-{number}.jpg").write_bytes(synthetic_photo(1000 + number))
    with agent(folder, log=home.path / "station.log") as (_, address):
        yield address
