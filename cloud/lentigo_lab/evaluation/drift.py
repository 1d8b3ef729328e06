"""How often the drift check fires, on real photos, with and without a change to the camera.

Run it as `python -m lentigo_lab.evaluation.drift DATA [BUNDLE]`. It reads the validation split.
"""

import sys
from collections.abc import Callable, Sequence
from io import BytesIO
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from lentigo_cloud.fleet.drift import LONGEST_PAST, RECENT, SHORTEST_PAST, judge
from lentigo_edge.vision.examiner import Examiner
from lentigo_edge.vision.photo import read_photo
from lentigo_lab.data import Sample, read_dataset
from lentigo_shared.bundle import Bundle
from lentigo_shared.console import print_table
from lentigo_shared.diagnoses import Diagnosis
from lentigo_shared.findings import Findings

Pixels = NDArray[np.float64]

DRAWS = 500
ALTERED_PHOTOS = 100


def _radius(rgb: Pixels, x: float, y: float) -> Pixels:
    """(height, width, 1) distances from a point, all in shares of the photo's width."""
    rows, columns = np.indices(rgb.shape[:2]) / rgb.shape[1]
    return np.asarray(np.hypot(columns - x, rows - y)[..., None])


def _smear(rgb: Pixels) -> Pixels:
    grease = np.clip(2 - _radius(rgb, 0.3, 0.25) / 0.18, 0, 1)
    return rgb + grease * (0.85 * cv2.GaussianBlur(rgb, (0, 0), rgb.shape[1] / 80) + 30 - rgb)


def _dust(rgb: Pixels) -> Pixels:
    for x, y in np.random.default_rng(0).uniform(0, (1, 0.75), (8, 2)):
        rgb = rgb * np.clip(_radius(rgb, x, y) / 0.02, 0.5, 1)
    return rgb


def _zoom(rgb: Pixels) -> Pixels:
    height, width = rgb.shape[:2]
    middle = rgb[height // 6 : -height // 6, width // 6 : -width // 6]
    return np.asarray(cv2.resize(middle, (width, height), interpolation=cv2.INTER_CUBIC))


FAULTS: dict[str, Callable[[Pixels], Pixels]] = {
    "Grease on part of the lens": _smear,
    "Eight specks of dust": _dust,
    "Warmer light (blue down 15%)": lambda rgb: rgb * (1, 0.95, 0.85),
    "Dimmer light (down 30%)": lambda rgb: rgb * 0.7,
    "Dark corners": lambda rgb: rgb * np.clip(6 - _radius(rgb, 0.5, 0.375) / 0.1, 0, 1),
    "1.5 times the magnification": _zoom,
}


def examine(
    examiner: Examiner, samples: Sequence[Sample], fault: Callable[[Pixels], Pixels]
) -> list[Findings]:
    found = []
    for sample in samples:
        rgb, png = fault(read_photo(sample.path.read_bytes()).rgb.astype(np.float64)), BytesIO()
        Image.fromarray(rgb.clip(0, 255).astype(np.uint8)).save(png, "PNG", compress_level=0)
        found.append(examiner.examine(png.getvalue()).findings)
    return found


def flagged(
    clean: Sequence[Findings], pool: Sequence[Findings], past: int, odds: Pixels | None = None
) -> float:
    """The share of draws flagged. `pool` holds the first lesions of `clean`, as seen later."""
    rng, flags = np.random.default_rng(0), 0
    chances = None if odds is None else odds / odds.sum()
    for _ in range(DRAWS):
        recent = rng.choice(len(pool), RECENT, replace=False, p=chances)
        earlier = rng.choice(np.setdiff1d(range(len(clean)), recent), past, replace=False)
        flags += judge([clean[i] for i in earlier], [pool[i] for i in recent]) is not None
    return flags / DRAWS


def main(data: Path, bundle: Path | None = None) -> None:
    lesions = {each.lesion: each for each in read_dataset(data) if each.split == "val"}
    samples = list(lesions.values())
    samples = [samples[i] for i in np.random.default_rng(0).permutation(len(samples))]
    opened = Bundle.open(bundle)
    examiner = Examiner(opened)
    clean = examine(examiner, samples, lambda rgb: rgb)
    odds = np.array([1.0 if each.label is Diagnosis.NV else 3.0 for each in samples])
    cases = [
        ("None", clean, None),
        ("Three times the odds of a non-nevus", clean, odds),
    ]
    for name, fault in FAULTS.items():
        cases.append((name, examine(examiner, samples[:ALTERED_PHOTOS], fault), None))
    print(f"Bundle {opened.manifest.version}, {len(samples)} lesions, {DRAWS} draws a figure.")
    pasts = SHORTEST_PAST, LONGEST_PAST
    print_table(
        ["Change", *(f"Baseline of {past}" for past in pasts)],
        [
            [name, *(f"{flagged(clean, pool, past, odds):.1%}" for past in pasts)]
            for name, pool, odds in cases
        ],
    )


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:3]))
