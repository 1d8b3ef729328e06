"""`rejected`."""

from typing import Annotated

import typer

from lentigo_cloud.cli.options import DEFAULT_HOME, HomeOption
from lentigo_shared.console import program
from lentigo_shared.errors import LentigoError

app = program("Handle messages that could not be used, and were set aside.")

Number = Annotated[int, typer.Argument(metavar="ID", min=1, max=2**62, help="As `list` shows it.")]


@app.command("list")
def list_(home: HomeOption = DEFAULT_HOME) -> None:
    """List them, oldest first."""
    from sqlalchemy import select

    from lentigo_cloud.home import Home
    from lentigo_cloud.store.tables.delivery import RejectedMessage as Kept
    from lentigo_cloud.store.tables.fleet import Device

    query = select(Kept.id, Kept.at, Device.name, Kept.kind, Kept.reason).join(Device)
    with Home.open(home).database.read() as session:
        rows = session.execute(query.order_by(Kept.id)).all()
    for number, at, device, kind, reason in rows:
        typer.echo(f"{number:>5}  {at:%Y-%m-%d %H:%M} UTC  {device}  {kind!r}  {reason}")
    if not rows:
        typer.echo("No message is set aside.")


@app.command()
def show(number: Number, home: HomeOption = DEFAULT_HOME) -> None:
    """Show one with its content, which can be patient data."""
    from pprint import pformat

    from lentigo_cloud.home import Home
    from lentigo_cloud.ingest.rejected import find_rejected
    from lentigo_shared import wire

    with Home.open(home).database.read() as session:
        kept = find_rejected(session, number)
    typer.echo(f"Device   {kept.device_id}\nKind     {kept.kind!r}")
    typer.echo(f"Arrived  {kept.at:%Y-%m-%d %H:%M:%S} UTC\nReason   {kept.reason}\n")
    typer.echo(pformat(wire.inspect(kept.payload), depth=4, width=100, sort_dicts=False))


@app.command()
def retry(number: Number, home: HomeOption = DEFAULT_HOME) -> None:
    """Offer one to ingest again, after its cause is mended."""
    from lentigo_cloud.home import Home
    from lentigo_cloud.ingest import rejected

    if reason := rejected.retry(Home.open(home), number):
        raise LentigoError(f"Message {number} stays set aside. {reason}")
    typer.echo(f"Message {number} is taken in.")


@app.command()
def discard(number: Number, home: HomeOption = DEFAULT_HOME) -> None:
    """Delete one for good."""
    from lentigo_cloud.home import Home
    from lentigo_cloud.ingest import rejected

    rejected.discard(Home.open(home), number)
    typer.echo(f"Message {number} is deleted.")
