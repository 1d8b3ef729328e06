"""`lentigo-cloud doctor`."""

from lentigo_cloud.cli.options import DEFAULT_HOME, HomeOption
from lentigo_shared.console import JsonOption
from lentigo_shared.doctor import ChosenChecks, examine, report


def doctor(
    checks: ChosenChecks = None, as_json: JsonOption = False, home: HomeOption = DEFAULT_HOME
) -> None:
    """Check each part of the cloud, and say how to fix what is wrong."""
    from lentigo_cloud.doctor import checks_of

    report(examine(checks_of(home), checks or ()), as_json=as_json)
