"""Rough forecasts of the work that an audit or a search has left. No guarantee rests on them."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln

from workbench.core.arrays import Floats, Ints

_EFFICIENCY = 0.85  # of bets that have to learn the error rate as they go
_LEARNING = 0.5  # errors fall as this power of the labels, besides those that are answered
_STEPS = 28
_FOLLOW_UP = 10  # likely items after any find, in case it is the first of a new kind
_MEMORY = 0.3
_WORTH = 0.7
_FALLING = 0.8
_PRIOR_FINDS = 2.0  # what the estimate from the curve is worth beside the draws


@dataclass(frozen=True)
class AuditCost:
    """So many doubtful items to answer, and then so many draws."""

    picks: int
    draws: int
    errors: float  # expected once the picks are answered

    @property
    def answers(self) -> int:
        return self.picks + self.draws


def cheapest_audit(
    size: int,
    errors: float,
    doubts: Floats,
    stands_for: float,
    allowed: int,
    risk: float,
    taught: int | None = None,
    wealth_after: Callable[[Ints], Floats] | None = None,
) -> AuditCost:
    """Among `size` rows with that many `errors`.

    `doubts` is of the rows that can be picked, in the order of asking, and each `stands_for` so many rows.
    Before a freeze, the model has been `taught` some labels and goes on learning. After it, the draws so far
    are worth their `wealth_after` so many more errors are found.
    """
    certain = max(size - allowed, 0)
    most = min(int(len(doubts) * stands_for), certain)
    picks = np.unique(np.r_[0, np.geomspace(1, most, _STEPS).round() if most else []])
    removed = stands_for * np.interp(
        picks / stands_for, np.arange(len(doubts) + 1), np.r_[0, doubts.cumsum()]
    )
    left = np.maximum(errors - removed, 0)
    if taught is not None:
        left *= ((taught + 10) / (taught + 10 + picks)) ** _LEARNING

    rest = np.maximum(size - picks, 1)[:, None]
    draws = np.maximum(certain - picks, 1)[:, None] ** np.linspace(0, 1, 2 * _STEPS)
    hits = np.minimum(left[:, None], rest) * np.minimum(draws / rest, 1)
    # The draws' likelihood under the expected errors, against that under the fewest that would be too many.
    too_many = np.minimum(allowed + 1 + hits, rest - draws + hits)
    gain = _log_chance(rest, left[:, None], draws, hits) - _log_chance(rest, too_many, draws, hits)
    wealth = _EFFICIENCY * gain
    if wealth_after:
        found = np.unique(np.ceil(errors * np.array([0, 0.05, 0.15, 0.3, 0.5, 0.75, 1])).astype(np.int64))
        wealth += np.interp(removed[:, None] + hits, found, wealth_after(found))
    lacking = np.where(left[:, None] < too_many, -np.log(risk) - wealth, np.inf)
    needed = np.minimum(_first_zeros(draws, lacking), certain - picks)
    best = int(np.argmin(picks + needed))
    return AuditCost(int(picks[best]), int(np.ceil(needed[best])), float(left[best]))


def _log_chance(size: Floats, errors: Floats, draws: Floats, hits: Floats) -> Floats:
    """Hypergeometric, but for a term that does not depend on `errors`."""
    right = np.maximum(size - errors, draws - hits)
    return (
        gammaln(errors + 1)
        - gammaln(errors - hits + 1)
        + gammaln(right + 1)
        - gammaln(right - draws + hits + 1)
    )


def _first_zeros(draws: Floats, lacking: Floats) -> Floats:
    """For each row, the draws at which nothing is lacking any more."""
    rows, at = np.arange(len(draws)), np.argmax(lacking <= 0, axis=1)
    earlier = np.maximum(at - 1, 0)
    before, after = lacking[rows, earlier], lacking[rows, at]
    with np.errstate(divide="ignore", invalid="ignore"):
        spare = np.where(at > 0, after / (after - before), 0) * (draws[rows, at] - draws[rows, earlier])
    return np.where(after <= 0, draws[rows, at] - spare, np.inf)


def ranking_pays(ages: Ints, unread: int, allowed: int) -> bool:
    """`ages` says for each find how many likely items have been read since.

    A draw tells against allowed + 1 finds among the unread. The ranking is the better use of an answer
    for as long as it yields finds at about that rate or more.
    """
    if not allowed or ages.min() < _FOLLOW_UP:
        return True
    return _recent(ages, unread, allowed) > _WORTH


def finds_left(ages: Ints, searched: int, unread: int) -> float | None:
    """How many are still to be found, from how the last third of the reading fell short of the one before.

    None while the curve has not begun to level off.
    """
    third = max(searched, 1) / 3
    latest, before = np.sum(ages < third) + 0.5, np.sum((third <= ages) & (ages < 2 * third)) + 0.5
    at_this_rate, fall = min(latest / third, 1) * unread, latest / before
    if fall < _FALLING and searched >= 3 * _FOLLOW_UP:
        return float(min(latest * max(1, fall / (1 - fall)), at_this_rate))
    return float(min(at_this_rate, latest if before < 1 else unread)) if 4 * searched > unread else None


def finds_left_after_draws(expected: float, draws: int, hits: int, unread: int) -> float:
    """Updates what the curve led one to expect, as a gamma prior."""
    drawn_share = draws / max(draws + unread, 1)
    return (1 - drawn_share) * (_PRIOR_FINDS + hits) / (_PRIOR_FINDS / max(expected, 0.1) + drawn_share)


def answers_left(ages: Ints, unread: int, allowed: int, left: float, wealth_lacking: float) -> int:
    """Likely items until they stop paying, then draws, some of which will be finds and set the test back."""
    if not allowed:
        return unread
    recent = _recent(ages, unread, allowed) + left * ranking_pays(ages, unread, allowed)
    likely = min(_memory(unread, allowed) * math.log(max(recent / _WORTH, 1)), unread)
    setback = min(left, allowed + 1) / 2
    return math.ceil(likely + (unread - likely) * -math.expm1(-(wealth_lacking + setback) / (allowed + 1)))


def _recent(ages: Ints, unread: int, allowed: int) -> float:
    return float(np.exp(-ages / _memory(unread, allowed)).sum())


def _memory(unread: int, allowed: int) -> float:
    return _MEMORY * max(unread, 1) / (allowed + 1)
