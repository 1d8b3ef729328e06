"""`lentigo-lab train`."""

from pathlib import Path
from typing import Annotated

import typer

from lentigo_lab.training.recipe import PATCH, Recipe
from lentigo_shared.console import JsonOption, needing, print_json

_DEFAULT = Recipe()


def train(
    data: Annotated[Path, typer.Option(help="A folder of labelled photos, with or without masks.")],
    out: Annotated[Path, typer.Option(help="A new folder for the bundle.")] = Path("bundle"),
    epochs: Annotated[int, typer.Option(min=1, help="Passes over the photos.")] = _DEFAULT.epochs,
    width: Annotated[
        int, typer.Option(min=56, max=518, help="Of the network's input, to the nearest 14 pixels.")
    ] = _DEFAULT.width,
    blocks: Annotated[
        int, typer.Option(min=4, help="How many of the pretrained network's blocks to keep.")
    ] = _DEFAULT.blocks,
    frozen_blocks: Annotated[
        int, typer.Option(min=0, help="How many of them, from the first, stay as they are.")
    ] = _DEFAULT.frozen_blocks,
    views: Annotated[
        int, typer.Option(min=100, help="The most views on which the classifier is fitted.")
    ] = _DEFAULT.views,
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1)] = _DEFAULT.seed,
    checkpoints: Annotated[
        Path, typer.Option(help="Where a stopped run finds its last epoch.")
    ] = Path("checkpoints"),
    pretrained: Annotated[
        Path | None,
        typer.Option(help="A DINOv2 model.safetensors, in place of downloading the small one."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Train a model bundle from labelled photos. Run it again to resume."""
    from rich.console import Console
    from rich.progress import Progress

    from lentigo_lab.data import read_dataset
    from lentigo_lab.training import processor

    recipe = Recipe(
        seed=seed,
        epochs=epochs,
        width=PATCH * round(width / PATCH),
        blocks=blocks,
        frozen_blocks=frozen_blocks,
        views=views,
    )
    samples = read_dataset(data, seed=seed)
    processor.prepare()
    with needing("train"):
        from lentigo_lab.training.pipeline import train_bundle

    with Progress(console=Console(stderr=True, highlight=False, soft_wrap=True)) as progress:
        manifest = train_bundle(
            samples,
            recipe,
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
        print_json({"bundle": out, "version": manifest.version, "val": manifest.figures})
        return
    typer.echo(f"Wrote model {manifest.version} to {out}. On the validation photos:")
    for name, value in manifest.figures.items():
        typer.echo(f"  {name.replace('_', ' '):<32}{value:.3f}")
    typer.echo("To score it on the photos that were held out, run `lentigo-lab evaluate`.")
