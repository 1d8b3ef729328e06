"""A real device and its station, with no cloud running: tests give the cloud's replies."""

import time
from contextlib import closing
from dataclasses import dataclass
from itertools import count

import httpx
import pytest

from lentigo_edge import station
from lentigo_edge.camera import folder, usb
from lentigo_edge.device import Device
from lentigo_edge.outbox import entries, replies
from lentigo_edge.uplink import Uplink
from lentigo_lab.stack.local import new_cloud, new_device
from lentigo_shared.diagnoses import Triage
from lentigo_shared.findings import Assessment
from lentigo_shared.messages import Outcome, Reply
from tests.support.station import usable_photos

_numbers = count(1)


@dataclass
class Desk:
    device: Device
    uplink: Uplink
    url: str
    http: httpx.Client

    @property
    def kept(self):
        with self.device.outbox.read() as db:
            return entries.latest(db, self.device.identity.clinic, limit=100)

    def hear(self, **news):
        identity = self.device.identity
        with self.device.outbox.write() as db:
            replies.apply(db, identity.clinic, identity.device, Reply(0, time.time(), **news))

    def score(self, capture_id, triage, *, refusal=None, **rest):
        capture = self.device.entry(capture_id).capture
        facts = {"patient": capture.patient, "lesion": capture.lesion, "model": "1.0"} | rest
        found = Assessment(Triage(triage), refusal=refusal)
        self.hear(outcomes=(Outcome(capture_id, next(_numbers), assessment=found, **facts),))


@pytest.fixture(scope="module")
def cloud(tmp_path_factory):
    home = new_cloud(tmp_path_factory.mktemp("cloud"))
    yield home
    home.database.engine.dispose()


@pytest.fixture
def photo():
    return usable_photos()[0]


@pytest.fixture
def desk(cloud, tmp_path, monkeypatch):
    monkeypatch.setattr(usb, "BY_ID", tmp_path)
    monkeypatch.setattr(folder, "QUIET_SECONDS", 0.1)
    home = new_device(cloud, tmp_path / "device", name=f"Room {next(_numbers)}")
    (home / "incoming").mkdir()
    device = Device.open(home)
    device.settings = device.settings.model_copy(update={"camera": "auto"})
    uplink = Uplink(device)
    with (
        closing(device.outbox),
        station.serving(device, uplink) as url,
        httpx.Client(base_url=url, follow_redirects=True, timeout=90, trust_env=False) as http,
    ):
        yield Desk(device, uplink, url, http)
