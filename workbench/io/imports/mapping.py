"""Which field of a table of labels is the item, the class, the probability, the person and the verdict."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from workbench.core.errors import WorkbenchError, listing
from workbench.data.tables import Table
from workbench.data.tables.suspects import is_named_as_guesses
from workbench.io.imports.cells import class_counted_by, class_in, says_no_tags, ticks_in
from workbench.io.imports.class_columns import (
    MOST_TRIED,
    NoClassColumn,
    find_class_column,
    find_tag_columns,
    holds_classes,
    last_resort,
    named_by_class,
    numbered_columns,
    only_guesses,
    share_columns,
    tick_columns,
    titled_column,
    unclear_column,
)
from workbench.io.imports.own_exports import TASK_PREFIX, export_prefix, exported_columns, exported_questions
from workbench.io.imports.presets import Preset, fits, fitting, preset_for, says, worded
from workbench.io.imports.question_parts import by_question, question_column
from workbench.io.imports.reading import LabelTable
from workbench.items.matching.files import IdHistory, Placing, place_rows
from workbench.items.matching.names import ids_and_rows
from workbench.items.pool import Pool
from workbench.log.classes import ClassList, name_key
from workbench.project.state import ProjectState
from workbench.storage.records import FIRST_QUESTION

ITS_LABEL = "label"  # as `probability_of`
_APPLIES = "value|present|applies|selected|checked"  # beside a row's one tag, whether the item has it


@dataclass(frozen=True, kw_only=True)
class LabelSource:
    """Where the labels are. A column that is None is looked for, and "" says that there is none."""

    path: Path | None = None  # None for the project's own table, or the subfolders of its own folder
    id_column: str | None = None
    first_id: int | None = None  # the ids are row numbers, and this is the first row's
    class_column: str | None = None
    vote_columns: Mapping[str, str] | Sequence[str] = ()  # class -> column, or columns named after classes
    tag_columns: Mapping[str, str] | Sequence[str] = ()  # likewise, each with ticks or probabilities
    empty_means_none: bool = False  # a row without a tag says "none of these"
    unlabeled: Sequence[str] = ()  # what the class column holds where there is no label, such as -1
    probability_column: str | None = None
    probability_of: str | None = None  # a class, or ITS_LABEL
    annotator_column: str | None = None
    annotator: str | None = None  # who gave the labels that name nobody
    origin_column: str | None = None  # says whether a person or a model gave a label
    status_column: str | None = None  # says whether it was accepted
    is_vouched: bool = False  # as people's own decisions, made one by one without a model's help
    question: str | None = None  # by name, if not the one that is at hand
    every_question: bool = False  # all that the file answers, unless the columns of one are named

    @property
    def is_for_all(self) -> bool:
        return self.every_question and not (self.class_column or self.vote_columns or self.tag_columns)


@dataclass(frozen=True, kw_only=True)
class FieldMap:
    """A `LabelSource`, settled for one table. "" is no column."""

    item: str
    label: str
    more_labels: Sequence[str] = ()  # tag 2 and tag 3, beside tag 1
    no_tags: str = ""  # ticked for "none of these"
    question: str = ""  # says which question each row answers
    others: Sequence[str] = ()  # about other questions
    votes: Mapping[str, str]  # by class
    shares: Mapping[str, str]  # each class's probability
    probability: str
    person: str
    origin: str
    status: str
    guesses: Sequence[str]  # a model's columns, which are passed over
    prefix: str | None  # of the columns that our own export wrote about each label

    @property
    def columns(self) -> list[str]:
        """Those that are about the labels."""
        single: tuple[str, ...] = (self.label, self.probability, self.person, self.origin, self.status)
        single += (*self.more_labels, self.no_tags, self.question)
        return [*filter(None, single), *self.votes.values(), *self.shares.values(), *self.guesses]


def mapped(file: LabelTable, source: LabelSource, state: ProjectState) -> FieldMap:
    """Find the fields that were not named. The answer key is never among them."""
    table, preset, classes, spec = file.table, file.preset, state.classes, state.spec
    has_ids = source.path is not None and source.id_column != ""
    item = (has_ids and find_id_column(table, state.pool, preset, source.id_column)) or ""
    keys = [spec.answer_key or "", *(name for name, ours in spec.renamed.items() if ours == spec.answer_key)]
    key = named(table, keys) if source.path is None or state.pool.is_read_from(source.path) else None
    asked, exported = question_column(table, state), exported_columns(table)
    free = [c.name for c in table.columns if c.name not in (item, key, spec.id_column, asked, *exported)]
    # An export may hold the user's whole table, and in it an answer key that is named after a question.
    titled, others = by_question([n for n in free if not (exported and n in spec.roles)], state)
    if asked and not preset.name:  # its rows tell the questions apart, whatever its columns are called
        titled, others = [], []
    free = [name for name in free if name not in others]
    # Among several questions, a column that is named after none of them is the first one's.
    is_guest = source.is_for_all and state.question.number != FIRST_QUESTION and not asked
    prefix = _own_prefix(table, source, state, is_guest)
    of_model = {name for name in free if is_named_as_guesses(name) or fits(preset.guesses, name)}
    of_model -= set(fitting(preset.answers, free))
    guesses = [name for name in free if name in of_model and holds_classes(table, name, classes, True)]
    free = [name for name in free if name not in of_model]

    titled = [name for name in titled if name in free]
    has_class = source.class_column or prefix is not None or named(table, ["class", "label"], key)
    votes = _vote_columns(table, source, [] if has_class or is_guest else free, classes)
    ticks = named_by_class(table, source.tag_columns, classes, "tag_")
    if (votes and classes.takes_several) or (ticks and not classes.takes_several):
        raise WorkbenchError(
            "Votes suit a question with one class (--vote-columns), and a column for each tag suits a "
            "question of tags (--tag-columns). Nothing was imported."
        )
    label, numbered = "", numbered_columns(titled if is_guest else free, state)
    if source.class_column and not votes:
        inner = _within(table, source.class_column)
        label = inner[0] if len(inner) == 1 else find_class_column(file, inner, state)
    elif not (votes or ticks):
        label = (
            (prefix is not None and named(table, [f"{prefix}class"], key))
            or next(iter(numbered), "")
            or titled_column(table, titled, state)
            or find_class_column(file, [] if is_guest else free, state)
        )
    if label in of_model and not source.annotator:
        raise only_guesses(label)
    if label in exported:
        free, guesses = sorted(exported), []
    else:
        prefix = TASK_PREFIX if table.has_column(f"{TASK_PREFIX}annotator") else None
    shares = {} if votes or (is_guest and prefix is None) else share_columns(free, classes, prefix or "")
    if classes.takes_several and not (label or ticks):
        ticks = find_tag_columns(table, titled, classes) or find_tag_columns(table, free, classes)
    elif not (label or votes or shares or ticks):
        ticks = tick_columns(table, titled if is_guest else free, classes)
    shares = ticks if ticks and classes.takes_several else shares | ticks
    if not (label or votes or ticks or (shares and not guesses and len(shares) >= len(classes) - 1)):
        if is_guest:
            raise NoClassColumn(f"No column of {table.path.name} is named {state.question.name}.")
        label = last_resort(file, free if source.path else [], guesses, key, others)

    # An item's own columns, such as a loan's status or a review's author, say nothing about its label.
    free, own = [name for name in free if name not in (label, *shares.values())], state.pool.table
    about = [name for name in free if preset.name or own is None or not own.has_column(name)]
    stated = fitting(preset.probability, [name for name in about if name in titled])
    stated = stated or fitting(preset.probability[:1], free) or fitting(preset.probability, about)
    if classes.takes_several and label:
        stated = stated or [n for n in fitting([_APPLIES], about) if ticks_in(table, n) is not None]
    guesses = [name for name in guesses if name != label]
    # A probability beside a model's class is likely the model's too, unless that has one of its own.
    if any("." not in name for name in guesses) and not fitting(preset.probability, of_model):
        theirs = [n for n in (*stated, *shares.values()) if "." not in n and not _is_persons(n, label)]
        guesses += [name for name in theirs if name not in ticks.values()]
        stated, shares = [name for name in stated if name not in guesses], ticks

    def chosen(option: str, given: str | None, candidates: Sequence[str]) -> str:
        if given is not None:
            return given and table.column(given).name
        if label in exported:
            return named(table, [f"{prefix}{option}"]) or "" if option in ("probability", "annotator") else ""
        return _only(table, option, _nearest(candidates, label))

    probability = "" if votes else chosen("probability", source.probability_column, stated)
    persons = [n for n in fitting(preset.person, about) if not holds_classes(table, n, classes, False)]
    person = chosen("annotator", source.annotator_column, persons)
    about = [name for name in about[:MOST_TRIED] if name != person]
    # Where a model has no column of classes, one such as is_model is about the only classes there are.
    flags = [n for n in sorted(of_model) if not guesses and n != label and not (own and own.has_column(n))]
    origins = _saying(table, [*about, *flags], preset.model)
    if not origins and not preset.name:
        origins = _contrasting(table, about, classes, preset.human, "source", preset.model)
    verdicts = _saying(table, about, preset.rejected, preset.ignored)
    if person and not verdicts and not preset.name:
        verdicts = _contrasting(table, about, classes, preset.accepted, "status", preset.rejected)
    return FieldMap(
        item=item,
        label=label,
        more_labels=numbered[1:] if numbered[:1] == [label] else (),
        no_tags=next(filter(says_no_tags, free), "") if classes.takes_several and not label else "",
        question=asked,
        others=others,
        votes=votes,
        shares=shares,
        probability=probability,
        person=person,
        origin=chosen("origin", source.origin_column, origins),
        status=chosen("status", source.status_column, verdicts),
        guesses=[name for name in guesses if name != probability],
        prefix=prefix,
    )


def _own_prefix(table: Table, source: LabelSource, state: ProjectState, is_guest: bool) -> str | None:
    """In our own export, what stands before the names of this question's columns."""
    prefix, later = export_prefix(table), exported_questions(table)
    if source.class_column:
        return next((each for each in later.values() if source.class_column.startswith(each)), prefix)
    own = (each for name, each in later.items() if name_key(name) == name_key(state.question.name))
    is_alone = state.question.number == FIRST_QUESTION or not (later or is_guest)
    if (found := next(own, prefix if is_alone else None)) is None and later and not is_guest:
        raise NoClassColumn(
            f"{table.path.name} has no question {state.question.name!r}. Choose its column (--class-column)."
        )
    return found


def named(table: Table, names: Sequence[str], but: str | None = None) -> str | None:
    """The first of these `names` that the table has."""
    columns = {name_key(column.name): column.name for column in reversed(table.columns) if column.name != but}
    return next((columns[name_key(name)] for name in names if name_key(name) in columns), None)


def find_id_column(
    table: Table, pool: Pool, preset: Preset | None = None, given: str | None = None
) -> str | None:
    """The column whose cells name the most items, among those that are called like an id."""
    preset, prefix = preset or preset_for(table), export_prefix(table)
    if prefix and table.has_column(f"{prefix}id") and not given:
        return f"{prefix}id"
    names = [column.name for column in table.columns if not fits(preset.own, column.name)]
    if given and len(names := _within(table, given)) == 1:
        return names[0]
    ours = re.escape(worded(pool.spec.id_column or "id"))
    usual = ["id" if prefix is not None else ours, ours, *preset.item, *[f".+ {ours}"] * (ours != "id")]
    candidates = [*dict.fromkeys(name for pattern in usual for name in fitting([pattern], names))]
    rows = {name: ids_and_rows(table, name, pool, 500)[1] for name in candidates}
    if pool.has_own_ids and all(row is None for each in rows.values() for row in each):
        # A rating would pass for ids that are small numbers, but it repeats itself.
        for column in map(table.column, names[:40]):
            is_varied = len(np.unique(column.cell_hashes())) >= min(table.row_count, 12)
            if column.values is None or (not candidates and (column is table.columns[0] or is_varied)):
                rows[column.name] = ids_and_rows(table, column.name, pool, 500)[1]
    hits = {name: len(set(each) - {None}) for name, each in rows.items()}
    if not any(hits.values()):
        own = {name_key(name) for name in pool.identity_columns}
        return next((name for name in candidates if name_key(name) in own), None)
    best = [name for name in hits if hits[name] == max(hits.values())]
    is_checked = prefix is not None or any(map(table.has_column, pool.columns))
    if not is_checked and any(rows[name] != rows[best[0]] for name in best):
        raise unclear_column(table, "id", best)
    return best[0]


def placed(
    table: Table, pool: Pool, preset: Preset, ids: str | None, skipped: Collection[str], history: IdHistory
) -> Placing:
    """Which item each row of a file of labels is about. `skipped` are the columns about the labels."""
    tools = {column.name for column in table.columns if fits(preset.own, column.name)}
    if placing := place_rows(table, pool, ids, {*skipped, *tools, *exported_columns(table)}, history):
        return placing
    cause = f" {preset.name}'s id is the number of its own task." if "id" in tools else ""
    raise WorkbenchError(
        f"No column of {table.path.name} holds this project's ids (such as {listing(pool.ids[:3])}).{cause} "
        "Choose the column (--id-column), or add one called item, with the ids. Nothing was imported."
    )


def class_column_of(table: Table, id_column: str | None) -> str:
    """For an answer key, whose classes are not known beforehand: by its name, or the only other column."""
    preset, others = preset_for(table), [column.name for column in table.columns if column.name != id_column]
    found = fitting(preset.answers, others) or fitting([*preset.label, "tags|labels"], others) or others
    if len(found) != 1:
        raise WorkbenchError(
            f"It is not clear which column of {table.path.name} holds the class: {listing(found)}. "
            "Name the column, or call it class."
        )
    return found[0]


def _within(table: Table, name: str) -> list[str]:
    """The column of this name, or else those that are nested under it."""
    if table.has_column(name):
        return [table.column(name).name]
    names = [column.name for column in table.columns]
    if inner := [each for each in names if f".{name_key(name)}." in f".{name_key(each)}."]:
        return inner
    raise NoClassColumn(f"{table.path.name} has no column {name!r}. Its columns are: {listing(names, 20)}.")


def _nearest(names: Sequence[str], label: str) -> list[str]:
    """Of nested fields, those that belong to the same answer as the class."""
    parents = [label[: dot.end()] for dot in re.finditer(r"\.", label)]
    depths = {name: sum(map(name.startswith, parents)) for name in names}
    depths = {name: depth for name, depth in depths.items() if depth or "." not in name or not parents}
    return [name for name, depth in depths.items() if depth == max(depths.values())]


def _only(table: Table, option: str, candidates: Sequence[str]) -> str:
    """Columns that group the rows alike, as a user's name and number do, are one candidate."""
    if len(candidates) > 1:
        cells = list(map(table.cells, candidates))
        groups = len(set(zip(*cells, strict=True)))
        if option == "probability" or any(len(set(each)) < groups for each in cells):
            raise unclear_column(table, option, candidates)
    return candidates[0] if candidates else ""


def _saying(table: Table, names: Sequence[str], *patterns: str) -> list[str]:
    """The columns in which some cell fits a pattern."""
    few = _some_cells(table, names)
    return [name for name in names if any(any(says(pattern, name, few[name])) for pattern in patterns)]


def _contrasting(
    table: Table, names: Sequence[str], classes: ClassList, good: str, usual_name: str, bad: str
) -> list[str]:
    """The columns, whatever they are called, that hold both sides, such as human and model."""
    return [
        name
        for name, cells in _some_cells(table, names).items()
        if any(says(bad, usual_name, cells))
        and any(fits(good, cell) and class_in(cell, classes) is None for cell in cells)
    ]


def _some_cells(table: Table, names: Sequence[str]) -> dict[str, list[str]]:
    return {name: table.arrow(name).unique()[:50].to_pylist() for name in names}


def _is_persons(name: str, label: str) -> bool:
    """As my_confidence is, or Ann's confidence beside the class column Ann."""
    words = {*worded(label).split(), "my", "human", "manual", "expert", "rater", "coder", "annotator"}
    return worded(name).partition(" ")[0] in words - {"label", "class"}


def _vote_columns(table: Table, source: LabelSource, names: list[str], classes: ClassList) -> dict[str, str]:
    usual = [n for n in names if name_key(n).startswith("votes") and class_counted_by(n, classes.names)]
    return named_by_class(
        table, source.vote_columns or (() if classes.takes_several else usual), classes, "votes_"
    )
