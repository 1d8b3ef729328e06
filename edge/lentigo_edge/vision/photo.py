"""Read a photo, however it was saved, as small upright sRGB pixels."""

import warnings
from dataclasses import dataclass
from io import BytesIO

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image

from lentigo_edge.vision.colour import flatten, to_srgb
from lentigo_edge.vision.formats import check_pixels, open_image, too_many_pixels
from lentigo_shared.errors import LentigoError

MAX_BYTES = 200_000_000
SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".bmp", ".tif", ".tiff", ".webp"}
    | {".heic", ".heif", ".dcm", ".dicom"}
)
WORKING_SIDE = 640
REVIEW_SIDE = 1600
REVIEW_BYTES = 900_000

_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_SIDEWAYS = (5, 6, 7, 8)

# Pillow warns of huge photos, which we refuse in one line, and of broken tags, which we pass over.
warnings.filterwarnings("ignore", module=r"PIL\.(Image|TiffImagePlugin)$")


@dataclass(frozen=True)
class Photo:
    rgb: NDArray[np.uint8]
    """Upright sRGB, (height, width, 3), reduced to the working size and never enlarged."""
    size: tuple[int, int]
    """The upright photo's own width and height."""
    field_width_mm: float | None = None
    """The skin that the longer side spans, where the file states its scale."""


def read_photo(data: bytes) -> Photo:
    # Three quarters of the working size lets a 12-megapixel JPEG decode at an eighth.
    return _read(data, at_least=WORKING_SIDE * 3 // 4, at_most=WORKING_SIDE)


def review_picture(data: bytes) -> bytes:
    """An upright JPEG for a clinician to look at, with none of the original's metadata."""
    picture = Image.fromarray(_read(data, at_least=REVIEW_SIDE, at_most=REVIEW_SIDE).rgb)
    for quality in range(90, 0, -10):
        jpeg = BytesIO()
        picture.save(jpeg, "JPEG", quality=quality)
        if jpeg.tell() <= REVIEW_BYTES:
            break
    return jpeg.getvalue()


def _read(data: bytes, *, at_least: int, at_most: int) -> Photo:
    if not data:
        raise LentigoError("The photo's file is empty")
    if len(data) > MAX_BYTES:
        raise LentigoError(f"The photo's file is larger than {MAX_BYTES // 1_000_000} MB")
    try:
        image, field_width_mm = open_image(data)
        size = image.size
        check_pixels(*size)
        small = to_srgb(_reduce(image, at_least), image.info.get("icc_profile"))
    except (LentigoError, MemoryError):
        raise
    except Image.DecompressionBombError:
        raise too_many_pixels() from None
    except Exception as error:  # Each decoder has its own exceptions, and they are not listed.
        cause = " ".join(str(error).split())[:120]
        raise LentigoError(f"The photo is damaged or cut short: {cause}") from error
    if (orientation := _orientation(image)) in _UPRIGHT:
        small = small.transpose(_UPRIGHT[orientation])
        size = (size[1], size[0]) if orientation in _SIDEWAYS else size
    rgb = np.asarray(small)
    return Photo(resized(rgb, at_most) if max(small.size) > at_most else rgb, size, field_width_mm)


def resized(pixels: NDArray[np.uint8], side: int) -> NDArray[np.uint8]:
    """The same picture with `side` pixels along its longer side."""
    scale = side / max(pixels.shape[:2])
    height, width = (max(1, round(length * scale)) for length in pixels.shape[:2])
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(pixels, (width, height), interpolation=method), np.uint8)


def _reduce(image: Image.Image, side: int) -> Image.Image:
    """Average square blocks, of the same size for every format, so that all formats agree."""
    factor = next((factor for factor in (8, 4, 2) if max(image.size) >= side * factor), 1)
    wanted = (max(1, image.width // factor), max(1, image.height // factor))
    if image.draft(None, wanted) or factor == 1:  # A JPEG is reduced while it is decoded.
        image.load()
        return flatten(image)
    # In strips, so that a change of mode never needs a second copy of a large photo.
    image.load()
    (width, height), rows = image.size, 64 * factor
    strips = [
        flatten(image.crop((0, top, width, min(top + rows, height)))).reduce(factor)
        for top in range(0, height, rows)
    ]
    small = Image.new(strips[0].mode, (strips[0].width, sum(strip.height for strip in strips)))
    for index, strip in enumerate(strips):
        small.paste(strip, (0, index * strips[0].height))
    return small


def _orientation(image: Image.Image) -> int:
    """The EXIF turn still to make. The TIFF and HEIC decoders make theirs and clear the tag."""
    try:
        return int(image.getexif().get(ExifTags.Base.Orientation, 1))
    except (SyntaxError, TypeError, ValueError):  # Broken metadata does not spoil the pixels.
        return 1
