"""Child processes that never outlive their parent."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

# The command takes the shell's place, and gets the signal when our end of its input closes.
_TETHER = 'exec 3<&0; (read _ <&3; kill -s "$0" $$) >/dev/null 2>&1 & exec "$@"'


def tethered(command: Sequence[object], last_signal: signal.Signals) -> list[str]:
    """Run with a pipe as its input, the command gets the signal however its parent ends."""
    return ["/bin/sh", "-c", _TETHER, last_signal.name.removeprefix("SIG"), *map(str, command)]


def python_command(module: str, *arguments: object) -> list[object]:
    return [sys.executable, "-P", "-m", module, *arguments]


class Child:
    """A process that can be started again. It leads a group, so that a kill takes all of it."""

    def __init__(
        self,
        name: str,
        command: Sequence[object],
        *,
        log: Path | None = None,
        environment: Mapping[str, str] | None = None,
        user: str | None = None,
        stop_signal: signal.Signals = signal.SIGTERM,
    ) -> None:
        self.name = name
        self.started_at = 0.0
        self._command, self._log, self._user, self._stop_signal = command, log, user, stop_signal
        # Numeric libraries would each start a thread per core, and slow one another.
        self._environment = {"OPENBLAS_NUM_THREADS": "1", **(environment or os.environ)}
        self._process: subprocess.Popen[bytes] | None = None

    @property
    def running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    @property
    def pid(self) -> int:
        assert self._process
        return self._process.pid

    @property
    def last_words(self) -> str:
        """The last line of its log, for one that has failed."""
        lines = self._log.read_text(errors="replace").splitlines() if self._log else []
        return lines[-1] if lines else "Its own message says why."

    def start(self) -> None:
        self.kill()
        with ExitStack() as files:
            log = files.enter_context(self._log.open("ab")) if self._log else None
            self._process = subprocess.Popen(
                tethered(self._command, self._stop_signal),
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                env=self._environment,
                user=self._user,
                cwd="/" if self._user else None,
                process_group=0,
            )
        self.started_at = time.monotonic()

    def ask_to_stop(self) -> None:
        if self._process:
            self._process.send_signal(self._stop_signal)

    def kill(self) -> None:
        process, self._process = self._process, None
        if process and process.stdin:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            process.stdin.close()
            process.wait()


@contextmanager
def running(child: Child) -> Iterator[Child]:
    child.start()
    try:
        yield child
    finally:
        stop_all([child])


@contextmanager
def deaf_to_ctrl_c() -> Iterator[None]:
    """A terminal sends Ctrl-C to a whole group. Processes started in this block ignore it."""
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)


def stop_all(children: Iterable[Child], *, patience: float = 10) -> None:
    children = list(children)
    for child in children:
        child.ask_to_stop()
    deadline = time.monotonic() + patience
    while any(child.running for child in children) and time.monotonic() < deadline:
        time.sleep(0.02)
    for child in children:
        child.kill()
