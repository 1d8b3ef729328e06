"""`lentigo-cloud`. Commands import their heavy libraries when they run, so help is instant."""

from lentigo_cloud.cli import (
    audit,
    backup,
    broker,
    clinic,
    device,
    doctor,
    init,
    model,
    parts,
    rejected,
    token,
    user,
    webhook,
)
from lentigo_shared.console import program, run

app = program("Run and administer the Lentigo cloud.")
app.command()(parts.up)
app.command()(parts.ingest)
app.command()(parts.worker)
app.command()(parts.api)
app.add_typer(rejected.app, name="rejected")
app.command()(init.init)
app.command()(init.rekey)
app.command()(broker.broker)
app.command()(doctor.doctor)
app.add_typer(clinic.app, name="clinic")
app.add_typer(device.app, name="device")
app.add_typer(model.app, name="model")
app.add_typer(user.app, name="user")
app.add_typer(token.app, name="token")
app.add_typer(webhook.app, name="webhook")
app.command()(audit.audit)
app.command()(backup.backup)
app.command()(backup.restore)


def main() -> None:
    run(app, extra="cloud")
