"""The paper's inputs: tiny copies of the photos, or Kaggle's hmnist tables of the same."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from lentigo_lab.data import Sample
from lentigo_lab.data.splitting import assign_splits
from lentigo_lab.data.vocabulary import diagnosis_named
from lentigo_lab.papers.cache import Image
from lentigo_lab.papers.preprocessing import grey
from lentigo_lab.papers.study import Study
from lentigo_shared.errors import LentigoError

SHAPES = {
    "28-colour": (28, 28, 3),
    "28-grey": (28, 28, 1),
    "8-colour": (8, 8, 3),
    "8-grey": (8, 8, 1),
}
_METADATA = "HAM10000_metadata.csv"


def from_photos(study: Study, name: str) -> Image:
    """(n, side, side, channels). One pass over the photos serves all four inputs."""
    side, _, channels = SHAPES[name]
    large = study.cache.each("Pixels, 28×28", study.samples, lambda rgb: _shrunk(rgb, 28))
    small = (_shrunk(rgb, side) for rgb in large)
    return np.array([rgb if channels == 3 else grey(rgb)[..., None] for rgb in small])


@dataclass(frozen=True)
class Hmnist:
    """The tables name no image or lesion: their rows are those of HAM10000's metadata."""

    folder: Path

    def inputs(self) -> list[str]:
        return [name for name in SHAPES if self._path(name).is_file()]

    def samples(self, *, seed: int) -> list[Sample]:
        path = self.folder / _METADATA
        samples = [
            Sample(image, path, diagnosis_named(label), lesion, "train")
            for image, label, lesion in self._metadata().itertuples(index=False)
        ]
        return assign_splits(samples, stated={}, seed=seed)

    def pixels(self, study: Study, name: str) -> Image:
        path, metadata = self._path(name), self._metadata()
        try:
            table = pd.read_csv(path, dtype=np.uint8)
            labels = table.pop("label")
            pixels = table.to_numpy().reshape(len(table), *SHAPES[name])
        except (KeyError, ValueError) as error:
            raise LentigoError(f"{path} is not a table of {name} pixels with a label") from error
        pairs = set(zip(labels, metadata["dx"], strict=False))
        if len(labels) != len(metadata) or not len(pairs) == labels.nunique() == len(
            set(metadata["dx"])
        ):
            raise LentigoError(f"The rows of {path} are not those of {_METADATA}, in its order")
        row_of = {image: row for row, image in enumerate(metadata["image_id"])}
        return np.asarray(pixels[[row_of[sample.image] for sample in study.samples]])

    def _path(self, name: str) -> Path:
        side, _, channels = SHAPES[name]
        return self.folder / f"hmnist_{side}_{side}_{'RGB' if channels == 3 else 'L'}.csv"

    def _metadata(self) -> pd.DataFrame:
        columns = ["image_id", "dx", "lesion_id"]
        try:
            return pd.read_csv(self.folder / _METADATA, dtype=str, keep_default_na=False)[columns]
        except (FileNotFoundError, KeyError, ValueError) as error:
            raise LentigoError(
                f"The hmnist tables need {_METADATA} beside them, with the columns "
                f"{', '.join(columns)}, to keep each lesion in one split"
            ) from error


def _shrunk(rgb: Image, side: int) -> Image:
    return np.asarray(cv2.resize(rgb, (side, side), interpolation=cv2.INTER_AREA), np.uint8)
