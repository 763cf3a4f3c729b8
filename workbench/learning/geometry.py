"""Distances, and working through many rows in bounded memory."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from workbench.core.arrays import Floats, Ints
from workbench.core.limits import LONG_LIST
from workbench.core.progress import Progress, no_progress
from workbench.core.threads import in_threads


def squared_norms(points: Floats) -> Floats:
    return np.einsum("ij,ij->i", points, points)


def squared_distances(a: Floats, b: Floats, b_norms: Floats | None = None) -> Floats:
    """(len(a), len(b)) Squared Euclidean distances. `b_norms` spares a caller that has them the work."""
    distances = (-2 * a) @ b.T if len(a) < len(b) else a @ (-2 * b).T
    distances += squared_norms(a)[:, None]
    distances += squared_norms(b) if b_norms is None else b_norms
    return np.maximum(distances, 0, out=distances)


def distinct_columns(matrix: Floats) -> tuple[Ints, Ints]:
    """The columns that stand for all, two of each kind at most, and each column's place among those.

    Classes that no label mentions have equal weights, so a long list costs only as much as those in use.
    """
    if (count := matrix.shape[1]) <= LONG_LIST:
        return np.arange(count), np.arange(count)
    marks = np.random.default_rng(0).normal(size=len(matrix)) @ matrix
    _, first, kinds = np.unique((marks / (np.abs(marks).max() or 1)).round(11), True, True)
    kept = np.union1d(first, count - 1 - np.unique(kinds[::-1], True)[1])
    return kept, kept.searchsorted(first)[kinds]


@contextmanager
def mapping(is_shared: bool) -> Iterator[Callable[..., Iterator[Any]]]:
    """`map`, on several cores if the work `is_shared`. BLAS's own threads would only spin beside ours."""
    with threadpool_limits(1) if is_shared else nullcontext():
        yield in_threads if is_shared else map


def in_chunks(
    function: Callable[[np.ndarray], Floats],
    rows: np.ndarray,
    size: int = 1024,
    progress: Progress = no_progress,
    is_shared: bool = False,
) -> Floats:
    """Apply a row-by-row `function` to a few rows at a time, on several cores if it `is_shared`."""
    first = function(rows[:size])
    if len(rows) <= size:
        return first
    result = np.empty((len(rows), *first.shape[1:]), first.dtype)
    result[:size] = first
    starts = range(size, len(rows), size)
    with mapping(is_shared) as each:
        for start, part in zip(starts, each(function, (rows[at : at + size] for at in starts)), strict=True):
            progress("Applying the model", start, len(rows))
            result[start : start + size] = part
    return result


class RowMemo:
    """A function from row numbers to rows, each worked out when first wanted. Any thread may call it."""

    def __init__(self, function: Callable[[Ints], Floats], count: int, width: int) -> None:
        self._function, self._values, self._known = function, np.empty((count, width)), np.zeros(count, bool)

    def __call__(self, rows: Ints) -> Floats:
        if len(new := rows[~self._known[rows]]):
            self._values[new] = self._function(new)
            self._known[new] = True
        return self._values[rows]


def shared_prefix(*pairs: tuple[np.ndarray, np.ndarray]) -> int:
    """How many leading rows are equal in every pair of arrays."""
    count = min(len(array) for pair in pairs for array in pair)
    for old, new in pairs:
        differing = (old[:count] != new[:count]).any(axis=tuple(range(1, old.ndim)))
        if differing.any():
            count = int(differing.argmax())
    return count


def ridge_slopes(points: Floats, targets: Floats, penalty: float) -> Floats:
    """(d, k) Ridge regression with an intercept, which is left out of the result."""
    points = points - points.sum(axis=0) / max(len(points), 1)
    size, width = points.shape
    if width <= size:
        return np.linalg.solve(points.T @ points + penalty * np.eye(width), points.T @ targets)
    return points.T @ np.linalg.solve(points @ points.T + penalty * np.eye(size), targets)
