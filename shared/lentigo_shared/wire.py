"""A message as bytes: the format's number, a CRC-32 of the body, and the body in MessagePack."""

import hashlib
import struct
import zlib
from typing import TypeVar

import msgspec

from lentigo_shared.errors import LentigoError

FORMAT = 1
MAX_BYTES = 65_536

_HEADER = struct.Struct(">BI")
_ENCODER = msgspec.msgpack.Encoder(uuid_format="bytes")

M = TypeVar("M", bound=msgspec.Struct)


class MessageError(LentigoError):
    """These bytes will never be a usable message."""


def encode(message: msgspec.Struct) -> bytes:
    body = _ENCODER.encode(message)
    return _HEADER.pack(FORMAT, zlib.crc32(body)) + body


def decode(payload: bytes, kind: type[M]) -> M:
    if len(payload) > MAX_BYTES:
        raise MessageError(f"The message has {len(payload):,} bytes; the limit is {MAX_BYTES:,}.")
    if len(payload) <= _HEADER.size:
        raise MessageError("The message is too short to hold anything.")
    version, checksum = _HEADER.unpack_from(payload)
    body = memoryview(payload)[_HEADER.size :]
    if checksum != zlib.crc32(body):
        raise MessageError("The message is damaged: its checksum is wrong.")
    if version != FORMAT:
        raise MessageError(f"The message has format {version}; this release reads {FORMAT}.")
    try:
        return msgspec.msgpack.decode(body, type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        # The library quotes what it was sent, which can be long or unprintable.
        cause = str(error)[:200].encode("unicode_escape").decode()
        raise MessageError(f"The message is malformed: {cause}") from error


def digest(payload: bytes) -> bytes:
    """The name under which a message gets its receipt, even one that cannot be read."""
    return hashlib.sha256(payload).digest()[:16]


def inspect(payload: bytes) -> object:
    """Whatever the body holds, checked against nothing; or its bytes, if it is not MessagePack."""
    try:
        return msgspec.msgpack.decode(payload[_HEADER.size :])
    except (ValueError, RecursionError):
        return payload
