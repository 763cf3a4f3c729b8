"""How the work is split among people. Whose an item is follows from its content, so nothing is listed."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any, Self

import numpy as np
from xxhash import xxh3_64_intdigest

from workbench.core.arrays import Bools, Ints, looked_up
from workbench.core.errors import WorkbenchError
from workbench.data.tables.fingerprints import Hashes, mix
from workbench.items.duplicates.works import Works
from workbench.items.groups import GroupRule, groups_by
from workbench.items.hashes import made_distinct
from workbench.items.pool import Pool
from workbench.log.classes import name_key

MAX_PEOPLE = 100
NOBODY = -1
_LONGEST_NAME = 60


@dataclass(frozen=True, kw_only=True)
class Split:
    people: tuple[str, ...]  # none once the split has been dropped
    overlap: float  # the share of the items that two people answer
    columns: tuple[str, ...]  # whose cells decide; fixed, so that hiding a column moves no item
    names: tuple[str, ...] = ()  # the id columns that decide too
    since: str  # when the work was first split
    time: str
    revision: int = 1
    together: GroupRule | None = None  # such items go to the same people

    def __post_init__(self) -> None:
        texts = (*self.people, *self.columns, *self.names, self.since, self.time)
        if not all(isinstance(text, str) for text in texts) or not isinstance(self.revision, int):
            raise WorkbenchError("Give each person's name as text.")
        overlap: Any = self.overlap
        if isinstance(overlap, bool) or not isinstance(overlap, Real) or not 0 <= float(overlap) <= 1:
            raise WorkbenchError(f"The overlap is a share from 0 to 1, such as 0.1 for 10%, not {overlap!r}.")
        object.__setattr__(self, "overlap", float(overlap))
        if len(self.people) == 1 or len(self.people) > MAX_PEOPLE:
            raise WorkbenchError(f"Name from 2 to {MAX_PEOPLE} people, and yourself if you label too.")
        for place, name in enumerate(self.people):
            if not 0 < len(name) <= _LONGEST_NAME:
                raise WorkbenchError(f"A person's name has from 1 to {_LONGEST_NAME} characters.")
            if self.place_of(name) != place:
                raise WorkbenchError(f"{name} is named twice. Give each person a name of their own.")

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        lists = {name: tuple(stored[name]) for name in ("people", "columns", "names") if name in stored}
        return cls(**{**stored, **lists, "together": GroupRule.from_json(stored.get("together"))})

    def place_of(self, name: str) -> int | None:
        return self._places.get(name_key(name))

    def replaces(self, other: "Split | None") -> bool:
        return other is None or (self.revision, self.time) > (other.revision, other.time)

    @property
    def is_double(self) -> bool:
        """Whether every item goes to two people."""
        return bool(self.people) and self.overlap == 1

    @property
    def overlap_rate(self) -> float:
        """The part of one person's share that a colleague answers too."""
        return 2 * self.overlap / (1 + self.overlap)

    @cached_property
    def _places(self) -> dict[str, int]:
        return {name_key(name): place for place, name in reversed(list(enumerate(self.people)))}


class Assignment:
    """A split, joined to a pool's rows. Any thread may read it.

    Each item ranks the people by a hash of its content and their name, and goes to the first, or in the
    overlap to the first two. So a person who joins or leaves moves no item between the others.
    """

    def __init__(self, split: Split, pool: Pool) -> None:
        self.split, keys = split, _keys(split, pool)
        if groups := groups_by(split.together, pool):
            keys = keys[groups.firsts[groups.codes]]
        self.first, self.second = np.full((2, len(pool)), NOBODY, np.int8)
        best, next_best = np.zeros((2, len(pool)), np.uint64)
        for place, name in enumerate(split.people):
            score = _hashed(keys, f"person {name_key(name)}")
            leads = score >= best
            self.second = np.where(leads, self.first, np.where(score >= next_best, place, self.second))
            self.first[leads] = place
            next_best, best = np.maximum(next_best, np.minimum(best, score)), np.maximum(best, score)
        turns = (_hashed(keys, "overlap") >> np.uint64(11)) / 2.0**53
        self.second[turns >= split.overlap] = NOBODY
        shared = _one_of_each(pool, np.flatnonzero(self.second != NOBODY))
        # One order for everyone, in which a larger overlap only adds to the end.
        self._overlap_order = shared[np.argsort(turns[shared], kind="stable")]
        self._portions: dict[int, Portion] = {}

    @classmethod
    def of(cls, split: Split, pool: Pool) -> "Assignment":
        latest = pool.derived(_latest_assignment)
        if (known := latest[0]) is None or known.split != split:
            known = latest[0] = cls(split, pool)
        return known

    def portion(self, place: int) -> "Portion":
        if place not in self._portions:
            rows, order = (self.first == place) | (self.second == place), self._overlap_order
            self._portions[place] = Portion(rows, rows & (self.second == NOBODY), order[rows[order]])
        return self._portions[place]


@dataclass(frozen=True, eq=False)
class Portion:
    """One person's rows."""

    rows: Bools
    alone: Bools  # those that are nobody else's
    overlap: Ints  # the others, in the order of asking, with one row for all exact duplicates

    def of_works(self, works: Works) -> "Portion":
        """Without the records that others stand for. An exact duplicate of such a one takes its turn."""
        assert works.pool
        rows, twins = self.rows.copy(), works.pool.twins
        rows[works.copies] = False
        shared = _one_of_each(works.pool, np.flatnonzero(rows & ~self.alone))
        overlap = looked_up(twins[self.overlap], twins[shared], shared, -1)
        return Portion(rows, rows & self.alone, overlap[overlap >= 0])


def _latest_assignment(pool: Pool) -> list[Assignment | None]:
    return [None]


def _hashed(keys: Hashes, purpose: str) -> Hashes:
    return mix(keys ^ np.uint64(xxh3_64_intdigest(purpose.encode("utf-8", "replace"))))


def _keys(split: Split, pool: Pool) -> Hashes:
    """Equal for rows that differ in nothing that the split goes by, and so for exact duplicates."""
    if not pool.tells_duplicates:  # only an id, or the supplied embeddings, tell such rows apart
        return mix(
            pool.cell_hashes(name) if (name := pool.spec.id_column) else made_distinct(pool.order_keys)
        )
    columns = [name for name in (*split.columns, *split.names) if name in pool.columns]
    keys = mix(pool.hashes(columns or pool.identity_columns).astype(np.uint64))
    firsts = pool.firsts_alike([*pool.seen_columns, *(n for n in split.names if n in pool.name_columns)])
    np.minimum.at(keys, firsts, keys.copy())
    return keys[firsts]


def _one_of_each(pool: Pool, rows: Ints) -> Ints:
    """Of exact duplicates, the same one however the data is sorted: two answers must meet on one row."""
    is_twinned = np.isin(rows, pool.twinned_rows, kind="table")
    twinned = rows[is_twinned]
    ids = pool.ids.take(twinned) if pool.has_own_ids else ()
    names = [xxh3_64_intdigest(name.encode("utf-8", "replace")) for name in ids]
    twinned = twinned[np.lexsort((np.array(names or twinned, np.uint64), pool.order_keys[twinned]))]
    return np.r_[rows[~is_twinned], pool.one_of_each(twinned)]
