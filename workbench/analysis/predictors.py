"""A column as the terms of a regression: its numbers, or an indicator for each category but the first."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

import numpy as np

from workbench.analysis.columns import ShownColumn
from workbench.analysis.subsets import breakdowns, column_named, levels_of
from workbench.core.arrays import Bools, Floats, Ints
from workbench.core.errors import WorkbenchError
from workbench.data.tables import Role
from workbench.project.state import ProjectState

_YEAR = 365.25  # days


@dataclass(frozen=True, eq=False)
class Predictor:
    name: str
    values: Floats  # or places among the `levels`; NaN for a blank
    levels: list[str] | None = None
    is_date: bool = False

    @property
    def missing(self) -> Bools:
        return np.isnan(self.values)

    @property
    def terms(self) -> list[str]:
        return [self.name] if self.levels is None else [f"{self.name}={level}" for level in self.levels[1:]]

    @property
    def note(self) -> str | None:
        if self.levels:
            return f"The subsets by {self.name} are compared with {self.levels[0]}."
        return f"{self.name} is counted in years since 1970." if self.is_date else None

    def at(self, rows: Ints) -> "Predictor":
        """With only the levels that these rows have."""
        values = self.values[rows]
        if not np.ptp(values):
            raise WorkbenchError(f"{self.name!r} is the same for all of these items. Leave it out.")
        if self.levels is None:
            return replace(self, values=values)
        kept, places = np.unique(values.astype(int), return_inverse=True)
        return replace(self, values=places.astype(float), levels=[self.levels[each] for each in kept])

    def columns(self) -> Floats:
        if self.levels is None:
            return self.values[:, None]
        return (self.values[:, None] == np.arange(1, len(self.levels))).astype(float)

    def subsets(self) -> Iterator[tuple[str, Bools]]:
        """Of a category, or of a number that has only two values."""
        ends = self.values.min(), self.values.max()
        if self.levels is not None:
            yield from ((f"{self.name}={name}", self.values == at) for at, name in enumerate(self.levels))
        elif np.isin(self.values, ends).all():
            yield from ((f"{self.name}={end:g}", self.values == end) for end in ends)


def predictor(state: ProjectState, name: str, categorical: Collection[str] = ()) -> Predictor:
    """Numbers count as such, unless the column is a category in the project or is among `categorical`."""
    pool, name = state.pool, column_named(state, name)
    missing = np.zeros(len(pool), bool)
    if name in pool.columns:
        column = ShownColumn(name, name, role := state.spec.roles[name], tuple(pool.tables))
        if role is not Role.CATEGORY and name not in categorical and (values := column.values()) is not None:
            values = np.where(np.isfinite(values), values, np.nan)
            return Predictor(name, values / _YEAR if role is Role.DATE else values, None, role is Role.DATE)
        missing = column.missing()
    levels, codes = levels_of(state, name)
    return Predictor(name, np.where(missing, np.nan, codes), levels)


def predictors(state: ProjectState) -> list[str]:
    """The columns that are worth offering: numbers, dates, and those that make a few subsets."""
    pool, offered = state.pool, breakdowns(state)
    if pool.kind.is_folder:
        return offered
    measured = (name for name, role in pool.shown_columns.items() if role in (Role.NUMBER, Role.DATE))
    return list(dict.fromkeys([*offered, *measured]))
