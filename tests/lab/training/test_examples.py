import cv2
import numpy as np
import pytest

from lentigo_lab.evaluation.metrics import jaccard
from lentigo_lab.training.augment import random_view
from lentigo_lab.training.examples import Example, draw, draw_chances, random_batch
from lentigo_lab.training.recipe import Recipe


def spot():
    """A red oval off the centre of a green photo."""
    mask = cv2.ellipse(np.zeros((150, 200), np.uint8), (80, 65), (40, 22), 0, 0, 360, 255, -1)
    rgb = np.where(mask[..., None], [200, 60, 60], [60, 200, 60]).astype(np.uint8)
    return Example(rgb, mask, 0, "spot")


def test_a_class_four_times_as_common_is_drawn_twice_as_often():
    examples = [Example(None, None, label, str(n)) for n, label in enumerate([0, 1, 1, 1, 1])]
    assert draw_chances(examples) * 6 == pytest.approx([2, 1, 1, 1, 1])


def test_a_lesion_with_four_photos_is_drawn_twice_as_often():
    examples = [Example(None, None, 0, lesion) for lesion in "abbbb"]
    assert draw_chances(examples) * 6 == pytest.approx([2, 1, 1, 1, 1])


def test_each_photo_is_drawn_as_often_as_its_chance_says():
    picks = draw(np.array([0.5, 0.25, 0.25]), 8, np.random.default_rng(0))
    assert np.bincount(picks).tolist() == [4, 2, 2]


def test_the_mask_follows_the_view():
    one, random = spot(), np.random.default_rng(0)
    views = [random_view(one.rgb, one.mask, random, height=84, width=112) for _ in range(40)]
    overlaps = [jaccard(rgb[..., 0] > rgb[..., 1], mask > 127) for rgb, mask in views]
    assert np.median(overlaps) > 0.93


def test_kept_patches_favour_the_lesion_and_keep_their_outline():
    recipe, random = Recipe(), np.random.default_rng(0)
    few, whole = (random_batch([spot()] * 30, recipe, random, patches=n) for n in (20, 130))
    assert few.outline.mean() > 1.5 * whole.outline.mean()
    colours = few.patches.reshape(30, 20, -1, 3).mean(axis=2)
    red, covered = colours[..., 0] > colours[..., 1], few.outline.mean(axis=2) > 0.5
    assert np.mean(red == covered) > 0.95
