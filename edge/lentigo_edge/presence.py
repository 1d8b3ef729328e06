"""A locked file by which the agent keeps its home to itself, and tells `status` of its link."""

import fcntl
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from time import sleep

from lentigo_shared.errors import ConflictError

FILE_NAME = "agent.lock"


@contextmanager
def claim(home: Path) -> Iterator[Callable[[str], None]]:
    """Be the home's only agent. Yields a function that publishes a line about the link."""
    with (home / FILE_NAME).open("ab", buffering=0) as file:
        # A `status` command holds the lock for an instant.
        for _ in range(10):
            with suppress(BlockingIOError):
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            sleep(0.02)
        else:
            raise ConflictError(f"An agent is already running in {home}.")

        def tell(line: str) -> None:
            # A full disk must not stop the agent from delivering what it has.
            with suppress(OSError):
                file.truncate(0)
                file.write(line.encode())

        tell("starting")
        yield tell


def link_line(home: Path) -> str | None:
    """What the agent last said of its link, or None if no agent runs."""
    with suppress(FileNotFoundError), (home / FILE_NAME).open(encoding="utf-8") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return file.read()
    return None
