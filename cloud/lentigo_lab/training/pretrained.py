"""Starting weights: DINOv2 (Oquab et al. 2023), renamed for `network.forward`, and new heads."""

from pathlib import Path

import cv2
import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load_file

from lentigo_lab.training.recipe import OUTLINE_CELLS, Recipe
from lentigo_shared.diagnoses import DIAGNOSES
from lentigo_shared.errors import LentigoError

SOURCE = "facebook/dinov2-small"
_MEAN = np.array([0.485, 0.456, 0.406])
_SPREAD = np.array([0.229, 0.224, 0.225])
_MATRICES = {
    "query": "attention.attention.query",
    "key": "attention.attention.key",
    "value": "attention.attention.value",
    "project": "attention.output.dense",
    "expand": "mlp.fc1",
    "reduce": "mlp.fc2",
}

Arrays = dict[str, NDArray[np.float32]]


def starting_weights(path: Path | None, recipe: Recipe) -> Arrays:
    """Weights for the recipe's size and depth, from a safetensors file or else the hub."""
    path = path or _download()
    try:
        weights = _renamed(load_file(path), recipe.grid, recipe.blocks)
    except (KeyError, SafetensorError) as error:
        raise LentigoError(
            f"{path} is not a DINOv2 model.safetensors with at least {recipe.blocks} blocks"
        ) from error
    width = len(weights["class_token"])
    weights["features.mean"] = np.zeros(2 * width, np.float32)
    weights["features.spread"] = np.ones(2 * width, np.float32)
    random = np.random.default_rng(recipe.seed)
    for name, shape, spread in [
        ("outline.hidden", (width, width), 0.02),
        ("outline.cells", (width, OUTLINE_CELLS**2), 0.002),
        ("classes", (2 * width, len(DIAGNOSES)), 0.002),
    ]:
        weights[name] = random.normal(0, spread, shape).astype(np.float32)
        weights[f"{name}.bias"] = np.zeros(shape[1], np.float32)
    return weights


def _download() -> Path:
    try:
        return Path(hf_hub_download(SOURCE, "model.safetensors"))
    except OSError as error:
        raise LentigoError(
            f"Cannot download {SOURCE}: give a copy of its model.safetensors with --pretrained"
        ) from error


def _renamed(source: Arrays, grid: tuple[int, int], blocks: int) -> Arrays:
    kernel = source["embeddings.patch_embeddings.projection.weight"].transpose(2, 3, 1, 0)
    width = kernel.shape[-1]
    positions = source["embeddings.position_embeddings"][0]
    side = round(len(positions[1:]) ** 0.5)
    planes = positions[1:].T.reshape(width, side, side)
    resized = [cv2.resize(plane, grid[::-1], interpolation=cv2.INTER_CUBIC) for plane in planes]
    # The network takes pixel / 128 - 1; ImageNet's mean and spread are folded into its first layer.
    kernel = kernel / _SPREAD[:, None]
    offset = (kernel * (128 / 255 - _MEAN)[:, None]).sum(axis=(0, 1, 2))
    weights = {
        "patch": kernel.reshape(-1, width) * 128 / 255,
        "patch.bias": source["embeddings.patch_embeddings.projection.bias"] + offset,
        "class_token": source["embeddings.cls_token"][0, 0] + positions[0],
        "positions": np.reshape(resized, (width, -1)).T,
    }
    for block in range(blocks):
        layer = f"encoder.layer.{block}"
        for ours, theirs in _MATRICES.items():
            weights[f"{block}.{ours}"] = source[f"{layer}.{theirs}.weight"].T
            weights[f"{block}.{ours}.bias"] = source[f"{layer}.{theirs}.bias"]
        for n in (1, 2):
            weights[f"{block}.norm{n}"] = source[f"{layer}.norm{n}.weight"]
            weights[f"{block}.norm{n}.bias"] = source[f"{layer}.norm{n}.bias"]
            weights[f"{block}.norm{n}.gain"] = source[f"{layer}.layer_scale{n}.lambda1"]
    return {name: np.ascontiguousarray(value, np.float32) for name, value in weights.items()}
