import numpy as np
import pytest

from lentigo_edge.vision.preprocess import to_patches
from lentigo_lab.training.examples import Example
from lentigo_lab.training.network import forward
from lentigo_lab.training.pretrained import starting_weights
from lentigo_lab.training.pruning import fewer_units, prune
from lentigo_lab.training.recipe import Recipe


def test_a_unit_that_another_can_replace_hands_its_weight_on():
    # The second unit is always half the first, so its weight of 2 adds 1 to the first's 3.
    covariance = np.array([[4.0, 2, 0], [2, 1, 0], [0, 0, 1]])
    kept, outgoing = fewer_units(covariance, np.array([[3.0], [2], [0.5]]), count=2)
    assert dict(zip(kept, outgoing[:, 0], strict=True)) == pytest.approx({0: 4, 2: 0.5}, abs=0.01)


def test_a_network_with_doubled_and_constant_units_answers_the_same_without_them(tiny_dinov2):
    recipe = Recipe(width=56, blocks=4, kept_units=0.5)
    weights = starting_weights(tiny_dinov2, recipe)
    for block in range(4):
        expand, bias = weights[f"{block}.expand"], weights[f"{block}.expand.bias"]
        expand[:, 64:96], bias[64:96] = expand[:, :32], bias[:32]
        expand[:, 96:], bias[96:] = 0, 1
        weights[f"{block}.reduce"][64:96] /= 2
    photos = np.random.default_rng(0).integers(0, 256, (41, 42, 56, 3), np.uint8)
    pruned = prune(weights, recipe, [Example(rgb, rgb[..., 0], 0, "") for rgb in photos[1:]])

    assert pruned["3.expand"].shape == (64, 64)
    patches = to_patches(photos[0], 14).astype(np.float32)[None]
    before, after = (
        forward(each, patches, each["positions"][None]).features.numpy()
        for each in (weights, pruned)
    )
    assert after == pytest.approx(before, abs=0.05)


@pytest.mark.parametrize(("epochs", "lengths"), [(1, (0, 1)), (3, (1, 2)), (24, (9, 15))])
def test_an_epoch_always_follows_the_pruning(epochs, lengths):
    assert tuple(map(len, Recipe(epochs=epochs).rounds)) == lengths
