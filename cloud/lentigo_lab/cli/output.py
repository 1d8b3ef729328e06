"""Options and output that the lab's commands share."""

import sys
from pathlib import Path
from typing import Annotated

import typer

BundleFolder = Annotated[
    Path | None,
    typer.Option("--bundle", metavar="DIR", help="A bundle other than the shipped one."),
]


def printable(text: str) -> str:
    """One line that is safe for a terminal, whatever a file's name or a cell holds."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def print_error(text: str) -> None:
    print(f"Error: {printable(text)}", file=sys.stderr)
