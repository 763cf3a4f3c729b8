"""A sequential test, without replacement, that at most so many unseen items are hits.

A hit is what a statement must not have too many of: a wrong class, or a case that was missed. If the
statement is false, at least R hits were among the n items from which a draw was made. Each draw multiplies
a wealth by the likelihood ratio of R - gap hits against R. That has a mean of at most 1, and rises with R.
So by Ville's inequality the wealth ever reaches 1 / risk with at most that risk, however often one looks,
provided that each gap is settled before its draw (Waudby-Smith and Ramdas 2020).
An item may also be part of a hit, such as the share of its tags that is wrong. The factor is linear in that.
"""

import numpy as np

from workbench.core.arrays import Bools, Floats, Ints

Hits = Bools | Floats  # from 0 to 1
_FORECAST_HITS = 1.5  # a forecast weighs as much as the draws that would bring this many hits at the limit


def log_wealth(populations: Ints, least_hits: Floats, hits: Hits, gaps: Floats) -> Floats:
    """After each draw. `least_hits` is R, and `hits` is true unless the draw is known to be no hit."""
    least = np.maximum(least_hits, 0)
    gaps = np.clip(gaps, 0, least)
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = hits * (1 - gaps / least) + (1 - hits) * (1 + gaps / np.maximum(populations - least, 1))
        return np.cumsum(np.log(np.where(gaps > 0, ratios, 1.0)))


def risk_share(earlier_rounds: int) -> float:
    """Of the stated risk. The shares of all rounds sum to 1, so that trying again costs nothing more."""
    return 0.7 if earlier_rounds == 0 else 0.3 / (earlier_rounds * (earlier_rounds + 1))


def audit_wealth(
    size: int,
    drawn: Ints,
    left_before: Ints,
    hits: Hits,
    doubtful: Hits,
    unresolved: Bools,
    allowed: int,
    gaps: Floats,
    least_hit: float = 1,
) -> Floats:
    """The log wealth after each draw, against more than `allowed` hits among the unseen and unresolved items.

    Of `size` items, some have left the population. The three masks have an entry for each, in the order of
    leaving: it is surely a hit, it may have been one, or it has no answer. `drawn` are the entries that were
    drawn, each after `left_before` had left. Whatever is in doubt counts against the statement.
    """

    def before(counted: Hits) -> Floats:
        return np.r_[0, np.cumsum(counted)][left_before]

    least_hits = allowed + least_hit + hits.sum() - before(hits) - before(unresolved)
    return log_wealth(
        size - left_before, least_hits, np.max([hits, doubtful, unresolved], axis=0)[drawn], gaps
    )


def error_bets(
    size: int, drawn: Ints, left_before: Ints, hits: Hits, allowed: int, expected: float
) -> Floats:
    """Each draw's gap, from nothing later than the draw before it. The arguments are as in `audit_wealth`.

    The best bet is on how far below the limit the hits will end. `expected` is a forecast of their number.
    """
    limit, weight = allowed + 1, _forecast_weight(size, allowed)
    earlier, found = np.arange(len(drawn)), np.r_[0, np.cumsum(hits)][left_before]
    at_first = _hits_at_first(size, drawn, left_before, hits)
    by_draws = np.cumsum(at_first) - at_first - earlier * found
    left = (weight * np.maximum(expected - found, 0) + by_draws) / (weight + earlier)
    # While the errors seem too many, bet on their being put right, but less as the draws add up.
    least = 1 / np.sqrt(5 + earlier * limit / max(size, 1))
    return limit * np.clip(1 - 0.8 * left / limit, least, 0.95)


def hits_left(size: int, drawn: Ints, left_before: Ints, hits: Hits, allowed: int, expected: float) -> float:
    """Among the unseen items: what the draws suggest, weighed against what is `expected` there."""
    count, weight = len(drawn), _forecast_weight(size, allowed)
    by_draws = _hits_at_first(size, drawn, left_before, hits).sum() - count * hits.sum()
    estimate = (weight * expected + by_draws) / (weight + count)
    return float(np.clip(estimate, weight * expected / (weight + count) / 2, size - len(hits)))


def _hits_at_first(size: int, drawn: Ints, left_before: Ints, hits: Hits) -> Floats:
    """Each draw's own unbiased estimate of the hits with which the population began."""
    return np.r_[0, np.cumsum(hits)][left_before] + hits[drawn] * (size - left_before)


def _forecast_weight(size: int, allowed: int) -> float:
    return _FORECAST_HITS * max(size, 1) / (allowed + 1)
