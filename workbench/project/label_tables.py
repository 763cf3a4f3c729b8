"""Making sense of a table of ids and classes that someone else wrote."""

from collections import Counter
from collections.abc import Sequence

from workbench.core.errors import WorkbenchError
from workbench.data.tables import Table
from workbench.project.classes import folded
from workbench.project.pool import Pool
from workbench.project.results import listing
from workbench.project.spreadsheet_text import unguarded

_ID_NAMES = ("id", "item", "task", "file", "filename", "file_name", "path", "image")
_CLASS_NAMES = ("class", "label", "class_name", "category", "truth")


def named(table: Table, names: Sequence[str]) -> str | None:
    """The first of the usual `names` that the table has."""
    columns = {folded(column.name): column.name for column in reversed(table.columns)}
    return next((columns[folded(name)] for name in names if folded(name) in columns), None)


def id_column_of(table: Table, pool: Pool) -> str:
    """The column whose cells name the most items, among those that are called like an id."""
    usual = [pool.spec.id_column or "id", *_ID_NAMES]
    candidates = [column for name in usual if (column := named(table, [name]))]
    if not candidates and pool.has_own_ids:
        candidates = [column.name for column in table.columns[:20]]
    hits = {name: len(set(rows_of(table.cells(name)[:500], pool)) - {None}) for name in candidates}
    if not any(hits.values()):
        raise WorkbenchError(
            f"No column of {table.path.name} holds this project's ids (such as {listing(pool.ids[:3])}). "
            "Add a column called id."
        )
    return max(hits, key=lambda name: hits[name])


def class_column_of(table: Table, id_column: str | None) -> str:
    others = [column.name for column in table.columns if column.name != id_column]
    name = named(table, _CLASS_NAMES) or (others[0] if len(others) == 1 else None)
    if name is None:
        raise WorkbenchError(
            f"It is not clear which column of {table.path.name} holds the class: {listing(others)}. "
            "Name the column, or call it class."
        )
    return name


def rows_of(cells: Sequence[str], pool: Pool) -> list[int | None]:
    """The pool's row for each id. An image may be named by a longer path, or by a file name that only it has."""
    rows = [row if (row := pool.find(cell)) is not None else pool.find(unguarded(cell)) for cell in cells]
    if pool.table is not None or None not in rows:
        return rows
    file_names = [item.rpartition("/")[2] for item in pool.ids]
    counts = Counter(file_names)
    by_file_name = {name: row for row, name in enumerate(file_names) if counts[name] == 1}

    def by_path(cell: str) -> int | None:
        parts = cell.replace("\\", "/").split("/")
        tails = (pool.find("/".join(parts[start:])) for start in range(len(parts)))
        return next((row for row in tails if row is not None), by_file_name.get(cell))

    return [by_path(cell) if row is None else row for cell, row in zip(cells, rows, strict=True)]
