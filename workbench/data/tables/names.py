"""Column names: making them unique, comparing them and finding one."""

import difflib
import re
import unicodedata
from collections.abc import Iterable, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from workbench.core.errors import WorkbenchError, listing

_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\u2060"))
_CURLY = str.maketrans("‘’“”", "''\"\"")


def tidy(text: str) -> str:
    """Without padding, doubled spaces or invisible marks."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text.translate(_INVISIBLE))
    return " ".join(text.split())


def cell_key(text: str) -> str:
    """The same for spellings that differ only in case or padding. Stored fingerprints depend on it."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text.translate(_INVISIBLE).translate(_CURLY))
    return " ".join(text.split()).casefold()


def are_ascii_words(cells: pa.Array) -> bool:
    """Whether every cell is visible ASCII without a space, so that its key is its lower case."""
    return bool(pc.all(pc.match_substring_regex(cells, "^[!-~]+$")).as_py())


def words_of(name: str) -> list[str]:
    """`PassengerId` and `passenger_id` both give passenger, id."""
    return re.findall(r"[^\W\d_]+|\d+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def shorten(cell: str, length: int = 40) -> str:
    """A cell in quotes, short enough for a message."""
    text = tidy(cell[: 4 * length])
    return f'"{text}"' if len(text) <= length else f'"{text[: length - 1]}…"'


def name_lines(lines: Sequence[int], count: int | None = None) -> str:
    """`line 4`, or `lines 4, 9, 12, 13, 20 and 3 more`."""
    count = len(lines) if count is None else count
    shown = [str(line) for line in lines[:5]]
    if count == 1:
        return f"line {shown[0]}"
    last = f"{count - len(shown):,} more" if count > len(shown) else shown.pop()
    return f"lines {', '.join(shown)} and {last}"


def unique_names(written: Sequence[str]) -> list[str]:
    """A name for every column: `column 3` for a blank one, `AC (2)` for a repeat."""
    names = [tidy(name) or f"column {position}" for position, name in enumerate(written, 1)]
    taken = set(names)
    repeats: dict[str, int] = {}
    for position, name in enumerate(names):
        if name not in repeats:
            repeats[name] = 1
            continue
        while names[position] in taken:
            repeats[name] += 1
            names[position] = f"{name} ({repeats[name]})"
        taken.add(names[position])
    return names


class NameIndex:
    """Finds a column by its exact name, else regardless of case and padding if only one fits."""

    def __init__(self, names: Iterable[str], file_name: str) -> None:
        self._file_name = file_name
        self._exact = {name: position for position, name in enumerate(names)}
        self._folded: dict[str, list[str]] = {}
        for name in self._exact:
            self._folded.setdefault(cell_key(name), []).append(name)

    def get(self, name: str) -> int | None:
        for spelling in (name, tidy(name)):
            if spelling in self._exact:
                return self._exact[spelling]
        fitting = self._folded.get(cell_key(name), [])
        return self._exact[fitting[0]] if len(fitting) == 1 else None

    def has(self, name: str) -> bool:
        return self.get(name) is not None

    def find(self, name: str) -> int:
        position = self.get(name)
        if position is not None:
            return position
        near = [
            close
            for key in difflib.get_close_matches(cell_key(name), self._folded)
            for close in self._folded[key]
        ]
        if near:
            hint = f"Did you mean {' or '.join(map(shorten, near))}?"
        else:
            hint = f"Its columns are {listing(list(map(shorten, self._exact)), 20)}."
        raise WorkbenchError(f'{self._file_name} has no column "{name}". {hint}')
