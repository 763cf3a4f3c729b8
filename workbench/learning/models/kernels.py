"""Covariance functions."""

from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Floats
from workbench.learning.geometry import squared_distances


@dataclass(frozen=True, eq=False)
class Kernel:
    """amplitude · shape(u, v), where u and v are points divided by `lengths`."""

    shape: str  # a key of settings.KERNELS, or "linear"
    amplitude: float
    lengths: float | Floats  # one length scale, or one for each column

    def __call__(self, a: Floats, b: Floats) -> Floats:
        """(len(a), len(b)), in the precision of `a`."""
        u, v = self.stretched(a), self.stretched(b).astype(a.dtype, copy=False)
        values = u @ v.T if self.shape == "linear" else correlation(self.shape, squared_distances(u, v))
        values *= self.amplitude
        return values

    def diagonal(self, points: Floats) -> Floats:
        if self.shape == "linear":
            return self.amplitude * np.square(self.stretched(points)).sum(axis=1)
        return np.full(len(points), self.amplitude, points.dtype)

    def stretched(self, points: Floats) -> Floats:
        return points / np.asarray(self.lengths, points.dtype)


@dataclass(frozen=True, eq=False)
class KernelSum:
    """A constant plus several kernels, each on its own range of columns."""

    parts: tuple[tuple[slice, Kernel], ...]
    constant: float

    def __call__(self, a: Floats, b: Floats) -> Floats:
        values = np.full((len(a), len(b)), self.constant, a.dtype)
        for columns, kernel in self.parts:
            values += kernel(a[:, columns], b[:, columns])
        return values

    def diagonal(self, points: Floats) -> Floats:
        values = np.full(len(points), self.constant, points.dtype)
        for columns, kernel in self.parts:
            values += kernel.diagonal(points[:, columns])
        return values


AnyKernel = Kernel | KernelSum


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
