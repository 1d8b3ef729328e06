"""A running cloud, and devices that talk to it."""

import subprocess
import time
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

from lentigo_cloud.home import Home
from lentigo_cloud.supervisor import Supervisor
from lentigo_edge.device import Device
from lentigo_lab.stack import servers
from lentigo_lab.stack.local import new_cloud, new_device
from lentigo_shared.children import python_command


@dataclass
class Stack:
    folder: Path
    home: Home
    supervisor: Supervisor
    """Nothing restarts its parts: a test that kills one starts it again."""

    @property
    def url(self):
        return self.home.settings.api_url

    @property
    def log(self):
        return (self.folder / "cloud.log").read_text()

    def part(self, name):
        return next(part for part in self.supervisor.parts if part.name == name)

    def device(self, *, clinic=None):
        """A newly enrolled device. `with Uplink(device):` connects it."""
        name = f"device-{uuid4().hex[:8]}"
        return Device.open(new_device(self.home, self.folder / name, name=name, clinic=clinic))


@contextmanager
def running(folder, postgresql):
    """Embedded, or with `postgresql` on Mosquitto and Redis with two workers."""
    with ExitStack() as stack:
        if postgresql:
            queue_url = stack.enter_context(servers.redis()).url
            database_url = postgresql.new_database()
            home = new_cloud(
                folder / "cloud", database_url=database_url, queue_url=queue_url, workers=2
            )
        else:
            home = new_cloud(folder / "cloud")
        stack.callback(home.database.engine.dispose)
        yield Stack(
            folder, home, stack.enter_context(Supervisor(home, log_file=folder / "cloud.log"))
        )


def eventually(condition, *, seconds=90):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still false after {seconds} s"
        time.sleep(0.05)
    return value


def run(program, *arguments, **options):
    """Run `lentigo-edge`, `-cloud` or `-lab` as a user would."""
    command = list(map(str, python_command(f"lentigo_{program}", *arguments)))
    return subprocess.run(command, capture_output=True, text=True, timeout=600, **options)
