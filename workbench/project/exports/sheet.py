"""Rows under typed headings: what every table format writes."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from workbench.core.progress import Progress
from workbench.project.exports.plan import EXPORTING

Cell = str | float | int | bool | None
_BATCH_CELLS = 20_000


@dataclass(frozen=True)
class Sheet:
    columns: dict[str, type]  # each heading, with str, float, int or bool
    count: int
    rows: Iterable[Sequence[Cell]]  # can be read once
    classes: Sequence[str] = ()

    def batches(self, progress: Progress) -> Iterator[list[Sequence[Cell]]]:
        rows, done = iter(self.rows), 0
        while batch := list(islice(rows, max(1, _BATCH_CELLS // len(self.columns)))):
            progress(EXPORTING, done, self.count)
            done += len(batch)
            yield batch


def rounded(probability: float) -> float:
    """Without the noise of arithmetic: 0.2, not 0.19999999999999996."""
    return round(probability, 12)
