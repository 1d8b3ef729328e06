"""`lentigo-cloud user`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lentigo_cloud.access.callers import Role
from lentigo_cloud.cli.acting import acting
from lentigo_cloud.cli.options import DEFAULT_HOME, ClinicOption, HomeOption
from lentigo_shared.console import JsonOption, print_json, print_table, program

if TYPE_CHECKING:
    from lentigo_cloud.store.tables.people import User

app = program("Manage the people who sign in.")

Login = Annotated[str, typer.Argument(help="What the person types to sign in.")]


@app.command("add")
def add(
    login: Login,
    name: Annotated[str | None, typer.Option(help="As signed. Default: the login.")] = None,
    role: Annotated[Role, typer.Option(case_sensitive=False)] = Role.CLINICIAN,
    clinic: ClinicOption = None,
    as_json: JsonOption = False,
    home: HomeOption = DEFAULT_HOME,
) -> None:
    """Add a user, and show the password for their first sign-in."""
    from lentigo_cloud.access.administration import invite_user

    with acting(home, clinic) as (_, session, caller):
        invited = invite_user(session, caller, name=name or login, login=login, role=role)
    _show_password(*invited, as_json=as_json)


@app.command("reset")
def reset(
    login: Login,
    clinic: ClinicOption = None,
    as_json: JsonOption = False,
    home: HomeOption = DEFAULT_HOME,
) -> None:
    """Replace a user's password, and end their sessions."""
    from lentigo_cloud.access.administration import reset_user

    with acting(home, clinic) as (_, session, caller):
        invited = reset_user(session, caller, login)
    _show_password(*invited, as_json=as_json)


@app.command("link")
def link(login: Login, clinic: ClinicOption = None, home: HomeOption = DEFAULT_HOME) -> None:
    """Print a link that signs a user in once, within 15 minutes. On loopback only."""
    from lentigo_cloud.access.links import sign_in_link
    from lentigo_cloud.access.users import find_user

    with acting(home, clinic) as (cloud, session, caller):
        address = sign_in_link(cloud, session, find_user(session, caller.clinic_id, login))
    typer.echo(address)


@app.command("role")
def change_role(
    login: Login,
    role: Annotated[Role, typer.Argument(case_sensitive=False)],
    clinic: ClinicOption = None,
    home: HomeOption = DEFAULT_HOME,
) -> None:
    """Make a user a clinician or an administrator."""
    _amend(home, clinic, login, role=role)


@app.command("disable")
def disable(login: Login, clinic: ClinicOption = None, home: HomeOption = DEFAULT_HOME) -> None:
    """Shut a user out at once. What they signed stays."""
    _amend(home, clinic, login, disabled=True)


@app.command("enable")
def enable(login: Login, clinic: ClinicOption = None, home: HomeOption = DEFAULT_HOME) -> None:
    """Let a disabled user sign in again."""
    _amend(home, clinic, login, disabled=False)


@app.command("list")
def list_all(
    clinic: ClinicOption = None, as_json: JsonOption = False, home: HomeOption = DEFAULT_HOME
) -> None:
    """List a clinic's users."""
    from lentigo_cloud.access.users import list_users

    with acting(home, clinic, writing=False) as (_, session, caller):
        items = [_facts(user) for user in list_users(session, caller.clinic_id)]
    if as_json:
        print_json({"items": items})
    else:
        print_table(["Login", "Name", "Role", "State"], [list(item.values()) for item in items])


def _amend(
    home: Path,
    clinic: str | None,
    login: str,
    *,
    role: Role | None = None,
    disabled: bool | None = None,
) -> None:
    from lentigo_cloud.access.administration import amend_user

    with acting(home, clinic) as (_, session, caller):
        user = amend_user(session, caller, login, role=role, disabled=disabled)
    typer.echo("{login}: {role}, {state}.".format(**_facts(user)))


def _facts(user: "User") -> dict[str, str]:
    state = "disabled" if user.disabled_at else "active"
    return {"login": user.login, "name": user.name, "role": user.role, "state": state}


def _show_password(user: "User", password: str, *, as_json: bool) -> None:
    if as_json:
        print_json(_facts(user) | {"password": password})
    else:
        typer.echo(f"{user.login} signs in with the password {password}")
        typer.echo("It is shown only now, and serves only to choose their own.")
