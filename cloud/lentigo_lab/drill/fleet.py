"""The drill's hold on an agent's process."""

import multiprocessing
from collections.abc import Callable
from contextlib import suppress
from multiprocessing import forkserver
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import TypeVar, cast

from lentigo_edge.identity import Identity
from lentigo_lab.drill import agent
from lentigo_lab.drill.mischief import UnrulyLink
from lentigo_lab.drill.proxy import Proxy
from lentigo_shared.children import deaf_to_ctrl_c
from lentigo_shared.errors import LentigoError

T = TypeVar("T")

# Importing once for all agents saves a second of processor time at each start.
_PROCESSES = multiprocessing.get_context("forkserver")
_PROCESSES.set_forkserver_preload(["lentigo_lab.cli", agent.__name__])


def prepare_agents() -> None:
    """Start the process that agents are forked from, so that Ctrl-C spares even a newborn one."""
    with deaf_to_ctrl_c():
        forkserver.ensure_running()


class KilledError(Exception):
    """The agent was killed before it answered. It may or may not have done as it was asked."""


class Agent:
    """One thread at a time may call it, and any may kill it. A call starts it if need be."""

    def __init__(self, home: Path, proxy: Proxy, link: type[UnrulyLink]) -> None:
        self.home, self.proxy = home, proxy
        self.identity = Identity.load(home)
        self.troubles = agent.Troubles()
        self._link = link
        self._running: tuple[BaseProcess, Connection] | None = None
        # Exit codes cannot tell: `multiprocessing` garbles them when threads start processes.
        self._killed: BaseProcess | None = None

    def call_once(self, method: Callable[..., T], *arguments: object) -> T:
        """Call a method of the agent's `Station`."""
        process, calls = self._running or self._start()
        try:
            calls.send((self.troubles, method, arguments))
            return cast(T, calls.recv())
        except (EOFError, OSError) as error:
            killed = self._killed is process
            self.close()
            if killed:
                raise KilledError from error
            last_words = (self.home / "agent.log").read_text().strip().rpartition("\n")[2]
            raise LentigoError(f"{self.identity.name} stopped by itself: {last_words}") from error

    def call(self, method: Callable[..., T], *arguments: object) -> T:
        """The same, for a method that is safe to repeat."""
        while True:
            with suppress(KilledError):
                return self.call_once(method, *arguments)

    def kill(self) -> None:
        if running := self._running:
            self._killed = running[0]
            running[0].kill()

    def close(self) -> None:
        self.kill()
        running, self._running = self._running, None
        if running:
            running[0].join()
            running[1].close()

    def _start(self) -> tuple[BaseProcess, Connection]:
        ours, theirs = _PROCESSES.Pipe()
        arguments = (self.home, self.proxy.port, theirs, self._link)
        process = _PROCESSES.Process(target=agent.main, args=arguments)
        with theirs:
            process.start()
        self._running = process, ours
        return self._running
