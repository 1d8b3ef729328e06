"""Whom a device believes. Certificates dated in the future stand for a clock that is behind."""

import socket
import ssl
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from lentigo_cloud.pki.servers import internal_file, server_file
from lentigo_cloud.store.tables.base import now
from lentigo_edge.credentials import FILE_NAME
from lentigo_edge.trust import cloud_url
from lentigo_shared.enrolment import Code
from lentigo_shared.errors import LentigoError
from tests.support.gateway import Gateway, new_home, signed_at


@pytest.fixture(scope="module")
def cloud(tmp_path_factory):
    return Gateway(new_home(tmp_path_factory.mktemp("trust") / "cloud"), {})


def shake_hands(identity, certificate, host="localhost"):
    server = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    server.num_tickets = 0
    server.load_cert_chain(certificate)
    near, far = socket.socketpair()
    with ThreadPoolExecutor(1) as pool, near, far:
        pool.submit(lambda: server.wrap_socket(far, server_side=True).close())
        with identity.credentials.tls().wrap_socket(near, server_hostname=host) as stream:
            return stream.version()


def server_signed(home, *, days_ago):
    server_file(home).unlink()
    with signed_at(now() - timedelta(days=days_ago)):
        return server_file(home)


@pytest.mark.parametrize("days_ago", [-3650, 3650])
def test_a_clock_that_is_years_out_does_not_keep_a_device_from_its_cloud(cloud, days_ago):
    certificate = server_signed(cloud.home, days_ago=days_ago)
    assert shake_hands(cloud.device(days_ago=days_ago), certificate) == "TLSv1.3"


def test_a_certificate_that_expired_before_the_devices_own_was_made_is_refused(cloud):
    with pytest.raises(ssl.SSLCertVerificationError, match="has expired"):
        shake_hands(cloud.device(), server_signed(cloud.home, days_ago=400))


def test_another_name_another_cloud_and_another_device_are_refused(cloud, tmp_path):
    device, neighbour = cloud.device(), cloud.device()
    for certificate, host in [
        (server_file(cloud.home), "other.example.org"),
        (server_file(new_home(tmp_path)), "localhost"),
        (internal_file(cloud.home), "localhost"),
        (neighbour.credentials.home / FILE_NAME, neighbour.device),
    ]:
        with pytest.raises(ssl.SSLCertVerificationError):
            shake_hands(device, certificate, host)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        (" HTTPS://Lentigo.example.org:8750/sign-in ", "https://lentigo.example.org:8750"),
        ("https://lentigo.example.org/", "https://lentigo.example.org"),
        ("lentigo.example.org", "https://lentigo.example.org:8750"),
        ("192.0.2.7:9000", "https://192.0.2.7:9000"),
        ("localhost:8750", "http://localhost:8750"),
        ("http://[::1]:8750", "http://[::1]:8750"),
    ],
)
def test_an_address_as_people_type_it(typed, meant):
    assert cloud_url(typed) == meant


@pytest.mark.parametrize(
    ("typed", "cause"),
    [("http://192.0.2.7:8750", "needs https"), ("mqtt://a", "not the address"), ("", "not the")],
)
def test_plain_http_off_loopback_and_other_addresses_are_refused(typed, cause):
    with pytest.raises(LentigoError, match=cause):
        cloud_url(typed)


def test_a_code_as_people_type_it():
    code = Code.parse("OIBAA-" * 8)
    for typed in ("oibaa " * 8, "018aa" * 8, "OIBAA–" * 8 + "\n"):
        assert Code.parse(typed) == code
    with pytest.raises(LentigoError, match="8 groups of 5"):
        Code.parse("OIBAA-" * 7)
