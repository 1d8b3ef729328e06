"""Who can reach the station, and its life inside the agent."""

import http.client

import httpx
import pytest

from lentigo_edge import station
from lentigo_edge.device import Intake
from lentigo_edge.outbox.entries import State
from lentigo_edge.settings import Settings
from lentigo_edge.vision.photo import MAX_BYTES
from lentigo_lab.stack.local import new_device
from lentigo_shared.children import Child, python_command, stop_all
from lentigo_shared.errors import LentigoError
from lentigo_shared.ports import is_listening
from tests.support.stack import eventually

FROM_ELSEWHERE = [
    {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"},
    # Another port of this machine.
    {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "document"},
    {"Origin": "http://127.0.0.1:1"},
    {"Origin": "null"},
]


def test_another_site_can_link_to_the_station_but_neither_act_nor_embed(desk, photo):
    capture = desk.device.capture(photo, Intake(patient="P1")).capture
    for headers in FROM_ELSEWHERE:
        assert (
            desk.http.post(f"/captures/{capture.id}/withdraw", headers=headers).status_code == 403
        )
    assert desk.device.entry(capture.id).state is State.WAITING
    embedded = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "image"}
    for address in ("/camera.jpg", f"/captures/{capture.id}/picture.jpg"):
        assert desk.http.get(address, headers=embedded).status_code == 403
    page = desk.http.get("/day", headers=FROM_ELSEWHERE[0]).raise_for_status()
    assert "frame-ancestors 'none'" in page.headers["Content-Security-Policy"]
    assert page.headers["Cache-Control"] == "no-store"


def test_a_name_that_was_pointed_at_loopback_gets_nothing(desk):
    for host in ("rebound.invalid", "127.0.0.1.invalid", "localhost.invalid:8751", ""):
        answer = desk.http.get("/day", headers={"Host": host, "Sec-Fetch-Site": "same-origin"})
        assert (answer.status_code, "Today" in answer.text) == (400, False)
    assert desk.http.get("/day", headers={"Host": "localhost:8751"}).status_code == 200


def test_a_body_past_the_limit_is_refused_before_it_is_sent(desk):
    connection = http.client.HTTPConnection("127.0.0.1", httpx.URL(desk.url).port, timeout=90)
    connection.request("POST", "/", headers={"Content-Length": str(2 * MAX_BYTES)})
    assert connection.getresponse().read() == b"The photo's file is larger than 200 MB."
    connection.close()
    assert desk.http.post("/", content=iter([b"patient=P1"])).status_code == 411


def test_a_port_in_use_names_the_setting(desk):
    second = station.serving(desk.device, desk.uplink)
    with pytest.raises(LentigoError, match=r"127\.0\.0\.1.*change station_port"), second:
        pass


def test_the_agent_serves_the_station_and_logs_no_patient(cloud, tmp_path):
    home = new_device(cloud, tmp_path / "device", name="Treatment room")
    port, log = Settings.load(home).station_port, tmp_path / "log"
    agent = Child("agent", python_command("lentigo_edge", "run", "--home", home), log=log)
    agent.start()
    try:
        eventually(lambda: is_listening("127.0.0.1", port))
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=90, trust_env=False) as web:
            page = web.post("/", data={"patient": "Private-1"}, follow_redirects=True)
        assert "Private-1" in page.text
        assert "Private-1" not in str(page.url)
        agent.ask_to_stop()
        eventually(lambda: not agent.running)
    finally:
        stop_all([agent])
    assert f"The station is at http://127.0.0.1:{port}/" in log.read_text()
    assert "Private-1" not in log.read_text()
    assert '"level": "error"' not in log.read_text()
