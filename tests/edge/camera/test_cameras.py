from contextlib import closing
from io import BytesIO

import numpy as np
import pytest
from PIL import Image

from lentigo_edge.camera import open_camera, pi, usb, viewfinder
from lentigo_edge.camera.viewfinder import Viewfinder
from lentigo_edge.vision.photo import read_photo
from lentigo_shared.errors import UnavailableError
from tests.support.cameras import fit_pi_camera, plug_in_usb_camera
from tests.support.stack import eventually

RED, BLUE = (200, 30, 30), (30, 30, 200)


def patch(colour):
    return np.full((240, 320, 3), colour, np.uint8)


def colour_of(jpeg):
    return pytest.approx(read_photo(jpeg).rgb.mean(axis=(0, 1)), abs=3)


@pytest.fixture(autouse=True)
def no_cameras(monkeypatch, tmp_path):
    monkeypatch.setattr(usb, "BY_ID", tmp_path)
    yield
    pi.pi_camera_number.cache_clear()


@pytest.fixture
def finder():
    with closing(Viewfinder("auto")) as opened:
        yield opened


@pytest.mark.parametrize("connect", [fit_pi_camera, plug_in_usb_camera])
def test_a_red_patch_stays_red(monkeypatch, finder, connect):
    connect(monkeypatch, patch(RED))
    assert colour_of(finder.photo()) == RED
    assert colour_of(finder.preview()) == RED
    assert Image.open(BytesIO(finder.photo())).size == (320, 240)


def test_the_pi_camera_sees_its_whole_field_and_focuses_close(monkeypatch):
    lens = fit_pi_camera(monkeypatch, patch(RED))
    with closing(open_camera("pi")) as camera:
        assert camera.name == "Pi camera (imx708)"
    assert lens.configuration["main"]["size"] == lens.configuration["raw"]["size"] == (2304, 1296)
    assert lens.configuration["controls"] == {"AfMode": 2, "AfRange": 2}


def test_a_usb_dermatoscope_goes_before_the_pi_camera(monkeypatch, finder):
    fit_pi_camera(monkeypatch, patch(BLUE))
    plug_in_usb_camera(monkeypatch, patch(RED))
    assert colour_of(finder.photo()) == RED
    assert open_camera("none") is None


def test_an_idle_camera_is_let_go_and_its_last_frame_forgotten(monkeypatch, finder):
    monkeypatch.setattr(viewfinder, "IDLE_SECONDS", 0.5)
    lens = plug_in_usb_camera(monkeypatch, patch(RED))
    assert colour_of(finder.preview()) == RED
    eventually(lambda: not lens.running)
    lens.scene = patch(BLUE)
    assert colour_of(finder.photo()) == BLUE


def test_an_unplugged_camera_says_so_and_works_again_when_plugged_in(monkeypatch, finder):
    assert not finder.present
    lens = plug_in_usb_camera(monkeypatch, patch(RED))
    assert finder.present
    finder.preview()
    lens.node.unlink()
    eventually(lambda: not lens.running)
    with pytest.raises(UnavailableError, match=r"No camera is connected|Check its cable"):
        finder.photo()
    plug_in_usb_camera(monkeypatch, patch(BLUE))
    assert colour_of(finder.photo()) == BLUE


def test_a_camera_that_cannot_start_names_the_cause(monkeypatch, tmp_path):
    with pytest.raises(UnavailableError, match="No Pi camera is found"):
        open_camera("pi")
    with pytest.raises(UnavailableError, match="No camera is plugged in"):
        open_camera(str(tmp_path / "video0"))
    (tmp_path / "video0").touch()
    with pytest.raises(UnavailableError, match="Cannot open the camera"):
        open_camera(str(tmp_path / "video0"))
    fit_pi_camera(monkeypatch, patch(RED)).busy = True
    with pytest.raises(UnavailableError, match="The Pi camera does not work"):
        open_camera("auto")
