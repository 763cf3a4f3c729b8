"""Auto's score: how far a label would move the predictions that are now most likely to be wrong."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from workbench.core.arrays import Floats
from workbench.learning.models.gp import Posterior


def gaps_of(mean: Floats) -> Floats:
    """(m,) How far the top class is above the runner-up."""
    top, runner_up = np.full((2, len(mean)), -np.inf)
    for column in mean.T:  # several times quicker than partitioning each row
        runner_up = np.maximum(runner_up, np.minimum(top, column))
        top = np.maximum(top, column)
    return top - runner_up


@dataclass(frozen=True, eq=False)
class Assessed:
    """Some items, with what the GP makes of them."""

    inputs: Floats
    whitened: Floats
    explained: Floats
    variance: Floats
    gaps: Floats

    @classmethod
    def of(cls, gp: Posterior, inputs: Floats, whitened: Floats) -> "Assessed":
        explained = gp.explained(whitened)
        variance = gp.variance_from(inputs, whitened, explained)
        return cls(inputs, whitened, explained, variance, gaps_of(whitened @ gp.coefficients))

    @property
    def chance_of_error(self) -> Floats:
        """FSAL's λ."""
        return ndtr(-self.gaps / (2 * np.sqrt(self.variance)))


def influence(gp: Posterior, noise: float, candidates: Assessed, torn: Assessed) -> Floats:
    """(c,) A label at x⁺ moves the prediction at xⱼ with variance cov(x⁺, xⱼ)² / (var(x⁺) + σ²)."""
    covariance = gp.kernel(candidates.inputs, torn.inputs) - candidates.whitened @ torn.explained.T
    moved = covariance**2 / (candidates.variance + noise)[:, None]
    return moved @ (torn.chance_of_error / np.sqrt(torn.variance))
