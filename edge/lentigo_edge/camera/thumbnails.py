"""Small pictures for the station's screen."""

from lentigo_edge.camera.frames import jpeg
from lentigo_edge.vision.photo import read_photo, resized


def thumbnail(photo: bytes, *, side: int) -> bytes:
    """An upright JPEG of any photo that the device reads. Raises LentigoError for any other."""
    return jpeg(resized(read_photo(photo).rgb, side)[..., ::-1], quality=85)
