"""A file of erasures, revocations and enrolments, which outlives the database.

A line is a seal, the format's number and an entry in JSON. Each stands alone, so that copies of a
journal can be merged and damage to one line costs no other.
"""

import hmac
import os
from collections.abc import Iterable
from pathlib import Path

import msgspec
from sqlalchemy import event
from sqlalchemy.orm import Session

from lentigo_cloud.backup.entries import Entry, of_erasure, of_record
from lentigo_cloud.cases.changes import Subject
from lentigo_cloud.home import Home
from lentigo_cloud.store.tables.delivery import Erasure
from lentigo_cloud.store.tables.fleet import Clinic, Device
from lentigo_cloud.store.tables.people import Token, User
from lentigo_shared.errors import LentigoError, UnavailableError
from lentigo_shared.files import sync_folder

FORMAT = 1

_DECODER = msgspec.json.Decoder(Entry)


def note_access(session: Session, record: Device | Token | User) -> None:
    """Journal a device that is enrolled or revoked, a revoked token, or a changed user."""
    _before_commit(session, of_record(record))


def note_erasure(
    session: Session, clinic: Clinic, erasure: Erasure, captures: Iterable[Subject]
) -> None:
    _before_commit(session, of_erasure(clinic, erasure, captures))


def _before_commit(session: Session, entry: Entry) -> None:
    """So nothing is committed that the journal lacks, and a refused request leaves no line."""
    home = session.info["home"]
    event.listen(
        session, "before_commit", lambda _: append(path_of(home), home.secret, [entry]), once=True
    )


def path_of(home: Home) -> Path:
    """Named after the deployment, so that several can share a folder."""
    name = hmac.digest(home.secret, b"journal", "sha256").hex()[:12]
    return home.path / home.settings.journal_folder / f"{name}.journal"


def append(path: Path, secret: bytes, entries: Iterable[Entry]) -> None:
    try:
        if not path.exists():
            # Without parents: a disk that is not mounted must not get a journal in its place.
            path.parent.mkdir(mode=0o700, exist_ok=True)
            path.touch(mode=0o600)
            sync_folder(path.parent)
        with path.open("ab") as file:
            # The break comes first, so that a line that a power cut tore does not spoil the next.
            file.write(b"".join(b"\n" + _line(secret, entry) for entry in entries))
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        raise UnavailableError(
            f"The journal cannot be written in {path.parent}: {error.strerror}."
        ) from error


def read(path: Path, secret: bytes) -> tuple[list[Entry], int]:
    """The entries, and the number of lines that are damaged or of another deployment."""
    entries, unreadable = [], 0
    with path.open("rb") as file:
        for line in filter(None, map(bytes.strip, file)):
            seal, _, body = line.partition(b" ")
            if seal != _seal(secret, body):
                unreadable += 1
                continue
            version, _, text = body.partition(b" ")
            if int(version) > FORMAT:
                raise LentigoError(
                    f"{path} has journal format {int(version)}, and this release reads up to "
                    f"{FORMAT}. Upgrade Lentigo."
                )
            entries.append(_DECODER.decode(text))
    return entries, unreadable


def _line(secret: bytes, entry: Entry) -> bytes:
    body = b"%d %s" % (FORMAT, msgspec.json.encode(entry))
    return _seal(secret, body) + b" " + body


def _seal(secret: bytes, body: bytes) -> bytes:
    return hmac.digest(secret, b"journal " + body, "sha256").hex()[:32].encode()
