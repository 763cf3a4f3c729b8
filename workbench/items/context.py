"""Where and when each item is from, as columns that no file holds: folder levels, capture time and month.

They are no part of an item, so they are in no fingerprint and no feature.
"""

from collections.abc import Callable
from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from workbench.core.arrays import Floats
from workbench.data.images.capture_time import YEAR_ONE
from workbench.data.tables import Role, Table
from workbench.data.tables.table import table_of

if TYPE_CHECKING:
    from workbench.items.rows import PoolRows

TAKEN, MONTH = "taken", "month"
_DAY = 86_400  # seconds
_MOST_LEVELS = 8


class Context:
    """A column is made when it is first wanted. A name that the data uses already is left to it."""

    def __init__(self, pool: "PoolRows") -> None:
        self._pool, self._made = pool, dict[str, pa.Array]()
        roles = pool.spec.roles  # dates that the model is not to learn from still say when
        self.dates = [
            name
            for name in pool.identity_columns
            if roles[name] is Role.DATE
            or (
                roles[name] is Role.IGNORED
                and all(table.column(name).spelling.dates for table in pool.tables)
            )
        ]
        self.dates.sort(key=lambda name: name not in pool.shown_columns)
        makers: dict[str, Callable[[], pa.Array]] = {}
        if pool.kind.is_folder and not pool.spec.answer_key:  # a folder's name may give its class away
            makers |= {f"folder {level + 1}": partial(self._level, level) for level in range(self._depth)}
        self.levels = list(makers)
        if self._capture_times is not None:
            makers |= {TAKEN: partial(_written, self._capture_times, "s")}
            makers |= {MONTH: partial(_written, self._capture_times, "M")}
        for name in self.dates:
            makers[f"{MONTH} of {name}" if MONTH in makers else MONTH] = partial(self._months, name)
        used = set(map(str.lower, pool.columns))
        if MONTH in used and self._capture_times is None and self.dates:
            makers[f"{MONTH} of {self.dates[0]}"] = makers[MONTH]
        self._makers = {name: make for name, make in makers.items() if name not in used}
        self.columns = list(self._makers)

    def arrow(self, name: str) -> pa.Array:
        if name not in self._made:
            self._made[name] = self._makers[name]()
        return self._made[name]

    @cached_property
    def table(self) -> Table | None:
        """For showing and searching. A table's dates can be searched as they are, so only files have one."""
        names = [*self.levels, *[TAKEN, MONTH] * (self._capture_times is not None)]
        cells = {name: self.arrow(name) for name in names if name in self.columns}
        return table_of(cells, "It is read off the file.", [TAKEN]) if cells else None

    @cached_property
    def time_column(self) -> str | None:
        """The one that says when each item was made: a column of dates with clock times, or else EXIF's."""
        tables = self._pool.tables
        timed = (
            name for name in self.dates if any(np.nanmax(t.numbers(name) % 1, initial=0) for t in tables)
        )
        return next(timed, None if self._capture_times is None else TAKEN)

    @cached_property
    def times(self) -> Floats | None:
        """Of the `time_column`, in seconds since 1970; NaN where it is not known."""
        return self._seconds(self.time_column) if self.time_column in self.dates else self._capture_times

    def taken(self, row: int) -> str:
        return "" if self._capture_times is None else _written(self._capture_times[[row]], "s")[0].as_py()

    @cached_property
    def folders(self) -> pa.Array | None:
        """Where each item's file lies. None if items have no files."""
        pool = self._pool
        if pool.kind.is_folder:
            return _folder_of(pool.arrow_ids)
        parts = [each.images for each in pool.datasets if each.images]
        if len(parts) < len(pool.datasets):
            return None
        paths = (
            pa.array([*each.paths, ""], pa.string()).take(each.leading % (len(each.paths) + 1))
            for each in parts
        )
        return _folder_of(pc.replace_substring(pa.concat_arrays(list(paths)), "\\", "/"))

    @cached_property
    def _capture_times(self) -> Floats | None:
        parts = [each.images for each in self._pool.datasets if each.images]
        if len(parts) < len(self._pool.datasets) or not any(each.survey.times.any() for each in parts):
            return None
        times = np.concatenate([np.r_[each.survey.times, 0][each.leading] for each in parts])
        return np.where(times > 0, times + YEAR_ONE, np.nan)

    @cached_property
    def _paths(self) -> tuple[pa.Array, list[list[str]]]:
        """Each item's place among the folders, and each of those as its levels below its own source."""
        names = [name for dataset in self._pool.datasets for name in dataset.names or ()]
        coded = _folder_of(pa.array(names, pa.string())).dictionary_encode()
        return coded.indices, [path.split("/") if path else [] for path in coded.dictionary.to_pylist()]

    @property
    def _depth(self) -> int:
        return min(max(map(len, self._paths[1])), _MOST_LEVELS)

    def _level(self, level: int) -> pa.Array:
        places, paths = self._paths
        return pa.array(["".join(path[level : level + 1]) for path in paths], pa.string()).take(places)

    def _seconds(self, name: str | None) -> Floats:
        return np.round(_DAY * np.concatenate([table.numbers(name or "") for table in self._pool.tables]), 3)

    def _months(self, name: str) -> pa.Array:
        """A time with a zone has the month that it names, and not that of Greenwich."""
        cells = self._pool.arrow(name).combine_chunks()
        is_plain = pc.match_substring_regex(cells, r"^\d{4}-\d\d-\d\d[T ]\d")
        return pc.if_else(is_plain, pc.utf8_slice_codeunits(cells, 0, 7), _written(self._seconds(name), "M"))


def _folder_of(paths: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(paths, r"/?[^/]*$", "", max_replacements=1)


def _written(seconds: Floats, unit: str) -> pa.Array:
    """As in ISO 8601, down to the "M"onth or the "s"econd."""
    moments, places = np.unique(np.floor(seconds).astype("M8[s]").astype(f"M8[{unit}]"), return_inverse=True)
    cells = pa.array(np.where(np.isnat(moments), "", moments.astype(str)), pa.string())
    return pc.replace_substring(cells, "T", " ").take(places)
