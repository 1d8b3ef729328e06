"""`lentigo-cloud audit`."""

from typing import Annotated, Any

import typer

from lentigo_cloud.cli.acting import acting
from lentigo_cloud.cli.options import DEFAULT_HOME, ClinicOption, HomeOption
from lentigo_shared.console import JsonOption, print_json, print_table
from lentigo_shared.validation import option_error


def _only(meaning: str, metavar: str) -> Any:
    return typer.Option(help=meaning, metavar=metavar)


def audit(
    patient: Annotated[str | None, _only("Only this patient's records.", "ID")] = None,
    capture: Annotated[str | None, _only("Only this capture.", "UUID")] = None,
    user: Annotated[str | None, _only("Only what this user did.", "LOGIN")] = None,
    token: Annotated[str | None, _only("Only what this token did.", "NAME")] = None,
    action: Annotated[str | None, _only("Such as read, export or erase.", "WORD")] = None,
    since: Annotated[str | None, _only("The first day.", "YYYY-MM-DD")] = None,
    until: Annotated[str | None, _only("The last day.", "YYYY-MM-DD")] = None,
    after: Annotated[int | None, _only("Go on after this entry.", "ENTRY")] = None,
    limit: Annotated[int, _only("The most entries to show.", "N")] = 100,
    clinic: ClinicOption = None,
    as_json: JsonOption = False,
    home: HomeOption = DEFAULT_HOME,
) -> None:
    """Show who read or changed which record, newest first. Times are in UTC."""
    from pydantic import ValidationError

    from lentigo_cloud.access.audit_search import AuditFilter, search_audit

    records = {"patient": patient, "capture": capture, "user": user, "token": token}
    span = {"since": since, "until": until, "after": after, "limit": limit}
    try:
        wanted = AuditFilter.model_validate(records | span | {"action": action and action.lower()})
    except ValidationError as error:
        raise option_error(error.errors()) from error
    with acting(home, clinic, writing=False) as (_, session, caller):
        lines, last = search_audit(session, caller.clinic_id, wanted)
    if as_json:
        items = [line.model_dump(mode="json") for line in lines]
        print_json({"items": items, "next": last})
        return
    rows = [
        [line.id, f"{line.at:%Y-%m-%d %H:%M:%S}", line.who, line.action, line.what, line.capture]
        for line in lines
    ]
    print_table(["Entry", "When", "Who", "Action", "Record", "Capture"], rows)
    if last:
        typer.echo(f"For older entries, add --after {last}.", err=True)
