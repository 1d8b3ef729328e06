"""How a device gets a bundle from its cloud, as `docs/model-updates.md` describes it."""

from typing import Self

from cryptography.exceptions import InvalidSignature
from msgspec import Struct

from lentigo_shared.enrolment import SIGNATURE
from lentigo_shared.errors import LentigoError
from lentigo_shared.keys import PrivateKey, PublicKey

RELEASE_PATH = "/api/v1/models/{version}"
FILE_PATH = "/api/v1/models/{version}/files/{name}"

# The authority also signs certificates, and none of those starts like this.
_PURPOSE = b"lentigo bundle\n"


class Release(Struct, frozen=True):
    """A bundle's manifest, byte for byte, signed by the deployment's authority.

    The manifest holds the hash of every other file, so the signature covers them all.
    """

    manifest: bytes
    signature: bytes

    @classmethod
    def sign(cls, manifest: bytes, key: PrivateKey) -> Self:
        return cls(manifest, key.sign(_PURPOSE + manifest, SIGNATURE))

    def verify(self, key: PublicKey) -> None:
        try:
            key.verify(self.signature, _PURPOSE + self.manifest, SIGNATURE)
        except InvalidSignature:
            raise LentigoError("It is not signed by this device's cloud.") from None
