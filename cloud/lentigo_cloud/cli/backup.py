"""`lentigo-cloud backup` and `restore`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from lentigo_cloud.cli.options import DEFAULT_HOME, HomeOption
from lentigo_shared.console import JsonOption, print_json
from lentigo_shared.service import interrupt_on_sigterm


def backup(
    path: Annotated[
        str, typer.Argument(metavar="PATH", help="A new file, or a folder to put one in.")
    ],
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace an earlier backup of that name.")
    ] = False,
    as_json: JsonOption = False,
    home: HomeOption = DEFAULT_HOME,
) -> None:
    """Write the database, pictures, bundles and keys to one file. Lentigo can keep running."""
    from lentigo_cloud.backup.making import back_up
    from lentigo_cloud.home import Home

    # A half-written copy holds patient data, and must be tidied away.
    interrupt_on_sigterm()
    if path.endswith("/"):
        Path(path).expanduser().mkdir(parents=True, exist_ok=True)
    file, manifest = back_up(Home.at(home), Path(path), overwrite=overwrite)
    size = file.stat().st_size
    if as_json:
        print_json({"backup": str(file), "bytes": size} | manifest.summary)
    else:
        typer.echo(f"Wrote {file} ({size / 1e6:,.1f} MB): {_contents(manifest.summary)}.")
        typer.echo("It holds patient data and private keys, and is not encrypted.")


def restore(
    path: Annotated[
        Path, typer.Argument(metavar="PATH", help="A backup, or a folder of them for the newest.")
    ],
    database_url: Annotated[
        str | None,
        typer.Option(metavar="URL", help="postgresql://... Default: the home's own, or SQLite."),
    ] = None,
    queue_url: Annotated[
        str | None,
        typer.Option(metavar="URL", help="redis://... Default: the home's own, or SQLite."),
    ] = None,
    journal: Annotated[
        list[Path] | None,
        typer.Option(metavar="PATH", help="A journal that was moved or copied, or its folder."),
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace the data of the home and its database.")
    ] = False,
    as_json: JsonOption = False,
    home: HomeOption = DEFAULT_HOME,
) -> None:
    """Fill an empty home from a backup. Later erasures and revocations still hold."""
    from lentigo_cloud.backup import report, restoring

    interrupt_on_sigterm()
    restored = restoring.restore(
        path,
        home,
        journals=[each.expanduser() for each in journal or ()],
        overwrite=overwrite,
        database_url=database_url,
        queue_url=queue_url,
    )
    facts = report.facts(restored)
    if as_json:
        print_json(facts)
        return
    typer.echo(f"Restored {facts['backup']} into {facts['home']}.")
    typer.echo(f"As of {restored.manifest.made_at:%Y-%m-%d %H:%M} UTC: {_contents(facts)}.")
    if facts["journals"]:
        applied = [f"{name.replace('_', ' ')}: {n}" for name, n in facts["applied"].items() if n]
        journals = " and ".join(facts["journals"])
        typer.echo(f"From {journals}: {', '.join(applied) or 'nothing to apply'}.")
    for warning in facts["warnings"]:
        typer.echo(f"Warning: {warning}")
    typer.echo("Once it is started, devices send again the captures that the backup lacks.")


def _contents(summary: dict[str, Any]) -> str:
    counts = {name: summary[name] for name in ("captures", "results", "pictures", "bundles")}
    return ", ".join(f"{n:,} {name[:-1] if n == 1 else name}" for name, n in counts.items())
