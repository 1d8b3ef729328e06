"""What a device and the cloud exchange over HTTP, as `docs/enrolment.md` describes it."""

import base64
import hashlib
import re
import textwrap
from dataclasses import dataclass
from typing import Self
from uuid import UUID

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from lentigo_shared.errors import LentigoError

AUTHORITY_PATH = "/api/v1/enrolment/authority"
ENROL_PATH = "/api/v1/enrolment"
RENEW_PATH = "/api/v1/enrolment/renewal"

SECRET_BYTES = 10
FINGERPRINT_BYTES = 15
SIGNATURE = ec.ECDSA(hashes.SHA256())

_CODE_LENGTH = (SECRET_BYTES + FINGERPRINT_BYTES) * 8 // 5


@dataclass(frozen=True)
class Code:
    """The secret proves the device to the cloud, and the fingerprint the cloud to the device."""

    secret: bytes
    fingerprint: bytes

    def __str__(self) -> str:
        letters = base64.b32encode(self.secret + self.fingerprint).decode()
        return "-".join(textwrap.wrap(letters, 5))

    @classmethod
    def parse(cls, text: str) -> Self:
        # Base 32 has no 0, 1 or 8, so whoever typed one saw the letter that looks like it.
        letters = re.sub(r"[\W_]", "", text).upper().translate(str.maketrans("018", "OIB"))
        if not re.fullmatch(f"[A-Z2-7]{{{_CODE_LENGTH}}}", letters):
            raise LentigoError(
                f"The code is mistyped: it should be {_CODE_LENGTH // 5} groups of 5, "
                "from A to Z and 2 to 7."
            )
        raw = base64.b32decode(letters)
        return cls(raw[:SECRET_BYTES], raw[SECRET_BYTES:])


@dataclass(frozen=True)
class Application:
    code: str
    key: str
    """The public half of a new P-256 key, in PEM."""
    former_key: str | None = None
    """The key of an earlier enrolment. A device that the code is for keeps it, and its id."""


@dataclass(frozen=True)
class Grant:
    """All that a device needs to reach its cloud. Certificates are in PEM."""

    device: str
    name: str
    clinic: UUID
    clinic_name: str
    certificate: str
    authority: str
    url: str
    broker_host: str
    broker_port: int


def fingerprint(authority: x509.Certificate) -> bytes:
    der = authority.public_bytes(serialization.Encoding.DER)
    return hashlib.sha256(der).digest()[:FINGERPRINT_BYTES]


def statement(device: str, method: str, path: str) -> bytes:
    """What a device signs to make a request. It holds no time: the device may not know it."""
    return f"lentigo {device} {method} {path}".encode()
