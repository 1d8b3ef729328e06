"""`rejected`."""

from typing import TYPE_CHECKING, Annotated

import typer

from lentigo_cloud.cli.options import DEFAULT_HOME, HomeOption
from lentigo_shared.console import JsonOption, print_json, print_table, program
from lentigo_shared.errors import LentigoError

if TYPE_CHECKING:
    from lentigo_cloud.home import Home

app = program("Handle messages that could not be used, and were set aside.")

_ID = typer.Argument(metavar="ID", min=1, max=2**62, help="As `list` shows it.")
Every = Annotated[bool, typer.Option("--all", help="Every message, in place of one.")]


@app.command("list")
def list_(home: HomeOption = DEFAULT_HOME, as_json: JsonOption = False) -> None:
    """List them, oldest first."""
    from sqlalchemy import select

    from lentigo_cloud.home import Home
    from lentigo_cloud.store.tables.delivery import RejectedMessage as Kept
    from lentigo_cloud.store.tables.fleet import Clinic, Device

    query = (
        select(Kept.id, Kept.at, Clinic.name.label("clinic"), Device.name.label("device"))
        .add_columns(Kept.kind, Kept.reason)
        .join(Device, Device.id == Kept.device_id)
        .join(Clinic, Clinic.id == Kept.clinic_id)
    )
    with Home.open(home).database.read() as session:
        rows = session.execute(query.order_by(Kept.id)).all()
    if as_json:
        print_json({"messages": [row._asdict() for row in rows]})
    elif rows:
        print_table(
            ["ID", "ARRIVED (UTC)", "CLINIC", "DEVICE", "KIND", "REASON"],
            [(number, f"{at:%Y-%m-%d %H:%M}", *rest) for number, at, *rest in rows],
        )
    else:
        typer.echo("No message is set aside.")


@app.command()
def show(number: Annotated[int, _ID], home: HomeOption = DEFAULT_HOME) -> None:
    """Show one with its content, which can be patient data."""
    from pprint import pformat

    from lentigo_cloud.access.audit import Action, note
    from lentigo_cloud.access.callers import operator
    from lentigo_cloud.home import Home
    from lentigo_cloud.ingest.rejected import find_rejected
    from lentigo_shared import wire

    with Home.open(home).database.read() as session:
        kept = find_rejected(session, number)
        note(session, operator(kept.clinic_id), Action.READ, kept)
    typer.echo(f"Device   {kept.device_id}\nKind     {kept.kind}")
    typer.echo(f"Arrived  {kept.at:%Y-%m-%d %H:%M:%S} UTC\nReason   {kept.reason}\n")
    typer.echo(pformat(wire.inspect(kept.payload), depth=4, width=100, sort_dicts=False))


@app.command()
def retry(
    number: Annotated[int | None, _ID] = None, every: Every = False, home: HomeOption = DEFAULT_HOME
) -> None:
    """Offer one to ingest again, after its cause is mended."""
    from lentigo_cloud.home import Home
    from lentigo_cloud.ingest import rejected

    cloud, left = Home.open(home), False
    for each in _chosen(cloud, number, every):
        if reason := rejected.retry(cloud, each):
            typer.echo(f"Error: Message {each} stays set aside. {reason}", err=True)
            left = True
        else:
            typer.echo(f"Message {each} is taken in.")
    raise typer.Exit(int(left))


@app.command()
def discard(
    number: Annotated[int | None, _ID] = None, every: Every = False, home: HomeOption = DEFAULT_HOME
) -> None:
    """Delete one for good."""
    from lentigo_cloud.home import Home
    from lentigo_cloud.ingest import rejected

    cloud = Home.open(home)
    for each in _chosen(cloud, number, every):
        rejected.discard(cloud, each)
        typer.echo(f"Message {each} is deleted.")


def _chosen(home: "Home", number: int | None, every: bool) -> list[int]:
    from lentigo_cloud.ingest.rejected import all_numbers

    if (number is not None) == every:
        raise LentigoError("Give either a message's ID or --all.")
    return [number] if number else all_numbers(home)
