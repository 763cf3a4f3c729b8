"""What every format works with: the plan of an export, and a table that is made a part at a time."""

import secrets
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pyarrow as pa

from workbench.analysis.groups import By
from workbench.analysis.labels import tied_classes
from workbench.core.arrays import Bools, Floats, Ints
from workbench.core.progress import Progress, no_progress
from workbench.io.exports.split import TrainTestSplit
from workbench.project.state import ProjectState
from workbench.project.trainer import PoolModel

EXPORTING = "Exporting"
TEXT, NUMBER, WHOLE, BOOLEAN = pa.string(), pa.float64(), pa.int64(), pa.bool_()
Columns = dict[str, pa.Array | pa.ChunkedArray]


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
    exact_model: bool = False
    by: By | None = None  # the grouping of the counts
    final_first: bool = False  # the final classes stand beside the id, where they are the point of the file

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

    def name_of(self, annotator: str) -> str:
        return self._aliases.get(annotator, annotator)

    @cached_property
    def _aliases(self) -> dict[str, str]:
        return {} if self.plan.with_login_names else self.state.aliases

    @cached_property
    def split(self) -> TrainTestSplit | None:
        return TrainTestSplit.of(self.state) if self.plan.test_split else None

    @cached_property
    def filling_model(self) -> PoolModel | None:
        """The one whose predictions are written. It has seen no test answer."""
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
        labeled = self.state.log.labeled.values()
        return sum(bool(tied_classes(self.state, item_state)) for item_state in labeled)


@dataclass(frozen=True)
class Sheet:
    count: int
    part: Callable[[slice], Columns]  # makes these rows
    classes: Sequence[str] = ()
    meanings: Mapping[str, str] = field(default_factory=dict)  # of the columns, for a workbook's legend
    id_columns: Sequence[str] = ("id", "task", "duplicate_of")  # which programs join on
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

    def batches(self, progress: Progress, cells: int = 1_000_000) -> Iterator[pa.Table]:
        """Large by default, since the model predicts many rows faster than few."""
        step = max(1, cells // len(self.types))
        for start in range(0, self.count, step):
            progress(EXPORTING, start, self.count)
            yield pa.table(self.part(slice(start, start + step)))

    def records(self, progress: Progress) -> Iterator[dict]:
        """For writers that go row by row. Small batches keep the GIL free."""
        return (record for batch in self.batches(progress, 20_000) for record in batch.to_pylist())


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


def rounded(probability: float) -> float:
    """Without the noise of arithmetic: 0.2, not 0.19999999999999996."""
    return round(probability, 12)
