"""A table that has been read."""

import json
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from workbench.core.arrays import Bools, Floats, Ints
from workbench.data.tables.columns import Column, Scan, read_as
from workbench.data.tables.contents import Contents
from workbench.data.tables.fingerprints import Hashes, row_hashes, value_hashes, written_hashes
from workbench.data.tables.formats.references import ALL_FIELDS, REFERENCE_FORMATS
from workbench.data.tables.grid import Grid
from workbench.data.tables.names import NameIndex
from workbench.data.tables.options import Decisions, Layout, Role, TableOptions
from workbench.data.tables.spelling import Spelling, ends_in_year


class Table:
    """Never changes, so threads may share it. The arrays that it hands out may be read-only."""

    def __init__(
        self,
        path: Path,
        contents: Contents,
        columns: Sequence[Column],
        warnings: Iterable[str],
        decisions: Decisions | None,
    ) -> None:
        self.path = path
        self.row_count = contents.grid.row_count
        self.warnings = tuple(warnings)
        self.format, self.sheets = contents.layout.format, contents.sheets
        self.file_columns = contents.file_columns  # before any were mapped
        self.decided: TableOptions = contents.decided
        self.decisions = decisions  # for a project to store; None for a table that has no file
        self.ambiguities = contents.ambiguities  # each is among the warnings too
        self._grid = contents.grid
        self._set_columns(columns)
        self.written_names: Mapping[str, str] = {}  # of the columns that go by another name than in the file

    def with_columns(self, columns: Iterable[Column]) -> "Table":
        table = copy(self)
        table._set_columns(columns)
        return table

    def renamed(self, names: Mapping[str, str]) -> "Table":
        """The same table, with other names for some of the file's. A name that is taken is not given."""
        written = {
            new: old for old, new in names.items() if self.has_column(old) and not self.has_column(new)
        }
        if not written:
            return self
        given = {self.column(old).name: new for new, old in written.items()}
        table = self.with_columns(replace(c, name=given.get(c.name, c.name)) for c in self.columns)
        table.written_names = {new: old for old, new in given.items()}
        return table

    def arranged(self, spellings: Mapping[str, Spelling]) -> "Table":
        """Only these columns, in this order, each read with the spelling given."""
        columns = []
        for name, spelling in spellings.items():
            if (column := self.column(name)).spelling != spelling:
                scan = Scan(self._grid, column.position, spelling)
                column = read_as(scan, column.name, column.role, column.reason)
            columns.append(column)
        return self.with_columns(columns)

    def take(self, rows: Ints) -> "Table":
        """Only these rows, which are in order. The columns' ranges and levels stay those of the file."""
        table = copy(self)
        table._grid = self._grid.take(rows)
        table.row_count = len(rows)
        table.columns = tuple(
            replace(
                c,
                missing=int(self.missing(c.name)[rows].sum()),
                values=None if c.values is None else c.values[rows],
                codes=None if c.codes is None else c.codes[rows],
                hashes=None if c.hashes is None else c.hashes[rows],
            )
            for c in self.columns
        )
        return table

    def written_name(self, name: str) -> str:
        """What the file calls the column now."""
        return self.written_names.get(name, name)

    def with_role(self, names: Sequence[str], role: Role, reason: str) -> "Table":
        others = [c for c in self.columns if c.name in names and c.role != role]
        reread = {c: read_as(self._scan(c.name), c.name, role, reason, c.hashes) for c in others}
        return self.with_columns(reread.get(column, column) for column in self.columns)

    def column(self, name: str) -> Column:
        """By exact name, else regardless of case and padding if only one column fits."""
        return self.columns[self._names.find(name)]

    def has_column(self, name: str) -> bool:
        return self._names.get(name) is not None

    def row(self, index: int) -> list[str]:
        """One cell for each column, as written."""
        cells = self._grid.row(index)
        return [cells[column.position] for column in self.columns]

    def original(self, index: int) -> list[tuple[str, str]]:
        """Every field that the file gives a row, by the file's own names, be it shown, left out or neither.

        A reference's tags repeat as they do in the file, and a wrapped value keeps its line breaks.
        """
        cells = {column.name: self._grid.cell(index, column.position) for column in self.file_columns}
        if self.format in REFERENCE_FORMATS:
            return [(tag, value) for tag, value in json.loads(cells[ALL_FIELDS])]
        return [(name, cell.strip()) for name, cell in cells.items() if cell.strip()]

    def cell(self, index: int, name: str) -> str:
        """As written. Far quicker than `row` in a wide table."""
        return self._grid.cell(index, self.column(name).position)

    def line_of(self, index: int) -> int:
        """The line of the file, or row of the sheet, on which a row starts."""
        return int(self._grid.lines[index])

    def cells(self, name: str) -> list[str]:
        """As written, without outer padding."""
        return [cell for chunk in self._scan(name).chunks() for cell in map(str.strip, chunk.to_pylist())]

    def arrow(self, name: str) -> pa.ChunkedArray:
        """The same cells as `cells`, as Arrow strings without nulls."""
        return self._grid.stripped(self.column(name).position)

    def missing(self, name: str) -> Bools:
        column = self.column(name)
        if column.values is not None:
            return np.isnan(column.values)
        return self._scan(name).missing(column.hashes) if column.codes is None else column.codes < 0

    def numbers(self, name: str) -> Floats:
        """NaN where a cell is missing or not a number. Dates are days since 1970, and 80% is 0.8."""
        values = self.column(name).values
        return self._scan(name).values() if values is None else _read_only(values)

    def categories(self, name: str) -> tuple[Ints, list[str]]:
        """A code for each row, -1 where missing, and the sorted names that the codes stand for."""
        column = self.column(name)
        codes, levels = (
            self._scan(name).categories() if column.codes is None else (column.codes, column.levels)
        )
        return _read_only(codes), list(levels)

    def fingerprints(self, names: Iterable[str]) -> Hashes:
        """A lasting hash of each row's values in these columns, however the file spells or orders them."""
        wanted = list(names)
        return row_hashes(self.row_count, wanted, (self.column(name).cell_hashes() for name in wanted))

    def hashes_of(self, name: str, cells: list[str]) -> Hashes:
        """What these cells would hash to in the column."""
        column = self.column(name)
        if column.values is None:
            return written_hashes(cells, column.spelling)
        return value_hashes(column.spelling.values(cells))

    def options_for_similar(self) -> TableOptions:
        """For reading another file of this kind, in any format, so that its columns get the same roles."""
        # A few new rows may not show whether the day comes first. Dates that do show it keep their own order.
        orders = [
            column.spelling.day_first
            for column in self.columns
            if column.role is Role.DATE and any(map(ends_in_year, self._grid.sample(column.position, 20)))
        ]
        return TableOptions(
            day_first=orders[0] if orders else None,
            missing=self.decided.missing,
            missing_in=self.decided.missing_in,
            inherited_roles=self.decided.roles,
        )

    def _set_columns(self, columns: Iterable[Column]) -> None:
        self.columns = tuple(columns)
        self.decided = replace(self.decided, roles={column.name: column.role for column in self.columns})
        self._names = NameIndex((column.name for column in self.columns), self.path.name)

    def _scan(self, name: str) -> Scan:
        column = self.column(name)
        return Scan(self._grid, column.position, column.spelling)


def _read_only(array: np.ndarray) -> np.ndarray:
    view = array.view()
    view.flags.writeable = False
    return view


def table_of(cells: Mapping[str, pa.Array], reason: str, dates: Sequence[str] = ()) -> Table:
    """Columns that no file holds, of `dates` or with few different cells. They are only shown."""
    count = len(next(iter(cells.values())))
    grid = Grid(pa.table(cells), np.arange(1, count + 1), np.array([0, count]))
    scans = {name: Scan(grid, position, Spelling()) for position, name in enumerate(cells)}
    columns = [
        read_as(scan, name, Role.DATE, reason)
        if name in dates
        else replace(read_as(scan, name, Role.CATEGORY, reason), role=Role.ID)
        for name, scan in scans.items()
    ]
    contents = Contents(grid=grid, layout=Layout(format=""), columns=(), decided=TableOptions())
    return Table(Path(), contents, columns, (), None)
