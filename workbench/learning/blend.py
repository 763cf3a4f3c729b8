"""A strategy's model joined with the priors, each trusted as far as the labels bear it out.

It is a stacked model (Wolpert 1992), fitted to the strategy's held-out scores:

    log odds = weight * the strategy's + Σ weight for the class * a prior's term + a bias for the class
               + an offset for each class that a source has been seen to name in this one's place
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from workbench.core.arrays import Floats, Ints
from workbench.learning.classifier import BlendedScores, LinearScores, Scores
from workbench.learning.geometry import in_chunks
from workbench.learning.models.calibration import fitted_sharpness, softmax
from workbench.learning.priors import NamePrior, Prior
from workbench.learning.strategies.base import StrategyModel
from workbench.learning.training_set import TrainingSet

_MOST_LABELS, _MOST_CELLS, _FEWEST_LABELS = 2000, 40_000, 400  # that the weights are fitted to
_MOST_MIX_UPS = 60  # pairs of classes, for each source
# The weights before any label. The strategy's is a mean and a deviation, in units of its usual sharpness. The
# others are deviations: of a class's weight from its term's, of a class's bias, and of a mix-up's offset.
_OWN, _DEPARTURE, _BIAS, _MIX_UP = (0.5, 0.4), 0.3, 0.7, 0.6
_LEAST_OWN = 0.2
_IMAGINED = 3  # labels of each class, which steady the classes' shares
_STRETCH = 0.75  # a power; at 1, the scores would be taken for exact probabilities
_NEWTON_STEPS = 12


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

    def __init__(self, own: Floats, said: Sequence[Said], classes: Ints) -> None:
        """`own` is (n, k): the strategy's log odds at each label, from a model that did not see it."""
        self.said, (size, count) = said, own.shape
        self._truth = np.eye(count)[classes]
        each_class = np.tile(np.arange(count), (size, 1))
        # Where a class is rare, the strategy's scores barely move, and each step means more in log odds.
        shares = (self._truth.sum(axis=0) + _IMAGINED) / (size + _IMAGINED * count)
        stretch = ((1 - 1 / count) / (1 - shares @ shares)) ** _STRETCH
        centre, self._base = own.sum(axis=0) / (size + _IMAGINED * count), np.log(shares * count)
        own = stretch * (own - centre)
        # Each block of weights: the value in each cell, the weight that it takes, and their priors.
        blocks = [(own, 0 * each_class, 1, *_OWN), (np.ones_like(own), each_class, count, 0.0, _BIAS)]
        self._mix_ups = [_mix_ups(each.named, classes, count) for each in said]
        for each, places in zip(said, self._mix_ups, strict=True):
            for term, trust in zip(each.terms, each.prior.trust, strict=True):
                blocks.append((term, 0 * each_class, 1, *trust))
                blocks.append((term, each_class, count, 0.0, _DEPARTURE * trust[0] / 0.8))
            taken = places[each.named]
            blocks.append((1.0 * (taken >= 0), taken.clip(0), max(places.max(), 0) + 1, 0.0, _MIX_UP))
        values, columns, widths, means, deviations = zip(*blocks, strict=True)
        starts = np.cumsum([0, *widths])
        self._values, self._columns = np.stack(values, axis=2), np.stack(columns, axis=2) + starts[:-1]
        cells = self._values.ravel(), self._columns.ravel(), np.arange(own.size + 1) * len(blocks)
        self._design = sparse.csr_array(cells, (own.size, starts[-1]))
        self._mean, self._precision = np.repeat(means, widths), np.repeat(deviations, widths) ** -2.0
        self._weights, self.evidence = self._mode()

        first, biases, *rest = np.split(self._weights, starts[1:-1])
        # With few labels, each is held out against its own class, which must not turn the strategy round.
        self.own, parts = stretch * max(first.item(), _LEAST_OWN), iter(rest)
        self.biases = biases + self._base - self.own * centre
        self.weights, self._offsets = list[list[Floats]](), list[Floats]()  # by prior, and then by term
        for each, places in zip(said, self._mix_ups, strict=True):
            self.weights.append([(next(parts) + next(parts)).clip(0) for _ in each.terms])
            self._offsets.append(np.r_[next(parts), 0][places])

    @classmethod
    def of_useful(cls, own: Floats, said: Sequence[Said], classes: Ints) -> "Stack":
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
        size, count = per_class.shape
        layout = per_class.ravel(), np.arange(per_class.size), np.arange(size + 1) * count
        return (sparse.csr_array(layout, (size, per_class.size)) @ self._design).toarray()

    def _curvature(self, chances: Floats) -> Floats:
        means, weighted = self._pulls(chances), sparse.diags_array(chances.ravel()) @ self._design
        return np.diag(self._precision) + (self._design.T @ weighted).toarray() - means.T @ means


def _mix_ups(named: Ints, classes: Ints, count: int) -> Ints:
    """(k + 1, k) By the named class and the label's, a number for each of the commonest pairs; else -1."""
    times = np.bincount((named * count + classes)[named >= 0], minlength=(count + 1) * count)
    # With few classes every pair gets one, so that no label decides whether its own pair has.
    times[: count * count] += 2 * (count * count <= _MOST_MIX_UPS and (named >= 0).any())
    commonest = np.argsort(-times, kind="stable")[: min(_MOST_MIX_UPS, np.count_nonzero(times > 1))]
    places = np.full(len(times), -1)
    places[commonest] = np.arange(len(commonest))
    return places.reshape(-1, count)


class Blend:
    """Scores are in the strategy's units. Where no prior is trusted, they are the strategy's own.

    All is worked out when it is first needed.
    """

    def __init__(self, model: StrategyModel, priors: Sequence[Prior], training_set: TrainingSet) -> None:
        self.model, self._priors, self._training_set = model, priors, training_set

    @property
    def trusted(self) -> list[Prior]:
        """The priors that the labels have not spoken against."""
        return [each.prior for each in self._stack.said] if self._stack else []

    @property
    def has_suggestions(self) -> bool:
        """Whether any were given, trusted or not."""
        return any(prior.source is not None for prior in self._priors)

    @property
    def of_features(self) -> "Blend":
        """Without the suggestions, which belong to rows of the pool."""
        return self._of_names if self.has_suggestions else self

    @cached_property
    def _of_names(self) -> "Blend":
        return Blend(
            self.model, [prior for prior in self._priors if prior.source is None], self._training_set
        )

    @cached_property
    def scorer(self) -> Scores:
        """For any points, and so without the suggestions."""
        stack, unit = self.of_features._stack, self.model.usual_sharpness
        if stack is None:
            return self.model.scorer
        (said,), ((weights,),) = stack.said, stack.weights
        assert isinstance(said.prior, NamePrior)
        named = LinearScores(said.prior.slopes * weights / unit, stack.biases / unit)
        return BlendedScores(self.model.scorer, stack.own, named)

    def rescored(self, rows: Ints, scores: Floats, features: Floats | None = None) -> Floats:
        """(m, k) From the strategy's own scores of these rows. `features` take the place of the rows' own."""
        if (stack := self._stack) is None:
            return scores
        unit, pool = self.model.usual_sharpness, self.model.pool

        def blended(part: Ints) -> Floats:
            points = pool.points(rows[part]) if features is None else pool.scaled(features[part])
            return stack.log_odds(unit * scores[part], Said.by(self.trusted, rows[part], points))

        return in_chunks(blended, np.arange(len(rows)), 8192) / unit

    def scores(self, rows: Ints, labels: int | None = None) -> Floats:
        """(m, k) Of rows of the pool. With `labels`, the strategy has seen only so many of the first."""
        model = self.model
        if labels is not None:
            return self.rescored(rows, model.earlier_scores(model.pool.points(rows), labels))
        return self.rescored(rows, in_chunks(lambda part: model.scores(model.pool.points(part)), rows))

    @cached_property
    def held_out_scores(self) -> Floats:
        """(n, k) At each label, from a model and weights that did not see it."""
        scores = self.rescored(self._training_set.rows, self._own_held_out)
        if self._stack and len(scores):
            scores[self._fitted] -= self._stack.own_influence() / self.model.usual_sharpness
        return scores

    @cached_property
    def sharpness(self) -> float:
        """What the scores are multiplied by before the softmax."""
        usual = self.model.usual_sharpness
        return self.model.caution * fitted_sharpness(self.held_out_scores, self._training_set.classes, usual)

    @cached_property
    def _own_held_out(self) -> Floats:
        if not len(self._training_set):
            return np.empty((0, self.model.pool.class_count))
        return self.model.held_out_scores()

    @property
    def _fitted(self) -> Ints:
        """An even spread of the labels, since the latest are all close calls."""
        most = np.clip(_MOST_CELLS // self.model.pool.class_count, _FEWEST_LABELS, _MOST_LABELS)
        size = len(self._training_set)
        return np.linspace(0, size - 1, min(size, most)).round().astype(int)

    @cached_property
    def _stack(self) -> Stack | None:
        if not self._priors:
            return None
        labels, own = self._training_set[self._fitted], self._own_held_out[self._fitted]
        said = Said.by(self._priors, labels.rows, self.model.pool.points(labels.rows))
        stack = Stack.of_useful(self.model.usual_sharpness * own, said, labels.classes)
        return stack if stack.said else None
