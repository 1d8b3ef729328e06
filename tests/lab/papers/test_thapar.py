import cv2
import numpy as np
import pytest

from lentigo_lab.evaluation.metrics import jaccard
from lentigo_lab.papers.convnet import at_shares
from lentigo_lab.papers.preprocessing import enhance, entropy, remove_hair
from lentigo_lab.papers.thapar.features import GrasshopperSelector, describe, separation
from lentigo_lab.papers.thapar.hair import least_change
from lentigo_lab.papers.thapar.segmentation import METHODS, Segmenter, clean_up, scatter
from lentigo_lab.papers.thapar.swarms import SWARMS, search


def in_grey(rows):
    return np.repeat(np.array(rows, np.uint8)[..., None], 3, axis=2)


def disc(centre, radius, shape=(60, 80)):
    return cv2.circle(np.zeros(shape, np.uint8), centre, radius, 1, -1) > 0


def test_entropy():
    assert entropy(in_grey([[0, 0, 10, 20]])) == 1.5


def test_enhancement_stretches_the_range():
    assert enhance(in_grey([[100, 110, 150]]))[0, :, 0].tolist() == [0, 51, 255]
    assert enhance(in_grey([[7, 7]])).tolist() == in_grey([[7, 7]]).tolist()


def test_only_hair_darker_than_the_threshold_goes():
    photo = in_grey(np.full((30, 30), 200))
    photo[:, 5], photo[15:25, 15:25] = 150, 50
    assert np.array_equal(remove_hair(photo, 30), photo)
    cleared = remove_hair(photo, 20)
    assert cleared[:, 5].min() > 195
    assert (cleared[15:25, 15:25] == 50).all()


def test_the_threshold_changes_entropy_least_among_those_that_the_svm_passes():
    changes, aucs = np.array([0.01, 0.03, 0.02]), np.array([0.7, 0.85, 0.79])
    assert least_change(changes, aucs, untouched=0.8) == 2
    assert least_change(changes, aucs, untouched=0.9) == 1


def test_scatter():
    assert scatter(np.array([[0.0], [3], [10]]), np.array([1.0, 10])) == pytest.approx((1 + 4) / 3)


@pytest.mark.parametrize("swarm", SWARMS)
def test_each_swarm_finds_a_bowl(swarm):
    best = search(swarm, lambda x: ((x - 0.3) ** 2).sum(), 2, members=10, epochs=20, seed=0)
    assert best == pytest.approx([0.3, 0.3], abs=0.05)


def test_clean_up_fills_the_lesion_and_drops_a_larger_dark_edge():
    lesion = disc((40, 30), 9)
    mask = lesion & ~disc((40, 30), 2)
    mask[:, :10] = mask[5, 60] = True
    assert jaccard(lesion, clean_up(mask, 0)) > 0.97
    assert jaccard(disc((40, 30), 12), clean_up(mask, 3)) > 0.9
    assert not clean_up(np.zeros((9, 9), bool), 3).any()


@pytest.mark.parametrize("method", METHODS)
def test_each_segmenter_outlines_a_dark_disc(method):
    lesion = disc((40, 30), 15)
    noise = np.random.default_rng(0).integers(20, size=lesion.shape)
    assert jaccard(lesion, Segmenter(method)(in_grey(np.where(lesion, 60, 190) + noise))) > 0.97


def test_surf_describes_points_on_the_lesion_only():
    shape = (192, 256)
    photo = in_grey(np.where(disc((128, 96), 6, shape), 30, 200))
    found = describe(photo, disc((128, 96), 4, shape))
    assert np.linalg.norm(found[0, :64]) == pytest.approx(1, abs=1e-3)
    assert not found[-1].any()
    assert not describe(photo, disc((40, 40), 4, shape)).any()


def test_surf_tells_a_spots_size_strength_and_shade():
    shape = (192, 256)

    def spot(radius, shade):
        photo = in_grey(np.where(disc((128, 96), radius, shape), shade, 130))
        return describe(photo, disc((128, 96), 4, shape))[0, 64:]

    size, strength, dark = spot(6, 30)
    assert spot(10, 30)[0] > size
    assert spot(6, 80)[1] < strength
    assert (dark, spot(6, 230)[2]) == (1, 0)


def test_separation():
    gap, covariance = np.array([2.0, 3, 5]), np.diag([4.0, 1, 1])
    assert separation(gap, covariance, np.array([True, True, False])) == 4 / 4 + 9 / 1


def test_grasshoppers_keep_the_features_that_tell():
    classes = np.arange(200) % 2
    features = np.random.default_rng(0).normal(size=(200, 5)) + np.outer(classes, [0, 2, 0, 0, 2])
    selector = GrasshopperSelector(price=15, epochs=15).fit(features, classes)
    assert selector.get_support(indices=True).tolist() == [1, 4]


def test_validation_cases_weigh_as_their_classes_did_in_training():
    target = np.array([[1, 0], [1, 0], [0, 1]])
    assert at_shares(target, np.array([0.5, 0.5])).tolist() == [[0.25, 0], [0.25, 0], [0, 0.5]]
