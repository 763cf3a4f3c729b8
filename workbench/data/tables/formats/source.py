"""What every file format is turned into, numbered rows of text, and decoding the formats that are text."""

import re
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from io import StringIO, TextIOWrapper
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from workbench.core.errors import WorkbenchError
from workbench.core.limits import MAX_CELL_LENGTH
from workbench.core.progress import Progress, no_progress
from workbench.data.tables.ambiguities import Ambiguity
from workbench.data.tables.grid import Batch, Row, cell_too_long
from workbench.data.tables.names import name_lines
from workbench.data.tables.options import Layout, Role

READING = "Reading the table"
BLOCK_LENGTH = 900_000  # characters; too few to hold a cell past the limit
HEAD_LINES = 400
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19]")
_SAMPLE = 1 << 18
_LONGEST_LINE = 32 * MAX_CELL_LENGTH


class Merge(NamedTuple):
    top: int  # lines, from 1
    bottom: int
    left: int  # places in a row, from 0
    right: int


class Merges:
    """Ranges are filled downwards before the table is found, and across after: a title must look like one."""

    def __init__(self, ranges: Iterable[Merge] = ()) -> None:
        self._ranges = sorted(ranges)
        self._on_line: dict[int, list[Merge]] = {}  # those with a value; grows in `filled_down`
        self._lower_parts: list[tuple[int, int]] = []  # a line, and the one on which its cells start

    def __bool__(self) -> bool:
        return bool(self._ranges)

    def filled_down(self, rows: Iterable[Row], keep_all: bool) -> Generator[Row, None, None]:
        """A row with nothing of its own is only the lower part of a tall one, and stays blank unless kept."""
        waiting = self._ranges[::-1]
        current: list[tuple[Merge, str]] = []
        for line, cells in rows:
            current = [(merge, value) for merge, value in current if merge.bottom >= line]
            while waiting and waiting[-1].top <= line:
                merge = waiting.pop()
                if 0 <= merge.left < len(cells) and cells[merge.left].strip():
                    current.append((merge, cells[merge.left]))
            if current and not keep_all and not any(map(str.strip, cells)):
                self._lower_parts.append((line, max(merge.top for merge, _ in current)))
            elif current:
                self._on_line[line] = [merge for merge, _ in current]
                for merge, value in current:
                    cells[merge.left] = cells[merge.left] or value
            yield line, cells

    def filled_across(self, row: Row) -> Row:
        line, cells = row
        if not self.is_banner(line, len(cells)) or sum(map(bool, cells)) > 1:
            for merge in self._on_line.get(line, ()):
                for at in range(merge.left + 1, min(merge.right + 1, len(cells))):
                    cells[at] = cells[at] or cells[merge.left]
        return row

    def without_header(self, rows: Iterator[Row], header: int) -> Iterator[Row]:
        """A name or title that reaches below the header's line is no value there."""

        def cleared(row: Row) -> list[str]:
            for merge in self._on_line.get(row[0], ()):
                if merge.top <= header:
                    row[1][merge.left] = ""
            return row[1]

        return (row for row in rows if not any(row[1]) or any(cleared(row))) if self else rows

    def warnings(self, header: int) -> list[str]:
        lines = [line for line, top in self._lower_parts if top > header]
        if not lines:
            return []
        return [
            f"Left out as only the lower part of merged cells: {name_lines(lines)}. "
            "If that is wrong, choose to keep all rows."
        ]

    def is_banner(self, line: int, width: int) -> bool:
        """Whether one cell covers most of this line."""
        return any(merge.right - merge.left + 1 > max(1, width / 2) for merge in self._on_line.get(line, ()))

    def groups_names_below(self, line: int, below: int) -> bool:
        """Whether a header goes on below: some names reach down, and others span a group of columns."""
        merges = self._on_line.get(line, ())
        return any(merge.bottom >= below for merge in merges) and any(
            merge.right > merge.left and merge.bottom < below for merge in merges
        )


@dataclass(kw_only=True)
class RowSource:
    rows: Generator[Row, None, None]
    layout: Layout  # as far as the format settles it
    # The rest of `rows`, given the table's width, with regular stretches as batches.
    in_batches: Callable[[int], Iterator[Row | Batch]] | None = None
    names: list[str] | None = None  # from formats that name their columns themselves
    # What the format itself says of columns, by their positions: a role and why, and a question's wording.
    roles: dict[int, tuple[Role, str]] = field(default_factory=dict)
    descriptions: dict[int, str] = field(default_factory=dict)
    # Columns with fractions stored as numbers, whose decimal mark is thus a point. Grows with `rows`.
    with_points: set[int] = field(default_factory=set)
    sheets: tuple[str, ...] = ()
    merges: Merges = field(default_factory=Merges)
    warnings: list[str] = field(default_factory=list)  # grows while `rows` is read
    ambiguities: list[Ambiguity] = field(default_factory=list)
    # By column: the line of a formula with no result.
    uncomputed: dict[int, int] = field(default_factory=dict)


def row_as_text(values: Iterable[object], with_points: set[int], durations: bool) -> list[str]:
    cells = []
    for column, value in enumerate(values):
        cells.append(as_text(value, durations))
        if isinstance(value, float) and "." in cells[-1]:
            with_points.add(column)
    return cells


def as_text(value: object, durations: bool) -> str:
    """A stored value as a spreadsheet would show it."""
    if isinstance(value, str):
        return value
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() and abs(value) < 1e20 else f"{value:.15g}"
    if value is None:
        return ""
    if isinstance(value, datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, timedelta):
        return duration_text(value.total_seconds(), durations)
    if isinstance(value, bytes):
        return f"({len(value):,} bytes)"
    return str(value)


def duration_text(seconds: float, exact: bool = True) -> str:
    if not exact:  # in whole seconds, with the hours rounded down
        minutes, whole = divmod(round(seconds), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{whole:02}"
    minutes, micro = divmod(round(abs(seconds) * 1e6), 60_000_000)
    text = f"{minutes // 60}:{minutes % 60:02}:{micro / 1e6:09.6f}".rstrip("0").removesuffix(".")
    return f"-{text}" if seconds < 0 else text


class UnreadFormat(WorkbenchError):
    """No reading option can help."""


def first_lines(path: Path, encoding: str) -> list[str]:
    head: list[str] = []
    length = 0
    with closing(read_lines(path, encoding, no_progress)) as lines:
        for line in islice(lines, HEAD_LINES):
            head.append(line)
            length += len(line)
            if length > _SAMPLE and len(head) >= 5:
                break
    start = "".join(head)[:8192]
    if len(_CONTROL.findall(start)) > len(start) / 50:
        raise _not_text(path)
    return head


def read_lines(path: Path, encoding: str, progress: Progress) -> Generator[str, None, None]:
    for block in read_blocks(path, encoding, progress):
        yield from StringIO(block)


def read_blocks(path: Path, encoding: str, progress: Progress) -> Generator[str, None, None]:
    """Whole lines, many at a time, without byte-order marks."""
    size = path.stat().st_size
    with path.open("rb") as raw, TextIOWrapper(raw, encoding) as file:
        lines_read = 0
        try:
            # Line by line, the many brief reads would each take the GIL back before a waiting thread woke.
            while block := file.read(BLOCK_LENGTH):
                rest = file.readline(_LONGEST_LINE)
                lines_read += block.count("\n")
                if len(rest) == _LONGEST_LINE:
                    raise cell_too_long(lines_read + 1, path.name)
                lines_read += 1
                progress(READING, raw.tell(), size)
                yield (block + rest).removeprefix("\ufeff").replace("\n\ufeff", "\n")
        except UnicodeError as error:
            raise wrong_encoding(path, encoding) from error


def wrong_encoding(path: Path, encoding: str) -> WorkbenchError:
    return WorkbenchError(
        f"{path.name} is not all {encoding} text. Choose its encoding, or save it again as UTF-8."
    )


def _not_text(path: Path) -> WorkbenchError:
    return WorkbenchError(
        f"{path.name} is binary data, or text in a rare encoding. "
        "Choose its encoding, or save it again as CSV (UTF-8) or xlsx."
    )
