import struct
import subprocess
import sys
import zlib
from io import BytesIO
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image, ImageCms
from pydicom import Dataset, encaps, uid
from pydicom.dataset import FileMetaDataset

from lentigo_edge.vision import photo
from lentigo_edge.vision.photo import read_photo, review_picture
from lentigo_lab.synthetic import synthetic_photo
from lentigo_shared.errors import LentigoError

# pytest drops the filter that keeps these from users.
pytestmark = pytest.mark.filterwarnings("ignore:::PIL.Image", "ignore:::PIL.TiffImagePlugin")

SCENE = Image.open(BytesIO(synthetic_photo(0))).convert("RGB")
PIXELS = np.asarray(SCENE)
GREY = np.asarray(SCENE.convert("L"))
HEIC = (Path(__file__).parent / "sideways_quarters.heic").read_bytes()


def saved(image, kind, **options):
    file = BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def dicom(values, colours="RGB", bits=8, *, jpeg=None, syntax=None, **elements):
    dataset = Dataset()
    dataset.file_meta = FileMetaDataset()
    dataset.SOPClassUID = uid.DermoscopicPhotographyImageStorage
    dataset.set_pixel_data(values, colours, bits)
    if jpeg:
        dataset.PixelData = encaps.encapsulate([jpeg])
        syntax = syntax or uid.JPEGBaseline8Bit
    dataset.file_meta.TransferSyntaxUID = syntax or uid.ExplicitVRLittleEndian
    dataset.update(elements)
    file = BytesIO()
    dataset.save_as(file, enforce_file_format=True)
    return file.getvalue()


def error(data, expected):
    return np.abs(read_photo(data).rgb.astype(int) - expected).mean()


def swapped_profile():
    """An ICC profile whose first channel is blue and whose third is red."""
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    return profile.replace(b"rXYZ", b"....").replace(b"bXYZ", b"rXYZ").replace(b"....", b"bXYZ")


SIXTEEN_BIT = PIXELS.astype(np.uint16) * 257
SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
SWAPPED = PIXELS[..., ::-1].copy()
LOSSLESS = {
    "png": saved(SCENE, "PNG", compress_level=1),
    "bmp": saved(SCENE, "BMP"),
    "tiff": saved(SCENE, "TIFF", compression="tiff_lzw"),
    "webp": saved(SCENE, "WEBP", lossless=True, method=0),
    "alpha": saved(SCENE.convert("RGBA"), "PNG", compress_level=1),
    "cmyk": saved(SCENE.convert("CMYK"), "TIFF"),
    "png-16": cv2.imencode(".png", SIXTEEN_BIT[..., ::-1])[1].tobytes(),
    "tiff-16": cv2.imencode(".tiff", SIXTEEN_BIT[..., ::-1])[1].tobytes(),
    "srgb-profile": saved(SCENE, "TIFF", icc_profile=SRGB),
    "broken-profile": saved(SCENE, "TIFF", icc_profile=b"not a profile"),
    "broken-exif": saved(SCENE, "PNG", compress_level=1, exif=b"Exif\0\0not a directory"),
    "dicom": dicom(PIXELS),
    "dicom-16": dicom(SIXTEEN_BIT, bits=16),
    "dicom-frames": dicom(np.stack([PIXELS, ~PIXELS])),
}
LOSSY = {
    "jpeg": saved(SCENE, "JPEG", quality=95),
    "progressive": saved(SCENE, "JPEG", quality=95, progressive=True),
    "two-pictures": saved(SCENE, "MPO", quality=95, save_all=True, append_images=[SCENE.rotate(9)]),
    "cmyk-jpeg": saved(SCENE.convert("CMYK"), "JPEG", quality=95),
    "palette": saved(SCENE.quantize(), "PNG"),
    "profile": saved(Image.fromarray(SWAPPED), "TIFF", icc_profile=swapped_profile()),
    "dicom-profile": dicom(SWAPPED, ICCProfile=swapped_profile()),
    "dicom-ybr": dicom(np.asarray(SCENE.convert("YCbCr")), "YBR_FULL"),
    "dicom-jpeg": dicom(PIXELS, "YBR_FULL", jpeg=saved(SCENE, "JPEG", quality=95)),
}
GREYS = {
    "8-bit": saved(Image.fromarray(GREY), "PNG"),
    "16-bit": saved(Image.fromarray(GREY.astype(np.uint16) * 257), "PNG"),
    "alpha": saved(Image.fromarray(GREY).convert("LA"), "TIFF"),
    "dicom-12": dicom(GREY.astype(np.uint16) << 4, "MONOCHROME2", 12),
    "dicom-inverted": dicom(~GREY, "MONOCHROME1"),
}


@pytest.mark.parametrize("kind", LOSSLESS)
def test_lossless_files_give_the_very_same_pixels(kind):
    assert error(LOSSLESS[kind], PIXELS) == 0


@pytest.mark.parametrize("kind", LOSSY)
def test_lossy_files_give_the_same_scene(kind):
    assert error(LOSSY[kind], PIXELS) < 2.5


@pytest.mark.parametrize("kind", GREYS)
def test_grey_fills_all_three_channels(kind):
    assert error(GREYS[kind], GREY[..., None]) == 0


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation_is_applied_once(kind, orientation):
    upright = np.asarray(SCENE.reduce(5))
    across = upright.swapaxes(0, 1)
    stored = [upright, upright[:, ::-1], upright[::-1, ::-1], upright[::-1]]
    stored += [across, across[::-1], across[::-1, ::-1], across[:, ::-1]]
    exif = Image.Exif()
    exif[0x0112] = orientation
    options = {} if kind == "TIFF" else {"quality": 98}
    data = saved(Image.fromarray(stored[orientation - 1]), kind, exif=exif, **options)
    assert read_photo(data).size == (120, 90)
    assert error(data, upright) < 2.5


def test_heic_comes_upright_in_its_colours():
    read = read_photo(HEIC)
    assert read.size == (128, 96)
    quarters = [[(200, 40, 40), (40, 200, 40)], [(40, 40, 200), (210, 160, 140)]]
    np.testing.assert_allclose(read.rgb[24::48, 32::64], quarters, atol=4)


def test_what_is_transparent_is_black():
    image = SCENE.convert("RGBA")
    image.paste((255, 255, 255, 0), (0, 0, 10, 450))
    rgb = read_photo(saved(image, "TIFF")).rgb
    assert not rgb[:, :10].any()
    assert (rgb[:, 10:] == PIXELS[:, 10:]).all()


@pytest.mark.parametrize("size", [(4000, 3000), (2001, 1499)])
def test_large_photos_reduce_alike_in_every_format(size):
    large = Image.fromarray(cv2.resize(PIXELS, size))
    jpeg, bitmap = saved(large, "JPEG", quality=95), read_photo(saved(large, "BMP"))
    assert read_photo(jpeg).size == bitmap.size == size
    assert 480 <= bitmap.rgb.shape[1] <= photo.WORKING_SIDE
    assert error(jpeg, bitmap.rgb) < 1


def test_a_sliver_is_read():
    assert read_photo(saved(Image.new("RGB", (9000, 2)), "JPEG")).rgb.shape == (1, 640, 3)


def test_dicom_states_its_scale():
    assert read_photo(dicom(PIXELS, PixelSpacing=[0.02, 0.02])).field_width_mm == 12
    assert read_photo(LOSSLESS["dicom"]).field_width_mm is None


@pytest.mark.parametrize("kind", ["jpeg", "progressive", "png", "bmp", "tiff", "webp", "dicom"])
@pytest.mark.parametrize("kept", [0.001, 0.5, 0.97])
def test_a_file_cut_short_is_never_half_read(kind, kept):
    data = (LOSSLESS | LOSSY)[kind]
    with pytest.raises(LentigoError, match=r"^[^\n]*cut short[^\n]*$"):
        read_photo(data[: int(len(data) * kept)])


def png_claiming(width, height):
    header = b"IHDR" + struct.pack(">II5B", width, height, 8, 2, 0, 0, 0)
    png = LOSSLESS["png"]
    return png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:]


UNREADABLE = {
    "empty": (b"", "empty"),
    "text": (b"patient,lesion\n", "not a JPEG"),
    "video": (b"\0\0\0\x14ftypqt  " + bytes(99), "not a JPEG"),
    "half-heic": (HEIC[:-60], "cut short"),
    "float": (saved(SCENE.convert("F"), "TIFF"), "8 or 16 bits"),
    "70-mp": (png_claiming(10_000, 7_000), "65 megapixels"),
    "100-mp": (png_claiming(10_000, 10_000), "65 megapixels"),
    "900-mp": (png_claiming(30_000, 30_000), "65 megapixels"),
    "huge-dicom": (dicom(PIXELS, Rows=9000, Columns=9000), "65 megapixels"),
    "deflated": (dicom(PIXELS, syntax=uid.DeflatedExplicitVRLittleEndian), "export it"),
    "jpeg-ls": (dicom(PIXELS, jpeg=b"..", syntax=uid.JPEGLSLossless), "JPEG-LS.*export it"),
    "film": (dicom(PIXELS, jpeg=b"..", syntax=uid.MPEG2MPML), "MPEG2.*export it"),
}


@pytest.mark.parametrize("kind", UNREADABLE)
def test_unreadable_files_name_the_cause(kind):
    data, cause = UNREADABLE[kind]
    with pytest.raises(LentigoError, match=cause):
        read_photo(data)


def test_an_oversized_file_is_refused_unread():
    with pytest.raises(LentigoError, match="200 MB"):
        read_photo(bytes(photo.MAX_BYTES + 1))


def test_review_picture_is_upright_bounded_and_without_metadata():
    exif = Image.Exif()
    exif[0x0112], exif[0x010E] = 6, "patient 0042"
    grain = np.random.default_rng(0).integers(256, size=(1500, 1700, 3), dtype=np.uint8)
    original = saved(Image.fromarray(grain), "JPEG", exif=exif, comment="patient 0042", xmp=b"0042")
    jpeg = review_picture(original)
    picture = Image.open(BytesIO(jpeg))
    assert picture.size == (1412, 1600)
    assert len(jpeg) <= 900_000
    assert [name for name, _ in picture.applist] == ["APP0"]


def test_heic_and_dicom_libraries_are_not_loaded_for_a_jpeg():
    script = (
        "import sys; from lentigo_edge.vision.photo import read_photo;"
        "read_photo(sys.stdin.buffer.read()); print({'pydicom', 'pi_heif'} & set(sys.modules))"
    )
    run = subprocess.run([sys.executable, "-c", script], input=LOSSY["jpeg"], capture_output=True)
    assert run.stdout.strip() == b"set()"
