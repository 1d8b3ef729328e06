"""The three swarm optimisers, from mealpy, behind one call."""

from collections.abc import Callable
from functools import partial

import numpy as np
from mealpy import FFA, GOA, PSO, FloatVar

from lentigo_lab.evaluation.metrics import Floats

SWARMS = {
    "particle-swarm": PSO.OriginalPSO,
    "firefly": FFA.OriginalFFA,
    # At the usual step size, the grasshoppers hardly leave their best starting point.
    "grasshopper": partial(GOA.OriginalGOA, c_max=5),
}


def search(
    swarm: str, cost: Callable[[Floats], float], size: int, *, members: int, epochs: int, seed: int
) -> Floats:
    """The cheapest point that the swarm finds in the unit cube of `size` dimensions."""
    cube = FloatVar(lb=np.zeros(size), ub=np.ones(size))
    problem = {"bounds": cube, "obj_func": cost, "minmax": "min", "log_to": None}
    best = SWARMS[swarm](epoch=epochs, pop_size=members).solve(problem, seed=seed)
    return np.asarray(best.solution)
