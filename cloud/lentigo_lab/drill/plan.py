"""What a drill will do. The seed decides all of it but the timing of the processes."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from math import ceil
from random import Random
from typing import NamedTuple

from lentigo_lab.drill.mischief import UnrulyLink

FAULTS_PER_ROUND = 3
CAPTURES_PER_ROUND = 840


class Fault(StrEnum):
    KILL_AGENTS = "kill_agents"
    KILL_BROKER = "kill_broker"
    KILL_INGEST = "kill_ingest"
    KILL_WORKERS = "kill_workers"
    KILL_REDIS = "kill_redis"
    KILL_POSTGRESQL = "kill_postgresql"
    CUT_LINKS = "cut_links"
    STALL_LINKS = "stall_links"
    DOUBLE_MESSAGES = "double_messages"
    REORDER_MESSAGES = "reorder_messages"
    CORRUPT_MESSAGES = "corrupt_messages"
    WRONG_CLOCKS = "wrong_clocks"


class Round(NamedTuple):
    faults: Sequence[Fault]
    captures: Sequence[int]
    """For each agent."""


@dataclass(frozen=True, kw_only=True)
class Plan:
    servers: bool = False
    """Mosquitto, Redis and PostgreSQL, in place of the embedded stack."""
    seed: int = 0
    captures: int = 10_000
    agents: int = 20
    faults: Sequence[Fault] = tuple(Fault)
    round_seconds: float = 6.0
    patience: float = 90.0
    """Seconds without progress after which what is missing counts as missing."""
    link: type[UnrulyLink] = UnrulyLink

    def random(self, purpose: object) -> Random:
        """Each thread draws from its own, so that their timing does not change what they draw."""
        return Random(f"{self.seed}/{purpose}")

    def rounds(self) -> list[Round]:
        """Every kind of fault occurs, however few the captures."""
        absent = () if self.servers else (Fault.KILL_REDIS, Fault.KILL_POSTGRESQL)
        kinds = [kind for kind in self.faults if kind not in absent]
        count = max(ceil(len(kinds) / FAULTS_PER_ROUND), ceil(self.captures / CAPTURES_PER_ROUND))
        random, faults = self.random("faults"), list[Fault]()
        while len(faults) < count * FAULTS_PER_ROUND:
            faults += random.sample(kinds, len(kinds))
        return [
            Round(faults[index * FAULTS_PER_ROUND :][:FAULTS_PER_ROUND], _split(share, self.agents))
            for index, share in enumerate(_split(self.captures, count))
        ]


def _split(total: int, parts: int) -> list[int]:
    """As evenly as can be, the larger parts last."""
    return [(total + index) // parts for index in range(parts)]
