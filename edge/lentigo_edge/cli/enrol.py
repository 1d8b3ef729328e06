"""`lentigo-edge enrol`."""

from typing import Annotated

import typer

from lentigo_edge.cli.options import DEFAULT_HOME, HomeOption


def enrol(
    url: Annotated[str, typer.Option(prompt="The cloud's address", help="The cloud's address.")],
    code: Annotated[str, typer.Option(prompt=True, help="From `lentigo-cloud device add`.")],
    home: HomeOption = DEFAULT_HOME,
) -> None:
    """Trade a one-time code for this device's certificate."""
    from lentigo_edge import enrolment

    identity = enrolment.enrol(home, url=url, code=code)
    typer.echo(f"Enrolled as {identity.name} of {identity.clinic_name} (id {identity.device}).")
    typer.echo("Start the agent, or start it again if it is running: lentigo-edge run")
