"""What every format works with: the plan of an export, and a table that is made a part at a time."""

import math
import secrets
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate, compress
from typing import TypeVar

import numpy as np
import pyarrow as pa

from workbench.analysis.labels import tied_classes
from workbench.analysis.subsets import By
from workbench.core.arrays import Bools, Floats, Ints
from workbench.core.errors import WorkbenchError
from workbench.core.progress import Progress, no_progress
from workbench.io.exports.follow_ups import still_labeled
from workbench.io.exports.split import TrainTestSplit
from workbench.io.imports.own_exports import QUESTION_COLUMN, question_prefix
from workbench.learning.classifier import ROUGH_ROWS
from workbench.log.classes import ClassList
from workbench.log.label_log import ItemState
from workbench.project.state import ProjectState
from workbench.project.trainer import PoolModel, Trainer

EXPORTING = "Exporting"
TEXT, NUMBER, WHOLE, BOOLEAN = pa.string(), pa.float64(), pa.int64(), pa.bool_()
Columns = dict[str, pa.Array | pa.ChunkedArray]
T = TypeVar("T")


@dataclass(frozen=True)
class ExportPlan:
    format: str = "csv"
    whole_pool: bool = False
    with_table: bool = False  # every row of the user's own table, with the columns appended
    predictions: bool = False
    test_split: bool = False
    with_features: bool = False
    # What is private, unless it is asked for.
    with_notes: bool = False
    with_login_names: bool = False
    with_image_metadata: bool = False
    with_capture_times: bool = False
    exact_model: bool = False
    utc_offset: str | None = None  # of the cameras' clocks, such as +02:00
    by: By | None = None  # the breakdown of the counts
    final_first: bool = False  # the final classes stand beside the id, where they are the point of the file
    every_question: bool = True  # or only the one that is at hand
    class_name: str | None = None  # only its items, by the question that is at hand

    @property
    def wants_predictions(self) -> bool:
        return self.predictions or self.whole_pool

    @property
    def wants_every_item(self) -> bool:
        return self.with_table or self.whole_pool or self.format == "draws"


@dataclass(frozen=True)
class Export:
    state: ProjectState
    plan: ExportPlan
    model: PoolModel | None  # None when no model is needed, or for a preview while there is none yet
    progress: Progress = no_progress
    limit: int | None = None  # a preview needs only the first rows
    whole: "Export | None" = None  # of several questions, of which this is about one

    @property
    def is_part(self) -> bool:
        return self.whole is not None

    @cached_property
    def parts(self) -> list["Export"]:
        """One for each question. The others' models are fitted to the same features."""
        if not self.plan.every_question or len(self.state.questions) == 1:
            return [self]
        plan, parts = replace(self.plan, every_question=False), []
        for each in self.state.questions:
            model = self.model
            if model is not None and each is not self.state:
                model = Trainer(model.features).fit(each.fit_request(), self.progress)
            parts.append(replace(self, state=each, plan=plan, model=model, whole=self))
        return parts

    @property
    def prefix(self) -> str:
        """Of its columns' names."""
        return question_prefix(self.state.question) if self.is_part else ""

    def about(self, words: str) -> str:
        """With the question that they are about, if there are several."""
        return f"Question “{self.state.question.name}”: {words}" if self.is_part and words else words

    @cached_property
    def labeled(self) -> dict[int, ItemState]:
        labeled = still_labeled(self.state)
        if self.plan.class_name is None or self.plan.whole_pool:
            return labeled
        members = (self.whole or self).members
        return {number: item for number, item in labeled.items() if number in members}

    @cached_property
    def members(self) -> set[int]:
        """The numbers of the items whose label has the plan's class."""
        labels = {number: item.soft_label for number, item in still_labeled(self.state).items()}
        given = np.array([label.class_index if label else -1 for label in labels.values()], np.int64)
        return set(compress(labels, self.has_class(given)))

    def has_class(self, given: Ints) -> Bools:
        classes = self.state.classes
        return (given >= 0) & classes.holds(given, classes.index(self.plan.class_name or ""))

    @cached_property
    def labeled_numbers(self) -> Ints:
        """Of the items that have a label for any of the questions."""
        return np.array([*dict.fromkeys(number for part in self.parts for number in part.labeled)], np.int64)

    @property
    def has_guesses(self) -> bool:
        return self.model is not None and (self.state.has_labels or self.model.has_guesses)

    def name_of(self, annotator: str) -> str:
        return self._aliases.get(annotator, annotator)

    @cached_property
    def _aliases(self) -> dict[str, str]:
        return {} if self.plan.with_login_names else self.state.aliases

    @cached_property
    def split(self) -> TrainTestSplit | None:
        try:
            return TrainTestSplit.of(self.state) if self.plan.test_split else None
        except WorkbenchError as error:
            remedy = " Or export the other questions one at a time." * self.is_part
            raise WorkbenchError(self.about(f"{error}{remedy}")) from error

    @cached_property
    def filling_model(self) -> PoolModel | None:
        """The one whose predictions are written. It has seen no test answer."""
        if self.is_part and not self.has_guesses:
            return None
        return self.split.blind(self.model, self.progress) if self.split and self.model else self.model

    @cached_property
    def salt(self) -> str:
        """For ids that are to be alike within this export, and mean nothing outside it."""
        return secrets.token_hex()

    @cached_property
    def has_standing_probabilities(self) -> bool:
        return any(answer.is_standing for answer in self.state.log.answers())

    @cached_property
    def has_rulings(self) -> bool:
        return any(item_state.ruling for item_state in self.state.log.labeled.values())

    @cached_property
    def tie_count(self) -> int:
        labeled = self.labeled.values()
        return sum(bool(tied_classes(self.state, item_state)) for item_state in labeled)


@dataclass(frozen=True)
class Sheet:
    count: int
    part: Callable[[slice], Columns]  # makes these rows
    classes: Mapping[str, ClassList] = field(default_factory=dict)  # each question's, by its columns' prefix
    meanings: Mapping[str, str] = field(default_factory=dict)  # of the columns, for a workbook's legend
    id_columns: Sequence[str] = ("id", "task", "duplicate_of", "group")  # which programs join on
    title: str = "labels"  # in a workbook

    @classmethod
    def of(
        cls,
        records: Sequence[Mapping[str, object]],
        types: Mapping[str, pa.DataType],
        meanings: Mapping[str, str] | None = None,
    ) -> "Sheet":
        return cls(len(records), lambda part: columns_of(records[part], types), meanings=meanings or {})

    @cached_property
    def types(self) -> dict[str, pa.DataType]:
        return {name: column.type for name, column in self.part(slice(0, 0)).items()}

    def batches(self, progress: Progress, cells: int | None = None) -> Iterator[pa.Table]:
        """Large by default, since the model predicts many rows faster than few."""
        cells = cells or int(np.clip(ROUGH_ROWS * len(self.types), 1_000_000, 4_000_000))
        step = max(1, cells // len(self.types))
        for start in range(0, self.count, step):
            progress(EXPORTING, start, self.count)
            yield pa.table(self.part(slice(start, start + step)))

    def records(self, progress: Progress) -> Iterator[dict]:
        """For writers that go row by row. Small batches keep the GIL free."""
        return (record for batch in self.batches(progress, 20_000) for record in batch.to_pylist())


def stacked(sheets: Mapping[str, Sheet]) -> Sheet:
    """One below the other, with the name of each one's question in a first column."""
    starts = [0, *accumulate(sheet.count for sheet in sheets.values())]

    def part(which: slice) -> Columns:
        (start, stop, _), tables = which.indices(starts[-1]), []
        for (name, sheet), first in zip(sheets.items(), starts, strict=False):
            table = pa.table(sheet.part(slice(max(start - first, 0), max(stop - first, 0))))
            tables.append(table.add_column(0, QUESTION_COLUMN, pa.repeat(name, len(table))))
        whole = pa.concat_tables(tables, promote_options="default")
        return dict(zip(whole.column_names, whole.columns, strict=True))

    meanings = {name: words for sheet in sheets.values() for name, words in sheet.meanings.items()}
    return Sheet(
        starts[-1], part, meanings=meanings | {QUESTION_COLUMN: "The question that the row is about."}
    )


def prefixed(prefix: str, named: Mapping[str, T]) -> dict[str, T]:
    return {prefix + name: each for name, each in named.items()}


def titles_of(classes: ClassList, answers: Ints, unknown: Bools | None) -> pa.Array:
    """Each answer in words."""
    answers = answers.clip(0)
    distinct = np.flatnonzero(np.bincount(answers))
    titles = pa.array(map(classes.title, distinct.tolist()), TEXT)
    return titles.take(pa.array(distinct.searchsorted(answers), mask=unknown))


def columns_of(records: Sequence[Mapping[str, object]], types: Mapping[str, pa.DataType]) -> Columns:
    return {name: pa.array([record.get(name) for record in records], kind) for name, kind in types.items()}


def taken(columns: Columns, rows: Ints) -> Columns:
    """Sliced first, since `take` joins all of a column's chunks."""
    first, last = (rows.min(), rows.max()) if len(rows) else (0, -1)
    return {name: column[first : last + 1].take(rows - first) for name, column in columns.items()}


def lists_of(matrix: Floats, absent: Bools) -> pa.Array:
    """A list for each row of the matrix."""
    starts = pa.array(np.arange(len(matrix) + 1, dtype=np.int32) * matrix.shape[1])
    return pa.ListArray.from_arrays(starts, pa.array(matrix.ravel()), mask=pa.array(absent))


def rounded(probability: float) -> float | None:
    """Without the noise of arithmetic: 0.2, not 0.19999999999999996. None for a tag that was not on offer."""
    return None if math.isnan(probability) else round(probability, 12)
