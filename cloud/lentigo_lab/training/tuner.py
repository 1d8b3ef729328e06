"""One step of fine-tuning: the loss, AdamW with a rate for each block, and an average of weights."""

from pathlib import Path

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file

from lentigo_lab.training.examples import Batch
from lentigo_lab.training.network import Weights, block_count, forward, frozen_count
from lentigo_lab.training.pretrained import Arrays
from lentigo_lab.training.recipe import Recipe
from lentigo_shared.diagnoses import DIAGNOSES

_MOMENTUM, _MEMORY = 0.9, 0.99
_WARM_UP = 0.06
_AVERAGED_SHARE = 0.04
"""The average of the weights reaches back over about this share of the run."""


class Tuner:
    """The state of a run of `steps` steps. Keras has no optimiser with a rate for each layer."""

    def __init__(self, start: Arrays, recipe: Recipe, *, steps: int, dtype: tf.DType) -> None:
        self._recipe, self._steps, self._dtype = recipe, steps, dtype
        self._rates = _learning_rates(start, recipe)
        self._weights = {name: tf.Variable(value) for name, value in start.items()}
        self._state = {"step": tf.Variable(0.0)}
        for name in self._rates:
            self._state[f"weight/{name}"] = self._weights[name]
            self._state[f"average/{name}"] = tf.Variable(start[name])
            self._state[f"mean/{name}"] = tf.Variable(tf.zeros_like(start[name]))
            self._state[f"square/{name}"] = tf.Variable(tf.zeros_like(start[name]))
        self._average = self._weights | {n: self._state[f"average/{n}"] for n in self._rates}
        self.learn = tf.function(self._learn, jit_compile=True)
        self.predict = tf.function(self._predict, jit_compile=True)

    @property
    def step(self) -> int:
        return int(self._state["step"])

    def averaged_weights(self) -> Arrays:
        return {name: variable.numpy() for name, variable in self._average.items()}

    def save(self, path: Path) -> None:
        partial = path.with_suffix(".partial")
        save_file({name: np.asarray(value) for name, value in self._state.items()}, partial)
        partial.replace(path)

    def restore(self, path: Path) -> None:
        for name, value in load_file(path).items():
            self._state[name].assign(value)

    def _run(
        self, weights: Weights, batch: Batch, kept_paths: tf.Tensor | None = None
    ) -> tuple[tf.Tensor, tf.Tensor]:
        outputs = forward(
            weights,
            tf.cast(batch.patches, tf.float32),
            tf.gather(weights["positions"], batch.places),
            dtype=self._dtype,
            kept_paths=kept_paths,
        )
        return outputs.features @ weights["classes"] + weights["classes.bias"], outputs.outline

    def _predict(self, batch: Batch) -> tuple[tf.Tensor, tf.Tensor]:
        """Class and outline logits, by the averaged weights."""
        return self._run(self._average, batch)

    def _learn(self, batch: Batch, noise: NDArray[np.float32]) -> tf.Tensor:
        """Take a step and return the class loss. `noise` is uniform, (blocks, 2, batch)."""
        blocks = block_count(self._weights)
        dropped = tf.linspace(0.0, self._recipe.drop_path, blocks)[:, None, None]
        kept_paths = tf.cast(noise >= dropped, tf.float32) / (1 - dropped)
        tuned = {name: self._weights[name] for name in self._rates}
        with tf.GradientTape(watch_accessed_variables=False) as tape:
            tape.watch(tuned)
            logits, outline = self._run(self._weights, batch, kept_paths)
            class_loss = _class_loss(logits, batch.labels, self._recipe.label_smoothing)
            loss = class_loss + _outline_loss(outline, batch.outline)
        self._update(tape.gradient(loss, tuned))
        return class_loss

    def _update(self, gradients: Weights) -> None:
        step = self._state["step"].assign_add(1)
        done = step / self._steps
        pace = tf.minimum(done / _WARM_UP, 1.02 - done)
        clip = 1 / tf.maximum(1.0, tf.linalg.global_norm(list(gradients.values())))
        debias = tf.sqrt(1 - _MEMORY**step) / (1 - _MOMENTUM**step)
        blend = min(1.0, 1 / (_AVERAGED_SHARE * self._steps))
        for name, gradient in gradients.items():
            weight, average, mean, square = (
                self._state[f"{kind}/{name}"] for kind in ("weight", "average", "mean", "square")
            )
            mean.assign(_MOMENTUM * mean + (1 - _MOMENTUM) * clip * gradient)
            square.assign(_MEMORY * square + (1 - _MEMORY) * tf.square(clip * gradient))
            change = debias * mean * tf.math.rsqrt(square + 1e-18)
            change += self._recipe.weight_decay * weight
            weight.assign_sub(pace * self._rates[name] * change)
            average.assign_add(blend * (weight - average))


def _learning_rates(weights: Arrays, recipe: Recipe) -> dict[str, float]:
    """The tuned weights: the heads, and the matrices of the blocks that are not frozen."""
    blocks, rates = block_count(weights), {}
    for name, value in weights.items():
        part = name.split(".")[0]
        if part in ("outline", "classes"):
            rates[name] = recipe.head_learning_rate
        elif part.isdigit() and int(part) >= frozen_count(weights) and value.ndim == 2:
            rates[name] = recipe.learning_rate * recipe.block_decay ** (blocks - 1 - int(part))
    return rates


def _class_loss(logits: tf.Tensor, labels: tf.Tensor, smoothing: float) -> tf.Tensor:
    target = tf.one_hot(labels, len(DIAGNOSES)) * (1 - smoothing) + smoothing / len(DIAGNOSES)
    return -tf.reduce_mean(tf.reduce_sum(target * tf.nn.log_softmax(logits), axis=1))


def _outline_loss(logits: tf.Tensor, truth: tf.Tensor) -> tf.Tensor:
    """Cross-entropy, and a soft Jaccard distance that makes small lesions count like large ones."""
    drawn = tf.sigmoid(logits)
    both = tf.reduce_sum(drawn * truth, axis=(1, 2))
    either = tf.reduce_sum(drawn + truth, axis=(1, 2)) - both
    entropy = tf.nn.sigmoid_cross_entropy_with_logits(truth, logits)
    return tf.reduce_mean(entropy) + tf.reduce_mean(1 - (both + 1) / (either + 1))
