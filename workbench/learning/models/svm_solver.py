"""Dual coordinate descent for EAPC's problem (1), compiled. Importing this module loads Numba.

Item i has one dual variable for each rival class, in [0, B], and one for each threshold, in [0, C].
"""

import numpy as np
from numba import njit

from workbench.core.arrays import Floats, Ints


@njit(nogil=True, cache=True, fastmath=True)
def _project(weights: Floats, x: Floats, projections: Floats) -> None:
    for label in range(len(weights)):
        total = 0.0
        for column in range(len(x)):
            total += weights[label, column] * x[column]
        projections[label] = total


@njit(nogil=True, cache=True, fastmath=True)
def _improve(
    x: Floats,
    norm: float,
    own: int,
    level: int,
    b: float,
    c: float,
    duals: Floats,
    weights: Floats,
    thresholds: Floats,
    projections: Floats,
    steps: Floats,
) -> bool:
    """Minimise over one item's dual variables in turn. Says whether any of them moved."""
    classes = len(weights)
    _project(weights, x, projections)
    steps[:] = 0.0
    moved = False
    for rival in range(classes):
        if rival != own:
            shortfall = 1.0 - projections[own] + projections[rival]
            value = min(max(duals[rival] + shortfall / (2.0 * norm), 0.0), b)
            step = value - duals[rival]
            if step != 0.0:
                moved = True
                duals[rival] = value
                steps[own] += step
                steps[rival] -= step
                projections[own] += step * norm
    for j in range(len(thresholds)):
        side = 1.0 if level > j else -1.0
        shortfall = 1.0 - side * (projections[own] - thresholds[j])
        value = min(max(duals[classes + j] + shortfall / (norm + 1.0), 0.0), c)
        step = side * (value - duals[classes + j])
        if step != 0.0:
            moved = True
            duals[classes + j] = value
            steps[own] += step
            thresholds[j] -= step
            projections[own] += step * norm
    for label in range(classes):
        step = steps[label]
        if step != 0.0:
            for column in range(len(x)):
                weights[label, column] += step * x[column]
    return moved


@njit(nogil=True, cache=True, fastmath=True)
def descend(
    x: Floats,
    norms: Floats,
    classes: Ints,
    levels: Ints,
    b: float,
    c: float,
    duals: Floats,
    weights: Floats,
    thresholds: Floats,
    sweeps: int,
    seed: int,
) -> None:
    """One shuffled sweep over all items, then more over those that still move. Works in place."""
    projections, steps = np.empty(len(weights)), np.empty(len(weights))
    active = np.arange(len(x))
    count = len(x)
    state = seed + 1
    for _ in range(sweeps):
        for last in range(count - 1, 0, -1):
            state = state * 48271 % 2147483647
            other = state % (last + 1)
            active[last], active[other] = active[other], active[last]
        moving = 0
        for position in range(count):
            i = active[position]
            if _improve(
                x[i], norms[i], classes[i], levels[i], b, c, duals[i], weights, thresholds, projections, steps
            ):
                active[moving] = i
                moving += 1
        count = moving
