"""A hash of each row's content. Project files store these, so the recipe must never change."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from workbench.core.arrays import Floats
from workbench.core.progress import Progress
from workbench.data.tables.columns import Column
from workbench.data.tables.grid import Grid
from workbench.data.tables.names import fold, tidy
from workbench.data.tables.scans import Scan
from workbench.data.tables.spelling import Spelling, is_gap

Hashes = NDArray[np.uint64]
_TASK = "Identifying the rows"
_MISSING = np.uint64(0x7FF8_0000_0000_0000)


def fingerprint_rows(grid: Grid, columns: Sequence[tuple[str, Column]], progress: Progress) -> Hashes:
    """The sum, over the named columns, of a hash of name and value: a sum does not mind their order."""
    twins = Counter(fold(name) for name, _ in columns)
    total = np.zeros(grid.row_count, np.uint64)
    for done, (name, column) in enumerate(columns):
        progress(_TASK, done, len(columns))
        label = tidy(name) if twins[fold(name)] > 1 else fold(name)
        total += _mix(_mix(_cell_hashes(grid, column)) ^ np.uint64(xxh3_64_intdigest(label.encode())))
    return _mix(total)


def _cell_hashes(grid: Grid, column: Column) -> Hashes:
    if column.values is not None:
        return _value_hashes(column.values)
    if column.codes is not None:
        return _written_hashes([*column.levels, ""], column.spelling)[column.codes]
    chunks = Scan(grid, column.position, column.spelling).chunks()
    return np.concatenate([_written_hashes(chunk, column.spelling) for chunk in chunks])


def _written_hashes(cells: list[str], spelling: Spelling) -> Hashes:
    """A number hashes the same whether or not its column is read as numbers."""
    keys = [spelling.key_of(cell) for cell in cells]
    hashes = _value_hashes(np.array([key if isinstance(key, float) else np.nan for key in keys]))
    for row, key in enumerate(keys):
        if isinstance(key, str) and (key in spelling.real_marks or len(key) > 20 or not is_gap(key)):
            hashes[row] = xxh3_64_intdigest(key.encode())
    return hashes


def _value_hashes(values: Floats) -> Hashes:
    """The bits of each value. Fractions keep about 12 digits, since spreadsheets drop the last ones."""
    bits = (values + 0.0).view(np.uint64)  # adding zero turns -0.0 into 0.0
    rounded = (bits + np.uint64(1 << 11)) >> np.uint64(12) << np.uint64(12)
    return np.where(np.isnan(values), _MISSING, np.where(values == np.floor(values), bits, rounded))


def _mix(bits: Hashes) -> Hashes:
    """The finaliser of SplitMix64."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))
