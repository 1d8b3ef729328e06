"""The device's baseline, after Hosseinzadeh et al. (2024): an Otsu crop and float DenseNet-201."""

import os
from importlib.metadata import version
from pathlib import Path

import cv2
import msgspec
import numpy as np

from lentigo_edge.vision.extractor import load_interpreter
from lentigo_lab.papers.preprocessing import CROP_SIDE, otsu_crop
from lentigo_shared.errors import LentigoError
from lentigo_shared.files import write_whole

CACHE = Path("~/.cache/lentigo")


class DenseNet:
    def __init__(self) -> None:
        path = CACHE.expanduser() / f"densenet201-tensorflow-{version('tensorflow')}.tflite"
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            write_whole(path, _convert())
        self._run = load_interpreter(path.read_bytes(), threads=1).get_signature_runner()

    def message(self, jpeg: bytes) -> bytes:
        rgb = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR_RGB)
        crop = otsu_crop(np.asarray(rgb, np.uint8))
        features = self._run(image=crop[None].astype(np.float32))["features"]
        return msgspec.msgpack.encode({"features": features.tobytes()})


def _convert() -> bytes:
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    import keras
    import tensorflow as tf

    from lentigo_lab.papers.hosseinzadeh import extractors

    try:
        network = extractors.network(extractors.EXTRACTORS["densenet201"])
    except LentigoError:
        # Offline. The same layers take no longer with random weights.
        network = keras.applications.DenseNet201(False, weights=None, pooling="avg")
    variables = network.trainable_variables, network.non_trainable_variables
    weights = [[variable.numpy() for variable in group] for group in variables]

    def extract(image: tf.Tensor) -> dict[str, tf.Tensor]:
        # As constants, or LiteRT would read and rearrange every weight for each photo.
        constants = [[tf.constant(value) for value in group] for group in weights]
        return {"features": network.stateless_call(*constants, image, training=False)[0]}

    module = tf.Module()
    signature = [tf.TensorSpec((1, CROP_SIDE, CROP_SIDE, 3), name="image")]
    module.extract = tf.function(extract, input_signature=signature, autograph=False)
    function = module.extract.get_concrete_function()
    return bytes(tf.lite.TFLiteConverter.from_concrete_functions([function], module).convert())
