import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import lentigo_cloud.cli
import lentigo_edge.cli
from lentigo_edge.settings import Settings

DEPLOY = Path(__file__).parents[2] / "deploy"


def test_systemd_finds_no_fault_in_any_unit(tmp_path):
    units = shutil.copytree(DEPLOY / "systemd", tmp_path / "units")
    for unit in units.glob("*.service"):
        # It insists that each program is installed.
        text = re.sub(r"/opt/[\w-]+/bin/", f"{sys.prefix}/bin/", unit.read_text())
        unit.write_text(text.replace("/usr/bin/weston", "/bin/true"))
    files = [path for path in units.iterdir() if path.is_file()]
    done = subprocess.run(["systemd-analyze", "verify", *files], capture_output=True, text=True)
    ours = [line for line in done.stderr.splitlines() if "lentigo" in line]
    assert (done.returncode, ours) == (0, [])


def test_the_units_run_commands_that_exist_and_the_kiosk_opens_the_station():
    apps = {"cloud": lentigo_cloud.cli.app, "edge": lentigo_edge.cli.app}
    text = "".join(unit.read_text() for unit in DEPLOY.glob("systemd/*.service"))
    started = re.findall(r"ExecStart=/opt/lentigo-(\w+)/bin/lentigo-\1 (\w+)", text)
    assert len(started) == 6
    for side, verb in started:
        assert verb in {command.callback.__name__ for command in apps[side].registered_commands}
    for name in ("kiosk-policy.json", "kiosk-browser.sh"):
        assert f"http://127.0.0.1:{Settings().station_port}" in (DEPLOY / name).read_text()


@pytest.mark.parametrize("script", ["install-pi.sh", "install-server.sh"])
def test_a_32_bit_system_is_told_so_before_anything_is_installed(tmp_path, script):
    # Nothing else is on the path, so a script that went on could not change this machine.
    (tmp_path / "dirname").symlink_to(shutil.which("dirname"))
    (tmp_path / "dpkg").write_text("#!/bin/sh\necho armhf\n")
    (tmp_path / "dpkg").chmod(0o755)
    done = subprocess.run([DEPLOY / script], env={"PATH": tmp_path}, capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stderr.startswith("Error: Lentigo needs a 64-bit system.")


def test_shellcheck_finds_no_fault_in_any_script():
    scripts = [*DEPLOY.glob("*.sh"), *DEPLOY.glob("container/*")]
    command = ["shellcheck", "--external-sources", *scripts]
    done = subprocess.run(command, cwd=DEPLOY.parent, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")
