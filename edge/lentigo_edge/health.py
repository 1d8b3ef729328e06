"""What a device tells the cloud about itself."""

import shutil
from functools import cache
from importlib.metadata import version
from pathlib import Path

from lentigo_edge.device import Device
from lentigo_edge.outbox.sending import backlog
from lentigo_shared.messages import Health

_THERMOMETER = Path("/sys/class/thermal/thermal_zone0/temp")


def report(device: Device, *, fault: str | None) -> Health:
    with device.outbox.read() as db:
        waiting = backlog(db, device.identity.clinic)
    return Health(
        clock=max(device.clock(), 0),
        backlog=waiting.captures,
        software=_software(),
        model=device.bundle.manifest.version,
        disk_free=shutil.disk_usage(device.home).free,
        temperature=_temperature(),
        fault=_line(fault),
        update_fault=_line(device.update_fault),
    )


def _line(text: str | None) -> str | None:
    """The cloud would refuse the whole report for one control character."""
    return text and "".join(each if each.isprintable() else " " for each in text[:300])


@cache
def _software() -> str:
    return version("lentigo")


def _temperature() -> float | None:
    try:
        celsius = int(_THERMOMETER.read_text()) / 1000
    except (OSError, ValueError):
        return None
    return celsius if -100 < celsius < 300 else None
