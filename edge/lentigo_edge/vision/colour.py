"""Bring any pixel format and colour space to 8-bit sRGB."""

from functools import lru_cache
from io import BytesIO

import numpy as np
from PIL import Image, ImageCms

from lentigo_shared.errors import LentigoError


def flatten(image: Image.Image) -> Image.Image:
    """The image as 8-bit L, RGB or CMYK, still in its own colour space."""
    if image.mode.startswith("I;16"):
        return Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.mode in ("I", "F"):
        raise LentigoError("The photo has 32-bit or signed samples: save it with 8 or 16 bits")
    if image.has_transparency_data:
        # Black, like the surround of a dermatoscope's field, which the model knows.
        rgba, backed = image.convert("RGBA"), Image.new("RGB", image.size)
        backed.paste(rgba, mask=rgba)
        return backed
    return image if image.mode in ("L", "RGB", "CMYK") else image.convert("RGB")


def to_srgb(image: Image.Image, profile: object) -> Image.Image:
    """Convert a flattened image by its ICC profile. Without a usable one, it is taken as sRGB."""
    if isinstance(profile, bytes) and (transform := _transform(profile, image.mode)):
        return transform.apply(image)
    return image if image.mode == "RGB" else image.convert("RGB")


@lru_cache(maxsize=4)
def _transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    try:
        transform = ImageCms.buildTransform(
            ImageCms.ImageCmsProfile(BytesIO(profile)), ImageCms.createProfile("sRGB"), mode, "RGB"
        )
    except (ImageCms.PyCMSError, OSError):
        return None
    # Most profiles are a copy of sRGB. Applying one would only cost time and add rounding.
    probe = Image.frombytes(mode, (16, 16), np.random.default_rng(0).bytes(256 * len(mode)))
    change = np.asarray(transform.apply(probe), np.int16) - np.asarray(probe.convert("RGB"))
    return transform if np.abs(change).max() > 2 else None
