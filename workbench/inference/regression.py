"""Linear and logistic regression of a class on columns, from the draws.

The coefficients solve Σ x × (answer − fitted) = 0 over the pool, and that sum is estimated like any other
(Angelopoulos et al. 2023; Egami et al. 2023). With an answer for every item, it is the ordinary regression.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import expit

from workbench.core.arrays import Floats, Ints
from workbench.inference.sums import (
    UNRESOLVED_COLUMN,
    UNUSABLE_COLUMN,
    Sample,
    Sums,
    corrected,
    weighted_sums,
)

_MOST_STEPS = 40  # of Newton's method, which needs a handful wherever there is a solution


@dataclass(frozen=True, eq=False)
class Coefficients:
    estimates: Floats
    low: Floats
    high: Floats
    standard_errors: Floats


def regression(
    sample: Sample,
    design: Floats,
    column: int,
    is_logistic: bool,
    of_population: bool,
    clusters: Ints | None = None,
) -> Coefficients | None:
    """Over the usable items, each of which is a unit. None if there is no solution, as under separation.

    `design` has full rank, and starts with a column of ones. The intervals are for the coefficients that
    answers to the whole pool would give or, `of_population`, for a population that the pool is a sample of.
    That is a sample of items, or of `clusters`, which has a number from 0 for each unit.
    """
    scaling = _standardizing(design)
    design, width = design @ scaling, sample.known.shape[1]
    is_hit, is_named = np.eye(width)[column], np.arange(width) < width + UNUSABLE_COLUMN
    values = corrected(sample, design)
    if (solved := _solved(design, values @ is_hit, values @ is_named, is_logistic)) is None:
        return None
    coefficients, fitted, curvature = solved
    influences = design @ np.linalg.solve(curvature, scaling.T)  # of each item's answer on each coefficient
    residuals = sample.combined(is_hit - fitted[:, None] * is_named)
    drawn = weighted_sums(residuals, influences, design)
    steps, reaches = drawn.steps, drawn.reaches
    if of_population:  # the sandwich variance of the whole pool's regression comes on top
        answered, size = sample.known @ is_named > 0.5, (values @ is_named).sum()
        stands_for = 1 - sample.open + np.bincount(sample.units, sample.weights, len(design))
        further, stands_for = influences[answered], stands_for[answered].clip(0)
        scores = further * residuals.known[answered]
        if clusters is not None:
            # A cluster's score is its size times the mean of its answered items', which varies no less.
            sizes = np.bincount(clusters, sample.known[:, UNUSABLE_COLUMN] < 0.5)
            found, own, counts = np.unique(clusters[answered], return_inverse=True, return_counts=True)
            means = sparse.csr_array((1 / counts[own], (own, np.arange(len(own)))))
            further, scores, size = means @ np.abs(further), means @ scores, np.count_nonzero(sizes)
            stands_for = np.bincount(own, stands_for) * sizes[found]
        scales = np.sqrt(stands_for * size / max(size - design.shape[1], 1))[:, None]
        steps, reaches = np.vstack([steps, scores * scales]), np.vstack([reaches, further * scales])
    estimates = scaling @ coefficients
    # Log odds already stretch the side on which a count is low.
    low, high = Sums(estimates, steps, reaches).ends(leans=not is_logistic)
    # Each item without a blind answer may be of the class or not, whichever moves a coefficient further.
    if (unresolved := values[:, UNRESOLVED_COLUMN]).any():
        if_not, if_so = -influences * fitted[:, None], influences * (1 - fitted[:, None])
        low += (unresolved @ np.minimum(if_not, if_so)).clip(max=0)
        high += (unresolved @ np.maximum(if_not, if_so)).clip(min=0)
    return Coefficients(estimates, low, high, np.sqrt((steps**2).sum(axis=0)))


def first_redundant(design: Floats) -> int | None:
    """The first column that follows from those before it."""
    standard = design @ _standardizing(design)
    sizes = np.abs(np.diag(np.linalg.qr(standard, mode="r"))) / np.sqrt(len(design))
    return next(iter(np.flatnonzero(np.r_[sizes, 0][: design.shape[1]] < 1e-4).tolist()), None)


def _standardizing(design: Floats) -> Floats:
    """The matrix that centres and scales all columns but the first."""
    spreads = design.std(axis=0)
    scaling = np.diag(1 / np.where(np.ptp(design, axis=0) > 0, spreads, 1))
    scaling[0, 1:] = -(design.mean(axis=0) * np.diag(scaling))[1:]
    return scaling


def _solved(
    design: Floats, hits: Floats, named: Floats, is_logistic: bool
) -> tuple[Floats, Floats, Floats] | None:
    """The coefficients, each item's fitted value, and the sum's slope in the coefficients."""
    coefficients = np.zeros(design.shape[1])
    for _ in range(_MOST_STEPS):
        fitted = expit(design @ coefficients) if is_logistic else design @ coefficients
        curvature = (design.T * (named * fitted * (1 - fitted) if is_logistic else named)) @ design
        if np.linalg.eigvalsh(curvature)[0] < 1e-10 * len(design):
            return None
        step = np.linalg.solve(curvature, design.T @ (hits - named * fitted))
        if np.abs(step).max() < 1e-7:
            return coefficients + step, fitted, curvature
        coefficients += step
    return None
