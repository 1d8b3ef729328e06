import pytest
from cryptography import x509
from sqlalchemy import update

from lentigo_cloud.pki.authority import Authority
from lentigo_cloud.pki.servers import server_file
from lentigo_cloud.store.tables.base import now
from lentigo_cloud.store.tables.fleet import Device
from lentigo_shared.topics import down
from tests.support.gateway import as_it_is
from tests.support.mqtt import REFUSED, Client
from tests.support.stack import eventually, run


def test_revoking_cuts_an_open_connection_and_no_other(cloud):
    lost, kept = cloud.device(), cloud.device()
    way = as_it_is(lost)
    with cloud.insider() as ingest, Client(way) as stolen, Client(as_it_is(kept)) as device:
        device.subscribe(down(kept.device))
        ticket = stolen.stream.session
        done = run("cloud", "device", "revoke", lost.name, "--home", cloud.home.path)
        assert done.stdout == f"Revoked {lost.name} (id {lost.device}).\n"
        eventually(lambda: not stolen.is_connected())
        assert device.all_before_mark(ingest, down(kept.device)) == []
        for session in (None, ticket):
            with pytest.raises(REFUSED):
                Client(way, session=session)


def test_each_further_revocation_holds_too(cloud):
    for _ in range(2):
        lost = cloud.device()
        with Client(as_it_is(lost)) as stolen:
            cloud.revoke(lost)
            eventually(lambda: not stolen.is_connected())
        with pytest.raises(REFUSED):
            Client(as_it_is(lost))


def test_a_killed_broker_keeps_its_revocations_whatever_the_database_says(cloud):
    lost, kept = cloud.device(), cloud.device()
    with Client(as_it_is(lost)) as stolen:
        cloud.revoke(lost)
        eventually(lambda: not stolen.is_connected())
    with cloud.home.database.write() as session:
        session.execute(update(Device).values(revoked_at=None))
    # A store that a power cut had damaged would keep Mosquitto from starting.
    (cloud.home.path / "mosquitto.db").write_bytes(b"damaged")
    cloud.parts["broker"].kill()
    eventually(lambda: not cloud.listening("broker"))
    cloud.start("broker")
    Client(as_it_is(kept)).close()
    with pytest.raises(REFUSED):
        Client(as_it_is(lost))


def test_the_revocation_list_and_the_authority_never_lapse(cloud):
    authority = Authority.open(cloud.home)
    listed = x509.load_pem_x509_crl(authority.revocation_list(["0123456789abcdef"]))
    assert listed.last_update_utc < now()
    assert listed.next_update_utc.year == authority.certificate.not_valid_after_utc.year == 9999


def test_a_running_broker_takes_up_its_renewed_certificate(cloud):
    way = as_it_is(cloud.device())

    def shown():
        with Client(way) as device:
            return device.stream.getpeercert()["serialNumber"]

    before = shown()
    server_file(cloud.home).unlink()
    # A revocation brings the hourly look at the certificates forward.
    cloud.revoke(cloud.device())
    assert eventually(lambda: shown() != before)
