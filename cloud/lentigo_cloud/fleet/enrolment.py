"""Trading a code for a certificate, and a signature for the next one.

A device id belongs to one key for life, so revoking the id ends all that the key can do.
"""

import base64
import logging

from cryptography.exceptions import InvalidSignature
from sqlalchemy import select
from sqlalchemy.orm import Session

from lentigo_cloud.backup.journal import note_access
from lentigo_cloud.fleet.devices import code_hash, register, revoke_device
from lentigo_cloud.home import Home
from lentigo_cloud.pki.authority import Authority
from lentigo_cloud.store.tables.base import now
from lentigo_cloud.store.tables.fleet import Device
from lentigo_shared import keys
from lentigo_shared.enrolment import SIGNATURE, Application, Code, Grant, statement
from lentigo_shared.errors import DeniedError

log = logging.getLogger(__name__)


def applicant(session: Session, application: Application) -> Device:
    """The device whose code this is. A used code serves its own key, whose answer may be lost."""
    digest = code_hash(Code.parse(application.code))
    device = session.scalar(select(Device).where(Device.code_hash == digest).with_for_update())
    if device is None:
        raise DeniedError("The code is not known: it is mistyped, replaced or revoked.")
    if device.code_expires_at is None:
        if device.public_key not in _offered(application):
            raise DeniedError("The code has been used. Get another: `lentigo-cloud device code`.")
    elif device.code_expires_at < now():
        raise DeniedError("The code has expired. Get another: `lentigo-cloud device code`.")
    return device


def admit(home: Home, session: Session, application: Application) -> Grant:
    """Spend a code."""
    device = applicant(session, application)
    digest, offered = device.code_hash, _offered(application)
    if device.public_key not in offered:
        if device.public_key is not None:
            device = _successor(session, device)
        device.public_key = offered[0]
    device.code_hash, device.code_expires_at = digest, None
    log.info("Device %s is enrolled", device.id)
    grant = certify(home, device)
    note_access(session, device)
    return grant


def certify(home: Home, device: Device) -> Grant:
    """A new certificate for an enrolled device's key."""
    assert device.public_key is not None
    authority = Authority.open(home)
    certificate = authority.sign_device(keys.read_public(device.public_key), device.id)
    device.certificate_expires_at = certificate.not_valid_after_utc
    return Grant(
        device=device.id,
        name=device.name,
        clinic=device.clinic.uid,
        clinic_name=device.clinic.name,
        certificate=keys.certificate_pem(certificate).decode(),
        authority=keys.certificate_pem(authority.certificate).decode(),
        url=home.settings.api_url,
        broker_host=home.settings.public_host,
        broker_port=home.settings.mqtt_port,
    )


def signer(session: Session, authorization: str, *, method: str, path: str) -> Device:
    """The enrolled device that signed a request, whether or not its certificate is in date."""
    refusal = DeniedError("The request is not signed by a device that this cloud has enrolled.")
    scheme, _, credentials = authorization.partition(" ")
    name, _, signature = credentials.partition(".")
    device = session.get(Device, name) if scheme.lower() == "device" and name.isalnum() else None
    if device is None or device.public_key is None:
        raise refusal
    try:
        keys.read_public(device.public_key).verify(
            base64.urlsafe_b64decode(signature), statement(name, method, path), SIGNATURE
        )
    except (InvalidSignature, ValueError) as error:
        raise refusal from error
    if device.revoked_at:
        raise DeniedError("This device is revoked. An administrator can enrol it again.")
    return device


def _offered(application: Application) -> list[bytes]:
    pems = [application.key, application.former_key or application.key]
    return [keys.public_pem(keys.read_public(pem)) for pem in pems]


def _successor(session: Session, device: Device) -> Device:
    """Other hardware takes a device's name, and the old key stops working."""
    revoke_device(session, device)
    successor = register(session, device.clinic, device.name)
    successor.wanted_model = device.wanted_model
    return successor
