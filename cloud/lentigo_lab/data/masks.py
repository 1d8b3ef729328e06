"""Outlines as PNG files: those that people drew, and those that `predict` writes."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from lentigo_shared.errors import LentigoError

# Marks our own output, which must never pass for a photo or for a true outline.
_KEY, _MARK = "Software", "Lentigo outline"


def read_mask(path: Path) -> NDArray[np.bool_]:
    """(height, width), true on the lesion. White on black, or 1 on 0."""
    try:
        with Image.open(path) as mask:
            # Grey levels, not indices: some HAM10000 palettes have white at index 0.
            grey = np.asarray(mask.convert("L"))
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        raise LentigoError(f"{path} is not a readable mask: {error}") from error
    return np.asarray(grey > grey.max() // 2)


def write_predicted_mask(path: Path, mask: NDArray[np.uint8]) -> None:
    info = PngInfo()
    info.add_text(_KEY, _MARK)
    Image.fromarray(mask).save(path, "PNG", pnginfo=info, compress_level=1)


def is_predicted_mask(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return f"{_KEY}\0{_MARK}".encode() in file.read(96)
    except OSError:
        return False  # Whoever reads the file reports the cause.
