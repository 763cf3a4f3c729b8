"""The soft-label multi-class SVM, problem (1) of Xue and Hauskrecht, and its expected projection change.

As in LIBLINEAR, the biases and thresholds are regularised with the weights. With c = 0 it is the plain
Weston-Watkins SVM.

Every gradient in the paper is a scalar cₗ times x⁺, so Δ(x⁺) = E[Σₗ|cₗ|] · Σⱼ|x⁺·xⱼ|.
The first factor is `expected_step`, the second `reach`.
"""

from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Bools, Floats, Ints
from workbench.core.progress import Progress, no_progress
from workbench.learning.geometry import in_chunks, shared_prefix, squared_distances

TOLERANCE = 1e-3  # the duality gap, as a share of the objective
_SWEEPS = 16  # between two looks at the gap
_MAX_ROUNDS = 2500
_NEAREST = 1e-3  # a duplicate of a labeled item counts as this far from it


def bin_of(probabilities: Floats, class_count: int, bins: int) -> Ints:
    """Which of `bins` equal parts of [1/k, 1] each probability falls in."""
    position = (probabilities - 1 / class_count) / (1 - 1 / class_count)
    return np.clip(np.floor(position * bins + 1e-9).astype(np.int64), 0, bins - 1)


@dataclass(frozen=True, eq=False)
class SoftLabelSvm:
    """A solved problem. Immutable: `given` returns a new one, started from this one's solution."""

    b: float  # the cost of a class constraint
    c: float  # the cost of an ordinal constraint
    points: Floats  # (n, d + 1); the last column is 1, for the bias
    classes: Ints  # (n,)
    levels: Ints  # (n,) the bin of each probability
    duals: Floats  # (n, k + m - 1)
    weights: Floats  # (k, d + 1)
    thresholds: Floats  # (m - 1,)

    @classmethod
    def untrained(cls, width: int, class_count: int, bins: int, b: float, c: float) -> "SoftLabelSvm":
        none = np.empty(0, np.int64)
        duals = np.empty((0, class_count + bins - 1))
        weights, thresholds = np.zeros((class_count, width + 1)), np.zeros(bins - 1)
        return cls(float(b), float(c), np.empty((0, width + 1)), none, none, duals, weights, thresholds)

    def given(
        self,
        points: Floats,
        classes: Ints,
        levels: Ints,
        progress: Progress = no_progress,
        tolerance: float = TOLERANCE,
    ) -> "SoftLabelSvm":
        if points.shape[1] < self.weights.shape[1]:  # several problems may share one array that has the ones
            points = np.column_stack([points, np.ones(len(points))])
        classes, levels = np.array(classes, np.int64), np.array(levels, np.int64)
        shared = shared_prefix((self.points, points), (self.classes, classes), (self.levels, levels))
        duals = np.zeros((len(points), self.duals.shape[1]))
        duals[:shared] = self.duals[:shared]
        return self._solved(points, classes, levels, duals, progress, tolerance)

    def keeping(self, kept: Bools, tolerance: float = TOLERANCE) -> "SoftLabelSvm":
        """The solution for some of the same labels."""
        parts = self.points[kept], self.classes[kept], self.levels[kept], self.duals[kept]
        return self._solved(*parts, no_progress, tolerance)

    def projections(self, points: Floats) -> Floats:
        """(m, k) The class with the highest is the prediction."""
        weights = self.weights.astype(points.dtype, copy=False)
        return points @ weights[:, :-1].T + weights[:, -1]

    def objective(self) -> float:
        """G in problem (1)."""
        projections = self.points @ self.weights.T
        own = projections[np.arange(len(projections)), self.classes][:, None]
        # Each item's own class adds exactly 1 to this sum.
        class_slack = np.maximum(1 - own + projections, 0).sum() - len(projections)
        ordinal_slack = np.maximum(1 - self.sides(self.levels) * (own - self.thresholds), 0).sum()
        return float(self._penalty() + self.b * class_slack + self.c * ordinal_slack)

    def sides(self, levels: Ints) -> Floats:
        """(len(levels), m - 1) z in problem (1): 1 where the bin lies above the threshold, else -1."""
        return np.where(levels[:, None] > np.arange(len(self.thresholds)), 1.0, -1.0)

    def _penalty(self) -> float:
        return float(np.square(self.weights).sum() + np.square(self.thresholds).sum()) / 2

    def _solved(
        self, points: Floats, classes: Ints, levels: Ints, duals: Floats, progress: Progress, tolerance: float
    ) -> "SoftLabelSvm":
        class_count = len(self.weights)
        ordinal = duals[:, class_count:] * self.sides(levels)
        pulls = -duals[:, :class_count]
        pulls[np.arange(len(points)), classes] = ordinal.sum(axis=1) - pulls.sum(axis=1)
        weights, thresholds = pulls.T @ points, -ordinal.sum(axis=0)
        svm = SoftLabelSvm(self.b, self.c, points, classes, levels, duals, weights, thresholds)
        if not len(points):
            return svm

        from workbench.learning.models.svm_loops import descend

        norms = np.einsum("ij,ij->i", points, points)
        for round_ in range(_MAX_ROUNDS):
            objective = svm.objective()
            if objective - (duals.sum() - svm._penalty()) <= tolerance * objective:
                break
            progress("Updating the model", 0, 0)
            descend(
                points, norms, classes, levels, self.b, self.c, duals, weights, thresholds, _SWEEPS, round_
            )
        return svm


def reach(candidates: Floats, unlabeled: Floats) -> Floats:
    """(c,) Σⱼ|x⁺·xⱼ|, which does not depend on the model."""
    return in_chunks(lambda part: np.abs(part @ unlabeled.T).sum(axis=1), candidates, 256)


def nearness(labeled: Floats, candidates: Floats, norms: Floats | None = None) -> Floats:
    """(n, c) 1/distance. `norms` are the candidates', squared."""
    return 1 / np.sqrt(np.maximum(squared_distances(labeled, candidates, norms), _NEAREST**2))


def density_weights(
    svm: SoftLabelSvm, candidates: Floats, labeled: Floats, classes: Ints, levels: Ints
) -> Floats:
    """(c, k, m) Σ 1/distance over the labels of each class and bin. Not normalised, so that they add up."""
    class_count, bins = len(svm.weights), len(svm.thresholds) + 1
    outcomes, outcome_of = np.unique(classes * bins + levels, return_inverse=True)
    members = np.eye(len(outcomes))[outcome_of]
    weights = np.zeros((len(candidates), class_count * bins))
    weights[:, outcomes] = in_chunks(lambda part: nearness(labeled, part).T @ members, candidates)
    return weights.reshape(len(candidates), class_count, bins)


def approximate_change(svm: SoftLabelSvm, candidates: Floats, unlabeled: Floats) -> Floats:
    """(c,) Δ(x⁺), from scratch."""
    density = density_weights(svm, candidates, svm.points[:, :-1], svm.classes, svm.levels)
    return expected_step(svm, candidates, density) * reach(candidates, unlabeled)


def expected_step(svm: SoftLabelSvm, candidates: Floats, density: Floats) -> Floats:
    """(c,) E[Σₗ|cₗ|] over the class and bin that each candidate might be given."""
    from workbench.learning.models.svm_loops import weighted_steps

    return weighted_steps(svm.projections(candidates), svm.thresholds, svm.b, svm.c, density)
