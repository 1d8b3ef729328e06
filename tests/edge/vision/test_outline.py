import numpy as np

from lentigo_edge.vision.measures import measure
from lentigo_edge.vision.outline import MAX_POINTS, full_mask, lesion_region, polygon

Y, X = np.mgrid[:24, :32] + 0.5


def disc(x, y, radius):
    return (radius - np.hypot(X - x, Y - y)).astype(np.float32)


def test_a_coarse_map_gives_a_smooth_mask_at_the_photos_size():
    mask = full_mask(lesion_region(disc(12, 10, 6), (240, 320)), (1600, 1200))
    y, x = np.mgrid[:1200, :1600] + 0.5
    truth = np.hypot(x - 600, y - 500) < 300
    assert set(np.unique(mask)) == {0, 255}
    assert (truth & (mask > 0)).sum() / (truth | (mask > 0)).sum() > 0.98


def test_seams_between_patches_do_not_make_a_round_lesion_ragged():
    y, x = np.mgrid[:70, :91]
    seams = np.kron(np.random.default_rng(0).normal(0, 1.2, (10, 13)), np.ones((7, 7)))
    logits = (24 - np.hypot(x - 45, y - 35) + seams).astype(np.float32)
    logits[34, 68:80] = 3
    region = lesion_region(logits, (240, 312))
    assert region[118, 260] == 0
    assert measure(np.zeros((240, 312, 3), np.uint8), region).border < 0.1


def test_holes_are_filled_and_smaller_spots_dropped():
    ring = np.minimum(disc(10, 12, 8), -disc(10, 12, 3))
    region = lesion_region(np.maximum(ring, disc(27, 12, 3)), (240, 320))
    assert region[120, 100] == 255
    assert region[120, 270] == 0


def test_a_faint_lesion_is_outlined_where_it_is_likeliest():
    region = lesion_region(disc(20, 8, 0) - 3, (240, 320))
    assert region[80, 200] == 255
    assert (region > 0).mean() < 0.02


def test_polygon_runs_from_0_to_255_across_each_side():
    region = np.zeros((320, 240), np.uint8)
    region[160:, :60] = 255
    corners = np.frombuffer(polygon(region), np.uint8).reshape(-1, 2)
    assert sorted(corners.tolist()) == [[1, 128], [1, 255], [63, 128], [63, 255]]


def test_a_ragged_outline_still_fits_the_message():
    ragged = np.random.default_rng(0).normal(0.3, 1, (60, 80)).astype(np.float32)
    assert 20 < len(polygon(lesion_region(ragged, (240, 320)))) <= 2 * MAX_POINTS
