"""The compose file's own commands, environment and health checks, run without containers."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest
import yaml

from lentigo_lab.stack.servers import free_port, program
from lentigo_lab.synthetic import synthetic_photo
from lentigo_shared.children import Child, python_command, stop_all
from lentigo_shared.ports import is_listening
from tests.support.stack import eventually, run

DEPLOY = Path(__file__).parents[2] / "deploy"


class Project:
    """Volumes are folders, the name `broker` is localhost, and the image is this machine."""

    def __init__(self, root):
        self.root = root
        self.variables = {
            "LENTIGO_HOST": "localhost",
            "LENTIGO_API_PORT": str(free_port()),
            "LENTIGO_MQTT_PORT": str(free_port()),
        }
        text = (DEPLOY / "compose.yaml").read_text().replace("/srv/lentigo", str(root))
        text = re.sub(r"\$\{(\w+):[-?]([^}]*)}", lambda m: self.variables.get(m[1], m[2]), text)
        compose = yaml.safe_load(text.replace("$$", "$"))
        self.services = compose["services"]
        scripts = shutil.copytree(DEPLOY / "container", root / "bin")
        postgresql = program("initdb", "postgresql").resolve().parent
        self.image = {
            "PATH": f"{scripts}:{postgresql}:{os.environ['PATH']}",
            "VIRTUAL_ENV": sys.prefix,
            "LANG": "C.UTF-8",
            "LENTIGO_CLOUD_BROKER_HOST": "localhost",
            "LENTIGO_CLOUD_INTERNAL_MQTT_PORT": str(free_port()),
        }
        # PostgreSQL refuses to run as root.
        self.server_user = "nobody" if os.geteuid() == 0 else None
        root.chmod(0o755)
        for volume in compose["volumes"]:
            (root / volume).mkdir(mode=0o700)
            if self.server_user and volume in ("database", "sockets"):
                shutil.chown(root / volume, self.server_user)

    def environment(self, name):
        given = self.services[name]["environment"]
        return {key: str(value) for key, value in given.items()} | self.image

    def start(self, name):
        service = self.services[name]
        child = Child(
            name,
            service["command"],
            log=self.root / "log",
            environment=self.environment(name),
            user=self.server_user if "network_mode" in service else None,
            stop_signal=signal.Signals[service.get("stop_signal", "SIGTERM")],
        )
        child.start()
        return child

    def execute(self, name, *command):
        options = {"env": self.environment(name), "cwd": self.root, "timeout": 600}
        return subprocess.run(command, capture_output=True, text=True, **options)

    def health(self, name):
        kind, *command = self.services[name]["healthcheck"]["test"]
        return self.execute(name, *(["sh", "-c"] if kind == "CMD-SHELL" else []), *command)


@pytest.fixture(scope="module")
def project():
    # Not pytest's folder: a socket's path must be short, and PostgreSQL's user must reach it.
    with tempfile.TemporaryDirectory(prefix="lentigo-") as name, ExitStack() as stack:
        project = Project(Path(name))
        stack.callback(stop_all, [project.start("postgresql"), project.start("redis")])
        eventually(lambda: not any(project.health(n).returncode for n in ("postgresql", "redis")))
        project.first_start = project.execute("init", *project.services["init"]["command"])
        assert project.first_start.returncode == 0, project.first_start.stderr
        stack.callback(stop_all, [project.start(n) for n in ("broker", "ingest", "worker", "api")])
        for port in ("LENTIGO_API_PORT", "LENTIGO_MQTT_PORT"):
            eventually(lambda port=port: is_listening("127.0.0.1", int(project.variables[port])))
        yield project


def test_no_service_is_root_and_only_the_two_tls_ports_are_published(project):
    services = project.services
    assert {service["user"] for service in services.values()} == {"10001:10001"}
    assert [name for name in services if "ports" in services[name]] == ["broker", "api"]
    assert [name for name in services if "healthcheck" not in services[name]] == ["init"]
    made = re.search(r"install -d .* -m 700 (.*)", (DEPLOY / "Dockerfile").read_text())[1].split()
    for service in services.values():
        for name, target in (volume.split(":") for volume in service["volumes"]):
            assert name in made
            assert target == str(project.root / name)


def test_the_first_start_makes_the_secrets_and_the_servers_ask_for_them(project):
    assert "with the password" in project.first_start.stdout
    sockets = project.root / "sockets"
    assert len({path.read_text() for path in sockets.glob("*.password")}) == 2
    redis = project.execute("redis", "redis-cli", "-s", sockets / "redis.sock", "ping")
    assert "NOAUTH" in redis.stdout
    psql = project.execute("postgresql", "psql", "-w", "-h", sockets, "-U", "lentigo", "-c", "")
    assert "no password supplied" in psql.stderr


def test_a_device_gets_a_result_and_every_check_passes(project, tmp_path):
    added = project.execute("api", "lentigo-cloud", "device", "add", "Room 1", "--json")
    invitation, home = json.loads(added.stdout), ["--home", tmp_path / "edge"]
    assert invitation["url"].startswith("https://localhost:")
    enrolled = run("edge", "enrol", "--url", invitation["url"], "--code", invitation["code"], *home)
    assert enrolled.returncode == 0, enrolled.stderr
    device = os.environ | {
        "LENTIGO_EDGE_CAMERA": "none",
        "LENTIGO_EDGE_STATION_PORT": str(station := free_port()),
    }
    agent = Child("agent", python_command("lentigo_edge", "run", *home), environment=device)
    (photo := tmp_path / "lesion.jpg").write_bytes(synthetic_photo(1))
    agent.start()
    try:
        eventually(lambda: is_listening("127.0.0.1", station))
        taken = run("edge", "capture", photo, "--patient", "7", "--wait", "120", "--json", *home)
        assert json.loads(taken.stdout)["triage"] in ("review", "urgent")
        checked = run("edge", "doctor", *home, env=device)
        assert checked.returncode == 0, checked.stdout
    finally:
        stop_all([agent])

    asked = set()
    for name in ("broker", "ingest", "worker", "api"):
        _, command, verb, *checks = project.services[name]["healthcheck"]["test"]
        asked |= set(checks)
    # One run of all checks, which costs a quarter of one run for each service.
    checked = json.loads(project.execute("api", command, verb, "--json").stdout)
    assert checked["healthy"], checked
    assert asked <= checked["checks"].keys()
    kept = [*(project.root / "home").rglob("*"), *(tmp_path / "edge").rglob("*")]
    assert [path for path in kept if path.stat().st_mode & 0o077] == []
