"""Items that belong together, such as the photos of a burst or one patient's images."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from workbench.core.arrays import Bools, Floats, Ints
from workbench.core.errors import WorkbenchError
from workbench.core.wording import counted
from workbench.items.hashes import first_places
from workbench.items.pool import Pool

USUAL_GAP = 60  # seconds; a burst is offered as the photos that follow each other within this
SUBFOLDER = "subfolder"
_FEWEST_IN_BURSTS = 0.5  # of the items, before they are worth offering
_LARGEST_USUAL_BURST = 30


@dataclass(frozen=True)
class GroupRule:
    """Items of a group agree in all the columns `by`, and each follows the last `within_seconds`."""

    by: tuple[str, ...] = ()
    within_seconds: float | None = None

    def __post_init__(self) -> None:
        gap: Any = self.within_seconds
        if gap is not None and (
            isinstance(gap, bool) or not isinstance(gap, Real) or not 0 <= float(gap) < math.inf
        ):
            raise WorkbenchError(f"within_seconds is a number of seconds, such as 60, not {gap!r}.")
        object.__setattr__(self, "within_seconds", None if gap is None else float(gap))
        object.__setattr__(self, "by", tuple(map(str, self.by)))

    @classmethod
    def from_json(cls, stored: Mapping[str, Any] | None) -> Self | None:
        return cls(**stored) if stored else None

    @property
    def words(self) -> str:
        """What follows "items that"."""
        parts = [f"have the same {' and '.join(self.by)}"] * bool(self.by)
        if self.within_seconds is not None:
            where = "" if self.by else " in one place"
            parts.append(f"follow each other{where} within {self.within_seconds:g} seconds")
        return " and ".join(parts)


class Groups:
    """A rule, joined to a pool's rows. An item with a blank, or without a time, is a group of its own."""

    def __init__(self, rule: GroupRule, pool: Pool) -> None:
        self.rule, self._pool = rule, pool
        keys: Ints = np.zeros(len(pool), np.int64)
        is_alone = np.zeros(len(pool), bool)
        for name in rule.by:
            if name != SUBFOLDER and not pool.has_column(name):
                raise WorkbenchError(f"The items are grouped by {name!r}, which is gone. Group them anew.")
            cells = (
                pool.context.folders if name == SUBFOLDER and name not in pool.columns else pool.arrow(name)
            )
            keys = _refined(keys, cells)
            if name in pool.columns:
                is_alone |= np.concatenate([table.missing(name) for table in pool.tables])
            else:
                is_alone |= np.asarray(pc.equal(cells, ""))
        times: Floats = np.zeros(len(pool))
        if rule.within_seconds is not None:
            if pool.context.times is None:
                raise WorkbenchError(
                    "These items have no capture times, and no column of dates with the time of day. "
                    "Group them by a column instead."
                )
            times, keys = pool.context.times, _refined(keys, pool.context.folders)
        order = np.lexsort((times, keys))
        goes_on = (np.diff(keys[order]) == 0) & (np.diff(times[order]) <= (rule.within_seconds or 0))
        starts = np.r_[True, ~goes_on | is_alone[order][1:]]
        runs = np.empty(len(pool), np.int64)
        runs[order] = np.cumsum(starts)
        # Each row's group, numbered in the data's order.
        self.codes: Ints = np.unique(first_places(runs), return_inverse=True)[1]
        self.sizes: Ints = np.bincount(self.codes)
        self._order = order[np.argsort(self.codes[order], kind="stable")]
        self._starts = np.r_[0, self.sizes.cumsum()]

    @classmethod
    def of(cls, rule: GroupRule, pool: Pool) -> "Groups":
        known = pool.derived(_known)
        if rule not in known:
            known[rule] = cls(rule, pool)
        return known[rule]

    def __len__(self) -> int:
        return len(self.sizes)

    @cached_property
    def firsts(self) -> Ints:
        """Each group's earliest row. It names the group, and decides its site or month."""
        return self._order[self._starts[:-1]]

    def members(self, row: int) -> Ints:
        """The rows of its group, the earliest first."""
        code = self.codes[row]
        return self._order[self._starts[code] : self._starts[code + 1]]

    def lists(self) -> list[Ints]:
        return np.split(self._order, self._starts[1:-1])

    def counts(self, rows: Ints | Bools) -> Ints:
        """How many of `rows` each group has."""
        return np.bincount(self.codes[rows], minlength=len(self))

    def around(self, rows: Ints | Bools) -> Bools:
        """For each row, whether it shares a group with one of `rows`."""
        return (self.counts(rows) > 0)[self.codes]

    @property
    def summary(self) -> str:
        middle, most = np.median(self.sizes), self.sizes.max()
        return (
            f"The {len(self.codes):,} items make {counted(len(self), 'group')}. "
            f"The typical one has {middle:g}, and the largest {most:,}."
        )


def groups_by(rule: GroupRule | None, pool: Pool | None) -> Groups | None:
    with suppress(WorkbenchError):
        return Groups.of(rule, pool) if rule and pool else None
    return None


def bursts_in(pool: Pool) -> Groups | None:
    """If most items are photos that came a few at a time."""
    images = pool.datasets[0].images
    if not pool.has_images or pool.context.times is None or (images and images.regions is not None):
        return None
    groups = Groups.of(GroupRule(within_seconds=USUAL_GAP), pool)
    in_bursts = groups.sizes[(groups.sizes > 1) & (groups.sizes <= _LARGEST_USUAL_BURST)]
    return groups if len(in_bursts) > 2 and in_bursts.sum() >= _FEWEST_IN_BURSTS * len(pool) else None


def _known(_: Pool) -> dict[GroupRule, Groups]:
    return {}


def _refined(keys: Ints, cells: pa.Array | pa.ChunkedArray | None) -> Ints:
    if cells is None:
        return keys
    coded = (
        pa.chunked_array(cells if isinstance(cells, pa.ChunkedArray) else [cells])
        .combine_chunks()
        .dictionary_encode()
    )
    return np.unique(keys * len(coded.dictionary) + coded.indices.to_numpy(), return_inverse=True)[1]
