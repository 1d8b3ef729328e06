"""What a slow step made of each photo, kept so that a later or larger run starts from it."""

import hashlib
import sqlite3
import zlib
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lentigo_edge.vision.photo import read_photo
from lentigo_lab.data import Sample
from lentigo_lab.data.files import photo_bytes
from lentigo_lab.machine import progress_bar
from lentigo_shared.errors import LentigoError

Image = NDArray[np.uint8]
"""(height, width, 3) RGB."""


def pixels_of(sample: Sample) -> Image:
    try:
        return read_photo(photo_bytes(sample.path)).rgb
    except LentigoError as error:
        raise LentigoError(f"{sample.path}: {error}") from error


@dataclass(frozen=True)
class Cache:
    path: Path

    def each(
        self, step: str, samples: Sequence[Sample], compute: Callable[[Image], NDArray[Any]]
    ) -> list[NDArray[Any]]:
        """`compute` of each photo. `step` must name every setting that changes the result."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        try:
            connection = sqlite3.connect(self.path, timeout=60, isolation_level=None)
            with closing(connection) as store, progress_bar() as bar:
                store.executescript(
                    "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; CREATE TABLE "
                    "IF NOT EXISTS results (step, photo, array, PRIMARY KEY (step, photo))"
                )
                tracked = bar.track(samples, description=step)
                return [_result(store, step, sample, compute) for sample in tracked]
        except sqlite3.Error as error:
            raise LentigoError(f"The cache {self.path} cannot be used: {error}") from error


def _result(
    store: sqlite3.Connection, step: str, sample: Sample, compute: Callable[[Image], NDArray[Any]]
) -> NDArray[Any]:
    with sample.path.open("rb") as file:
        key = (step, hashlib.file_digest(file, "sha256").digest())
    found = store.execute("SELECT array FROM results WHERE step = ? AND photo = ?", key).fetchone()
    if found:
        return np.asarray(np.load(BytesIO(zlib.decompress(found[0]))))
    array, saved = compute(pixels_of(sample)), BytesIO()
    np.save(saved, array)
    store.execute("REPLACE INTO results VALUES (?, ?, ?)", (*key, zlib.compress(saved.getvalue())))
    return array
