"""The weights with which a strategy's scores and the priors are added up.

It is a stacked model (Wolpert 1992), fitted to the strategy's held-out scores:

    log odds = weight * the strategy's + Σ weight for the class * a prior's term + a bias for the class
               + an offset for each class that a source has been seen to name in this one's place
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse
from scipy.special import expit, logit

from workbench.core.arrays import Floats, Ints, places_in
from workbench.core.limits import LONG_LIST
from workbench.learning.models.calibration import softmax
from workbench.learning.priors import Prior

_FEWEST_APART = 2  # labels; in a long list, the classes with fewer share their weights
_MOST_MIX_UPS = 60  # pairs of classes, for each source
# The weights before any label. The strategy's is a mean and a deviation, in units of its usual sharpness. The
# others are deviations: of a class's weight from its term's, of a class's bias, and of a mix-up's offset.
_OWN, _DEPARTURE, _BIAS, _MIX_UP = (0.5, 0.4), 0.3, 0.7, 0.6
_LEAST_OWN = 0.2
_IMAGINED = 3  # labels of each class, which steady the classes' shares
_STRETCH = 0.75  # a power; at 1, the scores would be taken for exact probabilities
_NEWTON_STEPS = 12
# Of tags, the mean and deviation of what all have in common, and the deviation of each from that.
_TAG_OWN, _TAG_BIAS = (0.35, 0.2, 0.15), (0.0, 1.0, 0.9)
_TAG_DEPARTURE, _USUAL_TAGS = 0.4, 1.2  # as a share of a term's mean weight; on an item


@dataclass(frozen=True, eq=False)
class Said:
    """What one prior says of some rows."""

    prior: Prior
    terms: list[Floats]
    named: Ints

    @classmethod
    def by(cls, priors: Sequence[Prior], rows: Ints, points: Floats) -> list["Said"]:
        return [cls(prior, prior.terms(rows, points), prior.named(rows)) for prior in priors]


class Stack:
    """Multinomial logistic regression with normal priors, by Newton's method and Laplace's approximation."""

    own: float | Floats  # the weight of the strategy's log odds

    def __init__(self, own: Floats, said: Sequence[Said], classes: Ints) -> None:
        """`own` is (n, k): the strategy's log odds at each label, from a model that did not see it."""
        self.said, (size, count) = said, own.shape
        self._truth = 1.0 * (classes[:, None] == np.arange(count))
        is_apart = self._truth.sum(axis=0) >= _FEWEST_APART
        slots = np.arange(count) if count <= LONG_LIST else is_apart * np.cumsum(is_apart)
        each_class, apart = np.tile(slots, (size, 1)), slots.max() + 1
        # Where a class is rare, the strategy's scores barely move, and each step means more in log odds.
        shares = (self._truth.sum(axis=0) + _IMAGINED) / (size + _IMAGINED * count)
        stretch = ((1 - 1 / count) / (1 - shares @ shares)) ** _STRETCH
        centre, self._base = own.sum(axis=0) / (size + _IMAGINED * count), np.log(shares * count)
        own = stretch * (own - centre)
        # Each block of weights: the value in each cell, the weight that it takes, and their priors.
        blocks = [(own, 0 * each_class, 1, *_OWN), (np.ones_like(own), each_class, apart, 0.0, _BIAS)]
        self._mix_ups = [_mix_ups(each.named, classes, count) for each in said]
        for each, places in zip(said, self._mix_ups, strict=True):
            for term, trust in zip(each.terms, each.prior.trust, strict=True):
                blocks.append((term, 0 * each_class, 1, *trust))
                blocks.append((term, each_class, apart, 0.0, _DEPARTURE * trust[0] / 0.8))
            taken = places[each.named]
            blocks.append((1.0 * (taken >= 0), taken.clip(0), max(places.max(), 0) + 1, 0.0, _MIX_UP))
        values, columns, widths, means, deviations = zip(*blocks, strict=True)
        starts = np.cumsum([0, *widths])
        self._values, self._columns = np.stack(values, axis=2), np.stack(columns, axis=2) + starts[:-1]
        cells = self._values.ravel(), self._columns.ravel(), np.arange(own.size + 1) * len(blocks)
        self._design = sparse.csr_array(cells, (own.size, starts[-1]))
        self._alike = _alike(*(each.reshape(own.size, len(blocks)) for each in (self._values, self._columns)))
        self._mean, self._precision = np.repeat(means, widths), np.repeat(deviations, widths) ** -2.0
        self._weights, self.evidence = self._mode()

        first, biases, *rest = np.split(self._weights, starts[1:-1])
        # With few labels, each is held out against its own class, which must not turn the strategy round.
        self.own, parts = stretch * max(first.item(), _LEAST_OWN), iter(rest)
        self.biases = biases[slots] + self._base - self.own * centre
        self.weights, self._offsets = list[list[Floats]](), list[Floats]()  # by prior, and then by term
        for each, places in zip(said, self._mix_ups, strict=True):
            self.weights.append([(next(parts) + next(parts)[slots]).clip(0) for _ in each.terms])
            self._offsets.append(np.r_[next(parts), 0][places])

    @classmethod
    def of_useful(cls, own: Floats, said: Sequence[Said], classes: np.ndarray) -> Self:
        """Without the priors that the labels are likelier without."""
        best = cls(own, said, classes)
        for doubted in said:
            without = cls(own, [each for each in best.said if each is not doubted], classes)
            best = without if without.evidence > best.evidence + doubted.prior.leeway else best
        return best

    def log_odds(self, own: Floats, said: Sequence[Said]) -> Floats:
        odds = self.own * own + self.biases
        for each, weights, offsets in zip(said, self.weights, self._offsets, strict=True):
            odds += offsets[each.named] + sum(map(np.multiply, weights, each.terms))
        return odds

    def own_influence(self) -> Floats:
        """(n, k) How far each label moved the log odds at its own item, to first order."""
        chances = self._chances(self._weights)
        moves = self._pulls(self._truth - chances) @ np.linalg.inv(self._curvature(chances))
        moved = np.take_along_axis(moves, self._columns.reshape(len(moves), -1), axis=1)
        return (moved.reshape(self._values.shape) * self._values).sum(axis=2)

    def _mode(self) -> tuple[Floats, float]:
        """The most probable weights, and the log of the marginal likelihood."""
        weights, height = self._mean, self._log_posterior(self._mean)
        for _ in range(_NEWTON_STEPS):
            chances = self._chances(weights)
            slope = (self._truth - chances).ravel() @ self._design - self._precision * (weights - self._mean)
            step = np.linalg.solve(curvature := self._curvature(chances), slope)
            while (new := self._log_posterior(weights + step)) < height and np.abs(step).max() > 1e-6:
                step /= 2
            weights, gain, height = weights + step, new - height, new
            if gain < 1e-4:
                break
        return weights, height - np.linalg.slogdet(curvature / self._precision)[1] / 2

    def _chances(self, weights: Floats) -> Floats:
        return softmax((self._design @ weights).reshape(self._truth.shape) + self._base)

    def _log_posterior(self, weights: Floats) -> float:
        given = (self._chances(weights) * self._truth).sum(axis=1).clip(1e-300)
        return float(np.log(given).sum() - self._precision @ (weights - self._mean) ** 2 / 2)

    def _pulls(self, per_class: Floats) -> Floats:
        """(n, weights) For each label, the sum over the classes of a value times its log odds' gradient."""
        shape = len(per_class), len(self._mean)
        starts = self._design.indptr[:: per_class.shape[1]]
        cells = (per_class[:, :, None] * self._values).ravel(), self._design.indices, starts
        return sparse.csr_array(cells, shape).toarray()  # which adds up those of one weight

    def _curvature(self, chances: Floats) -> Floats:
        means = self._pulls(chances)
        curvature = np.diag(self._precision) - means.T @ means
        for cells, values, places in self._alike:
            curvature[places] += (values * chances.ravel()[cells]) @ values.T
        return curvature


def _alike(values: Floats, columns: Ints) -> list[tuple[Ints, Floats, tuple[Ints, ...]]]:
    """Each set of cells that take the same weights, with its values and those weights' places in a matrix."""
    kinds = columns @ np.random.default_rng(0).integers(2**48, size=columns.shape[1])
    order = np.argsort(kinds, kind="stable")
    sets = np.split(order, np.flatnonzero(np.diff(kinds[order])) + 1) if len(order) else []
    return [(cells, values[cells].T.copy(), np.ix_(*[columns[cells[0]]] * 2)) for cells in sets]


def _mix_ups(named: Ints, classes: Ints, count: int) -> Ints:
    """(k + 1, k) By the named class and the label's, a number for each of the commonest pairs; else -1."""
    times = np.bincount((named * count + classes)[named >= 0], minlength=(count + 1) * count)
    # With few classes every pair gets one, so that no label decides whether its own pair has.
    times[: count * count] += 2 * (count * count <= _MOST_MIX_UPS and (named >= 0).any())
    repeated = np.flatnonzero(times > 1)
    commonest = repeated[np.argsort(-times[repeated], kind="stable")[:_MOST_MIX_UPS]]
    places = places_in(commonest, len(times))
    return places.reshape(-1, count)


class TagStack(Stack):
    """A logistic regression for each tag, whose weights are drawn towards those that the tags share."""

    def __init__(self, own: Floats, said: Sequence[Said], given: Floats) -> None:
        """`given` is (n, k): 1 or 0, and NaN where the tag was not on offer."""
        self.said, count = said, own.shape[1]
        self._asked, self._truth = ~np.isnan(given.T), np.nan_to_num(given.T)
        usual, asked = min(_USUAL_TAGS / count, 0.4), self._asked.sum(axis=1)
        shares = (self._truth.sum(axis=1) + 1) / (asked + 1 / usual)
        stretch = (4 * shares * (1 - shares)) ** -_STRETCH
        centre = (own.T * self._asked).sum(axis=1) / (asked + 1 / usual)
        values = [stretch * (own - centre), np.ones_like(own), *(t for each in said for t in each.terms)]
        trust = [(*pair, _TAG_DEPARTURE * pair[0]) for each in said for pair in each.prior.trust]
        self._mean, spread, departure = np.array([_TAG_OWN, _TAG_BIAS, *trust]).T
        # Terms that spread the odds also raise the mean chance, so the bias starts lower.
        self._mean[1] = logit(usual) - 0.3 * bool(said)
        self._precision, self._tie = spread**-2.0, departure**-2.0
        self._values = np.stack([each.T for each in values], axis=1)  # (k, weights, n)
        self._weights, self.evidence = self._mode()

        first, biases, *rest = self._weights.T
        self.own, parts = stretch * first.clip(_LEAST_OWN / 2), iter(rest)
        self.biases = biases - self.own * centre
        self.weights = [[next(parts).clip(0) for _ in each.terms] for each in said]
        self._offsets = [np.zeros((1, count))] * len(said)

    def own_influence(self) -> Floats:
        chances = self._chances(self._weights)
        reach = (np.linalg.solve(self._curvature(chances), self._values) * self._values).sum(axis=1)
        return (reach * (self._truth - chances) * self._asked).T

    def _mode(self) -> tuple[Floats, float]:
        """The shared weights are at their best for the tags' own, so each step solves for those alone."""
        weights = np.tile(self._mean, (len(self._truth), 1))
        height, together = self._log_posterior(weights), self._precision + len(weights) * self._tie
        for _ in range(2 * _NEWTON_STEPS):
            chances = self._chances(weights)
            slope = (self._values @ ((self._truth - chances) * self._asked)[:, :, None])[:, :, 0]
            slope -= self._tie * (weights - self._shared(weights))
            inverse = np.linalg.inv(curvature := self._curvature(chances))
            rest = np.diag(together) - np.outer(self._tie, self._tie) * inverse.sum(axis=0)
            step = (inverse @ slope[:, :, None])[:, :, 0]
            step += inverse @ (self._tie * np.linalg.solve(rest, self._tie * step.sum(axis=0)))
            while (new := self._log_posterior(weights + step)) < height and np.abs(step).max() > 1e-6:
                step /= 2
            weights, gain, height = weights + step, new - height, new
            if gain < 1e-2:
                break
        volume = np.linalg.slogdet(np.r_[curvature / self._tie, [rest / self._precision]])[1].sum()
        return weights, height - volume / 2

    def _shared(self, weights: Floats) -> Floats:
        pull = self._precision * self._mean + self._tie * weights.sum(axis=0)
        return pull / (self._precision + len(weights) * self._tie)

    def _chances(self, weights: Floats) -> Floats:
        return expit((weights[:, None] @ self._values)[:, 0])

    def _log_posterior(self, weights: Floats) -> float:
        given, shared = np.abs(1 - self._truth - self._chances(weights)).clip(1e-300), self._shared(weights)
        penalty = ((weights - shared) ** 2 @ self._tie).sum() + self._precision @ (shared - self._mean) ** 2
        return float(np.vdot(np.log(given), self._asked) - penalty / 2)

    def _curvature(self, chances: Floats) -> Floats:
        weighted = self._values * (chances * (1 - chances) * self._asked)[:, None]
        return weighted @ self._values.transpose(0, 2, 1) + np.diag(self._tie)
