"""Trying a bundle on a known input. Run as a module, this is the process that does so."""

import os
import subprocess
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from lentigo_shared.bundle import Bundle
from lentigo_shared.errors import LentigoError

if TYPE_CHECKING:
    from lentigo_edge.vision.extractor import Network

TOLERANCE = 0.15
"""The features' relative error. Processors round int8 arithmetic differently."""
SECONDS = 300


def known_picture() -> NDArray[np.uint8]:
    """(450, 600, 3) RGB, a mottled brown oval on skin. Every bundle depends on these bytes."""
    y, x = np.mgrid[-225:225, -300:300]
    depth = np.clip(300 - (x * x + 2 * y * y) // 100, 0, 100)
    shade = depth * (90 + (x // 9 * 7 + y // 7 * 13) ** 2 % 31) // 100
    return np.asarray(np.array([222, 176, 160]) - shade[..., None], np.uint8)


def trial_answer(network: "Network") -> dict[str, NDArray[np.float32]]:
    """What training stores in a bundle as `trial.safetensors`."""
    return {"features": network.extract(known_picture()).features}


def try_bundle(bundle: Bundle) -> None:
    """In a process of its own, since a bad network can crash or hang the one that runs it."""
    command = [sys.executable, "-P", "-m", __name__, str(bundle.path)]
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=SECONDS)
    except subprocess.TimeoutExpired as error:
        raise LentigoError(f"Its trial did not end within {SECONDS} s.") from error
    if done.returncode:
        last_words = done.stderr.strip().rpartition("\n")[2] if done.returncode > 0 else "A crash."
        raise LentigoError(f"It failed its trial. {last_words}")


def _main(path: Path) -> None:
    import cv2

    from lentigo_edge.vision.examiner import Examiner
    from lentigo_edge.vision.extractor import Extractor

    bundle = Bundle.open(path)
    expected = bundle.arrays("trial")["features"]
    found = trial_answer(Extractor(bundle))["features"]
    if found.shape != (bundle.manifest.feature_count,) or not (
        np.linalg.norm(found - expected) <= TOLERANCE * np.linalg.norm(expected)
    ):
        sys.exit("The known picture gave other features than in training.")
    Examiner(bundle).examine(cv2.imencode(".png", known_picture()[..., ::-1])[1].tobytes())


if __name__ == "__main__":
    # A nurse's capture comes first.
    os.nice(10)
    _main(Path(sys.argv[1]))
