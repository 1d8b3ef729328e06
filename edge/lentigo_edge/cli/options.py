"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

DEFAULT_HOME = Path("~/.lentigo/edge")

HomeOption = Annotated[
    Path,
    typer.Option(
        "--home", metavar="DIR", envvar="LENTIGO_EDGE_HOME", help="The folder of settings and data."
    ),
]
