"""What both `doctor` commands share: running checks, and the checks of a home's folder."""

import os
import pwd
import shutil
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Literal

import typer

from lentigo_shared.console import print_json
from lentigo_shared.errors import LentigoError

PATIENCE_SECONDS = 15.0
CLOCK_TOLERANCE_SECONDS = 300
LEAST_FREE_BYTES = 10**9
SET_THE_CLOCK = "Let this machine reach a time server, and run `timedatectl set-ntp true`."

ChosenChecks = Annotated[list[str] | None, typer.Argument(help="Only these. Default: all.")]


class FaultError(Exception):
    def __init__(self, cause: str, *, fix: str) -> None:
        super().__init__(cause)
        self.fix = fix


class Check:
    def __init__(self, run: Callable[[], str], *needs: str) -> None:
        self.run = run
        """Says what it found, or raises FaultError."""
        self.needs = needs
        """The checks whose faults this one could only repeat."""


@dataclass(frozen=True)
class Finding:
    state: Literal["ok", "fault", "not checked"]
    detail: str
    fix: str | None = None


@contextmanager
def mended_by(fix: str) -> Iterator[None]:
    """Any error in the block, or in the decorated check, is a fault with this remedy."""
    try:
        yield
    except (LentigoError, OSError, ValueError) as error:
        raise FaultError(str(error), fix=fix) from error


def comes_true(condition: Callable[[], object]) -> bool:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (held := bool(condition())) and time.monotonic() < deadline:
        time.sleep(0.05)
    return held


def examine(checks: Mapping[str, Check], chosen: Sequence[str] = ()) -> dict[str, Finding]:
    """Run the chosen checks, or all, and those that they need."""
    if unknown := [name for name in chosen if name.lower() not in checks]:
        raise LentigoError(f"No check is named {unknown[0]}. The checks: {', '.join(checks)}.")
    found: dict[str, Finding] = {}

    def finding(name: str) -> Finding:
        if name not in found:
            try:
                if failed := [
                    other for other in checks[name].needs if finding(other).state != "ok"
                ]:
                    found[name] = Finding("not checked", f"Not checked without {failed[0]}.")
                else:
                    found[name] = Finding("ok", checks[name].run())
            except FaultError as fault:
                found[name] = Finding("fault", str(fault), fault.fix)
        return found[name]

    for name in chosen or checks:
        finding(name.lower())
    return found


def report(found: Mapping[str, Finding], *, as_json: bool) -> None:
    """Print the findings, and end with status 1 if there is a fault."""
    healthy = all(each.state == "ok" for each in found.values())
    if as_json:
        checks = {name: asdict(each) for name, each in found.items()}
        print_json({"healthy": healthy, "checks": checks})
    else:
        for name, each in found.items():
            mark = {"ok": "ok", "fault": "FAULT", "not checked": "-"}[each.state]
            typer.echo(f"{mark:<6}{name:<14}{each.detail}")
            if each.fix:
                typer.echo(f"{'':<20}Fix: {each.fix}")
    if not healthy:
        raise typer.Exit(1)


def check_home(home: Path, *, first_step: str) -> str:
    """First of all: other checks write here, and the service could not read what root wrote."""
    with mended_by(f"Name the right folder with --home, or run `{first_step}`."):
        if not home.is_dir():
            raise LentigoError(f"{home} does not exist.")
        status = home.stat()
    if status.st_uid != os.geteuid():
        raise FaultError(f"{home} belongs to another user.", fix="Run this as its owner.")
    if status.st_mode & 0o077:
        raise FaultError(f"{home} is open to other users.", fix=f"chmod 700 {home}")
    for path in (*home.glob("*"), *home.glob("keys/*")):
        if path.exists() and path.name != "lost+found" and not os.access(path, os.R_OK):
            owner = pwd.getpwuid(status.st_uid).pw_name
            raise FaultError(f"{path} cannot be read.", fix=f"sudo chown -R {owner}: {home}")
    return f"Only its owner can open {home}."


def check_disk(home: Path, *, fix: str) -> str:
    free = shutil.disk_usage(home).free
    if not os.access(home, os.W_OK):
        fix = "Look for disk errors with `dmesg`. Replace a failing disk or card."
        raise FaultError(f"{home} is read-only.", fix=fix)
    if free < LEAST_FREE_BYTES:
        raise FaultError(f"Only {free / 1e6:,.0f} MB are free.", fix=fix)
    return f"{free / 1e9:,.1f} GB are free."
