"""A drill from start to end: rounds of captures under faults, then the audit."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from sqlalchemy import func, select

from lentigo_cloud.fleet.clinics import add_clinic
from lentigo_cloud.store.tables.delivery import RejectedMessage
from lentigo_cloud.store.tables.records import Capture, Picture
from lentigo_lab.drill.cloud import running_cloud
from lentigo_lab.drill.fleet import Agent, prepare_agents
from lentigo_lab.drill.nurse import Nurse, examined_photos
from lentigo_lab.drill.plan import Plan
from lentigo_lab.drill.proxy import Proxy
from lentigo_lab.drill.report import Report, RoundReport
from lentigo_lab.drill.rounds import Drill
from lentigo_lab.stack.local import new_device

CLINICS = ("North", "South")


def run_drill(
    plan: Plan,
    folder: Path,
    stop: threading.Event,
    on_round: Callable[[RoundReport], None] = lambda _: None,
) -> Report:
    """Setting `stop` ends it with a KeyboardInterrupt, once all its processes are gone."""
    began, rounds = time.monotonic(), []
    with _set_up(plan, folder, stop) as drill:
        drill.await_contact()
        for index, each in enumerate(plan.rounds()):
            rounds.append(drill.play(index, each))
            on_round(rounds[-1])
        losses = drill.settle()
        with drill.cloud.home.database.read() as session:
            pictures, withdrawn, skewed, set_aside = (
                session.scalars(count).one()
                for count in (
                    select(func.count(Picture.capture_id)),
                    select(func.count(Capture.withdrawn_at)),
                    select(func.count()).where(Capture.clock_skewed),
                    select(func.count(RejectedMessage.id)),
                )
            )
    kinds = Counter(fault.value for each in rounds for fault in each.faults)
    return Report(
        stack="servers" if plan.servers else "embedded",
        seed=plan.seed,
        agents=plan.agents,
        captured=sum(line.id is not None for nurse in drill.nurses for line in nurse.ledger),
        **losses,
        faults=kinds.total(),
        faults_by_kind=dict(sorted(kinds.items())),
        recovery_seconds=rounds[-1].recovery_seconds,
        pictures=pictures,
        withdrawn=withdrawn,
        clock_skewed=skewed,
        set_aside=set_aside,
        seconds=round(time.monotonic() - began, 1),
        rounds=rounds,
    )


@contextmanager
def _set_up(plan: Plan, folder: Path, stop: threading.Event) -> Iterator[Drill]:
    prepare_agents()
    with ExitStack() as stack:
        cloud = stack.enter_context(
            running_cloud(folder, on_servers=plan.servers, clinic=CLINICS[0])
        )
        with cloud.home.database.write() as session:
            add_clinic(session, CLINICS[1])
        nurses, photos = [], examined_photos()
        for index in range(plan.agents):
            name = f"device-{index + 1:02}"
            home = new_device(cloud.home, folder / name, name=name, clinic=CLINICS[index % 2])
            proxy = stack.enter_context(closing(Proxy(cloud.home.settings.mqtt_port)))
            agent = stack.enter_context(closing(Agent(home, proxy, plan.link)))
            nurses.append(Nurse(agent, photos, plan.random(name)))
        yield Drill(plan, cloud, nurses, stop)
