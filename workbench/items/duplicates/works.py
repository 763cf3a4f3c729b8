"""The joins as a project keeps them, and the works that they make of today's rows.

What the matcher found is stored, so that a later version of it never changes a project that is under way.
People's decisions are laid over that, in the order in which they were made.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from xxhash import xxh3_64_intdigest

from workbench.core.arrays import Ints
from workbench.data.tables.added_columns import PLUS
from workbench.data.tables.mapping import reference_fields
from workbench.items.duplicates.references import FIELDS
from workbench.items.hashes import digest, made_distinct
from workbench.items.pool import Pool

Keys = tuple[int, ...]  # of records; see `record_keys`


@dataclass(frozen=True)
class Decision:
    """A person's word that the records of each part are one work, and that the parts are different works."""

    time: str
    parts: tuple[Keys, ...]
    splits: bool = False  # whether it took a work apart


@dataclass(frozen=True)
class Joins:
    searched: str | None = None  # a digest of the records when the matcher last ran; None while it is not to
    found: tuple[Keys, ...] = ()
    doubts: tuple[Keys, ...] = ()
    decisions: tuple[Decision, ...] = ()
    # What those come to. Each work has the time of its joining, and first the record that stands for it.
    works: tuple[tuple[str, Keys], ...] = ()
    waiting: tuple[Keys, ...] = ()

    def settled(
        self,
        present: Mapping[int, int],
        merit: Callable[[int], Any],
        now: str,
        added: set[int],
        others: "Joins | None" = None,
    ) -> "Joins":
        """With `works` and `waiting` up to date.

        A work that is as it was, here or in `others`, keeps its time and first record. Some may be `added`.
        """
        work_of, doubts = {key: {key} for key in present}, list(self.doubts)

        def put(*works: set[int]) -> None:
            work_of.update((key, work) for work in works for key in work)

        put(*(present.keys() & work for work in self.found))
        for decision in self.decisions:
            parts = [present.keys() & part for part in decision.parts]
            touched = {frozenset(work_of[key]) for part in parts for key in part}
            if len(parts) == 1:
                put(set().union(*touched))
                continue
            is_whole = sum(map(len, parts)) == sum(map(len, decision.parts))
            for work in touched:
                named = [part & work for part in parts if part & work]
                if len(named) > 1 or not is_whole:  # a new or edited record may belong to either side
                    put(*named, rest := set(work).difference(*named))
                    doubts += [(min(rest), min(part)) for part in named if rest]

        def between(keys: Iterable[int]) -> frozenset[int]:
            return frozenset(min(work_of[key]) for key in keys if key in present)

        sides = [
            {work: side for side, part in enumerate(each.parts) for work in between(part)}
            for each in self.decisions
        ]
        waiting = {
            pair: doubt
            for doubt in doubts
            if len(pair := between(doubt)) == 2
            and not any(len({side[work] for work in pair if work in side}) == 2 for side in sides)
        }
        earlier = (*(others.works if others else ()), *self.works)
        before = {
            frozenset(present.keys() & keys): (time, keys) for time, keys in earlier if keys[0] in present
        }
        works = []
        for work in {frozenset(work) for work in work_of.values() if len(work) > 1}:
            time, keys = before.get(work) or before.get(work - added) or (now, ())
            further = sorted(work.difference(keys), key=merit, reverse=True)
            works.append((time, (*(key for key in keys if key in work), *further)))
        return replace(self, works=tuple(sorted(works)), waiting=tuple(waiting.values()))

    def with_keys(self, new: Mapping[int, int]) -> "Joins":
        def of(lists: Iterable[Keys]) -> tuple[Keys, ...]:
            return tuple(tuple(new.get(key, key) for key in keys) for keys in lists)

        decisions = tuple(replace(each, parts=of(each.parts)) for each in self.decisions)
        works = tuple((time, of([keys])[0]) for time, keys in self.works)
        return Joins(self.searched, of(self.found), of(self.doubts), decisions, works, of(self.waiting))


class Works:
    """The works that have several records, as rows of a pool. Never changed once made."""

    def __init__(self, joins: Joins, pool: Pool | None) -> None:
        self.joins, self.pool = joins, pool
        self._rows = rows = pool.derived(rows_by_key) if pool and joins != Joins() else {}
        self._signatures: dict[tuple[int, int], str] = {}
        works = ((time, [rows[key] for key in keys if key in rows]) for time, keys in joins.works)
        joined = sorted((work, time) for time, work in works if len(work) > 1)
        # By the row that stands for them, which is first.
        self.records = {work[0]: work for work, _ in joined}
        self.since = {work[0]: time for work, time in joined}
        self._standing = {row: work[0] for work, _ in joined for row in work[1:]}
        # The records that count for nothing, and those that stand for them.
        self.copies, self.originals = np.array(sorted(self._standing.items()), np.int64).reshape(-1, 2).T
        pairs = (pair for pair in joins.waiting if all(key in rows for key in pair))
        self.doubtful = sorted(sorted(self.standing(rows[key]) for key in pair) for pair in pairs)

    def standing(self, row: int) -> int:
        """The row that stands for this one's work."""
        return self._standing.get(row, row)

    def all_standing(self, rows: Ints) -> Ints:
        return np.array(list(map(self.standing, rows.tolist())), np.int64) if self._standing else rows

    def of(self, row: int) -> list[int]:
        return self.records.get(self.standing(row), [row])

    def among(self, rows: Iterable[int]) -> list[list[int]]:
        """These rows, by work."""
        found = defaultdict(list)
        for row in dict.fromkeys(rows):
            found[self.standing(row)].append(row)
        return list(found.values())

    def signature(self, rows: slice) -> str:
        """Differs if other records stand for these rows. Empty if none do. Re-sorting changes nothing."""
        among = slice(*self.copies.searchsorted([rows.start, rows.stop]))
        if (
            (key := (rows.start, rows.stop)) not in self._signatures
            and self.pool
            and among.start < among.stop
        ):
            order = self.pool.content_order
            places = np.argsort(order[order < rows.stop])
            pairs = places[self.copies[among]] << 32 | places[self.originals[among]]
            self._signatures[key] = f" with {digest(np.sort(pairs))}"
        return self._signatures.get(key, "")

    def changed_at(self, rows: slice) -> str:
        """When one of these rows last began or ceased to count. Empty if never."""
        among = slice(*self.copies.searchsorted([rows.start, rows.stop]))
        times = [self.since[work] for work in self.originals[among].tolist()]
        for each in (each for each in self.joins.decisions if each.splits):
            firsts = (
                min((self._rows[key] for key in part if key in self._rows), default=-1) for part in each.parts
            )
            times += [each.time for row in sorted(firsts)[1:] if rows.start <= row < rows.stop]
        return max(times, default="")


def fields_of(pool: Pool) -> dict[str, str]:
    """The column of each field of a reference, among those that the person sees."""
    fields = reference_fields(pool.shown_columns)
    if (pages := fields.get("pages")) and pages not in pool.shown_columns:
        fields["pages"], fields["last page"] = pages.split(PLUS)
    return {field: fields[field] for field in FIELDS if field in fields}


def record_keys(pool: Pool) -> list[int]:
    """What each row is known by in `Joins`. It outlasts re-sorting, new files and edits to other columns."""
    keys = pool.fingerprints.astype(np.uint64)
    if columns := [pool.column_cells(name) for field, name in fields_of(pool).items() if field != "abstract"]:
        texts = ("\0".join(filter(None, cells)) for cells in zip(*columns, strict=True))
        keys = np.array([xxh3_64_intdigest(text.encode(errors="replace")) for text in texts], np.uint64)
    # Of records that are alike in those, an earlier file's keep their keys when another file is added.
    order = pool.content_order
    order = order[np.argsort(source_places(pool)[order], kind="stable")]
    keys[order] = made_distinct(keys[order])
    return (keys >> np.uint64(1)).tolist()


def rows_by_key(pool: Pool) -> dict[int, int]:
    return {key: row for row, key in enumerate(pool.derived(record_keys))}


def source_places(pool: Pool) -> Ints:
    """For each row, the place of its file."""
    return np.repeat(np.arange(len(pool.datasets)), list(map(len, pool.datasets)))


def keys_at(pool: Pool, lists: Iterable[Sequence[int]]) -> tuple[Keys, ...]:
    keys = pool.derived(record_keys)
    return tuple(tuple(keys[row] for row in rows) for rows in lists)
