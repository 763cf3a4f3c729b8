"""Cells that hold a class, a probability or a count of votes, as people and their tools write them."""

import ast
import json
import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from workbench.core.arrays import Bools, Floats
from workbench.core.errors import WorkbenchError
from workbench.core.spreadsheet_text import unguarded
from workbench.data.tables import Table
from workbench.data.tables.names import shorten
from workbench.log.classes import ClassList, name_key
from workbench.log.tags import NO_TAGS, TagList

Faults = dict[int, str]  # what is wrong with some rows
PROBABILITY_NAMES = ("probability", "confidence", "certainty", "prob")
UNLABELED_MARKS = {"-1", "-1.0", "[]"}  # customary, but -1 may be a class too, so the person has to say
_WHOLE = re.compile(r"(-?\d+)(?:[.,]0+)?")
_TICKS = dict.fromkeys(("true", "yes", "1", "x"), 1.0) | dict.fromkeys(("false", "no", "0", ""), 0.0)
_MORE_TICKS = dict.fromkeys(("y", "t", "✓", "✔", "on", "checked", "selected"), 1.0)
_MORE_TICKS |= dict.fromkeys(("n", "f", "off", "unchecked", "not selected"), 0.0)
_NO_TAGS = {NO_TAGS, "none", "none of the above", "no tags", "[]", "{}", "()", "set()"}
_SEPARATOR = re.compile(r"([\s;,|#/+&、，；]+(?:and\s+)?)")
_PLAIN_SEPARATOR = re.compile(r"[;,|#\n\t、，；]")
_MOST_WORDS = 400
_LONGEST_LIST = 10_000  # characters
_RATING_SCALE_TOP = 10
_ERROR = re.compile(r"#.+[!?]|.?inf(inity)?|.?∞", re.IGNORECASE)


def plain_number(name: str) -> str:
    """Where a column has gaps, pandas writes 1 as 1.0."""
    whole = _WHOLE.fullmatch(name.strip())
    return whole[1] if whole else name


def find_class(name: str, classes: ClassList) -> int | None:
    for spelling in (name, unguarded(name), plain_number(name), name.removeprefix("__label__")):
        if (found := classes.find(spelling)) is not None:
            return found
    return None


def names_in(cell: str, classes: ClassList) -> list[str]:
    """One name for a plain cell, and any number for a list such as ["gull"].

    A list in a list is a path through a taxonomy, of which the deepest step that is a class counts.
    """
    if cell.startswith(("[", "{")) and len(cell) < _LONGEST_LIST and classes.find(cell) is None:
        for parse in (json.loads, ast.literal_eval):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                entries = value if isinstance(value := ticked(parse(cell)), list) else [value]
                paths = [list(map(str, e[::-1] if isinstance(e, list) else [e])) for e in entries if e != []]
                steps = (next((s for s in path if classes.find(s) is not None), path[0]) for path in paths)
                return list(dict.fromkeys(steps))
    return [cell]


def ticked(value: object) -> object:
    """Without the wrapping that says what kind of question was answered."""
    inner = value[0] if isinstance(value, list) and len(value) == 1 else value
    if isinstance(inner, dict) and len(inner) == 1 and inner.keys() <= {"choices", "taxonomy"}:
        return next(iter(inner.values()))
    return value


def says_no_tags(cell: str) -> bool:
    return name_key(cell) in _NO_TAGS


def tags_in(cell: str, classes: ClassList) -> list[str]:
    """The names in a cell such as "joy; pride", or in a list. Some of them may be no tags."""
    if classes.find(cell) is None and says_no_tags(cell := unguarded(cell)):
        return []
    entries = names_in(cell, classes)
    if cell.startswith(("[", "{", "(")) and classes.find(cell) is None:
        if re.fullmatch(r".('[^']*',?\s*)+.", cell):  # also as NumPy prints a list, or Python a set
            entries = re.findall(r"'([^']*)'", cell)
        elif entries == [cell]:
            entries = [cell[1:-1]]
    named = (entry for entry in entries if classes.find(entry) is not None or not says_no_tags(entry))
    return [name for entry in named for name in _split(entry, classes)]


def _split(text: str, classes: ClassList) -> list[str]:
    """Into as few tags as can be, so that one whose name holds a separator stays whole."""
    parts = _SEPARATOR.split(text)  # words, with the separators between them
    if len(parts) > _MOST_WORDS or classes.find(text) is not None:
        return [text]
    ends = np.cumsum([0, *map(len, parts)]).tolist()
    fewest: dict[int, list[str]] = {0 if parts[0] else 2: [], 0: []}  # by the word that comes next
    for start in range(0, len(parts), 2):
        for last in range(start, len(parts), 2) if start in fewest else ():
            # C++ and C# end in a separator, and "2,0" is two tags and not the number 2.
            stops = range(ends[min(last + 2, len(parts))], ends[last + 1] - 1, -1)
            names = (text[ends[start] : stop] for stop in stops)
            is_tag = (
                n for n in names if (classes.find(n) if "," in n else find_class(n, classes)) is not None
            )
            if (name := next(is_tag, None)) is not None:
                longer = [*fewest[start], name]
                fewest[last + 2] = min(fewest.get(last + 2, longer), longer, key=len)
    whole = fewest.get(len(parts) + 1) or (None if parts[-1] else fewest.get(len(parts) - 1))
    return whole or [part.strip() for part in _PLAIN_SEPARATOR.split(text) if part.strip()] or [text]


def class_in(cell: str, classes: ClassList) -> int | None:
    """None unless the cell names exactly one class or, to a question of tags, nothing but tags."""
    if isinstance(classes, TagList):
        found = [find_class(name, classes) for name in tags_in(cell, classes)]
        return None if None in found else classes.number_of(each for each in found if each is not None)
    names = names_in(cell, classes)
    return find_class(names[0], classes) if len(names) == 1 else None


def probabilities_in(table: Table, column: str, faults: Faults | None = None) -> Floats:
    """0.8, 80 and 80% are the same. NaN where the cell is blank or faulty, which without `faults` raises."""
    cells, values, bare = table.cells(column), np.full(table.row_count, np.nan), {}
    for index in np.flatnonzero(~blanks(table, column)).tolist():
        cell = unicodedata.normalize("NFKC", cells[index])
        try:
            number = float(cell.removesuffix("%").replace(",", "."))
        except ValueError:
            number = math.nan
        if not 0 <= number <= 100:
            _note(faults, table, column, index, "is not a probability such as 0.8, 80 or 80%")
            continue
        if number > 1 and not cell.endswith("%"):
            bare[index] = number
        values[index] = number / 100 if number > 1 or cell.endswith("%") else number
    if bare and max(bare.values()) <= _RATING_SCALE_TOP:
        fault = "could be a percentage or a point on a scale; write it like 0.8 or 80%"
        # On a scale, a 1 would be no certainty either.
        is_stray = len(bare) == 1 and ((values > 0) & (values < 1)).sum() > 1
        _note(faults if is_stray else None, table, column, next(iter(bare)), fault)
        values[list(bare)] = np.nan
    elif bare and "1" in cells and not any(cell.startswith(("0.", "0,")) for cell in cells):
        for index in (index for index, cell in enumerate(cells) if cell == "1"):
            _note(faults, table, column, index, "could be 1% or 100%")
            values[index] = np.nan
    return values


def votes_in(table: Table, column: str, faults: Faults | None = None) -> Floats:
    """A blank cell is no votes."""
    numbers = table.numbers(column)
    is_count = np.isfinite(numbers) & (numbers >= 0)
    for index in np.flatnonzero(~(blanks(table, column) | is_count)).tolist():
        _note(faults, table, column, index, "is not a count of votes")
    return np.where(is_count, numbers, 0)


def ticks_in(table: Table, column: str) -> Floats | None:
    """1 where a box is ticked and 0 where not. None if the column holds anything else."""
    cells = table.cells(column)
    ticks = {cell: _TICKS.get(plain_number(cell).lower()) for cell in set(cells)}
    return None if None in ticks.values() else np.array([ticks[cell] for cell in cells])


def chances_in(table: Table, column: str, faults: Faults) -> Floats:
    """Of a yes: ticks in any usual form, the column's own name, or probabilities. NaN for a blank."""
    cells, ticks = table.cells(column), {name_key(column): 1.0} | _TICKS | _MORE_TICKS
    chances = {cell: ticks.get(name_key(plain_number(cell))) for cell in set(cells) if cell}
    if any(chance is None and re.match(r"\.?\d", cell) for cell, chance in chances.items()):
        return probabilities_in(table, column, faults)
    values = np.array([chances.get(cell) for cell in cells], float)
    for index in np.flatnonzero(np.isnan(values) & ~blanks(table, column)).tolist():
        _note(faults, table, column, index, "is neither a yes, a no nor a probability")
    return values


def blanks(table: Table, column: str) -> Bools:
    """Empty, or a mark such as NA. A stray word or a spreadsheet's error is a fault, not a blank."""
    cells, spelling = table.cells(column), table.column(column).spelling
    blank = {cell: spelling.is_missing(cell) and not _ERROR.fullmatch(cell) for cell in set(cells)}
    return np.array([blank[cell] for cell in cells])


def spaced(name: str) -> str:
    """In this form, one name is in another only as whole words."""
    return f" {name_key(re.sub('[_.]', ' ', name))} "


def class_counted_by(column: str, classes: Sequence[str]) -> str:
    """The class that a column such as votes_gull or "gull votes" counts, or ""."""
    return max((name for name in classes if spaced(name) in spaced(column)), key=len, default="")


def class_families(columns: Sequence[str], classes: ClassList) -> dict[str, dict[str, str]]:
    """Columns such as p_gull and p_tern by their classes, under what their names have in common."""
    families: dict[str, dict[str, str]] = defaultdict(dict)
    for name in columns:
        for spelled in (name, re.sub(r"[][():=-]", " ", name)):  # surveys write Mood [joy]
            if about := class_counted_by(spelled, classes.names):
                families[spaced(spelled).replace(spaced(about), " ", 1).strip()][about] = name
                break
    return families


def _note(faults: Faults | None, table: Table, column: str, index: int, fault: str) -> None:
    fault = f"{shorten(table.cell(index, column))} in {column} {fault}"
    if faults is None:
        raise WorkbenchError(f"Line {table.line_of(index)} of {table.path.name}: {fault}.")
    faults[index] = fault
