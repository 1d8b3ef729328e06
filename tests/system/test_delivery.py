"""Devices against a running cloud of each kind, with the faults that MQTT clients are known for."""

import json
import logging
import socket
import tracemalloc
from contextlib import closing, contextmanager
from dataclasses import replace
from itertools import count
from pathlib import Path
from queue import SimpleQueue
from threading import Thread

import pytest
from sqlalchemy import func, select

from lentigo_cloud.ingest.inbox import MAX_WAITING
from lentigo_cloud.model import Classifier
from lentigo_cloud.store.tables.records import Capture
from lentigo_edge.device import Intake
from lentigo_edge.outbox import entries, sending
from lentigo_edge.outbox.entries import State
from lentigo_edge.uplink import Uplink
from lentigo_lab.drill.proxy import Proxy
from lentigo_shared import link as links
from lentigo_shared import topics, wire
from lentigo_shared.bundle import Bundle
from lentigo_shared.findings import Findings
from lentigo_shared.link import Link
from lentigo_shared.messages import Gone
from tests.support.records import capture_message
from tests.support.stack import eventually

on_embedded = pytest.mark.parametrize("stack", ["embedded"], indirect=True, scope="module")


@pytest.fixture(scope="module")
def findings():
    manifest = Bundle.open().manifest
    return Findings(manifest.extractor, b"\1" * manifest.feature_count, 0.01)


@pytest.fixture
def device(stack):
    device = stack.device()
    yield device
    device.outbox.close()


def capture(device, findings):
    return device.keep(findings, b"", Intake(patient="P-1")).capture.id


def await_result(device, capture_id):
    eventually(lambda: device.entry(capture_id).state is State.ANSWERED)


def backlog(device):
    with device.outbox.read() as db:
        return sending.backlog(db, device.identity.clinic).captures


def scored(stack, device):
    with stack.home.database.read() as session:
        its_own = Capture.device_id == device.identity.device
        return session.scalar(select(func.count(Capture.result_id)).where(its_own))


@contextmanager
def connected(endpoint, **options):
    link = Link(endpoint, **options)
    link.start()
    try:
        eventually(lambda: link.connected)
        yield link
    finally:
        link.stop()


def test_a_puback_is_no_receipt_and_a_capture_outlives_the_client_that_sent_it(
    stack, device, findings
):
    stack.part("ingest").kill()
    with Uplink(device) as uplink:
        capture_id = capture(device, findings)
        eventually(lambda: uplink._flights and not uplink.link.busy)
        assert device.entry(capture_id).state is State.WAITING
    stack.part("ingest").start()
    with Uplink(device):
        await_result(device, capture_id)


def test_a_device_that_floods_the_broker_starves_no_other(stack, device, findings):
    noisy, numbers = stack.device(), count()
    topic = topics.up(noisy.identity.device, topics.Kind.GONE)

    def flood_until_answered():
        for _ in range(4 * MAX_WAITING if not link.busy else 0):
            link.publish(topic, wire.encode(Gone()))
        return next(numbers) and device.entry(capture_id).state is State.ANSWERED

    with closing(noisy.outbox), connected(noisy.identity.endpoint) as link, Uplink(device):
        capture_id = capture(device, findings)
        eventually(flood_until_answered)


@on_embedded
def test_5000_captures_drain_in_bounded_memory_and_a_new_one_is_answered_first(
    stack, device, findings
):
    with Uplink(device):
        await_result(device, capture(device, findings))
    with device.outbox.write() as db:
        for number in range(5000):
            old = capture_message(findings=findings, patient=f"P-{number}", sequence=10 + number)
            entries.add(db, device.identity.clinic, old, b"")

    tracemalloc.start()
    with Uplink(device):
        eventually(lambda: backlog(device) < 5000)
        new = capture(device, findings)
        await_result(device, new)
        left = backlog(device)
        eventually(lambda: not backlog(device) and not unanswered(device), seconds=600)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()

    assert left > 0
    assert scored(stack, device) == 5002
    assert peak < 5000 * len(findings.features)


def unanswered(device):
    with device.outbox.read() as db:
        return sending.awaits_results(db, device.identity.clinic)


@on_embedded
def test_a_silent_link_blocks_no_caller_queues_no_more_than_its_bound_and_is_replaced(
    stack, device, monkeypatch
):
    monkeypatch.setattr(links, "MAX_QUEUED", 50)
    monkeypatch.setattr(links, "KEEPALIVE_SECONDS", 3)
    topic = topics.up(device.identity.device, "noise")
    with (
        closing(Proxy(stack.home.settings.mqtt_port)) as proxy,
        connected(lambda: replace(device.identity.endpoint(), port=proxy.port)) as link,
    ):
        assert link._client.socket().getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)
        proxy.stall(3600)
        assert sum(link.publish(topic, b"x") for _ in range(200)) == 50
        eventually(lambda: link.connections > 1)
        assert not link.busy


@on_embedded
def test_a_link_outlives_an_error_in_its_own_threads(stack, device, caplog):
    calls, heard = count(), SimpleQueue()

    def endpoint():
        if next(calls) == 0:
            raise RuntimeError
        return device.identity.endpoint()

    def on_message(topic, payload):
        heard.put(payload)
        raise RuntimeError

    name = device.identity.device
    with connected(endpoint, subscription=topics.down(name), on_message=on_message) as link:
        # Each unusable message earns a refusal, on which the callback fails.
        eventually(lambda: link.publish(topics.up(name, "capture"), b"x") and link.connections > 1)
    assert not heard.empty()
    assert caplog.record_tuples.count((links.__name__, logging.ERROR, "The link failed")) >= 2


def test_the_device_of_the_protocol_document_gets_its_result(stack, device, findings):
    text = (Path(__file__).parents[2] / "docs/protocol.md").read_text()
    exec(text.partition("```python")[2].partition("```")[0], names := {})
    broker, results = device.identity.endpoint(), SimpleQueue()
    sent = {"extractor": findings.extractor, "features": findings.features, "scale": findings.scale}
    arguments = broker.host, broker.port, broker.tls, broker.client_id, "P-7", sent
    Thread(target=lambda: results.put(names["assess"](*arguments)), daemon=True).start()

    [expected] = Classifier(Bundle.open()).assess([findings])
    stored = results.get(timeout=120)["probabilities"]
    assert stored == pytest.approx(expected.probabilities, abs=1e-6)


def test_the_worker_writes_only_json_lines_and_stops_on_request(stack, device, findings):
    with Uplink(device):
        await_result(device, capture(device, findings))
    worker = stack.part("worker")
    worker.ask_to_stop()
    eventually(lambda: not worker.running)
    worker.start()
    assert "worker" in {json.loads(line)["part"] for line in stack.log.splitlines()}
