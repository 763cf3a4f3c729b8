"""The known classes of a project's items, used for the true accuracy and for simulated experts only."""

from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Ints
from workbench.data.tables import read_table
from workbench.project.classes import ClassList
from workbench.project.label_tables import class_column_of, id_column_of, rows_of
from workbench.project.pool import Pool


def key_names(pool: Pool) -> list[str] | None:
    """Each item's class as the key spells it, or "" where the key has none."""
    spec = pool.spec
    if spec.key_file is not None:
        table = read_table(spec.key_file)
        ids = id_column_of(table, pool)
        names = [""] * len(pool)
        for row, name in zip(
            rows_of(table.cells(ids), pool), table.cells(class_column_of(table, ids)), strict=True
        ):
            if row is not None:
                names[row] = name
        return names
    if spec.answer_key is None:
        return None
    if pool.table is None:
        return subfolder_names(pool)
    names = []
    for table in pool.tables:
        known = table.has_column(spec.answer_key)
        names += table.cells(spec.answer_key) if known else [""] * table.row_count
    return names


@dataclass(frozen=True, eq=False)
class CodedKey:
    """A key that is quick to match with new classes, however large the pool."""

    names: list[str]  # each spelling once
    codes: Ints  # for each item, its place among them


def coded_key(pool: Pool) -> CodedKey | None:
    if (names := key_names(pool)) is None:
        return None
    places: dict[str, int] = {}
    codes = np.fromiter((places.setdefault(name, len(places)) for name in names), np.int32, len(names))
    return CodedKey(list(places), codes)


def subfolder_names(pool: Pool) -> list[str]:
    """The folder that each image lies in directly; "" at the top."""
    return [item.rpartition("/")[0].rpartition("/")[2] for item in pool.ids]


def key_classes(names: list[str], classes: ClassList) -> Ints:
    """The index of each item's class, or -1."""
    found = {name: classes.find(name) for name in set(names)}
    index_of = {name: -1 if index is None else index for name, index in found.items()}
    return np.fromiter((index_of[name] for name in names), np.int32, len(names))
