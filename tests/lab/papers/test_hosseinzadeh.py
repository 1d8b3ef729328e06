from types import SimpleNamespace

import numpy as np
import pytest

from lentigo_lab.papers.hosseinzadeh.ensemble import Ensemble
from lentigo_lab.papers.hosseinzadeh.extractors import source_of
from lentigo_lab.papers.hosseinzadeh.parts import selectors, variance
from lentigo_lab.papers.preprocessing import otsu_crop

CLASSES = np.array([0, 0, 1, 1])


def member(*chances):
    table = np.column_stack([1 - np.array(chances), chances])
    return SimpleNamespace(predict_proba=lambda X: table, predict=lambda X: table.argmax(axis=1))


def test_the_crop_keeps_the_dark_part_on_white():
    photo = np.full((5, 6, 3), 200, np.uint8)
    photo[1, 2:4] = photo[2, 2] = (60, 30, 20)
    dark, white = [60, 30, 20], [255] * 3
    assert otsu_crop(photo, side=2).tolist() == [[dark, dark], [dark, white]]
    assert otsu_crop(photo, side=2, on_white=False).tolist() == photo[1:3, 2:4].tolist()


def test_a_photo_of_one_colour_is_not_cropped():
    assert np.array_equal(otsu_crop(np.full((5, 6, 3), 9, np.uint8)), np.full((224, 224, 3), 9))


def test_variance():
    assert variance(np.array([[1, 0], [1, 4]]), None).tolist() == [0, 4]


def test_bregman_differs_from_anova_by_dropping_near_copies():
    best, copy, other = [0, 1, 4, 5], [0, 1.2, 4, 5], [1, 0, 2, 0.5]
    features = np.column_stack([best, copy, other])

    def kept(name, **settings):
        selector = selectors(4, 3, seed=0)[name][0]["select"].set_params(**settings)
        return selector.fit(features, CLASSES).get_support(indices=True).tolist()

    assert kept("anova", k=2) == kept("bregman", limit=2, delta=0) == [0, 1]
    assert kept("bregman", limit=2, delta=0.5) == [0, 2]


@pytest.mark.parametrize(
    ("rule", "first"), [("basic", (0.3 + 0.9) / 2), ("weighted", (2 * 0.3 + 0.9) / 3)]
)
def test_votes(rule, first):
    always_right, half_right = member(0.3, 0.3, 0.7, 0.7), member(0.9, 0.1, 0.9, 0.1)
    ensemble = Ensemble([always_right, half_right], rule).fit(None, CLASSES)
    assert ensemble.predict_proba(None)[0] == pytest.approx([1 - first, first])


def test_the_stack_learns_whom_to_believe():
    members = [member(0.3, 0.3, 0.7, 0.7), member(1, 0, 1, 0)]
    assert Ensemble(members, "basic").fit(None, CLASSES).predict(None).tolist() == [1, 0, 1, 0]
    assert Ensemble(members, "stack").fit(None, CLASSES).predict(None).tolist() == [0, 0, 1, 1]


def test_extractors_go_by_the_papers_names():
    assert source_of("DenseNet-201") == "timm/densenet201.tv_in1k"
    assert source_of("timm/resnet18.a1_in1k") == "timm/resnet18.a1_in1k"
