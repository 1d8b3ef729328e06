"""How often a bundle refuses dermoscopy: as it is, as other clinics take it, and spoilt.

    python -m lentigo_lab.evaluation.refusals PHOTOS [BUNDLE]

The marks are drawn here and not by training's own code, which the gate has seen.
"""

import sys
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from lentigo_edge.vision.examiner import Examiner
from lentigo_edge.vision.photo import read_photo, resized
from lentigo_lab.data.files import find_files
from lentigo_lab.synthetic.canvas import Picture
from lentigo_shared.bundle import Bundle

Change = Callable[[Picture, Generator], ArrayLike]


def colour_cast(rgb: Picture, rng: Generator) -> ArrayLike:
    return cv2.transform(rgb, np.diag(rng.uniform(0.72, 1.18, 3)))


def grey_skin(rgb: Picture, _: Generator) -> ArrayLike:
    light = ((rgb[::4, ::4] / 255) ** 6).mean(axis=(0, 1)) ** (1 / 6)
    return cv2.transform(rgb, np.diag(light.mean() / light))


def dark_corners(rgb: Picture, rng: Generator) -> ArrayLike:
    height, width = rgb.shape[:2]
    field = np.zeros((height, width), np.float32)
    cv2.circle(field, (width // 2, height // 2), int(height * rng.uniform(0.42, 0.62)), (1,), -1)
    return rgb * cv2.blur(field, [int(rng.choice((3, 15, 41)))] * 2)[..., None]


def hair(rgb: Picture, rng: Generator) -> ArrayLike:
    for start in rng.uniform(0, 360, rng.integers(10, 45)):
        centre = (rng.uniform(-0.3, 1.3, 2) * rgb.shape[1::-1]).astype(int).tolist()
        axes, width = rng.integers(150, 500, 2).tolist(), int(rng.integers(1, 4))
        cv2.ellipse(rgb, centre, axes, 0, start, start + 110, (35, 25, 20), width, cv2.LINE_AA)
    return rgb


def ruler(rgb: Picture, rng: Generator) -> ArrayLike:
    y = len(rgb) - int(rng.integers(20, 60))
    if rng.random() < 0.4:
        rgb[y - 35 :] = 235
    rgb[y : y + 2, 20:-20] = 10
    for tick, x in enumerate(range(20, rgb.shape[1] - 20, 12)):
        rgb[y - (12 if tick % 5 else 25) : y, x : x + 2] = 10
    return rgb


def compression(rgb: Picture, rng: Generator) -> ArrayLike:
    _, jpeg = cv2.imencode(".jpg", rgb, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(15, 45))])
    return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR))


def three_at_once(rgb: Picture, rng: Generator) -> ArrayLike:
    changes = (hair, ruler, colour_cast, dark_corners, compression)
    for index in sorted(rng.permutation(len(changes))[:3]):
        rgb = np.asarray(changes[index](rgb, rng), np.uint8)
    return rgb


CHANGES: dict[str, Change] = {
    change.__name__.replace("_", " "): change
    for change in (colour_cast, grey_skin, dark_corners, hair, ruler, compression, three_at_once)
} | {
    "defocused": lambda rgb, _: cv2.GaussianBlur(rgb, (0, 0), 8),
    "shaken": lambda rgb, _: cv2.blur(rgb, (35, 1)),
    "unlit": lambda rgb, _: cv2.convertScaleAbs(rgb, alpha=0.25),
    "overexposed": lambda rgb, _: cv2.convertScaleAbs(rgb, alpha=3),
    "glare": lambda rgb, _: cv2.convertScaleAbs(rgb, alpha=0.25, beta=191),
}


def _main(folder: Path, bundle: Path | None = None) -> None:
    examiner, rng = Examiner(Bundle.open(bundle)), np.random.default_rng(0)
    files = [path.read_bytes() for path in find_files(folder).photos]

    def report(name: str, photos: list[bytes]) -> None:
        reasons = Counter(filter(None, (examiner.examine(p).findings.refusal for p in photos)))
        causes = ", ".join(f"{count} {reason}" for reason, count in reasons.most_common())
        print(f"{name:<14}{reasons.total():>5} of {len(photos):<6}{causes}", flush=True)

    report("as they are", files)
    for turn, (name, change) in enumerate(CHANGES.items()):
        third = (resized(read_photo(data).rgb, 600) for data in files[turn % 3 :: 3])
        changed = (np.asarray(change(rgb, rng), np.uint8) for rgb in third)
        report(name, [cv2.imencode(".bmp", rgb[..., ::-1])[1].tobytes() for rgb in changed])


if __name__ == "__main__":
    _main(*map(Path, sys.argv[1:]))
