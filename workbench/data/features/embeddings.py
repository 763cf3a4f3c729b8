"""The items' embeddings, their principal components, and the matrix that joins those with a table's."""

import tempfile
import threading
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Literal

import numpy as np
from threadpoolctl import threadpool_limits

from workbench.core.arrays import Bools, Floats, Ints
from workbench.core.child import replies
from workbench.core.errors import WorkbenchError
from workbench.core.limits import MAX_COLUMNS
from workbench.core.paths import cache_folder
from workbench.core.progress import Progress
from workbench.core.stored import State, Stored, up_to
from workbench.data.features.registry import LETTERS

_MAPPED_FROM = 1_000_000  # bytes
MAX_DIMENSIONS = 128
_SAMPLE_ROWS = 20_000
_SAMPLE_CELLS = 30_000_000
_CHUNK_CELLS = 2_000_000
_EXACT_UP_TO = 1024
_ONE_AT_A_TIME = threading.Lock()  # overlapping limits would restore the wrong thread count
_TASK = "Preparing the features"
# An image or a text weighs as much as all the other columns together, and at least as much as this many.
_LEAST_WEIGHT = 4.0


@dataclass(frozen=True, eq=False)
class Embeddings:
    """Item i's embedding is `values[slots[i]]`, if `present[i]`. Items with the same content share a slot."""

    values: Any  # an array, or a sparse matrix where there is a `model`
    slots: Ints
    present: Bools
    problems: dict[int, str] = field(default_factory=dict)  # items whose content could not be read
    model: Any = None  # what an extractor with `embed_pool` learnt from the pool

    @property
    def rows(self) -> Ints:
        """The items that have an embedding, sorted."""
        return np.flatnonzero(self.present)

    @property
    def width(self) -> int:
        """Of `dense`."""
        return self.dense(self.slots[:0]).shape[1]

    def take(self, rows: Ints) -> Any:
        """The embeddings of these items as they were made, one in each row."""
        if not self.present[rows].all():
            raise LookupError("some of these items have no embedding")
        return self.values[self.slots[rows]]

    def dense(self, rows: Ints) -> Floats:
        return self.model.dense(self.take(rows)) if self.model else self.take(rows)

    def on_disk(self) -> "Embeddings":
        """The same, in a form that takes memory only while it is read."""
        if isinstance(self.values, np.ndarray):
            return replace(self, values=_mapped(self.values))
        arrays = tuple(map(_mapped, (self.values.data, self.values.indices, self.values.indptr)))
        return replace(self, values=type(self.values)(arrays, self.values.shape))


def _mapped(array: np.ndarray) -> np.ndarray:
    """A copy in a nameless file in the cache folder, which goes with the last reference or the process."""
    if array.nbytes < _MAPPED_FROM:
        return np.array(array)
    order: Literal["C", "F"] = "F" if array.flags.f_contiguous else "C"
    try:
        cache_folder().mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=cache_folder()) as file:
            array.ravel(order).tofile(file)
            return np.memmap(file, array.dtype, "r", shape=array.shape, order=order)
    except OSError:  # the cache is only ever a saving
        return array


@dataclass(frozen=True, eq=False)
class Reduction:
    mean: Floats
    axes: Floats  # (input dimensions, output dimensions), scaled to a total variance of 1

    @classmethod
    def fit(cls, embeddings: Embeddings, rows: Ints, progress: Progress) -> "Reduction":
        """Fit on those of `rows` that are present, or on a fixed sample of them."""
        count = min(_SAMPLE_ROWS, max(4 * MAX_DIMENSIONS, _SAMPLE_CELLS // embeddings.width))
        sample = embeddings.dense(sample_rows(rows[embeddings.present[rows]], count)).astype(np.float64)
        mean = sample.mean(axis=0) if len(sample) else np.zeros(embeddings.width)
        sample -= mean
        if not sample.any():
            return cls(mean, np.zeros((len(mean), 1)))
        is_brief = min(sample.shape) <= _EXACT_UP_TO
        work = _exact_axes if is_brief else _randomized_axes
        [(squares, axes)] = replies(work, [sample], partial(progress, _TASK, 0, 0), is_brief)
        most = len(squares) if embeddings.model else MAX_DIMENSIONS  # a pool's model has chosen its own
        kept = np.argsort(-squares)[: min(most, (squares > 1e-10 * squares.max()).sum())]
        axes = axes[:, kept] / np.linalg.norm(axes[:, kept], axis=0)
        # An axis's sign is arbitrary; fix it, so that it does not depend on the linear algebra library.
        axes *= np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(len(kept))])
        return cls(mean, axes / np.sqrt(squares[kept].sum() / len(sample)))

    def apply(self, embeddings: Embeddings, rows: Ints, progress: Progress) -> Floats:
        """An item that lacks the embedding gets the average, which is zero."""
        reduced = np.zeros((len(rows), self.axes.shape[1]), np.float32)
        places = np.flatnonzero(embeddings.present[rows] & self.axes.any())
        if len(places) and embeddings.width != len(self.mean):
            raise WorkbenchError(
                f"These embeddings have {embeddings.width} columns, but the model's have "
                f"{len(self.mean)}. Make them in the same way."
            )
        step = max(1, _CHUNK_CELLS // embeddings.width)
        for start in range(0, len(places), step):
            progress(_TASK, start, len(places))
            chunk = places[start : start + step]
            reduced[chunk] = (embeddings.dense(rows[chunk]) - self.mean) @ self.axes
        return reduced


def sample_rows(rows: Ints, count: int = _SAMPLE_ROWS) -> Ints:
    if len(rows) <= count:
        return rows
    return np.sort(np.random.default_rng(0).choice(rows, count, replace=False))


@contextmanager
def one_thread() -> Iterator[None]:
    """While a child process keeps the cores busy, LAPACK's threads wait on each other: 100 times slower."""
    with _ONE_AT_A_TIME, threadpool_limits(1):
        yield


def _exact_axes(messages: Iterator[Floats]) -> list[tuple[Floats, Floats]]:
    """Every stage waits for this. NumPy leaves the GIL free, and is done before scikit-learn would load."""
    sample = next(messages)
    is_tall = sample.shape[0] >= sample.shape[1]
    with one_thread():
        squares, axes = np.linalg.eigh(sample.T @ sample if is_tall else sample @ sample.T)
        return [(squares, axes if is_tall else sample.T @ axes)]


def _randomized_axes(messages: Iterator[Floats]) -> list[tuple[Floats, Floats]]:
    from sklearn.decomposition import PCA

    pca = PCA(MAX_DIMENSIONS, svd_solver="randomized", n_oversamples=24, random_state=0, copy=False)
    pca.fit(next(messages))
    return [(pca.singular_values_**2, pca.components_.T)]


@dataclass(frozen=True, eq=False)
class FeatureLayout:
    reductions: tuple[Reduction, ...]
    scale: float  # each embedding's total variance is its square

    @classmethod
    def fit(
        cls, columns: Floats, blocks: Mapping[str, Embeddings], rows: Ints, progress: Progress
    ) -> "FeatureLayout":
        reductions = tuple(Reduction.fit(block, rows, progress) for block in blocks.values())
        if LETTERS in blocks:  # the two views of a text, which come last, share its weight
            reductions = *reductions[:-2], *(replace(r, axes=r.axes / 2**0.5) for r in reductions[-2:])
        if columns.shape[1] and blocks:
            variance = max(_LEAST_WEIGHT, float(np.einsum("ij,ij->i", columns, columns).mean()))
        else:  # like a table's, the columns have a variance of 1 on average
            variance = sum(reduction.axes.shape[1] for reduction in reductions) / max(1, len(reductions))
        return cls(reductions, variance**0.5)

    def matrix(
        self, columns: Floats, blocks: Collection[Embeddings], rows: Ints, progress: Progress
    ) -> Floats:
        if not blocks:
            return columns if columns.shape[1] else np.zeros((len(rows), 1), np.float32)
        parts = [columns[rows]]
        for block, reduction in zip(blocks, self.reductions, strict=True):
            parts.append(reduction.apply(block, rows, progress))
            parts[-1] *= self.scale
        return np.hstack(parts)

    def state(self) -> State:
        return {"reductions": [vars(reduction) for reduction in self.reductions], "scale": float(self.scale)}

    @classmethod
    def restored(cls, stored: Stored, count: int) -> "FeatureLayout":
        """`count` is the number of embeddings."""
        reductions = []
        for part in stored.parts("reductions", count):
            mean = part.array("mean", up_to(MAX_COLUMNS))
            reductions.append(Reduction(mean, part.array("axes", len(mean), up_to(len(mean)))))
        stored.require("reductions", len(reductions) == count)
        return cls(tuple(reductions), stored.number("scale"))


def usable_rows(columns: Floats, blocks: Collection[Embeddings], rows: Ints) -> tuple[Ints, dict[int, str]]:
    """`rows` without the items of which nothing could be read, and why those could not."""
    if columns.shape[1]:
        return rows, {}
    blank = np.zeros(len(columns), bool)
    blank[rows] = True
    for block in blocks:
        blank &= ~block.present
    failed = {row: why for block in blocks for row, why in block.problems.items() if blank[row]}
    return rows[~np.isin(rows, list(failed))], failed
