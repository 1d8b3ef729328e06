"""On either broker, a device is who its certificate says, and reaches only its own topics."""

import ssl
from contextlib import suppress
from dataclasses import replace

import pytest

from lentigo_cloud.broker.access import endpoint, ingest_subscription
from lentigo_cloud.broker.listeners import MAX_PACKET_BYTES
from lentigo_cloud.pki.servers import internal_file, server_file
from lentigo_edge.credentials import FILE_NAME
from lentigo_shared.topics import down, up
from tests.support.gateway import Gateway, as_it_is, new_home
from tests.support.mqtt import REFUSED, Client


@pytest.fixture(scope="module")
def own(cloud):
    return as_it_is(cloud.device())


@pytest.fixture(scope="module")
def other(cloud):
    return as_it_is(cloud.device())


def showing(certificate):
    """A client that has this certificate, or none, and believes any server."""
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    tls.check_hostname, tls.verify_mode = False, ssl.CERT_NONE
    if certificate:
        tls.load_cert_chain(certificate)
    return tls


def test_a_device_and_the_cloud_hear_each_other(cloud, own):
    with cloud.insider(ingest_subscription(cloud.home)) as ingest, Client(own) as device:
        device.subscribe(down(own.client_id))
        device.publish(up(own.client_id, "capture"), b"features")
        assert ingest.receive() == (up(own.client_id, "capture"), b"features")
        ingest.publish(down(own.client_id), b"receipt")
        assert device.receive() == (down(own.client_id), b"receipt")


def test_only_a_certificate_of_the_right_authority_and_kind_opens_a_port(cloud, own, tmp_path):
    foreign = Gateway(new_home(tmp_path / "foreign"), {}).device().credentials.home / FILE_NAME
    ours = cloud.device().credentials.home / FILE_NAME
    internal = endpoint(cloud.home, "ingest")
    for way, right, wrong in [
        (own, ours, internal_file(cloud.home)),
        (internal, internal_file(cloud.home), ours),
    ]:
        Client(replace(way, tls=showing(right))).close()
        for tls in [None, *map(showing, [None, foreign, wrong, server_file(cloud.home)])]:
            with pytest.raises(REFUSED):
                Client(replace(way, tls=tls))


def test_an_expired_certificate_is_refused(cloud):
    with pytest.raises(REFUSED):
        Client(as_it_is(cloud.device(days_ago=91)))


def test_a_device_reads_nothing_of_another(cloud, own, other):
    filters = ["#", "lentigo/#", "+/+/+", "$SYS/#", "$share/mine/#", up("+", "+"), down("+")]
    with cloud.insider() as ingest, Client(own) as device, Client(other) as neighbour:
        for topic_filter in [*filters, down(other.client_id), down(own.client_id)]:
            device.subscribe(topic_filter)
        neighbour.publish(up(other.client_id, "capture"), b"features")
        ingest.publish(down(other.client_id), b"result")
        assert device.all_before_mark(ingest, down(own.client_id)) == []


def test_nothing_of_another_is_queued_for_a_device_that_is_away(cloud, other):
    own = as_it_is(cloud.device())
    with Client(own, clean=False) as device:
        device.subscribe("#")
    with cloud.insider() as ingest:
        ingest.publish(down(other.client_id), b"result")
        with Client(own, clean=False) as device:
            device.subscribe(down(own.client_id))
            assert device.all_before_mark(ingest, down(own.client_id)) == []


def test_a_device_writes_nothing_as_another_or_as_the_cloud(cloud, own, other):
    foreign = [up(other.client_id, "capture"), down(other.client_id), down(own.client_id)]
    odd = [up(own.client_id, f"../../{other.client_id}/up/capture"), "elsewhere"]
    claims = {"client_id": other.client_id, "user": other.client_id}
    with cloud.insider("#") as ingest, Client(own, **claims) as device:
        for topic in foreign + odd:
            device.publish(topic, b"forged")
        assert ingest.all_before_mark(device, up(own.client_id, "sync")) == []


def test_a_last_will_obeys_the_same_rules(cloud, own, other):
    with cloud.insider("#") as ingest:
        with suppress(*REFUSED):
            Client(own, will=(up(other.client_id, "gone"), "forged")).close()
        Client(own, will=(up(own.client_id, "gone"), "true")).close()
        assert ingest.receive() == (up(own.client_id, "gone"), b"true")


@pytest.mark.parametrize("clean", [True, False])
def test_nobody_takes_or_ends_a_session_by_its_client_id(cloud, own, other, clean):
    internal = endpoint(cloud.home, "ingest")
    with Client(internal) as ingest, Client(other, clean=False) as neighbour:
        neighbour.subscribe(down(other.client_id))
        for client_id in (other.client_id, internal.client_id):
            with pytest.raises(REFUSED):
                Client(replace(own, tls=showing(None)), client_id=client_id, clean=clean)
            with Client(own, client_id=client_id, clean=clean) as device:
                device.subscribe(down(own.client_id))
                assert neighbour.all_before_mark(ingest, down(other.client_id)) == []
                assert device.all_before_mark(ingest, down(own.client_id)) == []


def test_a_device_cannot_take_a_share_of_what_is_meant_for_ingest(cloud, own, other):
    with (
        cloud.insider(ingest_subscription(cloud.home)) as ingest,
        Client(own) as device,
        Client(other) as neighbour,
    ):
        device.subscribe(f"$share/ingest/{up('+', '+')}")
        for _ in range(10):
            neighbour.publish(up(other.client_id, "capture"), b"features")
        neighbour.publish(up(other.client_id, "sync"), b"mark")
        assert len(ingest.all_before_mark(neighbour, up(other.client_id, "sync"))) == 11


def test_a_device_that_comes_again_replaces_its_own_dead_connection(own):
    with Client(own) as first, Client(own) as second:
        assert (first.is_connected(), second.is_connected()) == (False, True)


@pytest.mark.parametrize(
    "message", [{"payload": bytes(MAX_PACKET_BYTES + 1)}, {"payload": b"kept", "retain": True}]
)
def test_a_packet_that_is_too_large_or_retained_ends_the_connection(cloud, own, other, message):
    with cloud.insider("#") as ingest, Client(own) as device, Client(other) as neighbour:
        with pytest.raises(REFUSED):
            device.publish(up(own.client_id, "capture"), **message)
        assert ingest.all_before_mark(neighbour, up(other.client_id, "sync")) == []
