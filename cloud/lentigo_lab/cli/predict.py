"""`lentigo-lab predict`."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from lentigo_lab.cli.output import BundleFolder, print_error, printable
from lentigo_shared.console import JsonOption, print_json
from lentigo_shared.diagnoses import TRIAGES

NOTICE = (
    "For research on dermoscopy. This is the model's triage alone: "
    "it knows no history, and applies no clinical rules."
)


class Format(StrEnum):
    LENTIGO = "lentigo"
    ISIC = "isic"


def predict(
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATH...", help="Photos, or folders to search.")
    ],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The CSV file to write.")],
    form: Annotated[
        Format,
        typer.Option(
            "--format", case_sensitive=False, help="isic: only image and equal-prior scores."
        ),
    ] = Format.LENTIGO,
    masks: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Also write each outline as <stem>.png.")
    ] = None,
    bundle: BundleFolder = None,
    as_json: JsonOption = False,
) -> None:
    """Score photos with the code that devices and workers run.

    For research on dermoscopy: it gives the model's triage alone, without a patient's history or
    the clinical rules. A refused photo gets its row. A file that cannot be read gets a line on
    standard error, the others go on, and the exit status is 1.
    """
    from lentigo_lab.prediction import predict as prediction
    from lentigo_shared.bundle import Bundle

    photos, model = prediction.gather(paths), Bundle.open(bundle)
    errors = []

    def note(error: str) -> None:
        errors.append(error)
        print_error(error)

    counts = prediction.predict(
        photos, model, out=out, isic=form is Format.ISIC, masks=masks, on_error=note
    )
    renamed = [photo.name for photo in photos if photo.name != photo.path.stem]
    copies = sum(len(photo.copies) - 1 for photo in photos)
    if as_json:
        print_json(
            {
                "out": out,
                "bundle": model.manifest.version,
                "images": counts.total(),
                "triage": {level: counts[level] for level in TRIAGES},
                "copies": copies,
                "renamed": renamed,
                "errors": errors,
                "notice": NOTICE,
            }
        )
    else:
        levels = ", ".join(f"{counts[level]:,} {level.words.lower()}" for level in TRIAGES)
        lines = [f"Scored {counts.total():,} of {len(photos):,} into {out}: {levels}."]
        if copies:
            lines.append(f"Exact copies, scored once: {copies:,}.")
        if renamed:
            lines.append(f"{len(renamed):,} share a stem, and are named by path: {renamed[0]}, ...")
        # The rows themselves may be going to standard output.
        print(*map(printable, lines), NOTICE, sep="\n", file=sys.stderr)
    if errors:
        raise typer.Exit(1)
