"""Files that only their owner reads, and that a power cut cannot leave half written."""

import os
import stat
import tempfile
from pathlib import Path

from lentigo_shared.errors import LentigoError


def private_folder(path: Path) -> None:
    """Make the folder, or close it to other users."""
    path.mkdir(parents=True, exist_ok=True)
    found = path.stat()
    if found.st_mode & stat.S_ISVTX:
        raise LentigoError(f"All users share {path}. Give Lentigo a folder of its own.")
    # What root wrote there, the service could not read.
    if found.st_uid != os.geteuid():
        raise LentigoError(f"{path} belongs to another user. Run this command as its owner.")
    path.chmod(0o700)


def write_whole(path: Path, content: bytes) -> None:
    """Replace `path` in one step, synced to disk and readable by its owner alone."""
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".writing-") as scratch:
        draft = Path(scratch, path.name)
        draft.touch(mode=0o600)
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    sync_folder(path.parent)


def sync_folder(path: Path) -> None:
    """Make the names in a folder survive a power cut."""
    folder = os.open(path, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)
