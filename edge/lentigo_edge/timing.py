"""How long this machine takes over a photo. The lab's benchmark uses the same photos and clock."""

import statistics
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar
from uuid import uuid4

import cv2
import numpy as np
from numpy.typing import NDArray

from lentigo_edge.outbox import entries
from lentigo_edge.outbox.database import FILE_NAME, Outbox
from lentigo_edge.vision.examiner import Examiner
from lentigo_edge.vision.photo import review_picture
from lentigo_shared.clinical import History, Sex, Side, Site
from lentigo_shared.findings import Findings
from lentigo_shared.messages import Capture

SMALL, LARGE = (600, 450), (4000, 3000)

T = TypeVar("T")


def as_jpeg(rgb: NDArray[np.uint8], size: tuple[int, int]) -> bytes:
    """With a sensor's grain, without which an enlarged picture would decode unfairly fast."""
    picture = cv2.resize(rgb[..., ::-1], size, interpolation=cv2.INTER_CUBIC)
    grain = np.random.default_rng(0).integers(-5, 6, picture.shape, np.int8)
    grainy = cv2.add(picture, grain, dtype=cv2.CV_8U)
    return cv2.imencode(".jpg", grainy, [cv2.IMWRITE_JPEG_QUALITY, 95])[1].tobytes()


def sample_capture(findings: Findings) -> Capture:
    """A new patient's first lesion, with every question answered."""
    capture_id, taken_at = uuid4(), time.time()
    return Capture(
        id=capture_id,
        sequence=time.time_ns() // 1000,
        patient=capture_id.hex[:12],
        lesion=uuid4(),
        visit=capture_id,
        taken_at=taken_at,
        findings=findings,
        site=Site.BACK,
        side=Side.LEFT,
        history=History(58, Sex.FEMALE, False, False, False, False),
        dermatoscope=True,
        consent=True,
        heard_at=taken_at,
    )


def median_ms(
    jobs: Mapping[str, Callable[[T], object]], inputs: Sequence[T], rounds: int
) -> dict[str, float]:
    """After one run to warm up, the jobs take turns, so that a busy spell slows them alike."""
    seconds: dict[str, list[float]] = {name: [] for name in jobs}
    for number in range(1 + rounds):
        for name, job in jobs.items():
            started = time.perf_counter()
            job(inputs[number % len(inputs)])
            seconds[name].append(time.perf_counter() - started)
    return {name: 1000 * statistics.median(each[1:]) for name, each in seconds.items()}


def time_steps(examiner: Examiner, photo: bytes, disk: Path, rounds: int) -> dict[str, float]:
    """Milliseconds for each step of a capture. An outbox in `disk` is made and removed again."""
    findings, picture = examiner.examine(photo).findings, review_picture(photo)
    with (
        TemporaryDirectory(prefix=".bench-", dir=disk) as folder,
        closing(Outbox(Path(folder, FILE_NAME))) as outbox,
    ):

        def save(_: bytes) -> None:
            with outbox.write() as db:
                entries.add(db, uuid4(), sample_capture(findings), picture)

        return median_ms(
            {"examine_ms": examiner.examine, "picture_ms": review_picture, "save_ms": save},
            [photo],
            rounds,
        )
