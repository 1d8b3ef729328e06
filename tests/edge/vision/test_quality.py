import cv2
import numpy as np
import pytest

from lentigo_edge.vision.photo import read_photo, resized
from lentigo_edge.vision.quality import VIEW_SIDE, check_quality
from lentigo_lab.synthetic import synthetic_photo
from lentigo_shared.findings import Refusal

LESIONS = [read_photo(synthetic_photo(seed)).rgb for seed in range(5)]
GRAIN = np.random.default_rng(0).normal(0, 5, (450, 600, 3))
FIELD = cv2.circle(np.zeros((450, 600, 3)), (300, 225), 215, (1, 1, 1), -1)


def verdict(values):
    rgb = np.clip(values, 0, 255).astype(np.uint8)
    return check_quality(resized(rgb, VIEW_SIDE), rgb.shape[1::-1])


def defocused(rgb):
    return cv2.GaussianBlur(rgb, (0, 0), 7)


CHANGES = {
    "as it is": (lambda rgb: rgb, None),
    "portrait": (np.rot90, None),
    "small": (lambda rgb: resized(rgb, 224), None),
    "large": (lambda rgb: resized(rgb, 1800), None),
    "black surround": (lambda rgb: rgb * FIELD, None),
    "white surround": (lambda rgb: rgb * FIELD + 255 * (1 - FIELD), None),
    "blue cast": (lambda rgb: rgb * (0.75, 1, 1.2), None),
    "dim": (lambda rgb: rgb * 0.55, None),
    "thumbnail": (lambda rgb: resized(rgb, 100), Refusal.TINY),
    "one pixel": (lambda rgb: rgb[:1, :1], Refusal.TINY),
    "unlit": (lambda rgb: rgb * 0.2 + GRAIN, Refusal.DARK),
    "black": (lambda rgb: rgb * 0, Refusal.DARK),
    "overexposed": (lambda rgb: rgb * 3.0 + 90, Refusal.WASHED_OUT),
    "glare": (lambda rgb: rgb * 0.2 + 204, Refusal.WASHED_OUT),
    "haze": (lambda rgb: rgb * 0.08 + 120, Refusal.WASHED_OUT),
    "white": (lambda rgb: rgb + 255.0, Refusal.WASHED_OUT),
    "defocused": (defocused, Refusal.BLURRED),
    "defocused and large": (lambda rgb: resized(defocused(rgb), 1800), Refusal.BLURRED),
    "defocused and grainy": (lambda rgb: defocused(rgb) + GRAIN, Refusal.BLURRED),
    "defocused in a sharp surround": (lambda rgb: defocused(rgb) * FIELD, Refusal.BLURRED),
    "shaken": (lambda rgb: cv2.filter2D(rgb, -1, np.eye(25) / 25), Refusal.BLURRED),
    "panorama": (lambda rgb: np.tile(rgb, (1, 9, 1)), Refusal.NO_LESION),
}


@pytest.mark.parametrize("name", CHANGES)
def test_each_fault_gets_its_own_reason(name):
    change, reason = CHANGES[name]
    assert [verdict(change(rgb)) for rgb in LESIONS] == [reason] * len(LESIONS)


def test_white_paper_is_not_called_glare():
    page = np.full((450, 600, 3), 255, np.uint8)
    for y in range(40, 450, 40):
        cv2.putText(page, "Name ________ Date ______", (30, y), 0, 0.8, (0, 0, 0))
    assert verdict(page) == Refusal.NO_LESION
