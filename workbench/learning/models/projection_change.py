"""EAPC's expected approximate projection change, in its factorised form.

Every gradient in the paper is a scalar cₗ times x⁺, so Δ(x⁺) = E[Σₗ|cₗ|] · Σⱼ|x⁺·xⱼ|.
The first factor is `expected_step`, the second `reach`.
"""

import numpy as np

from workbench.core.arrays import Floats, Ints
from workbench.learning.geometry import in_chunks, squared_distances
from workbench.learning.models.svm import SoftLabelSvm

_NEAREST = 1e-3  # a duplicate of a labeled item counts as this far from it


def reach(candidates: Floats, unlabeled: Floats) -> Floats:
    """(c,) Σⱼ|x⁺·xⱼ|, which does not depend on the model."""
    return in_chunks(lambda part: np.abs(part @ unlabeled.T).sum(axis=1), candidates, 256)


def density_weights(
    candidates: Floats, labeled: Floats, classes: Ints, levels: Ints, class_count: int, bins: int
) -> Floats:
    """(c, k, m) Σ 1/distance over the labels of each class and bin. Not normalised, so that they add up."""
    outcomes, outcome_of = np.unique(classes * bins + levels, return_inverse=True)
    members = np.eye(len(outcomes))[outcome_of]

    def summed(part: Floats) -> Floats:
        return (1 / np.sqrt(np.maximum(squared_distances(part, labeled), _NEAREST**2))) @ members

    weights = np.zeros((len(candidates), class_count * bins))
    weights[:, outcomes] = in_chunks(summed, candidates)
    return weights.reshape(len(candidates), class_count, bins)


def expected_step(svm: SoftLabelSvm, candidates: Floats, density: Floats) -> Floats:
    """(c,) E[Σₗ|cₗ|] over the class and bin that each candidate might be given."""
    projections = svm.projections(candidates)
    class_count, bins = density.shape[1:]
    sides = svm.sides(np.arange(bins))
    # Laid out by class, so that the comparisons run along the long axis.
    by_class = np.ascontiguousarray(projections.T)
    total = np.zeros(len(candidates))
    for label in range(class_count):
        own = by_class[label]
        rivals = svm.b * ((by_class > own - 1).sum(axis=0) - 1)
        offsets = own - svm.thresholds[:, None]
        # (m, c) Σⱼ zⱼ over the thresholds whose margin the candidate would violate.
        ordinal = (sides > 0) @ (offsets < 1).astype(float) - (sides < 0) @ (offsets > -1).astype(float)
        total += np.einsum("mc,cm->c", rivals + np.abs(rivals + svm.c * ordinal), density[:, label])
    return total / np.maximum(density.sum(axis=(1, 2)), 1e-300)
