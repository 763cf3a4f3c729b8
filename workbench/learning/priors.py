"""Priors: what is said about the items' classes before any label, by the class names or by an outside model.

Each gives log odds. `Blend` learns from the labels how far to trust them.
"""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from workbench.core.arrays import Floats, Ints
from workbench.core.limits import LONG_LIST
from workbench.learning.feature_pool import FeaturePool
from workbench.learning.geometry import in_chunks, ridge_slopes
from workbench.learning.suggestions import Suggestions

_SAMPLE, _SPREAD_SAMPLE = 50_000, 1024
_MOST_CELLS = 10_000_000
_SURE = 0.8  # names that mean nothing seldom get there
_TRIES = 3  # for each class, after which its prior is not followed
_LEAST_CHANCE = 0.003  # no outside model is taken to be surer than this allows
_RIDGE = 1.0


class Prior(Protocol):
    source: str | None  # of the suggestions; None for the class names
    # For each term, the mean and the deviation of its weight before any label.
    trust: tuple[tuple[float, float], ...]
    leeway: float  # the log of how much likelier the labels must be without it, before it is dropped

    def terms(self, rows: Ints, points: Floats) -> list[Floats]:
        """Each is (m, k) log odds, with a weight of its own."""

    def named(self, rows: Ints) -> Ints:
        """(m,) The class that it names outright, or -1. The labels show which ones it mixes up."""


class NamePrior:
    """The class names, where items and words share one space. It needs only an item's features."""

    source: str | None = None
    trust: tuple[tuple[float, float], ...] = ((0.8, 0.3),)  # see docs/measurements/names.md
    leeway = 1.5  # a rare class's few labels can speak against a good name by chance

    def __init__(self, pool: FeaturePool, slopes: Floats) -> None:
        self.slopes = pool.unit * slopes  # (d, k) from points to log odds
        if pool.outcomes.are_tags:  # each stands alone, so a vague name must not count for less
            self.slopes = self.slopes / (pool.points(pool.sample(_SPREAD_SAMPLE)) @ self.slopes).std(
                axis=0
            ).clip(1e-9)

    def terms(self, rows: Ints, points: Floats) -> list[Floats]:
        return [points @ self.slopes]

    def named(self, rows: Ints) -> Ints:
        return np.full(len(rows), -1)


class SuggestionPrior:
    """Its terms are the suggested class, how much surer than usual that is, and what similar items got.

    The last is a regression over the pool. It evens out the source's slips, and needs no label.
    """

    trust: tuple[tuple[float, float], ...] = ((0.55, 0.3), (0.7, 0.35), (0.45, 0.3))
    leeway = 1e-9

    def __init__(self, pool: FeaturePool, suggestions: Suggestions) -> None:
        self._pool, self._suggestions = pool, suggestions
        self.source: str | None = suggestions.source
        rows = pool.order[suggestions.classes[pool.order] >= 0][: pool.shortlist_size]
        self._centres = np.zeros((2, pool.class_count))
        if pool.outcomes.are_tags and len(rows):
            self._centres = np.mean([self._marks(rows), self._odds(rows)], axis=1)
        odds, named = self._odds(rows), self._marks(rows)
        self._lead = float(np.vdot(odds, named) / (np.vdot(named, named) or 1))
        self._usual = max(self._lead, 1.0)
        self._slopes = self._usual * ridge_slopes(pool.points(rows), named, _RIDGE)

    def terms(self, rows: Ints, points: Floats) -> list[Floats]:
        named = self._marks(rows)
        return [self._usual * named, self._odds(rows) - self._lead * named, points @ self._slopes]

    def named(self, rows: Ints) -> Ints:
        if self._pool.outcomes.are_tags:  # no tag takes another's place
            return np.full(len(rows), -1)
        return self._suggestions.classes[rows].astype(np.int64)

    def _marks(self, rows: Ints) -> Floats:
        marks = self._pool.outcomes.members(self._suggestions.classes[rows], self._pool.class_count)
        return self._centred(1.0 * marks, rows, 0)

    def _odds(self, rows: Ints) -> Floats:
        chances = self._suggestions.probabilities(rows)
        if self._pool.outcomes.are_tags:
            return self._centred(np.log((chances + _LEAST_CHANCE) / (1 - chances + _LEAST_CHANCE)), rows, 1)
        least = _LEAST_CHANCE * min(LONG_LIST / self._pool.class_count, 1)
        return self._centred(np.log(chances + least), rows, 1)

    def _centred(self, odds: Floats, rows: Ints, which: int) -> Floats:
        """Over a row's classes, or each tag over the rows. A row without a suggestion gets 0."""
        if self._pool.outcomes.are_tags:
            return (odds - self._centres[which]) * (self._suggestions.classes[rows] >= 0)[:, None]
        return odds - odds.mean(axis=1, keepdims=True)


class Leads:
    """Where the priors say that an example of each class is to be found."""

    def __init__(self, pool: FeaturePool, priors: Sequence[Prior]) -> None:
        def together(rows: Ints) -> Floats:
            terms = [term for prior in priors for term in prior.terms(rows, pool.points(rows))]
            return np.sum(terms, axis=0, dtype=np.float32)

        rows = np.sort(pool.sample(min(_SAMPLE, _MOST_CELLS // pool.class_count)))
        odds, self._rows = in_chunks(together, rows), []
        for column, own in zip(pool.outcomes.chances(odds).T, odds.T, strict=True):
            sure = np.flatnonzero(column >= _SURE)
            self._rows.append(rows[sure[np.argsort(-own[sure].round(4), kind="stable")[:_TRIES]]])

    def for_classes(self, missing: Ints) -> Ints:
        """Each one's best item, then each one's second."""
        ranked = (self._rows[index][rank : rank + 1] for rank in range(_TRIES) for index in missing)
        return np.concatenate([np.empty(0, np.int64), *ranked])
