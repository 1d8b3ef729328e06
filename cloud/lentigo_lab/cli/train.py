"""`lentigo-lab train`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from lentigo_lab.training.recipe import Recipe
from lentigo_shared.errors import LentigoError

_DEFAULT = Recipe()


def train(
    data: Annotated[Path, typer.Option(help="A folder of labelled photos, with or without masks.")],
    out: Annotated[Path, typer.Option(help="A new folder for the bundle.")] = Path("bundle"),
    epochs: Annotated[int, typer.Option(min=1)] = _DEFAULT.epochs,
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1)] = _DEFAULT.seed,
    checkpoints: Annotated[
        Path, typer.Option(help="Where a stopped run finds its last epoch.")
    ] = Path("checkpoints"),
    pretrained: Annotated[
        Path | None,
        typer.Option(help="A DINOv2 model.safetensors, in place of downloading the small one."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the result as JSON.")] = False,
) -> None:
    """Train a model bundle from labelled photos. Run it again to resume."""
    from rich.console import Console
    from rich.progress import Progress

    from lentigo_lab.data import read_dataset
    from lentigo_lab.training import processor

    samples = read_dataset(data, seed=seed)
    processor.prepare()
    try:
        from lentigo_lab.training.pipeline import train_bundle
    except ModuleNotFoundError as error:
        raise LentigoError(
            f"{error.name} is not installed. Install Lentigo with its 'train' extra."
        ) from error

    with Progress(console=Console(stderr=True, highlight=False, soft_wrap=True)) as progress:
        manifest = train_bundle(
            samples,
            Recipe(seed=seed, epochs=epochs),
            out=out,
            checkpoints=checkpoints,
            pretrained=pretrained,
            progress=progress,
        ).manifest
    if not manifest.thresholds.low_risk:
        typer.echo(
            "The validation photos hold too few melanomas to vouch for 95% sensitivity, "
            "so this model calls nothing low risk.",
            err=True,
        )
    if as_json:
        result = {"bundle": str(out), "version": manifest.version, "val": manifest.figures}
        typer.echo(json.dumps(result))
        return
    typer.echo(f"Wrote model {manifest.version} to {out}. On the validation photos:")
    for name, value in manifest.figures.items():
        typer.echo(f"  {name.replace('_', ' '):<32}{value:.3f}")
    typer.echo("To score it on the photos that were held out, run `lentigo-lab evaluate`.")
