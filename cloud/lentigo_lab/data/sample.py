"""One image of a data set, and what is known about it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from lentigo_shared.diagnoses import Diagnosis
from lentigo_shared.errors import LentigoError

if TYPE_CHECKING:
    from lentigo_shared.bundle import Bundle

Split = Literal["train", "val", "test"]


@dataclass(frozen=True, slots=True)
class Sample:
    image: str
    """The file's stem."""
    path: Path
    label: Diagnosis | None
    lesion: str
    """The image's own name, where the data set gives no lesion."""
    split: Split
    mask: Path | None = None
    age: int | None = None
    sex: str | None = None
    site: str | None = None


def read_mask(path: Path) -> NDArray[np.bool_]:
    """(height, width), true on the lesion."""
    try:
        with Image.open(path) as mask:
            # Grey levels, not indices: some HAM10000 palettes have white at index 0.
            return np.asarray(mask.convert("L")) > 127
    except (OSError, Image.DecompressionBombError) as error:
        raise LentigoError(f"{path} is not a readable mask: {error}") from error


def unseen(samples: Iterable[Sample], bundle: Bundle) -> list[Sample]:
    """The samples whose image and lesion the bundle was neither fitted nor calibrated on."""
    fitted = bundle.fitted
    return [s for s in samples if s.image not in fitted.images and s.lesion not in fitted.lesions]
