"""The int8 network on LiteRT: one pass gives the features and the lesion's outline."""

import os
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile
from threading import Lock

import numpy as np
from ai_edge_litert.interpreter import Interpreter
from numpy.typing import NDArray

from lentigo_edge.vision.preprocess import from_patches, is_portrait, landscape, to_patches
from lentigo_shared.bundle import EXTRACTOR, Bundle, Preprocessing

_GREETING = b"INFO: Created TensorFlow Lite XNNPACK delegate for CPU.\n"
_loading = Lock()


@dataclass(frozen=True)
class Extraction:
    features: NDArray[np.float32]
    """(n,) what the classifier works on."""
    lesion_map: NDArray[np.float32]
    """(height, width) logits over the whole upright photo, positive on the lesion."""
    texture: NDArray[np.float32]
    """The mean patch token at three depths, for the gate. It stays on the device."""


class Network:
    """A .tflite extractor, in a bundle or not yet. For one thread at a time."""

    def __init__(self, path: Path, preprocessing: Preprocessing, threads: int = 1) -> None:
        self._shape = preprocessing
        self._run = load_interpreter(path.read_bytes(), threads).get_signature_runner()

    def extract(self, rgb: NDArray[np.uint8]) -> Extraction:
        """`rgb` is (height, width, 3), of any size and shape."""
        shape = self._shape
        view = landscape(rgb, height=shape.height, width=shape.width)
        outputs = self._run(patches=to_patches(view, shape.patch).astype(np.float32)[None])
        lesion_map = from_patches(outputs["outline"][0], rows=shape.height // shape.patch)
        if is_portrait(rgb):
            lesion_map = np.ascontiguousarray(lesion_map.T)
        return Extraction(outputs["features"][0], lesion_map, outputs["texture"][0])


class Extractor(Network):
    """The network of a bundle."""

    def __init__(self, bundle: Bundle, threads: int = 1) -> None:
        super().__init__(bundle.file(EXTRACTOR), bundle.manifest.preprocessing, threads)


def quantize(features: NDArray[np.float32]) -> tuple[bytes, float]:
    """int8 values, and the scale to multiply them by. The scale survives being sent as float32."""
    scale = np.abs(features).max() / np.float32(127) or np.float32(1)
    return np.rint(features / scale).astype(np.int8).tobytes(), float(scale)


def load_interpreter(model: bytes, threads: int) -> Interpreter:
    """LiteRT has no switch for its greeting, so it is taken out of standard error here."""
    with _loading, TemporaryFile() as held, os.fdopen(os.dup(2), "wb") as stderr:
        os.dup2(held.fileno(), 2)
        try:
            interpreter = Interpreter(model_content=model, num_threads=threads)
            interpreter.allocate_tensors()
            return interpreter
        finally:
            os.dup2(stderr.fileno(), 2)
            held.seek(0)
            stderr.write(held.read().replace(_GREETING, b""))
