"""The columns that a person may see (never a hidden one or the answer key), and searching and sorting them.

Text is worked through a block at a time, so that other threads run.
"""

import difflib
import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from workbench.core.arrays import Bools, Floats, Ints
from workbench.core.errors import WorkbenchError, listing
from workbench.core.progress import Progress
from workbench.data.tables import Role, Table
from workbench.data.tables.names import cell_key, shorten, tidy
from workbench.data.tables.spelling import Spelling
from workbench.items.pool import Pool

_EXAMPLES = 50
_EXACT_UP_TO = 2**53
_SORTED_LETTERS, _DIGITS = 120, 20
_ARROW_BLOCK, _PYTHON_BLOCK = 65_536, 2000  # cells
_KEPT_SEARCHES = 12
_SPACE = r"[\t-\r\x1c-\x20\x85\p{Z}]+"  # as `str.split` has it


@dataclass(frozen=True)
class _Block:
    cells: pa.Array  # each is `searchable`
    highest_byte: int  # rules out a word with letters in a block of numbers


@dataclass(frozen=True, eq=False)
class ShownColumn:
    name: str  # the project's
    title: str  # as the file has it now
    role: Role
    tables: tuple[Table, ...]

    @property
    def spelling(self) -> Spelling:
        return self.tables[0].column(self.name).spelling

    @property
    def is_measured(self) -> bool:
        """Read as numbers or dates, as against codes that happen to be numbers."""
        return self.role in (Role.NUMBER, Role.DATE)

    def cell(self, row: int) -> str:
        for table in self.tables:
            if row < table.row_count:
                return table.cell(row, self.name)
            row -= table.row_count
        raise IndexError(row)

    def missing(self) -> Bools:
        return np.concatenate([table.missing(self.name) for table in self.tables])

    @cached_property
    def blocks(self) -> list[_Block]:
        return _blocks([chunk for table in self.tables for chunk in table.arrow(self.name).chunks])

    def values(self) -> Floats | None:
        """Numbers, or days since 1970, with NaN for blanks. None if the column holds words."""
        if not self.is_measured and any(self.spelling.value_of(cell) is None for cell in self.examples):
            return None
        values = np.concatenate([table.numbers(self.name) for table in self.tables])
        if self.is_measured:
            return values
        return values if ((np.abs(values) < _EXACT_UP_TO) | self.missing()).all() else None

    @cached_property
    def examples(self) -> list[str]:
        """The first cells that are not blank."""
        return [self.cell(row).strip() for row in np.flatnonzero(~self.missing())[:_EXAMPLES].tolist()]


class ShownColumns:
    def __init__(self, pool: Pool) -> None:
        tables, spec = tuple(pool.tables), pool.spec
        written = pool.table.written_names if pool.table else {}
        has_key = bool(spec.answer_key or spec.key_file)
        self.beside_id = [
            ShownColumn(name, written.get(name, name), role, tables)
            for name, role in pool.shown_columns.items()
            if not (has_key and role is Role.IMAGE)  # pictures are often filed by class
        ]
        for added in filter(None, (pool.origins, pool.context.table)):
            self.beside_id += [ShownColumn(c.name, c.name, c.role, (added,)) for c in added.columns]
        self.id: ShownColumn | None = None
        if spec.id_column is not None and spec.id_column in pool.columns:
            self.id = ShownColumn(
                spec.id_column, written.get(spec.id_column, spec.id_column), Role.ID, tables
            )
        self._by_key: dict[str, list[ShownColumn]] = {}
        for column in filter(None, (self.id, *self.beside_id)):
            self._by_key.setdefault(cell_key(column.title), []).append(column)

    def named(self, title: str) -> ShownColumn | None:
        """In any letter case, unless only that tells two columns apart."""
        fitting = self._by_key.get(cell_key(title), [])
        if len(fitting) > 1:
            titles = " and ".join(shorten(column.title) for column in fitting)
            if not (fitting := [column for column in fitting if column.title == tidy(title)]):
                raise WorkbenchError(f"There are the columns {titles}. Write the one you mean exactly so.")
        return fitting[0] if fitting else None

    def nearest(self, titles: Iterable[str], likeness: float = 0.7) -> ShownColumn | None:
        """The column that the first of these to resemble one may be a slip for."""
        for title in titles:
            for key in difflib.get_close_matches(cell_key(title), self._by_key, 1, likeness):
                return self._by_key[key][0]
        return None

    def hint(self, near: ShownColumn | None) -> str:
        if near is not None:
            return f"Did you mean {shorten(near.title)}?"
        titles = [column.title for columns in self._by_key.values() for column in columns]
        return f"The columns are {listing(titles)}." if titles else "These items have no columns."


def shown_columns(pool: Pool) -> ShownColumns:
    return pool.derived(ShownColumns)


def searchable(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold()


def hit_spans(text: str, terms: Iterable[str]) -> list[tuple[int, int]]:
    """Where words and phrases stand in `text`, as a search finds them: (start, end), in order and apart."""
    patterns = (r"\s+".join(map(re.escape, searchable(term).split())) for term in terms if term.strip())
    return pattern_spans(text, patterns)


def pattern_spans(text: str, patterns: Iterable[str]) -> list[tuple[int, int]]:
    """The same for regular expressions, which are matched against the `searchable` text."""
    folded, starts, ends = _folded_with_places(text)
    spans: list[tuple[int, int]] = []
    for start, end in sorted(hit.span() for pattern in patterns for hit in re.finditer(pattern, folded)):
        start, end = starts[start], ends[end - 1]
        if spans and start <= spans[-1][1]:
            start, end = spans[-1][0], max(spans.pop()[1], end)
        spans.append((start, end))
    return spans


def rows_holding(pool: Pool, term: str, progress: Progress, without_folders: bool = False) -> Bools:
    """Where the id, the item's text or a shown cell holds a word or phrase, which is `searchable`."""
    searches, ids = pool.derived(_SearchCache).latest, _file_names if without_folders else _ids
    if (found := searches.get((term, without_folders))) is None:
        found, columns = np.zeros(len(pool), bool), shown_columns(pool).beside_id
        for own in (ids, _own_texts) if pool.has_own_text else (ids,):
            _mark(found, pool.derived(own), term)
        for done, column in enumerate(columns):
            progress("Searching", done, len(columns))
            _mark(found, column.blocks, term)
        searches[term, without_folders] = found
        for old in list(searches)[:-_KEPT_SEARCHES]:
            searches.pop(old, None)
    return found.copy()


def cells_holding(column: ShownColumn, term: str) -> Bools:
    found = np.zeros(sum(table.row_count for table in column.tables), bool)
    _mark(found, column.blocks, term)
    return found


def id_ranks(pool: Pool, without_folders: bool = False) -> Floats:
    """Each row's place when ids are sorted as people expect: 2.png before 10.png."""
    if not pool.has_own_ids:
        return np.arange(float(len(pool)))
    ranks = pool.derived(_SearchCache).id_ranks
    if without_folders not in ranks:
        ranks[without_folders] = _ranks(pool.derived(_file_names if without_folders else _ids))
    return ranks[without_folders]


def sort_keys(column: ShownColumn) -> Floats:
    """By the column's type, with NaN for blanks."""
    values = column.values()
    return np.where(column.missing(), np.nan, _ranks(column.blocks)) if values is None else values


def _ids(pool: Pool) -> list[_Block]:
    return _blocks([pool.arrow_ids])


def _file_names(pool: Pool) -> list[_Block]:
    return _blocks([pc.replace_substring_regex(pool.arrow_ids, "(?s)^.*/", "")])


def _own_texts(pool: Pool) -> list[_Block]:
    return _blocks([pa.array(dataset.texts(), pa.string()) for dataset in pool.datasets])


class _SearchCache:
    """Each entry is for whole ids, or for ids without their folders."""

    def __init__(self, pool: Pool) -> None:
        self.id_ranks: dict[bool, Floats] = {}
        self.latest: dict[tuple[str, bool], Bools] = {}


def _ranks(blocks: list[_Block]) -> Floats:
    """Equal for equal texts. Numbers within them go by size, and é stands with e."""
    starts = [pc.utf8_slice_codeunits(block.cells, 0, _SORTED_LETTERS) for block in blocks]
    coded = pa.chunked_array(starts, pa.string()).combine_chunks().dictionary_encode()
    keys = coded.dictionary
    if any(block.highest_byte > 127 for block in blocks):
        keys = pc.replace_substring_regex(pc.utf8_normalize(keys, "NFD"), r"\p{Mn}", "")
    keys = pc.replace_substring_regex(keys, "[0-9]+", "0" * _DIGITS + r"\0")
    keys = pc.replace_substring_regex(keys, f"0*([0-9]{{{_DIGITS},}})", r"\1")
    return np.asarray(pc.rank(keys, tiebreaker="dense").to_numpy()[coded.indices.to_numpy()], float)


def _mark(found: Bools, blocks: list[_Block], term: str) -> None:
    words, start = [word.encode(errors="surrogatepass") for word in term.split()], 0
    longest, highest = max(words, key=len), max(map(max, words))
    for block in blocks:
        hits = found[start : (start := start + len(block.cells))]
        if highest > block.highest_byte:
            continue
        if np.count_nonzero(hits) < len(hits) / 2:
            rows = np.flatnonzero(_holding(block.cells, longest))
        elif len(rows := np.flatnonzero(~hits)):
            rows = rows[_holding(block.cells.take(rows), longest)]
        if len(words) > 1 and len(rows):  # any gap may stand between a phrase's words, a line's end too
            phrase = _SPACE.join(re.escape(word.decode(errors="replace")) for word in words)
            rows = rows[pc.match_substring_regex(block.cells.take(rows), phrase).to_numpy(False)]
        hits[rows] = True


def _holding(cells: pa.Array, word: bytes) -> Bools:
    """Scanning all the cells' bytes at once is several times as quick as Arrow's search cell by cell."""
    text, offsets = _bytes_of(cells)
    starts = np.ones(max(len(text) - len(word) + 1, 0), bool)
    for place, byte in enumerate(word):
        starts &= text[place : place + len(starts)] == byte
        if not starts.any():
            return np.zeros(len(cells), bool)
    places, found = np.flatnonzero(starts).astype(offsets.dtype) + offsets[0], np.zeros(len(cells), bool)
    rows = np.searchsorted(offsets, places, "right") - 1
    found[rows[places + len(word) <= offsets[rows + 1]]] = True
    return found


def _bytes_of(cells: pa.Array) -> tuple[np.ndarray, Ints]:
    _, offsets, text = cells.buffers()
    offsets = np.frombuffer(offsets, np.int32, len(cells) + 1, 4 * cells.offset)
    return np.frombuffer(text, np.uint8)[offsets[0] : offsets[-1]], offsets


def _blocks(chunks: list[pa.Array]) -> list[_Block]:
    return [_folded(cells) for cells in _slices(chunks, _ARROW_BLOCK)]


def _folded(cells: pa.Array) -> _Block:
    """Arrow has no case folding beyond ASCII, and numbers need not even a copy."""
    highest = int(_bytes_of(cells)[0].max(initial=0))
    if highest < ord("A"):
        return _Block(cells, highest)
    if highest < 128:
        return _Block(pc.ascii_lower(cells), 127)
    parts = (map(searchable, some.to_pylist()) for some in _slices([cells], _PYTHON_BLOCK))
    return _Block(pa.concat_arrays([pa.array(part, pa.string()) for part in parts]), 255)


def _folded_with_places(text: str) -> tuple[str, range | list[int], range | list[int]]:
    """`searchable`, with where each of its letters starts and ends in `text`: ß becomes two."""
    if len(folded := searchable(text)) == len(text) and unicodedata.is_normalized("NFC", text):
        return folded, range(len(text)), range(1, len(text) + 1)
    edges = [place for place, letter in enumerate(text) if not place or not unicodedata.combining(letter)]
    spans = list(zip(edges, [*edges[1:], len(text)], strict=True))
    parts = [searchable(text[start:end]) for start, end in spans]
    places = [span for span, part in zip(spans, parts, strict=True) for _ in part]
    return "".join(parts), [start for start, _ in places], [end for _, end in places]


def _slices(chunks: list[pa.Array], size: int) -> Iterator[pa.Array]:
    return (chunk[start : start + size] for chunk in chunks for start in range(0, len(chunk), size))
