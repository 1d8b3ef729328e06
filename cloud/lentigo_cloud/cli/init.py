"""`lentigo-cloud init` and `rekey`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from lentigo_cloud.cli.options import DEFAULT_HOME, HomeOption

if TYPE_CHECKING:
    from lentigo_cloud.home import Home


def _setting(meaning: str, metavar: str) -> Any:
    return typer.Option(help=meaning, metavar=metavar)


def init(
    home: HomeOption = DEFAULT_HOME,
    public_host: Annotated[
        str | None, _setting("The name or address at which devices reach this cloud.", "HOST")
    ] = None,
    listen: Annotated[
        str | None, _setting("The address to listen on: 0.0.0.0 for all. Default: loopback.", "IP")
    ] = None,
    api_port: Annotated[int | None, _setting("Default: 8750.", "PORT")] = None,
    mqtt_port: Annotated[int | None, _setting("For devices. Default: 8883.", "PORT")] = None,
    internal_mqtt_port: Annotated[
        int | None, _setting("For ingest and workers. Default: 8884.", "PORT")
    ] = None,
    broker: Annotated[
        str | None, _setting("embedded (the default on loopback) or mosquitto.", "KIND")
    ] = None,
    database_url: Annotated[
        str | None, _setting("postgresql://... Default: an SQLite file.", "URL")
    ] = None,
    queue_url: Annotated[
        str | None, _setting("redis://... Default: an SQLite file.", "URL")
    ] = None,
    clinic: Annotated[str, _setting("The first clinic's name.", "NAME")] = "Clinic",
    administrator: Annotated[str, _setting("The first administrator's login.", "LOGIN")] = "admin",
) -> None:
    """Make the keys, the database and the first administrator."""
    from lentigo_cloud.home import Home
    from lentigo_cloud.setup import with_settings

    cloud = with_settings(
        Home.at(home),
        public_host=public_host,
        listen=listen,
        api_port=api_port,
        mqtt_port=mqtt_port,
        internal_mqtt_port=internal_mqtt_port,
        broker=broker,
        database_url=database_url,
        queue_url=queue_url,
    )
    was_set_up = cloud.is_set_up
    first_start(cloud, clinic=clinic, administrator=administrator)
    typer.echo(f"{cloud.path} is {'already ' if was_set_up else ''}set up.")
    if not was_set_up:
        typer.echo("Unless systemd or Docker runs it, start it with `lentigo-cloud up`.")


def rekey(
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
    home: HomeOption = DEFAULT_HOME,
) -> None:
    """Replace the certificate authorities, after a theft. Every device must then enrol again."""
    from lentigo_cloud.home import Home
    from lentigo_cloud.setup import replace_keys

    cloud = Home.open(home)
    if not yes:
        typer.confirm("No device can connect until it is enrolled again. Go on?", abort=True)
    replace_keys(cloud)
    typer.echo("The keys are new. Restart Lentigo, and take a backup.")
    typer.echo("Then enrol each device with a code from `lentigo-cloud device code NAME`.")


def first_start(home: "Home", *, clinic: str = "Clinic", administrator: str = "admin") -> None:
    """Set up what is missing. If nobody can sign in yet, show a new administrator's password."""
    from sqlalchemy import select

    from lentigo_cloud.access.callers import Role
    from lentigo_cloud.access.users import add_user, reset_password
    from lentigo_cloud.setup import set_up
    from lentigo_cloud.store.tables.people import User

    first = set_up(home, clinic=clinic)
    with home.database.write() as session:
        if session.scalar(select(User.id).limit(1)) is not None:
            return
        user = add_user(
            session,
            first,
            name="Administrator",
            login=administrator,
            role=Role.ADMINISTRATOR,
            password=None,
        )
        password = reset_password(session, user)
    typer.echo(f"Sign in at {home.settings.api_url} as {user.login}, with the password {password}")
    typer.echo("It is shown only now, and serves only to choose your own.")
