"""Ranking items by how likely they are to be of one sought class.

There is an SVM for each way in which items can resemble each other. They are blended by how well each
predicts labels that it has not seen. Suggestions are added as far as they tell more than that blend.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg
from scipy.special import expit

from workbench.core.arrays import Bools, Floats, Ints, scattered
from workbench.core.progress import Progress, no_progress
from workbench.learning.geometry import in_chunks, shared_prefix, squared_distances

_SAMPLE = 512
_SHARPNESS = 0.4
_TOPICS = 0.1  # their weight beside the words. Their cosines spread several times as widely
_STEPS = 6
_MOST_OF_A_KIND, _LATEST = 1500, 500  # labels
_FOLDS = 4
_REWEIGH_AFTER = 1.15  # times as many labels
_DOUBT = 4.0  # the precision of the prior on each view's weight
_PRIOR, _PRIOR_DOUBT = 0.4, 8.0  # the mean and the precision of the weight of a source's log odds
_POOL_SLOPE = 1.5  # log odds for a standard deviation among the unread items, against one among the read


class Similarity(Protocol):
    """A kernel, with values of about 1 at most."""

    cost: float  # of an error, for the SVM
    emphasis: float  # how much more the finds weigh, all together, than the other items
    trust: float  # its share of the ranking until the labels say otherwise

    def between(self, rows: Ints, others: Ints) -> Floats:
        """(len(rows), len(others))"""

    def scores(self, rows: Ints, taught: Ints, coefficients: Floats) -> Floats:
        """`between(rows, taught) @ coefficients`, at less cost."""


class WordSimilarity:
    """The cosine of sparse TF-IDF weights, and a little of that of the topics."""

    cost, emphasis, trust = 0.11, 9.8, 0.8  # the first two as ASReview 3 has them

    def __init__(self, weights: Any, topics: Floats) -> None:
        self._weights, self._topics = weights, topics

    def between(self, rows: Ints, others: Ints) -> Floats:
        products = (self._weights[others] @ self._weights[rows].T).T.toarray()
        products[rows[:, None] == others] = 1  # with the terms that no other item has
        return products + _TOPICS * self._topics[rows] @ self._topics[others].T

    def scores(self, rows: Ints, taught: Ints, coefficients: Floats) -> Floats:
        terms, topics = coefficients @ self._weights[taught], _TOPICS * coefficients @ self._topics[taught]
        if 4 * len(rows) > self._weights.shape[0]:
            return (self._weights @ terms + self._topics @ topics)[rows]
        return self._weights[rows] @ terms + self._topics[rows] @ topics


class Nearness:
    """A Gaussian kernel on the project's features, which only `rows` have."""

    cost, emphasis, trust = 3.0, 3.0, 0.2

    def __init__(self, matrix: Floats, rows: Ints, size: int) -> None:
        self._matrix, self._places = matrix, np.full(size, -1, np.int32)
        self._places[rows] = np.arange(len(rows))
        sample = matrix[:: max(1, len(matrix) // _SAMPLE)]
        self._rate = np.float32(_SHARPNESS / (float(sample.var(axis=0).sum()) or 1))

    def between(self, rows: Ints, others: Ints) -> Floats:
        places, other_places = self._places[rows], self._places[others]
        values = squared_distances(self._matrix[places], self._matrix[other_places])
        values *= -self._rate
        np.exp(values, out=values)
        values[places < 0], values[:, other_places < 0] = 0, 0
        return values

    def scores(self, rows: Ints, taught: Ints, coefficients: Floats) -> Floats:
        parts = np.array_split(rows, len(rows) // 1024 + 1)
        return np.concatenate([self.between(part, taught) @ coefficients for part in parts])


class Meaning(Nearness):
    """Of texts' embeddings. No class has a sharp boundary there, so it is fitted as loosely as the words."""

    cost, emphasis = 0.3, WordSimilarity.emphasis


def fit_svm(similarities: Floats, are_finds: Bools, costs: Floats, start: Floats) -> Floats:
    """Each item's coefficient in an SVM with the squared hinge loss.

    The kernel is the similarity plus 1, which stands for the intercept.
    Newton's method (Keerthi and DeCoste 2005): a ridge regression on the items inside the margin.
    """
    signs, ridge = np.where(are_finds, 1, -1).astype(np.float32), (0.5 / costs).astype(np.float32)
    coefficients, inside = start.astype(np.float32), np.zeros(len(signs), bool)

    def times(vector: Floats) -> Floats:
        return inside * (similarities @ vector + vector.sum() + ridge * vector)

    system = LinearOperator(similarities.shape, times, dtype=np.float32)
    scale = LinearOperator(
        similarities.shape, lambda v: v / (similarities.diagonal() + ridge), dtype=np.float32
    )
    for _ in range(_STEPS):
        before, inside = inside, signs * (similarities @ coefficients + coefficients.sum()) < 1
        if np.array_equal(before, inside):
            break
        coefficients, _ = cg(system, signs * inside, coefficients * inside, rtol=3e-3, maxiter=60, M=scale)
    return coefficients


@dataclass(frozen=True, eq=False)
class Examples:
    """In the order of reading."""

    rows: Ints
    are_finds: Bools
    sureness: Floats

    def __getitem__(self, which: Bools) -> "Examples":
        return Examples(self.rows[which], self.are_finds[which], self.sureness[which])

    def thinned(self) -> "Examples":
        """The latest of each kind, and a sample of the others that changes little from fit to fit."""
        kept = np.zeros(len(self.rows), bool)
        for kind in (np.flatnonzero(self.are_finds), np.flatnonzero(~self.are_finds)):
            turns = scattered(self.rows[kind])
            turns[-_LATEST:] = -1
            kept[kind[np.argsort(turns)[:_MOST_OF_A_KIND]]] = True
        return self[kept]

    def costs(self, view: Similarity) -> Floats:
        finds = int(self.are_finds.sum())
        weights = np.where(self.are_finds, view.emphasis * max(len(self.rows) - finds, 1), max(finds, 1))
        return view.cost * self.sureness * weights / weights.mean()


@dataclass(frozen=True, eq=False)
class _Machine:
    view: Similarity
    rows: Ints
    similarities: Floats
    coefficients: Floats

    @classmethod
    def fit(cls, view: Similarity, examples: Examples, earlier: "_Machine | None") -> "_Machine":
        rows = examples.rows
        similarities, start = np.empty((len(rows), len(rows)), np.float32), np.zeros(len(rows))
        is_new = np.ones(len(rows), bool)
        if earlier and earlier.view is view:
            if (same := shared_prefix((earlier.rows, rows))) == len(earlier.rows):
                similarities[:same, :same], start[:same] = earlier.similarities, earlier.coefficients
                is_new[:same] = False
            else:
                _, old, now = np.intersect1d(earlier.rows, rows, return_indices=True)
                similarities[np.ix_(now, now)] = earlier.similarities[np.ix_(old, old)]
                start[now], is_new[now] = earlier.coefficients[old], False
        fresh = view.between(rows[is_new], rows)
        similarities[is_new], similarities[:, is_new] = fresh, fresh.T
        return cls(
            view, rows, similarities, fit_svm(similarities, examples.are_finds, examples.costs(view), start)
        )

    def scores(self, rows: Ints) -> Floats:
        used = self.coefficients != 0
        return self.view.scores(rows, self.rows[used], self.coefficients[used])

    def held_out(self, examples: Examples, folds: Ints) -> Floats:
        scores = np.empty(len(folds))
        for fold in range(_FOLDS):
            taught = folds != fold
            columns, some = self.similarities[:, taught], examples[taught]
            fitted = fit_svm(
                columns[taught], some.are_finds, some.costs(self.view), self.coefficients[taught]
            )
            scores[~taught] = _standardized(columns[~taught] @ fitted)
        return scores


@dataclass(frozen=True, eq=False)
class Ranker:
    machines: tuple[_Machine, ...]
    weights: Floats  # of the views; they sum to 1
    weighed_at: int  # labels
    priors: Sequence[Floats]  # each source's log odds of the sought class, for every row
    prior_weights: Floats

    @classmethod
    def fit(
        cls,
        views: Sequence[Similarity],
        examples: Examples,
        earlier: "Ranker | None" = None,
        priors: Sequence[Floats] = (),
    ) -> "Ranker":
        """`earlier` only saves work, and must have the same `priors`."""
        count, examples = len(examples.rows), examples.thinned()
        machines = tuple(
            _Machine.fit(view, examples, earlier.machines[at] if earlier else None)
            for at, view in enumerate(views)
        )
        if earlier and earlier.weighed_at <= count < _REWEIGH_AFTER * earlier.weighed_at:
            return replace(earlier, machines=machines)
        are_finds, weights = examples.are_finds, np.array([view.trust for view in views])
        fewest, held_out = min(are_finds.sum(), (~are_finds).sum()), np.zeros((len(are_finds), len(views)))
        is_weighed = len(views) > 1 and fewest >= 2 * _FOLDS
        if is_weighed or (priors and fewest >= _FOLDS):
            folds = np.where(are_finds, np.cumsum(are_finds), np.cumsum(~are_finds)) % _FOLDS
            held_out = np.column_stack([machine.held_out(examples, folds) for machine in machines])
        weights = _view_weights(held_out, are_finds, weights) if is_weighed else weights / weights.sum()
        said = [prior[examples.rows] for prior in priors]
        return cls(machines, weights, count, priors, _prior_weights(held_out @ weights, said, are_finds))

    def scores(self, rows: Ints, progress: Progress = no_progress) -> Floats:
        """Higher is likelier, in standard deviations among `rows`."""
        blend = np.zeros(len(rows))
        for weight, machine in zip(self.weights, self.machines, strict=True):
            if weight:
                blend += weight * _standardized(in_chunks(machine.scores, rows, 65_536, progress))
        for weight, prior in zip(self.prior_weights, self.priors, strict=True):
            blend += weight * prior[rows]
        return blend


def _view_weights(held_out: Floats, are_finds: Bools, trust: Floats) -> Floats:
    """A logistic regression on held-out scores (Wolpert 1992), drawn toward each view's `trust`."""
    learnt = _regression(held_out, are_finds, trust, np.full(len(trust), _DOUBT))[0].clip(1e-6)
    # The items were read because the blend liked them, which hides some of its merit. So go only halfway.
    return (learnt / learnt.sum() + trust / trust.sum()) / 2


def _prior_weights(own: Floats, said: Sequence[Floats], are_finds: Bools) -> Floats:
    """Each one's slope beside the ranker's `own`, times the chance that it has any (Savage and Dickey)."""
    count = len(said)
    means, precisions = np.r_[1, np.full(count, _PRIOR)], np.r_[_DOUBT, np.full(count, _PRIOR_DOUBT)]
    slopes, variances = _regression(np.column_stack([own, *said]), are_finds, means, precisions)
    odds = (np.log(variances * precisions) + slopes**2 / variances - means**2 * precisions) / 2
    return (expit(odds) * slopes.clip(0))[1:] / (_POOL_SLOPE * max(slopes[0], 0.5))


def _regression(inputs: Floats, are_finds: Bools, means: Floats, precisions: Floats) -> tuple[Floats, Floats]:
    """The slopes of a logistic regression with normal priors and an intercept, and their variances."""
    inputs, prior = np.c_[inputs, np.ones(len(inputs))], np.r_[means, 0]
    slopes, precision = np.zeros(len(prior)), np.diag(np.r_[precisions, 0.01])
    for _ in range(8):
        chances = expit(inputs @ slopes)
        curvature = (inputs.T * (chances * (1 - chances))) @ inputs + precision
        slopes += np.linalg.solve(curvature, inputs.T @ (are_finds - chances) - precision @ (slopes - prior))
    return slopes[:-1], np.linalg.inv(curvature).diagonal()[:-1]


def _standardized(scores: Floats) -> Floats:
    return (scores - scores.mean()) / (scores.std() or 1)
