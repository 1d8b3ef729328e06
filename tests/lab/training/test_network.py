import numpy as np
import pytest
from safetensors.numpy import load_file
from scipy.special import erf, softmax

from lentigo_edge.vision.preprocess import to_patches
from lentigo_lab.training.network import forward
from lentigo_lab.training.pretrained import starting_weights
from lentigo_lab.training.recipe import Recipe
from lentigo_shared.errors import LentigoError


def normal(x):
    return (x - x.mean(axis=-1, keepdims=True)) / x.std(axis=-1, keepdims=True)


def published_class_token(source, rgb):
    """DINOv2 with one attention head, straight from the file's own names and layout."""

    def linear(x, name):
        weight = source[f"{name}.weight"]
        return x @ weight.reshape(len(weight), -1).T + source[f"{name}.bias"]

    def norm(x, name):
        return normal(x) * source[f"{name}.weight"] + source[f"{name}.bias"]

    pixels = (rgb / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    patches = pixels.reshape(3, 14, 3, 14, 3).transpose(0, 2, 4, 1, 3).reshape(9, -1)
    x = linear(patches, "embeddings.patch_embeddings.projection")
    x = np.vstack([source["embeddings.cls_token"][0], x])
    x += source["embeddings.position_embeddings"][0]
    for layer in (f"encoder.layer.{block}" for block in range(4)):
        query, key, value = (
            linear(norm(x, f"{layer}.norm1"), f"{layer}.attention.attention.{name}")
            for name in ("query", "key", "value")
        )
        mixed = linear(
            softmax(query @ key.T / 8, axis=1) @ value, f"{layer}.attention.output.dense"
        )
        x += mixed * source[f"{layer}.layer_scale1.lambda1"]
        hidden = linear(norm(x, f"{layer}.norm2"), f"{layer}.mlp.fc1")
        fed = linear(hidden * (1 + erf(hidden / 2**0.5)) / 2, f"{layer}.mlp.fc2")
        x += fed * source[f"{layer}.layer_scale2.lambda1"]
    return normal(x[0])


def test_renamed_weights_compute_what_dinov2_does(tiny_dinov2):
    class Square(Recipe):
        height = 42

    weights = starting_weights(tiny_dinov2, Square(width=42, blocks=4))
    rgb = np.random.default_rng(0).integers(0, 256, (42, 42, 3))
    patches = to_patches(rgb, 14).astype(np.float32)
    ours = forward(weights, patches[None], weights["positions"][None]).features[0, :64]
    expected = published_class_token(load_file(tiny_dinov2), rgb)
    assert ours.numpy() == pytest.approx(expected, abs=0.005)


def test_more_blocks_than_the_file_has_are_refused(tiny_dinov2):
    with pytest.raises(LentigoError, match="with at least 5 blocks"):
        starting_weights(tiny_dinov2, Recipe(blocks=5))
