"""Codes and signatures, through the API, on both databases."""

import base64
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ec
from sqlalchemy import select

from lentigo_cloud.fleet import devices
from lentigo_cloud.fleet.clinics import add_clinic, find_clinic
from lentigo_cloud.store.tables.base import now
from lentigo_cloud.store.tables.fleet import Device
from lentigo_shared import keys
from lentigo_shared.enrolment import ENROL_PATH, RENEW_PATH, SIGNATURE, Code
from lentigo_shared.errors import ConflictError, LentigoError, NotFoundError
from tests.support.gateway import new_home
from tests.support.web import client


class Desk:
    def __init__(self, home):
        self.home, self.api = home, client(home)

    def add(self, name):
        with self.home.database.write() as session:
            clinic = find_clinic(session, "Clinic")
            device, code = devices.add_device(self.home, session, clinic, name=name)
        return device.id, code

    def do(self, change, device):
        with self.home.database.write() as session:
            return change(self.home, session, session.get_one(Device, device))

    def apply(self, code, key, former_key=None):
        offered = {"key": key, "former_key": former_key}
        pems = {name: keys.public_pem(k.public_key()).decode() for name, k in offered.items() if k}
        return self.api.post(ENROL_PATH, json={"code": code, **pems})

    def renew(self, device, key, path=RENEW_PATH):
        signature = key.sign(f"lentigo {device} POST {path}".encode(), SIGNATURE)
        header = f"Device {device}.{base64.urlsafe_b64encode(signature).decode()}"
        return self.api.post(RENEW_PATH, headers={"Authorization": header})


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def desk(request, tmp_path_factory):
    url = (
        None if request.param == "sqlite" else request.getfixturevalue("postgresql").new_database()
    )
    home = new_home(tmp_path_factory.mktemp("cloud"), database_url=url)
    yield Desk(home)
    home.database.engine.dispose()


def refusal(response):
    assert response.status_code == 401
    return response.json()["detail"]


def test_a_code_buys_a_certificate_for_the_offered_key_and_is_stored_hashed(desk):
    (device, code), key = desk.add("First"), keys.new_key()
    grant = desk.apply(code, key).json()
    certificate = x509.load_pem_x509_certificate(grant["certificate"].encode())
    certificate.verify_directly_issued_by(
        x509.load_pem_x509_certificate(grant["authority"].encode())
    )
    assert certificate.subject.rfc4514_string() == f"CN={device}"
    assert certificate.public_key() == key.public_key()
    assert (certificate.not_valid_after_utc - now()).days == 89
    with desk.home.database.read() as session:
        assert Code.parse(code).secret not in session.get_one(Device, device).code_hash


def test_a_code_serves_one_key_which_may_ask_again_for_a_lost_answer(desk):
    (device, code), key = desk.add("Once"), keys.new_key()
    assert [desk.apply(code, key).json()["device"] for _ in range(2)] == [device, device]
    assert "has been used" in refusal(desk.apply(code, keys.new_key()))


def test_of_many_who_offer_one_code_at_once_one_gets_in(desk):
    _, code = desk.add("Race")
    with ThreadPoolExecutor(6) as pool:
        answers = pool.map(lambda _: desk.apply(code, keys.new_key()).status_code, range(6))
    assert sorted(answers) == [200] + 5 * [401]


def test_a_code_expires(desk, monkeypatch):
    _, code = desk.add("Late")
    monkeypatch.setattr("lentigo_cloud.fleet.enrolment.now", lambda: now() + timedelta(hours=24))
    assert "has expired" in refusal(desk.apply(code, keys.new_key()))


def test_a_new_code_or_a_revocation_ends_the_code_before(desk):
    device, first = desk.add("Replaced")
    second = desk.do(devices.new_code, device)
    assert "not known" in refusal(desk.apply(first, keys.new_key()))
    desk.do(lambda _, *row: devices.revoke_device(*row), device)
    assert "not known" in refusal(desk.apply(second, keys.new_key()))
    with pytest.raises(ConflictError, match="is revoked"):
        desk.do(devices.new_code, device)


def test_a_weak_or_broken_key_does_not_spend_the_code(desk):
    _, code = desk.add("Odd key")
    assert desk.apply(code, ec.generate_private_key(ec.SECP224R1())).status_code == 422
    assert desk.api.post(ENROL_PATH, json={"code": code, "key": "\0"}).status_code == 422
    assert desk.apply(code, keys.new_key()).status_code == 200


def test_the_same_hardware_keeps_its_id_and_other_hardware_ends_the_old(desk):
    (device, code), old, new = desk.add("Room 2"), keys.new_key(), keys.new_key()
    desk.apply(code, old)
    again = desk.apply(desk.do(devices.new_code, device), keys.new_key(), old)
    assert again.json()["device"] == device
    successor = desk.apply(desk.do(devices.new_code, device), new).json()
    assert (successor["name"], successor["device"] == device) == ("Room 2", False)
    assert "is revoked" in refusal(desk.renew(device, old))
    assert desk.renew(successor["device"], new).status_code == 200


def test_only_a_devices_own_signature_of_that_request_renews(desk):
    (device, code), key = desk.add("Signer"), keys.new_key()
    assert "not signed" in refusal(desk.renew(device, key))
    desk.apply(code, key)
    assert desk.renew(device, key).json()["device"] == device
    assert "not signed" in refusal(desk.renew(device, keys.new_key()))
    assert "not signed" in refusal(desk.renew(device, key, path="/api/v1/other"))
    for header in ["", "Device", f"Device {device}.", f"Device {device}.é", "Device %00.x"]:
        headers = {"Authorization": header.encode("latin-1")}
        assert "not signed" in refusal(desk.api.post(RENEW_PATH, headers=headers))


def test_names_ignore_letter_case_and_belong_to_one_clinic(desk):
    device, _ = desk.add("Théâtre")
    with pytest.raises(ConflictError, match="already has a device named Théâtre"):
        desk.add(" THÉÂTRE ")
    with pytest.raises(LentigoError, match="printable"):
        desk.add("two\x1blines")
    desk.add("Room\n 3")
    with pytest.raises(ConflictError, match="named Room 3"):
        desk.add("room  3")
    with desk.home.database.write() as session:
        ours, theirs = find_clinic(session, "Clinic"), add_clinic(session, "Other")
        for typed in ("théâtre ", device.upper()):
            assert devices.find_device(session, ours.id, typed).id == device
            with pytest.raises(NotFoundError):
                devices.find_device(session, theirs.id, typed)
        assert session.scalar(select(Device).where(Device.clinic_id == theirs.id)) is None
