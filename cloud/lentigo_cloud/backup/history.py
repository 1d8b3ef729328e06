"""Finding a deployment's journals, and merging them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from lentigo_cloud.backup import journal
from lentigo_cloud.backup.entries import BackedUp, Entry
from lentigo_shared.errors import LentigoError


@dataclass
class History:
    entries: list[Entry]
    """Oldest first, each once."""
    journals: list[Path] = field(default_factory=list)
    """Those that go on from the backup."""
    damaged: dict[Path, int] = field(default_factory=dict)
    """The number of unreadable lines."""


def gather(
    secret: bytes, made_at: datetime, *, own: Path, usual: Sequence[Path], given: Sequence[Path]
) -> History:
    """`own` is the backup's copy. A usual place may be empty, and a given file or folder not."""
    entries, _ = journal.read(own, secret)
    history = History([])
    named = [path / usual[0].name if path.is_dir() else path for path in given]
    for path in dict.fromkeys(path.resolve() for path in [*named, *usual]):
        wanted = any(path == other.resolve() for other in named)
        try:
            found, unreadable = journal.read(path, secret)
        except FileNotFoundError:
            found, unreadable = [], 0
        except PermissionError:
            # On another machine, the original's path can be in someone else's folder.
            if wanted:
                raise
            continue
        if wanted and not found:
            raise LentigoError(f"{path} is missing, or no journal of the backup's deployment.")
        if BackedUp(made_at) in found:
            history.journals.append(path)
        if unreadable:
            history.damaged[path] = unreadable
        entries += found
    history.entries = sorted(dict.fromkeys(entries), key=lambda entry: entry.at)
    return history
