"""Throughput and latency on Mosquitto, Redis and PostgreSQL, and the classifier's own time."""

import statistics
import time
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path
from uuid import UUID

from sqlalchemy import FromClause, func, select
from threadpoolctl import threadpool_limits

from lentigo_cloud.home import Home
from lentigo_cloud.model import Classifier
from lentigo_cloud.store.tables.records import Result
from lentigo_cloud.supervisor import Supervisor
from lentigo_edge.device import Device, Intake
from lentigo_edge.identity import Identity
from lentigo_edge.timing import median_ms
from lentigo_edge.uplink import Uplink
from lentigo_edge.vision.examiner import Examiner
from lentigo_lab.benchmarks import backlog, one_by_one
from lentigo_lab.benchmarks.measuring import Effort, Figures, p95_ms, part, wait_for
from lentigo_lab.stack import servers
from lentigo_lab.stack.local import new_cloud, new_device
from lentigo_shared import topics, wire
from lentigo_shared.bundle import Bundle
from lentigo_shared.children import Child, python_command, running
from lentigo_shared.findings import Findings
from lentigo_shared.link import Link
from lentigo_shared.messages import Capture, Reply

LIGHT_LOAD_PAUSE = 0.1


@dataclass(frozen=True)
class _Side:
    """Ours or the baseline: a cloud, its devices, and the table that its results go to."""

    home: Home
    devices: list[Identity]
    results: FromClause

    def scored(self) -> int:
        with self.home.database.read() as session:
            return session.scalars(select(func.count()).select_from(self.results)).one()

    def warm_up(self, findings: Sequence[Findings]) -> None:
        """What is published before ingest has subscribed is lost, so knock until it answers."""
        with backlog.connect(device := self.devices[0]) as connection:

            def knock() -> int:
                connection.sendall(backlog.publications(device, findings, 1)[0])
                return self.scored()

            wait_for("a first result", knock, pause=0.5)
        self.pace(findings, 4)

    def pace(self, findings: Sequence[Findings], each: int) -> float:
        return backlog.captures_a_second(self.devices, findings, max(each, 1), self.scored)


def measure(folder: Path, photos: Sequence[bytes], effort: Effort) -> Figures:
    bundle = Bundle.open()
    examiner = Examiner(bundle)
    findings = [examiner.examine(photo).findings for photo in photos]
    thousand = list(islice(cycle(findings), 1000))
    with threadpool_limits(1):
        figures = median_ms({"classify_1000_ms": Classifier(bundle).assess}, [thousand], 30)

    with ExitStack() as stack:
        queue_url = stack.enter_context(servers.redis()).url
        postgresql = stack.enter_context(servers.postgresql())

        def side(name: str, results: FromClause) -> _Side:
            url = postgresql.new_database()
            home = new_cloud(folder / name, database_url=url, queue_url=queue_url)
            stack.callback(home.database.engine.dispose)
            names = map(str, range(effort.devices))
            devices = [new_device(home, home.path / "devices" / n, name=n) for n in names]
            return _Side(home, [Identity.load(device) for device in devices], results)

        ours, baseline = side("ours", Result.__table__), side("baseline", one_by_one.RESULTS)
        stack.enter_context(Supervisor(ours.home, log_file=ours.home.path / "cloud.log"))
        with ExitStack() as rival:
            _start_baseline(rival, baseline.home)
            ours.warm_up(findings)
            baseline.warm_up(findings)
            paces = [
                (ours.pace(findings, effort.backlog), baseline.pace(findings, effort.backlog // 5))
                for _ in range(effort.rounds)
            ]
        device = new_device(ours.home, folder / "device", name="Station")
        waits = _waits(Device.open(device), findings, effort.requests)
    pace, usual_pace = map(statistics.median, zip(*paces, strict=True))
    return {
        "cloud_speedup": pace / usual_pace,
        "cloud_per_second": pace,
        "cloud_baseline_per_second": usual_pace,
        "result_p95_ms": p95_ms(waits),
        "result_median_ms": 1000 * statistics.median(waits),
    } | figures


def _start_baseline(stack: ExitStack, home: Home) -> None:
    one_by_one.TABLES.create_all(home.database.engine)
    stack.enter_context(part(home, "broker", port=home.settings.mqtt_port))
    for role in ("ingest", "worker"):
        command = python_command(one_by_one.__name__, role, home.path)
        environment, log = home.settings.as_environment(), home.path / "baseline.log"
        stack.enter_context(running(Child(role, command, log=log, environment=environment)))


def _waits(device: Device, findings: Sequence[Findings], count: int) -> list[float]:
    """Seconds from each publish until a real device has the result in its outbox."""
    published: dict[UUID, float] = {}
    answered: dict[UUID, float] = {}

    class TimedLink(Link):
        def publish(self, topic: str, payload: bytes) -> bool:
            if topics.sender(topic)[1] == topics.Kind.CAPTURE:
                published.setdefault(wire.decode(payload, Capture).id, time.perf_counter())
            return super().publish(topic, payload)

    def hear(reply: Reply) -> None:
        for outcome in reply.outcomes:
            answered.setdefault(outcome.capture, time.perf_counter())

    with closing(device.outbox), Uplink(device, TimedLink) as uplink:
        uplink.listeners.append(hear)
        wait_for("the device's link", lambda: uplink.link.connected)
        for number, found in enumerate(islice(cycle(findings), count)):
            device.keep(found, b"", Intake(patient=f"P-{number}"))
            time.sleep(LIGHT_LOAD_PAUSE)
        wait_for("the device's results", lambda: len(answered) == count)
    return [answered[capture] - published[capture] for capture in published]
