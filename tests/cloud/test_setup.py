import json
import os
import re
from functools import partial

import pytest
from cryptography import x509
from sqlalchemy import select
from typer.testing import CliRunner

from lentigo_cloud.cli import app
from lentigo_cloud.fleet.enrolment import admit
from lentigo_cloud.home import Home
from lentigo_cloud.pki.servers import server_file
from lentigo_cloud.setup import set_up, with_settings
from lentigo_cloud.store.tables.fleet import Model
from lentigo_edge.enrolment import enrol_through
from lentigo_shared.errors import LentigoError
from tests.support.gateway import Gateway
from tests.support.stack import run


def cloud(home, *arguments):
    return CliRunner().invoke(app, [*arguments, "--home", str(home)], catch_exceptions=False).stdout


def secrets_of(home):
    return {path.name: path.read_bytes() for path in (home / "keys").iterdir()}


def test_init_makes_a_home_that_only_its_owner_reads_whatever_the_umask(tmp_path):
    home = tmp_path / "open"
    home.mkdir(mode=0o755)
    assert run("cloud", "init", "--home", home, umask=0).returncode == 0
    paths = [home, *home.rglob("*")]
    assert {"authority.pem", "lentigo.sqlite", "settings.toml"} <= {path.name for path in paths}
    assert [path for path in paths if path.stat().st_mode & 0o077] == []


def test_no_two_homes_share_a_secret_and_a_second_init_changes_none(tmp_path):
    homes = [tmp_path / "one", tmp_path / "two"]
    passwords = {re.search(r"password (\S+)", cloud(home, "init"))[1] for home in homes}
    first, second = map(secrets_of, homes)
    assert len(passwords) == 2
    assert not set(first.values()) & set(second.values())
    assert cloud(homes[0], "init") == f"{homes[0]} is already set up.\n"
    assert secrets_of(homes[0]) == first


def test_devices_and_clinics_by_command(sqlite_home):
    home = sqlite_home.path
    assert "lentigo-edge enrol --url http://127.0.0.1:" in cloud(home, "device", "add", "Room 1")
    cloud(home, "clinic", "add", "Harbour")
    with pytest.raises(LentigoError, match="--clinic: Clinic, Harbour"):
        cloud(home, "device", "add", "Room 1")
    added = json.loads(cloud(home, "device", "add", "Room 1", "--clinic", "harbour", "--json"))
    cloud(home, "device", "revoke", added["id"], "--clinic", "Harbour")
    listed = json.loads(cloud(home, "device", "list", "--json"))["items"]
    assert [(d["clinic"], d["state"]) for d in listed] == [
        ("Clinic", "waiting"),
        ("Harbour", "revoked"),
    ]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"listen": "0.0.0.0"}, "Add --public-host"),
        ({"public_host": "lentigo.example.org"}, "Add --listen"),
        ({"listen": "::", "public_host": "a.example.org", "broker": "embedded"}, "loopback only"),
        ({"public_host": "https://a.example.org"}, "without a scheme"),
        ({"api_port": 8883}, "must all differ"),
        ({"database_url": "postgresql://db.example.org/lentigo"}, "needs TLS"),
        ({"database_url": "postgresql:///lentigo?host=db.example.org"}, "needs TLS"),
        ({"database_url": "postgresql://db.example.org/lentigo?sslmode=require"}, "needs TLS"),
        ({"queue_url": "redis://queue.example.org?ssl_cert_reqs=required"}, "needs TLS"),
        ({"queue_url": "rediss://queue.example.org"}, "needs TLS"),
    ],
)
def test_settings_that_cannot_work_or_would_skip_tls_are_refused(tmp_path, options, cause):
    with pytest.raises(LentigoError, match=cause):
        with_settings(Home.at(tmp_path), **options)


def test_a_cloud_on_a_network_gets_mosquitto_and_https(tmp_path):
    settings = with_settings(
        Home.at(tmp_path),
        listen="0.0.0.0",
        public_host="Lentigo.Example.org",
        database_url="postgresql://db.example.org/lentigo?sslmode=verify-full",
        queue_url="rediss://queue.example.org?ssl_cert_reqs=required",
    ).settings
    assert (settings.broker, settings.api_url) == ("mosquitto", "https://lentigo.example.org:8750")


def test_a_shared_folder_or_another_users_is_not_taken_as_a_home(tmp_path, monkeypatch):
    tmp_path.chmod(0o1777)
    with pytest.raises(LentigoError, match="All users share"):
        set_up(Home.at(tmp_path))
    assert tmp_path.stat().st_mode & 0o7777 == 0o1777
    monkeypatch.setattr(os, "geteuid", lambda: os.getuid() + 1)
    with pytest.raises(LentigoError, match="belongs to another user"):
        set_up(Home.at(tmp_path / "theirs"))


def test_after_rekey_only_the_new_authority_signs_and_a_device_keeps_its_id(sqlite_home):
    home, device = sqlite_home, Gateway(sqlite_home, {}).device()
    before = secrets_of(home.path)
    assert "Aborted" in CliRunner().invoke(app, ["rekey", "--home", str(home.path)], "n").output
    assert secrets_of(home.path) == before
    cloud(home.path, "rekey", "--yes")
    assert [name for name, key in secrets_of(home.path).items() if before[name] == key] == [
        "secret"
    ]
    code = json.loads(cloud(home.path, "device", "code", device.name, "--json"))["code"]
    with home.database.write() as session:
        again = enrol_through(partial(admit, home, session), device.credentials.home, code=code)
        release = session.scalars(select(Model)).one().release
    authority = x509.load_pem_x509_certificate(again.credentials.grant.authority.encode())
    release.verify(authority.public_key())
    shown = x509.load_pem_x509_certificate(server_file(home).read_bytes())
    shown.verify_directly_issued_by(authority)
    assert again.device == device.device
