"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

DEFAULT_HOME = Path("~/.lentigo/cloud")

HomeOption = Annotated[
    Path,
    typer.Option(
        "--home",
        metavar="DIR",
        envvar="LENTIGO_CLOUD_HOME",
        help="The folder of settings and data.",
    ),
]
ClinicOption = Annotated[
    str | None, typer.Option("--clinic", help="The clinic's name. Not needed while there is one.")
]
