"""The known classes of a project's items, used for the true accuracy and for simulated experts only."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from workbench.core.arrays import Ints
from workbench.core.errors import WorkbenchError
from workbench.data.tables import Table, TableOptions, read_table
from workbench.io.imports.cells import class_in, ticks_in
from workbench.io.imports.mapping import class_column_of, find_id_column, named, placed
from workbench.io.imports.presets import preset_for, says
from workbench.items.matching.files import IdHistory
from workbench.items.pool import Pool
from workbench.log.classes import ClassList, name_key
from workbench.log.tags import TagList
from workbench.storage.records import FIRST_QUESTION, Form, QuestionRecord


class FolderPath(str):
    """The folders above an image, any of which may be named after its class."""

    def classes(self, classes: ClassList) -> set[int]:
        return classes.most_exact(i for i in map(classes.find, self.split("/")) if i is not None)


@dataclass(frozen=True, eq=False)
class CodedKey:
    """A key that is quick to match with new classes, however large the pool."""

    names: list[str]  # each spelling once; "" where the key has none
    codes: Ints  # for each item, its place among them

    def classes(self, classes: ClassList) -> Ints:
        """The index of each item's class or the number of its set of tags, or -1."""

        def answer(name: str) -> int | None:
            if not isinstance(name, FolderPath):
                return class_in(name, classes) if name else None
            found = name.classes(classes)
            if found and isinstance(classes, TagList):
                return classes.number_of(found)
            return found.pop() if len(found) == 1 else None

        return np.array([-1 if (n := answer(name)) is None else n for name in self.names], np.int32)[
            self.codes
        ]


def coded_key(pool: Pool, question: QuestionRecord | None = None) -> CodedKey | None:
    """That of a later question is the column of its name: in the key's file, or hidden in the table."""
    spec, question = pool.spec, question or QuestionRecord()
    if spec.key_file is not None:
        cells = _from_file(spec.key_file, pool, question)
        return None if cells is None else _coded([cells])
    if question.number != FIRST_QUESTION:
        own = [name for name in spec.hidden if name_key(name) == name_key(question.name)]
        return _coded([_accepted(table, own[0]) for table in pool.tables]) if own else None
    if spec.answer_key is None:
        return None
    if pool.kind.is_folder:
        return folder_key(pool)
    return _coded([_accepted(table, spec.answer_key) for table in pool.tables])


def folder_key(pool: Pool) -> CodedKey:
    key = _coded([[item.rpartition("/")[0] for item in pool.ids]])
    return CodedKey(list(map(FolderPath, key.names)), key.codes)


def key_rows(table: Table, pool: Pool, id_column: str | None, answers: list[str]) -> list[int]:
    """The pool's row for each row of a key file, or -1. `answers` are the columns that hold the key."""
    placing = placed(table, pool, preset_for(table), id_column, answers, IdHistory())
    if placing.is_doubted.any() and placing.rows.max() < 0:
        raise WorkbenchError(f"The answer key {table.path.name} does not fit this data: {placing.cause}.")
    rows: list[int] = placing.rows.tolist()
    return rows


def _from_file(path: Path, pool: Pool, question: QuestionRecord) -> list[str] | None:
    """Several rows about one item give a list, which is a set of tags and no class."""
    table = read_table(path, TableOptions(cells=pool.spec.sources[0].options.cells))
    ids = find_id_column(table, pool)
    column = named(table, [question.name], ids) if question.name != QuestionRecord.name else None
    if column is None and question.number != FIRST_QUESTION:
        return None
    others = (each.name for each in table.columns if each.name != ids and each.name not in pool.columns)
    ticks = {name: ticks_in(table, name) for name in others if question.kind is Form.TAGS and not column}
    if len(ticks) > 1 and all(each is not None for each in ticks.values()):  # a column for each tag
        columns, rows = list(ticks), zip(*ticks.values(), strict=True)
        cells = [json.dumps(list(compress(columns, row))) for row in rows]
    else:
        columns = [column or class_column_of(table, ids)]
        cells = _accepted(table, columns[0]).to_pylist()
    given: dict[int, dict[str, str]] = defaultdict(dict)
    for row, name in zip(key_rows(table, pool, ids, columns), cells, strict=True):
        if name:
            given[row].setdefault(name_key(name), name)
    names = (list(given[row].values()) if row in given else [] for row in range(len(pool)))
    return [json.dumps(each) if len(each) > 1 else "".join(each) for each in names]


def _accepted(table: Table, column: str) -> pa.StringArray:
    if not table.has_column(column):
        return pa.repeat("", table.row_count)
    names = table.arrow(column).combine_chunks()
    preset = preset_for(table)
    for other in table.columns if preset.name else ():
        if other.values is None and other.name != column:
            is_void = says(
                f"{preset.rejected}|{preset.ignored}|{preset.model}", other.name, table.cells(other.name)
            )
            names = pc.if_else(pa.array(is_void), "", names)
    return names


def _coded(parts: Sequence[list[str] | pa.StringArray]) -> CodedKey:
    coded = pa.chunked_array(parts, pa.string()).combine_chunks().dictionary_encode()
    codes = np.frombuffer(coded.indices.buffers()[1], np.int32, len(coded))  # `to_numpy` would import pandas
    return CodedKey(coded.dictionary.to_pylist(), codes)
