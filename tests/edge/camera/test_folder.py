import os
from io import BytesIO
from itertools import count

import pytest
from PIL import Image

from lentigo_edge.camera.folder import BLANK_END_QUIET_SECONDS, QUIET_SECONDS, WatchedFolder
from lentigo_edge.vision.photo import read_photo
from lentigo_lab.synthetic import synthetic_photo
from lentigo_shared.errors import LentigoError, NotFoundError

PHOTO = synthetic_photo(1)


def saved_as(kind):
    file = BytesIO()
    Image.open(BytesIO(PHOTO)).save(file, kind)
    return file.getvalue()


@pytest.fixture
def folder(tmp_path):
    """Its `settle()` lets the quiet time pass, on a clock of its own."""
    watched, clock = WatchedFolder(tmp_path), count(step=QUIET_SECONDS)

    def settle():
        for _ in range(2):
            watched.scan(next(clock))
        return watched.waiting

    watched.settle = settle
    return watched


def test_a_file_is_not_read_while_it_grows(folder):
    with (folder.path / "lesion.jpg").open("wb", buffering=0) as file:
        for second, start in enumerate(range(0, len(PHOTO), 8000)):
            file.write(PHOTO[start : start + 8000])
            folder.scan(10 * second)
            (arrival,) = folder.waiting
            assert (arrival.picture, arrival.fault) == (None, None)
    with pytest.raises(LentigoError, match="still being written"), folder.take(arrival.key):
        pass
    folder.scan(10 * second + QUIET_SECONDS)
    with folder.take(arrival.key) as data:
        assert data == PHOTO
    assert not list(folder.path.iterdir())


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "BMP", "TIFF", "WEBP"])
@pytest.mark.parametrize("room_set_aside", [False, True])
def test_a_stalled_copy_is_offered_only_once_it_is_whole(folder, kind, room_set_aside):
    whole, path = saved_as(kind), folder.path / f"lesion.{kind}"
    half = whole[: len(whole) // 2]
    path.write_bytes(half.ljust(len(whole), b"\0") if room_set_aside else half)
    (arrival,) = folder.settle()
    assert arrival.picture is None
    path.write_bytes(whole)
    (arrival,) = folder.settle()
    shown, true = (read_photo(each).rgb.mean(axis=(0, 1)) for each in (arrival.picture, PHOTO))
    assert shown == pytest.approx(true, abs=3)


def test_a_whole_photo_with_a_black_edge_is_offered_after_a_longer_wait(folder):
    picture = Image.open(BytesIO(PHOTO))
    picture.paste("black", (0, 0, 600, 10))
    picture.save(folder.path / "lesion.bmp")
    (arrival,) = folder.settle()
    folder.scan(QUIET_SECONDS + BLANK_END_QUIET_SECONDS)
    assert arrival.picture


def test_a_file_replaced_after_it_was_shown_is_neither_used_nor_deleted(folder):
    path, other = folder.path / "latest.jpg", synthetic_photo(2)
    path.write_bytes(PHOTO)
    (shown,) = folder.settle()
    path.write_bytes(other)
    with pytest.raises(NotFoundError, match="has changed"), folder.take(shown.key):
        pass
    (shown,) = folder.settle()
    with folder.take(shown.key):
        path.write_bytes(PHOTO)
    assert path.read_bytes() == PHOTO


def test_a_file_stays_if_its_capture_fails_and_is_used_only_once(folder):
    (folder.path / "lesion.jpg").write_bytes(PHOTO)
    (arrival,) = folder.settle()
    with pytest.raises(LentigoError, match="disk is full"), folder.take(arrival.key):
        raise LentigoError("The disk is full")
    with folder.take(arrival.key) as data:
        assert data == PHOTO
    with pytest.raises(NotFoundError), folder.take(arrival.key):
        pass


def test_only_photo_files_are_listed_whatever_their_names(folder):
    for name in ("Läsion 1.JPG", os.fsdecode(b"L\xe4sion.jpg"), "._a.jpg", "b.jpg.part", "c.txt"):
        (folder.path / name).write_bytes(PHOTO)
    (folder.path / "folder.jpg").mkdir()
    (folder.path / "link.jpg").symlink_to(folder.path / "c.txt")
    os.mkfifo(folder.path / "pipe.jpg")
    assert {arrival.name for arrival in folder.settle()} == {"Läsion 1.JPG", "L\ufffdsion.jpg"}


def test_a_folder_that_cannot_be_read_says_why(tmp_path):
    folder = WatchedFolder(tmp_path / "unmounted" / "photos")
    folder.scan(0)
    assert folder.fault == f"Cannot read the folder {folder.path}: No such file or directory."
