"""Webhooks, against a receiver on loopback that checks signatures with the reference library."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import standardwebhooks
from sqlalchemy import delete, select

from lentigo_cloud.home import Home
from lentigo_cloud.store.tables.base import now
from lentigo_cloud.store.tables.fleet import Clinic
from lentigo_cloud.store.tables.webhooks import Notice, Webhook
from lentigo_cloud.webhooks import calls, delivery
from lentigo_cloud.webhooks.delivery import notify
from lentigo_cloud.worker.upkeep import JOBS
from lentigo_shared.errors import LentigoError, UnavailableError
from tests.support.practice import Practice
from tests.support.web import run_cloud


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        self.server.calls.append((dict(self.headers), body))
        if status := self.server.answer(body):
            self.send_response(status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

    def log_message(self, *_): ...


class Receiver(ThreadingHTTPServer):
    def __init__(self, clinic):
        super().__init__(("127.0.0.1", 0), Handler)
        self.clinic, self.calls, self.answer = clinic, [], lambda _: 204

    def command(self, *arguments):
        with self.clinic.home.database.read() as session:
            name = session.get(Clinic, self.clinic.id).name
        return run_cloud(self.clinic.home, "webhook", *arguments, "--clinic", name).stdout

    def subscribe(self):
        url = f"http://127.0.0.1:{self.server_port}/hook"
        self.verifier = standardwebhooks.Webhook(self.command("add", url).strip())

    @property
    def state(self):
        return json.loads(self.command("list", "--json"))["items"][0]

    @property
    def events(self):
        return [self.verifier.verify(body, headers) for headers, body in self.calls]

    @property
    def told(self):
        return [event["data"]["capture_id"] for event in self.events]


@pytest.fixture
def receiver(any_clinic):
    with Receiver(any_clinic) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()
    with any_clinic.home.database.write() as session:
        session.execute(delete(Webhook))


def let_pass(home, time):
    with home.database.write() as session:
        for notice in session.scalars(select(Notice).where(Notice.due_at.is_not(None))):
            notice.due_at -= time


def test_each_urgent_result_is_told_once_signed_and_without_patient_data(any_clinic, receiver):
    home = any_clinic.home
    any_clinic.photo("urgent")
    receiver.subscribe()
    urgent, raised = any_clinic.photo("urgent", patient="MRN-4711"), any_clinic.photo("review")
    Practice(any_clinic.app).photo("urgent")
    any_clinic.post(any_clinic.photo("urgent"), "withdrawal", reason="Slip")
    with ThreadPoolExecutor(3) as workers:
        list(workers.map(notify, [home] * 3))

    (event,) = receiver.events
    assert event.pop("timestamp")
    url = f"{home.settings.api_url}/cases/{urgent.uid}"
    assert event == {"type": "result.urgent", "data": {"capture_id": str(urgent.uid), "url": url}}
    headers, body = receiver.calls[0]
    with pytest.raises(standardwebhooks.WebhookVerificationError):
        receiver.verifier.verify(body.replace(b"urgent", b"benign"), headers)

    any_clinic.rescore(urgent, "urgent")
    any_clinic.rescore(raised, "urgent")
    notify(home)
    assert receiver.told == [str(urgent.uid), str(raised.uid)]
    assert notify in dict(JOBS)


def test_a_failed_call_is_repeated_until_it_is_taken(any_clinic, receiver, monkeypatch):
    home, release = any_clinic.home, threading.Event()
    receiver.subscribe()
    photo = any_clinic.photo("urgent")
    for answer, cause in (500, "HTTP 500"), (307, "HTTP 307"), (None, "RemoteProtocolError"):
        receiver.answer = lambda _, answer=answer: answer
        started = now()
        notify(home)
        assert cause in receiver.state["failure"]
        with home.database.read() as session:
            notice = session.scalars(select(Notice)).one()
        assert notice.due_at >= started + timedelta(seconds=2**notice.attempts)
        let_pass(home, delivery.LONGEST_WAIT)
    assert len(receiver.calls) == 3

    receiver.answer = lambda _: release.wait() and None
    with monkeypatch.context() as patch:
        patch.setattr(calls, "TIMEOUT_SECONDS", 0.2)
        notify(home)
    release.set()
    assert "no answer within" in receiver.state["failure"]

    let_pass(home, delivery.LONGEST_WAIT)
    receiver.answer = lambda _: 200
    notify(restarted := Home.open(home.path))
    restarted.database.engine.dispose()
    assert set(receiver.told) == {str(photo.uid)}
    assert len({(headers["webhook-id"], body) for headers, body in receiver.calls}) == 1
    assert [receiver.state[name] for name in ("delivered", "waiting", "failure")] == [1, 0, None]


def test_neither_a_dead_worker_nor_a_refused_event_holds_up_the_rest(
    any_clinic, receiver, monkeypatch
):
    home = any_clinic.home
    receiver.subscribe()
    first = any_clinic.photo("urgent")
    with monkeypatch.context() as patch:
        patch.setattr(delivery, "call", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            notify(home)
    let_pass(home, delivery.LEASE)
    second = any_clinic.photo("urgent")
    receiver.answer = lambda body: 400 if str(first.uid).encode() in body else 200
    notify(home)
    notify(home)
    assert receiver.told[:2] == [str(first.uid), str(second.uid)]

    any_clinic.api.delete("/api/v1/patients/P-1")
    assert receiver.state["waiting"] == 0


def test_the_operator_can_try_and_remove_a_webhook(any_clinic, receiver):
    receiver.subscribe()
    number = receiver.state["id"]
    assert "took the event" in receiver.command("test", number)
    receiver.answer = lambda _: 401
    with pytest.raises(UnavailableError, match="HTTP 401"):
        receiver.command("test", number)
    receiver.command("remove", number)
    any_clinic.photo("urgent")
    notify(any_clinic.home)
    assert [event["type"] for event in receiver.events] == ["test", "test"]


def test_an_address_that_is_unsafe_or_incomplete_is_refused(sqlite_home):
    for url, cause in [
        ("http://records.example/hook", "needs https"),
        ("records.example/hook", "whole address"),
        ("https://name:word@records.example/", "password"),
        ("https://records.example:99999/", "port"),
        ("https://records.example/\nHost: x", "no address"),
    ]:
        with pytest.raises(LentigoError, match=cause):
            run_cloud(sqlite_home, "webhook", "add", url)
