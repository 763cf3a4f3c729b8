"""A project's tables or folders, read as one run of rows with ids and cells."""

import unicodedata
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import accumulate
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from workbench.core.arrays import Ints
from workbench.core.errors import WorkbenchError
from workbench.core.limits import MAX_ITEMS
from workbench.core.paths import real_path
from workbench.data.dataset import Dataset
from workbench.data.features.registry import IMAGE, TEXT
from workbench.data.images import ImageSource
from workbench.data.kinds.base import numbered
from workbench.data.tables import Column, Role, Table
from workbench.data.tables.fingerprints import NO_VALUE, Hashes
from workbench.data.tables.mapping import reference_fields
from workbench.items.context import Context
from workbench.items.hashes import distinct_share
from workbench.items.ids import Ids, is_running
from workbench.items.sources import DataSpec, origin_table


class PoolRows:
    def __init__(self, datasets: Sequence[Dataset], spec: DataSpec) -> None:
        self.datasets, self.spec = tuple(datasets), spec.as_read(datasets)
        self._starts = [0, *accumulate(len(dataset) for dataset in datasets)]
        if len(self) > MAX_ITEMS:
            raise WorkbenchError(f"A project can hold at most {MAX_ITEMS:,} items. Split the data.")
        self.tables = [dataset.table for dataset in datasets if dataset.table is not None]
        self.table: Table | None = self.tables[0] if self.tables else None
        self.kind, self.has_own_ids = spec.kind, spec.has_own_ids
        self.has_images = datasets[0].has_images
        self.has_own_text = self.kind.item_role is Role.TEXT
        self.columns = [name for name in spec.roles if all(table.has_column(name) for table in self.tables)]
        self._columns_in = {
            table: {name: table.column(name) for name in self.columns} for table in self.tables
        }
        self.identity_columns = [c for c in self.columns if c not in (spec.id_column, spec.answer_key)]
        self.ids = self._read_ids()
        self.arrow_ids = self.ids.arrow

    def __len__(self) -> int:
        return self._starts[-1]

    @property
    def warnings(self) -> list[str]:
        return [warning for dataset in self.datasets for warning in dataset.warnings]

    @cached_property
    def worded(self) -> tuple[str, ...]:
        """The modalities whose features can be compared with words."""
        present = (IMAGE,) * self.has_images + (TEXT,) * self.datasets[0].has_text
        return tuple(filter(self.spec.recipe.reads_words, present))

    def is_read_from(self, path: Path) -> bool:
        return any(real_path(dataset.path) == real_path(path) for dataset in self.datasets)

    def rows_of(self, batch: int) -> slice:
        batches = [source.batch for source in self.spec.sources]
        return slice(*(self._starts[bisect_right(batches, each)] for each in (batch - 1, batch)))

    def find(self, item: str) -> int | None:
        if self.has_own_ids:
            row, tidied = self.ids.row_of(item), unicodedata.normalize("NFC", item.strip())
            return self.ids.row_of(tidied) if row is None and tidied != item else row
        row = int(item) - 1 if item.isdecimal() and len(item) < 12 else -1
        return row if 0 <= row < len(self) and self.ids[row] == item else None

    def locate(self, row: int) -> tuple[Dataset, int]:
        which = bisect_right(self._starts, row) - 1
        return self.datasets[which], row - self._starts[which]

    def name(self, row: int) -> str:
        return self.ids[row] if self.has_own_ids else f"{self.kind.noun.capitalize()} {self.ids[row]}"

    def title(self, row: int) -> str:
        """What to call an item in front of the person labeling, who must not read the answer off it."""
        hides_folders = self.kind.is_folder and self.spec.answer_key
        return self.ids[row].rpartition("/")[2] if hides_folders else self.name(row)

    def own_text(self, row: int) -> str | None:
        """The text of an item that is a text, as against one in its cells."""
        dataset, index = self.locate(row)
        return dataset.text(index) if self.has_own_text else None

    def image(self, row: int) -> ImageSource | None:
        dataset, index = self.locate(row)
        return dataset.image(index)

    def image_path(self, row: int) -> Path | None:
        dataset, index = self.locate(row)
        return dataset.image_path(index)

    def cells(self, row: int) -> dict[str, str]:
        return {name: cell for name, _, cell in self._cells(row, self.columns)}

    def shown_cells(self, row: int) -> list[tuple[Column, str]]:
        """What the person labeling sees: never the answer key or a column that was left out."""
        written = self.table.written_names if self.table else {}
        own = [
            (replace(column, name=written[name]) if name in written else column, cell)
            for name, column, cell in self._cells(row, self.shown_columns)
        ]
        return [*own, *zip(self.origins.columns, self.origins.row(row), strict=True)] if self.origins else own

    @cached_property
    def shown_columns(self) -> dict[str, Role]:
        unseen = {*self.spec.hidden, *self.spec.recipe.embedding_columns, self.spec.id_column}
        return {name: self.spec.roles[name] for name in self.columns if name not in unseen}

    @cached_property
    def reference_columns(self) -> dict[str, str]:
        """For each field of a reference, the column that holds it. Empty unless the items are references."""
        found = {
            field: name for field, name in reference_fields(self.columns).items() if name in self.columns
        }
        return found if found.keys() & {"abstract", "journal", "doi"} else {}

    @cached_property
    def origins(self) -> Table | None:
        """Each row's source and batch, where there are several. They are no part of an item."""
        return origin_table(self.spec, np.diff(self._starts), self.columns)

    @property
    def origin_columns(self) -> list[str]:
        return [column.name for column in self.origins.columns] if self.origins else []

    @cached_property
    def context(self) -> Context:
        return Context(self)

    def has_column(self, name: str) -> bool:
        """Whether `arrow` has it."""
        return name in self.columns or name in self.origin_columns or name in self.context.columns

    def column_cells(self, name: str) -> list[str]:
        return [cell for table in self.tables for cell in table.cells(name)]

    def arrow(self, name: str) -> pa.ChunkedArray:
        is_origin = name not in self.columns and name in self.origin_columns
        if name not in self.columns and not is_origin and name in self.context.columns:
            return pa.chunked_array([self.context.arrow(name)])
        tables = [self.origins] if self.origins and is_origin else self.tables
        return pa.chunked_array([part for table in tables for part in table.arrow(name).chunks], pa.string())

    def cell_hashes(self, name: str) -> Hashes:
        return np.concatenate([table.column(name).cell_hashes() for table in self.tables])

    def hashes(self, columns: list[str]) -> Ints:
        return np.concatenate([dataset.fingerprints(columns) for dataset in self.datasets])

    def is_running(self, name: str) -> bool:
        """In any one table, since each file may count from 1."""
        return any(is_running(table, name) for table in self.tables)

    def only_counts(self, name: str) -> bool:
        """Whether a column is a running number, and its cells differ in nothing else."""
        if self.spec.roles[name] not in (Role.ID, Role.IGNORED) or not self.is_running(name):
            return False
        return len(pc.replace_substring_regex(self.arrow(name), "[0-9]+", "").unique()) == 1

    def _cells(self, row: int, names: Iterable[str]) -> list[tuple[str, Column, str]]:
        dataset, index = self.locate(row)
        if (table := dataset.table) is None:
            return []
        cells = dict(zip(table.columns, table.row(index), strict=True))
        return [(name, column := self._columns_in[table][name], cells[column]) for name in names]

    def _read_ids(self) -> Ids:
        if not self.has_own_ids:
            return Ids(numbered(len(self)))
        # Ids whose hashes differ do too, and a table has those at hand.
        hashes = self.cell_hashes(self.spec.id_column) if self.spec.id_column else None
        parts = []
        for source, dataset in zip(self.spec.sources, self.datasets, strict=True):
            part = dataset.ids(self.spec.id_column)
            parts += (pc.utf8_replace_slice(part, 0, 0, source.prefix) if source.prefix else part).chunks
        ids = Ids(pa.chunked_array(parts, pa.string()).combine_chunks())
        if (
            hashes is not None
            and len(self.tables) == 1
            and distinct_share(hashes) == 1
            and NO_VALUE not in hashes
        ):
            return ids
        if (row := ids.row_of("")) is not None:
            fault = f"The id is empty at {self._place_of(row)}."
        elif (row := ids.first_repeat()) is not None:
            places = f"{self._place_of(ids.index(ids[row]))} and {self._place_of(row)}"
            fault = f"The id {ids[row]!r} is used twice: at {places}."
        else:
            return ids
        raise WorkbenchError(f"{fault} Give every item its own id, or use another id column or none.")

    def _place_of(self, row: int) -> str:
        dataset, index = self.locate(row)
        return dataset.place_of(index)
