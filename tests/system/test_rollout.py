"""A change of model on Mosquitto, Redis and PostgreSQL, with a real agent. Then all is stopped."""

import json
import socket
import threading
from contextlib import contextmanager, suppress
from dataclasses import replace

import httpx
import pytest
from sqlalchemy import select
from typer.testing import CliRunner

from lentigo_cloud.cli import app
from lentigo_cloud.store.tables.records import Capture, Result
from lentigo_edge.device import Device, Intake
from lentigo_edge.uplink import Uplink
from lentigo_lab.synthetic import synthetic_photo
from lentigo_shared.bundle import EXTRACTOR, Bundle
from lentigo_shared.children import Child, python_command, stop_all
from tests.support.bundles import ALL_URGENT, damage, derive
from tests.support.stack import eventually, running
from tests.support.web import with_token

PATIENT = "Zelda-77"
HEADERS = 10_000
"""More than the bytes of an update that are not the extractor's."""


class Line:
    """A relay to the API that counts what comes down, and stalls at `limit` bytes."""

    def __init__(self, listener, api_port):
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        self.carried, self.limit = 0, None
        threading.Thread(target=self._accept, args=(listener, api_port), daemon=True).start()

    def _accept(self, listener, api_port):
        with suppress(OSError):
            while True:
                near, far = listener.accept()[0], socket.create_connection(("127.0.0.1", api_port))
                for ends in ((near, far, False), (far, near, True)):
                    threading.Thread(target=self._carry, args=ends, daemon=True).start()

    def _carry(self, source, sink, down):
        with source, suppress(OSError):
            while data := source.recv(65536):
                if down and self.limit and self.carried >= self.limit:
                    return
                self.carried += down * len(data)
                sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)


@pytest.fixture(scope="module")
def stack(tmp_path_factory, postgresql):
    with running(tmp_path_factory.mktemp("stack"), postgresql) as started:
        yield started


@pytest.fixture
def line(stack):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield Line(listener, stack.home.settings.api_port)
        listener.shutdown(socket.SHUT_RDWR)


@contextmanager
def agent_of(device):
    log = device.home / "log"
    agent = Child("agent", python_command("lentigo_edge", "run", "--home", device.home), log=log)
    try:
        agent.start()
        yield agent
    finally:
        stop_all([agent])
        print(log.read_text())


def model(stack, *arguments):
    words = ["model", *map(str, arguments), "--home", str(stack.home.path), "--json"]
    return json.loads(CliRunner().invoke(app, words, catch_exceptions=False).stdout)


def progress(stack, version):
    return next(each for each in model(stack, "list")["items"] if each["version"] == version)


def photograph(device):
    """As `lentigo-edge capture` does, with the bundle that the disk names."""
    return Device.open(device.home).capture(synthetic_photo(0), Intake(patient=PATIENT)).capture


def scored_by(stack, capture):
    query = select(Result.model).join(Capture, Capture.result_id == Result.id)

    def look():
        with stack.home.database.read() as session:
            return session.scalar(query.where(Capture.uid == capture.id))

    return eventually(look)


def test_a_rollout_outlasts_a_corrupt_bundle_and_a_power_cut_and_rolls_back(stack, line, tmp_path):
    bundle = derive(tmp_path / "bundle", thresholds=ALL_URGENT, extractor_tail=bytes(16))
    old, new = Bundle.open().manifest.version, model(stack, "add", bundle.path)["version"]
    size, first, away = bundle.file(EXTRACTOR).stat().st_size, stack.device(), stack.device()
    replace(first.identity.credentials, url=line.url).write()
    fleet = with_token(stack.home)

    def status():
        return fleet.get(f"/api/v1/devices/{first.identity.device}").json()

    model(stack, "rollout", new, "--device", first.identity.name)
    damage(stack.home.bundles / new / EXTRACTOR)
    with agent_of(first) as agent:
        eventually(lambda: status()["concerns"].get("update_failed"))
        assert "arrived damaged" in progress(stack, new)["failures"][first.identity.device]
        assert scored_by(stack, photograph(first)) == status()["model"] == old

        agent.kill()
        model(stack, "add", bundle.path)
        part = first.home / "models" / new / f"{EXTRACTOR}.part"
        part.unlink(missing_ok=True)
        line.carried, line.limit = 0, size // 2
        agent.start()
        eventually(lambda: part.exists() and part.stat().st_size > size // 2 - HEADERS)
        agent.kill()
        made_before, had = photograph(first), part.stat().st_size
        assert had < size

        line.carried, line.limit = 0, None
        agent.start()
        eventually(lambda: status()["model"] == new)
        assert size - had < line.carried < size - had + HEADERS
        assert "update_failed" not in status()["concerns"]
        assert (scored_by(stack, made_before), scored_by(stack, photograph(first))) == (old, new)

        model(stack, "rollout", new, "--all")
        backlog = photograph(away)
        with Uplink(away):
            assert scored_by(stack, backlog) == old

        agent.kill()
        made_before = photograph(first)
        assert model(stack, "rollback")["version"] == old
        agent.start()
        eventually(lambda: status()["model"] == old)
        assert (scored_by(stack, made_before), scored_by(stack, photograph(first))) == (new, old)


def test_each_process_stops_cleanly_and_has_logged_only_json_without_patients(stack):
    device = stack.device()
    with agent_of(device) as agent:
        scored_by(stack, photograph(device))
        token = with_token(stack.home).token
        headers = {"Authorization": f"Bearer {token}"}
        assert httpx.get(
            f"{stack.url}/api/v1/patients/{PATIENT}/results", headers=headers, timeout=60
        ).is_success
        for part in (agent, *stack.supervisor.parts[::-1]):
            part.ask_to_stop()
            eventually(lambda part=part: not part.running)
            assert (part.name, part._process.returncode) == (part.name, 0)

    log = stack.log + (device.home / "log").read_text()
    assert PATIENT.lower() not in log.lower()
    assert [line for line in log.splitlines() if not line.startswith("{")] == []
    entries = [json.loads(line) for line in log.splitlines()]
    assert {entry["part"] for entry in entries} >= {"agent", "ingest", "worker", "api"}
    assert [entry for entry in entries if "error" in entry] == []
