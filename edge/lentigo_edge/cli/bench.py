"""`bench`."""

from pathlib import Path
from typing import Annotated

import typer

from lentigo_edge.cli.options import DEFAULT_HOME, HomeOption
from lentigo_shared.console import JsonOption, print_json, print_table


def bench(
    file: Annotated[
        Path | None, typer.Argument(metavar="[FILE]", help="A photo. Default: two drawn ones.")
    ] = None,
    rounds: Annotated[int, typer.Option(metavar="N", min=1, max=1000, help="Runs of each.")] = 10,
    as_json: JsonOption = False,
    home: HomeOption = DEFAULT_HOME,
) -> None:
    """Time a capture on this device, with its model and its disk. Nothing is kept or sent."""
    from lentigo_edge import timing
    from lentigo_edge.settings import Settings
    from lentigo_edge.updates import shelf
    from lentigo_edge.updates.trial import known_picture
    from lentigo_edge.vision.examiner import Examiner
    from lentigo_edge.vision.photo import MAX_BYTES
    from lentigo_shared.files import private_folder

    if file:
        with file.open("rb") as stream:
            photos = {file.name: stream.read(MAX_BYTES + 1)}
    else:
        sizes = timing.SMALL, timing.LARGE
        photos = {"{}x{}".format(*size): timing.as_jpeg(known_picture(), size) for size in sizes}
    private_folder(home := home.expanduser())
    bundle, threads = next(shelf.bundles(home)), Settings.load(home).threads
    examiner, rows = Examiner(bundle, threads=threads), {}
    for name, photo in photos.items():
        steps = timing.time_steps(examiner, photo, home, rounds)
        steps["total_ms"] = sum(steps.values())
        rows[name] = {step: round(ms, 1) for step, ms in steps.items()}

    model = bundle.manifest.version
    if as_json:
        print_json({"model": model, "threads": threads, "photos": rows})
        return
    headings = "Photo", "Examine", "Review picture", "Save", "In all"
    print_table(headings, [(name, *map("{} ms".format, rows[name].values())) for name in rows])
    typer.echo(f"\nMedians of {rounds} runs, with model {model} and threads = {threads}.")
