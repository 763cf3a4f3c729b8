"""Passes over all the cells of one column, in chunks that leave other threads room to run."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Bools, Floats, Ints
from workbench.data.tables.grid import Grid
from workbench.data.tables.names import fold, tidy
from workbench.data.tables.spelling import Spelling


@dataclass(frozen=True)
class Scan:
    grid: Grid
    position: int
    spelling: Spelling
    tick: Callable[[], None] = lambda: None  # called for each chunk, so that the work can be cancelled

    def chunks(self) -> Iterator[list[str]]:
        for chunk in self.grid.chunks(self.position):
            self.tick()
            yield chunk

    def map(self, read: Callable[[str], object], dtype: type) -> np.ndarray:
        """`read` of every cell, called once for each different cell of a chunk."""
        parts = []
        for chunk in self.chunks():
            results = {cell: read(cell) for cell in set(chunk)}
            parts.append(np.fromiter(map(results.__getitem__, chunk), dtype, len(chunk)))
        return np.concatenate(parts)

    def values(self) -> Floats:
        known: dict[str, str] = {}
        return np.concatenate([self.spelling.values(chunk, known) for chunk in self.chunks()])

    def missing(self) -> Bools:
        return self.map(self.spelling.is_missing, bool)

    def count(self) -> tuple[int, int]:
        """How many cells are filled, and how many different values they hold."""
        hashes = self.map(
            lambda cell: 0 if self.spelling.is_missing(cell) else hash(fold(cell)) or 1, np.int64
        )
        ordered = np.sort(hashes[hashes != 0])
        return len(ordered), int(np.count_nonzero(np.diff(ordered))) + bool(len(ordered))

    def cells_at(self, chosen: Bools) -> Iterator[tuple[int, str]]:
        start = 0
        for chunk in self.chunks():
            for row in np.flatnonzero(chosen[start : start + len(chunk)]).tolist():
                yield start + row, chunk[row]
            start += len(chunk)

    def categories(self) -> tuple[Ints, tuple[str, ...]]:
        """Codes, with -1 for missing, and sorted names. Each value goes by its commonest spelling."""
        spellings: dict[str, int] = {}
        written = self.map(lambda cell: spellings.setdefault(cell, len(spellings)), np.int32)
        counts = np.bincount(written).tolist()
        keys = [self.spelling.key_of(cell) for cell in spellings]
        commonest: dict[str | float, tuple[int, str]] = {}
        for cell, key, count in zip(spellings, keys, counts, strict=True):
            if key is not None:
                entry = (-count, tidy(cell))
                commonest[key] = min(entry, commonest.get(key, entry))
        ordered = sorted(commonest, key=lambda key: (isinstance(key, str), key))
        code_of: dict[str | float | None, int] = {key: code for code, key in enumerate(ordered)}
        codes = np.array([code_of.get(key, -1) for key in keys], np.int32)[written]
        return codes, tuple(commonest[key][1] for key in ordered)
