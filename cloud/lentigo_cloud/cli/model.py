"""`lentigo-cloud model`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lentigo_cloud.cli.options import DEFAULT_HOME, ClinicOption, HomeOption
from lentigo_shared.console import JsonOption, print_json, print_table, program
from lentigo_shared.errors import LentigoError

if TYPE_CHECKING:
    from lentigo_cloud.worker.rescoring import Rescored

app = program("Add a model, roll it out, and roll it back.")


@app.command()
def add(
    path: Annotated[Path, typer.Argument(help="The bundle's folder, from `lentigo-lab train`.")],
    as_json: JsonOption = False,
    home: HomeOption = DEFAULT_HOME,
) -> None:
    """Check a bundle, sign it and keep it. No device gets it yet."""
    from lentigo_cloud.fleet.rollout import add_model
    from lentigo_cloud.home import Home
    from lentigo_shared.bundle import Bundle

    cloud, bundle = Home.open(home), Bundle.open(path.expanduser())
    with cloud.database.write() as session:
        model = add_model(cloud, session, bundle)
    version = model.version
    words = f"Added {version}. Try it: `lentigo-cloud model rollout {version} --device NAME`."
    _show(words, as_json, version=version, extractor=model.extractor)


@app.command("list")
def list_models(as_json: JsonOption = False, home: HomeOption = DEFAULT_HOME) -> None:
    """List the models, and how far each has spread."""
    from lentigo_cloud.fleet.rollout import progress
    from lentigo_cloud.home import Home

    with Home.open(home).database.read() as session:
        items = [asdict(each) for each in progress(session)]
    if as_json:
        print_json({"items": items})
        return
    headings = ["Version", "Extractor", "Stage", "Wanted on", "Running on", "Failed on"]
    counted = [item | {"failures": len(item["failures"])} for item in items]
    print_table(headings, [list(item.values()) for item in counted])
    for item in items:
        for device, cause in list(item["failures"].items())[:10]:
            typer.echo(f"Device {device}, {cause}")


@app.command()
def rollout(
    version: Annotated[str, typer.Argument(help="As `model list` shows it.")],
    device: Annotated[
        list[str] | None, typer.Option(help="A device to try it on, by name or id. Repeatable.")
    ] = None,
    everywhere: Annotated[
        bool, typer.Option("--all", help="Give it to every device, once it runs on one.")
    ] = False,
    clinic: ClinicOption = None,
    as_json: JsonOption = False,
    home: HomeOption = DEFAULT_HOME,
) -> None:
    """Give a model to chosen devices, and then to all."""
    from lentigo_cloud.fleet.clinics import find_clinic
    from lentigo_cloud.fleet.devices import find_device
    from lentigo_cloud.fleet.models import find_model
    from lentigo_cloud.fleet.rollout import release, try_on
    from lentigo_cloud.home import Home

    if everywhere == bool(device):
        raise LentigoError("Give either --device NAME, to try the model, or --all.")
    if everywhere and clinic:
        raise LentigoError("--all reaches every clinic. --clinic only says where a --device is.")
    cloud = Home.open(home)
    with cloud.database.write() as session:
        model = find_model(session, version)
        chosen = [
            find_device(session, find_clinic(session, clinic).id, name) for name in device or ()
        ]
        if everywhere:
            release(cloud, session, model)
        else:
            try_on(cloud, session, model, chosen)
    where = ", ".join(each.name for each in chosen) or "every device"
    words = f"{model.version} goes to {where}. Follow it with `lentigo-cloud model list`."
    _show(words, as_json, version=model.version, all=everywhere, devices=[d.id for d in chosen])


@app.command()
def rollback(as_json: JsonOption = False, home: HomeOption = DEFAULT_HOME) -> None:
    """End a trial, or return the fleet to the model before. What it scored is scored again."""
    from sqlalchemy import func, select

    from lentigo_cloud.fleet.rollout import roll_back
    from lentigo_cloud.home import Home
    from lentigo_cloud.store.tables.records import Capture, Result
    from lentigo_cloud.worker import rescoring

    cloud = Home.open(home)
    with cloud.database.write() as session:
        gone, version = roll_back(cloud, session)
    # Said at once: whoever cuts off the rescoring must not roll back a second time.
    typer.echo(f"Rolled back {gone}. Devices return to {version}.", err=as_json)
    tally = rescoring.rescore(cloud, Result.model == gone)
    with cloud.database.read() as session:
        current = select(func.count()).select_from(Capture).join(Capture.result)
        kept = session.scalar(current.where(Result.model == gone, Capture.withdrawn_at.is_(None)))
    words = _tally_words(tally)
    if kept:
        words += f"\nCaptures that keep its result, as no other model reads them: {kept:,}."
    _show(words, as_json, rolled_back=gone, version=version, kept=kept, **asdict(tally))


@app.command()
def rescore(
    days: Annotated[
        int | None, typer.Option(min=1, max=36_500, help="Only captures of so many past days.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Count, and change nothing.")] = False,
    as_json: JsonOption = False,
    home: HomeOption = DEFAULT_HOME,
) -> None:
    """Score stored features with today's classifiers. Old results and reviews stay."""
    from datetime import timedelta

    from lentigo_cloud.access.audit import Action, note_everywhere
    from lentigo_cloud.fleet.models import find_model, releases
    from lentigo_cloud.home import Home
    from lentigo_cloud.store.tables.base import now
    from lentigo_cloud.store.tables.records import Capture
    from lentigo_cloud.worker import rescoring

    recent = [Capture.seen_at > now() - timedelta(days=days)] if days else []
    cloud = Home.open(home)
    if not dry_run:
        with cloud.database.write() as session:
            note_everywhere(session, Action.RESCORE, find_model(session, releases(session)[0]))
    tally = rescoring.rescore(cloud, *recent, dry_run=dry_run)
    words = _tally_words(tally) + ("\nThis was a dry run: nothing has changed." if dry_run else "")
    _show(words, as_json, dry_run=dry_run, **asdict(tally))


def _tally_words(tally: "Rescored") -> str:
    return (
        f"Captures scored again: {tally.rescored:,}. Triage rose for {tally.rose:,} and fell for "
        f"{tally.fell:,}. Reviewed cases back on the worklist: {tally.returned:,}."
    )


def _show(words: str, as_json: bool, **fields: object) -> None:
    if as_json:
        print_json(fields)
    else:
        typer.echo(words)
