"""One column: passes over its cells, and what is known about it once it is read in a role."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache

import numpy as np
import pyarrow as pa

from workbench.core.arrays import Bools, Floats, Ints
from workbench.core.threads import in_threads
from workbench.data.tables.fingerprints import NO_VALUE, Hashes, value_hashes, written_hashes
from workbench.data.tables.grid import Grid
from workbench.data.tables.names import name_lines, shorten, tidy
from workbench.data.tables.options import Role
from workbench.data.tables.spelling import Spelling, is_gap

_ROWS_AT_ONCE = 32_768
_BYTES_AT_ONCE = 2_000_000
_BINS = 24


@dataclass(frozen=True)
class Scan:
    grid: Grid
    position: int
    spelling: Spelling
    tick: Callable[[], None] = lambda: None  # called for each chunk, so that the work can be cancelled

    def chunks(self) -> Iterator[pa.StringArray]:
        cells = self.grid.cells[self.position]
        step = max(1, min(_ROWS_AT_ONCE, _BYTES_AT_ONCE * len(cells) // max(cells.nbytes, 1)))
        for start in range(0, len(cells), step):
            self.tick()
            yield cells.slice(start, step).combine_chunks()

    def map(self, read: Callable[[str], object], dtype: type) -> np.ndarray:
        """`read` of every cell, called once for each different cell of a chunk."""
        parts: list[np.ndarray] = []
        for chunk in self.chunks():
            coded = chunk.dictionary_encode()
            parts.append(
                np.fromiter(map(read, coded.dictionary.to_pylist()), dtype)[coded.indices.to_numpy()]
            )
        return np.concatenate(parts)

    def values(self) -> Floats:
        is_long = self.grid.row_count > 4 * _ROWS_AT_ONCE
        return np.concatenate([*(in_threads if is_long else map)(self.spelling.values, self.chunks())])

    def missing(self, hashes: Hashes | None = None) -> Bools:
        """`hashes`, if at hand, rule out most cells."""
        if hashes is None:
            return self.map(self.spelling.is_missing, bool)
        missing = hashes == NO_VALUE
        is_missing = lru_cache(1024)(self.spelling.is_missing)
        for row, cell in self.cells_at(missing.copy()):
            missing[row] = is_missing(cell)
        return missing

    def hashes(self) -> Hashes:
        return np.concatenate([written_hashes(chunk.to_pylist(), self.spelling) for chunk in self.chunks()])

    def cells_at(self, chosen: Bools) -> Iterator[tuple[int, str]]:
        start = 0
        for chunk in self.chunks():
            rows = np.flatnonzero(chosen[start : start + len(chunk)])
            yield from zip((start + rows).tolist(), chunk.take(rows).to_pylist(), strict=True)
            start += len(chunk)

    def categories(self) -> tuple[Ints, tuple[str, ...]]:
        """Codes, with -1 for missing, and sorted names. Each value goes by its commonest spelling."""
        spellings: dict[str, int] = {}
        written = self.map(lambda cell: spellings.setdefault(cell, len(spellings)), np.int32)
        keys = [self.spelling.key_of(cell) for cell in spellings]
        counts: Counter[tuple[str | float, str]] = Counter()
        for cell, key, count in zip(spellings, keys, np.bincount(written).tolist(), strict=True):
            if key is not None:
                counts[key, tidy(cell)] += count
        commonest: dict[str | float, tuple[int, str]] = {}
        for (key, name), count in counts.items():
            commonest[key] = min((-count, name), commonest.get(key, (0, "")))
        ordered = sorted(commonest, key=lambda key: (isinstance(key, str), key))
        code_of: dict[str | float | None, int] = {key: code for code, key in enumerate(ordered)}
        codes = np.array([code_of.get(key, -1) for key in keys], np.int32)[written]
        return codes, tuple(commonest[key][1] for key in ordered)


@dataclass(frozen=True, kw_only=True, eq=False)
class Column:
    name: str
    role: Role
    reason: str  # one sentence on why it has this role
    missing: int
    description: str = ""  # from the file, such as the wording of a survey's question
    min: float | None = None
    max: float | None = None
    histogram: tuple[Ints, Floats] | None = field(default=None, repr=False)  # counts and edges

    position: int = field(repr=False)  # in the grid
    spelling: Spelling = field(repr=False)
    warnings: tuple[str, ...] = field(default=(), repr=False)
    values: Floats | None = field(default=None, repr=False)  # for numbers and dates
    codes: Ints | None = field(default=None, repr=False)  # for categories, with `levels`
    levels: tuple[str, ...] = field(default=(), repr=False)
    hashes: Hashes | None = field(default=None, repr=False)  # for any other column
    parts: tuple[str, ...] = field(default=(), repr=False)  # if the file lacks it: those that it follows from

    def value_of(self, cell: str) -> float | None:
        """The number that a cell of this column stands for; for a date, days since 1970."""
        return self.spelling.value_of(cell)

    def share_of(self, cell: str) -> float | None:
        """In a column of categories, the share of rows with this value."""
        key = None if self.codes is None else self.spelling.key_of(cell)
        return None if key is None else self._shares.get(key, 0.0)

    def cell_hashes(self) -> Hashes:
        if self.values is not None:
            return value_hashes(self.values)
        if self.hashes is not None:
            return self.hashes
        return written_hashes([*self.levels, ""], self.spelling)[self.codes]

    @cached_property
    def _shares(self) -> dict[str | float | None, float]:
        assert self.codes is not None
        shares = np.bincount(self.codes + 1, minlength=len(self.levels) + 1)[1:] / len(self.codes)
        return dict(zip(map(self.spelling.key_of, self.levels), shares.tolist(), strict=True))


def read_as(scan: Scan, name: str, role: Role, reason: str, hashes: Hashes | None = None) -> Column:
    """The column with a given role. `hashes` saves a pass if they are at hand."""
    if role is not Role.NUMBER:
        scan = replace(scan, spelling=replace(scan.spelling, unit=""))
    column = Column(
        name=name, role=role, reason=reason, missing=0, position=scan.position, spelling=scan.spelling
    )
    if role is Role.CATEGORY:
        codes, levels = scan.categories()
        return replace(column, codes=codes, levels=levels, missing=int((codes < 0).sum()))
    if role not in (Role.NUMBER, Role.DATE):
        hashes = scan.hashes() if hashes is None else hashes
        return replace(column, hashes=hashes, missing=int(scan.missing(hashes).sum()))
    if scan.spelling.dates != (role is Role.DATE):
        scan = replace(scan, spelling=replace(scan.spelling, dates=role is Role.DATE, dotted_clock=False))
    values = scan.values()
    present = values[~gaps] if (gaps := np.isnan(values)).any() else values
    column = replace(column, spelling=scan.spelling, values=values, missing=len(values) - len(present))
    if column.missing:
        column = replace(column, warnings=_unread_cells(scan, name, values))
    if len(present):
        column = replace(column, histogram=_histogram(present))
    if len(present) and role is Role.NUMBER:
        column = replace(column, min=float(present.min()), max=float(present.max()))
    return column


def _histogram(values: Floats) -> tuple[Ints, Floats]:
    low, high = float(values.min()), float(values.max())
    is_short = high - low < _BINS and abs(high) < 1e15
    if is_short and low % 1 == 0 and (values == np.floor(values)).all():
        edges = np.arange(low - 0.5, high + 1)  # a bin for each whole number
    else:
        margin = max(0.5, abs(low) / 1e6) if low == high else 0
        along = np.linspace(0, 1, _BINS + 1)
        edges = np.maximum.accumulate((low - margin) * (1 - along) + (high + margin) * along)
    below = [np.count_nonzero(values < edge) for edge in edges[1:-1]]  # several times quicker than sorting
    return np.diff([0, *below, len(values)]), edges


def _unread_cells(scan: Scan, name: str, values: Floats) -> tuple[str, ...]:
    spelling = scan.spelling
    is_plain_gap = lru_cache(1024)(lambda cell: is_gap(cell) or spelling.is_missing(cell))
    lines: list[int] = []
    examples: dict[str, None] = {}
    count = 0
    for row, cell in scan.cells_at(np.isnan(values)):
        if not is_plain_gap(cell):
            count += 1
            if count <= 5:
                lines.append(int(scan.grid.lines[row]))
                examples[shorten(cell)] = None
    if not count:
        return ()
    kind = "a date" if spelling.dates else "a finite number"
    verb = "is" if count == 1 else "are"
    return (
        f'Column "{name}" has something other than {kind} on {name_lines(lines, count)} '
        f"({', '.join(examples)}), which {verb} read as missing.",
    )
