"""The simulated devices, spread over processes, and one replay through them."""

import math
import multiprocessing
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from multiprocessing.connection import Connection, wait
from pathlib import Path

from lentigo_lab.machine import core_count, progress_bar
from lentigo_lab.simulator import crew
from lentigo_lab.simulator.crew import Connected, Job
from lentigo_lab.simulator.shots import Shot
from lentigo_lab.simulator.tally import Tally
from lentigo_shared.bundle import Bundle
from lentigo_shared.children import deaf_to_ctrl_c
from lentigo_shared.errors import LentigoError


@contextmanager
def replay(
    shots: Sequence[Shot],
    devices: Sequence[Path],
    bundle: Bundle,
    *,
    rate: float | None = None,
    patience: float = 120,
    on_error: Callable[[str], None],
) -> Iterator[Tally]:
    """Yields when every result is in, or none has come for `patience` seconds.

    The devices stay connected until the block ends. `rate` is in captures a second, all told.
    """
    patients = dict.fromkeys(shot.intake.patient for shot in shots)
    device_of = {patient: devices[turn % len(devices)] for turn, patient in enumerate(patients)}
    jobs = [
        Job(number, device_of[shot.intake.patient], shot, number / rate if rate else 0)
        for number, shot in enumerate(shots)
    ]
    size = max(min(core_count(), len(devices)), math.ceil(len(devices) / crew.MAX_DEVICES))
    with _crews(size) as pipes:
        for index, pipe in enumerate(pipes):
            homes = set(devices[index::size])
            pipe.send((homes, [job for job in jobs if job.device in homes], bundle))
        _connect(pipes, len(devices), patience)
        tally = Tally(shots, on_error, started_at=time.monotonic())
        for pipe in pipes:
            pipe.send(tally.started_at)
        with progress_bar() as bar:
            task = bar.add_task("Replaying", total=len(shots))
            while not tally.complete and tally.idle_seconds < patience + 1 / (rate or math.inf):
                for _, event in _events(pipes):
                    tally.note(event)
                bar.update(task, completed=tally.settled)
        for pipe in pipes:
            pipe.send(True)
        yield tally


def _connect(pipes: Sequence[Connection], devices: int, patience: float) -> None:
    links: dict[Connection, Connected] = {}
    most, deadline = 0, time.monotonic() + patience
    with progress_bar() as bar:
        task = bar.add_task("Connecting", total=devices)
        while (connected := sum(each.devices for each in links.values())) < devices:
            if connected > most:
                most, deadline = connected, time.monotonic() + patience
            if time.monotonic() > deadline:
                fault = next((each.fault for each in links.values() if each.fault), "too slow")
                raise LentigoError(f"Only {connected} of {devices} devices connected: {fault}")
            links |= {pipe: got for pipe, got in _events(pipes) if isinstance(got, Connected)}
            bar.update(task, completed=connected)


def _events(pipes: Sequence[Connection]) -> Iterator[tuple[Connection, crew.Event]]:
    ready = wait(pipes, timeout=0.2)
    try:
        yield from ((pipe, pipe.recv()) for pipe in pipes if pipe in ready)
    except (EOFError, ConnectionError):
        raise LentigoError("A process of simulated devices has ended early.") from None


@contextmanager
def _crews(size: int) -> Iterator[list[Connection]]:
    """Each ends when its pipe closes, so none outlives this process."""
    context = multiprocessing.get_context("spawn")
    pipes, processes = [], []
    try:
        for _ in range(size):
            ours, theirs = context.Pipe()
            process = context.Process(target=crew.serve, args=(theirs,))
            with deaf_to_ctrl_c():
                process.start()
            theirs.close()
            pipes.append(ours)
            processes.append(process)
        yield pipes
    finally:
        for pipe in pipes:
            pipe.close()
        deadline = time.monotonic() + 10
        for process in processes:
            process.join(max(deadline - time.monotonic(), 0))
            process.kill()
            process.join()
