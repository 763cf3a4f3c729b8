"""Making sense of a table of ids and classes that someone else wrote."""

import json
import tempfile
import zipfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from workbench.core.errors import WorkbenchError, listing
from workbench.core.progress import Progress
from workbench.data.tables import Column, Table, read_table
from workbench.project.classes import ClassList, folded
from workbench.project.pool import Pool
from workbench.project.spreadsheet_text import unguarded

ID_NAMES = ("id", "item", "task", "file", "filename", "file_name", "path", "image")
_CLASS_NAMES = ("class", "label", "class_name", "category", "truth")
PROBABILITY_NAMES = ("probability", "confidence", "certainty", "prob")


def appended_prefix(attempt: int) -> str:
    """What an export puts before its column names, at each attempt not to clash with the user's own."""
    return ("", "workbench_")[attempt] if attempt < 2 else f"workbench{attempt}_"


def export_prefix(table: Table) -> str:
    """The prefix of the columns that were appended to this table last."""
    names = {column.name for column in table.columns}
    prefixes = map(appended_prefix, range(20, 0, -1))
    return next((p for p in prefixes if {f"{p}class", f"{p}duplicate_of"} <= names), "")


def read_labels(path: Path, progress: Progress) -> Table:
    """Any table, or the arrays of a NumPy export."""
    if path.suffix.lower() != ".npz":
        return read_table(path, progress=progress)
    try:
        with np.load(path, allow_pickle=False) as arrays:
            labeled = arrays["class"] != ""
            names = ("id", "class", "probability", "annotator", "status", "duplicate_of")
            columns = {name: arrays[name][labeled].tolist() for name in names if name in arrays}
            shares = zip(arrays["classes"], arrays["distribution"][labeled].T.tolist(), strict=True)
            columns |= {f"p_{name}": values for name, values in shares}
    except (OSError, ValueError, LookupError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise WorkbenchError(
            f"{path.name} is not a NumPy export of labels ({error}). Give a table."
        ) from error
    with tempfile.TemporaryDirectory() as scratch:
        records = (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))
        table = Path(scratch, path.name).with_suffix(".jsonl")
        table.write_text("\n".join(map(json.dumps, records)))
        return read_table(table, progress=progress)


def named(table: Table, names: Sequence[str]) -> str | None:
    """The first of the usual `names` that the table has."""
    columns = {folded(column.name): column.name for column in reversed(table.columns)}
    return next((columns[folded(name)] for name in names if folded(name) in columns), None)


def id_column_of(table: Table, pool: Pool) -> str:
    """The column whose cells name the most items, among those that are called like an id."""
    if (prefix := export_prefix(table)) and table.has_column(f"{prefix}id"):
        return f"{prefix}id"
    usual = [pool.spec.id_column or "id", *ID_NAMES]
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


def class_column_of(table: Table, id_column: str | None, classes: ClassList | None = None) -> str:
    """By its name; failing that, the only other column, or the only one that holds these `classes`."""
    others = [column.name for column in table.columns if column.name != id_column]
    fitting = others
    if classes is not None and len(others) > 1:
        fitting = [c.name for c in table.columns if c.name in others and _holds_classes(c, classes)]
    name = named(table, _CLASS_NAMES) or (fitting[0] if len(fitting) == 1 else None)
    if name is None:
        raise WorkbenchError(
            f"It is not clear which column of {table.path.name} holds the class: {listing(others)}. "
            "Name the column, or call it class."
        )
    return name


def _holds_classes(column: Column, classes: ClassList) -> bool:
    return bool(column.levels) and all(classes.find(level) is not None for level in column.levels)


def rows_of(cells: Sequence[str], pool: Pool) -> list[int | None]:
    """The pool's row for each id. An image may go by a longer path, or a file name that only it has."""
    rows = [row if (row := pool.find(cell)) is not None else pool.find(unguarded(cell)) for cell in cells]
    if pool.table is not None or None not in rows:
        return rows
    file_names = [item.rpartition("/")[2] for item in pool.ids]
    counts = Counter(file_names)
    by_file_name = {name: row for row, name in enumerate(file_names) if counts[name] == 1}
    # Table readers strip cells, but a file's name may start with a space.
    by_file_name |= {item.strip(): row for row, item in enumerate(pool.ids) if item != item.strip()}

    def by_path(cell: str) -> int | None:
        parts = cell.replace("\\", "/").split("/")
        tails = (pool.find("/".join(parts[start:])) for start in range(len(parts)))
        return next((row for row in tails if row is not None), by_file_name.get(cell))

    return [by_path(cell) if row is None else row for cell, row in zip(cells, rows, strict=True)]
