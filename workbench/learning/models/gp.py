"""Gaussian process regression with several outputs that share one kernel, updated label by label.

It keeps inverse Cholesky factors, which grow by a row a label. With inverses, predicting needs only matrix
products. Those release the GIL, which SciPy's triangular solves do not.
"""

import threading
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from workbench.core.arrays import Bools, Floats, Ints
from workbench.core.progress import Progress, no_progress
from workbench.learning.geometry import in_chunks, mapping, shared_prefix
from workbench.learning.models.kernels import AnyKernel, KernelValues

BLOCK = 256  # rows between two chances to cancel
_SPARE_ROWS = 64
EXACT_LIMIT = 1024  # labels; beyond it they are projected on the first this many
MANY = 8192  # labels, beyond which a pass over them all is shared among the cores


def inverse_factor(matrix: Floats) -> Floats:
    """W, lower triangular, such that W.T @ W is the inverse of the positive definite `matrix`."""
    return _inverted(np.linalg.cholesky(matrix))


def _inverted(lower: Floats) -> Floats:
    if len(lower) <= 48:
        return np.tril(np.linalg.inv(lower))
    half, inverse = len(lower) // 2, np.zeros_like(lower)
    inverse[:half, :half] = first = _inverted(lower[:half, :half])
    inverse[half:, half:] = second = _inverted(lower[half:, half:])
    inverse[half:, :half] = -second @ (lower[half:, :half] @ first)
    return inverse


def _times_triangle(values: Floats, lower: Floats) -> Floats:
    """`values @ lower.T`, without most of the zeros."""
    product = np.empty_like(values)
    for start in range(0, len(lower), BLOCK):
        stop = start + BLOCK
        np.matmul(values[:, :stop], lower[start:stop, :stop].T, out=product[:, start:stop])
    return product


@dataclass(eq=False)
class _Room:
    """Storage with spare rows. A row is written once, so every factor that shares it stays as it was."""

    values: Floats
    taken: int
    lock: threading.Lock = field(default_factory=threading.Lock)

    def claim(self, start: int, stop: int) -> bool:
        with self.lock:
            free = self.taken == start and stop <= len(self.values)
            if free:
                self.taken = stop
            return free


@dataclass(frozen=True, eq=False)
class Factor:
    """The inverse factor of K + diag(noise). Immutable."""

    size: int = 0
    _room: _Room = field(default_factory=lambda: _Room(np.empty((0, 0)), 0))

    @property
    def matrix(self) -> Floats:
        return self._room.values[: self.size, : self.size]

    def grown(
        self, kept: int, kernel: AnyKernel, points: Floats, noise: Floats, progress: Progress
    ) -> "Factor":
        """The factor for `points`, of which the first `kept` are this one's. O(n²) a new row."""
        count, room = len(points), self._room
        if count > kept and not room.claim(kept, count):
            room = _Room(np.zeros((count + _SPARE_ROWS,) * 2), count)
            room.values[:kept, :kept] = self.matrix[:kept, :kept]
        for start in range(kept, count, BLOCK):
            progress("Updating the model", start, count)
            new, old = slice(start, min(start + BLOCK, count)), room.values[:start, :start]
            covariance = kernel(points[new], points[: new.stop])
            cross = covariance[:, :start] @ old.T
            corner = inverse_factor(covariance[:, start:] + np.diag(noise[new]) - cross @ cross.T)
            room.values[new, new] = corner
            room.values[new, :start] = -corner @ (cross @ old)
        return Factor(count, room)


@dataclass(frozen=True, eq=False)
class Observations:
    points: Floats  # (n, d)
    targets: Floats  # (n, k), less the prior mean; NaN where an output was not observed
    noise: Floats  # (n,) variances; past the exact GP, infinite for one that is to be passed over

    def __len__(self) -> int:
        return len(self.noise)

    def __getitem__(self, which: slice | Bools | Ints) -> "Observations":
        return Observations(self.points[which], self.targets[which], self.noise[which])

    def in_blocks(self, size: int, progress: Progress) -> Iterator["Observations"]:
        """Those that have any weight."""
        places = np.flatnonzero(np.isfinite(self.noise))
        for start in range(0, len(places), size):
            progress("Updating the model", start, len(places))
            yield self[places[start : start + size]]

    def shared_with(self, other: "Observations") -> int:
        """Whatever their targets."""
        return shared_prefix((self.points, other.points), (self.noise, other.noise))


@dataclass(frozen=True, eq=False)
class Posterior(ABC):
    """A zero-mean GP given its observations. Immutable."""

    kernel: AnyKernel
    seen: Observations
    factor: Factor  # on the basis
    coefficients: Floats  # (b, k) the mean is whitened(x) @ coefficients
    # For outputs that lack some observations: the rows that they have, and their GP on those alone.
    _parts: dict[tuple[int, ...], tuple[Bools, "Posterior"]] = field(default_factory=dict, kw_only=True)

    @staticmethod
    def prior(kernel: AnyKernel, width: int, outputs: int) -> "Posterior":
        nothing = Observations(np.empty((0, width)), np.empty((0, outputs)), np.empty(0))
        return _Exact(kernel, nothing, Factor(), nothing.targets)

    def given(self, seen: Observations, progress: Progress = no_progress) -> "Posterior":
        """The same prior given `seen`, reusing the work done for the observations that both start with."""
        if np.isnan(seen.targets).any():
            return self._given_some(seen, progress)
        alike = self.seen.shared_with(seen)
        shared = shared_prefix((self.seen.targets[:alike], seen.targets))
        if len(seen) <= EXACT_LIMIT:
            alike, kept = (alike, shared) if isinstance(self, _Exact) else (0, 0)
            factor = self.factor.grown(alike, self.kernel, seen.points, seen.noise, progress)
            coefficients = np.concatenate([self.coefficients[:kept], factor.matrix[kept:] @ seen.targets])
            return _Exact(self.kernel, seen, factor, coefficients)
        if isinstance(self, _Sparse) and shared >= EXACT_LIMIT:
            return self.moved_to(seen, shared, progress)
        return _Sparse.on(self.kernel, seen, progress)

    def _given_some(self, seen: Observations, progress: Progress) -> "Posterior":
        """A missing target takes the mean that the others give it. It then has no weight."""
        patterns, kinds = np.unique(~np.isnan(seen.targets.T), axis=0, return_inverse=True)
        filled, parts = seen.targets.copy(), {}
        for kind in np.flatnonzero(~patterns.all(axis=1)).tolist():
            rows, outputs = patterns[kind], tuple(np.flatnonzero(kinds == kind).tolist())
            prior = self.prior(self.kernel, seen.points.shape[1], len(outputs))
            own = replace(seen, targets=seen.targets[:, outputs])[rows]
            parts[outputs] = rows, (gp := self._parts.get(outputs, (rows, prior))[1].given(own, progress))
            filled[np.ix_(~rows, outputs)] = in_chunks(gp.mean, seen.points[~rows])
        return replace(self.given(replace(seen, targets=filled), progress), _parts=parts)

    def shared_with(self, other: "Posterior") -> int:
        """How many leading columns of `whitened` are the same for both."""
        if self.kernel is not other.kernel or type(self) is not type(other):
            return 0
        return self.seen[: self.factor.size].shared_with(other.seen)

    @property
    def basis(self) -> Floats:
        return self.seen.points[: self.factor.size]

    @cached_property
    def weights(self) -> Floats:
        """(b, k) The mean is kernel(x, basis) @ weights."""
        return self.factor.matrix.T @ self.coefficients

    @cached_property
    def _with_basis(self) -> KernelValues:
        return self.kernel.against(self.basis)

    def mean(self, points: Floats) -> Floats:
        """(m, k) Equation 3.1, less the prior mean."""
        return self._with_basis(points) @ self.weights

    def variance(self, points: Floats) -> Floats:
        """(m,) Equation 3.2."""
        whitened = self.whitened(points)
        return self.variance_from(points, whitened, self.explained(whitened))

    def variance_from(self, points: Floats, whitened: Floats, explained: Floats) -> Floats:
        return np.maximum(self.kernel.diagonal(points) - np.einsum("ij,ij->i", whitened, explained), 1e-12)

    def whitened(self, points: Floats) -> Floats:
        """(m, b) The kernel values with the basis, decorrelated."""
        return _times_triangle(self._with_basis(points), self.factor.matrix)

    @abstractmethod
    def explained(self, whitened: Floats) -> Floats:
        """(m, b) The covariance of two points is the prior's less whitened(x) · explained(whitened(y))."""

    def held_out(self, which: Ints) -> Floats:
        """(m, k) The mean at each of these observations when it alone is left out."""
        mean = self._held_out(which)
        for outputs, (rows, gp) in self._parts.items():
            own = np.flatnonzero(rows[which])
            mean[np.ix_(own, np.array(outputs))] = gp.held_out(np.cumsum(rows)[which[own]] - 1)
        return mean

    @abstractmethod
    def _held_out(self, which: Ints) -> Floats: ...


class _Exact(Posterior):
    """The factor belongs to K + diag(noise)."""

    def explained(self, whitened: Floats) -> Floats:
        return whitened

    def _held_out(self, which: Ints) -> Floats:
        return self.seen.targets[which] - self.weights[which] / self._precisions[which, None]

    @cached_property
    def _precisions(self) -> Floats:
        return np.einsum("ij,ij->j", self.factor.matrix, self.factor.matrix)


@dataclass(frozen=True, eq=False)
class _Sparse(Posterior):
    """The FITC approximation: linear regression on the whitened kernel at fixed inducing points.

    What those cannot express of an observation counts as noise. The factor belongs to K alone.
    """

    spread: Floats  # (b, b) the covariance of the regression's coefficients
    pull: Floats  # (b, k) the sum of whitened · target / noise

    @classmethod
    def on(cls, kernel: AnyKernel, seen: Observations, progress: Progress) -> "_Sparse":
        """With inducing points at the first observations."""
        basis = seen.points[:EXACT_LIMIT]
        factor = Factor().grown(0, kernel, basis, 1e-6 * kernel.diagonal(basis), progress)
        precision, pull = np.eye(len(basis)), np.zeros((len(basis), seen.targets.shape[1]))
        prior = cls(kernel, seen, factor, pull, precision, pull)

        def sums(block: Observations) -> tuple[Floats, Floats]:
            whitened = prior.whitened(block.points)
            deviations = np.sqrt(block.noise + prior._unexpressed(block.points, whitened))[:, None]
            whitened /= deviations
            return whitened.T @ whitened, whitened.T @ (block.targets / deviations)

        with mapping(len(seen) > MANY) as each:
            for own_precision, own_pull in each(sums, seen.in_blocks(EXACT_LIMIT, progress)):
                precision += own_precision
                pull += own_pull
        root = inverse_factor(precision)
        return cls(kernel, seen, factor, root.T @ (root @ pull), root.T @ root, pull)

    def moved_to(self, seen: Observations, shared: int, progress: Progress) -> "_Sparse":
        """Take out what follows the `shared` observations, then put in the rest of `seen` (Woodbury)."""
        spread, pull = self.spread, self.pull
        for sign, part in ((-1, self.seen[shared:]), (1, seen[shared:])):
            for block in part.in_blocks(BLOCK, progress):
                whitened = self.whitened(block.points)
                noise = sign * (block.noise + self._unexpressed(block.points, whitened))
                gain = whitened @ spread
                # Not numpy.dot, which holds the GIL while it clears its large result.
                change = gain.T @ np.linalg.solve(np.diag(noise) + gain @ whitened.T, gain)
                spread = np.subtract(spread, change, out=change)
                pull = pull + whitened.T @ (block.targets / noise[:, None])
        return _Sparse(self.kernel, seen, self.factor, spread @ pull, spread, pull)

    def _unexpressed(self, points: Floats, whitened: Floats) -> Floats:
        return np.maximum(self.kernel.diagonal(points) - np.einsum("ij,ij->i", whitened, whitened), 0)

    def explained(self, whitened: Floats) -> Floats:
        return whitened - whitened @ self.spread

    def _held_out(self, which: Ints) -> Floats:
        def left_out(places: Ints) -> Floats:
            own = self.seen[places]
            whitened = self.whitened(own.points)
            expressed = np.einsum("ij,ij->i", whitened @ self.spread, whitened)
            kept = np.maximum(1 - expressed / (own.noise + self._unexpressed(own.points, whitened)), 1e-9)
            return own.targets - (own.targets - whitened @ self.coefficients) / kept[:, None]

        return in_chunks(left_out, which, BLOCK)
