"""Finding the columns of a table that hold a question's answers."""

import re
from collections.abc import Mapping, Sequence

import pyarrow.compute as pc

from workbench.core.errors import WorkbenchError, listing
from workbench.data.tables import Table
from workbench.data.tables.suspects import is_named_as_labels
from workbench.io.imports.cells import (
    UNLABELED_MARKS,
    class_counted_by,
    class_families,
    class_in,
    says_no_tags,
    spaced,
    ticks_in,
)
from workbench.io.imports.presets import fits, fitting, worded
from workbench.io.imports.reading import LabelTable
from workbench.log.classes import ClassList, name_key
from workbench.project.state import ProjectState

_SHARES = ("{} prob", "{} probability", "probability of {}", "probability {}", "proba {}", "prob {}", "p {}")
_COMMON_WORDS = {"yes", "no", "true", "false", "y", "n"}
_JUDGING = r"(.* )?(label|class|human|manual|expert|gold|rater|coder|annotator|reviewer|answer)s?( .*)?"
_TAG_WORDS = "tag|code|topic|theme|category|keyword"
MOST_TRIED = 200  # columns


class NoClassColumn(WorkbenchError):
    """Nothing in a table looks like people's labels."""


def find_class_column(file: LabelTable, names: Sequence[str], state: ProjectState) -> str:
    """The one that holds the project's classes, or "". Several must say the same."""
    table, classes, answers = file.table, state.classes, fitting(file.preset.answers, names)
    usual = answers or [name for pattern in file.preset.label for name in fitting([pattern], names)]
    found = [name for name in answers or names if holds_classes(table, name, classes, name in usual)]
    found = [name for name in found if name not in state.pool.columns or name in usual] or found
    found = _without_nested_choices(found)
    if len(found) > 1:
        found.sort(key=lambda name: (table.column(name).missing, name not in usual))
        for cells in set(zip(*map(table.cells, found), strict=True)):
            if not {class_in(cell, classes) for cell in cells} <= {None, class_in(cells[0], classes)}:
                raise unclear_column(table, "class", found)
    return found[0] if found else ""


def titled_column(table: Table, titled: Sequence[str], state: ProjectState) -> str:
    """The column of classes among those that are named after the question, or ""."""
    exact = [name for name in titled if spaced(name) == spaced(state.question.name)]
    if exact and exact[0] not in state.pool.columns:
        return exact[0]
    texts = [name for name in titled if name in exact or table.column(name).values is None]
    found = [name for name in texts if holds_classes(table, name, state.classes, True)]
    found = [name for name in found if name in exact] or _without_nested_choices(found)
    if len(found) > 1:
        raise unclear_column(table, "class", found)
    return "".join(found)


def numbered_columns(names: Sequence[str], state: ProjectState) -> list[str]:
    """Such as code 1 and code 2, each with one of an item's tags."""
    stems = f"{_TAG_WORDS}|{re.escape(worded(state.question.name))}".removesuffix("|class")
    found = fitting([rf"({stems}) ?\d+"], names) if state.classes.takes_several else []
    return [name for name in found if state.classes.find(name) is None] if len(found) > 1 else []


def _without_nested_choices(names: Sequence[str]) -> list[str]:
    """Label Studio's JSON-MIN has a column for single choices, and under it one for several."""
    return [name for name in names if not any(name == f"{other}.choices" for other in names)]


def last_resort(
    file: LabelTable, names: list[str], guesses: list[str], key: str | None, others: list[str]
) -> str:
    """A column that should hold the classes and does not. Reading it will say what is wrong."""
    where, preset = file.table.path.name, file.preset
    everything = [c.name for c in file.table.columns if c.name not in (key, *guesses, *others)]
    found = fitting(preset.answers, everything) or fitting(preset.label, everything)
    if found or (len(names) == 1 and not (guesses or key or others)):
        return (found or names)[0]
    if guesses:
        raise only_guesses(guesses[0])
    hidden = f" {key} is the hidden answer key, and is imported only if you name it." if key else ""
    raise NoClassColumn(f"Choose the column of {where} that holds the classes (--class-column).{hidden}")


def holds_classes(table: Table, name: str, classes: ClassList, is_named: bool) -> bool:
    """Numbers, or yes and no, must also say so by their column's name, since plenty of others hold them."""
    column, cells = table.column(name), table.arrow(name)
    is_named = is_named or is_named_as_labels(name) or fits(_JUDGING, name)
    if column.values is not None and not is_named:
        return False
    sample = cells.filter(pc.not_equal(cells, ""))[:1000].to_pylist()
    known = {cell for cell in set(sample) if class_in(cell, classes) is not None}
    if not known or (
        not is_named
        and all(name_key(c) in _COMMON_WORDS or (classes.takes_several and says_no_tags(c)) for c in known)
    ):
        return False
    filled = [c for c in sample if c in known or not (c in UNLABELED_MARKS or column.spelling.is_missing(c))]
    return (is_named and column.values is None) or 2 * sum(cell in known for cell in filled) > len(filled)


def named_by_class(
    table: Table, columns: Mapping[str, str] | Sequence[str], classes: ClassList, usual_start: str
) -> dict[str, str]:
    if not isinstance(columns, Mapping):
        if unclear := [column for column in columns if not class_counted_by(column, classes.names)]:
            raise WorkbenchError(
                f"{listing(unclear)} names no class. Call it like {usual_start}{classes.names[0]}."
            )
        columns = {class_counted_by(column, classes.names): column for column in columns}
    return {name: table.column(column).name for name, column in columns.items()}


def find_tag_columns(table: Table, names: Sequence[str], classes: ClassList) -> dict[str, str]:
    """For at least half of the tags, with names that differ in nothing but the tag."""
    found = sorted(class_families(names, classes).values(), key=len, reverse=True)
    if not found or len(found[0]) < max(len(classes) / 2, 2):
        return {}
    if len(found) > 1 and len(found[1]) == len(found[0]):
        raise WorkbenchError(
            f"{table.path.name} has more than one column for each tag, such as "
            f"{listing([next(iter(each.values())) for each in found[:2]])}. Choose among them "
            "(--tag-columns). Nothing was imported."
        )
    return found[0]


def share_columns(names: Sequence[str], classes: ClassList, prefix: str) -> dict[str, str]:
    """Such as p_gull, or Probability of gull. The last form that fits wins."""
    columns = {spaced(name): name for name in names} | {name_key(name): name for name in names}
    forms = [(name, spaced(form.format(name))) for form in _SHARES for name in classes.names if not prefix]
    forms += [(name, name_key(f"{prefix}p_{name}")) for name in classes.names]
    return {name: columns[form] for name, form in forms if form in columns}


def tick_columns(table: Table, names: Sequence[str], classes: ClassList) -> dict[str, str]:
    """One column of true and false for each class, such as Answer.gull.on."""
    found = [(class_counted_by(name, classes.names), name) for name in names[-MOST_TRIED:]]
    found = [(of, name) for of, name in found if of and ticks_in(table, name) is not None]
    return dict(found) if len(found) == len(dict(found)) == len(classes) else {}


def unclear_column(table: Table, option: str, candidates: Sequence[str]) -> WorkbenchError:
    return WorkbenchError(
        f"More than one column of {table.path.name} could be the {option} column: "
        f"{listing(list(candidates))}. Choose one (--{option}-column). Nothing was imported."
    )


def only_guesses(column: str) -> NoClassColumn:
    return NoClassColumn(
        f"The column {column} seems to hold a model's guesses, which are not a person's labels. "
        "Import it as suggestions instead (File > Import suggestions, or the command suggest). To "
        "import it as labels anyway, choose it (--class-column) and give a name to keep its labels under "
        "(--annotator). Nothing was imported."
    )
