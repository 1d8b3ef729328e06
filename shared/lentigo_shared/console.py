"""What the three command-line programs have in common."""

import json
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated

import msgspec
import typer

from lentigo_shared.errors import LentigoError

JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]


def program(summary: str) -> typer.Typer:
    """A program or a group of commands. Tracebacks stay plain: locals can hold patient data."""
    return typer.Typer(
        help=summary,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )


def run(app: typer.Typer, *, extra: str) -> None:
    """Run `app`, and turn each failure that its user can fix into one line."""
    os.umask(0o077)
    try:
        with needing(extra):
            app()
    except LentigoError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        sys.exit(f"Error: {where}{error.strerror or error}")


@contextmanager
def needing(extra: str) -> Iterator[None]:
    """A library that the block cannot import is one of this extra's."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise LentigoError(
            f"{error.name} is not installed. Install Lentigo with its '{extra}' extra."
        ) from error


def print_json(value: object) -> None:
    typer.echo(json.dumps(msgspec.to_builtins(value, enc_hook=str)))


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Plain columns that never wrap, so that an id can be copied. None shows as a dash."""
    lines = [headings, *(["-" if cell is None else str(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        typer.echo("  ".join(map(str.ljust, line, widths)).rstrip())
