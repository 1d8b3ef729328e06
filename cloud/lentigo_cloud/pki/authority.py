"""A certificate authority, kept as one PEM file with its key."""

import hashlib
import secrets
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Self

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.serialization import Encoding
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from lentigo_cloud.home import Home
from lentigo_cloud.store.tables.base import now
from lentigo_shared import keys
from lentigo_shared.errors import LentigoError
from lentigo_shared.files import write_whole

DEVICES = "authority"
"""Signs the devices, and the servers that devices and browsers talk to."""
INTERNAL = "internal-authority"
"""Signs the cloud's own processes, so that no device's certificate opens their listener."""

DEVICE_LIFETIME = timedelta(days=90)

# An authority or a revocation list that lapsed would lock out every device at once.
_ALWAYS = datetime(2000, 1, 1, tzinfo=UTC)
_NEVER = datetime(9999, 12, 31, 23, 59, 59, tzinfo=UTC)
_BACKDATING = timedelta(days=1)


@dataclass(frozen=True)
class Authority:
    key: keys.PrivateKey
    certificate: x509.Certificate

    @classmethod
    def open(cls, home: Home, name: str = DEVICES) -> Self:
        path = home.keys / f"{name}.pem"
        try:
            pem = path.read_bytes()
            return cls(keys.read_private(pem), x509.load_pem_x509_certificate(pem))
        except (FileNotFoundError, ValueError) as error:
            raise LentigoError(f"{path} is missing or damaged. Restore a backup.") from error

    def sign(
        self,
        key: keys.PublicKey,
        *,
        name: str,
        lifetime: timedelta,
        uses: Sequence[x509.ObjectIdentifier],
        hosts: Sequence[x509.GeneralName] = (),
        serial: int | None = None,
    ) -> x509.Certificate:
        draft = (
            _draft(key, _name(name), serial, now() - _BACKDATING, now() + lifetime)
            .issuer_name(self.certificate.subject)
            .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
            .add_extension(x509.ExtendedKeyUsage(uses), critical=False)
            .add_extension(
                x509.AuthorityKeyIdentifier.from_issuer_public_key(self.key.public_key()),
                critical=False,
            )
        )
        if hosts:
            draft = draft.add_extension(x509.SubjectAlternativeName(hosts), critical=False)
        return draft.sign(self.key, hashes.SHA256())

    def sign_device(self, key: keys.PublicKey, device: str) -> x509.Certificate:
        uses = [ExtendedKeyUsageOID.CLIENT_AUTH]
        serial = _serial(device)
        return self.sign(key, name=device, lifetime=DEVICE_LIFETIME, uses=uses, serial=serial)

    def revocation_list(self, devices: Collection[str]) -> bytes:
        entries = [
            x509.RevokedCertificateBuilder(_serial(device), _ALWAYS).build() for device in devices
        ]
        # OpenSSL keeps each list that it has loaded and heeds the newest: the longest must be that.
        dated = _ALWAYS + timedelta(seconds=len(entries))
        draft = x509.CertificateRevocationListBuilder(
            self.certificate.subject, dated, _NEVER, revoked_certificates=entries
        )
        return draft.sign(self.key, hashes.SHA256()).public_bytes(Encoding.PEM)


def trust_file(home: Home, name: str = DEVICES) -> Path:
    """An authority's certificate, without its key."""
    return home.keys / f"{name}.crt"


def make_authorities(home: Home, *, anew: bool = False) -> None:
    for name in (DEVICES, INTERNAL):
        path = home.keys / f"{name}.pem"
        if anew or not (path.exists() or home.is_set_up):
            key = keys.new_key()
            write_whole(path, keys.private_pem(key) + keys.certificate_pem(_root(key, name)))
        certificate = Authority.open(home, name).certificate
        write_whole(trust_file(home, name), keys.certificate_pem(certificate))


def _root(key: keys.PrivateKey, name: str) -> x509.Certificate:
    subject = _name(f"Lentigo {name} {secrets.token_hex(4)}")
    usage = x509.KeyUsage(
        digital_signature=True,
        key_cert_sign=True,
        crl_sign=True,
        content_commitment=False,
        key_encipherment=False,
        data_encipherment=False,
        key_agreement=False,
        encipher_only=False,
        decipher_only=False,
    )
    return (
        _draft(key.public_key(), subject, None, _ALWAYS, _NEVER)
        .issuer_name(subject)
        .add_extension(x509.BasicConstraints(ca=True, path_length=0), critical=True)
        .add_extension(usage, critical=True)
        .sign(key, hashes.SHA256())
    )


def _draft(
    key: keys.PublicKey, subject: x509.Name, serial: int | None, start: datetime, end: datetime
) -> x509.CertificateBuilder:
    return x509.CertificateBuilder(
        subject_name=subject,
        public_key=key,
        serial_number=serial or x509.random_serial_number(),
        not_valid_before=start,
        not_valid_after=end,
    ).add_extension(x509.SubjectKeyIdentifier.from_public_key(key), critical=False)


def _name(text: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, text)])


def _serial(device: str) -> int:
    """All certificates of a device share one number, so that one entry revokes them all."""
    return int.from_bytes(hashlib.sha256(device.encode()).digest()[:16])
