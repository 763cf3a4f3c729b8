"""Text files: CSV, TSV and their kin, and files with one text on each line."""

import csv
import json
import re
from collections import Counter, deque
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from io import StringIO
from itertools import islice, pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from workbench.core.errors import WorkbenchError
from workbench.core.limits import MAX_CELL_LENGTH, MAX_CELLS, MAX_ITEMS
from workbench.core.progress import Progress
from workbench.core.threads import in_threads
from workbench.data.tables.ambiguities import MOST_CELLS, Ambiguity, Reading
from workbench.data.tables.formats.source import READING, RowSource, first_lines, read_blocks, read_lines
from workbench.data.tables.grid import Batch, Row, cell_too_long, check_size
from workbench.data.tables.header import first_line_ambiguity
from workbench.data.tables.names import name_lines, shorten
from workbench.data.tables.options import Layout, Role
from workbench.data.tables.roles import word_count
from workbench.data.tables.spelling import read_number

_SHORTEST_BATCH = 400  # rows; with fewer, the overhead of each column outweighs the gain
SEPARATORS = "\t;|,"  # on a tie the earlier wins: commas also turn up in numbers and prose
_BLOCK = 1 << 18
_DOCUMENTS = ("<!doctype", "<html", "<?xml", "<table", "%pdf", "{\\rtf")
_QUOTED_NAMES = re.compile(r'"[^"]*"(?: "[^"]*")+')  # as R's write.table writes them
_EXCEL_HINT = re.compile(r'"?sep=([^\r\n"])"?\W*', re.IGNORECASE)
_LABEL = re.compile(r"(?<!\S)__label__([^\s,]+)(?: ?,)?\s*")
_THOUSANDS = re.compile(r"(?<=[ $£€])\d{1,3}(?:,\d{3})+(?= |\.|$)")
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')
_NAME = re.compile(
    r"(?i:(?:text|sentence|review|tweet|comment|title|abstract|message|content|body|response|answer|note"
    r"|description|headline|question|document)s?)|[A-Za-z]+(?:_[A-Za-z0-9]+)+"
)
_PLAIN_SUFFIXES = (".txt", ".text", "")
_FEWEST_WORDS, _SENTENCE_WORDS = 2.5, 6
_TEXT = (Role.TEXT, "Each line of the file is one text.")


class Splitter:
    """Takes blocks of whole lines. One stray quote must not swallow the rows below it."""

    def __init__(self, blocks: Iterator[str], separator: str, file_name: str) -> None:
        csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_LENGTH + 1))
        self._separator, self._file_name = separator, file_name
        self._blocks: Iterator[tuple[str, pa.RecordBatch | None]] = ((block, None) for block in blocks)
        self._dialect = csv.reader((), delimiter=separator, skipinitialspace=True, strict=True).dialect
        self._waiting: deque[str] = deque()
        self._lines_done = 0
        self.unclosed: list[int] = []  # lines with a quote that is never closed
        self.enclosing: list[tuple[int, int]] = []  # the first and last line of cells that seem to hold rows

    def next_row(self) -> Row | None:
        if not (line := self._next_line()):
            return None
        self._lines_done += 1
        if '"' in line:
            return self._lines_done, self._quoted_cells(line)
        cells = line.split() if self._separator == " " else line.rstrip("\n\x1a").split(self._separator)
        return self._lines_done, cells

    def read_ahead(self, width: int) -> None:
        """From here on, Arrow tries each block on another core."""
        self._blocks = in_threads(lambda b: (b[0], _read_regular(b[0], self._separator, width)), self._blocks)

    def next_batch(self) -> Batch | None:
        """The next block, if no row comes before it and Arrow has read it exactly as `next_row` would."""
        if self._waiting:
            return None
        block, cells = next(self._blocks, ("", None))
        if cells is None:
            self._waiting.extend(StringIO(block))
            return None
        first = self._lines_done + 1
        self._lines_done += len(cells)
        return Batch(first + np.arange(len(cells)), cells)

    def _next_line(self) -> str:
        if not self._waiting:
            self._waiting.extend(StringIO(next(self._blocks, ("",))[0]))
        return self._waiting.popleft() if self._waiting else ""

    def _quoted_cells(self, line: str) -> list[str]:
        further: list[str] = []

        def lines() -> Iterator[str]:
            yield line.strip(" \n") + "\n" if self._separator == " " else line
            while following := self._next_line():
                further.append(following)
                yield following

        try:
            cells = next(csv.reader(lines(), self._dialect))
        except csv.Error as error:
            if "field limit" in str(error):
                raise cell_too_long(self._lines_done, self._file_name) from None
            self._waiting.extendleft(reversed(further))
            if line.replace('\\"', "").count('"') % 2 or len(line) > MAX_CELL_LENGTH:
                self.unclosed.append(self._lines_done)
                return line.rstrip("\n").split(self._separator)
            escape = "\\" if '\\"' in line else None
            return next(csv.reader([line.rstrip("\n")], self._dialect, strict=False, escapechar=escape))
        if further and all(self._is_row(each, len(cells)) for each in (line, *further) if each.strip()):
            self.enclosing.append((self._lines_done, self._lines_done + len(further)))
        self._lines_done += len(further)
        return cells

    def _is_row(self, line: str, width: int) -> bool:
        """In prose, a space follows each mark."""
        return 0 < line.count(self._separator) == width - 1 and f"{self._separator} " not in line


def _read_regular(block: str, separator: str, width: int) -> pa.RecordBatch | None:
    """None unless each line has `width` cells, and any quotes enclose a whole cell within its line."""
    if separator == " " or not separator.isascii() or any(mark in block for mark in "\0\x1a\ufeff"):
        return None
    if len(block) > MAX_CELL_LENGTH or len(block.split("\n", _SHORTEST_BATCH)) <= _SHORTEST_BATCH:
        return None
    text = block.encode(errors="replace")
    if '"' in block:
        mark = rf"\x{ord(separator):02x}"
        cell = rf'(?:"(?:[^"\n]|"")*"|[^ "\n{mark}][^"\n{mark}]*)?'
        if not pc.match_substring_regex(text, rf"^(?:{cell}[\n{mark}])*$").as_py():
            return None
    names = list(map(str, range(width)))
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(text),
            arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=len(text) + 1),
            arrow_csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )
    except pa.ArrowInvalid:
        return None
    return table.combine_chunks().to_batches()[0]


def find_separator(head: list[str], file_name: str) -> str:
    """The file's own, or else the one that cuts the most lines into the same number of cells."""
    if hint := stated_separator(head):
        return hint
    if _is_from_r(head):
        return " "
    lines = data_lines(head)
    return evenest_separator(
        lines, [mark for mark in SEPARATORS if not _is_punctuation(lines, mark)], file_name
    )


def stated_separator(head: list[str]) -> str | None:
    hint = _EXCEL_HINT.fullmatch(head[0]) if head else None
    return hint[1] if hint else None


def data_lines(head: list[str]) -> list[str]:
    filled = [line for line in head if line.strip()]
    return [line for line in filled if not line.startswith("#")] or filled


def open_delimited(path: Path, layout: Layout, progress: Progress) -> RowSource:
    encoding, separator, padding = layout.codec, layout.separator or ",", layout.padding
    head = [without_padding(line, padding) for line in first_lines(path, encoding)]
    if "".join(head[:20]).lstrip().lower().startswith(_DOCUMENTS):
        raise WorkbenchError(f"{path.name} is a web page or a document. Save its table as CSV or xlsx.")
    _refuse_early(path, head, separator, encoding, progress)
    blocks = read_blocks(path, encoding, progress)
    splitter = Splitter((without_padding(block, padding) for block in blocks), separator, path.name)

    def rows() -> Generator[Row, None, None]:
        with closing(blocks):
            yield from islice(iter(splitter.next_row, None), 1 if stated_separator(head) else 0, None)
        if splitter.unclosed:
            lines = name_lines(splitter.unclosed)
            source.warnings.append(f"A quotation mark on {lines} is never closed; it is read as text.")
        for first, last in splitter.enclosing[:MOST_CELLS]:
            source.warnings.append(
                f"Lines {first:,} to {last:,} look like rows, but quotation marks on the first and the last "
                "make them one. If they are rows, remove these marks from the file."
            )

    def in_batches(width: int) -> Iterator[Row | Batch]:
        splitter.read_ahead(width)
        while part := splitter.next_batch() or next(source.rows, None):
            yield part

    source = RowSource(rows=rows(), layout=layout, in_batches=in_batches)
    return source


def find_padding(head: list[str], separator: str | None) -> str:
    """A spreadsheet that expects the other separator pads the lines with it when it saves them again."""
    for mark, other in (",;", ";,", ",\t"):
        first = next((line.rstrip() for line in head if other in line), "")
        is_padded = first.endswith(mark) and mark not in first.rstrip(mark)
        if is_padded and separator != mark and sum(other in line for line in head) > len(head) / 2:
            return mark
    return ""


def without_padding(text: str, mark: str) -> str:
    return "\n".join(line.rstrip(mark) for line in text.split("\n")) if mark else text


def _refuse_early(path: Path, head: list[str], separator: str, encoding: str, progress: Progress) -> None:
    """Counting lines is far quicker than reading them, so a file that may be too large is counted first."""
    if not head or any('"' in line for line in head[1:]):
        return
    width = min(line.count(separator) for line in head[len(head) // 2 :]) + 1
    most = min(MAX_ITEMS, MAX_CELLS // width)
    if path.stat().st_size * len(head) / sum(map(len, head)) < most:
        return
    rows = 0
    with path.open(encoding=encoding, errors="replace") as file:
        while (block := file.read(_BLOCK)) and '"' not in block[len(head[0]) if rows == 0 else 0 :]:
            progress(READING, 0, 0)
            # Rows that may be blank are not counted, nor is room for titles and footers.
            rows += (
                block.count("\n") - 2 * block.count("\n\n") - block.count(f"\n{separator * (width - 1)}\n")
            )
            check_size(rows - 1000, width, path.name)


def evenest_separator(head: list[str], marks: Iterable[str], file_name: str) -> str:
    text = "".join(head)
    scores = {mark: _evenness(head, mark, file_name) for mark in marks if mark in text}
    best = max(scores, key=scores.__getitem__, default=",")
    if scores.get(best, 0) > 0 and not (best == "," and _is_one_column(head)):
        return best
    if _are_aligned_numbers(head, file_name):
        return " "
    return next((mark for mark in ",\t;|" if mark not in text), "\x1f")


def _is_for_columns(lines: list[str], file_name: str) -> bool:
    """Whether lines that may have no separator are a table's or a document's, and so not texts."""
    first = lines[0].strip()
    if first.lower().startswith(_DOCUMENTS) or _is_from_r(lines) or _EXCEL_HINT.fullmatch(first):
        return True
    return _are_aligned_numbers([f"{line}\n" for line in lines if not line.startswith("#")], file_name)


def _is_from_r(head: list[str]) -> bool:
    """Spaces between quoted names, or between as many bare names as there are cells, some of them numbers."""
    lines = [line.strip() for line in head[:30] if line.strip()]
    if lines and _QUOTED_NAMES.fullmatch(lines[0]):
        return True
    if len(lines) < 3 or not re.fullmatch(r"[^\W\d][\w.]*(?: [^\W\d][\w.]*)+", lines[0]):
        return False
    names, *rows = map(str.split, lines)
    if {len(cells) - len(names) for cells in rows} not in ({0}, {1}) or re.search("[\t,;|]", "".join(lines)):
        return False
    return any(None not in map(read_number, cells) for cells in zip(*rows, strict=True))


def _are_aligned_numbers(head: list[str], file_name: str) -> bool:
    if len(head) <= 1 or _evenness(head, " ", file_name) <= 0.8:
        return False
    words = head[-1].split()
    return sum(read_number(word) is not None for word in words) > len(words) / 2 and (
        read_number(head[-1]) is None or " " in head[0].strip()
    )


def _evenness(head: list[str], separator: str, file_name: str) -> float:
    rows = [cells for _, cells in iter(Splitter(iter(head), separator, file_name).next_row, None)]
    widths = Counter(len(cells) for cells in rows if len(cells) > 1)
    if not widths:
        return 0
    width, count = max(widths.items(), key=lambda pair: (pair[1], pair[0]))
    if len(rows[0]) == 1 and count < len(rows) / 2 and (count < 3 or len(rows[-1]) != width):
        return 0
    # Cutting in the wrong place leaves quotes at the edges of cells.
    torn = sum(any(cell.count('"') % 2 for cell in cells) for cells in rows[:50]) / len(rows[:50])
    return count / len(rows) * (1 - torn / 2)


def _is_one_column(head: list[str]) -> bool:
    """Whether the commas below a lone header belong to numbers or to prose."""
    if "," in head[0] or len(head) < 2:
        return False
    with_comma = [line for line in head[1:] if "," in line]
    if all(read_number(line, ",") is not None for line in with_comma):
        return True
    uneven = len({line.count(",") for line in head[len(head) // 2 :]}) > 1
    is_prose = " " not in head[0].strip() and not any(
        read_number(part) is not None for part in head[-1].split(",")
    )
    return (uneven or is_prose) and all(line.count(",") == line.count(", ") for line in with_comma)


def _is_punctuation(head: list[str], mark: str) -> bool:
    """Whether the marks below a lone header stand in sentences, of which many have none."""
    with_mark = [line for line in head if mark in line]
    if mark in ("\t", ",") or not with_mark or mark in head[0]:
        return False
    below = len(head) - head.index(with_mark[0])
    is_wordy = sum(len(line.split()) > 2 * line.count(mark) + 2 for line in with_mark) > len(with_mark) / 2
    is_spaced = all(line.count(mark) == line.count(f"{mark} ") for line in with_mark)
    return is_wordy and is_spaced and below - len(with_mark) >= max(2, below / 5)


def holds_texts(path: Path, head: list[str]) -> bool:
    """Not so for a file that has columns, or that lists short values."""
    filled = [line.strip() for line in head if line.strip()]
    return bool(filled and (_LABEL.search(filled[0]) or _are_texts(filled, path)))


def open_lines(path: Path, layout: Layout, progress: Progress) -> RowSource:
    encoding, header = layout.codec, layout.header
    head = first_lines(path, encoding)
    numbered = [(number, line.strip()) for number, line in enumerate(head, 1) if line.strip()]
    filled = [line for _, line in numbered]
    if not filled:
        raise WorkbenchError(f"{path.name} is empty. Choose a file with one text on each line.")
    is_labeled = len(layout.names) > 1 if layout.names else any(map(_LABEL.search, filled))
    if header is None:
        header = numbered[0][0] if len(filled) > 1 and _NAME.fullmatch(filled[0].strip('"')) else 0
    name = _unquoted(head[header - 1].strip()) if 0 < header <= len(head) else ""

    def rows() -> Generator[Row, None, None]:
        for number, line in enumerate(read_lines(path, encoding, progress), 1):
            if number > header and (text := line.strip(" \t\n\x1a")):
                yield number, _text_and_label(text) if is_labeled else [_unquoted(text)]

    names = [name or "text", "label"][: 1 + is_labeled]
    source = RowSource(rows=rows(), layout=replace(layout, header=header), names=names, roles={0: _TEXT})
    is_short = word_count(filled[:1]) < min(3, word_count(filled) / 3)
    if not header and not is_labeled and (is_short or path.suffix.lower() not in _PLAIN_SUFFIXES):
        is_safe = not is_short or not filled[0][-1].isalnum()
        source.ambiguities.append(first_line_ambiguity(numbered[0][0], filled[:1], is_safe))
    steps = Counter(min(below - above, 2) for (above, _), (below, _) in pairwise(numbered[bool(header) :]))
    if steps[1] and steps[2] > steps.total() / 10:
        text = (
            "Blank lines divide the file into paragraphs, but a text cannot go on over several lines. "
            "For longer texts, save each as a file, and open their folder."
        )
        reading = Reading("Each line is one text", {"separator": "none"}, tuple(map(shorten, filled[:2])))
        source.ambiguities.append(Ambiguity("separator", text, (reading,), False))
    return source


def _unquoted(text: str) -> str:
    """A spreadsheet puts quotes around some lines."""
    quoted = _QUOTED.fullmatch(text)
    return quoted[1].replace('""', '"') if quoted else text


def _text_and_label(line: str) -> list[str]:
    labels = _LABEL.findall(line)
    label = json.dumps(labels, ensure_ascii=False) if len(labels) > 1 else "".join(labels)
    return [_unquoted(_LABEL.sub("", line).strip()), label]


def _are_texts(lines: list[str], path: Path) -> bool:
    first = lines[0]
    if word_count(lines) < _FEWEST_WORDS or _is_for_columns(lines, path.name):
        return False
    has_open_quote = any(line.startswith('"') and line.count('"') % 2 for line in lines)
    if path.suffix.lower() not in _PLAIN_SUFFIXES:
        # It claims to be a table, so it takes a whole sentence on top, and no sign of quoting, to doubt that.
        is_sentence = word_count([first]) >= _SENTENCE_WORDS and not first.endswith(("?", ":"))
        if not is_sentence or has_open_quote or word_count(lines) < _SENTENCE_WORDS:
            return False
    elif has_open_quote and _NAME.fullmatch(first.strip('"')):  # a column whose cells have line breaks
        return False
    return not any(_has_columns(lines, separator) for separator in "\t|;,")


def _has_columns(lines: list[str], separator: str) -> bool:
    """Prose has commas too, but unevenly, with a space after each, and between runs of words."""
    try:
        rows = list(
            csv.reader((_THOUSANDS.sub("0", line[:50_000]) + "\n" for line in lines), delimiter=separator)
        )
    except csv.Error:
        return True
    cut = [cells for cells in rows if len(cells) > 1]
    if not cut:
        return False
    width, count = Counter(map(len, cut)).most_common(1)[0]
    is_named = len(rows[0]) > 1 and all(len(cell.split()) <= 3 for cell in rows[0])
    if separator in "\t|":
        return is_named or len(cut) > len(rows) / 2
    is_even = count >= 0.6 * len(rows)
    is_tight = [not cells[1].startswith(" ") or not cells[-1].startswith(" ") for cells in cut]
    if is_named and is_tight[0] and (is_even or separator.join(rows[0]).isascii()):
        return True
    if sum(is_tight) > len(rows) / 2:
        return is_even or any(word_count([cells[end] for cells in cut]) < 2 for end in (0, -1))
    columns = zip(*(cells for cells in cut if len(cells) == width), strict=True)
    has_codes = any(word_count(list(cells)) < 2 <= len(set(cells)) for cells in columns)
    return count > max(2, 0.8 * len(rows)) and has_codes
