"""The drill's own cloud, whose processes can be killed, and are then started again."""

import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from lentigo_cloud.home import Home
from lentigo_cloud.supervisor import RESTART_SECONDS, Supervisor
from lentigo_cloud.worker.queue import TaskQueue
from lentigo_lab.stack import servers
from lentigo_lab.stack.local import new_cloud
from lentigo_shared.children import Child
from lentigo_shared.errors import LentigoError


class Cloud:
    def __init__(self, home: Home, processes: Sequence[Child], log: Path) -> None:
        self.home, self.log = home, log
        self.restarted: list[str] = []
        self._processes = processes
        self._down_until = dict.fromkeys(processes, 0.0)
        self._lock = threading.Lock()

    def kill(self, name: str, *, seconds: float) -> None:
        """SIGKILL every process of that name, and keep them down for a while."""
        with self._lock:
            for process in self._processes:
                if process.name == name:
                    process.kill()
                    self._down_until[process] = time.monotonic() + seconds

    def restart_stopped(self) -> None:
        """As a service manager would. A part also stops if it starts while the database is down."""
        with self._lock:
            for process, until in self._down_until.items():
                due = max(until, process.started_at + RESTART_SECONDS)
                if not process.running and time.monotonic() > due:
                    self.restarted.append(process.name)
                    process.start()


@contextmanager
def running_cloud(folder: Path, *, on_servers: bool, clinic: str) -> Iterator[Cloud]:
    with ExitStack() as stack:
        if on_servers:
            redis = stack.enter_context(servers.redis())
            postgresql = stack.enter_context(servers.postgresql())
            stack.callback(_revive, postgresql)
            others = [redis.process, postgresql.process]
            url = postgresql.new_database()
            home = new_cloud(
                folder / "cloud", database_url=url, queue_url=redis.url, workers=2, clinic=clinic
            )
        else:
            others, home = [], new_cloud(folder / "cloud", clinic=clinic)
        stack.callback(home.database.engine.dispose)
        with TaskQueue(home) as queue:
            # It names no capture. Once it is gone, a worker is up.
            queue.submit([0])
        log = folder / "cloud.log"
        supervisor = stack.enter_context(Supervisor(home, log_file=log))
        cloud, ended = Cloud(home, [*others, *supervisor.parts], log), threading.Event()

        def tend() -> None:
            while not ended.wait(0.1):
                cloud.restart_stopped()

        keeper = threading.Thread(target=tend, daemon=True)
        keeper.start()
        stack.callback(keeper.join)
        stack.callback(ended.set)
        yield cloud


def _revive(postgresql: servers.PostgreSQL) -> None:
    """Only an orderly stop frees the shared memory that a killed PostgreSQL leaves behind."""
    for _ in range(20):
        if not postgresql.process.running:
            postgresql.process.start()
        with suppress(LentigoError):
            postgresql.new_database()
            return
        time.sleep(0.2)
