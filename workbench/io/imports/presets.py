"""What is known of how tools name the fields of their exports. The knowledge is in a resource file."""

import re
import tomllib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache

from workbench.core.paths import bundled
from workbench.data.tables import Table
from workbench.data.tables.names import words_of

# What camera-trap tools call a class, and what a project may call it.
SYNONYMS = {
    "empty": ("blank", "nothing", "no animal", "none"),
    "blank": ("empty", "nothing", "no animal", "none"),
    "person": ("human", "people"),
    "human": ("person", "people"),
    "vehicle": ("car",),
    "animal": ("animals", "wildlife"),
}
_NOTHING = "(?!)"


@dataclass(frozen=True, kw_only=True)
class Preset:
    """Patterns for names. In a list of them, the first that fits any column wins."""

    name: str = ""  # of the tool
    marks: Sequence[Sequence[str]] = ()  # the file is the tool's if it has all the columns of one such set
    suffixes: Sequence[str] = ()  # and, if any are given, one of these
    item: Sequence[str]
    label: Sequence[str]  # names that say "this is the class"
    answers: Sequence[str] = ()  # where the tool keeps people's classes
    within: str = ""  # finds the classes inside a longer cell
    synonyms: Sequence[Sequence[str]] = ()  # the tool's word for a class, and what a project may call it
    fallback: str = _NOTHING  # holds the class where the class column is blank
    probability: Sequence[str]
    person: Sequence[str]
    file_is_person: str = _NOTHING  # files that are named after whoever gave their labels
    guesses: str = _NOTHING  # a model's columns, though their names do not say so
    model: str  # name=cell, in a row that a model gave
    human: str  # cells that show a column of any name to be about who gave the label
    accepted: str  # and about whether the work was accepted
    rejected: str  # name=cell
    ignored: str  # name=cell, in a row that was skipped or not finished
    unlabeled: Sequence[str] = ()
    unanswered: Sequence[str] = ()  # lists of tags that are no answer, though they look like "none of these"
    own: str = _NOTHING  # the tool's bookkeeping, which is not about the item even if it is called id
    parallel: str = _NOTHING  # lists that have one entry for each person


def preset_for(table: Table | None) -> Preset:
    usual, *tools = _presets()
    return next((tool for tool in tools if table is not None and _is_from(table, tool)), usual)


def worded(name: str) -> str:
    return " ".join(words_of(name))


def fits(pattern: str, name: str) -> bool:
    return bool(re.fullmatch(pattern, worded(name)))


def fitting(patterns: Sequence[str], names: Iterable[str]) -> list[str]:
    """The names that fit the first pattern that any of them fits."""
    words = {name: worded(name) for name in names}
    found = ([name for name in words if re.fullmatch(pattern, words[name])] for pattern in patterns)
    return next(filter(None, found), [])


def says(pattern: str, name: str, cells: Sequence[str]) -> list[bool]:
    """Whether each cell of the column `name` fits a pattern for name=cell."""
    start = worded(name)
    found = {cell: bool(re.fullmatch(pattern, f"{start}={cell[:100].lower()}")) for cell in set(cells)}
    return [found[cell] for cell in cells]


@cache
def _presets() -> list[Preset]:
    known = tomllib.loads((bundled("resources") / "label-tools.toml").read_text("utf-8"))
    return [Preset(**known["usual"] | tool) for tool in (known["usual"], *known["tool"])]


def _is_from(table: Table, tool: Preset) -> bool:
    ends = [column.name for column in (*table.columns[:200], *table.columns[200:][-200:])]

    def has(mark: str) -> bool:
        name, _, cell = mark.partition("=")
        if not (found := fitting([name], ends)) or not cell:
            return bool(found)
        cells = [each.lower() for each in table.arrow(found[0])[:100].to_pylist() if each]
        return sum(bool(re.fullmatch(cell, each)) for each in cells) > 0.8 * len(cells)

    is_of_type = not tool.suffixes or table.path.suffix.lower() in tool.suffixes
    return is_of_type and any(all(map(has, marks)) for marks in tool.marks)
