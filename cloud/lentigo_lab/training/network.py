"""The extractor's forward pass: a vision transformer with a class head and an outline head.

It is a function of a dictionary of weights, on plain 2-D matrix products, which LiteRT quantizes.
"""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import tensorflow as tf

from lentigo_lab.training.examples import Batch

HEAD_WIDTH = 64

Weights = Mapping[str, tf.Tensor]
Watch = Callable[[int, tf.Tensor], None]
"""Is shown each block's number and the hidden units of its feed-forward layer."""


class Outputs(NamedTuple):
    features: tf.Tensor
    """(batch, 2 × width): the class token, then the mean of the lesion's patch tokens.

    They are standardised, so that one scale serves them all when they are sent as int8.
    """
    outline: tf.Tensor
    """(batch, patches, OUTLINE_CELLS²) logits."""
    texture: tf.Tensor
    """(batch, 3 × width): the mean patch token at each quarter of the depth, for the gate."""


def block_count(weights: Mapping[str, object]) -> int:
    return sum(name.endswith(".query") for name in weights)


def forward(
    weights: Weights, patches: tf.Tensor, positions: tf.Tensor, watch: Watch | None = None
) -> Outputs:
    """Run (batch, n, 588) RGB patches, from 0 to 255, with their (batch, n, width) positions."""
    batch, count, _ = patches.shape
    blocks, tokens, width = block_count(weights), count + 1, positions.shape[-1]

    def dense(x: tf.Tensor, name: str) -> tf.Tensor:
        return x @ weights[name] + weights[f"{name}.bias"]

    def attend(x: tf.Tensor, block: int) -> tf.Tensor:
        def heads(name: str, scale: float = 1) -> tf.Tensor:
            split = tf.reshape(dense(x, f"{block}.{name}"), (batch, tokens, -1, HEAD_WIDTH))
            return tf.transpose(split * scale, (0, 2, 1, 3))

        scores = tf.matmul(heads("query", HEAD_WIDTH**-0.5), heads("key"), transpose_b=True)
        mixed = tf.transpose(tf.nn.softmax(scores) @ heads("value"), (0, 2, 1, 3))
        return dense(tf.reshape(mixed, (-1, width)), f"{block}.project")

    def feed(x: tf.Tensor, block: int) -> tf.Tensor:
        hidden = _gelu(dense(x, f"{block}.expand"))
        if watch:
            watch(block, hidden)
        return dense(hidden, f"{block}.reduce")

    x = dense(tf.reshape(patches, (batch * count, -1)) / 128 - 1, "patch")
    first = tf.broadcast_to(weights["class_token"], (batch, 1, width))
    x = tf.concat([first, tf.reshape(x, (batch, count, width)) + positions], axis=1)
    x = tf.reshape(x, (-1, width))
    texture = []
    for block in range(blocks):
        for branch, norm in [(attend, "norm1"), (feed, "norm2")]:
            name = f"{block}.{norm}"
            change = branch(_normal(x) * weights[name] + weights[f"{name}.bias"], block)
            x += change * weights[f"{name}.gain"]
        if block + 1 in (blocks // 4, blocks // 2, 3 * blocks // 4):
            texture.append(tf.reduce_mean(tf.reshape(x, (batch, tokens, width))[:, 1:], axis=1))
    x = tf.reshape(_normal(x), (batch, tokens, width))

    hidden = _gelu(dense(tf.reshape(x[:, 1:], (-1, width)), "outline.hidden"))
    outline = tf.reshape(dense(hidden, "outline.cells"), (batch, count, -1))
    # The floor keeps the pooled token defined where no lesion is found.
    share = tf.stop_gradient(tf.reduce_mean(tf.sigmoid(outline), axis=2, keepdims=True)) + 0.02
    pooled = tf.reduce_sum(x[:, 1:] * share, axis=1) / tf.reduce_sum(share, axis=1)
    features = tf.concat([x[:, 0], pooled], axis=1) - weights["features.mean"]
    return Outputs(features / weights["features.spread"], outline, tf.concat(texture, axis=1))


def forward_batch(weights: Weights, batch: Batch, watch: Watch | None = None) -> Outputs:
    positions = tf.gather(weights["positions"], batch.places)
    return forward(weights, tf.cast(batch.patches, tf.float32), positions, watch)


def _normal(x: tf.Tensor) -> tf.Tensor:
    centred = x - tf.reduce_mean(x, axis=-1, keepdims=True)
    return centred * tf.math.rsqrt(tf.reduce_mean(centred * centred, axis=-1, keepdims=True) + 1e-6)


def _gelu(x: tf.Tensor) -> tf.Tensor:
    return tf.nn.gelu(x, approximate=True)
