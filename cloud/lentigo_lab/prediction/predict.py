"""Photos in, a CSV file and masks out."""

import csv
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

from lentigo_edge.vision.examiner import Examination
from lentigo_edge.vision.photo import SUFFIXES
from lentigo_lab.data.files import NamedPhoto, find_files, is_predicted_mask, name_photos
from lentigo_lab.data.masks import write_predicted_mask
from lentigo_lab.machine import whole_file
from lentigo_lab.prediction.scoring import Scored, score_photos
from lentigo_shared.bundle import Bundle
from lentigo_shared.diagnoses import DIAGNOSES, Triage
from lentigo_shared.errors import LentigoError
from lentigo_shared.spreadsheet import safe_cell

COLUMNS = ["image", "label", "triage", "reason", *DIAGNOSES]
ISIC_COLUMNS = ["image", *(diagnosis.upper() for diagnosis in DIAGNOSES)]


def gather(paths: Sequence[Path]) -> list[NamedPhoto]:
    """Each file that is named, and the photos under each folder."""
    files = [
        file for path in paths for file in ([path] if path.is_file() else find_files(path).photos)
    ]
    if not files:
        raise LentigoError(f"No photos in {', '.join(map(str, paths))}")
    return name_photos(files)


def predict(
    photos: Sequence[NamedPhoto],
    bundle: Bundle,
    *,
    out: Path,
    isic: bool = False,
    masks: Path | None = None,
    on_error: Callable[[str], None],
) -> Counter[Triage]:
    """Write one row for each photo that can be read, and count the triage levels."""
    names = {photo.path: photo.name for photo in photos}
    if out.suffix.lower() in {*SUFFIXES, ".xlsx"}:
        raise LentigoError(f"The output is CSV, so {out} is no name for it: use .csv")
    if masks:
        masks.mkdir(parents=True, exist_ok=True)
        for target in (masks / f"{name}.png" for name in names.values()):
            if target.exists() and not is_predicted_mask(target):
                raise LentigoError(f"A mask would replace {target}: give --masks another folder")

    def write_mask(path: Path, examination: Examination) -> None:
        if masks:
            target = masks / f"{names[path]}.png"
            target.parent.mkdir(parents=True, exist_ok=True)
            write_predicted_mask(target, examination.mask())

    counts: Counter[Triage] = Counter()
    with whole_file(out) as file:
        writer = csv.writer(file)
        writer.writerow(ISIC_COLUMNS if isic else COLUMNS)
        for scored in score_photos(list(names), bundle, with_outline=write_mask, on_error=on_error):
            cells = _numbers(scored.equal_prior_scores) if isic else _answer(scored)
            writer.writerow([safe_cell(names[scored.path]), *cells])
            counts[scored.assessment.triage] += 1
    return counts


def _answer(scored: Scored[None]) -> list[str]:
    answer = scored.assessment
    numbers = _numbers(answer.probabilities) if answer.probabilities else [""] * len(DIAGNOSES)
    return [answer.label or "", answer.triage, answer.refusal or "", *numbers]


def _numbers(values: Sequence[float]) -> list[str]:
    return [f"{value:.8f}" for value in values]
