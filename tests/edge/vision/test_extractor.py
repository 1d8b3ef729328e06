import subprocess
import sys

import numpy as np
import pytest

from lentigo_edge.vision.extractor import Extractor, quantize
from lentigo_edge.vision.preprocess import from_patches, to_patches
from lentigo_lab.synthetic.dermoscopy import draw_lesion
from lentigo_shared.bundle import Bundle


def test_patches_run_row_by_row_and_come_back():
    image = np.arange(24).reshape(4, 6)
    patches = to_patches(image, 2)
    assert patches[[0, 1, 3]].tolist() == [[0, 1, 6, 7], [2, 3, 8, 9], [12, 13, 18, 19]]
    assert np.array_equal(from_patches(patches, rows=2), image)


def test_the_largest_feature_fills_the_int8_range():
    values, scale = quantize(np.array([-254, 3.2, 0], np.float32))
    assert (np.frombuffer(values, np.int8).tolist(), scale) == ([-127, 2, 0], 2)
    assert quantize(np.zeros(2, np.float32)) == (b"\0\0", 1)


def test_a_portrait_photo_gives_the_same_features_and_an_upright_outline():
    extractor, photo = Extractor(Bundle.open()), draw_lesion(np.random.default_rng(0))
    wide, tall = extractor.extract(photo), extractor.extract(photo.swapaxes(0, 1).copy())
    assert np.corrcoef(wide.features, tall.features)[0, 1] > 0.99
    assert np.mean((wide.lesion_map > 0) == (tall.lesion_map.T > 0)) == pytest.approx(1, abs=0.01)


def test_loading_the_network_prints_nothing_and_leaves_standard_error_open():
    script = (
        "import sys; from lentigo_edge.vision.extractor import Bundle, Extractor;"
        "Extractor(Bundle.open()); sys.exit('ours')"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True).stderr == b"ours\n"
