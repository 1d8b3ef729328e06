"""The bundles on a device: the one that it runs, the one before, and one on its way."""

import logging
import shutil
from collections.abc import Iterator
from pathlib import Path

from lentigo_shared.bundle import Bundle
from lentigo_shared.errors import LentigoError
from lentigo_shared.files import write_whole

FOLDER = "models"
_CHOICE = "running"
"""Names the running bundle and the one before. Replacing this file is the whole update."""

log = logging.getLogger(__name__)


def bundles(home: Path) -> Iterator[Bundle]:
    """The whole ones that the device may run, the best first, and the release's own last."""
    for version in _chosen(home):
        try:
            yield Bundle.open(home / FOLDER / version)
        except (LentigoError, OSError) as error:
            log.error("Model %s is passed over. %s", version, error)
    yield Bundle.open()


def make_room(home: Path, version: str) -> Path:
    """The folder for a bundle on its way. Any other that is not needed goes."""
    folder = home / FOLDER / version
    folder.mkdir(parents=True, exist_ok=True)
    needed = {version, _CHOICE, *_chosen(home)}
    for other in folder.parent.iterdir():
        if other.name not in needed:
            shutil.rmtree(other, ignore_errors=True)
    return folder


def choose(home: Path, version: str, *, former: str) -> None:
    kept = [version, former] if former in _chosen(home) else [version]
    write_whole(home / FOLDER / _CHOICE, "\n".join(kept).encode())
    make_room(home, version)


def _chosen(home: Path) -> list[str]:
    path = home / FOLDER / _CHOICE
    lines = path.read_bytes().split() if path.exists() else []
    return [line.decode() for line in lines if line.isalnum()]
