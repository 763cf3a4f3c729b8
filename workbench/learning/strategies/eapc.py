"""EAPC: Xue and Hauskrecht, "Active Learning of Multi-Class Classifiers with Auxiliary Probabilistic
Information". The soft-label SVM predicts; a GP runs beside it for the variance."""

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
from workbench.learning.models.calibration import softmax
from workbench.learning.models.svm import (
    SoftLabelSvm,
    approximate_change,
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
_FOLD_TOLERANCE = 1e-2
_PREDICTION_TOLERANCE = 1e-5


class _Candidates:
    """The parts of the score that add up label by label, for a fixed set of candidates."""

    def __init__(self, pool: FeaturePool, turn: int, bins: int) -> None:
        self.turn, self._pool = turn, pool
        self.rows = pool.sample(pool.shortlist_size, turn)
        self.points = SVM_SCALE * pool.points(self.rows)
        self._norms = squared_norms(self.points)
        self._labels: Ints = np.empty((0, 3), np.int64)  # the row, class and bin of each label counted
        self.reach = reach(self.points, self.points)  # over the candidates that are still unlabeled
        self.density = np.zeros((len(self.rows), pool.class_count, bins))

    def count(self, rows: Ints, svm: SoftLabelSvm) -> None:
        labels = np.column_stack([rows, svm.classes, svm.levels])
        shared = shared_prefix((self._labels, labels))
        for sign, part in ((-1, self._labels[shared:]), (1, labels[shared:])):
            if not len(part):
                continue
            rows, classes, levels = part.T
            labeled = SVM_SCALE * self._pool.points(rows)
            if (listed := ~self._pool.lacking(rows, self.rows)).any():
                self.reach -= sign * reach(self.points, labeled[listed])
            if len(part) == 1:
                self.density[:, classes[0], levels[0]] += (
                    sign * nearness(labeled, self.points, self._norms)[0]
                )
            else:
                self.density += sign * density_weights(svm, self.points, labeled, classes, levels)
        self._labels = labels


@dataclass(frozen=True, eq=False)
class EapcModel(StrategyModel):
    sampling_is_share = True
    usual_sharpness = 1.2

    svm: SoftLabelSvm
    ranking: RankedCandidates
    candidates: Floats  # (c, d) the shortlist
    unlabeled: Bools  # (c,)
    checks: Bools  # (n,)

    @cached_property
    def _converged(self) -> SoftLabelSvm:
        """Queries make do with a quick solution, which depends a little on where the solver started.

        Predictions must not, or they would change when the project is reopened.
        """
        return self.svm.keeping(np.ones(len(self.checks), bool), _PREDICTION_TOLERANCE)

    @cached_property
    def scorer(self) -> Scores:
        return LinearScores.of(self._converged.weights, SVM_SCALE)

    def held_out_scores(self) -> Floats:
        """By folds, over which the checks are spread evenly."""
        count = len(self.checks)
        fold_count = 20 if count <= 200 else 10 if count <= 500 else 5
        folds = np.argsort(np.argsort(self.checks, kind="stable")) % fold_count
        scores = np.empty((count, self.pool.class_count))
        for fold in range(min(fold_count, count)):
            held = folds == fold
            others = self._converged.keeping(~held, _FOLD_TOLERANCE)
            scores[held] = others.projections(self.svm.points[held, :-1])
        return scores

    def earlier_scores(self, points: Floats, count: int) -> Floats:
        earlier = self._converged.keeping(np.arange(len(self.checks)) < count, _FOLD_TOLERANCE)
        return earlier.projections(SVM_SCALE * points)

    def sampling_weights(self, points: Floats) -> Floats:
        return approximate_change(self.svm, SVM_SCALE * points, self.candidates[self.unlabeled])

    def ratings(self, rows: Ints) -> Floats:
        scores = self.ranking.scores if len(self.checks) else self.ranking.scores[:0]
        return len(scores) * shares_of(scores)

    def workings(self, row: int) -> EapcWorkings | None:
        if not len(self.checks) or row not in self.ranking.rows:
            return None
        svm, point = self.svm, SVM_SCALE * self.pool.points(np.array([row]))
        density = density_weights(svm, point, svm.points[:, :-1], svm.classes, svm.levels)
        class_index, level = np.unravel_index(density[0].argmax(), density[0].shape)
        return EapcWorkings(
            likeliest=(int(class_index), int(level)),
            likeliest_chance=float(density.max() / density.sum()),
            candidates=len(self.ranking.rows),
            over_the_mean=self.ratings(self.ranking.rows)[self.ranking.rows == row].item(),
        )

    def propose(self, turn: Turn) -> Choice | None:
        return self.ranking.best(turn, Reason.INFLUENTIAL) if len(self.checks) else None

    def guided(self, rescore: Rescore, training_set: TrainingSet) -> "EapcModel":
        """Each candidate's score is multiplied by the chance that its predicted class is wrong."""
        rows = self.ranking.rows
        chances = softmax(self.usual_sharpness * rescore(rows, self.scores(self.pool.points(rows))))
        return replace(
            self, ranking=RankedCandidates.of(rows, self.ranking.scores * (1 - chances.max(axis=1)))
        )


class Eapc(Strategy):
    _svm: SoftLabelSvm | None = None
    _shortlist: _Candidates | None = None

    def _train_svm(self, training_set: TrainingSet, points: Floats, progress: Progress) -> SoftLabelSvm:
        """`points` are those of the labels."""
        settings, class_count = self.settings, self.pool.class_count
        earlier = self._svm or SoftLabelSvm.untrained(
            self.pool.width, class_count, settings.bins, settings.b, settings.c
        )
        levels = bin_of(training_set.probabilities, class_count, settings.bins)
        self._svm = earlier.given(SVM_SCALE * points, training_set.classes, levels, progress)
        return self._svm

    def fit(self, training_set: TrainingSet, progress: Progress) -> StrategyModel:
        pool, gp = self.pool, self._fixed_gp(training_set, progress)
        svm = self._train_svm(training_set, gp.seen.points, progress)

        turn = len(training_set) // _SHORTLIST_LIFE if pool.size > pool.shortlist_size else 0
        if self._shortlist is None or self._shortlist.turn != turn:
            self._shortlist = _Candidates(pool, turn, self.settings.bins)
        shortlist = self._shortlist
        shortlist.count(training_set.rows, svm)

        scores = expected_step(svm, shortlist.points, shortlist.density) * shortlist.reach
        unlabeled = pool.lacking(shortlist.rows, training_set.rows)
        ranking = RankedCandidates.of(shortlist.rows[unlabeled], np.maximum(scores[unlabeled], 0))
        return EapcModel(pool, gp, svm, ranking, shortlist.points, unlabeled, training_set.checks)
