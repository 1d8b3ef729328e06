"""Fetching HAM10000 from Harvard Dataverse, in a way that can be stopped and resumed."""

import hashlib
import shutil
import time
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import httpx
from rich.progress import DownloadColumn, Progress

from lentigo_lab.machine import progress_bar
from lentigo_shared.errors import LentigoError, first_line

DATAVERSE = "https://dataverse.harvard.edu/api/access/datafile"
LICENCE = """\
HAM10000 is licensed under CC BY-NC 4.0: non-commercial use only, with credit.
https://creativecommons.org/licenses/by-nc/4.0/
Images and labels: ViDIR Group, Department of Dermatology, Medical University of Vienna.
Cite Tschandl, Rosendahl and Kittler, Sci Data 5, 180161 (2018),
and for the masks Tschandl et al., Nat Med 26, 1229 (2020).
"""
RETRY_AFTER_S = (1.0, 3.0, 10.0)
MAX_UNPACKED_BYTES = 4_000_000_000


@dataclass(frozen=True)
class Remote:
    name: str
    address: str
    """Below the server's base address."""
    md5: str
    """The kind of checksum that Dataverse publishes."""


HAM10000 = (
    Remote("HAM10000_metadata.csv", "4338392?format=original", "8f85fb1aa29d80a2797247e434deb79d"),
    Remote(
        "HAM10000_segmentations_lesion_tschandl.zip", "3838943", "6e8d252e09cfdb0189199f15985a5b84"
    ),
    Remote("HAM10000_images_part_1.zip", "3172585", "4639bfa73ab251610530a97c898e6e46"),
    Remote("HAM10000_images_part_2.zip", "3172584", "da43d6cc50f6613013be07e8986b384b"),
)


def download(folder: Path, *, base_url: str, remotes: Sequence[Remote]) -> list[str]:
    """Fetch what `folder` still lacks, and return the names fetched.

    Work in progress has hidden names, so whatever the data reader sees is complete.
    """
    folder.mkdir(parents=True, exist_ok=True)
    fetched = []
    # Byte ranges count the encoded stream, so the server must not compress it.
    client = httpx.Client(
        follow_redirects=True, timeout=60, headers={"Accept-Encoding": "identity"}
    )
    with client, progress_bar(DownloadColumn()) as bar:
        for remote in remotes:
            target = folder / remote.name.removesuffix(".zip")
            if target.exists():
                continue
            part = folder / f".{remote.name}.part"
            _fetch(client, f"{base_url.rstrip('/')}/{remote.address}", part, bar, remote.name)
            _verify(part, remote)
            if remote.name.endswith(".zip"):
                _unpack(part, target)
                part.unlink()
            else:
                part.replace(target)
            fetched.append(remote.name)
    (folder / "LICENCE.md").write_text(LICENCE, encoding="utf-8")
    return fetched


def _fetch(client: httpx.Client, url: str, part: Path, bar: Progress, name: str) -> None:
    part.touch()
    waits, furthest = list(RETRY_AFTER_S), part.stat().st_size
    while True:
        try:
            return _append(client, url, part, bar, name)
        except (httpx.InvalidURL, httpx.UnsupportedProtocol) as error:
            raise LentigoError(f"{url} is not a web address: {error}") from error
        except httpx.HTTPError as error:
            if part.stat().st_size > furthest:
                waits, furthest = list(RETRY_AFTER_S), part.stat().st_size
            if not waits:
                cause = first_line(error)
                raise LentigoError(f"Cannot fetch {name}: {cause}. Run again to resume") from error
            time.sleep(waits.pop(0))


def _append(client: httpx.Client, url: str, part: Path, bar: Progress, name: str) -> None:
    have = part.stat().st_size
    with client.stream("GET", url, headers={"Range": f"bytes={have}-"} if have else {}) as reply:
        if reply.status_code == httpx.codes.REQUESTED_RANGE_NOT_SATISFIABLE:
            return  # Nothing is left to fetch; the checksum decides whether all is well.
        if reply.is_client_error and reply.status_code != httpx.codes.TOO_MANY_REQUESTS:
            raise LentigoError(f"Cannot fetch {name}: {url} answers {reply.status_code}")
        reply.raise_for_status()
        if reply.status_code != httpx.codes.PARTIAL_CONTENT:
            have = 0
        length = reply.headers.get("Content-Length")
        task = bar.add_task(name, completed=have, total=have + int(length) if length else None)
        try:
            with part.open("ab" if have else "wb") as file:
                for chunk in reply.iter_bytes():
                    bar.advance(task, file.write(chunk))
        finally:
            bar.remove_task(task)


def _verify(part: Path, remote: Remote) -> None:
    with part.open("rb") as file:
        digest = hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()
    if digest != remote.md5:
        part.unlink()
        raise LentigoError(f"{remote.name} does not match its published checksum: run again")


def _unpack(archive: Path, target: Path) -> None:
    """Flat, by base name alone: no path or link in the archive can lead out of `target`."""
    draft = target.with_name(f".{target.name}")
    draft.mkdir(exist_ok=True)
    with zipfile.ZipFile(archive) as packed:
        if sum(member.file_size for member in packed.infolist()) > MAX_UNPACKED_BYTES:
            raise LentigoError(f"{target.name}.zip unpacks to more than it should")
        for member in packed.infolist():
            name = PurePosixPath(member.filename.replace("\\", "/")).name
            if not member.is_dir() and not name.startswith("."):
                with packed.open(member) as source, (draft / name).open("wb") as file:
                    shutil.copyfileobj(source, file)
    draft.replace(target)
