"""`lentigo-lab data`."""

import sys
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from lentigo_lab.cli.output import BundleFolder, printable
from lentigo_shared.console import JsonOption, print_json, program

app = program("Fetch, check and split data sets.")

Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The data set's folder.")]
EXAMPLES = 10


@app.command()
def download(
    folder: Folder = Path("data/ham10000"),
    url: Annotated[
        str | None, typer.Option(help="A mirror's base address, in place of Harvard Dataverse's.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Fetch HAM10000 with its masks (2.8 GB). Run it again to resume."""
    from lentigo_lab.data import download as public

    print(public.LICENCE, file=sys.stderr)
    fetched = public.download(folder, base_url=url or public.DATAVERSE, remotes=public.HAM10000)
    if as_json:
        print_json({"folder": folder, "fetched": fetched, "licence": public.LICENCE})
    else:
        print(f"HAM10000 is in {folder}. For the shipped model's split:")
        print(f"  lentigo-lab data split {folder}")


@app.command()
def check(
    folder: Folder,
    seed: Annotated[int, typer.Option(min=0, help="Of the split, where none is given.")] = 0,
    as_json: JsonOption = False,
) -> None:
    """Count a data set, and list what is missing, doubled or wrong.

    The exit status is 1 if a label or the split is in doubt, or a photo is missing or unreadable.
    """
    from lentigo_lab.data import check as checking
    from lentigo_lab.data.reader import survey
    from lentigo_lab.data.sample import SPLITS

    found = checking.check(survey(folder, seed=seed))
    if as_json:
        print_json(found)
    else:
        print(f"Images: {found.images:,}. Lesions: {found.lesions:,}. Masks: {found.masks:,}.")
        print(printable(f"Tables: {', '.join(found.tables) or 'none'}."))
        print(f"Unknown: {', '.join(f'{what} {n:,}' for what, n in found.unknown.items())}.")
        print(f"Split by {found.split_source}:\n")
        print(" " * 12, *(f"{split:>7}" for split in SPLITS))
        for label, counts in found.counts.items():
            print(f"  {label:<10}", *(f"{count:>7,}" for count in counts.values()))
        for grade, kinds in (("Note", found.notes), ("Fault", found.faults)):
            for kind, cases in kinds.items():
                rest = " (--json lists all)" if cases[EXAMPLES:] else ""
                print(f"\n{grade}, {kind}: {len(cases):,}{rest}")
                print(*(f"  {printable(case)}" for case in cases[:EXAMPLES]), sep="\n")
        if not found.faults:
            print("\nNo faults.")
    if found.faults:
        raise typer.Exit(1)


@app.command()
def split(folder: Folder, bundle: BundleFolder = None, as_json: JsonOption = False) -> None:
    """Write a bundle's split as DIR/split.csv, to repeat its training."""
    from lentigo_lab.data.recorded import write_recorded_split
    from lentigo_shared.bundle import Bundle

    path, splits = write_recorded_split(folder, Bundle.open(bundle).fitted.split)
    counts = Counter(splits)
    if as_json:
        print_json({"out": path, "images": counts.total(), "splits": dict(counts)})
    else:
        print(f"{path}: {', '.join(f'{n:,} {name}' for name, n in counts.most_common())}.")
