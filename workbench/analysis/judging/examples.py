"""What an item can be judged against: clear and near examples, each class's values in a column, keywords."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from workbench.analysis.columns import ShownColumn, pattern_spans, searchable, shown_columns
from workbench.analysis.judging.labeled import labels_apart_from, labels_to_show
from workbench.core.arrays import Floats, Ints
from workbench.core.progress import Progress
from workbench.data.features.words import INDIC, UNSPACED
from workbench.data.tables import Role
from workbench.items.pool import Pool
from workbench.learning.geometry import in_chunks, squared_distances, squared_norms
from workbench.log.tally import Labels
from workbench.project.state import ProjectState

if TYPE_CHECKING:
    from workbench.data.features.pipeline import Features


_LEAST_SURE = 0.6  # below it, an answer is a toss-up and no example
_MOST_COMPARED = 4000  # labels, over all classes
_BINS = 12
_MOST_RANKED, _MOST_LABELS = 200, 2000  # columns and labels, in finding the telling columns
_LETTER = rf"(?:[^\W{UNSPACED}]|[{INDIC}])"  # of a script that puts spaces between its words


@dataclass(frozen=True)
class Example:
    row: int
    class_index: int
    probability: float  # that its label states


def clearest_examples(
    state: ProjectState, features: "Features | None", asked: Sequence[int], count: int
) -> list[list[Example]]:
    """For each class. Nothing in the result depends on the labels of the `asked` rows.

    Labels that lie nearer to another class's centre come last, as they may be slips. Before them, rulings and
    blind answers come first, then the surer, then those that are nearest to their own class's centre.
    """
    labels = labels_to_show(state, asked)
    labels = labels[labels.probabilities >= _LEAST_SURE]
    labels = labels[np.lexsort((-labels.probabilities, ~labels.are_evidence))]
    labels = labels[np.sort(np.unique(state.pool.twins[labels.rows], return_index=True)[1])]
    most = max(_MOST_COMPARED // len(state.classes), count)
    labels = labels[np.unique(np.concatenate([members[:most] for members in _members(state, labels)]))]
    strays = _straying(labels, None if state.classes.takes_several else features)
    sureness = np.round(labels.probabilities, 2)
    labels = labels[np.lexsort((strays, -sureness, ~labels.are_evidence, strays > 0.5))]
    return [_examples(labels[members[:count]]) for members in _members(state, labels)]


def nearest_labeled(state: ProjectState, features: "Features", row: int, count: int) -> list[Example]:
    """The nearest first. Empty for an item that has no features."""
    if row not in features.rows:
        return []
    labels, matrix = labels_to_show(state, [row]), features.matrix
    labels = labels[np.isin(labels.rows, features.rows)]
    places, point = np.searchsorted(features.rows, labels.rows), matrix[np.searchsorted(features.rows, row)]
    distances = in_chunks(lambda part: squared_norms(matrix[part] - point), places, 20_000)
    return _examples(labels[np.argsort(distances, kind="stable")[:count]])


def _members(state: ProjectState, labels: Labels) -> list[Ints]:
    return list(map(np.flatnonzero, state.classes.outcomes.members(labels.classes, len(state.classes)).T))


def _straying(labels: Labels, features: "Features | None") -> Floats:
    """0 at the centre of its own class, 1 at that of another, and 0.5 midway or where it is not known."""
    strays = np.full(len(labels.rows), 0.5)
    if features is None or not (known := np.isin(labels.rows, features.rows)).any():
        return strays
    points = features.matrix[np.searchsorted(features.rows, labels.rows[known])].astype(np.float64)
    present, classes = np.unique(labels.classes[known], return_inverse=True)
    centres = np.array([points[classes == index].mean(axis=0) for index in range(len(present))])
    squares = squared_distances(points, centres)
    distances, own = np.sqrt(squares.clip(1e-12)), (np.arange(len(points)), classes)
    to_own = distances[own]
    distances[own] = np.inf if len(present) > 1 else to_own.max()
    strays[known] = to_own / (to_own + distances.min(axis=1))
    return strays


def _examples(labels: Labels) -> list[Example]:
    return list(map(Example, labels.rows.tolist(), labels.classes.tolist(), labels.probabilities.tolist()))


@dataclass(frozen=True, eq=False)
class ClassHistogram:
    counts: Ints  # (classes, bins) labeled items. A category has one bin: those with the item's own value
    edges: Floats | None  # None for a category


def class_histograms(state: ProjectState, row: int, progress: Progress) -> dict[str, ClassHistogram]:
    """By the columns' titles, without the item's own label. Values past the ends count in the outer bins."""
    pool, labels, found = state.pool, labels_apart_from(state, [row]), {}
    columns, class_count = shown_columns(pool).beside_id, len(state.classes)
    entries, classes = state.classes.outcomes.members(labels.classes, class_count).nonzero()
    labels = replace(labels[entries], classes=classes)  # an item comes once for each of its tags
    for done, column in enumerate(columns):
        progress("Comparing the classes", done, len(columns))
        table = pool.locate(row)[0].table
        if column.role is Role.CATEGORY:
            hashes = pool.cell_hashes(column.name)
            counts = np.bincount(labels.classes[hashes[labels.rows] == hashes[row]], minlength=class_count)
            found[column.title] = ClassHistogram(counts[:, None], None)
        elif column.is_measured and table and (whole := table.column(column.name).histogram):
            values, bins = _values(column, labels.rows), min(_BINS, len(whole[0]))
            edges, given = np.linspace(whole[1][0], whole[1][-1], bins + 1), ~np.isnan(values)
            places = labels.classes[given] * bins + np.searchsorted(edges[1:-1], values[given], "right")
            counts = np.bincount(places, minlength=class_count * bins).reshape(class_count, bins)
            found[column.title] = ClassHistogram(counts, edges)
    return found


def telling_columns(pool: Pool, labels: Labels, count: int) -> list[ShownColumn]:
    """Those by which to sum up a row: the numbers whose ranks differ most between the classes."""
    columns = [c for c in shown_columns(pool).beside_id if c.is_measured or c.role is Role.CATEGORY]
    columns, labels = columns[:_MOST_RANKED], labels[:: 1 + len(labels.rows) // _MOST_LABELS]

    def separation(column: ShownColumn) -> float:
        if not column.is_measured:
            return 0.0
        values = _values(column, labels.rows)
        classes, values = labels.classes[~np.isnan(values)], values[~np.isnan(values)]
        ranks = np.searchsorted(np.sort(values), values)
        if not ranks.any():
            return 0.0
        sums = np.bincount(classes, ranks - ranks.mean())
        return float((sums**2 / np.bincount(classes).clip(1)).sum() / (len(ranks) * ranks.var()))

    best = set(sorted(columns, key=separation, reverse=True)[:count])
    return [column for column in columns if column in best]


def _values(column: ShownColumn, rows: Ints) -> Floats:
    parts = [table.numbers(column.name) for table in column.tables]
    return (parts[0] if len(parts) == 1 else np.concatenate(parts))[rows]


def keyword_spans(text: str, keywords: Iterable[str]) -> list[tuple[int, int]]:
    """Whole words and phrases, in any case. A * at either end of a word stands for any letters."""
    return pattern_spans(
        text, (_pattern(keyword) for keyword in keywords if keyword.replace("*", "").strip())
    )


def _pattern(keyword: str) -> str:
    words = []
    for word in searchable(keyword).split():
        stem = word.strip("*")
        before = f"{_LETTER}{{0,40}}" * word.startswith("*")
        after = f"{_LETTER}*" * word.endswith("*")
        opens = f"(?<!{_LETTER})" * bool(before or re.match(_LETTER, stem))
        closes = f"(?!{_LETTER})" * bool(re.match(_LETTER, stem[-1:]))
        words.append(opens + before + re.escape(stem) + after + closes if stem else after)
    return r"\s+".join(words)
