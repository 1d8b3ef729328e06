"""A plain convolutional network on TensorFlow, as a scikit-learn classifier."""

from typing import Any, Self

import keras
import numpy as np
import tensorflow as tf
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin

from lentigo_cloud.model.recurrent import softmax
from lentigo_lab.evaluation.metrics import Floats, Indices

_BATCH = 32


def at_shares(target: Floats, shares: Floats) -> Floats:
    """One-hot rows, weighted so that each class adds up to its share.

    After balanced training, the plain error would favour an epoch that shuns the rare class.
    """
    return np.asarray(target * shares / target.sum(axis=0).clip(min=1))


class ConvNet(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Convolution and pooling for each of `filters`, then a sigmoid layer and the classes.

    X is (n, height, width, channels). The epoch with the least validation error is kept. With
    `unordered`, the last feature map is averaged, so that the place of a pattern says nothing.
    """

    def __init__(
        self,
        filters: tuple[int, ...] = (16, 32, 32),
        kernel: tuple[int, int] = (3, 3),
        unordered: bool = False,
        epochs: int = 12,
        random_state: int = 0,
    ) -> None:
        self.filters = filters
        self.kernel = kernel
        self.unordered = unordered
        self.epochs = epochs
        self.random_state = random_state

    def fit(self, X: Floats, y: Indices, validation: tuple[Floats, Indices] | None = None) -> Self:
        keras.utils.set_random_seed(self.random_state)
        self.classes_ = np.unique(y)
        self.mean_, self.spread_ = X.mean(axis=(0, 1, 2)), X.std(axis=(0, 1, 2)) + 1e-6
        self.network_ = network = self._network(X.shape[1:])
        batches = len(X) // _BATCH + 1
        rate = keras.optimizers.schedules.CosineDecay(3e-3, self.epochs * batches)
        optimizer = keras.optimizers.Adam(rate)
        optimizer.build(network.trainable_variables)

        def step(images: tf.Tensor, target: tf.Tensor) -> None:
            with tf.GradientTape() as tape:
                logits = network(images, training=True)
                loss = tf.reduce_mean(tf.nn.softmax_cross_entropy_with_logits(target, logits))
            optimizer.apply(tape.gradient(loss, network.trainable_variables))

        signature = [tf.TensorSpec((None, *X.shape[1:])), tf.TensorSpec((None, len(self.classes_)))]
        learn = tf.function(step, input_signature=signature, autograph=False)
        random, standard = np.random.default_rng(self.random_state), self._standard(X)
        checked, expected = validation or (X, y)
        wanted = at_shares(self._target(expected), self._target(y).mean(axis=0))
        least, best = np.inf, network.get_weights()
        for _ in range(self.epochs):
            for rows in np.array_split(random.permutation(len(X)), batches):
                learn(standard[rows], self._target(y[rows]))
            error = -(wanted * np.log(self.predict_proba(checked) + 1e-9)).sum()
            if error < least:
                least, best = error, network.get_weights()
        network.set_weights(best)
        return self

    def predict_proba(self, X: Floats) -> Floats:
        batches = np.array_split(self._standard(X), len(X) // 512 + 1)
        return softmax(np.concatenate([self.network_(batch).numpy() for batch in batches]))

    def predict(self, X: Floats) -> NDArray[Any]:
        return np.asarray(self.classes_[self.predict_proba(X).argmax(axis=1)])

    def _standard(self, X: Floats) -> Floats:
        return np.asarray((X - self.mean_) / self.spread_, np.float32)

    def _target(self, y: Indices) -> Floats:
        return np.asarray(y[:, None] == self.classes_, np.float32)

    def _network(self, shape: tuple[int, ...]) -> keras.Model:
        layers = [keras.Input(shape)]
        for count in self.filters:
            layers += [
                keras.layers.Conv2D(count, self.kernel, padding="same", activation="relu"),
                keras.layers.MaxPooling2D(padding="same"),
            ]
        return keras.Sequential(
            [
                *layers,
                keras.layers.GlobalAveragePooling2D() if self.unordered else keras.layers.Flatten(),
                keras.layers.Dropout(0.25),
                keras.layers.Dense(64, activation="sigmoid"),
                keras.layers.Dense(len(self.classes_)),
            ]
        )
