"""FSAL: Algorithm 1 of Peng and Wong, "Selective Sampling on Probabilistic Data", for k classes."""

from dataclasses import dataclass, field, replace

import numpy as np
from scipy.special import expit, ndtr

from workbench.core.arrays import Bools, Floats, Ints
from workbench.core.progress import Progress
from workbench.core.reasons import Reason
from workbench.learning.choice import Choice, FsalWorkings, Turn
from workbench.learning.feature_pool import RandomPurpose
from workbench.learning.models.gp import Posterior
from workbench.learning.strategies.base import Rescore, Strategy, StrategyModel
from workbench.learning.training_set import TrainingSet

_BATCH = 8  # candidates scored together


def chance_of_error(mean: Floats, variance: Floats, predicted: Ints) -> Floats:
    """(m,) λ: the chance that the predicted class is not above its best rival.

    Half the gap between the two is treated as normal with the GP's variance. With two classes that is
    the paper's CD(0.5, η̂, Var), or 1 minus it.
    """
    items = np.arange(len(mean))
    rivals = mean.copy()
    rivals[items, predicted] = -np.inf
    return ndtr((rivals.max(axis=1) - mean[items, predicted]) / (2 * np.sqrt(variance)))


@dataclass(frozen=True, eq=False)
class FsalModel(StrategyModel):
    """`gp` is η̂ with its variance; `weighted` is the sample-based η̂ₜ, which classifies."""

    weighted: Posterior
    p_min: float
    rescore: Rescore | None = field(default=None, kw_only=True)

    @property
    def predictor(self) -> Posterior:
        return self.weighted

    def guided(self, rescore: Rescore, training_set: TrainingSet) -> "FsalModel":
        return replace(self, rescore=rescore)

    def _assessed(self, points: Floats, rows: Ints | None) -> tuple[Floats, Floats, Ints, Floats]:
        """λ, the GP's variance, the predicted class and the GP's mean for it.

        Each tag is the paper's question of two classes, and an item goes by the one most in doubt.
        """
        whitened, scores, even = self.gp.whitened(points), self.scores(points), 1 / self.pool.class_count
        mean: Floats = whitened @ self.gp.coefficients
        variance = self.gp.variance_from(points, whitened, self.gp.explained(whitened))
        items = np.arange(len(points))
        if self.rescore and rows is not None:
            mean, scores = self.rescore(rows, mean), self.rescore(rows, scores)
            if self.pool.outcomes.are_tags:
                mean, scores = (expit(self.usual_sharpness * each) - even for each in (mean, scores))
        if self.pool.outcomes.are_tags:
            against = np.where(scores + even >= 0.5, -1, 1) * (mean + even - 0.5)
            predicted = against.argmax(axis=1)
            errors = ndtr(against[items, predicted] / np.sqrt(variance))
        else:
            errors = chance_of_error(mean, variance, predicted := scores.argmax(axis=1))
        return errors, variance, predicted, mean[items, predicted] + even

    def sampling_weights(self, points: Floats, rows: Ints | None = None) -> Floats:
        return np.maximum(self._assessed(points, rows)[0], self.p_min)

    def ratings(self, rows: Ints) -> Floats:
        return self.sampling_weights(self.pool.points(rows), rows)

    def workings(self, row: int) -> FsalWorkings:
        error, variance, predicted, mean = self._assessed(self.pool.points(np.array([row])), np.array([row]))
        return FsalWorkings(predicted.item(), mean.item(), np.sqrt(variance).item(), error.item())

    def propose(self, turn: Turn) -> Choice:
        coins = self.pool.random(RandomPurpose.COIN, turn.step)
        cursor = turn.cursor
        passed_over: list[float] = []
        while True:
            positions = _next_in_stream(self.pool.order, turn.available, cursor)
            rows = self.pool.order[positions % self.pool.size]
            chances = self.sampling_weights(self.pool.points(rows), rows).tolist()
            for position, row, chance in zip(positions.tolist(), rows.tolist(), chances, strict=True):
                cursor = position + 1
                if coins.random() < chance:
                    reason = Reason.UNCERTAIN if chance > self.p_min else Reason.FLOOR
                    return Choice(row, reason, chance, cursor, tuple(passed_over))
                passed_over.append(chance)


def _next_in_stream(order: Ints, available: Bools, cursor: int) -> Ints:
    """The next positions, from `cursor` on, of available rows in the endlessly repeated `order`."""
    size, span = len(order), 64
    ahead = np.empty(0, np.int64)
    while not len(ahead) and span < size // 16:
        ahead = np.flatnonzero(available[order[(cursor + np.arange(span)) % size]])
        span *= 16
    if not len(ahead):
        ahead = np.sort((np.flatnonzero(available[order]) - cursor) % size)
        ahead = (ahead + size * np.arange(_BATCH if len(ahead) < _BATCH else 1)[:, None]).ravel()
    return cursor + ahead[:_BATCH]


class Fsal(Strategy):
    def fit(self, training_set: TrainingSet, progress: Progress) -> StrategyModel:
        plain = self._fixed_gp(training_set, progress)
        weighted = self._fixed_gp(training_set, progress, weighted=True)
        return FsalModel(self.pool, plain, weighted, self.settings.p_min)
