"""Auto's score: how far a label would move the predictions that are now most likely to be wrong."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from workbench.core.arrays import Floats
from workbench.learning.models.gp import Posterior


def gaps_of(mean: Floats) -> Floats:
    """(m,) How far the top class is above the runner-up."""
    runner_up, top = np.partition(mean, -2, axis=1)[:, -2:].T
    return top - runner_up


@dataclass(frozen=True, eq=False)
class Assessed:
    """Some items, with what the GP makes of them."""

    inputs: Floats
    left: Floats  # the factors of Posterior.explained
    right: Floats
    variance: Floats
    gaps: Floats

    @classmethod
    def of(cls, gp: Posterior, inputs: Floats, cross: Floats) -> "Assessed":
        left, right = gp.explained(cross)
        return cls(inputs, left, right, gp.variance_from(inputs, left, right), gaps_of(cross @ gp.weights))

    def __getitem__(self, which: np.ndarray) -> "Assessed":
        parts = self.inputs, self.left, self.right, self.variance, self.gaps
        return Assessed(*(part[which] for part in parts))

    @property
    def chance_of_error(self) -> Floats:
        """FSAL's λ."""
        return ndtr(-self.gaps / (2 * np.sqrt(self.variance)))


def influence(gp: Posterior, noise: float, candidates: Assessed, torn: Assessed) -> Floats:
    """(c,) A label at x⁺ moves the prediction at xⱼ with variance cov(x⁺, xⱼ)² / (var(x⁺) + σ²)."""
    covariance = gp.kernel(candidates.inputs, torn.inputs) - candidates.left @ torn.right.T
    moved = covariance**2 / (candidates.variance + noise)[:, None]
    return moved @ (torn.chance_of_error / np.sqrt(torn.variance))
