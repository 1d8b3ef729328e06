"""A backup as a file: a ZIP archive of a manifest, the home's files, and one member a table.

Nothing is compressed: pictures and features, which are nearly all of it, do not shrink.
"""

import struct
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import IO, Any

import msgspec
from msgspec import Struct

from lentigo_cloud.store.schema import REVISIONS
from lentigo_shared.errors import LentigoError

FORMAT = 1
SUFFIX = ".backup"
MANIFEST = "manifest.json"
JOURNAL = "journal"
FOLDERS = ("keys", "bundles")

_FRAME_BYTES = 2**20
# A frame's length, then the head of the MessagePack array that holds its rows.
_FRAME = struct.Struct(">IBI")
_ARRAY = 0xDD

Row = Sequence[Any]


class Contents(Struct, frozen=True):
    columns: list[str]
    rows: int
    last_id: int | None
    """The highest id ever given out. An erased patient's must not be given out again."""


class _Format(Struct, frozen=True):
    format: int


class Manifest(_Format, frozen=True):
    made_at: datetime
    revision: str
    """The database's format."""
    home: str
    journal: str
    """Where the home kept its journal."""
    settings: dict[str, Any]
    """Those that a restored home takes over."""
    servers: dict[str, str]
    """Those that it does not, without passwords."""
    files: list[str]
    tables: dict[str, Contents]

    @property
    def summary(self) -> dict[str, Any]:
        counted = {name: name for name in ("captures", "results", "pictures")} | {
            "bundles": "models"
        }
        counts = {name: self.tables[table].rows for name, table in counted.items()}
        return {"made_at": self.made_at.isoformat(), **counts}


@dataclass(frozen=True)
class Backup:
    path: Path
    manifest: Manifest
    zip: zipfile.ZipFile

    def rows(self, table: str) -> Iterator[Row]:
        with self.zip.open(_member(table)) as member:
            while length := member.read(4):
                yield from msgspec.msgpack.decode(member.read(int.from_bytes(length)))


def write_rows(archive: zipfile.ZipFile, table: str, rows: Iterable[Row]) -> int:
    """Returns their number. Memory holds one frame, however many or large the rows are."""
    encode, frame = msgspec.msgpack.Encoder().encode_into, bytearray(_FRAME.size)
    total = framed = 0
    with archive.open(_member(table), "w", force_zip64=True) as member:
        for total, row in enumerate(rows, start=1):
            encode(row, frame, -1)
            if len(frame) >= _FRAME_BYTES:
                _flush(member, frame, total - framed)
                framed = total
        _flush(member, frame, total - framed)
    return total


@contextmanager
def open_backup(path: Path) -> Iterator[Backup]:
    """A backup that this release can restore, and every byte of which has passed its checksum."""
    with path.open("rb") as file:
        try:
            archive = zipfile.ZipFile(file)
            manifest = _manifest(path, archive.read(MANIFEST))
            for name in (JOURNAL, *manifest.files, *map(_member, manifest.tables)):
                with archive.open(name) as member:
                    while member.read(_FRAME_BYTES):
                        pass
        except LentigoError:
            raise
        except Exception as error:
            # Which error zipfile raises depends on the byte that is damaged.
            raise LentigoError(
                f"{path} is damaged, cut short or not a Lentigo backup ({str(error)[:100]})."
            ) from error
        yield Backup(path, manifest, archive)


def _manifest(path: Path, text: bytes) -> Manifest:
    if (found := msgspec.json.decode(text, type=_Format).format) > FORMAT:
        raise LentigoError(
            f"{path} has backup format {found}, and this release reads up to {FORMAT}. "
            "Upgrade Lentigo."
        )
    manifest = msgspec.json.decode(text, type=Manifest)
    if manifest.revision not in REVISIONS:
        raise LentigoError(
            f"The database in {path} has format {manifest.revision}, and this release reads up to "
            f"{REVISIONS[-1]}. Upgrade Lentigo."
        )
    for name in manifest.files:
        if name.partition("/")[0] not in FOLDERS or ".." in name.split("/"):
            raise ValueError(f"{name!r} is no key or bundle")
    return manifest


def _member(table: str) -> str:
    return f"tables/{table}"


def _flush(member: IO[bytes], frame: bytearray, count: int) -> None:
    _FRAME.pack_into(frame, 0, len(frame) - 4, _ARRAY, count)
    member.write(frame)
    del frame[_FRAME.size :]
