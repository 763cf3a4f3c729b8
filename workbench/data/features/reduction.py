"""Principal components, with NumPy's routines alone: SciPy's hold the GIL and would stall the window."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from workbench.core.arrays import Floats, Ints
from workbench.core.progress import Progress

MAX_DIMENSIONS = 128
_SAMPLE_ROWS = 20_000
_SAMPLE_CELLS = 30_000_000
_CHUNK_CELLS = 2_000_000
_EXACT_UP_TO = 1024
_ONE_AT_A_TIME = threading.Lock()  # overlapping limits would restore the wrong thread count
_TASK = "Preparing the features"


@dataclass(frozen=True, eq=False)
class Reduction:
    mean: Floats
    axes: Floats  # (input dimensions, output dimensions), scaled to a total variance of 1

    @classmethod
    def fit(cls, values: Any, rows: Ints, progress: Progress) -> "Reduction":
        """Fit on `values[rows]`, or on a fixed sample of those."""
        count = min(_SAMPLE_ROWS, max(4 * MAX_DIMENSIONS, _SAMPLE_CELLS // values.shape[1]))
        sample = values[sample_rows(rows, count)].astype(np.float64)
        mean = sample.mean(axis=0) if len(sample) else np.zeros(values.shape[1])
        sample -= mean
        if not sample.any():
            return cls(mean, np.zeros((len(mean), 1)))
        axes, strengths = leading_axes(sample, MAX_DIMENSIONS, partial(progress, _TASK, 0, 0))
        return cls(mean, axes / np.sqrt(strengths.sum() / len(sample)))

    def apply(self, values: Any, rows: Ints, progress: Progress) -> Floats:
        reduced = np.empty((len(rows), self.axes.shape[1]), np.float32)
        step = max(1, _CHUNK_CELLS // values.shape[1])
        for start in range(0, len(rows), step):
            progress(_TASK, start, len(rows))
            reduced[start : start + step] = (values[rows[start : start + step]] - self.mean) @ self.axes
        return reduced


def sample_rows(rows: Ints, count: int) -> Ints:
    return (
        rows if len(rows) <= count else np.sort(np.random.default_rng(0).choice(rows, count, replace=False))
    )


def leading_axes(matrix: Any, count: int, tick: Callable[[], None]) -> tuple[Floats, Floats]:
    """Up to `count` right singular vectors of a dense or sparse matrix, and their values squared."""
    tick()
    # While the worker process keeps the cores busy, LAPACK's threads wait on each other: 100 times slower.
    with _ONE_AT_A_TIME, threadpool_limits(1, "blas"):
        strengths, axes = _decompose(matrix, count, tick)
    kept = np.flatnonzero(strengths > 1e-10 * strengths[-1])[::-1][:count]
    axes = axes[:, kept]
    # An axis's sign is arbitrary; fix it, so that it does not depend on the linear algebra library.
    return axes * np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(len(kept))]), strengths[kept]


def _decompose(matrix: Any, count: int, tick: Callable[[], None]) -> tuple[Floats, Floats]:
    height, width = matrix.shape
    if isinstance(matrix, np.ndarray) and min(height, width) <= _EXACT_UP_TO:
        if width <= height:
            return np.linalg.eigh(matrix.T @ matrix)
        projected = matrix.T
    else:  # subspace iteration (Halko, Martinsson and Tropp 2011)
        span = np.random.default_rng(0).standard_normal((height, min(count + 24, height, width)))
        for _ in range(4):
            span = np.linalg.qr(matrix @ (matrix.T @ span)).Q
            tick()
        projected = matrix.T @ span
    strengths, turn = np.linalg.eigh(projected.T @ projected)
    return strengths, projected @ turn / np.sqrt(strengths.clip(np.finfo(float).tiny))
