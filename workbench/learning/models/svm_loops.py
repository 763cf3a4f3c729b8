"""EAPC's inner loops, compiled. Importing this module loads Numba.

Problem (1) is solved by dual coordinate descent. Item i has one dual variable for each rival class, in
[0, B], and one for each threshold, in [0, C].
"""

import numpy as np
from numba import njit

from workbench.core.arrays import Floats, Ints

_OVERSHOOT = 1.6  # over-relaxation: any factor under 2 converges, and about this one soonest


@njit(nogil=True, cache=True, fastmath=True, inline="always")
def _project(weights: Floats, label: int, x: Floats) -> float:
    total = 0.0
    for column in range(len(x)):
        total += weights[label, column] * x[column]
    return total


@njit(nogil=True, cache=True, fastmath=True, inline="always")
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
    steps: Floats,
    all_rivals: bool,
) -> bool:
    """Minimise over one item's dual variables in turn. Says whether any of them moved.

    Without `all_rivals`, those at a bound are passed over, as they mostly stay there.
    """
    classes = len(weights)
    projection = _project(weights, own, x)
    steps[:] = 0.0
    moved = False
    for rival in range(classes):
        if rival != own and (all_rivals or 0.0 < duals[rival] < b):
            shortfall = 1.0 - projection + _project(weights, rival, x)
            value = min(max(duals[rival] + _OVERSHOOT * shortfall / (2.0 * norm), 0.0), b)
            step = value - duals[rival]
            if step != 0.0:
                moved = True
                duals[rival] = value
                steps[own] += step
                steps[rival] -= step
                projection += step * norm
    for j in range(len(thresholds)):
        side = 1.0 if level > j else -1.0
        shortfall = 1.0 - side * (projection - thresholds[j])
        value = min(max(duals[classes + j] + _OVERSHOOT * shortfall / (norm + 1.0), 0.0), c)
        step = side * (value - duals[classes + j])
        if step != 0.0:
            moved = True
            duals[classes + j] = value
            steps[own] += step
            thresholds[j] -= step
            projection += step * norm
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
    steps = np.empty(len(weights))
    active = np.arange(len(x))
    count = len(x)
    state = seed + 1
    for sweep in range(sweeps):
        for last in range(count - 1, 0, -1):
            state = state * 48271 % 2147483647
            other = state % (last + 1)
            active[last], active[other] = active[other], active[last]
        moving = 0
        for position in range(count):
            i = active[position]
            if _improve(
                x[i], norms[i], classes[i], levels[i], b, c, duals[i], weights, thresholds, steps, sweep == 0
            ):
                active[moving] = i
                moving += 1
        count = moving


@njit(nogil=True, cache=True, fastmath=True)
def weighted_steps(projections: Floats, thresholds: Floats, b: float, c: float, density: Floats) -> Floats:
    """For each candidate, Σₗ|cₗ| averaged over the classes and bins by `density`."""
    count, classes, bins = density.shape
    steps = np.empty(count)
    for i in range(count):
        total, weight = 0.0, 0.0
        for label in range(classes):
            own, violated = projections[i, label], -1
            for rival in range(classes):
                violated += projections[i, rival] > own - 1.0
            # Σⱼ zⱼ over the thresholds whose margin is violated, first for the lowest bin.
            ordinal = 0
            for j in range(bins - 1):
                ordinal -= own - thresholds[j] > -1.0
            for level in range(bins):
                if level:
                    offset = own - thresholds[level - 1]
                    ordinal += int(offset > -1.0) + int(offset < 1.0)
                total += density[i, label, level] * (b * violated + abs(b * violated + c * ordinal))
                weight += density[i, label, level]
        steps[i] = total / weight if weight > 0.0 else 0.0
    return steps
