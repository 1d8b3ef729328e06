"""A whole deployment under steady load, to see whether anything in it keeps growing."""

import statistics
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, closing, suppress
from itertools import count
from pathlib import Path

import httpx
import psutil
import redis

from lentigo_cloud.access.callers import Scope
from lentigo_cloud.access.tokens import add_token
from lentigo_cloud.fleet.clinics import find_clinic
from lentigo_cloud.home import Home
from lentigo_cloud.supervisor import Supervisor
from lentigo_edge.device import Device, Intake
from lentigo_edge.outbox import sending
from lentigo_edge.vision.photo import review_picture
from lentigo_lab.benchmarks.edge import upload
from lentigo_lab.benchmarks.measuring import Effort, Figures, wait_for
from lentigo_lab.stack import servers
from lentigo_lab.stack.local import agent, new_cloud, new_device
from lentigo_shared.children import Child

CAPTURES_A_SECOND = 4
UPLOAD_EVERY = 10
"""Seconds between the photos that go through the station and the extractor."""
PAGES = (
    "/worklist",
    "/api/v1/worklist",
    "/api/v1/patients?q=p",
    "/fhir/DiagnosticReport?_count=10",
    "/metrics",
)


def measure(folder: Path, photos: Sequence[bytes], effort: Effort, *, embedded: bool) -> Figures:
    """Each gauge's median in the last tenth of the run, and its rise since the sixth.

    The first half is left out: caches fill, and the worker first checks for drift after 10 minutes.
    """
    with ExitStack() as stack:
        parts, database_url, queue_url = [], None, None
        if not embedded:
            queue = stack.enter_context(servers.redis())
            database = stack.enter_context(servers.postgresql())
            parts += [queue.process, database.process]
            database_url, queue_url = database.new_database(), queue.url
        home = new_cloud(folder / "cloud", database_url=database_url, queue_url=queue_url)
        stack.callback(home.database.engine.dispose)
        device = Device.open(new_device(home, folder / "device", name="Station"))
        stack.enter_context(closing(device.outbox))
        parts += stack.enter_context(Supervisor(home, log_file=folder / "cloud.log")).parts
        station, url = stack.enter_context(agent(device.home, log=folder / "agent.log"))
        work = _workload(stack, home, device, url, photos)

        samples, started = [], time.monotonic()
        for second in range(effort.soak_seconds):
            work(second)
            time.sleep(max(0, started + second + 1 - time.monotonic()))
            if second % max(1, effort.soak_seconds // 120) == 0:
                samples.append(_processes([*parts, station]) | _storage(home, device))
        wait_for("the last results", lambda: _is_answered(device))

    tenth, prefix = len(samples) // 10, "embedded_soak" if embedded else "soak"
    figures: Figures = {}
    for name in samples[0]:
        values = [sample[name] for sample in samples]
        early, late = map(statistics.median, (values[5 * tenth : 6 * tenth], values[-tenth:]))
        figures |= {f"{prefix}_{name}": late, f"{prefix}_{name}_rise": late - early}
    return figures


def _workload(
    stack: ExitStack, home: Home, device: Device, station_url: str, photos: Sequence[bytes]
) -> Callable[[int], None]:
    """One second's captures, of which one has a picture, and one request of a clinician."""
    with home.database.write() as session:
        scopes = [Scope.READ, Scope.METRICS]
        token = add_token(session, find_clinic(session, None), name="Soak", scopes=scopes)
    station, api = (
        stack.enter_context(httpx.Client(base_url=url, trust_env=False, timeout=120))
        for url in (station_url, home.settings.api_url)
    )
    api.headers["Authorization"] = f"Bearer {token}"
    shots = [(device.examiner.examine(photo).findings, review_picture(photo)) for photo in photos]
    patients = (f"P-{number}" for number in count())

    def work(second: int) -> None:
        for number in range(CAPTURES_A_SECOND):
            device.keep(
                *shots[second % len(shots)], Intake(patient=next(patients), consent=not number)
            )
        if second % UPLOAD_EVERY == 0:
            upload(station, next(patients), photos[second % len(photos)])
        api.get(PAGES[second % len(PAGES)]).raise_for_status()

    return work


def _processes(parts: Iterable[Child]) -> Figures:
    """With their children. Shared memory is left out: PostgreSQL's fills slowly, to a set size."""
    figures: Figures = {}
    for part in parts:
        leader, memory, files = psutil.Process(part.pid), 0, 0
        for process in (leader, *leader.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                usage = process.memory_info()
                memory, files = memory + usage.rss - usage.shared, files + process.num_fds()
        figures |= {f"{part.name}_mb": memory / 1e6, f"{part.name}_files": files}
    return figures


def _storage(home: Home, device: Device) -> Figures:
    with device.outbox.read() as db:
        backlog = sending.backlog(db, device.identity.clinic)
    figures = {
        "outbox_unsent": backlog.captures + backlog.pictures,
        "outbox_log_mb": _megabytes(device.home.glob("*-wal")),
    }
    if not home.settings.queue_url:
        return figures | {
            "queue_mb": _megabytes(home.path.glob("queue.sqlite*")),
            "database_log_mb": _megabytes([Path(f"{home.sqlite_path}-wal")]),
        }
    with redis.Redis.from_url(home.settings.queue_url) as queue:
        return figures | {"queue_mb": queue.info("memory")["used_memory"] / 1e6}


def _megabytes(files: Iterable[Path]) -> float:
    return sum(file.stat().st_size for file in files) / 1e6


def _is_answered(device: Device) -> bool:
    with device.outbox.read() as db:
        clinic = device.identity.clinic
        return not any(sending.backlog(db, clinic)) and not sending.awaits_results(db, clinic)
