"""Prometheus metrics, read from the database at each scrape. No label names a patient or device."""

import shutil
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import timedelta
from itertools import product
from typing import Any

from prometheus_client.core import GaugeMetricFamily
from sqlalchemy import ColumnElement, and_, func, select
from sqlalchemy.orm import InstrumentedAttribute, Session

from lentigo_cloud.fleet.status import ONLINE_FOR, Concern, State, survey
from lentigo_cloud.home import Home
from lentigo_cloud.store.scans import BY_PERIOD
from lentigo_cloud.store.tables.base import now
from lentigo_cloud.store.tables.delivery import RejectedMessage
from lentigo_cloud.store.tables.fleet import Device
from lentigo_cloud.store.tables.records import Capture, Lane
from lentigo_cloud.worker.queue import lasting_queue
from lentigo_shared.diagnoses import Triage
from lentigo_shared.errors import UnavailableError

Families = Iterator[GaugeMetricFamily]
Values = Mapping[Any, float]
"""By a tuple of the clinic's id and the other labels."""


@dataclass(frozen=True)
class Gauges:
    """The collector of one scrape."""

    home: Home
    session: Session
    clinics: Mapping[int, str]
    """The names of the clinics that the caller may see, by id."""

    def collect(self) -> Families:
        yield from self._captures()
        yield from self._devices()
        yield from _servers(self.home)

    def _captures(self) -> Families:
        clinic, unscored = Capture.clinic_id, Capture.result_id.is_(None)
        waits = self._ages(clinic, func.min(Capture.received_at), unscored)
        yield self._gauge("oldest_unscored_capture_seconds", "Longest wait for a result", waits)
        waiting = self._counts([clinic], unscored)
        yield self._gauge("unscored_captures", "Stored captures without a result", waiting)
        urgent = and_(clinic.in_(self.clinics), Capture.lane == Lane.URGENT)
        waits = self._ages(clinic, func.min(Capture.listed_at), urgent)
        yield self._gauge("oldest_urgent_case_seconds", "Longest urgent wait for a review", waits)
        waiting = self._counts([clinic], urgent)
        yield self._gauge("urgent_cases", "Urgent cases on the worklist", waiting)
        recent = self._counts(
            [clinic, Capture.triage],
            clinic.in_(self.clinics),
            Capture.seen_at > now() - timedelta(hours=1),
            BY_PERIOD,
        )
        yield self._gauge("recent_captures", "Captures of the past hour", recent, triage=Triage)
        set_aside = self._counts([RejectedMessage.clinic_id])
        yield self._gauge("rejected_messages", "Messages set aside for the operator", set_aside)

    def _devices(self) -> Families:
        devices = survey(self.session, Device.clinic_id.in_(self.clinics))
        states = Counter((clinic, each.state) for clinic, each in devices)
        yield self._gauge("devices", "Devices", states, state=State)
        in_use = [(clinic, each) for clinic, each in devices if each.state.in_use]
        concerns = Counter((clinic, name) for clinic, each in in_use for name in each.concerns)
        yield self._gauge("device_concerns", "Devices with a concern", concerns, concern=Concern)
        backlog: Counter[tuple[int]] = Counter()
        for clinic, each in in_use:
            backlog[clinic,] += each.backlog or 0
        yield self._gauge("device_backlog_captures", "Captures waiting on devices", backlog)
        behind = Counter((clinic,) for clinic, each in in_use if each.model != each.wanted_model)
        yield self._gauge("devices_to_update", "Devices not yet on their model", behind)
        # A device that goes away says so, through ingest. If none has, and none reports, ingest or
        # the broker is down. One that fell silent while others were heard is only missing its will.
        newest = self.session.scalar(select(func.max(Device.heard_at))) or now()
        connected = and_(Device.online, Device.heard_at > newest - ONLINE_FOR)
        silence = self._ages(Device.clinic_id, func.max(Device.heard_at), connected)
        yield self._gauge("last_report_seconds", "Since a connected device last reported", silence)

    def _counts(self, by: list[InstrumentedAttribute[Any]], *where: ColumnElement[bool]) -> Values:
        rows = self.session.execute(select(*by, func.count()).where(*where).group_by(*by))
        return {tuple(row[:-1]): row[-1] for row in rows}

    def _ages(
        self, by: InstrumentedAttribute[int], moment: ColumnElement[Any], where: ColumnElement[bool]
    ) -> Values:
        rows = self.session.execute(select(by, moment).where(where).group_by(by))
        # Never 0, which says that nothing waits.
        return {
            (clinic,): max((now() - when).total_seconds(), 1e-3) for clinic, when in rows if when
        }

    def _gauge(
        self, name: str, meaning: str, values: Values, **labels: Iterable[str]
    ) -> GaugeMetricFamily:
        """A missing value is 0, so that no series ever lapses."""
        family = GaugeMetricFamily(f"lentigo_{name}", meaning, labels=["clinic", *labels])
        for clinic_id, clinic in self.clinics.items():
            for words in product(*labels.values()):
                family.add_metric([clinic, *words], values.get((clinic_id, *words), 0))
        return family


def _servers(home: Home) -> Families:
    try:
        tasks = lasting_queue(home).length()
    except UnavailableError:
        tasks = None
    yield GaugeMetricFamily("lentigo_queue_up", "Whether the task queue answers", tasks is not None)
    yield GaugeMetricFamily("lentigo_queue_tasks", "Tasks that no worker has taken", tasks or 0)
    free = shutil.disk_usage(home.path).free
    yield GaugeMetricFamily("lentigo_disk_free_bytes", "Free space on the home's disk", free)
