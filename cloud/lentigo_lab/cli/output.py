"""Options and output that the data, predict and evaluate commands share."""

import json
import sys
from pathlib import Path
from typing import Annotated

import msgspec
import typer

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object, and nothing else.")]
BundleFolder = Annotated[
    Path | None,
    typer.Option("--bundle", metavar="DIR", help="A bundle other than the shipped one."),
]


def print_json(value: object) -> None:
    print(json.dumps(msgspec.to_builtins(value, enc_hook=str)))


def printable(text: str) -> str:
    """One line that is safe for a terminal, whatever a file's name or a cell holds."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def print_error(text: str) -> None:
    print(f"Error: {printable(text)}", file=sys.stderr)
