"""`run` and `status`."""

import typer

from lentigo_edge.cli.options import DEFAULT_HOME, HomeOption
from lentigo_shared.console import JsonOption, print_json


def run(home: HomeOption = DEFAULT_HOME) -> None:
    """Run the agent, which delivers captures and serves the station."""
    from lentigo_edge import agent
    from lentigo_shared.service import start_logging, stop_signal

    start_logging("agent")
    agent.run(home.expanduser(), stop_signal())


def status(
    home: HomeOption = DEFAULT_HOME,
    as_json: JsonOption = False,
) -> None:
    """Show the link and the backlog."""
    from datetime import UTC, datetime

    from lentigo_edge.device import Device
    from lentigo_edge.outbox import replies, sending
    from lentigo_edge.presence import link_line

    device = Device.open(home)
    identity = device.identity
    with device.outbox.read() as db:
        backlog = sending.backlog(db, identity.clinic)
        heard_at = replies.cursor(db, identity.device).heard_at
    heard = heard_at and datetime.fromtimestamp(heard_at, UTC).astimezone().replace(microsecond=0)
    facts = {
        "device": identity.name,
        "clinic": identity.clinic_name,
        "link": link_line(device.home) or "offline: the agent is not running",
        "last_contact": heard.isoformat(sep=" ") if heard else None,
        "backlog": backlog.captures,
        "pictures_waiting": backlog.pictures,
        "refused": backlog.refused,
        "held_for_other_clinics": backlog.other_clinics,
        "model": device.bundle.manifest.version,
        "dermatoscope": device.settings.dermatoscope,
    }
    if as_json:
        print_json(facts)
        return
    facts["last_contact"] = facts["last_contact"] or "never"
    facts["backlog"] = f"{backlog.captures} waiting to be sent"
    facts["dermatoscope"] = "declared" if facts["dermatoscope"] else "not declared"
    for name, value in facts.items():
        if value:
            typer.echo(f"{name.replace('_', ' ').capitalize() + ':':<14} {value}")
