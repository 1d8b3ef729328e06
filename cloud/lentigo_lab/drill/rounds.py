"""Captures under faults, round by round, and the wait for all of them to arrive."""

import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from lentigo_cloud.supervisor import START_SECONDS
from lentigo_cloud.worker.queue import TaskQueue
from lentigo_lab.drill.agent import Station
from lentigo_lab.drill.audit import audit
from lentigo_lab.drill.cloud import Cloud
from lentigo_lab.drill.faults import strike
from lentigo_lab.drill.nurse import Nurse
from lentigo_lab.drill.plan import Plan, Round
from lentigo_lab.drill.report import RoundReport
from lentigo_shared.errors import LentigoError


@dataclass
class Drill:
    plan: Plan
    cloud: Cloud
    nurses: Sequence[Nurse]
    stop: threading.Event

    def await_contact(self) -> None:
        """Until every agent has heard from ingest, and a worker has taken the first task."""
        deadline = time.monotonic() + START_SECONDS
        with TaskQueue(self.cloud.home) as queue:
            while [n for n in self.nurses if not n.agent.call(Station.has_heard)] or queue.length():
                if stopped := self.cloud.restarted:
                    lines = self.cloud.log.read_text().splitlines()
                    cause = next((line for line in lines[::-1] if not line.startswith("{")), "")
                    raise LentigoError(f"The {stopped[0]} stopped before any fault. {cause}")
                if time.monotonic() > deadline:
                    raise LentigoError(f"The cloud was not ready after {START_SECONDS} s.")
                self._pause(0.2)

    def play(self, index: int, round_: Round) -> RoundReport:
        random, began = self.plan.random(index), time.monotonic()
        moments = sorted(random.uniform(0.1, 0.9) for _ in round_.faults)
        agents = [nurse.agent for nurse in self.nurses]
        working = {n: count for n, count in zip(self.nurses, round_.captures, strict=True) if count}
        with ThreadPoolExecutor(len(self.nurses)) as pool:
            shifts = [pool.submit(self._work, n, count - 1, began) for n, count in working.items()]
            for moment, fault in zip(moments, round_.faults, strict=True):
                self._pause(began + moment * self.plan.round_seconds - time.monotonic())
                strike(fault, self.cloud, agents, random)
            struck_at = time.monotonic()
            for shift in shifts:
                shift.result()
            # Every device makes its last capture after the last fault, to show that results flow.
            list(pool.map(Nurse.capture, working))
        return RoundReport(
            round_.faults, sum(round_.captures), self._recovery([*working], struck_at)
        )

    def settle(self) -> dict[str, int]:
        """The losses, as soon as there are none, or once nothing has moved for a long time."""
        before, moved_at = None, time.monotonic()
        while True:
            unfinished = sum(nurse.agent.call(Station.unfinished) for nurse in self.nurses)
            out_of_patience = time.monotonic() - moved_at > self.plan.patience
            losses = None
            if not unfinished or out_of_patience:
                losses = audit(self.cloud.home, self.nurses)
                if out_of_patience or not any(losses.values()):
                    return losses
            if (unfinished, losses) != before:
                before, moved_at = (unfinished, losses), time.monotonic()
            self._pause(3 if losses else 0.5)

    def _work(self, nurse: Nurse, count: int, began: float) -> None:
        for done in range(count):
            self._pause(began + done / count * self.plan.round_seconds - time.monotonic())
            nurse.capture()

    def _recovery(self, nurses: Sequence[Nurse], since: float) -> float | None:
        """Seconds until each of the devices had the result of a capture made after `since`."""
        times = []
        for nurse in nurses:
            while (at := nurse.agent.call(Station.first_result, since)) is None:
                if time.monotonic() > since + self.plan.patience:
                    return None
                self._pause(0.2)
            times.append(round(at - since, 1))
        return max(times, default=None)

    def _pause(self, seconds: float) -> None:
        if self.stop.wait(max(seconds, 0)):
            raise KeyboardInterrupt
