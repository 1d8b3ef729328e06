"""`lentigo-cloud webhook`."""

from typing import Annotated
from uuid import uuid4

import typer

from lentigo_cloud.cli.acting import acting
from lentigo_cloud.cli.options import DEFAULT_HOME, ClinicOption, HomeOption
from lentigo_shared.console import JsonOption, print_json, print_table, program
from lentigo_shared.errors import UnavailableError

app = program("Tell other systems of each urgent result.")

WebhookId = Annotated[int, typer.Argument(metavar="ID", min=1, max=2**53, help="See `list`.")]


@app.command("add")
def add(
    url: Annotated[str, typer.Argument(help="Where to post. Off loopback it needs https://.")],
    clinic: ClinicOption = None,
    as_json: JsonOption = False,
    home: HomeOption = DEFAULT_HOME,
) -> None:
    """Add a webhook. Standard output holds its signing secret alone."""
    from lentigo_cloud.webhooks.calls import signing_secret
    from lentigo_cloud.webhooks.endpoints import add_webhook

    with acting(home, clinic) as (cloud, session, caller):
        webhook = add_webhook(session, caller, url)
    secret = signing_secret(cloud, webhook)
    if as_json:
        print_json({"id": webhook.id, "url": webhook.url, "secret": secret})
    else:
        typer.echo(f"Webhook {webhook.id} signs with this secret, shown only now:", err=True)
        typer.echo(secret)


@app.command("test")
def send_test(
    webhook_id: WebhookId, clinic: ClinicOption = None, home: HomeOption = DEFAULT_HOME
) -> None:
    """Send a signed test event, and say whether it was taken."""
    from lentigo_cloud.store.tables.base import now
    from lentigo_cloud.webhooks.calls import call
    from lentigo_cloud.webhooks.endpoints import find_webhook

    with acting(home, clinic, writing=False) as (cloud, session, caller):
        webhook = find_webhook(session, caller.clinic_id, webhook_id)
    event = {"type": "test", "timestamp": now(), "data": {}}
    if failure := call(cloud, webhook, f"test_{uuid4().hex}", event):
        raise UnavailableError(f"{webhook.url} did not take the event: {failure}")
    typer.echo(f"{webhook.url} took the event.")


@app.command("remove")
def remove(
    webhook_id: WebhookId, clinic: ClinicOption = None, home: HomeOption = DEFAULT_HOME
) -> None:
    """Stop calling a webhook, also for results that still wait."""
    from lentigo_cloud.webhooks.endpoints import remove_webhook

    with acting(home, clinic) as (_, session, caller):
        remove_webhook(session, caller, webhook_id)
    typer.echo(f"Removed webhook {webhook_id}.")


@app.command("list")
def list_all(
    clinic: ClinicOption = None, as_json: JsonOption = False, home: HomeOption = DEFAULT_HOME
) -> None:
    """List a clinic's webhooks, with what waits and why."""
    from lentigo_cloud.webhooks.endpoints import count_notices, list_webhooks

    with acting(home, clinic, writing=False) as (_, session, caller):
        rows = [
            [webhook.id, webhook.url, *count_notices(session, webhook), webhook.failure]
            for webhook in list_webhooks(session, caller.clinic_id)
        ]
    names = ["id", "url", "delivered", "waiting", "failure"]
    if as_json:
        print_json({"items": [dict(zip(names, row, strict=True)) for row in rows]})
    else:
        print_table([name.capitalize() for name in names], rows)
