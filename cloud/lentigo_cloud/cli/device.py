"""`lentigo-cloud device`."""

from typing import TYPE_CHECKING, Annotated

import typer

from lentigo_cloud.cli.acting import acting
from lentigo_cloud.cli.options import DEFAULT_HOME, ClinicOption, HomeOption
from lentigo_shared.console import JsonOption, print_json, print_table, program

if TYPE_CHECKING:
    from lentigo_cloud.home import Home
    from lentigo_cloud.store.tables.fleet import Device

app = program("Add, list and revoke capture devices.")

Which = Annotated[str, typer.Argument(metavar="DEVICE", help="The device's name or id.")]


@app.command("add")
def add(
    name: Annotated[str, typer.Argument(help="What people call it, such as 'Room 2'.")],
    clinic: ClinicOption = None,
    as_json: JsonOption = False,
    home: HomeOption = DEFAULT_HOME,
) -> None:
    """Add a device, and show the one-time code that enrols it."""
    from lentigo_cloud.access.administration import invite_device

    with acting(home, clinic) as (cloud, session, caller):
        device, code = invite_device(cloud, session, caller, name)
    _show_code(cloud, device, code, as_json=as_json)


@app.command("code")
def code(
    which: Which,
    clinic: ClinicOption = None,
    as_json: JsonOption = False,
    home: HomeOption = DEFAULT_HOME,
) -> None:
    """Give a device a new code. If other hardware uses it, the old hardware is revoked."""
    from lentigo_cloud.access.administration import reinvite_device
    from lentigo_cloud.fleet.devices import find_device

    with acting(home, clinic) as (cloud, session, caller):
        device = find_device(session, caller.clinic_id, which)
        code = reinvite_device(cloud, session, caller, device)
    _show_code(cloud, device, code, as_json=as_json)


@app.command("revoke")
def revoke(which: Which, clinic: ClinicOption = None, home: HomeOption = DEFAULT_HOME) -> None:
    """Cut a device off at once and for good. Its stored captures stay."""
    from lentigo_cloud.access.administration import withdraw_device
    from lentigo_cloud.fleet.devices import find_device

    with acting(home, clinic) as (_, session, caller):
        device = find_device(session, caller.clinic_id, which)
        withdraw_device(session, caller, device)
    typer.echo(f"Revoked {device.name} (id {device.id}).")


@app.command("list")
def list_devices(
    clinic: Annotated[str | None, typer.Option(help="Only this clinic's devices.")] = None,
    as_json: JsonOption = False,
    home: HomeOption = DEFAULT_HOME,
) -> None:
    """List the devices. Times are in UTC."""
    from sqlalchemy import select

    from lentigo_cloud.fleet.clinics import find_clinic
    from lentigo_cloud.fleet.devices import enrolment_state
    from lentigo_cloud.home import Home
    from lentigo_cloud.store.tables.fleet import Clinic, Device

    query = select(Device).join(Clinic).order_by(Clinic.name, Device.name)
    with Home.open(home).database.read() as session:
        if clinic is not None:
            query = query.where(Clinic.id == find_clinic(session, clinic).id)
        items = [
            {
                "id": device.id,
                "name": device.name,
                "clinic": device.clinic.name,
                "state": "online" if device.online else enrolment_state(device),
                "heard_at": device.heard_at and device.heard_at.isoformat(timespec="seconds"),
                "certificate_expires_on": device.certificate_expires_at
                and device.certificate_expires_at.date().isoformat(),
            }
            for device in session.scalars(query)
        ]
    if as_json:
        print_json({"items": items})
    elif not items:
        typer.echo("No devices yet. Add one with `lentigo-cloud device add NAME`.")
    else:
        headings = ["Id", "Name", "Clinic", "State", "Last heard", "Certificate until"]
        print_table(headings, [list(item.values()) for item in items])


def _show_code(home: "Home", device: "Device", code: str, *, as_json: bool) -> None:
    from lentigo_cloud.fleet.devices import CODE_HOURS

    url = home.settings.api_url
    if as_json:
        print_json({"id": device.id, "name": device.name, "url": url, "code": code})
    else:
        typer.echo(f"Within {CODE_HOURS} hours, run this on {device.name} (id {device.id}):\n")
        typer.echo(f"  lentigo-edge enrol --url {url} --code {code}")
