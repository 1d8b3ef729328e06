"""From tuned weights to the .tflite extractor."""

import tensorflow as tf

from lentigo_lab.training.network import forward
from lentigo_lab.training.pretrained import Arrays


def to_tflite(weights: Arrays, *, int8: bool = True) -> bytes:
    """With `int8`, weights are int8 and each token is quantized on the fly.

    Fixed ranges for the activations, as in full-integer conversion, would wreck the features.
    """
    shape = (1, len(weights["positions"]), len(weights["patch"]))

    def extract(patches: tf.Tensor) -> dict[str, tf.Tensor]:
        constants = {name: tf.constant(value) for name, value in weights.items()}
        return forward(constants, patches, constants["positions"][None])._asdict()

    module = tf.Module()
    module.extract = tf.function(extract, input_signature=[tf.TensorSpec(shape, name="patches")])
    function = module.extract.get_concrete_function()
    converter = tf.lite.TFLiteConverter.from_concrete_functions([function], module)
    converter.optimizations = [tf.lite.Optimize.DEFAULT] if int8 else []
    return bytes(converter.convert())
