"""What each kind of fault does."""

import time
from collections.abc import Sequence
from random import Random

from lentigo_lab.drill.cloud import Cloud
from lentigo_lab.drill.fleet import Agent
from lentigo_lab.drill.plan import Fault

_YEAR = 365 * 86_400
_CLOCK_ERRORS = (-100 * _YEAR, -_YEAR, -3600, 3600, 86_400, 20 * _YEAR)
_PROCESS_NAMES = {
    Fault.KILL_BROKER: "broker",
    Fault.KILL_INGEST: "ingest",
    Fault.KILL_WORKERS: "worker",
    Fault.KILL_REDIS: "redis",
    Fault.KILL_POSTGRESQL: "postgresql",
}


def strike(fault: Fault, cloud: Cloud, agents: Sequence[Agent], random: Random) -> None:
    """Returns at once: each fault ends by itself."""
    seconds = random.uniform(0.5, 3)
    if fault in _PROCESS_NAMES:
        cloud.kill(_PROCESS_NAMES[fault], seconds=seconds)
        return
    for agent in random.sample(agents, random.randint(len(agents) // 4 or 1, len(agents))):
        mischief, until = agent.troubles.mischief, time.monotonic() + 2 + seconds
        match fault:
            case Fault.KILL_AGENTS:
                agent.kill()
            case Fault.CUT_LINKS:
                agent.proxy.cut(seconds)
            case Fault.STALL_LINKS:
                # Some come back to life, and some outlast the keep-alive.
                agent.proxy.stall(random.uniform(1, 30))
            case Fault.DOUBLE_MESSAGES:
                mischief.double = until
            case Fault.REORDER_MESSAGES:
                mischief.reorder = until
            case Fault.CORRUPT_MESSAGES:
                mischief.corrupt = until
            case Fault.WRONG_CLOCKS:
                agent.troubles.clock_error = random.choice(_CLOCK_ERRORS)
