"""`lentigo-cloud clinic`."""

from typing import Annotated

import typer

from lentigo_cloud.cli.options import DEFAULT_HOME, HomeOption
from lentigo_shared.console import program

app = program("Add and list clinics. Each sees only its own patients.")


@app.command("add")
def add(name: Annotated[str, typer.Argument()], home: HomeOption = DEFAULT_HOME) -> None:
    """Add a clinic."""
    from lentigo_cloud.fleet.clinics import add_clinic
    from lentigo_cloud.home import Home

    with Home.open(home).database.write() as session:
        clinic = add_clinic(session, name)
    typer.echo(f"Added {clinic.name}. Give it an administrator with `lentigo-cloud user add`.")


@app.command("list")
def list_clinics(home: HomeOption = DEFAULT_HOME) -> None:
    """List the clinics' names."""
    from sqlalchemy import select

    from lentigo_cloud.home import Home
    from lentigo_cloud.store.tables.fleet import Clinic

    with Home.open(home).database.read() as session:
        for name in session.scalars(select(Clinic.name).order_by(Clinic.name)):
            typer.echo(name)
