"""Open a photo by its content. The HEIC and DICOM libraries load only when one arrives."""

from io import BytesIO

import numpy as np
from PIL import Image, UnidentifiedImageError

from lentigo_shared.errors import LentigoError

MAX_PIXELS = 65_000_000

_FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "WEBP")
_SIGNATURES = (b"\xff\xd8", b"\x89PNG", b"II*\0", b"MM\0*")
_HEIC_BRANDS = (b"ftypheic", b"ftypheix", b"ftyphevc", b"ftypmif1", b"ftypmsf1")
_DEFLATED_DICOM = b"1.2.840.10008.1.2.1.99"


def open_image(data: bytes) -> tuple[Image.Image, float | None]:
    """The first picture in the file, and the millimetres along its longer side if it says."""
    if data[128:132] == b"DICM":
        return _open_dicom(data)
    if data[4:12] in _HEIC_BRANDS:
        from pi_heif import HeifImageFile

        return HeifImageFile(BytesIO(data)), None
    try:
        return Image.open(BytesIO(data), formats=_FORMATS), None
    except UnidentifiedImageError:
        if data.startswith(_SIGNATURES):
            raise ValueError("its header cannot be read") from None
        raise LentigoError(
            "The file is not a JPEG, PNG, BMP, TIFF, WebP, HEIC or DICOM photo"
        ) from None


def check_pixels(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise too_many_pixels()


def too_many_pixels() -> LentigoError:
    return LentigoError(f"The photo has more than {MAX_PIXELS // 1_000_000} megapixels")


def _open_dicom(data: bytes) -> tuple[Image.Image, float | None]:
    from pydicom import dcmread, encaps, uid
    from pydicom.pixels.decoders.base import get_decoder
    from pydicom.pixels.processing import apply_color_lut
    from pydicom.pixels.utils import pixel_array

    # pydicom would inflate the whole file, to any size, before we could check its dimensions.
    if _DEFLATED_DICOM in data[:1024]:
        raise LentigoError("Deflated DICOM is not read: export it uncompressed or as JPEG")
    dataset = dcmread(BytesIO(data))
    if "PixelData" not in dataset:
        raise LentigoError("The DICOM file holds no picture, or is cut short")
    check_pixels(dataset.Columns, dataset.Rows)
    syntax, colours = dataset.file_meta.TransferSyntaxUID, dataset.PhotometricInterpretation

    image: Image.Image
    if syntax == uid.JPEGBaseline8Bit and colours.startswith("YBR"):
        # An ordinary JPEG, which can be reduced while it is decoded.
        frames = int(dataset.get("NumberOfFrames") or 1)
        jpeg = encaps.get_frame(dataset.PixelData, 0, number_of_frames=frames)
        image = Image.open(BytesIO(jpeg), formats=["JPEG"])
    elif syntax in uid.MPEGTransferSyntaxes or not get_decoder(syntax).is_available:
        raise LentigoError(f"DICOM as {syntax.name} is not read: export it uncompressed or as JPEG")
    else:
        values, bits = pixel_array(dataset, index=0, view_only=True), dataset.BitsStored
        if colours == "PALETTE COLOR":
            values = apply_color_lut(values, dataset)
            bits = 8 * values.itemsize
        eight_bit = (values >> (bits - 8) if bits > 8 else values).astype(np.uint8, copy=False)
        image = Image.fromarray(~eight_bit if colours == "MONOCHROME1" else eight_bit)
    if dataset.get("ICCProfile"):
        image.info["icc_profile"] = dataset.ICCProfile

    down, across = dataset.get("PixelSpacing") or (0, 0)
    span = float(across * image.width if image.width >= image.height else down * image.height)
    return image, span if span > 0 else None
