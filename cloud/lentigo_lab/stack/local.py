"""A cloud and its devices on this machine."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lentigo_cloud.fleet.clinics import find_clinic
from lentigo_cloud.fleet.devices import add_device
from lentigo_cloud.fleet.enrolment import admit
from lentigo_cloud.home import Home
from lentigo_cloud.settings import Settings
from lentigo_cloud.setup import set_up
from lentigo_cloud.supervisor import await_ports
from lentigo_edge.enrolment import enrol_through
from lentigo_edge.settings import Settings as DeviceSettings
from lentigo_lab.stack.servers import LOOPBACK, free_port
from lentigo_shared.children import Child, python_command, running
from lentigo_shared.ports import listen


def new_cloud(
    path: Path,
    *,
    database_url: str | None = None,
    queue_url: str | None = None,
    workers: int = 1,
    clinic: str = "Clinic",
) -> Home:
    """Set up a home on free ports: with Mosquitto beside Redis, and else the embedded broker."""
    # Not validated, which would let the environment point it at someone's real database.
    settings = Settings.model_construct(
        api_port=free_port(),
        mqtt_port=free_port(),
        internal_mqtt_port=free_port(),
        broker="mosquitto" if queue_url else "embedded",
        database_url=database_url,
        queue_url=queue_url,
        workers=workers,
    )
    home = Home(path.resolve(), settings)
    set_up(home, clinic=clinic)
    return home


def new_device(home: Home, folder: Path, *, name: str, clinic: str | None = None) -> Path:
    """Add and enrol a device with a dermatoscope, whether or not the cloud is running."""
    with home.database.write() as session:
        _, code = add_device(home, session, find_clinic(session, clinic), name=name)
        enrol_through(lambda application: admit(home, session, application), folder, code=code)
    declare_dermatoscope(folder)
    return folder


@contextmanager
def agent(folder: Path, *, log: Path) -> Iterator[tuple[Child, str]]:
    """A device's running agent, and the address of its station."""
    port = DeviceSettings.load(folder).station_port
    listen(LOOPBACK, port, setting=f"station_port in {folder}").close()
    command = python_command("lentigo_edge", "run", "--home", folder)
    with running(Child("station", command, log=log)) as process:
        await_ports([process], LOOPBACK, [port])
        yield process, f"http://{LOOPBACK}:{port}/"


def declare_dermatoscope(folder: Path) -> None:
    DeviceSettings(dermatoscope=True, camera="none", station_port=free_port()).save(folder)
