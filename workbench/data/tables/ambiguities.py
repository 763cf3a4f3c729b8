"""Where data can be read in more than one way: the question, and the cells as each reading gives them."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from workbench.core.errors import WorkbenchError
from workbench.data.tables.options import SHOWN, Role, TableOptions

MOST_CELLS = 3  # that are shown for one reading


@dataclass(frozen=True)
class Reading:
    title: str
    options: dict[str, Any]  # the fields of `TableOptions` that choose it
    cells: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{self.title}: {' | '.join(self.cells)}" if self.cells else self.title

    @property
    def flags(self) -> str:
        """The same choice on the command line."""
        return " ".join(flag for name, value in self.options.items() for flag in _flags(name, value))


@dataclass(frozen=True)
class Ambiguity:
    option: str  # the field of `TableOptions` that settles it
    text: str
    readings: tuple[Reading, ...] = ()
    is_safe: bool = True  # the first reading is taken, and the person is told. Otherwise they must choose
    columns: tuple[str, ...] = ()  # if it concerns only these

    def __str__(self) -> str:
        if not self.is_safe:
            return "\n".join([self.text, *(f"  {each} ({each.flags})" for each in self.readings)])
        others = " or ".join(each.flags for each in self.readings[1:3])
        return f"{self.text} To change that, give {others}." if others else self.text


class UnclearData(WorkbenchError):
    """No reading is safe, so the person has to choose one."""

    def __init__(self, path: Path, ambiguities: list[Ambiguity]) -> None:
        names = ", ".join(dict.fromkeys(ambiguity.option for ambiguity in ambiguities))
        super().__init__(
            "\n".join([f"{path.name} can be read in more than one way.", *map(str, ambiguities)])
            + f"\nGive the option beside the right reading. In Python, set {names} in TableOptions."
        )
        self.path, self.ambiguities = path, ambiguities


def for_the_window(warnings: Iterable[str], ambiguities: Iterable[Ambiguity]) -> list[str]:
    """Without the commands' options."""
    texts = {str(ambiguity): ambiguity.text for ambiguity in ambiguities}
    return [texts.get(warning, warning) for warning in warnings]


def still_open(ambiguities: Iterable[Ambiguity], left_out: Collection[str] = ()) -> list[Ambiguity]:
    """Columns that are left out need no reading."""
    return [each for each in ambiguities if not (each.columns and {*each.columns} <= {*left_out})]


def require_answers(path: Path, ambiguities: Iterable[Ambiguity], left_out: Collection[str] = ()) -> None:
    if asked := [ambiguity for ambiguity in still_open(ambiguities, left_out) if not ambiguity.is_safe]:
        raise UnclearData(path, asked)


def answered(options: TableOptions, readings: Iterable[Reading]) -> TableOptions:
    for reading in readings:
        options = with_choices(options, reading.options)
    return options


def choices_in(options: TableOptions | None) -> dict[str, Any]:
    """The fields that are not left open."""
    unset = vars(TableOptions())
    return {name: value for name, value in vars(options or TableOptions()).items() if value != unset[name]}


def with_choices(options: TableOptions, choices: Mapping[str, Any]) -> TableOptions:
    """Marks and choices by column are added to those that are there."""
    changes = dict(choices)
    for name, value in choices.items():
        if isinstance(value, Mapping):
            changes[name] = {**getattr(options, name), **value}
        elif name == "missing":
            changes[name] = tuple(dict.fromkeys([*options.missing, *value]))
    return replace(options, **changes)


def _flags(name: str, value: Any) -> list[str]:
    match name:
        case "day_first":
            return ["--day-first" if value else "--month-first"]
        case "suspect_rows":
            return ["--drop-suspect-rows" if value == "drop" else "--keep-unclear-rows"]
        case "missing":
            return [f'--missing "{mark}"' for mark in value]
        case "missing_in":
            return [f'--missing-in "{column}={";".join(marks)}"' for column, marks in value.items()]
        case "roles":
            return [
                f'--role "{column}={SHOWN if role == Role.ID else role}"' for column, role in value.items()
            ]
    return [f"--{name} {value}" if str(value).isalnum() else f'--{name} "{value}"']
