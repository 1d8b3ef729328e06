"""`bench`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from lentigo_shared.console import JsonOption, needing, print_json, print_table


class Part(StrEnum):
    EDGE = "edge"
    CLOUD = "cloud"
    API = "api"
    SOAK = "soak"
    EMBEDDED_SOAK = "embedded-soak"


USUAL = Part.EDGE, Part.CLOUD, Part.API


def bench(
    parts: Annotated[
        list[Part] | None,
        typer.Argument(
            metavar="[edge|cloud|api|soak|embedded-soak]",
            case_sensitive=False,
            help="Default: the first three. A soak watches for leaks under load.",
        ),
    ] = None,
    data: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Your own photos. Default: drawn ones.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Measure our speed beside the usual way. Run it on an idle machine.

    It needs the train extra, and starts a Mosquitto, Redis and PostgreSQL of its own on loopback.
    """
    from lentigo_lab.benchmarks import report
    from lentigo_lab.benchmarks.measuring import Effort
    from lentigo_lab.benchmarks.run import run_benchmarks
    from lentigo_shared.service import interrupt_on_sigterm

    effort = Effort()

    def tell(name: str) -> None:
        minutes = "a few" if name in USUAL else effort.soak_seconds // 60
        typer.echo(f"Measuring the {name}. This takes {minutes} minutes.", err=True)

    interrupt_on_sigterm()
    with needing("train"):
        figures = run_benchmarks(dict.fromkeys(parts or USUAL), data, effort, tell)
    if as_json:
        print_json(figures)
    else:
        print_table(report.HEADINGS, report.rows(figures))
