"""`lentigo-cloud doctor`."""

from typing import Annotated

import typer

from lentigo_cloud.cli.options import DEFAULT_HOME, HomeOption
from lentigo_shared.console import JsonOption
from lentigo_shared.doctor import examine, report


def doctor(
    checks: Annotated[list[str] | None, typer.Argument(help="Only these. Default: all.")] = None,
    as_json: JsonOption = False,
    home: HomeOption = DEFAULT_HOME,
) -> None:
    """Check each part of the cloud, and say how to fix what is wrong."""
    from lentigo_cloud.doctor import Doctor

    report(examine(Doctor(home).checks, checks or ()), as_json=as_json)
