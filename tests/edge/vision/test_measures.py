import cv2
import numpy as np
import pytest

from lentigo_edge.vision.measures import measure

BROWN = np.full((240, 320, 3), (140, 90, 60), np.uint8)


def ellipse(width, height, turn=0):
    return cv2.ellipse(np.zeros((240, 320), np.uint8), ((160, 120), (width, height), turn), 255, -1)


def shape(*corners):
    return cv2.fillPoly(np.zeros((240, 320), np.uint8), [np.array(corners)], 255)


@pytest.mark.parametrize("region", [ellipse(160, 160), ellipse(200, 100, 30), ellipse(60, 40, 70)])
def test_an_even_oval_is_regular_however_it_lies(region):
    measures = measure(BROWN, region)
    assert measures.asymmetry < 0.05
    assert measures.border < 0.03
    assert measures.colour == 0


def test_a_square_has_the_border_that_geometry_gives():
    measures = measure(BROWN, shape((60, 20), (259, 20), (259, 219), (60, 219)))
    assert measures.border == pytest.approx(1 - np.pi / 4, abs=0.02)
    assert measures.area == pytest.approx(200 * 200 / (320 * 240), abs=1e-4)


def test_a_triangle_shares_half_of_its_union_with_its_mirror_image():
    # Mirrored through its centroid, two thirds of it overlap: Jaccard (2/3) / (4/3).
    triangle = shape((20, 60), (20, 180), (300, 120))
    assert measure(BROWN, triangle).asymmetry == pytest.approx(0.5, abs=0.02)


def test_colour_is_the_spread_inside_the_lesion_only():
    # These greys have lightness 30 and 60: 15 units either side of their mean, out of 30.
    rgb = np.full((240, 320, 3), 71, np.uint8)
    rgb[:, 160:], rgb[:20] = 145, 255
    assert measure(rgb, ellipse(160, 160)).colour == pytest.approx(0.5, abs=0.01)


def test_millimetres_need_a_scale_and_ignore_how_the_camera_was_held():
    region = ellipse(160, 80, 40)
    assert measure(BROWN, region).diameter_mm is None
    assert measure(BROWN, region, field_width_mm=20).diameter_mm == pytest.approx(10, abs=0.15)
    portrait = measure(np.rot90(BROWN).copy(), np.rot90(region).copy(), field_width_mm=20)
    assert portrait.diameter_mm == pytest.approx(10, abs=0.15)


@pytest.mark.parametrize("scale", [1e-6, 1e9, -5, float("nan")])
def test_an_impossible_scale_gives_no_size(scale):
    assert measure(BROWN, ellipse(160, 80), field_width_mm=scale).diameter_mm is None


def test_a_single_pixel_can_be_measured():
    assert measure(BROWN, shape((5, 5))).asymmetry == 0
