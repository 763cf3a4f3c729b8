"""What a strategy is asked, what it answers, and the numbers behind its answer, as its paper names them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from workbench.core.arrays import Bools, Floats, Ints
from workbench.core.reasons import Reason

_RUNNERS_UP = 5
FAVOURITES, _FALL = 8, 0.6  # so many of the best may be drawn, each this much less likely than the one before


@dataclass(frozen=True, eq=False)
class Turn:
    """Where the labeling stands. It may be ahead of the model that is asked."""

    available: Bools  # (pool,) the rows that may be asked about
    step: int  # queries answered so far, skips included; with the seed it fixes every random draw
    cursor: int = 0  # from the last Choice that was answered


@dataclass(frozen=True)
class Choice:
    row: int
    reason: Reason
    sampling_probability: float = 1.0  # its chance of being drawn, or FSAL's p_t; 1 where chance had no part
    cursor: int = 0  # how far FSAL's stream has run; other choices hand it on unchanged
    passed_over: tuple[float, ...] = ()  # the chances of the other favourites, or of the coins that said "no"
    score_share: float | None = None  # this item's share of all candidates' scores, where scores decide
    runner_up_shares: tuple[float, ...] = ()  # the same for a few candidates that lost
    # Where scores decide: its score, then the pool's 10th and 90th percentile, each over the pool's mean.
    standout: tuple[float, ...] = ()
    variance: float | None = None  # the GP's variance at this item


def among_best(ranked: Ints, reason: Reason, random: np.random.Generator, cursor: int = 0) -> Choice | None:
    """One of the first few rows, with chances that depend on the rank alone.

    The other rows have no chance at all, so such draws are no sample of the pool.
    """
    if not len(ranked):
        return None
    chances = shares_of(_FALL ** np.arange(min(len(ranked), FAVOURITES)))
    place = int(np.cumsum(chances)[:-1].searchsorted(random.random()))
    others = tuple(np.delete(chances, place).tolist())
    return Choice(int(ranked[place]), reason, float(chances[place]), cursor, others)


def at_random(available: Bools, random: np.random.Generator, cursor: int = 0) -> Choice:
    """A random check."""
    tried = random.integers(len(available), size=64)  # quicker than listing a large pool
    found = tried[available[tried]]
    row = found[0] if len(found) else random.choice(np.flatnonzero(available))
    return Choice(int(row), Reason.CHECK, 1 / int(np.count_nonzero(available)), cursor)


def shares_of(scores: Floats) -> Floats:
    """Each score over their total; equal shares if all are zero."""
    total = scores.sum()
    return scores / total if total > 0 else np.full(len(scores), 1 / max(len(scores), 1))


def lowest(values: Floats, count: int) -> Ints:
    """The places of the `count` lowest values, lowest first; the earlier of two equal ones comes first."""
    rounded = values.astype(np.float32)  # so that rounding errors never decide between duplicates
    near = np.arange(len(values))
    if count < len(values):
        near = np.flatnonzero(rounded <= np.partition(rounded, count - 1)[count - 1])
    return near[np.argsort(rounded[near], kind="stable")[:count]]


@dataclass(frozen=True, eq=False)
class RankedCandidates:
    rows: Ints  # best first
    scores: Floats

    @classmethod
    def of(cls, rows: Ints, scores: Floats) -> "RankedCandidates":
        order = lowest(-scores, len(scores))
        return cls(rows[order], scores[order])

    def best(self, turn: Turn, reason: Reason) -> Choice | None:
        open_ = np.flatnonzero(turn.available[self.rows])
        if not len(open_):
            return None
        share, *others = shares_of(self.scores[open_].astype(float))[: 1 + _RUNNERS_UP].tolist()
        row = int(self.rows[open_[0]])
        mean, *spread = self._spread
        standout = tuple(each / mean for each in (float(self.scores[open_[0]]), *spread)) if mean > 0 else ()
        return Choice(
            row,
            reason,
            cursor=turn.cursor,
            score_share=share,
            runner_up_shares=tuple(others),
            standout=standout,
        )

    @cached_property
    def _spread(self) -> list[float]:
        return [float(self.scores.mean()), *np.quantile(self.scores, [0.1, 0.9]).tolist()]


@dataclass(frozen=True)
class FsalWorkings:
    predicted: int  # by the weighted fit; of tags, the one that is most in doubt
    mean: float  # the GP's, for that class
    deviation: float  # the GP's standard deviation
    chance_of_error: float  # λ


@dataclass(frozen=True)
class EapcWorkings:
    likeliest: tuple[int, int]  # of the possible answers: its class and its bin; of tags, the likeliest one
    candidates: int
    over_the_mean: float  # its score, against that of the average candidate


@dataclass(frozen=True)
class AutoWorkings:
    candidates: int  # the items nearest a boundary
    place: int  # among them, by its score; the best is 1


Workings = FsalWorkings | EapcWorkings | AutoWorkings
