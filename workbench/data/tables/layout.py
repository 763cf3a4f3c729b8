"""Telling the records from what surrounds them: titles, blank rows, repeated headers, notes and totals."""

import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

from workbench.core.errors import WorkbenchError
from workbench.data.tables.grid import Grid, GridBuilder, Row, check_size
from workbench.data.tables.header import Body, filled, find_header, is_word
from workbench.data.tables.names import fold, name_lines, shorten
from workbench.data.tables.source import Source

_LONGEST_FOOTER = 20
_UNIT = re.compile(r"-+|\(.*\)|\[.*\]")
_NOTE = re.compile(
    r"#\s|\*+\s?\w|©|(?:sources?|notes?|quelle|fuente)\s?:|\(?\d+ (?:rows?|records?)\b"
    r"|(?:generated|exported|printed) (?:on|by|at|from)\b|end of (?:file|report|data)",
    re.IGNORECASE,
)
_TOTAL = re.compile(
    r"(?:grand |sub-?)?(?:total[es]?|sum|summe|gesamt|mean|average|avg|median|mittelwert|moyenne):?",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Layout:
    grid: Grid
    names: list[str]  # as written
    header: int | None  # its line; 0 for none; None for a format without one


def lay_out(source: Source, header: int | None, file_name: str) -> Layout:
    """Pack the records of `source`, and add to its warnings whatever is left out."""
    if source.names is not None:
        if not source.names:
            raise _empty(file_name)
        return Layout(_pack(source.rows, len(source.names), file_name), source.names, None)
    head, gaps = _head(source.rows, header or 0, file_name)
    body = Body.of(head)
    if header is None:
        start, has_header = find_header(head, body)
        if not has_header:
            source.doubts["header"] = (
                f"Line {head[start][0]} looks like data, so the columns are numbered. "
                "If it holds their names, choose it as the header."
            )
        if start:
            source.warnings.append(_left_out("above the table", head[:start]))
    else:
        start, has_header = 0, header > 0
        if has_header and head[0][0] != header:
            raise WorkbenchError(
                f"Line {header} of {file_name} is blank. Choose the line that names the columns."
            )
    names = list(head[start][1]) if has_header else []
    records = head[start + has_header :]
    if has_header and len(records) > 2 and _is_units(records[0][1], body):
        source.warnings.append(_left_out("as units or a second header", [records.pop(0)]))
    if names and _lacks_name_for_row_names(names, records):
        names.insert(0, "")
    lengths = sorted(len(cells) for _, cells in records) or [0]
    width = max(len(names), lengths[len(lengths) // 2] if names else lengths[-1])
    names += [""] * (width - len(names))
    sieve = _Sieve(names, body, records)
    grid = _pack(sieve.records(chain(records, source.rows), gaps), width, file_name)
    source.warnings += sieve.warnings()
    return Layout(grid, names, head[start][0] if has_header else 0)


def _empty(file_name: str) -> WorkbenchError:
    return WorkbenchError(f"{file_name} is empty. Choose a file or sheet with one row for each item.")


def _head(rows: Iterator[Row], first_line: int, file_name: str) -> tuple[list[Row], set[int]]:
    """The first rows that are not blank, and the lines of those that follow a blank one."""
    head: list[Row] = []
    gaps: set[int] = set()
    after_gap = False
    cell_count = 0
    for line, cells in rows:
        if line < first_line or not any(map(str.strip, cells)):
            after_gap = True
        else:
            check_size(0, len(cells), file_name)
            if after_gap:
                gaps.add(line)
            after_gap = False
            head.append((line, cells))
            cell_count += len(cells)
            if len(head) >= 300 or (cell_count > 100_000 and len(head) >= 20):
                break
    if not head and first_line > 1:
        raise WorkbenchError(
            f"{file_name} ends before line {first_line}. Choose an earlier line as the header."
        )
    if not head:
        raise _empty(file_name)
    return head, gaps


def _pack(rows: Iterable[Row], width: int, file_name: str) -> Grid:
    builder = GridBuilder(width, file_name)
    for row in rows:
        builder.add(row)
    return builder.finish()


def _is_units(cells: list[str], body: Body) -> bool:
    words, values = body.words_and_values(cells)
    written = {cell.strip() for cell in cells[:200]} - {""}
    if values or any(cell.strip() in written for row in body.rows for cell in row[:200] if row is not cells):
        return False
    return words >= 2 or all(map(_UNIT.fullmatch, written))


def _lacks_name_for_row_names(names: list[str], records: list[Row]) -> bool:
    """R writes no name above its row names, which shifts the header by one."""
    return (
        len(records) > 1
        and all(len(cells) == len(names) + 1 for _, cells in records)
        and any(cells[-1].strip() for _, cells in records)
        and len({cells[0] for _, cells in records}) == len(records)
        and not any(re.search(r"\d[.,]\d", cells[0]) for _, cells in records)
    )


def _left_out(why: str, rows: list[Row]) -> str:
    first = next(cell for cell in rows[0][1] if cell.strip())
    return f"Left out {why}: {name_lines([line for line, _ in rows])}, starting {shorten(first)}."


class _Sieve:
    """Lets records through, at the table's width, and remembers what it held back."""

    def __init__(self, names: list[str], body: Body, head: list[Row]) -> None:
        self._names = [fold(name) for name in names]
        self._body = body
        full = [cells for _, cells in head if filled(cells) > 1]
        # Where many rows have a single cell (texts awaiting a label, say), one more is no title.
        self._lone_is_odd = body.usual_fill > 1 and len(head) - len(full) <= max(3, len(head) // 10)
        self._most_words = max((len(cells[0].split()) for cells in full), default=0)
        self._labels = Counter(fold(cell) for _, cells in head for cell in cells[:3])
        earlier = full[: max(2, len(full) - 5)][:50]
        self._always_named = [
            at
            for at in range(min(len(names), 50))
            if all(at < len(cells) and is_word(cells[at]) for cells in earlier)
        ]
        self._notes: list[Row] = []
        self._headers: list[Row] = []
        self._footer: list[Row] = []
        self._long: list[int] = []
        self._short: list[int] = []

    def records(self, rows: Iterable[Row], gaps: set[int]) -> Iterator[Row]:
        """`gaps` holds the lines of rows that follow a blank one, and is added to."""
        width = len(self._names)
        probe = next((at for at, name in enumerate(self._names) if name), 0)
        probe_name, other = self._names[probe], min(probe + 1, width - 1)
        tail: deque[Row] = deque()
        after_gap = False
        for row in rows:
            line, cells = row
            key = cells[probe].strip() if len(cells) == width else ""
            if not key or not cells[other].strip() or key.casefold() == probe_name:
                count = filled(cells)
                if count == 0:
                    after_gap = True
                    continue
                if self._is_header(cells):
                    if tail and self._lone_is_odd and filled(tail[-1][1]) == 1 and tail[-1][0] in gaps:
                        self._notes.append(tail.pop())
                    self._headers.append(row)
                    continue
                if self._is_note(cells, count):
                    self._notes.append(row)
                    continue
            if after_gap:
                gaps.add(line)
                after_gap = False
            tail.append(row)
            if len(tail) > _LONGEST_FOOTER:
                row = tail.popleft()
                yield row if len(row[1]) == width else self._fit(row)
        last = list(tail)
        end = self._footer_start(last, gaps)
        self._footer = last[end:]
        yield from map(self._fit, last[:end])

    def warnings(self) -> list[str]:
        found = [
            _left_out(why, sorted(rows))
            for why, rows in (
                ("as a title or note", self._notes),
                ("as a repeat of the header", self._headers),
                ("as a footer", self._footer),
            )
            if rows
        ]
        width = len(self._names)
        if self._long:
            found.append(
                f"There are more than {width} cells on {name_lines(self._long)}, so values may be in the "
                "wrong columns, and the extra ones are left out. Put quotes around cells that hold the "
                "separator."
            )
        if self._short:
            found.append(
                f"There are fewer than {width} cells on {name_lines(self._short)}; the rest are missing."
            )
        return found

    def _fit(self, row: Row) -> Row:
        line, cells = row
        width = len(self._names)
        if any(map(str.strip, cells[width:])):
            self._long.append(line)
        elif any(self._names[len(cells) :]):
            self._short.append(line)
        return line, cells[:width] + [""] * (width - len(cells))

    def _is_header(self, cells: list[str]) -> bool:
        if len(self._names) == 1 and not self._body.value_columns:
            return False
        return [fold(cell) for cell in cells if cell.strip()] == [name for name in self._names if name]

    def _is_note(self, cells: list[str], count: int) -> bool:
        if count > 1:
            return cells[0].startswith("# ") and len(cells) != len(self._names)
        if not self._lone_is_odd:
            return False
        column, text = next((at, cell.strip()) for at, cell in enumerate(cells) if cell.strip())
        if column in self._body.value_columns:
            return is_word(text)
        if column > 0 or self._most_words > 8:
            return False
        return bool(_NOTE.match(text)) or (
            self._body.usual_fill > 2 and len(text.split()) > self._most_words + 1
        )

    def _is_total(self, cells: list[str]) -> bool:
        first = next(cell for cell in cells if cell.strip())
        if not _TOTAL.fullmatch(first.strip()) or self._labels[fold(first)] > 1:  # "average" can be a grade
            return False
        return sum(map(is_word, cells[:50])) == 1 < filled(cells)

    def _footer_start(self, last: list[Row], gaps: set[int]) -> int:
        """Totals and notes are known by their first word; other footers are set apart by a blank row."""
        end = len(last)
        unlike_records = True  # all the rows from here on
        for at in range(len(last) - 1, 0, -1):
            line, cells = last[at]
            words, values = self._body.words_and_values(cells)
            is_labeled = self._is_total(cells) or (words > values and bool(_NOTE.match(cells[0].strip())))
            unlike_records &= is_labeled or words > values or self._is_sparse(cells)
            if unlike_records and (is_labeled or (line in gaps and len(gaps) <= 10)):
                end = at
            elif line in gaps and words > max(values, 1) and len(gaps) <= 10:
                end = at  # the header of a small table of its own
        return end

    def _is_sparse(self, cells: list[str]) -> bool:
        """Mostly blank, or without any of the names and categories that every record has."""
        is_nameless = bool(self._always_named) and not any(
            cells[at].strip() for at in self._always_named if at < len(cells)
        )
        return is_nameless or filled(cells) <= self._body.usual_fill / 2
