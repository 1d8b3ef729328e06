"""`lentigo-edge enrol`."""

from typing import Annotated

import typer

from lentigo_edge.cli.options import DEFAULT_HOME, HomeOption


def enrol(
    url: Annotated[str, typer.Option(prompt="The cloud's address", help="The cloud's address.")],
    code: Annotated[str, typer.Option(prompt=True, help="From `lentigo-cloud device add`.")],
    dermatoscope: Annotated[
        bool, typer.Option("--dermatoscope", help="Declare that photos are taken through one.")
    ] = False,
    home: HomeOption = DEFAULT_HOME,
) -> None:
    """Trade a one-time code for this device's certificate."""
    from lentigo_edge import enrolment
    from lentigo_edge.settings import Settings
    from lentigo_shared.settings import FILE_NAME

    home = home.expanduser()
    settings = Settings.load(home)
    identity = enrolment.enrol(home, url=url, code=code)
    if (dermatoscope and not settings.dermatoscope) or not (home / FILE_NAME).exists():
        settings = settings.model_copy(update={"dermatoscope": True} if dermatoscope else {})
        settings.save(home)
    typer.echo(f"Enrolled as {identity.name} of {identity.clinic_name} (id {identity.device}).")
    if not settings.dermatoscope:
        typer.echo(f"No case is low risk until {home / FILE_NAME} has dermatoscope = true.")
    typer.echo("Next: `lentigo-edge run`, or on a Pi `systemctl restart lentigo-edge`.")
