"""`lentigo-edge doctor`."""

from lentigo_edge.cli.options import DEFAULT_HOME, HomeOption
from lentigo_shared.console import JsonOption
from lentigo_shared.doctor import ChosenChecks, examine, report


def doctor(
    checks: ChosenChecks = None, as_json: JsonOption = False, home: HomeOption = DEFAULT_HOME
) -> None:
    """Check each part of the device, and say how to fix what is wrong."""
    from lentigo_edge.doctor import Doctor

    report(examine(Doctor(home).checks, checks or ()), as_json=as_json)
