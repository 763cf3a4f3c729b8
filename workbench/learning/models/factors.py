"""Inverse Cholesky factors, which grow by a row a label.

With inverses, predicting needs only matrix products. Those release the GIL, which SciPy's triangular solves
do not.
"""

import threading
from dataclasses import dataclass, field

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.progress import Progress
from workbench.learning.models.kernels import AnyKernel

BLOCK = 256  # rows between two chances to cancel
_SPARE_ROWS = 64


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
