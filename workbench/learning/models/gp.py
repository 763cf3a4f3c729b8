"""Gaussian process regression with several outputs that share one kernel, updated label by label.

Both forms keep inverse factors, so that predicting needs only matrix products. Those release the GIL,
which SciPy's triangular solves do not.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.progress import Progress, no_progress
from workbench.learning.geometry import in_chunks, shared_prefix
from workbench.learning.models.kernels import AnyKernel

EXACT_LIMIT = 1024  # labels; beyond it they are projected on the first this many
_BLOCK = 256
_TASK = "Updating the model"


@dataclass(frozen=True, eq=False)
class Observations:
    points: Floats  # (n, d)
    targets: Floats  # (n, k), less the prior mean
    noise: Floats  # (n,) variances

    def __len__(self) -> int:
        return len(self.noise)

    def __getitem__(self, which: slice) -> "Observations":
        return Observations(self.points[which], self.targets[which], self.noise[which])

    def shared_with(self, other: "Observations") -> int:
        return shared_prefix(
            (self.points, other.points), (self.targets, other.targets), (self.noise, other.noise)
        )


@dataclass(frozen=True, eq=False)
class Posterior(ABC):
    """A zero-mean GP given its observations. Immutable."""

    kernel: AnyKernel
    seen: Observations
    weights: Floats  # (b, k) the mean is kernel(x, basis) @ weights
    whitener: Floats  # (b, b) the inverse of a Cholesky factor on the basis

    @staticmethod
    def prior(kernel: AnyKernel, width: int, outputs: int) -> "Posterior":
        nothing = Observations(np.empty((0, width)), np.empty((0, outputs)), np.empty(0))
        return _Exact(kernel, nothing, nothing.targets, np.empty((0, 0)))

    def given(self, seen: Observations, progress: Progress = no_progress) -> "Posterior":
        """The same prior given `seen`, reusing the work done for the observations that both start with."""
        shared = self.seen.shared_with(seen)
        if len(seen) <= EXACT_LIMIT:
            known = self.whitener[:shared, :shared] if isinstance(self, _Exact) else np.empty((0, 0))
            whitener = _grown(known, self.kernel, seen.points, seen.noise, progress)
            return _Exact(self.kernel, seen, whitener.T @ (whitener @ seen.targets), whitener)
        if isinstance(self, _Sparse) and shared >= EXACT_LIMIT:
            return self.moved_to(seen, shared, progress)
        return _Sparse.on(self.kernel, seen, progress).moved_to(seen, 0, progress)

    @property
    def basis(self) -> Floats:
        return self.seen.points[: len(self.weights)]

    def mean(self, points: Floats) -> Floats:
        """(m, k) Equation 3.1, less the prior mean."""
        return self.kernel(points, self.basis) @ self.weights

    def variance(self, points: Floats) -> Floats:
        """(m,) Equation 3.2."""
        return self.variance_from(points, *self.explained(self.kernel(points, self.basis)))

    def variance_from(self, points: Floats, left: Floats, right: Floats) -> Floats:
        """The same, for a caller that already has `explained` for these points."""
        return np.maximum(self.kernel.diagonal(points) - np.einsum("ij,ij->i", left, right), 1e-12)

    @abstractmethod
    def explained(self, cross: Floats) -> tuple[Floats, Floats]:
        """From kernel(points, basis), two (m, b) factors: the covariance is the prior's - left @ right.T."""

    @abstractmethod
    def held_out(self) -> tuple[Floats, Floats]:
        """(n, k) and (n,): the mean and variance at each observation when it alone is left out."""


class _Exact(Posterior):
    """The whitener belongs to K + diag(noise)."""

    def explained(self, cross: Floats) -> tuple[Floats, Floats]:
        whitened = cross @ self.whitener.T
        return whitened, whitened

    def held_out(self) -> tuple[Floats, Floats]:
        precision = np.einsum("ij,ij->j", self.whitener, self.whitener)
        mean = self.seen.targets - self.weights / precision[:, None]
        return mean, np.maximum(1 / precision - self.seen.noise, 1e-12)


@dataclass(frozen=True, eq=False)
class _Sparse(Posterior):
    """The FITC approximation: linear regression on the whitened kernel at fixed inducing points.

    What those cannot express of an observation counts as noise. The whitener belongs to K alone.
    """

    spread: Floats  # (b, b) the covariance of the regression's coefficients
    pull: Floats  # (b, k) the sum of whitened · target / noise

    @classmethod
    def on(cls, kernel: AnyKernel, seen: Observations, progress: Progress) -> "_Sparse":
        """Inducing points at the first observations, none of which is counted yet."""
        basis = seen.points[:EXACT_LIMIT]
        whitener = _grown(np.empty((0, 0)), kernel, basis, 1e-6 * kernel.diagonal(basis), progress)
        zeros = np.zeros((len(basis), seen.targets.shape[1]))
        return cls(kernel, seen, zeros, whitener, np.eye(len(basis)), zeros)

    def moved_to(self, seen: Observations, shared: int, progress: Progress) -> "_Sparse":
        """Take out what follows the `shared` observations, then put in the rest of `seen` (Woodbury)."""
        spread, pull = self.spread, self.pull
        for sign, part in ((-1, self.seen[shared:] if shared else seen[:0]), (1, seen[shared:])):
            for start in range(0, len(part), _BLOCK):
                progress(_TASK, start, len(part))
                block = part[start : start + _BLOCK]
                whitened = self._whitened(block.points)
                noise = sign * (block.noise + self._unexpressed(block.points, whitened))
                gain = whitened @ spread
                spread = spread - np.dot(gain.T, np.linalg.solve(np.diag(noise) + gain @ whitened.T, gain))
                pull = pull + whitened.T @ (block.targets / noise[:, None])
        return _Sparse(self.kernel, seen, self.whitener.T @ (spread @ pull), self.whitener, spread, pull)

    def _unexpressed(self, points: Floats, whitened: Floats) -> Floats:
        return np.maximum(self.kernel.diagonal(points) - np.einsum("ij,ij->i", whitened, whitened), 0)

    def _whitened(self, points: Floats) -> Floats:
        return self.kernel(points, self.basis) @ self.whitener.T

    def explained(self, cross: Floats) -> tuple[Floats, Floats]:
        whitened = cross @ self.whitener.T
        return whitened, whitened - whitened @ self.spread

    def held_out(self) -> tuple[Floats, Floats]:
        def variances(points: Floats) -> Floats:
            whitened = self._whitened(points)
            expressed = np.einsum("ij,ij->i", whitened @ self.spread, whitened)
            return np.column_stack([expressed, self._unexpressed(points, whitened)])

        expressed, unexpressed = in_chunks(variances, self.seen.points).T
        kept = np.maximum(1 - expressed / (self.seen.noise + unexpressed), 1e-9)
        residuals = self.seen.targets - in_chunks(self.mean, self.seen.points)
        return self.seen.targets - residuals / kept[:, None], expressed / kept + unexpressed


def _grown(known: Floats, kernel: AnyKernel, points: Floats, noise: Floats, progress: Progress) -> Floats:
    """The inverse Cholesky factor of K + diag(noise), from that of its leading block. O(n²) a new row."""
    count = len(points)
    whitener = np.zeros((count, count))
    whitener[: len(known), : len(known)] = known
    for start in range(len(known), count, _BLOCK):
        progress(_TASK, start, count)
        new, old = slice(start, start + _BLOCK), whitener[:start, :start]
        cross = kernel(points[new], points[:start]) @ old.T
        remainder = kernel(points[new], points[new]) + np.diag(noise[new]) - cross @ cross.T
        whitener[new, new] = corner = np.tril(np.linalg.inv(np.linalg.cholesky(remainder)))
        whitener[new, :start] = -corner @ (cross @ old)
    return whitener
