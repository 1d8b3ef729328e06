"""`drill`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from lentigo_shared.console import JsonOption, print_json
from lentigo_shared.errors import LentigoError


class Stack(StrEnum):
    EMBEDDED = "embedded"
    SERVERS = "servers"


def drill(
    stack: Annotated[
        Stack,
        typer.Option(
            case_sensitive=False, help="`servers` needs Mosquitto, Redis and PostgreSQL installed."
        ),
    ] = Stack.EMBEDDED,
    seed: Annotated[int, typer.Option(metavar="N", help="Decides the faults and captures.")] = 0,
    captures: Annotated[
        int, typer.Option(metavar="N", min=1, max=200_000, help="How many the agents accept.")
    ] = 10_000,
    keep: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Work in this new folder, and leave the logs there."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Check that no capture is lost while parts and links fail.

    It starts a cloud and 20 agents of its own on loopback, and exits with 1 on any loss.
    """
    import tempfile
    from contextlib import nullcontext

    from lentigo_lab.drill.plan import Plan
    from lentigo_lab.drill.report import RoundReport
    from lentigo_lab.drill.run import run_drill
    from lentigo_shared.service import stop_signal

    if keep:
        if keep.exists() and any(keep.iterdir()):
            raise LentigoError(f"{keep} is not empty. Name a new folder.")
        keep.mkdir(parents=True, exist_ok=True)
    plan = Plan(servers=stack is Stack.SERVERS, seed=seed, captures=captures)
    numbers = iter(range(1, (count := len(plan.rounds())) + 1))

    def tell(done: RoundReport) -> None:
        typer.echo(f"Round {next(numbers)} of {count}: {done.line()}", err=True)

    typer.echo(f"Starting the {stack} stack and {plan.agents} agents.", err=True)
    stop = stop_signal()
    with nullcontext(keep) if keep else tempfile.TemporaryDirectory(prefix="lentigo-drill-") as at:
        report = run_drill(plan, Path(at).resolve(), stop, tell)
    if as_json:
        print_json(report)
    else:
        typer.echo("\n".join(report.lines()))
    raise typer.Exit(0 if report.passed else 1)
