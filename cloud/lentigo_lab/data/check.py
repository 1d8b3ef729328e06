"""What a data set holds, and what is missing, doubled or wrong in it."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from msgspec import Struct

from lentigo_edge.vision.photo import read_photo
from lentigo_lab.data.files import group, photo_bytes
from lentigo_lab.data.masks import read_mask
from lentigo_lab.data.reader import Survey
from lentigo_lab.data.sample import SPLITS, Sample
from lentigo_lab.data.splitting import twins
from lentigo_lab.machine import core_count, progress_bar
from lentigo_shared.diagnoses import DIAGNOSES
from lentigo_shared.errors import LentigoError


class Check(Struct):
    images: int
    lesions: int
    masks: int
    tables: list[str]
    split_source: str
    counts: dict[str, dict[str, int]]
    """Images by class, then by split."""
    unknown: dict[str, int]
    """How many images have no age, sex or site."""
    faults: dict[str, list[str]]
    """By kind. They stop a command that reads the data, or cost it an image."""
    notes: dict[str, list[str]]


def check(found: Survey) -> Check:
    samples, said = found.samples, found.said
    tally = Counter((sample.label or "unlabelled", sample.split) for sample in samples)
    lesions = group(samples, lambda sample: sample.lesion)
    faults = {
        "in doubt": said.faults,
        "missing": [f"{name} ({place})" for name, place in said.missing.items()],
        "unreadable": _unreadable(samples),
    }
    notes = {
        "doubled, read once": [" = ".join(map(str, copies)) for copies in found.doubled],
        "same file under another name": [
            " = ".join(map(_described, same)) for same in twins(samples)
        ],
        "lesion with several labels": [
            f"{lesion}: {', '.join(map(_described, views))}"
            for lesion, views in lesions.items()
            if len({view.label for view in views} - {None}) > 1
        ],
        "unlabelled": [sample.image for sample in samples if not sample.label],
        "taken as unknown": said.unread,
        "ignored table": found.ignored_tables,
    }
    return Check(
        images=len(samples),
        lesions=len(lesions),
        masks=sum(sample.mask is not None for sample in samples),
        tables=found.tables,
        split_source=found.split_source,
        counts={
            label: {split: tally[label, split] for split in SPLITS}
            for label in (*DIAGNOSES, "unlabelled")
        },
        unknown={
            detail: sum(getattr(sample, detail) is None for sample in samples)
            for detail in ("age", "sex", "site")
        },
        faults={kind: cases for kind, cases in faults.items() if cases},
        notes={kind: cases for kind, cases in notes.items() if cases},
    )


def _described(sample: Sample) -> str:
    return f"{sample.image} ({sample.label or 'unlabelled'}, {sample.split})"


def _unreadable(samples: list[Sample]) -> list[str]:
    pool = ThreadPoolExecutor(core_count())
    try:
        with progress_bar() as bar:
            causes = bar.track(pool.map(_cause, samples), len(samples), description="Reading")
            return [cause for cause in causes if cause]
    finally:
        pool.shutdown(cancel_futures=True)


def _cause(sample: Sample) -> str | None:
    try:
        read_photo(photo_bytes(sample.path))
        if sample.mask:
            read_mask(sample.mask)
    except LentigoError as error:
        return f"{sample.path}: {error}"
    return None
