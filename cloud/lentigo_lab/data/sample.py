"""One image of a data set, and what is known about it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from lentigo_shared.diagnoses import Diagnosis

if TYPE_CHECKING:
    from lentigo_shared.bundle import Bundle

Split = Literal["train", "val", "test"]
SPLITS: tuple[Split, ...] = ("train", "val", "test")


@dataclass(frozen=True, slots=True)
class Sample:
    image: str
    """The file's stem, or as much of its path as tells it from another photo of that stem."""
    path: Path
    label: Diagnosis | None
    lesion: str
    """The image's own name, where the data set gives no lesion."""
    split: Split
    mask: Path | None = None
    age: int | None = None
    sex: str | None = None
    site: str | None = None


def unseen(samples: Iterable[Sample], bundle: Bundle) -> list[Sample]:
    """The samples whose image and lesion the bundle was neither fitted nor calibrated on."""
    fitted = bundle.fitted
    return [s for s in samples if s.image not in fitted.images and s.lesion not in fitted.lesions]
