"""`lentigo-lab evaluate`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from lentigo_lab.cli.output import BundleFolder, print_error
from lentigo_shared.console import JsonOption, print_json


def evaluate(
    data: Annotated[Path, typer.Option(metavar="DIR", help="A labelled data set.")],
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="Where evaluation.json and report.html go.")
    ] = Path("evaluation"),
    bundle: BundleFolder = None,
    split: Annotated[
        Literal["train", "val", "test"] | None, typer.Option(help="Score only this split.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="Of the bootstrap, and of a drawn split.")] = 0,
    as_json: JsonOption = False,
) -> None:
    """Measure a bundle on labelled images. It writes JSON and an HTML report.

    Images and lesions that the bundle was fitted or calibrated on are always left out.
    """
    from lentigo_lab.evaluation import evaluate as evaluation
    from lentigo_lab.evaluation.figures import FIGURES
    from lentigo_shared.bundle import Bundle

    summary = evaluation.evaluate(
        data, Bundle.open(bundle), out=out, split=split, seed=seed, on_error=print_error
    )
    if as_json:
        print_json(summary)
    else:
        left = summary.left_out
        print(
            f"Bundle {summary.bundle} on {summary.images:,} images of {summary.lesions:,} lesions."
        )
        print(
            f"Left out: {left.fitted:,} that it was fitted or calibrated on, "
            f"{left.unlabelled:,} without a label, {left.unreadable:,} unreadable.\n"
        )
        for name, estimate in summary.figures.items():
            if estimate:
                interval = f"{estimate.low:.3f} to {estimate.high:.3f}"
                print(f"  {FIGURES[name].title:<43}{estimate.value:.3f}  ({interval})")
        print(
            "\nBalanced accuracy is at equal priors. Accuracy is of the label; a refusal is wrong."
        )
        print("Intervals are 95%, by lesion. Wrote {} and {}".format(*evaluation.outputs(out)))
    if summary.errors:
        raise typer.Exit(1)
