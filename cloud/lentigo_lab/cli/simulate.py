"""`lentigo-lab simulate`."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from lentigo_lab.cli.output import BundleFolder, print_error
from lentigo_shared.console import JsonOption, print_json
from lentigo_shared.errors import LentigoError

if TYPE_CHECKING:
    from lentigo_lab.simulator.tally import Summary

Limit = Annotated[int | None, Option(min=1, metavar="N", help="The most images to replay.")]


class Part(StrEnum):
    ALL = "all"
    TRAIN = "train"
    VAL = "val"
    TEST = "test"


def simulate(
    data: Annotated[Path, Option(metavar="DIR", help="A data set, or a folder of photos.")],
    devices: Annotated[int, Option(min=1, max=10_000, metavar="N", help="How many agents.")] = 4,
    rate: Annotated[
        float | None, Option(min=0.001, help="Captures a second in all. Default: flat out.")
    ] = None,
    split: Annotated[Part, Option(case_sensitive=False, help="Which images.")] = Part.ALL,
    limit: Limit = None,
    home: Annotated[
        Path | None, Option(metavar="DIR", help="The home of a running cloud to aim at.")
    ] = None,
    clinic: Annotated[str | None, Option(help="With --home, if there are several.")] = None,
    url: Annotated[str | None, Option(help="The address of a cloud to aim at.")] = None,
    token: Annotated[
        str | None, Option(envvar="LENTIGO_TOKEN", help="With --url: one with the admin scope.")
    ] = None,
    ca: Annotated[
        Path | None,
        Option(exists=True, dir_okay=False, help="With --url: the cloud's authority, in PEM."),
    ] = None,
    patience: Annotated[float, Option(min=1, help="Give up after these idle seconds.")] = 120,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="A CSV of each image's patient and capture id.")
    ] = None,
    bundle: BundleFolder = None,
    as_json: JsonOption = False,
) -> None:
    """Replay images through real agents, as invented patients.

    Without --home or --url, a temporary cloud is started for the run. The exit status is 1 if an
    image could not be read, or a result is missing.
    """
    from lentigo_cloud.home import Home
    from lentigo_lab.simulator import targets
    from lentigo_lab.simulator.fleet import replay
    from lentigo_lab.simulator.shots import shots_of
    from lentigo_shared.bundle import Bundle
    from lentigo_shared.service import interrupt_on_sigterm

    if url and (home or not token):
        raise LentigoError("Give either --home, or --url with --token.")
    model = Bundle.open(bundle)
    shots = shots_of(data, model, split=split, limit=limit)
    if url and token:
        target = targets.at_url(url, devices, token=token, authority=ca)
    elif home:
        target = targets.in_home(Home.open(home), devices, clinic)
    else:
        target = targets.in_own_cloud(devices, model)
    interrupt_on_sigterm()
    with (
        target as homes,
        replay(shots, homes, model, rate=rate, patience=patience, on_error=print_error) as tally,
    ):
        summary = tally.summary(model)
        if as_json:
            print_json(summary)
        else:
            print(in_words(summary))
        if out:
            tally.write(out)
    check_complete(summary)
    if summary.unreadable:
        raise typer.Exit(1)


def check_complete(summary: "Summary") -> None:
    if missing := summary.sent - summary.results:
        raise LentigoError(
            f"{missing:,} of {summary.sent:,} captures got no result. "
            "`lentigo-cloud doctor` checks the cloud's parts."
        )


def in_words(summary: "Summary", *, accuracy: bool = True) -> str:
    levels = ", ".join(f"{n:,} {level.words.lower()}" for level, n in summary.triage.items())
    lines = [
        f"Sent      {summary.sent:,} captures in {summary.seconds:,.1f} s, "
        f"the largest of {summary.largest_message_bytes:,} bytes",
        f"Results   {summary.results:,}: {levels}",
    ]
    if summary.results:
        lines.append(
            f"Latency   {summary.latency_p50_ms:,.0f} ms at the median, "
            f"{summary.latency_p95_ms:,.0f} ms at the 95th percentile"
        )
    if summary.accuracy_images:
        lines.append(
            f"Accuracy  {summary.accuracy:.3f}, and {summary.balanced_accuracy:.3f} balanced at "
            f"equal priors, on {summary.accuracy_images:,} images that are new to the model"
        )
    elif accuracy:
        lines.append("Accuracy  not measured: no labelled image was new to the model")
    return "\n".join(lines)
