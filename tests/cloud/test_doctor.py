"""Faults, each with its remedy. tests/deploy/test_compose.py has the cloud with none."""

import json
import shutil
from datetime import timedelta
from types import SimpleNamespace

import pytest
from sqlalchemy import update
from typer.testing import CliRunner

from lentigo_cloud.cli import app
from lentigo_cloud.doctor import checks_of
from lentigo_cloud.store.tables.base import now
from lentigo_cloud.store.tables.fleet import Device
from lentigo_cloud.store.tables.records import Capture
from lentigo_cloud.worker.queue import TaskQueue
from lentigo_lab.stack.servers import free_port
from lentigo_shared import doctor
from lentigo_shared.errors import LentigoError
from lentigo_shared.messages import Health
from tests.support.bundles import damage
from tests.support.gateway import gateway
from tests.support.records import add_capture, add_device


def fault(home, name):
    found = doctor.examine(checks_of(home.path), [name])[name]
    assert found.state == "fault", found
    return f"{found.detail} {found.fix}"


def test_a_stopped_cloud_names_the_parts_to_start(sqlite_home, monkeypatch):
    monkeypatch.setattr(doctor, "PATIENCE_SECONDS", 0.2)
    done = CliRunner().invoke(app, ["doctor", "--json", "--home", str(sqlite_home.path)])
    checks = json.loads(done.stdout)["checks"]
    fixes = {name: each["fix"].split("`")[1] for name, each in checks.items() if each["fix"]}
    assert fixes == {
        "broker": "lentigo-cloud broker",
        "workers": "lentigo-cloud worker",
        "api": "lentigo-cloud api",
    }
    assert (done.exit_code, checks["ingest"]["state"]) == (1, "not checked")


def test_a_broker_without_ingest(tmp_path, monkeypatch):
    with gateway(tmp_path, "mosquitto") as cloud:
        checks = checks_of(cloud.home.path)
        assert checks["broker"].run() == "It answers (mosquitto)."
        monkeypatch.setattr(doctor, "PATIENCE_SECONDS", 1)
        with pytest.raises(doctor.FaultError) as raised:
            checks["ingest"].run()
    assert "`lentigo-cloud ingest`" in raised.value.fix


def test_a_home_that_is_missing_open_or_nearly_full(sqlite_home, tmp_path, monkeypatch):
    assert "lentigo-cloud init" in fault(SimpleNamespace(path=tmp_path / "none"), "home")
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=5e7))
    assert "Only 50 MB are free" in fault(sqlite_home, "disk")
    sqlite_home.path.chmod(0o750)
    assert f"chmod 700 {sqlite_home.path}" in fault(sqlite_home, "home")


@pytest.mark.parametrize(
    ("setting", "name", "told"),
    [
        ("wokers = 2", "settings", "wokers: no such setting"),
        ('database_url = "postgresql://127.0.0.1:{port}/x"', "database", "Start PostgreSQL"),
        ('queue_url = "redis://127.0.0.1:{port}"', "queue", "Start Redis"),
        ('journal_folder = "not/mounted"', "journal", "Mount its disk"),
    ],
)
def test_a_wrong_setting_or_a_server_that_is_away(sqlite_home, setting, name, told):
    (sqlite_home.path / "settings.toml").write_text(setting.format(port=free_port()))
    assert told in fault(sqlite_home, name)


def test_damaged_files(sqlite_home):
    damage(next(sqlite_home.bundles.glob("*/extractor.tflite")))
    assert "model add" in fault(sqlite_home, "model")
    (sqlite_home.keys / "authority.pem").write_text("")
    assert "authority.pem is missing or damaged" in fault(sqlite_home, "certificates")


@pytest.mark.parametrize("where", [0, 0.5])
def test_a_damaged_database(sqlite_home, where):
    sqlite_home.database.engine.dispose()
    with sqlite_home.sqlite_path.open("r+b") as file:
        file.seek(int(where * sqlite_home.sqlite_path.stat().st_size))
        file.write(b"damaged" * 2000)
    assert "restore a backup" in fault(sqlite_home, "database")


@pytest.mark.parametrize(
    ("heard_in", "told"), [(0, "60 minutes from the clocks of most"), (3600, "has gone back")]
)
def test_a_wrong_clock(sqlite_home, heard_in, told):
    for _ in range(3):
        add_device(sqlite_home)
    health = Health(now().timestamp() + 3600, 0, "1", "1", 10**10)
    heard = {"heard_at": now() + timedelta(seconds=heard_in), "online": True, "health": health}
    with sqlite_home.database.write() as session:
        session.execute(update(Device).values(public_key=b"key", **heard))
    assert told in fault(sqlite_home, "clock")


def test_a_capture_that_waits_although_tasks_are_taken(sqlite_home, monkeypatch):
    monkeypatch.setattr(TaskQueue, "length", lambda _: 0)
    add_capture(sqlite_home, triage=None)
    with sqlite_home.database.write() as session:
        session.execute(update(Capture).values(received_at=now() - timedelta(minutes=9)))
    assert "no result for 9 minutes" in fault(sqlite_home, "workers")


def test_an_unknown_check_is_told_with_the_known_ones(sqlite_home):
    with pytest.raises(LentigoError, match=r"No check is named brokr.+home, disk"):
        doctor.examine(checks_of(sqlite_home.path), ["brokr"])
