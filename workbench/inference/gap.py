"""A bound on the mean distance between predicted distributions and a person's, from draws of equal chance.

A distance x lies from 0 to 1, and has the mean μ among the items from which it was drawn. For a centre c and
a bet b below 1 / (1 - c), both settled before the draw, (1 + b·(c - x)) · exp(b·(μ - c)) has a mean of at
most 1. So by Ville's inequality one bound on the sum of b·μ holds after all draws at once (Howard et al.
2021). The predictions may change between draws: the distance is convex, so the bound holds for their mean.
"""

import numpy as np

from workbench.core.arrays import Floats

_BOLDEST = 0.85  # of the largest bet, so that one distance of 1 does not undo everything
_LEARNING = 0.15  # distances fall as this power of the labels, besides those that are answered
_STEPS = 28


def distances(predicted: Floats, given: Floats, unit: str | None = None) -> Floats:
    """Total variation: the share of the probability that has to move. With two classes, the difference.

    Tags have one each. By the `unit` "items" the largest counts, and by "tags" their mean.
    """
    gaps = np.abs(predicted - given)
    if unit is None:
        return gaps.sum(axis=-1) / 2
    return (np.max if unit == "items" else np.mean)(np.nan_to_num(gaps, nan=1), axis=-1)


def bet_for(margin: Floats | float, centre: Floats | float, variance: Floats | float) -> Floats:
    """The one that soonest shows a mean to be below a limit that is `margin` above it."""
    margin = np.maximum(margin, 0)
    return np.minimum(margin / (variance + margin**2 + 1e-9), _BOLDEST / (1 - np.minimum(centre, 0.9)))


def summed_mean_bounds(drawn: Floats, centres: Floats, bets: Floats, risk: float) -> Floats:
    """After each draw, a bound on the sum of bet · mean so far."""
    return np.cumsum(bets * centres - np.log1p(bets * (centres - drawn))) - np.log(risk)


def mean_bound(drawn: Floats, risk: float) -> float:
    """For draws that share one mean. Each bet follows from the draws before it, and from their number."""
    counts = np.arange(1, len(drawn) + 1)
    centres = (0.1 + np.cumsum(drawn) - drawn) / counts
    squares = (drawn - centres) ** 2
    variances = (0.02 + np.cumsum(squares) - squares) / counts
    bets = np.minimum(np.sqrt(-2 * np.log(risk) / (len(drawn) * variances)), _BOLDEST / (1 - centres))
    return float(min(summed_mean_bounds(drawn, centres, bets, risk)[-1] / bets.sum(), 1))


def cheapest_proof(
    expected: Floats,
    stands_for: float,
    variance: float,
    allowed: float,
    taught: int,
    lacking: float,
    weight: float,
) -> tuple[int, int, float]:
    """A rough forecast: the items to pick, the draws to follow, and the mean distance when those begin.

    `expected` holds the distances of some open items, in the order of picking; each `stands_for` so many.
    Their sum is to come under `allowed`. The draws so far are `lacking` so much log wealth, and lack their
    `weight` less for each whole distance that an answer removes.
    """
    size, total = len(expected) * stands_for, expected.sum() * stands_for
    certain = max(size - np.floor(max(allowed, 0)), 1)
    picks = np.unique(np.r_[0, np.geomspace(1, certain, _STEPS).round()])[:, None]
    removed = stands_for * np.interp(
        picks / stands_for, np.arange(len(expected) + 1), np.r_[0, expected.cumsum()]
    )
    rest, draws = np.maximum(size - picks, 1), np.maximum(certain - picks, 1) ** np.linspace(0, 1, 2 * _STEPS)
    means = (total - removed) / rest * ((taught + 10) / (taught + 10 + picks + draws / 2)) ** _LEARNING
    margins = (allowed - means * (rest - draws)) / (rest - draws / 2)
    variances = variance * means * size / max(total, 1e-9)
    bets = bet_for(margins, means, variances)
    gained = draws * (np.log1p(bets * margins) - bets**2 * variances / 2)
    is_enough = (margins > 0) & (gained >= lacking - weight * (removed + means * draws))
    is_enough[:, -1] = True
    first = is_enough.argmax(axis=1)
    best = int(np.argmin(picks[:, 0] + draws[np.arange(len(picks)), first]))
    return int(picks[best, 0]), int(np.ceil(draws[best, first[best]])), float(means[best, first[best]])
