"""K-means on a photo's colours, started at random or by a swarm, and its clean-up."""

from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np
from scipy.ndimage import binary_fill_holes
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans

from lentigo_lab.evaluation.metrics import Flags, Floats
from lentigo_lab.papers.cache import Image
from lentigo_lab.papers.preprocessing import grey
from lentigo_lab.papers.thapar.swarms import SWARMS, search

PLAIN = "k-means"
METHODS = (PLAIN, *SWARMS)
COLOURS = {"rgb": slice(0, 3), "blue": slice(2, 3)}
_PIXELS = 600
"""The centres are found on so many pixels of the photo."""


@dataclass(frozen=True)
class Segmenter:
    method: str = PLAIN
    colours: str = "rgb"
    clusters: int = 2
    margin: int = 0
    """The dilation, in pixels."""
    seed: int = 0

    def __call__(self, rgb: Image) -> Flags:
        return clean_up(self.darker(rgb), self.margin)

    def darker(self, rgb: Image) -> Flags:
        """(height, width), true for every cluster but the lightest."""
        colours = rgb[..., COLOURS[self.colours]].reshape(grey(rgb).size, -1) / 255
        some = np.random.default_rng(self.seed).choice(colours, _PIXELS)
        start: Floats | str = "random"
        if self.method != PLAIN:
            size = self.clusters * some.shape[1]
            found = search(
                self.method, partial(scatter, some), size, members=8, epochs=8, seed=self.seed
            )
            start = found.reshape(self.clusters, -1)
        means = KMeans(self.clusters, init=start, n_init=1, random_state=self.seed).fit(some)
        lightest = means.cluster_centers_.sum(axis=1).argmax()
        return np.asarray(means.predict(colours) != lightest).reshape(rgb.shape[:2])


def scatter(colours: Floats, centres: Floats) -> float:
    """What K-means minimises: the mean squared distance to the nearest centre."""
    distances = cdist(centres.reshape(-1, colours.shape[1]), colours, "sqeuclidean")
    return float(distances.min(axis=0).mean())


def clean_up(mask: Flags, margin: int) -> Flags:
    """Open, keep the region that weighs most near the middle, fill it, and dilate by `margin`."""
    opened = cv2.morphologyEx(mask.astype(np.uint8), cv2.MORPH_OPEN, _disc(2))
    count, labels = cv2.connectedComponents(opened)
    if count == 1:
        return np.zeros_like(mask)
    regions = np.asarray(labels, np.intp)
    # A dermatoscope's dark corners are often larger than the lesion.
    nearness = np.outer(*(np.hanning(length + 2)[1:-1] ** 2 for length in mask.shape))
    chosen = np.bincount(regions.ravel(), nearness.ravel())[1:].argmax() + 1
    filled = binary_fill_holes(regions == chosen).astype(np.uint8)
    return np.asarray(cv2.dilate(filled, _disc(margin)) > 0)


def _disc(radius: int) -> Image:
    return np.asarray(cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1,) * 2), np.uint8)
