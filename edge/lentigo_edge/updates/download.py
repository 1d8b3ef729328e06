"""Fetching a signed bundle. Each attempt goes on from where the last one ended."""

import hashlib
import os
import shutil
from pathlib import Path

import httpx
import msgspec
from cryptography import x509

from lentigo_edge.identity import Identity
from lentigo_edge.updates import shelf
from lentigo_shared import keys
from lentigo_shared.bundle import MANIFEST, Bundle, FileName
from lentigo_shared.errors import LentigoError, UnavailableError
from lentigo_shared.files import write_whole
from lentigo_shared.releases import FILE_PATH, RELEASE_PATH, Release

RESERVE_BYTES = 200 * 10**6
"""Disk space that a download leaves to the outbox."""


class _Contents(msgspec.Struct):
    """What every format of the manifest holds."""

    version: str
    files: dict[FileName, str]


def download(home: Path, identity: Identity, version: str) -> Bundle:
    """The bundle, whole and on disk. Files that the device already has are not fetched."""
    release, contents = _release(identity, version)
    folder = shelf.make_room(home, version)
    at_hand = {
        digest: bundle.path / name
        for bundle in shelf.bundles(home)
        for name, digest in bundle.manifest.files.items()
    }
    for name, digest in contents.files.items():
        if _matches(folder / name, digest):
            continue
        if digest in at_hand:
            _check_room(folder, at_hand[digest].stat().st_size)
            write_whole(folder / name, at_hand[digest].read_bytes())
            continue
        part = folder / f"{name}.part"
        _fetch_rest(identity, FILE_PATH.format(version=version, name=name), part)
        if not _matches(part, digest):
            part.unlink()
            raise LentigoError(f"Its {name} arrived damaged.")
        part.replace(folder / name)
    # This also syncs the folder, and with it the new names.
    write_whole(folder / MANIFEST, release.manifest)
    return Bundle.open(folder)


def _release(identity: Identity, version: str) -> tuple[Release, _Contents]:
    with identity.signed_get(RELEASE_PATH.format(version=version)) as response:
        _check_status(response)
        body = response.read()
    authority = x509.load_pem_x509_certificate(identity.credentials.grant.authority.encode())
    key = authority.public_key()
    assert isinstance(key, keys.PublicKey)
    try:
        release = msgspec.json.decode(body, type=Release)
        release.verify(key)
        contents = msgspec.json.decode(release.manifest, type=_Contents)
    except msgspec.DecodeError as error:
        raise LentigoError(f"Its manifest cannot be read: {error}") from error
    if contents.version != version:
        raise LentigoError(f"The cloud sent model {contents.version} in its place.")
    return release, contents


def _fetch_rest(identity: Identity, path: str, part: Path) -> None:
    with part.open("ab", buffering=0) as file:
        headers = {"Range": f"bytes={file.tell()}-", "Accept-Encoding": "identity"}
        with identity.signed_get(path, headers) as response:
            # That status says that nothing is left: the last attempt ended after the last byte.
            if response.status_code != httpx.codes.REQUESTED_RANGE_NOT_SATISFIABLE:
                _check_status(response)
                if response.status_code != httpx.codes.PARTIAL_CONTENT:
                    file.truncate(0)
                _check_room(part, int(response.headers.get("content-length", 0)))
                file.writelines(response.iter_bytes())
        os.fsync(file.fileno())


def _check_status(response: httpx.Response) -> None:
    if not response.is_success:
        raise UnavailableError(f"The cloud answered {response.status_code} to its download.")


def _check_room(where: Path, size: int) -> None:
    if (lacking := size + RESERVE_BYTES - shutil.disk_usage(where).free) > 0:
        raise UnavailableError(f"The disk needs {lacking // 10**6 + 1:,} MB more free space.")


def _matches(path: Path, digest: str) -> bool:
    return path.exists() and hashlib.sha256(path.read_bytes()).hexdigest() == digest
