import numpy as np
import pytest
from safetensors.numpy import save_file


@pytest.fixture(scope="session")
def tiny_dinov2(tmp_path_factory):
    """Random weights under the names of DINOv2's model.safetensors: 4 blocks, 64 wide, 3 × 3."""
    random = np.random.default_rng(0)
    arrays = {
        "embeddings.cls_token": random.normal(0, 0.1, (1, 1, 64)),
        "embeddings.position_embeddings": random.normal(0, 0.1, (1, 10, 64)),
    }

    def add(name, *shape, mean=0):
        arrays[f"{name}.weight"] = random.normal(mean, 0.1, shape)
        arrays[f"{name}.bias"] = random.normal(0, 0.1, shape[0])

    add("embeddings.patch_embeddings.projection", 64, 3, 14, 14)
    for layer in (f"encoder.layer.{block}" for block in range(4)):
        for name in ("attention.query", "attention.key", "attention.value", "output.dense"):
            add(f"{layer}.attention.{name}", 64, 64)
        add(f"{layer}.mlp.fc1", 128, 64)
        add(f"{layer}.mlp.fc2", 64, 128)
        for n in (1, 2):
            add(f"{layer}.norm{n}", 64, mean=1)
            arrays[f"{layer}.layer_scale{n}.lambda1"] = random.uniform(0.5, 2, 64)
    path = tmp_path_factory.mktemp("pretrained") / "model.safetensors"
    save_file({name: value.astype(np.float32) for name, value in arrays.items()}, path)
    return path
