"""Outlines as PNG files: those that people drew, and those that `predict` writes."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from lentigo_shared.errors import LentigoError

PREDICTED_MASK = b"Software\0Lentigo outline"
"""A PNG text chunk on our own masks, which must never pass for photos or for true outlines."""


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
    info.add(b"tEXt", PREDICTED_MASK)
    Image.fromarray(mask).save(path, "PNG", pnginfo=info, compress_level=1)
