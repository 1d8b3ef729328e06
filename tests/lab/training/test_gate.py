import numpy as np

from lentigo_lab.training.examples import Example
from lentigo_lab.training.gate import fit_doubts
from lentigo_lab.training.gate_views import skin_beside

RANDOM = np.random.default_rng(0)


def rows(*centre, count=400):
    return RANDOM.normal(np.array(centre) + 50, 1, (count, 3)).astype(np.float32)


def fitted(checks):
    return fit_doubts(
        rows(0, 0, 0), other_subjects=rows(20, 0, 0), bare_skins=rows(0, 20, 0), checks=checks
    )


def refused(gate, descriptions):
    return (descriptions @ gate.weights.T > gate.limits).mean(axis=0).tolist()


def test_each_doubt_refuses_its_own_kind_and_leaves_room_beyond_the_lesions_it_saw():
    gate = fitted(rows(0, 0, 0))
    assert refused(gate, rows(12, 0, 0)) == [1, 0]
    assert refused(gate, rows(0, 12, 0)) == [0, 1]
    assert refused(gate, rows(2, 3, 0)) == [0, 0]


def test_limits_give_way_to_unusual_lesions_in_validation():
    assert refused(fitted(rows(10, 0, 0)), rows(8, 0, 0)) == [0, 0]


def test_bare_skin_is_cut_clear_of_the_lesion_and_of_dark_corners():
    rgb, mask = np.full((300, 400, 3), 200, np.uint8), np.zeros((300, 400), np.uint8)
    rgb[:40, :40], rgb[100:200, 200:300], mask[100:200, 200:300] = 0, 120, 255
    assert np.unique(skin_beside(Example(rgb, mask, 0, "a"), RANDOM)).tolist() == [200]
    assert skin_beside(Example(rgb, mask | 255, 0, "a"), RANDOM) is None
