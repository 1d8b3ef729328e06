"""Repeating a bundle's split: the public HAM10000 comes without one."""

import csv
import io
from collections.abc import Mapping
from pathlib import Path

from lentigo_lab.data.files import find_files, name_photos
from lentigo_lab.machine import whole_file
from lentigo_shared.errors import LentigoError
from lentigo_shared.spreadsheet import safe_cell


def write_recorded_split(folder: Path, recorded: Mapping[str, str]) -> tuple[Path, list[str]]:
    """Write split.csv for the photos that `recorded` knows. Returns its path and their splits."""
    names = sorted({photo.name for photo in name_photos(find_files(folder).photos)} & set(recorded))
    if not names:
        raise LentigoError(f"The bundle's split names none of the photos in {folder}")
    text = io.StringIO()
    rows = [("image_id", "split"), *((safe_cell(name), recorded[name]) for name in names)]
    csv.writer(text, lineterminator="\n").writerows(rows)
    path = folder / "split.csv"
    if not path.exists():
        with whole_file(path) as file:
            file.write(text.getvalue())
    elif path.read_text(encoding="utf-8", errors="replace") != text.getvalue():
        raise LentigoError(f"{path} exists and differs: move it out of the folder first")
    return path, [recorded[name] for name in names]
