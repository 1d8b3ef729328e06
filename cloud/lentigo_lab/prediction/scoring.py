"""From files to answers, on all cores, with few photos in memory at a time."""

import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Generic, TypeVar

from lentigo_cloud.model import Classifier
from lentigo_edge.vision.examiner import Examination, Examiner
from lentigo_lab.data.files import photo_bytes
from lentigo_lab.machine import core_count, progress_bar
from lentigo_shared.bundle import Bundle
from lentigo_shared.errors import LentigoError
from lentigo_shared.findings import Assessment, Findings

T = TypeVar("T")
BATCH = 64


@dataclass(frozen=True)
class Scored(Generic[T]):
    path: Path
    assessment: Assessment
    equal_prior_scores: tuple[float, ...]
    """Seven, for a refused photo too."""
    outlined: T


def score_photos(
    paths: Sequence[Path],
    bundle: Bundle,
    *,
    with_outline: Callable[[Path, Examination], T],
    on_error: Callable[[str], None],
) -> Iterator[Scored[T]]:
    """In the order of `paths`, less those that cannot be read, of which `on_error` is told.

    `with_outline` runs on the pool's threads, so full-size masks never queue up.
    """
    classifier = Classifier(bundle)
    examined = _examine(paths, bundle, with_outline, on_error)
    while batch := list(islice(examined, BATCH)):
        findings = [found for _, found, _ in batch]
        answers = zip(
            classifier.assess(findings), classifier.equal_prior_scores(findings), strict=True
        )
        for (path, _, outlined), (assessment, scores) in zip(batch, answers, strict=True):
            yield Scored(path, assessment, tuple(scores.tolist()), outlined)


def _examine(
    paths: Sequence[Path],
    bundle: Bundle,
    with_outline: Callable[[Path, Examination], T],
    on_error: Callable[[str], None],
) -> Iterator[tuple[Path, Findings, T]]:
    own = threading.local()

    def examine(path: Path) -> tuple[Path, Findings, T] | str:
        # Threads that shared an examiner would take turns at its extractor.
        if not hasattr(own, "examiner"):
            own.examiner = Examiner(bundle)
        try:
            examination = own.examiner.examine(photo_bytes(path))
            return path, examination.findings, with_outline(path, examination)
        except LentigoError as error:
            return f"{path}: {error}"

    threads = core_count()
    pool = ThreadPoolExecutor(threads)
    waiting = iter(paths)
    running: deque[Future[tuple[Path, Findings, T] | str]] = deque()
    try:
        with progress_bar() as bar:
            for _ in bar.track(paths, description="Scoring"):
                ahead = islice(waiting, 8 * threads - len(running))
                running.extend(pool.submit(examine, path) for path in ahead)
                outcome = running.popleft().result()
                if isinstance(outcome, str):
                    on_error(outcome)
                else:
                    yield outcome
    finally:
        pool.shutdown(cancel_futures=True)
