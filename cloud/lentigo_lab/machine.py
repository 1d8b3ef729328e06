"""What the lab's long commands need of the machine: its cores, a progress bar, safe output."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, ProgressColumn

from lentigo_shared.errors import LentigoError


def core_count() -> int:
    """The cores that this process may use, which in a container are fewer than the machine's."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def progress_bar(count: ProgressColumn | None = None) -> Progress:
    """On standard error, and only in a terminal, so that output and logs stay clean."""
    console = Console(stderr=True)
    return Progress(
        *Progress.get_default_columns(),
        count or MofNCompleteColumn(),
        console=console,
        transient=True,
        disable=not console.is_terminal,
    )


@contextmanager
def whole_file(path: Path) -> Iterator[TextIO]:
    """Write UTF-8 text that replaces `path` only once it is complete."""
    if path.is_dir():
        raise LentigoError(f"{path} is a folder: name a file to write")
    path.parent.mkdir(parents=True, exist_ok=True)
    # A device or a link, such as /dev/stdout, must be written through and not replaced.
    through = path.is_symlink() or (path.exists() and not path.is_file())
    draft = path if through else path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
            yield file
        if not through:
            draft.replace(path)
    finally:
        if not through:
            draft.unlink(missing_ok=True)
