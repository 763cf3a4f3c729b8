"""EAPC: Xue and Hauskrecht, "Active Learning of Multi-Class Classifiers with Auxiliary Probabilistic
Information". The soft-label SVM predicts; a GP runs beside it for the variance.

Each tag has an SVM of two classes, and an item's score is the sum of its expected changes to all of them.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from workbench.core.arrays import Bools, Floats, Ints
from workbench.core.progress import Progress
from workbench.core.reasons import Reason
from workbench.learning.choice import Choice, EapcWorkings, RankedCandidates, Turn, shares_of
from workbench.learning.classifier import LinearScores, Scores
from workbench.learning.feature_pool import FeaturePool
from workbench.learning.geometry import shared_prefix, squared_norms
from workbench.learning.models.svm import (
    SoftLabelSvm,
    bin_of,
    density_weights,
    expected_step,
    nearness,
    reach,
)
from workbench.learning.strategies.base import Rescore, Strategy, StrategyModel
from workbench.learning.training_set import TrainingSet

# The median distance between items as the SVM sees them. It fixes what B and C mean on any data.
SVM_SCALE = 4.0
_SHORTLIST_LIFE = 128  # labels, after which a large pool gets a new shortlist
_BLOCK = 1024  # labels
_FOLD_TOLERANCE = 1e-2
_PREDICTION_TOLERANCE = 1e-5


@dataclass(frozen=True, eq=False)
class _Svms:
    """One for a choice, or one for each tag."""

    each: tuple[SoftLabelSvm, ...]
    asked: Bools  # (n, SVMs) the labels that each has

    def keeping(self, kept: Bools, tolerance: float) -> "_Svms":
        pairs = zip(self.each, self.asked.T, strict=True)
        return _Svms(tuple(svm.keeping(kept[own], tolerance) for svm, own in pairs), self.asked[kept])

    @property
    def scorer(self) -> LinearScores:
        if len(self.each) == 1:
            return LinearScores.of(self.each[0].weights, SVM_SCALE)
        return LinearScores.of(
            np.array([svm.weights[1] - svm.weights[0] for svm in self.each]) / 2, SVM_SCALE
        )


class _Candidates:
    """The parts of the score that add up label by label, for a fixed set of candidates."""

    def __init__(self, pool: FeaturePool, turn: int, svms: _Svms) -> None:
        self.turn, self._pool = turn, pool
        self.rows = pool.sample(pool.shortlist_size, turn)
        self.points = SVM_SCALE * pool.points(self.rows)
        self._norms = squared_norms(self.points)
        # Of each label counted: its row and, for each SVM, its class and bin as one number, or -1.
        self._labels: Ints = np.empty((0, 1 + len(svms.each)), np.int64)
        self.reach = reach(self.points, self.points)  # over the candidates that are still unlabeled
        svm = svms.each[0]
        self.density = np.zeros((len(svms.each), len(self.rows), len(svm.weights), len(svm.thresholds) + 1))

    def count(self, rows: Ints, svms: _Svms) -> None:
        labels, bins = np.column_stack([rows, np.full(svms.asked.shape, -1)]), self.density.shape[3]
        for column, svm, own in zip(labels.T[1:], svms.each, svms.asked.T, strict=True):
            column[own] = svm.classes * bins + svm.levels
        shared = shared_prefix((self._labels, labels))
        for sign, changed in ((-1, self._labels[shared:]), (1, labels[shared:])):
            for part in (changed[start : start + _BLOCK] for start in range(0, len(changed), _BLOCK)):
                labeled = SVM_SCALE * self._pool.points(part[:, 0])
                if (listed := ~self._pool.lacking(part[:, 0], self.rows)).any():
                    self.reach -= sign * reach(self.points, labeled[listed])
                near = sign * nearness(labeled, self.points, self._norms)
                for density, column in zip(self.density, part.T[1:], strict=True):
                    for outcome in np.unique(column[column >= 0]).tolist():
                        density[:, outcome // bins, outcome % bins] += near[column == outcome].sum(axis=0)
        self._labels = labels


@dataclass(frozen=True, eq=False)
class EapcModel(StrategyModel):
    sampling_is_share = True
    usual_sharpness = 1.2

    svms: _Svms
    ranking: RankedCandidates
    candidates: Floats  # (c, d) the shortlist
    unlabeled: Bools  # (c,)
    checks: Bools  # (n,)

    @cached_property
    def _converged(self) -> _Svms:
        """Queries make do with a quick solution, which depends a little on where the solver started.

        Predictions must not, or they would change when the project is reopened.
        """
        return self.svms.keeping(np.ones(len(self.checks), bool), _PREDICTION_TOLERANCE)

    @cached_property
    def scorer(self) -> Scores:
        return self._converged.scorer

    def held_out_scores(self, which: Ints) -> Floats:
        return self._held_out[which]

    @cached_property
    def _held_out(self) -> Floats:
        """By folds, over which the checks are spread evenly."""
        count = len(self.checks)
        fold_count = 5 if count > 500 or self.pool.outcomes.are_tags else 20 if count <= 200 else 10
        folds = np.argsort(np.argsort(self.checks, kind="stable")) % fold_count
        scores = np.empty((count, self.pool.class_count))
        for fold in range(min(fold_count, count)):
            held = folds == fold
            scores[held] = self._converged.keeping(~held, _FOLD_TOLERANCE).scorer(
                self.gp.seen.points[held], None
            )
        return scores

    def earlier_scores(self, points: Floats, count: int) -> Floats:
        earlier = self._converged.keeping(np.arange(len(self.checks)) < count, _FOLD_TOLERANCE)
        return earlier.scorer(points, None)

    def sampling_weights(self, points: Floats) -> Floats:
        points = SVM_SCALE * points
        steps = (expected_step(svm, points, _density(svm, points)) for svm in self.svms.each)
        return sum(steps) * reach(points, self.candidates[self.unlabeled])

    def ratings(self, rows: Ints) -> Floats:
        scores = self.ranking.scores if len(self.checks) else self.ranking.scores[:0]
        return len(scores) * shares_of(scores)

    def workings(self, row: int) -> EapcWorkings | None:
        if not len(self.checks) or row not in self.ranking.rows:
            return None
        point = SVM_SCALE * self.pool.points(np.array([row]))
        chances = [
            shares_of(_density(svm, point)[0].ravel()).reshape(len(svm.weights), -1) for svm in self.svms.each
        ]
        likely = np.array([each[1] for each in chances]) if self.pool.outcomes.are_tags else chances[0]
        class_index, level = np.unravel_index(likely.argmax(), likely.shape)
        return EapcWorkings(
            likeliest=(int(class_index), int(level)),
            candidates=len(self.ranking.rows),
            over_the_mean=self.ratings(self.ranking.rows)[self.ranking.rows == row].item(),
        )

    def propose(self, turn: Turn) -> Choice | None:
        return self.ranking.best(turn, Reason.INFLUENTIAL) if len(self.checks) else None

    def guided(self, rescore: Rescore, training_set: TrainingSet) -> "EapcModel":
        """Each candidate's score is multiplied by the chance that its predicted class is wrong."""
        rows, outcomes = self.ranking.rows, self.pool.outcomes
        chances = outcomes.chances(self.usual_sharpness * rescore(rows, self.scores(self.pool.points(rows))))
        scores = self.ranking.scores * (1 - outcomes.confidence(chances))
        return replace(self, ranking=RankedCandidates.of(rows, scores))


def _density(svm: SoftLabelSvm, points: Floats) -> Floats:
    return density_weights(svm, points, svm.points[:, :-1], svm.classes, svm.levels)


class Eapc(Strategy):
    _svms: _Svms | None = None
    _shortlist: _Candidates | None = None

    def _train_svms(self, training_set: TrainingSet, points: Floats, progress: Progress) -> _Svms:
        """`points` are those of the labels."""
        settings, pool = self.settings, self.pool
        classes: np.ndarray
        if pool.outcomes.are_tags:
            count, classes, stated = 2, pool.given(training_set), training_set.distributions
            stated = np.where(classes == 1, stated, 1 - stated)
        else:
            count = pool.class_count
            classes = training_set.classes[:, None]
            stated = training_set.probabilities[:, None]
        untrained = SoftLabelSvm.untrained(pool.width, count, settings.bins, settings.b, settings.c)
        earlier = self._svms.each if self._svms else (untrained,) * stated.shape[1]
        points, asked, trained = np.c_[SVM_SCALE * points, np.ones(len(points))], ~np.isnan(stated), []
        for index, svm in enumerate(earlier):
            own = slice(None) if asked[:, index].all() else asked[:, index]
            levels = bin_of(stated[own, index], count, settings.bins)
            trained.append(svm.given(points[own], classes[own, index].astype(int), levels, progress))
        self._svms = _Svms(tuple(trained), asked)
        return self._svms

    def fit(self, training_set: TrainingSet, progress: Progress) -> StrategyModel:
        pool, gp = self.pool, self._fixed_gp(training_set, progress)
        svms = self._train_svms(training_set, gp.seen.points, progress)

        turn = len(training_set) // _SHORTLIST_LIFE if pool.size > pool.shortlist_size else 0
        if self._shortlist is None or self._shortlist.turn != turn:
            self._shortlist = _Candidates(pool, turn, svms)
        shortlist = self._shortlist
        shortlist.count(training_set.rows, svms)

        pairs = zip(svms.each, shortlist.density, strict=True)
        scores = (
            sum(expected_step(svm, shortlist.points, density) for svm, density in pairs) * shortlist.reach
        )
        unlabeled = pool.lacking(shortlist.rows, training_set.rows)
        ranking = RankedCandidates.of(shortlist.rows[unlabeled], np.maximum(scores[unlabeled], 0))
        return EapcModel(pool, gp, svms, ranking, shortlist.points, unlabeled, training_set.checks)
