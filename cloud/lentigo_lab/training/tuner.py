"""One step of fine-tuning: the loss, and AdamW with a rate for each block."""

from pathlib import Path

import numpy as np
import tensorflow as tf
from safetensors.numpy import load_file, save_file

from lentigo_lab.training.examples import Batch
from lentigo_lab.training.network import Weights, block_count, forward_batch
from lentigo_lab.training.pretrained import Arrays
from lentigo_lab.training.recipe import Recipe
from lentigo_shared.diagnoses import DIAGNOSES

_MOMENTUM, _MEMORY = 0.9, 0.99
_WARM_UP = 0.06
_TRACKING = 0.02
"""How fast the network's standardisation follows the features of the batches."""


class Tuner:
    """The state of a run of `steps` steps. Keras has no optimiser with a rate for each layer."""

    def __init__(self, start: Arrays, recipe: Recipe, *, steps: int) -> None:
        self._start, self._recipe, self._steps = start, recipe, steps
        self._rates = _learning_rates(start, recipe)
        self._weights = {name: tf.Variable(value) for name, value in start.items()}
        self._state = {"step": tf.Variable(0.0)} | self._weights
        for name, value in start.items():
            self._state[f"travel/{name}"] = tf.Variable(tf.zeros_like(value))
        for name in self._rates:
            self._state[f"mean/{name}"] = tf.Variable(tf.zeros_like(start[name]))
            self._state[f"square/{name}"] = tf.Variable(tf.zeros_like(start[name]))
        self.learn = tf.function(self._learn, jit_compile=True)
        self.predict = tf.function(self._predict, jit_compile=True)

    @property
    def step(self) -> int:
        return int(self._state["step"])

    def weights(self) -> Arrays:
        return {name: variable.numpy() for name, variable in self._weights.items()}

    def end_epoch(self) -> None:
        for name, value in self.weights().items():
            self._state[f"travel/{name}"].assign_add(value - self._start[name])

    def averaged(self, epochs: int) -> Arrays:
        """Part of the way from the start to the mean of the weights that each epoch ended on.

        The last weights know the training photos too well, and the start errs on other photos.
        """
        share = self._recipe.averaged_share / epochs
        return {
            name: value + share * self._state[f"travel/{name}"].numpy()
            for name, value in self._start.items()
        }

    def save(self, path: Path) -> None:
        partial = path.with_suffix(".partial")
        save_file({name: np.asarray(value) for name, value in self._state.items()}, partial)
        partial.replace(path)

    def restore(self, path: Path) -> None:
        for name, value in load_file(path).items():
            self._state[name].assign(value)

    def _classify(self, features: tf.Tensor) -> tf.Tensor:
        return features @ self._weights["classes"] + self._weights["classes.bias"]

    def _predict(self, batch: Batch) -> tuple[tf.Tensor, tf.Tensor]:
        """Class and outline logits."""
        outputs = forward_batch(self._weights, batch)
        return self._classify(outputs.features), outputs.outline

    def _learn(self, batch: Batch) -> tf.Tensor:
        """Take a step and return the class loss."""
        tuned = {name: self._weights[name] for name in self._rates}
        with tf.GradientTape(watch_accessed_variables=False) as tape:
            tape.watch(tuned)
            features, outline, _ = forward_batch(self._weights, batch)
            # Batch normalisation: a middle block's tokens differ little from photo to photo.
            mean, variance = tf.nn.moments(features, axes=[0])
            spread = tf.sqrt(variance + 1e-4)
            logits = self._classify((features - mean) / spread)
            class_loss = _class_loss(logits, batch.labels, self._recipe.label_smoothing)
            loss = class_loss + _outline_loss(outline, batch.outline)
        self._update(tape.gradient(loss, tuned))
        unit = self._weights["features.spread"]
        self._weights["features.mean"].assign_add(_TRACKING * unit * mean)
        unit.assign_add(_TRACKING * unit * (spread - 1))
        return class_loss

    def _update(self, gradients: Weights) -> None:
        step = self._state["step"].assign_add(1)
        done = step / self._steps
        pace = tf.minimum(done / _WARM_UP, 1.02 - done)
        clip = 1 / tf.maximum(1.0, tf.linalg.global_norm(list(gradients.values())))
        debias = tf.sqrt(1 - _MEMORY**step) / (1 - _MOMENTUM**step)
        for name, gradient in gradients.items():
            weight, mean, square = (self._state[kind + name] for kind in ("", "mean/", "square/"))
            mean.assign(_MOMENTUM * mean + (1 - _MOMENTUM) * clip * gradient)
            square.assign(_MEMORY * square + (1 - _MEMORY) * tf.square(clip * gradient))
            change = debias * mean * tf.math.rsqrt(square + 1e-18)
            change += self._recipe.weight_decay * weight
            weight.assign_sub(pace * self._rates[name] * change)


def _learning_rates(weights: Arrays, recipe: Recipe) -> dict[str, float]:
    """The tuned weights: the heads, and the matrices of the blocks that are not frozen."""
    blocks, rates = block_count(weights), {}
    for name, value in weights.items():
        part = name.split(".")[0]
        if part in ("outline", "classes"):
            rates[name] = recipe.head_learning_rate
        elif part.isdigit() and int(part) >= recipe.frozen_blocks and value.ndim == 2:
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
