"""Short drills with every kind of fault, and one that has to fail."""

import json
import os
import signal
import subprocess
import threading
from collections import Counter
from functools import partial

import pytest
from typer.testing import CliRunner

from lentigo_lab.cli import app
from lentigo_lab.drill import plan
from lentigo_lab.drill.plan import Fault, Plan
from lentigo_lab.drill.report import LOSSES
from lentigo_shared.children import python_command
from tests.support.broken_rule import TrustingLink
from tests.support.stack import eventually


@pytest.fixture
def drill(monkeypatch):
    """The command, with fewer agents and shorter rounds. Returns its exit code and its report."""

    def run(*arguments, **changes):
        monkeypatch.setattr(plan, "Plan", partial(Plan, agents=3, round_seconds=2, **changes))
        monkeypatch.setattr("lentigo_shared.service.stop_signal", threading.Event)
        done = CliRunner().invoke(app, ["drill", "--json", *arguments], catch_exceptions=False)
        return done.exit_code, json.loads(done.stdout)

    return run


@pytest.mark.parametrize("servers", [False, True])
def test_a_default_drill_has_30_faults_and_the_seed_decides_them(servers):
    rounds = Plan(servers=servers, seed=1).rounds()
    faults = Counter(fault for each in rounds for fault in each.faults)
    assert faults.total() >= 30
    assert min(faults.values()) >= 3
    assert sum(sum(each.captures) for each in rounds) == 10_000
    assert rounds == Plan(servers=servers, seed=1).rounds() != Plan(servers=servers).rounds()


@pytest.mark.parametrize(
    ("stack", "absent"), [("embedded", {"kill_redis", "kill_postgresql"}), ("servers", set())]
)
def test_a_short_drill_loses_nothing(drill, stack, absent):
    code, report = drill("--stack", stack, "--captures", "301")
    assert {name: report[name] for name in LOSSES} == dict.fromkeys(LOSSES, 0)
    assert (code, report["captured"]) == (0, 301)
    assert set(Fault) - set(report["faults_by_kind"]) == absent
    assert None not in [each["recovery_seconds"] for each in report["rounds"]]
    assert report["pictures"] > 0
    assert report["withdrawn"] > 0


def test_the_drill_reports_the_loss_of_a_device_that_trusts_the_broker(drill):
    code, report = drill(
        "--captures", "60", faults=[Fault.KILL_INGEST], link=TrustingLink, patience=8
    )
    assert code == 1
    assert 0 < report["lost"] <= report["captured"] == 60
    assert report["duplicated"] == report["misfiled"] == 0


def test_ctrl_c_leaves_no_process_and_no_file(tmp_path_factory):
    scratch = tmp_path_factory.mktemp("t")
    with subprocess.Popen(
        list(map(str, python_command("lentigo_lab", "drill"))),
        env=os.environ | {"TMPDIR": str(scratch)},
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            eventually(lambda: list(scratch.glob("*/device-02/agent.log")), seconds=300)
        finally:
            os.killpg(process.pid, signal.SIGINT)
        _, errors = process.communicate(timeout=120)

    def left_over():
        listed = subprocess.run(["ps", "-o", "stat=", "-s", str(process.pid)], capture_output=True)
        return [state for state in listed.stdout.split() if not state.startswith(b"Z")]

    assert process.returncode == 130, errors
    assert "Traceback" not in errors
    assert list(scratch.iterdir()) == []
    eventually(lambda: not left_over())
