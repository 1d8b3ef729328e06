"""The extractor's forward pass: a vision transformer with a class head and an outline head.

It is written as functions of a dictionary of weights, on plain 2-D matrix products: those are what
a processor's matrix unit speeds up in training, and what LiteRT quantizes afterwards.
"""

from collections.abc import Mapping
from typing import NamedTuple

import tensorflow as tf

HEAD_WIDTH = 64

Weights = Mapping[str, tf.Tensor]


class Outputs(NamedTuple):
    features: tf.Tensor
    """(batch, 2 × width): the class token, then the mean of the lesion's patch tokens."""
    outline: tf.Tensor
    """(batch, patches, OUTLINE_CELLS²) logits."""
    texture: tf.Tensor
    """(batch, 3 × width): the mean patch token at each quarter of the depth, for the gate."""


def block_count(weights: Mapping[str, object]) -> int:
    return sum(name.endswith(".query") for name in weights)


def frozen_count(weights: Mapping[str, object]) -> int:
    """The first quarter of the blocks sees edges and colours, and needs no tuning."""
    return block_count(weights) // 4


def forward(
    weights: Weights,
    patches: tf.Tensor,
    positions: tf.Tensor,
    *,
    dtype: tf.DType = tf.float32,
    kept_paths: tf.Tensor | None = None,
) -> Outputs:
    """Run (batch, n, 588) RGB patches, from 0 to 255, with their (batch, n, width) positions.

    Matrix products run in `dtype`. `kept_paths`, (blocks, 2, batch), scales each residual branch.
    """
    batch, count, _ = patches.shape
    blocks, tokens, width = block_count(weights), count + 1, positions.shape[-1]

    def dense(x: tf.Tensor, name: str) -> tf.Tensor:
        product = tf.cast(x, dtype) @ tf.cast(weights[name], dtype)
        return tf.cast(product, tf.float32) + weights[f"{name}.bias"]

    def attend(x: tf.Tensor, block: int) -> tf.Tensor:
        def heads(name: str, scale: float = 1) -> tf.Tensor:
            split = tf.reshape(dense(x, f"{block}.{name}"), (batch, tokens, -1, HEAD_WIDTH))
            return tf.transpose(tf.cast(split * scale, dtype), (0, 2, 1, 3))

        scores = tf.matmul(heads("query", HEAD_WIDTH**-0.5), heads("key"), transpose_b=True)
        attention = tf.cast(tf.nn.softmax(tf.cast(scores, tf.float32)), dtype)
        mixed = tf.transpose(attention @ heads("value"), (0, 2, 1, 3))
        return dense(tf.reshape(mixed, (-1, width)), f"{block}.project")

    def feed(x: tf.Tensor, block: int) -> tf.Tensor:
        return dense(_gelu(dense(x, f"{block}.expand")), f"{block}.reduce")

    x = dense(tf.reshape(patches, (batch * count, -1)) / 128 - 1, "patch")
    first = tf.broadcast_to(weights["class_token"], (batch, 1, width))
    x = tf.concat([first, tf.reshape(x, (batch, count, width)) + positions], axis=1)
    x = tf.reshape(x, (-1, width))
    texture = []
    for block in range(blocks):
        for side, (branch, norm) in enumerate([(attend, "norm1"), (feed, "norm2")]):
            name = f"{block}.{norm}"
            change = branch(_normal(x) * weights[name] + weights[f"{name}.bias"], block)
            change *= weights[f"{name}.gain"]
            if kept_paths is not None and block >= frozen_count(weights):
                change *= tf.repeat(kept_paths[block, side], tokens)[:, None]
            x += change
        if block + 1 in (blocks // 4, blocks // 2, 3 * blocks // 4):
            texture.append(tf.reduce_mean(tf.reshape(x, (batch, tokens, width))[:, 1:], axis=1))
    x = tf.reshape(_normal(x) * weights["norm"] + weights["norm.bias"], (batch, tokens, width))

    hidden = _gelu(dense(tf.reshape(x[:, 1:], (-1, width)), "outline.hidden"))
    outline = tf.reshape(dense(hidden, "outline.cells"), (batch, count, -1))
    # The floor keeps the pooled token defined where no lesion is found.
    share = tf.stop_gradient(tf.reduce_mean(tf.sigmoid(outline), axis=2, keepdims=True)) + 0.02
    pooled = tf.reduce_sum(x[:, 1:] * share, axis=1) / tf.reduce_sum(share, axis=1)
    return Outputs(tf.concat([x[:, 0], pooled], axis=1), outline, tf.concat(texture, axis=1))


def _normal(x: tf.Tensor) -> tf.Tensor:
    centred = x - tf.reduce_mean(x, axis=-1, keepdims=True)
    return centred * tf.math.rsqrt(tf.reduce_mean(centred * centred, axis=-1, keepdims=True) + 1e-6)


def _gelu(x: tf.Tensor) -> tf.Tensor:
    return tf.nn.gelu(x, approximate=True)
