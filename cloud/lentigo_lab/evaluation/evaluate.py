"""From a data set and a bundle to a JSON file and a report."""

import json
from collections.abc import Callable
from pathlib import Path

import msgspec

from lentigo_lab.data import read_dataset, unseen
from lentigo_lab.evaluation.cases import score_cases
from lentigo_lab.evaluation.report import render
from lentigo_lab.evaluation.summary import LeftOut, Summary, summarise
from lentigo_lab.machine import whole_file
from lentigo_shared.bundle import Bundle
from lentigo_shared.errors import LentigoError


def outputs(out: Path) -> tuple[Path, Path]:
    """The JSON file and the report, for a folder or for the name of either."""
    if out.suffix.lower() in {".json", ".html"}:
        return out.with_suffix(".json"), out.with_suffix(".html")
    return out / "evaluation.json", out / "report.html"


def evaluate(
    folder: Path,
    bundle: Bundle,
    *,
    out: Path,
    split: str | None = None,
    seed: int = 0,
    on_error: Callable[[str], None],
) -> Summary:
    """Score each labelled image that is new to the bundle, or only those of one split."""
    everything = read_dataset(folder, seed=seed)
    chosen = [sample for sample in everything if split in {None, sample.split}]
    labelled = [sample for sample in chosen if sample.label]
    if not labelled:
        where = f"The {split} split of {folder}" if split else str(folder)
        raise LentigoError(f"{where} has no labelled photos: see `lentigo-lab data check`")
    fresh = unseen(labelled, bundle)
    if not fresh:
        raise LentigoError(
            f"Nothing to score: the bundle was fitted or calibrated on all {len(labelled):,} "
            "labelled images, or on their lesions"
        )
    errors: list[str] = []

    def note(error: str) -> None:
        errors.append(error)
        on_error(error)

    json_path, report_path = outputs(out)
    # Opened first, so that a place that cannot be written shows before the long part.
    with whole_file(json_path) as json_file, whole_file(report_path) as report_file:
        samples, cases = score_cases(fresh, bundle, on_error=note)
        summary = summarise(
            samples,
            cases,
            data=folder.resolve().name,
            bundle=bundle.manifest.version,
            left_out=LeftOut(
                fitted=len(labelled) - len(fresh),
                unlabelled=len(chosen) - len(labelled),
                other_split=len(everything) - len(chosen),
                unreadable=len(fresh) - len(samples),
            ),
            errors=errors,
            seed=seed,
        )
        json.dump(msgspec.to_builtins(summary), json_file, indent=2)
        report_file.write(render(summary, samples, cases))
    return summary
