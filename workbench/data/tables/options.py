"""How a table is read: what a user can override, and the decisions that a reading took."""

import codecs
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

import msgspec

from workbench.core.errors import WorkbenchError
from workbench.data.images.options import ImageOptions
from workbench.data.tables.spelling import Spelling


class Role(StrEnum):
    """What a column is used for."""

    NUMBER = "number"
    CATEGORY = "category"
    DATE = "date"
    TEXT = "text"
    ID = "id"
    IGNORED = "ignored"
    IMAGE = "image"


SHOWN = "shown"  # another word for the role `id`, for columns that name nothing
WHOLE_LINES = "\n"  # as a separator: each line is one text
OVERRIDES = ("sheet", "separator", "header", "decimal", "day_first", "encoding", "missing", "suspect_rows")
_SEPARATOR_NAMES = {
    "none": WHOLE_LINES,
    "tab": "\t",
    "\\t": "\t",
    "comma": ",",
    "semicolon": ";",
    "space": " ",
    "pipe": "|",
}


@dataclass(frozen=True, kw_only=True)
class CellRules:
    """How stored values become text. Fingerprints depend on these, so all of a project's files share them."""

    formats: bool = True  # a sheet's merged cells and number formats count
    durations: bool = True  # times may be negative, have fractions of a second, or pass 99 hours
    short_json: bool = True  # a list of one value is that value, and an embedded image is only mentioned
    corrected: bool = True  # without the misreadings that `migration` lists


@dataclass(frozen=True, kw_only=True)
class Layout:
    """Where the table is in its file. Lines count from 1."""

    format: str
    encoding: str | None = None
    separator: str | None = None
    padding: str = ""  # another separator, which pads the ends of the lines
    sheet: str | None = None
    header: int | None = None  # its first line; 0 for none; None for a format without one
    names: tuple[str, ...] = ()  # one for each column, as the header gives them
    left_out: tuple[int, ...] = ()  # the lines below the header that are neither blank nor records
    value_labels: tuple[str, ...] | None = None  # the columns whose codes are read as their labels

    @property
    def codec(self) -> str:
        return self.encoding or "utf-8"


@dataclass(frozen=True)
class ColumnGroup:
    """Columns that were read in the same way."""

    role: Role  # as their cells suggested, before any was chosen
    spelling: Spelling
    positions: tuple[int, ...]


@dataclass(frozen=True)
class Decisions:
    """All that a reading decided. With them, the same file gives the same items whatever the rules become."""

    digest: str  # of the file's bytes and the overrides, for which alone they hold
    layout: Layout
    columns: tuple[ColumnGroup, ...]
    # What the cells proved or the person chose. An edited file falls back on these.
    decimal: str | None = None
    day_first: bool | None = None
    missing_in: dict[str, tuple[str, ...]] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class TableOptions:
    """Overrides. Each one left at its default is decided from the file."""

    sheet: str | None = None
    separator: str | None = None
    header: int | None = None  # the header's line, from 1; 0 for none
    decimal: str | None = None
    day_first: bool | None = None
    encoding: str | None = None
    missing: tuple[str, ...] = ()  # marks for missing, besides the usual ones
    # Marks for single columns. In a column that is named here, no other number is taken for one.
    missing_in: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    # For columns of a project, the file's column that holds each, or "" if none does.
    columns: Mapping[str, str] = field(default_factory=dict)
    blank: tuple[str, ...] = ()  # columns to add, empty, if the file lacks them
    roles: Mapping[str, Role] = field(default_factory=dict)  # naming an absent column is an error
    # Roles carried over from another file: absent columns are passed over, and `roles` wins.
    inherited_roles: Mapping[str, Role] = field(default_factory=dict)
    # Rows that look like units, notes or totals: "keep" or "drop" them all, or "keep_unclear" those that
    # could be records. Left open, these are asked about.
    suspect_rows: str | None = None
    # Hashes of the only suspect rows that "drop" may drop, so that it never reaches a record of a later edit.
    left_out: tuple[str, ...] | None = None
    cells: CellRules = CellRules()
    images: ImageOptions = field(default_factory=ImageOptions)  # for a folder's as for a table's
    decisions: Decisions | None = field(default=None, compare=False, repr=False)  # of the last reading

    def __post_init__(self) -> None:
        object.__setattr__(self, "missing", _as_marks(self.missing))
        object.__setattr__(self, "missing_in", {name: _as_marks(m) for name, m in self.missing_in.items()})
        object.__setattr__(self, "roles", _as_roles(self.roles))
        object.__setattr__(self, "inherited_roles", _as_roles(self.inherited_roles))
        if self.separator is not None:
            separator = _SEPARATOR_NAMES.get(self.separator.lower(), self.separator)
            if len(separator) != 1 or separator in '"\r\0':
                raise WorkbenchError(
                    f'"{self.separator}" cannot separate columns. Give one character, such as ; or "tab".'
                )
            object.__setattr__(self, "separator", separator)
        if self.left_out is not None:
            object.__setattr__(self, "left_out", tuple(self.left_out))
        if self.suspect_rows not in (None, "keep", "drop", "keep_unclear"):
            raise WorkbenchError(
                f'For suspect rows, choose "keep_unclear", "keep" or "drop", not "{self.suspect_rows}".'
            )
        if self.decimal not in (None, ".", ","):
            raise WorkbenchError(f'The decimal mark must be "." or ",", not "{self.decimal}".')
        if self.header is not None and self.header < 0:
            raise WorkbenchError("The header's line counts from 1. Give 0 if there is no header.")
        if self.encoding is not None:
            try:
                "".encode(codecs.lookup(self.encoding).name)
            except (LookupError, ValueError):
                raise WorkbenchError(
                    f'"{self.encoding}" is not a text encoding. Try utf-8, cp1252, cp1251 or shift_jis.'
                ) from None

    def to_json(self) -> dict[str, Any]:
        stored: dict[str, Any] = json.loads(json.dumps(msgspec.to_builtins(self)))  # lists, never tuples
        return stored

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "TableOptions":
        try:
            return msgspec.convert(stored, cls, strict=False)
        except msgspec.ValidationError as error:
            raise WorkbenchError(f"The stored options for reading the data are damaged: {error}.") from error


def _as_marks(marks: str | Iterable[object]) -> tuple[str, ...]:
    return (marks,) if isinstance(marks, str) else tuple(map(str, marks))


def _as_roles(roles: Mapping[str, Role]) -> dict[str, Role]:
    checked = {}
    for name, role in roles.items():
        try:
            checked[name] = Role.ID if (word := role.strip().lower()) == SHOWN else Role(word)
        except ValueError:
            raise WorkbenchError(
                f'"{role}" is not a role for the column "{name}". Choose from {", ".join(Role)}.'
            ) from None
    return checked
