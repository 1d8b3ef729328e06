"""What the web application refuses, and how it behaves under a crowd and on a network."""

import asyncio
import socket
import ssl
import threading
from dataclasses import replace

import httpx
import pytest
import uvicorn

from lentigo_cloud.pki.authority import trust_file
from lentigo_cloud.web import server
from lentigo_cloud.web.limits import MAX_BODY_BYTES
from tests.support.browser import serving
from tests.support.stack import eventually
from tests.support.web import add_person

JSON = {"Content-Type": "application/json"}
FORM = {"Content-Type": "application/x-www-form-urlencoded"}


@pytest.mark.parametrize(("path", "headers"), [("/api/v1/tokens", JSON), ("/sign-in", FORM)])
def test_a_large_body_is_refused_with_or_without_a_stated_length(clinic, path, headers):
    body = b"x" * (MAX_BODY_BYTES + 1)
    for content in body, iter([body]):
        answer = clinic.api.post(path, content=content, headers=headers)
        assert (answer.status_code, "at most 262,144 bytes" in answer.text) == (413, True)


@pytest.mark.parametrize("depth", [17, 900, 100_000])
def test_deep_nesting_is_refused_by_name(clinic, depth):
    answer = clinic.api.post("/api/v1/tokens", content="[" * depth + "]" * depth, headers=JSON)
    assert (answer.status_code, "at most 16 levels" in answer.text) == (422, True)


def test_what_a_database_cannot_hold_is_refused(any_clinic):
    api, huge = any_clinic.api, 10**30
    answers = [
        api.get("/api/v1/patients/a%00b/results"),
        api.get("/api/v1/patients?q=%00"),
        api.get("/fhir/Device/%00"),
        api.post("/sign-in", content="login=%00", headers=FORM),
        api.post("/api/v1/users", content=r'{"login": "a", "name": "\ud800"}', headers=JSON),
        api.post("/api/v1/users", content=b'{"login": "\xff"}', headers=JSON),
        api.post("/api/v1/users", content='{"login": ' + "9" * 9999 + "}", headers=JSON),
        api.patch(
            "/api/v1/users/a",
            content=r'{"role": "\u0000"}',
            headers={"Content-Type": "application/json; x=form"},
        ),
        api.delete(f"/api/v1/tokens/{huge}"),
        api.get(f"/api/v1/audit?after={huge}"),
        api.get(f"/patients/{huge}"),
        api.get("/fhir/Patient?_after=OTk5OTk5OTk5OTk5OTk5OTk5OTk5OTk5"),
    ]
    assert [answer.url for answer in answers if answer.status_code not in (400, 422)] == []
    assert api.get(f"/fhir/Patient/{huge}-000000000000").status_code == 404
    assert api.get("/api/v1/exports/results.csv?since=0001-01-01&until=9999-12-31").is_success


def test_a_foreign_host_name_is_refused_and_answers_are_never_cached(clinic):
    assert clinic.api.get("/api/v1/patients", headers={"Host": "other.example"}).status_code == 400
    headers = clinic.api.get("/patients").headers
    assert headers["cache-control"] == "no-store"
    assert "frame-ancestors 'none'" in headers["content-security-policy"]


def test_a_crowd_waits_its_turn_and_nobody_is_turned_away(clinic):
    """More requests at once than there are threads or connections."""
    photo = clinic.photo()

    async def crowd(url):
        options = {"timeout": 120, "limits": httpx.Limits(max_connections=None)}
        async with httpx.AsyncClient(base_url=url, headers=clinic.api.headers, **options) as api:
            reads = [api.get(f"/api/v1/captures/{photo.uid}") for _ in range(60)]
            writes = [api.post("/api/v1/tokens", json={"name": "One of many"}) for _ in range(60)]
            return await asyncio.gather(*writes, *reads)

    with serving(clinic.app) as url:
        assert {answer.status_code for answer in asyncio.run(crowd(url))} == {200, 201}


def test_off_loopback_there_is_only_tls(sqlite_home, monkeypatch):
    settings = sqlite_home.settings.model_copy(update={"listen": "0.0.0.0"})
    home, servers, real = replace(sqlite_home, settings=settings), [], uvicorn.Server
    user = add_person(home, password="a long password")
    # The server believes that it is on a network, but only this machine can reach it.
    monkeypatch.setattr(
        server, "listen", lambda _, port, **__: socket.create_server(("127.0.0.1", port))
    )
    monkeypatch.setattr(
        uvicorn, "Server", lambda config: servers.append(real(config)) or servers[0]
    )
    monkeypatch.setattr("signal.signal", lambda *_: None)
    thread = threading.Thread(target=server.serve, args=[home])
    thread.start()
    try:
        eventually(lambda: servers and servers[0].started)
        with pytest.raises(httpx.TransportError):
            httpx.get(f"http://127.0.0.1:{settings.api_port}/sign-in")
        answer = httpx.post(
            f"{settings.api_url}/sign-in",
            data={"login": user.login, "password": "a long password"},
            verify=ssl.create_default_context(cafile=trust_file(home)),
            timeout=60,
        )
    finally:
        servers[0].should_exit = True
        thread.join()
    assert answer.url.scheme == "https"
    assert ["Secure" in cookie for cookie in answer.headers.get_list("set-cookie")] == [True, True]
