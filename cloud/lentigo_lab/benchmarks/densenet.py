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

    module = tf.Module()
    try:
        module.network = extractors.network(extractors.EXTRACTORS["densenet201"])
    except LentigoError:
        # Offline. The same layers take no longer with random weights.
        module.network = keras.applications.DenseNet201(False, weights=None, pooling="avg")
    module.extract = tf.function(
        lambda image: {"features": module.network(image, training=False)},
        input_signature=[tf.TensorSpec((1, CROP_SIDE, CROP_SIDE, 3), name="image")],
        autograph=False,
    )
    function = module.extract.get_concrete_function()
    return bytes(tf.lite.TFLiteConverter.from_concrete_functions([function], module).convert())
