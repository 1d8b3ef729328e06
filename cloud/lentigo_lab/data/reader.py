"""The one reader of data sets."""

import csv
from pathlib import Path
from typing import cast

from lentigo_lab.data.sample import Sample, Split
from lentigo_shared.diagnoses import Diagnosis


def read_dataset(folder: Path, *, seed: int = 0) -> list[Sample]:
    """HAM10000 with a split.csv, in order of name."""
    images = {path.stem: path for path in folder.glob("*/*.jpg")}
    masks = {p.stem.removesuffix("_segmentation"): p for p in folder.glob("*/*_segmentation.png")}
    with (folder / "split.csv").open() as file:
        splits = {row["image_id"]: row["split"] for row in csv.DictReader(file)}
    with (folder / "HAM10000_metadata.csv").open() as file:
        rows = sorted(csv.DictReader(file), key=lambda row: row["image_id"])
    return [
        Sample(
            image=row["image_id"],
            path=images[row["image_id"]],
            label=Diagnosis(row["dx"]),
            lesion=row["lesion_id"],
            split=cast(Split, splits[row["image_id"]]),
            mask=masks.get(row["image_id"]),
            age=int(float(row["age"])) if row["age"] else None,
            sex=None if row["sex"] == "unknown" else row["sex"],
            site=None if row["localization"] == "unknown" else row["localization"],
        )
        for row in rows
    ]
