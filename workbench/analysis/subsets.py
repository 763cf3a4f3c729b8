"""Splitting the pool by the values of some columns, or by subfolder."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from workbench.core.arrays import Ints
from workbench.core.errors import WorkbenchError, listing
from workbench.items.context import MONTH
from workbench.items.groups import SUBFOLDER
from workbench.items.pool import Pool
from workbench.items.sources import SUBFOLDERS
from workbench.project.state import ProjectState

By = str | Sequence[str]  # a column, or several
MAX_SUBSETS = 200
_OFFERED_SUBSETS = 50
_GLANCE = 2000  # rows that are enough to rule out most columns
_BLANK, _TOP = "(blank)", "(top folder)"


def breakdowns(state: ProjectState) -> list[str]:
    """What is worth counting by: it splits the pool into a few subsets, and is not the answer key."""
    pool, levels = state.pool, state.pool.context.levels
    context = (name for name in pool.context.columns if name == MONTH or (name in levels and len(levels) > 1))
    added = [
        name for name in context if 1 < len(pool.arrow(name).unique()) <= MAX_SUBSETS
    ] + pool.origin_columns
    if pool.kind.is_folder:
        has_some = (
            state.spec.answer_key != SUBFOLDERS and 1 < len(_cells(state, SUBFOLDER).unique()) <= MAX_SUBSETS
        )
        return [SUBFOLDER] * has_some + added
    most = min(_OFFERED_SUBSETS, len(pool) // 2)
    columns = ((name, pool.arrow(name)) for name in pool.identity_columns)
    return [
        name
        for name, cells in columns
        if len(cells[:_GLANCE].unique()) <= most and 1 < len(cells.unique()) <= most
    ] + added


@dataclass(frozen=True, eq=False)
class Breakdown:
    columns: tuple[str, ...]
    cells: list[tuple[str, ...]]  # each subset's, in those columns
    codes: Ints  # each row's subset

    @property
    def title(self) -> str:
        return " and ".join(self.columns)

    @property
    def names(self) -> list[str]:
        return [", ".join(cells) for cells in self.cells]

    def pair(self, subsets: Sequence[object] | None) -> tuple[int, int]:
        """The places of two subsets, each given by its cell or cells. If there are only two, None will do."""
        known = f"The subsets by {self.title} are {listing(self.names)}."
        if subsets is None and len(self.cells) == 2:
            return 0, 1
        if not isinstance(subsets, list | tuple) or len(subsets) != 2:
            raise WorkbenchError(f"Name two subsets to compare. {known}")
        places = []
        for subset in subsets:
            cells = tuple(map(str, subset)) if isinstance(subset, list | tuple) else None
            if cells not in self.cells and self.names.count(str(subset)) != 1:
                raise WorkbenchError(f"There is no subset {subset!r}. {known}")
            places.append(self.cells.index(cells) if cells else self.names.index(str(subset)))
        if places[0] == places[1]:
            raise WorkbenchError(f"Name two different subsets. {known}")
        return places[0], places[1]


def breakdown(state: ProjectState, by: By) -> Breakdown:
    """Those combinations that occur. Numbers in the names sort as numbers, and blank cells come last."""
    columns, known = tuple(column_named(state, each) for each in as_columns(by)), state.pool.derived(_known)
    if columns not in known:
        levels, codes = zip(*(levels_of(state, column) for column in columns), strict=True)
        cells, joined = list[tuple[str, ...]](zip(levels[0])), codes[0]
        for names, further in zip(levels[1:], codes[1:], strict=True):
            found, joined = np.unique(joined * len(names) + further, return_inverse=True)
            cells = [(*cells[each // len(names)], names[each % len(names)]) for each in found.tolist()]
        _require_few(state, columns, len(cells))
        known[columns] = Breakdown(columns, cells, joined.astype(np.uint8))
    return known[columns]


def across(state: ProjectState, subsets: Breakdown) -> ProjectState:
    """All batches together, if the subsets go by the batch."""
    is_by_batch = state.batch_title and state.pool.origin_columns[-1] in subsets.columns
    return state.of_batch(None) if is_by_batch else state


def _known(_: Pool) -> dict[tuple[str, ...], Breakdown]:
    return {}


def as_columns(by: By) -> list[str]:
    columns = list(dict.fromkeys(map(str, by))) if isinstance(by, list | tuple) else [str(by)]
    if not columns:
        raise WorkbenchError("Name at least one column.")
    return columns


def levels_of(state: ProjectState, column: str) -> tuple[list[str], Ints]:
    """The different cells in order, and each row's place among them."""
    coded = _cells(state, column).combine_chunks().dictionary_encode()
    _require_few(state, (column,), len(coded.dictionary))
    names = coded.dictionary.to_pylist()
    nameless = _TOP if state.pool.kind.is_folder and column != MONTH else _BLANK
    while nameless in names:
        nameless = f"({nameless})"
    order = sorted(range(len(names)), key=lambda at: _rank(names[at]))
    return [names[at] or nameless for at in order], np.argsort(order)[coded.indices.to_numpy()]


def column_named(state: ProjectState, by: str) -> str:
    """In any letter case."""
    pool, wanted = state.pool, by.strip().lower()
    if added := [name for name in (*pool.origin_columns, *pool.context.columns) if name.lower() == wanted]:
        return added[0]
    if pool.kind.is_folder and wanted in (SUBFOLDER, SUBFOLDERS):
        name = SUBFOLDERS
    elif by in pool.columns:
        name = by
    elif len(alike := [column for column in pool.columns if column.lower() == wanted]) == 1:
        name = alike[0]
    else:
        raise WorkbenchError(f"There is no column {by!r} to count by. {_remedy(state)}")
    if name == state.spec.answer_key:
        raise WorkbenchError(f"{by!r} is the answer key, which stays out of sight. {_remedy(state)}")
    return SUBFOLDER if pool.kind.is_folder else name


def _cells(state: ProjectState, column: str) -> pa.ChunkedArray:
    if not state.pool.kind.is_folder or column != SUBFOLDER:
        return state.pool.arrow(column)
    return pa.chunked_array([state.pool.context.folders])


def _require_few(state: ProjectState, columns: tuple[str, ...], count: int) -> None:
    if count > MAX_SUBSETS:
        raise WorkbenchError(
            f"{' with '.join(map(repr, columns))} splits the items into {count:,} subsets, and at most "
            f"{MAX_SUBSETS} can be counted. {_remedy(state) if len(columns) == 1 else 'Use fewer columns.'}"
        )


def _remedy(state: ProjectState) -> str:
    offered = breakdowns(state)
    return (
        f"Use one of: {', '.join(offered)}."
        if offered
        else "Nothing here splits the items into a few subsets."
    )


def _rank(name: str) -> tuple[bool, list[tuple[float, str]]]:
    parts = re.findall(r"(^-?\d+\.?\d*|\d+)|(\D+)", name)
    return not name, [(float(number or "inf"), words.casefold()) for number, words in parts]
