"""Cophenetic pieces: each class is cut into a few clusters, and each cluster has a prototype."""

import numpy as np
from scipy.cluster.hierarchy import cophenet, fcluster, linkage
from scipy.spatial.distance import pdist

from lentigo_cloud.model.bregman import Floats
from lentigo_cloud.model.recurrent import unit_rows

_LINKAGES = ("average", "complete", "ward")
_MOST_ROWS = 800
"""Clustering takes time by the square of the rows, and a sample finds the same pieces."""


def prototypes(rows: Floats, *, pieces: int, random: np.random.Generator) -> Floats:
    """At most `pieces` centred unit vectors, for one class's (n, k) standardised features."""
    directions, _ = unit_rows(random.permutation(rows)[:_MOST_ROWS])
    distances = pdist(directions)
    if len(directions) <= max(pieces, 2) or not np.ptp(distances):
        return directions[:pieces]
    trees = [linkage(distances, method) for method in _LINKAGES]
    truest = max(trees, key=lambda tree: cophenet(tree, distances)[0])
    piece_of = fcluster(truest, pieces, "maxclust")
    means = [directions[piece_of == piece].mean(axis=0) for piece in np.unique(piece_of)]
    return unit_rows(np.array(means))[0]
