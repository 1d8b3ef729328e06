"""Networks pretrained on ImageNet, as frozen extractors."""

import json
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from huggingface_hub import hf_hub_download

from lentigo_lab.evaluation.metrics import Floats
from lentigo_lab.papers.cache import Image
from lentigo_lab.papers.preprocessing import CROP_SIDE, otsu_crop
from lentigo_lab.papers.study import Study
from lentigo_shared.errors import LentigoError

EXTRACTORS = {
    "densenet201": "timm/densenet201.tv_in1k",
    "densenet121": "timm/densenet121.tv_in1k",
    "resnet50": "timm/resnet50.a1_in1k",
    "resnet101": "timm/resnet101.a1_in1k",
    "resnet152": "timm/resnet152.a1_in1k",
    "vgg19": "timm/vgg19.tv_in1k",
    "efficientnetb3": "timm/efficientnet_b3.ra2_in1k",
}
SERVED = "served"


def source_of(name: str) -> str:
    """The Hugging Face repository for a name as the paper spells it, or for its own name."""
    if "/" in name:
        return name
    plain = "".join(filter(str.isalnum, name.casefold()))
    if plain not in {*EXTRACTORS, SERVED}:
        raise LentigoError(
            f"There is no extractor {name!r}: choose {', '.join(EXTRACTORS)}, {SERVED} "
            "or a repository such as timm/resnet18.a1_in1k"
        )
    return EXTRACTORS.get(plain, SERVED)


def features(study: Study, source: str, *, crop: bool) -> Floats:
    """(n, k) for the study's images. The network is loaded only if the cache lacks one."""
    step = "Otsu crop" if crop else "none"
    if source == SERVED:
        return study.served_features(study.samples, step, otsu_crop if crop else lambda rgb: rgb)
    prepare = otsu_crop if crop else _squared
    name = f"{source}, preprocessing: {step}"
    return np.array(study.cache.each(name, study.samples, lambda rgb: load(source)(prepare(rgb))))


def network(source: str) -> Any:
    """A Keras model from (n, 224, 224, 3) RGB, 0 to 255, to the mean of the last feature map."""
    try:
        settings = json.loads(Path(hf_hub_download(source, "config.json")).read_bytes())
        mean, spread = (np.array(settings["pretrained_cfg"][key]) for key in ("mean", "std"))
        import keras
        import keras_hub

        backbone = keras_hub.models.Backbone.from_preset(f"hf://{source}")
    except OSError as error:
        raise LentigoError(f"Cannot download {source} from Hugging Face") from error
    except (KeyError, ValueError) as error:
        raise LentigoError(f"{source} is not a timm network that keras-hub can load") from error
    image = keras.Input((CROP_SIDE, CROP_SIDE, 3))
    standard = keras.layers.Normalization(mean=255 * mean, variance=(255 * spread) ** 2)(image)
    return keras.Model(image, keras.layers.GlobalAveragePooling2D()(backbone(standard)))


@cache
def load(source: str) -> Callable[[Image], Floats]:
    model = network(source)
    return lambda rgb: np.asarray(model.predict_on_batch(rgb[None].astype(np.float32))[0])


def _squared(rgb: Image) -> Image:
    square = cv2.resize(rgb, (CROP_SIDE, CROP_SIDE), interpolation=cv2.INTER_AREA)
    return np.asarray(square, np.uint8)
