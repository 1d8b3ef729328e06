"""The checks of `lentigo-cloud doctor`. They can run beside the cloud's parts."""

import ssl
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import cached_property, partial
from pathlib import Path
from statistics import median

import httpx
from cryptography import x509
from sqlalchemy import func, select, text
from sqlalchemy.exc import DatabaseError

from lentigo_cloud.backup import journal
from lentigo_cloud.broker.access import PROBE, endpoint
from lentigo_cloud.broker.listeners import check_settings
from lentigo_cloud.fleet.models import serving
from lentigo_cloud.fleet.status import State, survey
from lentigo_cloud.home import Home
from lentigo_cloud.pki.authority import DEVICES, INTERNAL, Authority, trust_file
from lentigo_cloud.pki.servers import internal_file, server_file
from lentigo_cloud.store.schema import is_current
from lentigo_cloud.store.tables.base import now
from lentigo_cloud.store.tables.fleet import Device
from lentigo_cloud.store.tables.records import Capture
from lentigo_shared import doctor, topics
from lentigo_shared.bundle import Bundle
from lentigo_shared.doctor import Check, FaultError, comes_true, mended_by
from lentigo_shared.errors import LentigoError
from lentigo_shared.link import Link
from lentigo_shared.ports import reachable

LONGEST_WAIT = timedelta(minutes=2)

_RESTORE = "Stop Lentigo, and restore a backup. Devices then send what it lacks."


def _start(part: str) -> str:
    return f"Start `lentigo-cloud {part}`, or its unit or container. If it runs, read its log."


class Doctor:
    def __init__(self, path: Path) -> None:
        self._path = path = path.expanduser()
        free_space = "Enlarge the disk, or move old backups off it."
        self.checks = {
            "home": Check(partial(doctor.check_home, path, first_step="lentigo-cloud init")),
            "disk": Check(partial(doctor.check_disk, path, fix=free_space), "home"),
            "settings": Check(self._settings, "home"),
            "certificates": Check(self._certificates, "settings"),
            "journal": Check(self._journal, "settings"),
            "database": Check(self._database, "settings"),
            "clock": Check(self._clock, "database"),
            "model": Check(self._model, "database"),
            "broker": Check(self._broker, "certificates"),
            "ingest": Check(self._ingest, "broker"),
            "queue": Check(self._queue, "settings"),
            "workers": Check(self._workers, "queue", "database"),
            "api": Check(self._api, "certificates"),
        }

    @cached_property
    def _home(self) -> Home:
        return Home.at(self._path)

    @mended_by("Correct it in settings.toml, or in the environment.")
    def _settings(self) -> str:
        if not self._home.is_set_up:
            raise FaultError(f"{self._path} is not set up.", fix="Run `lentigo-cloud init`.")
        settings = self._home.settings
        check_settings(settings)
        reach = "only this machine" if settings.on_loopback else "the network"
        return f"{settings.api_url} serves {reach}."

    @mended_by("Restore a backup. Without one, run `lentigo-cloud rekey` and enrol all again.")
    def _certificates(self) -> str:
        ends = []
        for name, file in ((DEVICES, server_file), (INTERNAL, internal_file)):
            Authority.open(self._home, name)
            held = x509.load_pem_x509_certificate(file(self._home).read_bytes())
            ends.append(held.not_valid_after_utc)
        return f"They hold until {min(ends):%Y-%m-%d}, and renew themselves."

    @mended_by("Mount its disk, or change journal_folder. Until then nothing can be revoked.")
    def _journal(self) -> str:
        path = journal.path_of(self._home)
        journal.append(path, self._home.secret, [])
        return f"{path} can be written."

    @mended_by("Start PostgreSQL, and check database_url.")
    def _database(self) -> str:
        kind = self._home.database.engine.name
        try:
            with self._home.database.read() as session:
                current = is_current(session.connection())
                sound = kind != "sqlite" or session.scalar(text("PRAGMA quick_check(1)")) == "ok"
        except DatabaseError as error:
            raise FaultError(f"It cannot be read: {error.orig}", fix=_RESTORE) from error
        if not sound:
            raise FaultError("Its file is damaged.", fix=_RESTORE)
        if not current:
            fix = "Start any part, which upgrades it. If it is empty, restore a backup."
            raise FaultError("Its tables are missing, or of an older release.", fix=fix)
        return f"It answers ({kind}), and has this release's tables."

    @mended_by(doctor.SET_THE_CLOCK)
    def _clock(self) -> str:
        tolerance = doctor.CLOCK_TOLERANCE_SECONDS
        with self._home.database.read() as session:
            newest = session.scalar(select(func.max(Device.heard_at))) or now()
            devices = [each for _, each in survey(session) if each.state is State.ONLINE]
        if (newest - now()).total_seconds() > tolerance:
            raise LentigoError(f"It has gone back: a record is of {newest:%Y-%m-%d %H:%M} UTC.")
        if len(devices) < 3:
            return f"{now():%Y-%m-%d %H:%M} UTC. Too few devices are online to compare it with."
        if (apart := abs(median(each.clock_skew or 0 for each in devices))) > tolerance:
            raise LentigoError(f"It is {apart / 60:,.0f} minutes from the clocks of most devices.")
        return "It agrees with the clocks of most devices."

    @mended_by("Add the bundle again with `lentigo-cloud model add PATH`.")
    def _model(self) -> str:
        with self._home.database.read() as session:
            versions = serving(session).values()
        for version in versions:
            Bundle.open(self._home.bundles / version)
        return f"The serving bundles are whole: {', '.join(versions)}."

    @mended_by(_start("broker"))
    def _broker(self) -> str:
        with self._link(lambda: None):
            return f"It answers ({self._home.settings.broker})."

    @mended_by(_start("ingest"))
    def _ingest(self) -> str:
        answered = threading.Event()
        with self._link(answered.set) as link:
            probe = partial(link.publish, topics.up(PROBE, "ping"), b"")
            if not comes_true(lambda: probe() and answered.wait(1)):
                raise LentigoError("Nothing takes in what devices send.")
        return "It answers through the broker."

    @mended_by("Start Redis, and check queue_url. No capture is lost meanwhile.")
    def _queue(self) -> str:
        from lentigo_cloud.worker.queue import TaskQueue

        with TaskQueue(self._home) as queue:
            return f"It answers, and holds {queue.length():,} tasks."

    @mended_by(_start("worker"))
    def _workers(self) -> str:
        from lentigo_cloud.worker.queue import TaskQueue

        with TaskQueue(self._home) as queue:
            if not queue.length():
                # No capture has this id.
                queue.submit([0])
            waiting = queue.length()
            if waiting and not comes_true(lambda: queue.length() < waiting):
                raise LentigoError("No worker takes tasks, or too few do.")
        with self._home.database.read() as session:
            oldest = select(func.min(Capture.received_at)).where(Capture.result_id.is_(None))
            wait = now() - (session.scalar(oldest) or now())
        if wait > LONGEST_WAIT:
            cause = f"A capture has had no result for {wait.total_seconds() / 60:,.0f} minutes."
            fix = "Add workers, and look on the fleet page for a device with an unknown model."
            raise FaultError(cause, fix=fix)
        return "They take tasks, and no capture is overdue."

    @mended_by(_start("api"))
    def _api(self) -> str:
        settings = self._home.settings
        # Asked on this machine, but under the name that devices know it by.
        url = httpx.URL(settings.api_url).copy_with(
            host=reachable(settings.listen), path="/healthz"
        )
        tls = ssl.create_default_context(cafile=trust_file(self._home))
        try:
            with httpx.Client(
                verify=tls, trust_env=False, timeout=doctor.PATIENCE_SECONDS
            ) as client:
                client.get(
                    url, extensions={"sni_hostname": settings.public_host}
                ).raise_for_status()
        except httpx.HTTPError as error:
            cause = str(error).partition("\n")[0]
            raise LentigoError(
                f"It does not answer on port {settings.api_port}: {cause}"
            ) from error
        return f"It answers at {settings.api_url}."

    @contextmanager
    def _link(self, on_answer: Callable[[], None]) -> Iterator[Link]:
        link = Link(
            partial(endpoint, self._home, PROBE),
            subscription=topics.down(PROBE),
            on_message=lambda *_: on_answer(),
        )
        untried = link.fault
        link.start()
        try:
            comes_true(lambda: link.fault != untried)
            if link.fault:
                raise LentigoError(f"The link is down: {link.fault}")
            yield link
        finally:
            link.stop()
