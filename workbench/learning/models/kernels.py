"""Covariance functions."""

from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Floats
from workbench.learning.geometry import squared_distances


@dataclass(frozen=True, eq=False)
class Kernel:
    """amplitude · shape(|u - v|) + linear · u·v + constant, where u and v are points over `lengths`."""

    shape: str  # a key of settings.KERNELS
    amplitude: float
    lengths: float | Floats  # one length scale, or one for each column
    linear: float = 0.0
    constant: float = 0.0

    def __call__(self, a: Floats, b: Floats) -> Floats:
        """(len(a), len(b)), in the precision of `a`."""
        u, v = self._stretched(a), self._stretched(b).astype(a.dtype, copy=False)
        values = correlation(self.shape, squared_distances(u, v))
        values *= self.amplitude
        if self.linear:
            values += u @ (self.linear * v).T
        if self.constant:
            values += self.constant
        return values

    def diagonal(self, points: Floats) -> Floats:
        u = self._stretched(points)
        return self.amplitude + self.constant + self.linear * np.einsum("ij,ij->i", u, u)

    def _stretched(self, points: Floats) -> Floats:
        return points / np.asarray(self.lengths, points.dtype)


def correlation(shape: str, squared: Floats) -> Floats:
    """The correlation at the given squared distances, which are overwritten."""
    if shape == "rbf":
        squared *= -0.5
        return np.exp(squared, out=squared)
    squared *= 3 if shape == "matern32" else 5
    distance = np.sqrt(squared, out=squared)
    polynomial = 1 + distance if shape == "matern32" else 1 + distance + distance**2 / 3
    polynomial *= np.exp(np.negative(distance, out=distance), out=distance)
    return polynomial
