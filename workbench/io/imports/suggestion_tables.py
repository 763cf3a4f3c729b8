"""A model's guesses in a table: a class with or without a confidence, or a score for each class."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from scipy.special import expit, softmax

from workbench.core.arrays import Floats, Ints
from workbench.core.errors import WorkbenchError, listing
from workbench.data.tables import Table
from workbench.data.tables.names import words_of
from workbench.data.tables.suspects import is_named_as_guesses
from workbench.io.imports.cells import (
    Faults,
    chances_in,
    class_families,
    class_in,
    names_in,
    probabilities_in,
    spaced,
    tags_in,
)
from workbench.io.imports.class_columns import holds_classes
from workbench.io.imports.presets import fits, fitting, preset_for
from workbench.log.classes import ClassList

DEPTH = 5  # of a row's scores are kept
_SCORE = r"(.* )?(p|prob|proba|probability|conf|confidence|certainty|scores?|logits?)( .*)?"
_REASONS = r".* (reason|reasons|reasoning|rationale|explanation|justification)"
Name = tuple[str, ...]  # a source's name for a class, and then ever wider ones, such as its family's


@dataclass(frozen=True, kw_only=True)
class SuggestionSource:
    """Where the suggestions are. A column that is None is looked for, and "" says that there is none."""

    name: str = "model"
    path: Path | None = None  # None for the project's own table
    id_column: str | None = None
    class_column: str | None = None
    probability_column: str | None = None
    score_columns: Mapping[str, str] = field(default_factory=dict)  # by the source's name for each class
    class_names: Mapping[str, str | None] = field(default_factory=dict)  # our class for each, or None


@dataclass(frozen=True, eq=False)
class RawSuggestions:
    """In the source's own names. The arrays have a row for each of its records."""

    names: Sequence[Name]
    listed: Ints  # (m, depth) places in `names`, the likeliest first, or -1
    confidences: Floats  # (m, depth) NaN where it gives none
    reading: str  # what was taken, in words
    columns: Sequence[str] = ()  # that give it away
    odd_confidences: int = 0
    are_tags: bool = False  # each confidence is then that tag's own

    @classmethod
    def of_scores(
        cls,
        names: Sequence[str],
        shares: Floats,
        reading: str,
        columns: Sequence[str] = (),
        are_tags: bool = False,
    ) -> "RawSuggestions":
        """A row whose shares are all missing suggests nothing. Nor do equal ones, unless they `are_tags`."""
        if are_tags:
            order = np.argsort(-np.nan_to_num(shares), axis=1, kind="stable")
            listed = np.where(np.isnan(shares).all(axis=1, keepdims=True), -1, order)
            confidences = np.take_along_axis(np.nan_to_num(shares), order, axis=1)
            return cls([(name,) for name in names], listed, confidences, reading, columns, are_tags=True)
        shares = np.nan_to_num(shares)
        listed = np.argsort(-shares, axis=1, kind="stable")[:, :DEPTH]
        confidences = np.take_along_axis(shares, listed, axis=1)
        listed[(np.ptp(shares, axis=1) == 0) & (shares.shape[1] > 1)] = -1
        return cls([(name,) for name in names], listed, confidences, reading, columns)


class UnclearColumns(WorkbenchError):
    """The person must choose among a table's `columns`."""

    def __init__(self, message: str, columns: Sequence[str]) -> None:
        super().__init__(message)
        self.columns = list(columns)


def settled(
    table: Table, source: SuggestionSource, classes: ClassList, taken: Sequence[str], is_own: bool
) -> tuple[str, str, Mapping[str, str]]:
    """The class column, the confidence column and the score columns. `taken` are ids and answer keys.

    In the project's own table only a column that is named like a model's is found: another may be a person's.
    """
    if source.score_columns:
        return "", "", {name: table.column(column).name for name, column in source.score_columns.items()}
    free = [column.name for column in table.columns if column.name not in taken]
    label = source.class_column and table.column(source.class_column).name
    if label in taken:
        raise WorkbenchError(
            f"{label} is the id or the answer key. Choose the column with the model's classes."
        )
    found = [] if label is not None else _guess_columns(table, classes, free, source.name, is_own)
    if len(found) > 1:
        question = f"More than one column could hold the suggestions: {listing(found)}. Choose one"
        raise UnclearColumns(f"{question} (--class-column).", free)
    label = label or "".join(found)
    stated = source.probability_column and table.column(source.probability_column).name
    scores = _score_columns(table, [stated] if stated else free, classes, label or source.name, is_own)
    # Scores say more than the class beside them, unless that was asked for or they may be another model's.
    if scores and not (label and (source.class_column or is_own)):
        return "", "", scores
    if not label:
        raise UnclearColumns(
            f"No column of {table.path.name} looks like a model's guesses. Choose the one with its classes "
            "(--class-column), or call its scores like p_CLASS (--score CLASS=COLUMN).",
            free,
        )
    return label, _confidence_column(table, label, free, is_own) if stated is None else stated, {}


def _guess_columns(
    table: Table, classes: ClassList, names: Sequence[str], source: str, is_own: bool
) -> list[str]:
    """Those that are likeliest to hold a model's classes."""
    of_model = [name for name in names if is_named_as_guesses(name) and not fits(_REASONS, name)]
    alike = [name for name in names if source and spaced(source) in spaced(name) and not fits(_REASONS, name)]
    usual = [] if is_own else fitting(preset_for(None).label, names)
    for some, is_named in ((alike, True), (of_model, True), (usual, True), ([] if is_own else names, False)):
        if found := [n for n in some if not fits(_SCORE, n) and holds_classes(table, n, classes, is_named)]:
            return found
    # Its names for the classes may all be other than ours.
    return [] if is_own else [name for name in of_model + usual if not fits(_SCORE, name)]


def _confidence_column(table: Table, label: str, free: Sequence[str], is_own: bool) -> str:
    """One that shares the class column's first word, or comes right after it, or is a file's only one."""
    names, first = [name for name in free if fits(_SCORE, name) and name != label], words_of(label)[:1]
    names = [name for name in names if table.column(name).values is not None]
    following = free[free.index(label) + 1 :][:1]
    choices = [n for n in names if words_of(n)[:1] == first], [n for n in names if n in following]
    is_alone = not is_own and sum(is_named_as_guesses(n) for n in free if n not in names) <= 1
    found = next((each[0] for each in (*choices, names * is_alone) if len(each) == 1), "")
    most = 1 if fits("scores?", found) else 100  # an item's own score, such as a review's, is no confidence
    return found if found and np.nanmax(table.numbers(found), initial=0) <= most else ""


def _score_columns(
    table: Table, free: Sequence[str], classes: ClassList, source: str, is_own: bool
) -> dict[str, str]:
    """Such as p_gull and p_tern: they differ in nothing but the class. Of two classes, one will do."""
    numeric = [name for name in free if classes.takes_several or table.column(name).values is not None]
    families, fewest = class_families(numeric, classes), len(classes)
    if classes.takes_several:
        fewest = max(math.ceil(fewest / 2), 2)
    found = {
        rest: columns
        for rest, columns in families.items()
        if (is_score := fits(_SCORE, rest) or is_named_as_guesses(rest)) or not (is_own or rest)
        if len(columns) >= fewest - (is_score and len(classes) == 2 and not classes.takes_several)
    }
    found = {rest: each for rest, each in found.items() if spaced(source) in spaced(rest)} or found
    return next(iter(found.values())) if len(found) == 1 else {}


def read_columns(
    table: Table, label: str, stated: str, scores: Mapping[str, str], classes: ClassList
) -> RawSuggestions:
    """From the columns that `settled` gives."""
    if classes.takes_several:
        return _read_tag_scores(table, scores) if scores else _read_tags(table, label, stated, classes)
    if scores:
        return _read_scores(table, scores, classes)
    cells, spelling, faults = table.cells(label), table.column(label).spelling, Faults()
    said = {cell: names_in(cell, classes) for cell in dict.fromkeys(cells)}
    names = {
        cell: each[0] if len(each) == 1 else cell
        for cell, each in said.items()
        if each and cell and (classes.find(cell) is not None or not spelling.is_missing(cell))
    }
    places = {cell: place for place, cell in enumerate(names)}
    listed = np.array([places.get(cell, -1) for cell in cells])
    confidences = probabilities_in(table, stated, faults) if stated else np.full(len(cells), np.nan)
    reading = f"the class in {label}" + (f", and its confidence in {stated}" if stated else "")
    # Such a column may be the probability of one class throughout, and then is low beside the other.
    lows = [
        confidences[(listed == place) & ~np.isnan(confidences)] <= 0.5 for place in range(min(len(names), 2))
    ]
    if len(names) == 2 and all(map(len, lows)) and sorted(low.mean() > 0.9 for low in lows) == [False, True]:
        other = int(lows[1].mean() > 0.9)
        confidences = np.where(listed == other, 1 - confidences, confidences)
        reading = f"the class in {label}, and the probability of {[*names.values()][1 - other]} in {stated}"
    first = words_of(label)[:1]
    reasons = [c.name for c in table.columns if fits(_REASONS, c.name) and words_of(c.name)[:1] == first]
    columns = [label, *filter(None, [stated]), *reasons]
    odd = sum(listed[index] >= 0 for index in faults)
    return RawSuggestions(
        [(name,) for name in names.values()],
        listed[:, None],
        confidences[:, None],
        reading,
        columns,
        int(odd),
    )


def _read_scores(table: Table, columns: Mapping[str, str], classes: ClassList) -> RawSuggestions:
    """Probabilities, percentages, votes, or log odds, which show by being negative somewhere."""
    names, scores = list(columns), np.column_stack([table.numbers(name) for name in columns.values()])
    scores[np.isposinf(scores)] = np.nan
    if blank := [name for name, each in zip(columns.values(), scores.T, strict=True) if np.isnan(each).all()]:
        raise WorkbenchError(
            f"{listing(blank)} holds no numbers. Choose the columns with the model's scores."
        )
    are_odds, is_blank = np.nanmin(scores) < 0, np.isnan(scores).all(axis=1, keepdims=True)
    if len(names) == 1:
        if len(classes) != 2 or (index := classes.find(names[0])) not in (0, 1):
            raise WorkbenchError(
                "One column of scores will do only for one of two classes. Give one for each."
            )
        shares = expit(scores) if are_odds else probabilities_in(table, columns[names[0]])[:, None]
        names, shares = [*names, classes.names[not index]], np.c_[shares, 1 - shares]
    elif are_odds:
        shares = softmax(np.nan_to_num(scores, nan=-1e9, neginf=-1e9), axis=1) * ~is_blank
    else:
        totals = np.nansum(scores, axis=1, keepdims=True)
        shares = scores / totals.clip(1e-12 if len(names) >= len(classes) else 1)
    reading = f"the scores in {listing(list(columns.values()))}"
    return RawSuggestions.of_scores(names, shares, reading, list(columns.values()))


def _read_tags(table: Table, label: str, stated: str, classes: ClassList) -> RawSuggestions:
    """ "None of these" is listed as a tag with a confidence of 0. An empty cell suggests nothing."""
    cells, spelling, faults = table.cells(label), table.column(label).spelling, Faults()
    kinds = {cell: place for place, cell in enumerate(dict.fromkeys(cells))}
    said = [
        tags_in(cell, classes)
        if class_in(cell, classes) is not None or not spelling.is_missing(cell)
        else None
        for cell in kinds
    ]
    names = dict.fromkeys([classes.names[0], *(name for each in said for name in each or ())])
    places = {name: place for place, name in enumerate(names)}
    listed = np.full((len(kinds), max(len(each or [0]) for each in said)), -1)
    for row, each in zip(listed, said, strict=True):
        if each is not None:
            row[: len(each) or 1] = [places[name] for name in each] or 0
    codes = np.array([kinds[cell] for cell in cells])
    confidences = probabilities_in(table, stated, faults) if stated else np.full(len(cells), np.nan)
    confidences[np.array([each == [] for each in said])[codes]] = 0
    return RawSuggestions(
        [(name,) for name in names],
        listed[codes],
        np.repeat(confidences[:, None], listed.shape[1], axis=1),
        f"the tags in {label}" + (f", and their confidence in {stated}" if stated else ""),
        [label, *filter(None, [stated])],
        len(faults),
        are_tags=True,
    )


def _read_tag_scores(table: Table, columns: Mapping[str, str]) -> RawSuggestions:
    """Each tag's own: ticks, probabilities, or log odds, which show by being negative somewhere."""
    titles, faults = list(columns.values()), Faults()
    if (
        all(table.column(name).values is not None for name in titles)
        and ((odds := np.column_stack([table.numbers(name) for name in titles])) < 0).any()
    ):
        chances = expit(odds)
    else:
        chances = np.column_stack([chances_in(table, name, faults) for name in titles])
    raw = RawSuggestions.of_scores(list(columns), chances, f"the scores in {listing(titles)}", titles, True)
    return replace(raw, odd_confidences=len(faults))
