"""`lentigo-cloud token`."""

from typing import TYPE_CHECKING, Annotated

import typer

from lentigo_cloud.access.callers import Scope
from lentigo_cloud.cli.acting import acting
from lentigo_cloud.cli.options import DEFAULT_HOME, ClinicOption, HomeOption
from lentigo_shared.console import JsonOption, print_json, print_table, program

if TYPE_CHECKING:
    from lentigo_cloud.store.tables.people import Token

app = program("Manage the tokens that other systems call the API with.")


@app.command("add")
def add(
    name: Annotated[str, typer.Argument(help="The system that will use it.")],
    scope: Annotated[
        list[Scope] | None,
        typer.Option(case_sensitive=False, help="Repeat it for several. Default: read."),
    ] = None,
    clinic: ClinicOption = None,
    as_json: JsonOption = False,
    home: HomeOption = DEFAULT_HOME,
) -> None:
    """Make a token. Standard output holds it alone, and it cannot be shown again."""
    from lentigo_cloud.access.administration import issue_token

    with acting(home, clinic) as (_, session, caller):
        token, secret = issue_token(session, caller, name=name, scopes=scope or [Scope.READ])
    if as_json:
        print_json(_facts(token) | {"token": secret})
    else:
        typer.echo(f"Token {token.id} ({', '.join(token.scopes)}), shown only now:", err=True)
        typer.echo(secret)


@app.command("revoke")
def revoke(
    token_id: Annotated[int, typer.Argument(metavar="ID", min=1, max=2**53, help="See `list`.")],
    clinic: ClinicOption = None,
    home: HomeOption = DEFAULT_HOME,
) -> None:
    """Refuse a token from its next request on."""
    from lentigo_cloud.access.administration import withdraw_token

    with acting(home, clinic) as (_, session, caller):
        token = withdraw_token(session, caller, token_id)
    typer.echo(f"Revoked token {token.id} ({token.name}).")


@app.command("list")
def list_all(
    clinic: ClinicOption = None, as_json: JsonOption = False, home: HomeOption = DEFAULT_HOME
) -> None:
    """List a clinic's tokens."""
    from lentigo_cloud.access.tokens import list_tokens

    with acting(home, clinic, writing=False) as (_, session, caller):
        tokens = list_tokens(session, caller.clinic_id)
    if as_json:
        print_json({"items": [_facts(token) for token in tokens]})
    else:
        rows = [(_facts(token) | {"scopes": ",".join(token.scopes)}).values() for token in tokens]
        print_table(["Id", "Name", "Scopes", "Added", "State"], map(list, rows))


def _facts(token: "Token") -> dict[str, object]:
    return {
        "id": token.id,
        "name": token.name,
        "scopes": token.scopes,
        "added_on": token.added_at.date().isoformat(),
        "state": "revoked" if token.revoked_at else "active",
    }
