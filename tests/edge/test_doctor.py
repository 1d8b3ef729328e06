"""Faults, each with its remedy. tests/deploy/test_compose.py has the device with none."""

import time
from dataclasses import replace
from types import SimpleNamespace

import pytest
from typer.testing import CliRunner

from lentigo_cloud.web.app import create_app
from lentigo_edge import presence
from lentigo_edge.cli import app
from lentigo_edge.device import Device, Intake
from lentigo_edge.doctor import Doctor
from lentigo_lab.stack.servers import free_port
from lentigo_shared import doctor
from tests.support.browser import serving
from tests.support.bundles import findings_of
from tests.support.gateway import Gateway, new_home


@pytest.fixture(scope="module")
def cloud(tmp_path_factory):
    cloud = Gateway(new_home(tmp_path_factory.mktemp("doctor") / "cloud"), {})
    with serving(create_app(cloud.home)) as cloud.url:
        yield cloud


@pytest.fixture
def identity(cloud, monkeypatch):
    monkeypatch.setattr(doctor, "PATIENCE_SECONDS", 0.1)
    identity = cloud.device()
    replace(identity.credentials, url=cloud.url).write()
    return identity


@pytest.fixture
def home(identity):
    return identity.credentials.home


def fault(home, name):
    found = doctor.examine(Doctor(home).checks, [name])[name]
    assert found.state == "fault", found
    return f"{found.detail} {found.fix}"


def test_a_device_that_is_not_enrolled_is_told_once(tmp_path):
    done = CliRunner().invoke(app, ["doctor", "Clock", "queue", "--home", str(tmp_path)])
    marks = [line.split()[:2] for line in done.stdout.splitlines()]
    assert marks[:3] == [["ok", "home"], ["FAULT", "certificates"], ["Fix:", "Get"]]
    assert [name for mark, name in marks if mark == "-"] == ["cloud", "clock", "broker", "queue"]
    assert done.exit_code == 1


def test_a_camera_that_is_not_there(home):
    (home / "settings.toml").write_text(f'camera = "{home}/video0"')
    assert "check the cable" in fault(home, "camera")


def test_a_clock_that_is_behind(home, monkeypatch):
    monkeypatch.setattr(
        "lentigo_edge.doctor.time", SimpleNamespace(time=lambda: time.time() - 7200)
    )
    assert "120 minutes behind the cloud's" in fault(home, "clock")


def test_a_revoked_device_and_a_cloud_out_of_reach(cloud, identity, home):
    cloud.revoke(identity)
    assert "is revoked" in fault(home, "cloud")
    replace(identity.credentials, url=f"http://127.0.0.1:{free_port()}").write()
    assert "Cannot reach the cloud" in fault(home, "cloud")


def test_a_damaged_outbox_or_key(home):
    (home / "outbox.sqlite").write_bytes(b"damaged" * 1000)
    assert "rescues a damaged outbox" in fault(home, "database")
    (home / "identity.pem").write_text("")
    assert "identity.pem is damaged" in fault(home, "certificates")


def test_no_agent_no_broker_and_no_receipts(home):
    assert "The agent is not running" in fault(home, "broker")
    with presence.claim(home) as tell:
        tell("offline: cannot reach the broker")
        assert "firewalls let this device reach 127.0.0.1 port" in fault(home, "broker")
        tell("connected")
        device = Device.open(home)
        device.keep(findings_of(device.bundle), b"jpeg", Intake(patient="7"))
        assert "the cloud sends no receipts" in fault(home, "queue")
