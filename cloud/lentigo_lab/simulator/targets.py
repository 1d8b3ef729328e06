"""Enrolling devices for one run, in the deployment that it is aimed at."""

import ssl
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import msgspec

from lentigo_cloud.fleet.devices import revoke_device
from lentigo_cloud.fleet.models import keep_bundle
from lentigo_cloud.home import Home
from lentigo_cloud.store.tables.base import now
from lentigo_cloud.store.tables.fleet import Device
from lentigo_cloud.supervisor import Supervisor
from lentigo_edge.enrolment import enrol
from lentigo_edge.identity import Identity
from lentigo_edge.trust import ask, cloud_client, cloud_url
from lentigo_lab.machine import progress_bar
from lentigo_lab.simulator.shots import run_tag
from lentigo_lab.stack.local import declare_dermatoscope, new_cloud, new_device
from lentigo_shared.bundle import Bundle
from lentigo_shared.errors import LentigoError
from lentigo_shared.ports import is_listening

DEVICES_PATH = "/api/v1/devices"


@contextmanager
def in_own_cloud(count: int, bundle: Bundle) -> Iterator[list[Path]]:
    """A cloud that lasts as long as the run."""
    with TemporaryDirectory(prefix="lentigo-cloud-") as name:
        home = new_cloud(Path(name))
        with home.database.write() as session:
            keep_bundle(home, session, bundle).released_at = now()
        with Supervisor(home, log_file=home.path / "cloud.log"), in_home(home, count) as devices:
            yield devices


@contextmanager
def in_home(home: Home, count: int, clinic: str | None = None) -> Iterator[list[Path]]:
    settings = home.settings
    if not is_listening(settings.public_host, settings.mqtt_port):
        raise LentigoError(
            f"No broker answers at {settings.public_host}:{settings.mqtt_port}. "
            f"Start it with `lentigo-cloud up --home {home.path}`."
        )

    def add(folder: Path, name: str) -> None:
        new_device(home, folder, name=name, clinic=clinic)

    def revoke(device: str) -> None:
        with home.database.write() as session:
            revoke_device(session, session.get_one(Device, device))

    with _enrolled(count, add, revoke) as devices:
        yield devices


@contextmanager
def at_url(url: str, count: int, *, token: str, authority: Path | None) -> Iterator[list[Path]]:
    url = cloud_url(url)
    if not (token.isascii() and token.isprintable()):
        raise LentigoError("The token is mistyped: it holds only letters, digits and _")
    with cloud_client(url, ssl.create_default_context(cafile=authority)) as client:
        client.headers = httpx.Headers({"Authorization": f"Bearer {token.strip()}"})

        def add(folder: Path, name: str) -> None:
            added = msgspec.json.decode(ask(client, "POST", DEVICES_PATH, json={"name": name}))
            enrol(folder, url=url, code=added["code"])
            declare_dermatoscope(folder)

        def revoke(device: str) -> None:
            ask(client, "POST", f"{DEVICES_PATH}/{device}/revoke")

        with _enrolled(count, add, revoke) as devices:
            yield devices


@contextmanager
def _enrolled(
    count: int, add: Callable[[Path, str], None], revoke: Callable[[str], None]
) -> Iterator[list[Path]]:
    """Revoked at the end, so that the fleet's watch does not miss them."""
    tag = run_tag()
    with TemporaryDirectory(prefix="lentigo-devices-") as name, ExitStack() as revocations:
        folders = [Path(name, str(number)) for number in range(1, count + 1)]
        with progress_bar() as bar:
            for folder in bar.track(folders, description="Enrolling"):
                add(folder, f"Simulated {tag}-{folder.name}")
                revocations.callback(revoke, Identity.load(folder).device)
        yield folders
