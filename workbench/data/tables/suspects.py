"""Columns that would be shown or learned from, but hold the answers, look like them, or are bookkeeping."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from workbench.core.arrays import Ints
from workbench.core.errors import listing
from workbench.data.tables.ambiguities import Ambiguity, Reading
from workbench.data.tables.columns import Column
from workbench.data.tables.names import cell_key, words_of
from workbench.data.tables.options import Role
from workbench.data.tables.table import Table

_LABEL_WORDS = {"class", "classes", "label", "labels", "target", "truth", "diagnosis", "outcome", "verdict"}
_LABEL_WORDS |= {"included", "include", "excluded", "relevant", "decision", "sentiment"}
# These name an answer only above the very values of the classes.
_RESULT_WORDS = set(words_of("y answer result survived died churn churned default fraud spam approved"))
_MODEL_NAME = re.compile(
    r"\b(preds?|(predict|suggest|guess|automat|detection)\w*|model|machine|auto|ml|cv|llms?|(chat|open)?(gpt|ai)"
    r"|claude|gemini|llama|mistral|bert|cnn|classifier|zero shot|pseudo|y hat)\b"
)
_GUESSES, _SCORES = "a model's guesses", "a model's probability of a class"
_CHANCE_WORDS = {"p", "prob", "proba", "probability", "confidence"}
# Plenty of ordinary columns hold these.
_COMMON_VALUES = set(words_of("yes no y n true false t f low medium high none other unknown a b c d"))
# Screening tools write their decisions into the notes, or into columns of their own.
_SCREENED = "RAYYAN-(INCLUSION|EXCLUSION-REASONS|LABELS)|ASReview_(relevant|irrelevant)"
_SCREENING_NAME = re.compile(r"^as ?review \w|exclusion reasons?$|reasons? (for|of) exclusion$")
_BOOKKEEPING_WORDS = {"file", "filename", "path", "name", "batch", "operator", "annotator", "rater"}
_MOST_VALUES, _MOST_ROWS, _MOST_COLUMNS, _MOST_LABEL_COLUMNS = 50, 5000, 300, 4
_ROWS_PER_PAIR = 5  # with fewer for each pair of values, two columns may agree by chance
_TIE = 0.95  # the share of one column's entropy that the other accounts for
_LOOSE_TIE = 0.3  # enough for a column that is also named like labels


@dataclass(frozen=True)
class Suspects:
    labels: tuple[str, ...] = ()  # each could be the classes
    echoes: tuple[str, ...] = ()  # each follows from such a column, or settles it
    bookkeeping: tuple[str, ...] = ()  # dates, file names and the like


def answer_ambiguities(
    table: Table, classes: Sequence[str], known_labels: Collection[str], settled: Collection[str]
) -> list[Ambiguity]:
    """The columns that hold the answers or follow from them, apart from `known_labels` and `settled` ones."""
    reasons = _answer_columns(table, classes)
    answers = [*known_labels, *reasons]
    sources = [codes for name in answers if (codes := _few_values(table, table.column(name))) is not None]
    suspects = suspect_columns(table, answers, settled)
    unrelated = [
        name
        for name in suspects.labels
        if sources
        and (codes := _few_values(table, table.column(name))) is not None
        and all(_tie(codes, source) < _LOOSE_TIE for source in sources)
    ]
    if unrelated:  # such as a passenger's class, beside who survived
        others = table.with_columns(column for column in table.columns if column.name not in unrelated)
        suspects = suspect_columns(others, answers, settled)
    reasons |= dict.fromkeys(suspects.labels, "what looks like labels")
    reasons |= dict.fromkeys(suspects.echoes, "values that follow from labels")
    reasons = {name: why for name, why in reasons.items() if name not in (*known_labels, *settled)}
    return [
        _hiding(table, [name for name in reasons if reasons[name] == reason], reason)
        for reason in dict.fromkeys(reasons.values())
    ]


def _answer_columns(table: Table, classes: Sequence[str]) -> dict[str, str]:
    """With what each holds."""
    wanted = set(map(cell_key, classes))
    columns = [c for c in table.columns if c.role is not Role.IMAGE]
    ends = dict.fromkeys(columns[:_MOST_COLUMNS] + columns[-_MOST_COLUMNS:])
    reasons, alike = dict.fromkeys(screening_columns(table, ()), "earlier screening decisions"), []
    for column in ends:
        if column.name in reasons:
            continue
        words, is_named = words_of(column.name), is_named_as_labels(column.name)
        values = _values(table, column, 2 * len(wanted) + 2)
        shared = values & wanted
        is_telling = any(not (value in _COMMON_VALUES or value.isdecimal()) for value in shared)
        if len(shared) >= min(2, len(values)) and 2 * len(shared) >= len(values) and (is_telling or is_named):
            what = _GUESSES if is_named_as_guesses(column.name) else "the classes"
            reasons |= {column.name: what} if shared else {}
        elif is_named and 0 < len(values) <= len(wanted) and _holds_decisions(table, column.name):
            reasons[column.name] = "what looks like the classes under other names"
        elif _CHANCE_WORDS.intersection(words[:1]) and " ".join(words[1:]).removeprefix("of ") in wanted:
            reasons[column.name] = _SCORES
        elif values == wanted and len(wanted) > 1:
            alike.append(column.name)
    # A column of yes and no is an ordinary one, unless its name or its lone place at the end says otherwise.
    if not reasons and not any(is_named_as_labels(c.name) for c in table.columns):
        named = [name for name in alike if _RESULT_WORDS.intersection(words_of(name)[-1:])]
        last = alike if alike == [table.columns[-1].name] else []
        reasons = dict.fromkeys(named or last, "the same values as the classes")
    return reasons


def screening_columns(table: Table, settled: Collection[str]) -> list[str]:
    return [
        column.name
        for column in table.columns[:_MOST_COLUMNS]
        if column.name not in settled
        and (
            _SCREENING_NAME.search(" ".join(words_of(column.name)))
            or (
                re.search("note|comment|custom|tag", column.name, re.IGNORECASE)
                and pc.any(pc.match_substring_regex(table.arrow(column.name), _SCREENED)).as_py()
            )
        )
    ]


def _hiding(table: Table, names: list[str], reason: str) -> Ambiguity:
    # To choose `ignored` is to leave a column out, so one that is only shown is kept as an id.
    roles = {c.name: Role.ID if c.role is Role.IGNORED else c.role for c in map(table.column, names)}
    readings = (
        Reading("Hide from me and the model", {"roles": dict.fromkeys(names, Role.IGNORED)}),
        Reading("Use like any other column", {"roles": roles}),
    )
    subject = f"Column {listing(names)} holds" if len(names) == 1 else f"Columns {listing(names)} hold"
    what = "suggestions" if reason in (_GUESSES, _SCORES) else "labels"
    text = (
        f"{subject} {reason}, which you and the model will not see. You can still import {what} from there."
    )
    return Ambiguity("roles", text, readings, columns=tuple(names))


def _values(table: Table, column: Column, most: int) -> set[str]:
    """Empty if there are more than `most`."""
    if column.codes is None:
        step = 1 + table.row_count // _MOST_ROWS
        marks = column.hashes if column.values is None else column.values
        assert marks is not None
        if len(np.unique(marks[::step])) > most + 1:
            return set()
        if column.values is not None:
            return {f"{value:g}" for value in np.unique(column.values[~np.isnan(column.values)])[: most + 1]}
    levels = table.categories(column.name)[1]
    return set(map(cell_key, levels)) if len(levels) <= most else set()


def suspect_columns(table: Table, known_labels: Collection[str], settled: Collection[str]) -> Suspects:
    """`known_labels` hold an answer key or labels. They and the `settled` columns are not named."""
    learned = (Role.NUMBER, Role.CATEGORY, Role.DATE, Role.TEXT)
    decided = {*known_labels, *settled}
    candidates = [c for c in table.columns if c.role in learned and c.name not in decided]
    bookkeeping = [c.name for c in candidates if _is_bookkeeping(c)]
    ends = {c.name: c for c in candidates[:_MOST_COLUMNS] + candidates[-_MOST_COLUMNS:]}
    coded = {
        name: codes
        for name, column in ends.items()
        if name not in bookkeeping and (codes := _few_values(table, column)) is not None
    }
    named = [c for c in table.columns if c.name in known_labels or is_named_as_labels(c.name)]
    sources = [codes for c in named[:_MOST_LABEL_COLUMNS] if (codes := _few_values(table, c)) is not None]
    labels = [name for name in coded if is_named_as_labels(name)]
    echoes = [
        name
        for name, codes in coded.items()
        if name not in labels and any(_tie(codes, source) >= _TIE for source in sources)
    ]
    # A coarser class often follows a finer one, at the end.
    if echoes[-1:] == [table.columns[-1].name]:
        labels.append(echoes.pop())
    # The model would not see these, but the person would.
    unlearned = [c.name for c in named if c.role is Role.IGNORED and c.name not in decided]
    labels += [name for name in unlearned[:_MOST_LABEL_COLUMNS] if _holds_decisions(table, name)]
    return Suspects(tuple(labels), tuple(echoes), tuple(bookkeeping))


def is_named_as_labels(name: str) -> bool:
    return not _LABEL_WORDS.isdisjoint(words_of(name)[-1:])


def is_named_as_guesses(name: str) -> bool:
    return bool(_MODEL_NAME.search(" ".join(words_of(name))))


def is_work_begun(column: Column) -> bool:
    """A column of classes with gaps is taken for existing labels, and a full one for an answer key."""
    return bool(column.missing)


def _holds_decisions(table: Table, name: str) -> bool:
    codes, levels = table.categories(name)
    return 0 < len(levels) <= min(_MOST_VALUES, max((codes >= 0).sum() / 2, 2))


def _is_bookkeeping(column: Column) -> bool:
    if column.role is Role.DATE:
        return True
    is_named_so = _BOOKKEEPING_WORDS.intersection(words_of(column.name)[-1:])
    return column.role is Role.CATEGORY and bool(is_named_so)


def _few_values(table: Table, column: Column) -> Ints | None:
    """Codes for rows from all over the table, -1 where missing. None unless they could be classes."""
    step = 1 + table.row_count // _MOST_ROWS
    if column.codes is not None:
        values = np.where(column.codes[::step] < 0, np.nan, column.codes[::step])
    elif column.role is Role.NUMBER and column.values is not None:
        values = column.values[::step]
    else:
        return None
    known = ~np.isnan(values)
    levels, places = np.unique(values[known], return_inverse=True)
    if not 2 <= len(levels) <= min(_MOST_VALUES, known.sum() / 2) or (levels != levels.round()).any():
        return None
    codes = np.full(len(values), -1)
    codes[known] = places
    return codes


def _tie(first: Ints, second: Ints) -> float:
    """Mutual information over the lesser entropy: 1 if either follows from the other, NaN if unsure."""
    both = (first >= 0) & (second >= 0)
    first, second = first[both], second[both]
    pairs = first * _MOST_VALUES + second
    if not len(pairs) or len(pairs) < _ROWS_PER_PAIR * len(np.unique(pairs)):
        return np.nan
    # A value that hardly occurs lies within one class by chance.
    if min(len(codes) - np.bincount(codes).max() for codes in (first, second)) < 4 * _ROWS_PER_PAIR:
        return np.nan
    one, other = _entropy(first), _entropy(second)
    return (one + other - _entropy(pairs)) / min(one, other)


def _entropy(codes: Ints) -> float:
    shares = np.unique(codes, return_counts=True)[1] / len(codes)
    return float(-shares @ np.log(shares))
