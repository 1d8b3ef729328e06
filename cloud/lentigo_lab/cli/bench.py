"""`bench`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from lentigo_lab.cli.output import AsJson, print_json
from lentigo_shared.console import print_table


class Part(StrEnum):
    EDGE = "edge"
    CLOUD = "cloud"
    API = "api"


def bench(
    parts: Annotated[
        list[Part] | None,
        typer.Argument(metavar="[edge|cloud|api]", case_sensitive=False, help="Default: all."),
    ] = None,
    data: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Your own photos. Default: drawn ones.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Measure our speed beside the usual way. Run it on an idle machine.

    It needs the train extra, and starts a Mosquitto, Redis and PostgreSQL of its own on loopback.
    """
    from lentigo_lab.benchmarks import report
    from lentigo_lab.benchmarks.measuring import Effort
    from lentigo_lab.benchmarks.run import run_benchmarks
    from lentigo_shared.service import interrupt_on_sigterm

    def tell(name: str) -> None:
        typer.echo(f"Measuring the {name}. This takes a few minutes.", err=True)

    interrupt_on_sigterm()
    figures = run_benchmarks(dict.fromkeys(parts or Part), data, Effort(), tell)
    if as_json:
        print_json(figures)
    else:
        print_table(report.HEADINGS, report.rows(figures))
