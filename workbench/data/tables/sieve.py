"""Telling records from the units, titles, notes, repeated headers and totals among them.

A row is suspect if it looks like one of those. It is left out unasked only if it cannot be a record.
If it is like the records it is kept, and otherwise the person is asked.
"""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

import numpy as np
import pyarrow.compute as pc
from xxhash import xxh3_64_hexdigest

from workbench.data.tables.ambiguities import MOST_CELLS, Ambiguity, Reading
from workbench.data.tables.formats.source import RowSource
from workbench.data.tables.grid import Batch, Grid, Row
from workbench.data.tables.header import Body, filled, is_word
from workbench.data.tables.names import are_ascii_words, cell_key, name_lines, shorten
from workbench.data.tables.options import TableOptions
from workbench.data.tables.totals import TOTAL, find_totals

_LONGEST_FOOTER = 20
_UNIT = re.compile(r"-+|\(.*\)|\[.*\]")
_TAG = re.compile(r"#[A-Za-z]\w*(?:\s*\+[A-Za-z]\w*)*")
_CREDIT = re.compile(
    r"©|(?:sources?|quelle|fuente)\s?:|\(?\d+ (?:rows?|records?)\b"
    r"|(?:generated|exported|printed) (?:on|by|at|from)\b|end of (?:file|report|data)",
    re.IGNORECASE,
)
_NOTE = re.compile(rf"#\s|\*+\s?\w|notes?\s?:|{_CREDIT.pattern}", re.IGNORECASE)
_KNOWN_UNIT = re.compile(
    r"(?:[kcdmnμu]?(?:m|g|l|s|mol|pa|hz|w|v)|°[cf]?|deg ?[cf]?|%|pp[mb]|h|min|hpa|years|days)[23]?"
)
_ANY_UNIT = re.compile(
    rf"{_KNOWN_UNIT.pattern}|[-–]*|units?:?|einheit|[kμm]?(?:a|j|n|u|iu|wh|bar|cal)|mmhg|bpm|rpm|psi|db|ha|t|k"
    r"|in|ft|lbs?|oz|mph|sec|hrs?|d|day|y|yrs?|year|months|weeks|usd|eur|gbp|[$€£]|count|ntu"
)
_UNITS, _TITLE = "units or a second header", "a title or note"
_HEADER, _FOOTER = "a repeat of the header", "a footer"
_TOTALS, _RAGGED = "a total of other rows", "shifted cells"


class Sieve:
    """Lets records through, at the table's width, and remembers what it held back."""

    fence: Sequence[str] = ["```"]  # ends a table copied from Markdown

    def __init__(
        self, names: list[str], body: Body, head: list[Row], options: TableOptions, source: RowSource
    ) -> None:
        self._names = [cell_key(name) for name in names]
        self._body, self._options, self._merges = body, options, source.merges
        self._separator = source.layout.separator if options.cells.corrected else None
        full = [cells for _, cells in head if filled(cells) > 1]
        # Where many rows have a single cell (texts awaiting a label, say), one more is no title.
        self._lone_is_odd = body.usual_fill > 1 and len(head) - len(full) <= max(3, len(head) // 10)
        self._most_words = max((len(cells[0].split()) for cells in full), default=0)
        self._labels = Counter(cell_key(cell) for _, cells in head for cell in cells[:3])
        earlier = full[: max(2, len(full) - 5)][:50]
        self._always_named = [
            at
            for at in range(min(len(names), 50))
            if all(at < len(cells) and is_word(cells[at]) for cells in earlier)
        ]
        self._header_may_be_record = not body.value_columns and body.resembles(names)
        self._first_column = next((at for at, name in enumerate(self._names) if name), 0)
        self._second_column = min(self._first_column + 1, len(names) - 1)
        self._first_is_always_filled = True
        self._dropped: dict[str, list[Row]] = defaultdict(list)
        self._kept: dict[int, tuple[str, Row]] = {}  # by line
        self._pinned = None if options.left_out is None else set(options.left_out)
        self.left_out: list[str] = []  # hashes of the rows that were dropped only because that was asked for
        self._ragged: list[Row] = []
        self._short: list[int] = []

    def leading(self, units: list[Row], titles: list[Row]) -> Iterator[Row]:
        """Those that are kept of the suspect rows before the first sure record."""
        corrected = self._options.cells.corrected
        for row in units:
            is_clear = corrected and (are_tags(row[1]) or stands_for_units(row[1], self._body))
            if not self.drops(row, _UNITS, is_clear or _names_units(row[1])):
                yield self._fit(row)
        for row in titles:
            fits = len(row[1]) == len(self._names) or self._body.words_and_values(row[1])[1] > 0
            if not self.drops(row, _TITLE, not fits or self._is_plain_note(row)):
                yield self._fit(row)

    def records(self, parts: Iterable[Row | Batch], gaps: set[int]) -> Iterator[Row | Batch]:
        """`gaps` holds the lines of rows that follow a blank one, and is added to."""
        width = len(self._names)
        tail: deque[Row] = deque()
        after_gap = False
        for row in self._unpack_doubtful(parts):
            if isinstance(row, Batch):
                if after_gap:
                    gaps.add(int(row.lines[0]))
                    after_gap = False
                yield from map(self._passed, tail)
                tail.clear()
                self._first_is_always_filled &= row.cells[self._first_column].index("").as_py() < 0
                yield row
                continue
            line, cells = row
            if len(cells) != width or self._is_doubtful(
                cells[self._first_column], cells[self._second_column]
            ):
                count = filled(cells)
                if count == 0:
                    after_gap = True
                    continue
                if self._is_header(cells):
                    if tail and self._lone_is_odd and filled(tail[-1][1]) == 1 and tail[-1][0] in gaps:
                        title = tail.pop()
                        if not self.drops(title, _TITLE, True):
                            tail.append(title)
                    if self.drops(row, _HEADER, not self._header_may_be_record):
                        continue
                elif self._is_note(row, count) and self.drops(row, _TITLE, self._is_plain_note(row)):
                    continue
            if after_gap:
                gaps.add(line)
                after_gap = False
            tail.append(row)
            if len(tail) > _LONGEST_FOOTER:
                yield self._passed(tail.popleft())
        last = list(tail)
        end = self._footer_start(last, gaps)
        yield from map(self._fit, last[:end])
        is_plain = self._is_plain_footer(last, end, gaps)
        for row in last[end:]:
            if not self.drops(row, _FOOTER, is_plain or self._is_credit(row[1])):
                yield self._fit(row)

    def finish(self, grid: Grid) -> Grid:
        """Decide on the rows that can be judged only beside all the others."""
        if not self._options.cells.corrected or self._options.suspect_rows == "keep":
            return grid
        totals = find_totals(grid, self._first_column, self._body.value_columns, self._kept)
        lines = [
            row[0] for row, is_sure in totals if self.drops(row, _TOTALS, is_sure and not self._fits(row))
        ]
        ragged = [row for row in self._ragged if row[0] not in lines]
        lines += [row[0] for row in ragged if self.drops(row, _RAGGED, False)]
        return grid.take(np.flatnonzero(~np.isin(grid.lines, lines))) if lines else grid

    def dropped_lines(self) -> list[int]:
        return [line for rows in self._dropped.values() for line, _ in rows]

    def warnings(self, row_count: int) -> list[str]:
        found = [
            f"Left out as {why}: {name_rows(sorted(rows))}. If that is wrong, choose to keep all rows."
            for why, rows in self._dropped.items()
        ]
        if 0 < len(self._short) < row_count / 2:  # some tools end every row at its last value
            width = len(self._names)
            found.append(
                f"There are fewer than {width} cells on {name_lines(self._short)}; the rest are missing."
            )
        return found

    def ambiguities(self) -> list[Ambiguity]:
        """About the suspect rows that are still there."""
        asked, kept = self._options.suspect_rows, sorted(self._kept.values(), key=lambda each: each[1])
        if not kept or asked == "keep":
            return []
        groups = {why: [row for reason, row in kept if reason == why] for why in dict(kept)}
        text = " ".join(f"There may be {why} on {name_rows(rows)}." for why, rows in groups.items())
        if _RAGGED in groups:
            text += " Cells beyond the last column are lost, unless you mend the file with quotes."
        is_safe = (
            asked == "keep_unclear"
            or not self._options.cells.corrected
            or all(why not in (_RAGGED, _HEADER) and self._fits(row) for why, row in kept)
        )
        cells = tuple(shorten(", ".join(row[1][:12]).strip(", "), 60) for _, row in kept[:MOST_CELLS])
        readings = (
            Reading("Keep as items", {"suspect_rows": "keep_unclear"}, cells),
            Reading("Leave out", {"suspect_rows": "drop"}, cells),
        )
        return [Ambiguity("suspect_rows", text + " Such rows are kept." * is_safe, readings, is_safe)]

    def _fits(self, row: Row) -> bool:
        """Whether it has a name or a code like those of the records."""
        return self._body.resembles(row[1]) and not TOTAL.match(row[1][0].strip())

    def _is_credit(self, cells: list[str]) -> bool:
        """Such as a source, under a table of numbers with short names."""
        return (
            self._options.cells.corrected
            and bool(self._body.value_columns and _CREDIT.match(cells[0].strip()))
            and self._most_words <= 8
            and not self._body.words_and_values(cells)[1]
            and not self._body.resembles(cells)
        )

    def _is_doubtful(self, first: str, second: str) -> bool:
        """A quick test, by a row's first two cells, that nearly every record passes."""
        return first.strip().casefold() in ("", self._names[self._first_column]) or not second.strip()

    def _unpack_doubtful(self, parts: Iterable[Row | Batch]) -> Iterator[Row | Batch]:
        """Only sure records stay in batches, and not the last few, which could be a footer."""
        held: Batch | None = None
        for part in chain(parts, [None]):
            is_sure = isinstance(part, Batch) and self._are_records(part)
            if held and is_sure:
                yield held
            elif held:
                yield held[:-_LONGEST_FOOTER]
                yield from held[-_LONGEST_FOOTER:].rows()
            held = None
            if isinstance(part, Batch) and is_sure:
                held = part
            elif part:
                yield from part.rows() if isinstance(part, Batch) else [part]

    def _are_records(self, batch: Batch) -> bool:
        first, second = (batch.cells[at] for at in (self._first_column, self._second_column))
        if are_ascii_words(first) and are_ascii_words(second):
            is_doubtful = np.asarray(pc.equal(pc.ascii_lower(first), self._names[self._first_column]))
        else:
            is_doubtful = np.fromiter(map(self._is_doubtful, first.to_pylist(), second.to_pylist()), bool)
        doubtful = np.flatnonzero(is_doubtful)
        return not len(doubtful) or all(
            filled(cells) > 1 and not self._is_header(cells) for _, cells in batch[doubtful].rows()
        )

    def _passed(self, row: Row) -> Row:
        """A record that is too far from the end to be a footer."""
        cells = row[1]
        if len(cells) <= self._first_column or not cells[self._first_column]:
            self._first_is_always_filled = False
        return row if len(cells) == len(self._names) else self._fit(row)

    def drops(self, row: Row, why: str, is_plain: bool) -> bool:
        """Decide on a suspect row. `is_plain` says that it cannot be a record."""
        asked = self._options.suspect_rows
        drops = asked != "keep" and is_plain
        if asked in ("drop", "keep_unclear") and not drops:
            key = xxh3_64_hexdigest("\0".join(map(cell_key, row[1])).rstrip("\0").encode(errors="replace"))
            if drops := asked == "drop" if self._pinned is None else key in self._pinned:
                self.left_out.append(key)
        if drops:
            self._dropped[why].append(row)
            self._kept.pop(row[0], None)
        else:
            self._kept.setdefault(row[0], (why, row))
        return drops

    def _fit(self, row: Row) -> Row:
        line, cells = row
        width = len(self._names)
        cells = rejoined(cells, width, self._separator)
        is_short = any(self._names[len(cells) :]) and line not in self._kept
        # A word where a number belongs shows that a cell is missing before the end.
        if any(map(str.strip, cells[width:])) or (is_short and self._body.words_and_values(cells)[0]):
            self._ragged.append(row)
        elif is_short:
            self._short.append(line)
        return line, cells[:width] + [""] * (width - len(cells))

    def _is_header(self, cells: list[str]) -> bool:
        if len(self._names) == 1 and not self._body.value_columns:
            return False
        return [cell_key(cell) for cell in cells if cell.strip()] == [name for name in self._names if name]

    def _is_note(self, row: Row, count: int) -> bool:
        line, cells = row
        if count > 1:
            return cells[0].startswith("# ") and len(cells) != len(self._names)
        if self._merges.is_banner(line, len(self._names)) or cells == self.fence:
            return True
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

    def _is_plain_note(self, row: Row) -> bool:
        """A comment, a cell merged across the table, or a note alone where a number belongs."""
        line, cells = row
        width = len(self._names)
        if filled(cells) > 1:
            return False
        column, text = next((at, cell.strip()) for at, cell in enumerate(cells) if cell.strip())
        return (
            self._merges.is_banner(line, width)
            or self._is_credit(cells)
            or (cells == self.fence and width > 1)
            or (text.startswith("# ") and len(cells) == 1 and width > 2)
            or (column in self._body.value_columns and bool(_NOTE.match(text)))
        )

    def _is_plain_footer(self, last: list[Row], end: int, gaps: set[int]) -> bool:
        """A few numbers, set apart below a wide table, without the first cell that every record has."""
        first, usual = self._first_column, self._body.usual_fill
        has_first = [any(map(str.strip, cells[first : first + 1])) for _, cells in last]
        return (
            end < len(last)
            and last[end][0] in gaps
            and last[end - 1][0] not in gaps
            and self._first_is_always_filled
            and all(has_first[:end])
            and not any(has_first[end:])
            and usual >= 10
            and all(filled(cells) < usual / 2 and not any(map(is_word, cells)) for _, cells in last[end:])
        )

    def _is_total(self, cells: list[str]) -> bool:
        first = next(cell for cell in cells if cell.strip())
        # "average" can be a grade.
        if not TOTAL.fullmatch(first.strip()) or self._labels[cell_key(first)] > 1:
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


def rejoined(cells: list[str], width: int, separator: str | None) -> list[str]:
    """A text with commas and no quotes falls apart. Its commas have a space after them, unlike the others."""
    if len(cells) <= width or not separator:
        return cells
    pieces = {at for at, cell in enumerate(cells) if at and cell.startswith(" ") and cell.strip()}
    if len(pieces) != len(cells) - width:
        return cells
    whole: list[str] = []
    for at, cell in enumerate(cells):
        whole.append(whole.pop() + separator + cell if at in pieces else cell)
    return whole


def is_units(cells: list[str], body: Body) -> bool:
    words, values = body.words_and_values(cells)
    written = {cell.strip() for cell in cells[:200]} - {""}
    if values or any(cell.strip() in written for row in body.rows for cell in row[:200] if row is not cells):
        return False
    return words >= 2 or all(map(_UNIT.fullmatch, written))


def are_tags(cells: list[str], below: Sequence[str] = ()) -> bool:
    """As in HXL, where humanitarian data has a row such as #adm1+name, #affected+f under its names."""
    tagged = [bool(_TAG.fullmatch(cell.strip())) for cell in cells if cell.strip()]
    return len(tagged) > 1 and all(tagged) and not are_tags(list(below))


def stands_for_units(cells: list[str], body: Body) -> bool:
    """Units above numbers, of which some may be unknown ones, and nothing that could name a record."""
    is_unit = [
        bool(_UNIT.fullmatch(key)) or all(map(_ANY_UNIT.fullmatch, key.split("/")))
        for key in map(cell_key, cells[:200])
    ]
    words, values = body.words_and_values(cells)
    known = sum(is_unit[at] and is_word(cells[at]) for at in body.value_columns if at < len(cells))
    others = (unit for at, unit in enumerate(is_unit) if at not in body.value_columns)
    return not values and 0 < words <= 2 * known and all(others) and not body.resembles(cells)


def _names_units(cells: list[str]) -> bool:
    written = {cell_key(cell).strip("()[]-") for cell in cells} - {""}
    return len(written) > 1 and all(
        _KNOWN_UNIT.fullmatch(part) for unit in written for part in unit.split("/")
    )


def name_rows(rows: list[Row]) -> str:
    first = next(cell for cell in rows[0][1] if cell.strip())
    return f"{name_lines([line for line, _ in rows])}, starting {shorten(first)}"
