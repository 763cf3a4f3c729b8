"""The cells of a table, packed as UTF-8: a million rows take about as much memory as their file."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Ints
from workbench.core.errors import WorkbenchError
from workbench.core.limits import MAX_CELL_LENGTH, MAX_CELLS, MAX_COLUMNS, MAX_ITEMS

Row = tuple[int, list[str]]  # its line in the file, and its cells

_BLOCK_CELLS = 30_000
_BLOCK_BYTES = 1_000_000
_CHUNK_ROWS = 2_000
_RUN_BYTES = 100_000


@dataclass(frozen=True)
class Grid:
    """Rows come in blocks. Within a block, each column is one piece of text with NUL between its cells."""

    text: Ints  # uint8
    pieces: Ints  # (blocks, columns + 1): where each piece starts in `text`
    first_rows: Ints  # (blocks + 1,)
    lines: Ints  # (rows,)

    @property
    def row_count(self) -> int:
        return len(self.lines)

    def row(self, index: int) -> list[str]:
        index = range(self.row_count)[index]
        block = int(np.searchsorted(self.first_rows, index, side="right")) - 1
        place, height = index - self.first_rows[block], self.first_rows[block + 1] - self.first_rows[block]
        text = self.text[self.pieces[block, 0] : self.pieces[block, -1]]
        edges = np.concatenate(([-1], np.flatnonzero(text == 0)))
        starts, ends = (edges[place:-1:height] + 1).tolist(), edges[place + 1 :: height].tolist()
        return [str(text.data[start:end], "utf-8") for start, end in zip(starts, ends, strict=True)]

    def chunks(self, column: int, step: int = 1) -> Iterator[list[str]]:
        """A column's cells, a few thousand at a time, from every `step`th block."""
        text, chunk = self.text.data, []
        for start, end in self.pieces[::step, column : column + 2].tolist():
            chunk += str(text[start : end - 1], "utf-8").split("\0")
            if len(chunk) >= _CHUNK_ROWS:
                yield chunk
                chunk = []
        if chunk:
            yield chunk

    def packed(self, column: int) -> Iterator[bytes]:
        """A column's cells, each followed by NUL, in runs long enough for array operations to pay."""
        text, run = self.text.data, bytearray()
        for start, end in self.pieces[:, column : column + 2].tolist():
            run += text[start:end]
            if len(run) >= _RUN_BYTES:
                yield bytes(run)
                run.clear()
        if run:
            yield bytes(run)

    def is_blank(self, column: int) -> bool:
        return not any("".join(chunk).strip() for chunk in self.chunks(column))

    def sample(self, column: int, size: int) -> list[str]:
        """Up to about `size` cells that are not blank, stripped, from all over the column."""
        for step in dict.fromkeys((max(1, len(self.pieces) // 16), 1)):
            cells = [cell for chunk in self.chunks(column, step) for cell in map(str.strip, chunk) if cell]
            if len(cells) >= min(size, 200):
                break
        if len(cells) <= size:
            return cells
        # Not every nth cell: that would see one value of a column that cycles.
        return [cells[row] for row in np.sort(np.random.default_rng(0).choice(len(cells), size, False))]


class GridBuilder:
    """Packs rows of equal width, and refuses a table past the limits."""

    def __init__(self, width: int, file_name: str) -> None:
        check_size(0, width, file_name)
        self._width, self._file_name = width, file_name
        self._block_rows = 32
        self._waiting: list[Row] = []
        self._text = bytearray()
        self._pieces: list[Ints] = []
        self._lines: list[Ints] = []
        self._first_rows = [0]

    def add(self, row: Row) -> None:
        self._waiting.append(row)
        if len(self._waiting) >= self._block_rows:
            self._pack()

    def finish(self) -> Grid:
        if self._waiting:
            self._pack()
        if not self._lines:
            raise WorkbenchError(f"{self._file_name} has a header but no rows of data below it.")
        text = np.frombuffer(self._text, np.uint8)
        return Grid(text, np.array(self._pieces), np.array(self._first_rows), np.concatenate(self._lines))

    def _pack(self) -> None:
        lines, rows = zip(*self._waiting, strict=True)
        self._waiting = []
        starts = [len(self._text)]
        for cells in zip(*rows, strict=True):
            piece = "\0".join(cells)
            if piece.count("\0") >= len(cells):
                piece = "\0".join(cell.replace("\0", "") for cell in cells)
            if len(piece) > MAX_CELL_LENGTH:
                for line, cell in zip(lines, cells, strict=True):
                    if len(cell) > MAX_CELL_LENGTH:
                        raise cell_too_long(line, self._file_name)
            self._text += piece.encode(errors="replace") + b"\0"
            starts.append(len(self._text))
        self._pieces.append(np.array(starts))
        self._lines.append(np.array(lines))
        self._first_rows.append(self._first_rows[-1] + len(rows))
        check_size(self._first_rows[-1], self._width, self._file_name)
        fitting = _BLOCK_BYTES * len(rows) // (starts[-1] - starts[0])
        self._block_rows = max(32, min(_BLOCK_CELLS // self._width, fitting, _CHUNK_ROWS))


def check_size(rows: int, columns: int, file_name: str) -> None:
    for count, limit, what, remedy in (
        (columns, MAX_COLUMNS, "columns", "Check that each item is a row, or leave some columns out."),
        (rows, MAX_ITEMS, "rows", "Split it, or take a random sample of its rows."),
        (rows * columns, MAX_CELLS, "cells", "Split it, or leave some columns out."),
    ):
        if count > limit:
            raise WorkbenchError(f"{file_name} has more than {limit:,} {what}, which is the limit. {remedy}")


def cell_too_long(line: int, file_name: str) -> WorkbenchError:
    return WorkbenchError(
        f"Line {line} of {file_name} has a cell of more than {MAX_CELL_LENGTH:,} characters, which is the "
        "limit. Shorten it, or close the quotation mark that opens there."
    )
