"""Enrolment, renewal and revocation, against a running API and each broker."""

import json
import os
import socket
import ssl
import subprocess
from contextlib import contextmanager
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import httpx
import pytest

from lentigo_cloud.store.tables.base import now
from lentigo_edge import identity as renewal
from lentigo_edge.enrolment import enrol
from lentigo_edge.identity import Identity
from lentigo_edge.settings import Settings
from lentigo_lab.stack.servers import free_port
from lentigo_shared import link as links
from lentigo_shared.enrolment import AUTHORITY_PATH
from lentigo_shared.errors import DeniedError, UnavailableError
from lentigo_shared.link import Link
from lentigo_shared.topics import down
from tests.support.gateway import BROKERS, Gateway, as_it_is, gateway, new_home
from tests.support.mqtt import REFUSED, Client
from tests.support.stack import eventually, run


@pytest.fixture(scope="module", params=BROKERS)
def cloud(request, tmp_path_factory):
    with gateway(tmp_path_factory.mktemp("life"), request.param, api=True) as started:
        yield started


@contextmanager
def linked(identity):
    link = Link(
        identity.endpoint, subscription=down(identity.device), on_failure=identity.hear_of_failure
    )
    link.start()
    try:
        yield link
    finally:
        link.stop()


def test_enrol_leaves_private_files_that_open_the_broker(cloud, tmp_path):
    home, url = tmp_path / "edge", cloud.home.settings.api_url
    done = run(
        "edge",
        "enrol",
        "--dermatoscope",
        "--home",
        home,
        input=f"{url}\n{cloud.code().lower()}\n",
        umask=0,
    )
    assert "Enrolled as" in done.stdout, done.stderr
    modes = {path.name: path.stat().st_mode & 0o777 for path in [home, *home.iterdir()]}
    assert modes == {"edge": 0o700, "identity.pem": 0o600, "settings.toml": 0o600}
    assert Settings.load(home).dermatoscope
    with Client(Identity.load(home).endpoint()) as device:
        assert device.is_connected()


def test_no_private_key_is_sent_and_a_lost_answer_wastes_no_code(cloud, tmp_path, monkeypatch):
    url, code, sent, send = cloud.home.settings.api_url, cloud.code(), [], httpx.Client.send

    def losing_the_first_grant(client, request, **options):
        sent.append(request.content)
        response = send(client, request, **options)
        if len(sent) == 2:
            raise httpx.ReadError("the link broke")
        return response

    monkeypatch.setattr(httpx.Client, "send", losing_the_first_grant)
    with pytest.raises(UnavailableError, match="the link broke"):
        enrol(tmp_path, url=url, code=code)
    Client(enrol(tmp_path, url=url, code=code).endpoint()).close()
    assert [(b"PUBLIC KEY" in body, b"PRIVATE" in body) for body in sent[1::2]] == [(1, 0), (1, 0)]


def test_a_cloud_that_did_not_give_the_code_never_sees_it(cloud, tmp_path):
    code = Gateway(new_home(tmp_path / "right"), {}).code()
    log = cloud.home.path.parent / "log"
    before = log.read_text()
    with pytest.raises(DeniedError, match="not the cloud that gave it"):
        enrol(tmp_path / "edge", url=cloud.home.settings.api_url, code=code)
    eventually(lambda: log.read_text().count(AUTHORITY_PATH) > before.count(AUTHORITY_PATH))
    assert log.read_text().count("POST") == before.count("POST")
    assert not (tmp_path / "edge").exists()


@pytest.mark.parametrize(("days_ago", "renewed"), [(20, False), (40, True), (400, True)])
def test_a_certificate_renews_by_itself_even_long_after_it_expired(cloud, days_ago, renewed):
    device = cloud.device(days_ago=days_ago)
    with linked(device) as link:
        eventually(lambda: link.connected)
    kept = Identity.load(device.credentials.home)
    assert (kept.expires_at > now() + timedelta(days=89)) == renewed
    assert kept.device == device.device


def test_it_renews_even_if_the_devices_clock_stood_still_while_it_was_off(cloud, monkeypatch):
    monkeypatch.setattr(renewal, "RENEW_AT_AGE", timedelta.max)
    device = cloud.device(days_ago=200)
    with linked(device) as link:
        eventually(lambda: link.connected)
    assert device.expires_at > now()


def test_a_revoked_device_gets_no_renewal_and_says_why(cloud):
    device = cloud.device()
    before = device.credentials.certificate
    with linked(device) as link:
        eventually(lambda: link.connected)
        cloud.revoke(device)
        eventually(lambda: "This device is revoked" in (link.fault or ""))
    assert Identity.load(device.credentials.home).credentials.certificate == before


def test_a_broker_out_of_reach_brings_a_renewal_only_after_many_attempts(cloud, monkeypatch):
    monkeypatch.setattr(links, "LONGEST_PAUSE_SECONDS", 0.001)
    monkeypatch.setattr(renewal, "PATIENCE", [20])
    device, ports = cloud.device(), []
    former = replace(device.credentials.grant, broker_port=free_port())
    device.credentials = replace(device.credentials, grant=former)

    def noted(endpoint=device.endpoint):
        ports.append((found := endpoint()).port)
        return found

    monkeypatch.setattr(device, "endpoint", noted)
    with linked(device) as link:
        eventually(lambda: link.connected)
    assert ports.count(former.broker_port) == 20


def test_a_renewal_that_fails_leaves_the_present_certificate_serving(cloud):
    device = cloud.device(days_ago=40)
    with socket.create_server(("127.0.0.1", 0)) as gone:
        url = f"http://127.0.0.1:{gone.getsockname()[1]}"
    device.credentials = replace(device.credentials, url=url)
    with Client(device.endpoint()) as client:
        assert client.is_connected()


def test_the_example_in_the_manual_enrols_and_renews(cloud, tmp_path):
    manual = (Path(__file__).parents[2] / "docs/enrolment.md").read_text()
    script = manual.partition("```sh")[2].partition("```")[0]
    given = {"URL": cloud.home.settings.api_url, "CODE": cloud.code(), "PATH": os.environ["PATH"]}
    subprocess.run(["sh", "-ec", script], cwd=tmp_path, env=given, check=True)
    first, second = (json.loads((tmp_path / f"{n}.json").read_text()) for n in ("grant", "renewed"))
    assert first["device"] == second["device"]
    assert first["certificate"] != second["certificate"]


def test_only_loopback_goes_without_tls_and_the_broker_takes_no_old_version(cloud):
    settings = cloud.home.settings
    plain = f"http://127.0.0.1:{settings.api_port}{AUTHORITY_PATH}"
    if settings.on_loopback:
        # A device that knows the cloud by a former name must be able to learn the new one.
        answer = httpx.get(plain, headers={"Host": "former.example.org"}, trust_env=False)
        assert answer.text.startswith("-----BEGIN CERTIFICATE-----")
        assert "PRIVATE" not in answer.text
    else:
        with pytest.raises(httpx.TransportError):
            httpx.get(plain, trust_env=False)
    old = as_it_is(cloud.device())
    old.tls.maximum_version = ssl.TLSVersion.TLSv1_2
    with pytest.raises(REFUSED):
        Client(old)
