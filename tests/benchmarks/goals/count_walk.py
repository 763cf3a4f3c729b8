"""A count on plain arrays, without the log and its store, so that thousands of runs are affordable.

A test holds it to the intervals that a project gives for the same draws.
"""

from dataclasses import replace

import numpy as np

from workbench.inference.guesses import Guesses, credence, doubts_of, drawing_weights, spread_of
from workbench.inference.sums import Sample, precisions
from workbench.learning.learner import Learner
from workbench.learning.training_set import TrainingSet
from workbench.sampling.census import LATER_SAY


def sample_of(classes, rows, chances, parts, guesses):
    """With each item as a unit. `rows` were drawn in this order, and have these `parts` in the mean.

    `guesses` holds those for the whole pool, by the number of the first draw that goes by them.
    """
    (size, count), parts, rows = guesses[0].shape, parts / parts.sum(), np.asarray(rows)
    known, last = np.zeros((size, count + 2)), np.full(size, len(rows) - 1)
    known[:, -1], known[rows], last[rows] = 1, np.eye(count + 2)[classes[rows]], np.arange(len(rows))
    running = np.r_[0, parts.cumsum()]
    filled, errors = (1 - running[last + 1, None]) * known, known[rows]
    for (start, guess), end in zip(guesses.items(), [*list(guesses)[1:], len(rows)], strict=True):
        filled[:, :count] += (running[(last + 1).clip(start, end)] - running[start])[:, None] * guess
        errors[start:end, :count] -= guess[rows[start:end]]
    return Sample(known, filled, running[last + 1], rows, parts / chances, errors)


class Walk:
    def __init__(self, pool, seed, strategy):
        self.truth, self.matrix, self.count = pool.truth, pool.features.matrix, pool.truth.max() + 1
        settings = replace(pool.project.session.settings, strategy=strategy)
        self.learner = Learner(self.matrix, int(self.count), settings, seed, embedded=pool.features.embedded)
        self.random, self.next_round = np.random.default_rng(seed), 8
        self.rows, self.chances, self.unevenness, self.spreads, self.guesses = [], [], [], [], {}
        self.weights, self.spread, self.uneven = np.ones(len(self.truth)), 1 - 1 / self.count, 1

    def answer(self, row=None):
        if (done := len(self.rows)) >= self.next_round:
            self._freeze()
            self.next_round = done + max(8, 0.2 * done)
        running = self.weights.cumsum()
        if row is None:
            row = running.searchsorted(self.random.random() * running[-1], "right")
        self.rows.append(row)
        self.chances.append(self.weights[row] / running[-1])
        self.unevenness.append(self.uneven)
        self.spreads.append(self.spread)
        self.weights[row] = 0

    def sample(self, mask=None):
        """Of the items, or of those in the `mask`."""
        populations = len(self.truth) - np.arange(len(self.rows), dtype=float)
        spreads = (1 - LATER_SAY) * np.array(self.spreads) + LATER_SAY * self.spread
        parts = precisions(populations, spreads, np.array(self.unevenness), 0)
        first = (np.bincount(self.truth[self.rows[:8]], minlength=self.count) + 1 / self.count) / 9
        own, latest = (
            {0: np.tile(first, (len(self.truth), 1)), **self.guesses},
            self.guesses[max(self.guesses)],
        )
        guesses = {start: (1 - LATER_SAY) * each + LATER_SAY * latest for start, each in own.items()}
        sample = sample_of(self.truth, self.rows, np.array(self.chances), parts, guesses)
        return sample if mask is None else sample.of_units(np.flatnonzero(mask))

    def _freeze(self):
        classes, waiting = self.truth[self.rows], np.flatnonzero(self.weights)
        model = self.learner.fit(TrainingSet.of(int(self.count), self.rows, classes, np.ones(len(classes))))
        claims, held_out = model.probabilities(self.matrix), model.held_out_probabilities()
        claims[self.rows] = held_out
        kept, frequencies = credence(held_out, np.eye(self.count)[classes])
        guesses, places = frequencies + kept * (claims - frequencies), np.arange(len(claims))
        self.guesses[len(self.rows)] = Guesses.of(guesses, 4).sums(places, places, len(places))
        doubts = doubts_of(guesses)
        self.weights[waiting] = weights = drawing_weights(doubts[waiting])
        self.spread, self.uneven = spread_of(doubts[waiting], weights), weights.mean() * np.mean(1 / weights)
