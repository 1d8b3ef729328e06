"""Running the benchmarks, each in a folder of its own that is removed afterwards."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from lentigo_edge.vision.examiner import Examiner
from lentigo_lab.benchmarks import api, cloud, edge, soak
from lentigo_lab.benchmarks.measuring import Effort, Figures
from lentigo_lab.data import read_dataset
from lentigo_lab.data.files import photo_bytes
from lentigo_lab.synthetic import synthetic_photo
from lentigo_shared.bundle import Bundle
from lentigo_shared.errors import LentigoError

BENCHMARKS: dict[str, Callable[[Path, list[bytes], Effort], Figures]] = {
    "edge": edge.measure,
    "cloud": cloud.measure,
    "api": api.measure,
    "soak": partial(soak.measure, embedded=False),
    "embedded-soak": partial(soak.measure, embedded=True),
}
MOST_PHOTOS = 12


def run_benchmarks(
    names: Iterable[str], data: Path | None, effort: Effort, tell: Callable[[str], None]
) -> Figures:
    photos = _photos(data, min(MOST_PHOTOS, effort.photos))
    figures: Figures = {}
    for name in names:
        tell(name)
        with TemporaryDirectory(prefix="lentigo-bench-") as folder:
            figures |= BENCHMARKS[name](Path(folder), photos, effort)
    return {key: round(value, 2) for key, value in figures.items()}


def _photos(data: Path | None, count: int) -> list[bytes]:
    """Only those that the device accepts: a refused one would skip the outline and classifier."""
    offered: Iterable[bytes]
    if data is None:
        offered = map(synthetic_photo, range(10 * count))
    else:
        offered = (photo_bytes(sample.path) for sample in read_dataset(data)[: 10 * count])
    examiner = Examiner(Bundle.open())

    def is_usable(photo: bytes) -> bool:
        with suppress(LentigoError):
            return not examiner.examine(photo).findings.refusal
        return False

    if not (photos := list(islice(filter(is_usable, offered), count))):
        raise LentigoError(f"The device refuses each of the first {10 * count} photos.")
    return photos
