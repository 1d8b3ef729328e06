"""What the benchmarks share."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from lentigo_cloud.home import Home
from lentigo_cloud.supervisor import await_ports, cloud_part
from lentigo_shared.children import running
from lentigo_shared.errors import LentigoError

PATIENCE_SECONDS = 180

Figures = dict[str, float]


@dataclass(frozen=True)
class Effort:
    photos: int = 60
    """A quarter as many large ones."""
    devices: int = 50
    backlog: int = 200
    """Captures of each device in one round. The baseline, being slower, gets a fifth of them."""
    rounds: int = 3
    requests: int = 200
    """Samples behind each percentile."""
    stored: int = 1_000_000
    soak_seconds: int = 1200


def p95_ms(seconds: Sequence[float]) -> float:
    return 1000 * float(np.percentile(seconds, 95))


@contextmanager
def part(home: Home, name: str, *, port: int) -> Iterator[None]:
    """One part of a cloud, without the others."""
    with running(cloud_part(home, name, home.path / "cloud.log")) as process:
        await_ports([process], home.settings.listen, [port])
        yield


def wait_for(what: str, condition: Callable[[], object], *, pause: float = 0.1) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise LentigoError(f"The benchmark waited {PATIENCE_SECONDS} s in vain for {what}.")
        time.sleep(pause)
