"""The four segmenters and the served model, against the masks that people drew."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import cv2
import numpy as np

from lentigo_edge.vision.outline import lesion_region
from lentigo_edge.vision.photo import resized
from lentigo_lab.data import Sample, read_mask
from lentigo_lab.evaluation.metrics import Flags, jaccard
from lentigo_lab.papers.cache import Image, pixels_of
from lentigo_lab.papers.measures import binary_measures, with_interval
from lentigo_lab.papers.study import Study, lesions_of
from lentigo_lab.papers.table import Row
from lentigo_lab.papers.thapar.hair import SIDE, prepared
from lentigo_lab.papers.thapar.segmentation import COLOURS, METHODS, Segmenter, clean_up

PUBLISHED_ACCURACY = dict(zip(METHODS, (0.8728, 0.9587, 0.9887, 0.9976), strict=True))
"""For 1,000 images, from the paper's table 6."""
_MARGINS = (0, 3, 6, 9, 12)
_TUNED_ON = 80


def tuned_segmenter(study: Study, percent: int) -> Segmenter:
    """The four share one objective, so plain K-means finds the settings for all, on `val`."""
    overlap: dict[Segmenter, float] = {}
    for sample in [sample for sample in study.of("val") if sample.mask][:_TUNED_ON]:
        image = prepared(pixels_of(sample), percent)
        truth = _truth(sample, image.shape)
        for colours, clusters in product(COLOURS, (2, 3)):
            plain = Segmenter(colours=colours, clusters=clusters, seed=study.seed)
            darker = plain.darker(image)
            for tried in (replace(plain, margin=margin) for margin in _MARGINS):
                score = jaccard(truth, clean_up(darker, tried.margin))
                overlap[tried] = overlap.get(tried, 0) + score
    return max(overlap, key=overlap.__getitem__, default=Segmenter(seed=study.seed))


def compare(study: Study, segmenter: Segmenter, percent: int) -> list[Row]:
    """Means over the test images that have a mask."""
    samples = [sample for sample in study.of("test") if sample.mask]
    if not samples:
        return []

    def served(rgb: Image) -> Flags:
        return lesion_region(study.extractor.extract(rgb).lesion_map, resized(rgb, SIDE).shape) > 0

    def outlines(one: Segmenter) -> list[Flags]:
        study.say(f"Segmentation: {one.method}")
        step = f"{one} at {SIDE} px, hair {percent}%"
        return study.cache.each(step, samples, lambda rgb: one(prepared(rgb, percent)))

    found = {method: outlines(replace(segmenter, method=method)) for method in METHODS}
    step = f"Extractor {study.bundle.manifest.extractor}, outline at {SIDE} px"
    found["Served model"] = study.cache.each(step, samples, served)
    truths = [_truth(s, mask.shape) for s, mask in zip(samples, found[METHODS[0]], strict=True)]
    rows: list[Row] = []
    for method, masks in found.items():
        rows.append({"method": method} | _means(samples, truths, masks, study.seed))
        if method in PUBLISHED_ACCURACY:
            rows[-1]["published_accuracy"] = PUBLISHED_ACCURACY[method]
    return rows


def _means(samples: Sequence[Sample], truths: list[Flags], masks: list[Flags], seed: int) -> Row:
    each = [binary_measures(truth, mask) for truth, mask in zip(truths, masks, strict=True)]
    overlap, lesion = np.array([one["jaccard"] for one in each]), lesions_of(samples)
    return {
        "images": len(each),
        **{name: float(np.mean([one[name] for one in each])) for name in each[0]},
        **with_interval("jaccard", lambda rows: float(overlap[rows].mean()), lesion, seed=seed),
    }


def _truth(sample: Sample, shape: tuple[int, ...]) -> Flags:
    assert sample.mask
    mask = read_mask(sample.mask).astype(np.uint8)
    return np.asarray(cv2.resize(mask, shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT) > 0)
