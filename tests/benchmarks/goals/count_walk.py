"""A count on plain arrays, without the log and its store, so that thousands of runs are affordable.

A test holds it to the intervals that a project gives for the same draws.
"""

from dataclasses import replace

import numpy as np

from workbench.inference.guesses import Guesses, credence, doubts_of, drawing_weights, spread_of
from workbench.inference.sums import Sample, precisions
from workbench.learning.learner import Learner
from workbench.learning.training_set import TrainingSet


def sample_of(classes, guesses, rows, chances, parts):
    """With each item as a unit. `rows` were drawn in this order, and have these `parts` in the mean."""
    (size, count), parts = guesses.shape, parts / parts.sum()
    known, open_ = np.zeros((size, count + 2)), np.ones(size)
    known[:, -1], known[rows], open_[rows] = 1, np.eye(count + 2)[classes[rows]], parts.cumsum()
    guesses = np.c_[guesses, np.zeros((size, 2))]
    filled = open_[:, None] * guesses + (1 - open_[:, None]) * known
    return Sample(known, filled, open_, np.asarray(rows), parts / chances, known[rows] - guesses[rows])


class Walk:
    def __init__(self, pool, seed, strategy):
        self.truth, self.matrix, self.count = pool.truth, pool.features.matrix, pool.truth.max() + 1
        settings = replace(pool.project.session.settings, strategy=strategy)
        self.learner = Learner(self.matrix, int(self.count), settings, seed, embedded=pool.features.embedded)
        self.random, self.next_round = np.random.default_rng(seed), 8
        self.rows, self.chances, self.unevenness = [], [], []
        self.guesses = np.full((len(self.truth), self.count), 1 / self.count)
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
        self.weights[row] = 0

    def sample(self, mask=None):
        """Of the items, or of those in the `mask`."""
        populations = len(self.truth) - np.arange(len(self.rows), dtype=float)
        parts = precisions(populations, self.spread, np.array(self.unevenness), 0)
        sample = sample_of(self.truth, self.guesses, self.rows, np.array(self.chances), parts)
        return sample if mask is None else sample.of_units(np.flatnonzero(mask))

    def _freeze(self):
        classes, waiting = self.truth[self.rows], np.flatnonzero(self.weights)
        model = self.learner.fit(TrainingSet.of(int(self.count), self.rows, classes, np.ones(len(classes))))
        claims, held_out = model.probabilities(self.matrix), model.held_out_probabilities()
        claims[self.rows] = held_out
        kept, frequencies = credence(held_out, np.eye(self.count)[classes])
        guesses, places = frequencies + kept * (claims - frequencies), np.arange(len(claims))
        self.guesses, doubts = Guesses.of(guesses, 4).sums(places, places, len(places)), doubts_of(guesses)
        self.weights[waiting] = weights = drawing_weights(doubts[waiting])
        self.spread, self.uneven = spread_of(doubts[waiting], weights), weights.mean() * np.mean(1 / weights)
