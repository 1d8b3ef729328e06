"""A device's key and grant, kept in one file so that a power cut cannot part them."""

import ssl
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import msgspec
from cryptography import x509

from lentigo_edge.trust import cloud_context
from lentigo_shared import keys
from lentigo_shared.enrolment import Grant
from lentigo_shared.errors import LentigoError
from lentigo_shared.files import write_whole

FILE_NAME = "identity.pem"


@dataclass(frozen=True)
class _Heading:
    """The file's first line, in JSON. OpenSSL skips it and reads the PEM that follows."""

    url: str
    grant: Grant


@dataclass(frozen=True)
class Credentials:
    home: Path
    url: str
    """Where this device reaches the API, which a port forward can make differ from the grant's."""
    grant: Grant
    key: keys.PrivateKey

    @classmethod
    def read(cls, home: Path) -> Self:
        path = home / FILE_NAME
        if not path.exists():
            raise LentigoError(f"{home} is not enrolled. Run `lentigo-edge enrol` first.")
        try:
            line, _, pem = path.read_bytes().partition(b"\n")
            heading = msgspec.json.decode(line, type=_Heading)
            return cls(home, heading.url, heading.grant, keys.read_private(pem))
        except (ValueError, msgspec.DecodeError) as error:
            raise LentigoError(f"{path} is damaged. Run `lentigo-edge enrol` again.") from error

    def write(self) -> None:
        heading = msgspec.json.encode(_Heading(self.url, self.grant))
        parts = [heading, b"\n", keys.private_pem(self.key), self.grant.certificate.encode()]
        write_whole(self.home / FILE_NAME, b"".join(parts))

    @cached_property
    def certificate(self) -> x509.Certificate:
        return x509.load_pem_x509_certificate(self.grant.certificate.encode())

    def tls(self) -> ssl.SSLContext:
        return cloud_context(self.grant.authority, known_past=self.certificate.not_valid_before_utc)

    def client_tls(self) -> ssl.SSLContext:
        """For the broker, which asks for the device's certificate."""
        context = self.tls()
        context.load_cert_chain(self.home / FILE_NAME)
        return context


def read_grant(body: bytes) -> Grant:
    try:
        return msgspec.json.decode(body, type=Grant)
    except msgspec.DecodeError as error:
        raise LentigoError(f"The cloud's answer is not a certificate: {error}") from error
