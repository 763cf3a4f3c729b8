"""Finding the items that a project file keeps: in its changed data, or in another project's.

An item follows to a row with the same content, or to one that is beyond doubt an edit of it. A row that only
may be the item is a candidate, on which the person decides.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress

import numpy as np
from xxhash import xxh3_64_hexdigest

from workbench.core.arrays import Bools, Ints, looked_up
from workbench.core.results import DataChanges
from workbench.items.hashes import distinct_share, shared_count
from workbench.items.ids import are_running
from workbench.items.matching.comparison import KeptComparison
from workbench.items.pool import IMAGE_CELL, KEPT_CELL_LENGTH, NO_IMAGE, Pool
from workbench.log.classes import name_key
from workbench.log.label_log import LabelLog
from workbench.storage.records import ItemRecord, time_now


@dataclass(frozen=True)
class Matching:
    items: list[ItemRecord]  # one that was not found has no position, and is otherwise as it was
    changes: DataChanges = field(default_factory=DataChanges)
    candidates: Mapping[int, int] = field(default_factory=dict)  # rows, by the numbers of items not found
    alike_count: int = 0  # of the candidates that have more in their favour than an id
    ids_shifted: bool = False  # an id may now stand for another row than before


def match(
    items: Sequence[ItemRecord],
    before: Ints,
    pool: Pool,
    logs: Sequence[LabelLog],
    offered: Mapping[int, int] | None = None,
) -> Matching:
    """The items as they stand in `pool`, given every row's fingerprint `before`.

    `offered` has the fingerprints of earlier candidates that are still undecided, by item number.
    """
    same_order = np.array_equal(before, pool.fingerprints)
    if same_order and all(
        item.position is not None
        and pool.ids[item.position] == item.id
        and all(item.cells.get(name) == cell for name, cell in pool.image_cell(item.position).items())
        for item in items
    ):
        return Matching(list(items))
    search = _Search(items, before, pool, offered or {})
    search.match_unchanged()
    if pool.kind.has_columns:
        search.match_changed()
    else:
        search.offer_namesakes()
    return search.result(logs)


def match_fingerprints(
    items: list[ItemRecord],
    before: Ints,
    now: Ints,
    known: Mapping[int, ItemRecord],
    our_own_ids: bool,
    their_own_ids: bool,
) -> list[ItemRecord]:
    """Another project's items among our `known` ones, without the data: both files hold every fingerprint."""
    wanted = [item.fingerprint for item in items]
    their_rows, our_rows = _rows_by_key(before, wanted), _rows_by_key(now, wanted)
    by_id = our_own_ids and their_own_ids
    named = {(item.id, item.fingerprint): item.position for item in known.values()} if by_id else {}
    taken = {item.position for item in known.values()} if by_id else set()
    found = []
    for item in items:
        rows, row = list(our_rows[item.fingerprint]), named.get((item.id, item.fingerprint))
        if row is None:
            # Among identical rows, the third is taken for the third; a lone row needs no id to be sure.
            twins = their_rows[item.fingerprint]
            place = twins.index(item.position) if item.position is not None and item.position in twins else 0
            free = [r for r in rows[place:] + rows[:place] if r not in taken]
            row = free[0] if free else rows[0] if len(rows) == len(twins) == 1 else None
        taken.add(row)
        found.append(replace(item, position=row, id=item.id if our_own_ids or row is None else str(row + 1)))
    return found


def moved_to(
    rows: Mapping[int, int],
    items: Sequence[ItemRecord],
    pool: Pool,
    logs: Sequence[LabelLog],
    edited: Collection[int],
) -> dict[int, ItemRecord]:
    """The records of the items that go to these rows, with `edited_at` set where the person sees a change.

    `edited` are the numbers of those that have changed somewhere, if only beyond the cells that were kept.
    """
    records, now = pool.records(rows), time_now()
    pairs = []
    for old in items:
        if new := records.get(old.number):
            is_unread = IMAGE_CELL in old.cells and new.cells.get(IMAGE_CELL, NO_IMAGE) == NO_IMAGE
            cells = {**new.cells, IMAGE_CELL: old.cells[IMAGE_CELL]} if is_unread else new.cells
            new = replace(new, cells=cells, edited_at=old.edited_at, before_edit=old.before_edit)
            records[old.number] = new
            if _content(old, pool) != _content(new, pool):
                pairs.append((old, new))
    for old, new in compress(pairs, _look_different(pairs, pool, edited)):
        is_answered = any(
            event.time > (old.edited_at or "") for log in logs for event in log.history(old.number)
        )
        before = f"{_content(old, pool)} {old.edited_at or ''}" if is_answered else old.before_edit
        content, _, since = (before or "").partition(" ")
        if content == _content(new, pool):  # it is back to what was answered
            records[old.number] = replace(new, edited_at=since or None, before_edit=None)
        else:
            records[old.number] = replace(new, edited_at=now, before_edit=before)
    return records


def _content(item: ItemRecord, pool: Pool) -> str:
    name = name_key(item.id) if pool.has_worded_ids else ""
    return xxh3_64_hexdigest(ascii((item.fingerprint, item.cells.get(IMAGE_CELL), name)).encode())


def _look_different(pairs: list[tuple[ItemRecord, ItemRecord]], pool: Pool, edited: Collection[int]) -> Bools:
    """Spelling, running numbers and the columns that are left out make no difference."""
    differ = np.zeros(len(pairs), bool)
    for place, (old, new) in enumerate(pairs):
        is_cut = not new.cells.keys() >= {*pool.hashed_columns} or not pool.tables
        is_cut |= any(len(cell) >= KEPT_CELL_LENGTH for cell in old.cells.values())
        differ[place] = (
            (is_cut and old.number in edited)
            or (IMAGE_CELL in old.cells and old.cells[IMAGE_CELL] != new.cells[IMAGE_CELL])
            or (pool.has_worded_ids and name_key(old.id) != name_key(new.id))
        )
    for name in pool.shown_columns if pairs else ():
        then = [old.cells.get(name, new.cells.get(name, "")) for old, new in pairs]
        now = [new.cells.get(name, "") for _, new in pairs]
        if then != now and not pool.only_counts(name):
            differ |= pool.tables[0].hashes_of(name, then) != pool.tables[0].hashes_of(name, now)
    return differ


class _Search:
    """Pairs items with rows, each used once."""

    def __init__(
        self, items: Sequence[ItemRecord], before: Ints, pool: Pool, offered: Mapping[int, int]
    ) -> None:
        self._items, self._before, self._pool, self._offered = items, before, pool, offered
        self._now = now = pool.fingerprints
        self._kept_count = shared_count(before, now)
        self._is_new = ~np.isin(now, before) | np.isin(now, np.array(list(offered.values()), np.uint64))
        self._has_id_column = pool.spec.id_column is not None
        self._ids_last = self._has_id_column and not are_running(pool.ids)
        wanted = np.array([item.fingerprint for item in items], np.uint64)
        self._copies_before, self._copies_now = (
            Counter(side[np.isin(side, wanted)].tolist()) for side in (before, now)
        )
        self._rows: dict[int, int] = {}
        self._is_taken = np.zeros(len(pool), bool)
        self._candidates: dict[int, int] = {}
        self._alike: set[int] = set()
        self._edited: set[int] = set()

    def match_unchanged(self) -> None:
        for item in self._waiting():
            if (row := self._pool.find(item.id)) is not None and int(self._now[row]) == item.fingerprint:
                self._put(item, row)
        waiting = self._waiting()
        rows_with = _rows_by_key(self._now, [item.fingerprint for item in waiting], ~self._is_taken)
        # Where identical rows are common, a new id on the same answers is more likely a new respondent.
        content_decides = not self._ids_last or (
            distinct_share(self._now) >= 0.99 or self._kept_count == len(self._before) == len(self._now)
        )
        twins_alike = self._twins_are_interchangeable(waiting)
        for item in waiting:
            before, now = self._copies_before[item.fingerprint], self._copies_now[item.fingerprint]
            if not (rows := rows_with[item.fingerprint]):
                continue
            if item.position is None and now <= before:  # it has not come back: this is a twin that stayed
                if self._offered.get(item.number) == item.fingerprint:
                    self._offer(item, rows.popleft())
            elif before <= 1 or twins_alike:
                (self._put if content_decides else self._offer)(item, rows.popleft())
            elif now >= before:
                self._offer(item, rows.popleft())

    def offer_namesakes(self) -> None:
        """An image whose bytes changed may only have been tagged, or may be another picture."""
        for item in self._waiting():
            if (row := self._expected_row(item, {})) >= 0:
                self._offer(item, row)

    def match_changed(self) -> None:
        if not (waiting := self._waiting()) or not (self._is_new & ~self._is_taken).any():
            return
        comparison = KeptComparison(self._pool, waiting)
        if not self._ids_last and not self._pool.spec.recipe.embeddings:
            self._match_renumbered(waiting, comparison)
        which = np.flatnonzero([item.number not in self._rows for item in waiting])
        items = [waiting[place] for place in which]
        shifted, neighbours = self._any_id_changed(), _rows_after(self._before, self._now, items)
        expected = np.array([self._expected_row(item, neighbours) for item in items], np.int64)
        named = (expected >= 0) & (self._ids_last and not shifted)
        named &= np.array([item.position is not None for item in items], bool)
        free = np.flatnonzero(self._is_new & ~self._is_taken)
        all_changed = 2 * self._kept_count < min(len(self._before), len(self._now))
        found = comparison.resemblances(which, expected, named, free, self._before, all_changed)
        for place, likeness in sorted(found.items(), key=lambda pair: not pair[1].is_sure):
            item = waiting[place]
            if likeness.is_sure and (not self._ids_last or self._pool.ids[likeness.row] == item.id):
                self._put(item, likeness.row, likeness.is_edited)
            elif likeness.is_alike and (item.position is not None or item.number in self._offered):
                self._offer(item, likeness.row)
        ids_are_void = self._has_id_column and self._any_id_changed()
        for item, row in zip(items, expected.tolist(), strict=True):
            row = self._row_between(item, neighbours) if ids_are_void else row
            if row >= 0 and item.number not in self._rows:
                self._candidates.setdefault(item.number, row)

    def result(self, logs: Sequence[LabelLog]) -> Matching:
        pool, before, now = self._pool, self._before, self._now
        records = moved_to(self._rows, self._items, pool, logs, self._edited)
        matched = [records.get(item.number) or replace(item, position=None) for item in self._items]
        candidates = self._distinct_candidates()
        pairs = list(zip(self._items, matched, strict=True))
        missing = [old for old, new in pairs if new.position is None and old.position is not None]
        _, in_before, in_now = np.intersect1d(before, now, return_indices=True)
        changes = DataChanges(
            added=len(now) - self._kept_count,
            removed=len(before) - self._kept_count,
            reordered=not np.array_equal(np.argsort(in_before), np.argsort(in_now)),
            edited=tuple(new.id for new in matched if new.number in self._edited),
            lost=tuple(old.id for old in missing if old.number not in candidates),
            held=tuple(old.id for old in missing if old.number in candidates),
            new_ids=tuple((old.id, new.id) for old, new in pairs if old.id != new.id),
        )
        shifted = any(pool.find(old) is not None for old, _ in changes.new_ids)
        if pool.kind.has_columns and not self._ids_last and not np.array_equal(in_before, in_now):
            # Rows moved. Only an answered item that moved and kept its id shows that the ids moved along.
            moved = (
                len({old.position, new.position} - {None}) == 2 for old, new in pairs if old.id == new.id
            )
            shifted |= not (self._has_id_column and any(moved))
        return Matching(matched, changes, candidates, len(self._alike & candidates.keys()), shifted)

    def _match_renumbered(self, waiting: Sequence[ItemRecord], comparison: KeptComparison) -> None:
        """Rows that differ from an item only in a running number, or in a column that is gone."""
        keys = comparison.keys.tolist()
        rows_with = _rows_by_key(comparison.row_keys, keys, self._is_new & ~self._is_taken)
        group_sizes = {key: len(rows) for key, rows in rows_with.items()}
        groups_are_kept = comparison.lacks_columns and comparison.loses_no_rows(self._before)
        followers = [
            (item, key)
            for item, key, is_whole in zip(waiting, keys, comparison.is_whole, strict=True)
            if is_whole
            or (groups_are_kept and 1 < group_sizes.get(key, 0) == self._copies_before[item.fingerprint])
        ]
        for item, key in followers:
            row = self._pool.find(item.id)
            if row is not None and self._is_new[row] and int(comparison.row_keys[row]) == key:
                self._put(item, row)
        for item, key in followers:
            while item.number not in self._rows and item.position is not None and rows_with[key]:
                self._put(item, rows_with[key].popleft())

    def _twins_are_interchangeable(self, waiting: Sequence[ItemRecord]) -> bool:
        """They are, unless ids that stayed with their rows, or the user's own vectors, tell them apart."""
        if self._pool.spec.recipe.embeddings or self._ids_last:
            return False
        rows = (self._pool.find(item.id) for item in waiting if item.position is not None)
        return not self._has_id_column or any(row is not None and not self._is_new[row] for row in rows)

    def _any_id_changed(self) -> bool:
        return any(
            self._pool.ids[self._rows[i.number]] != i.id for i in self._items if i.number in self._rows
        )

    def _waiting(self) -> list[ItemRecord]:
        """Items that were present have the first claim on a row."""
        waiting = (item for item in self._items if item.number not in self._rows)
        return sorted(waiting, key=lambda item: item.position is None)

    def _expected_row(self, item: ItemRecord, neighbours: Mapping[int, int]) -> int:
        """A free, changed row that has the item's id or stands where it stood; -1 if there is none."""
        if item.position is None and item.number not in self._offered:
            return -1
        row = self._pool.find(item.id)
        if not self._pool.has_own_ids:
            row = neighbours.get(item.number, row)
        if row is None or row >= len(self._now) or self._is_taken[row]:
            return -1
        return row if self._is_new[row] or self._ids_last else -1

    def _row_between(self, item: ItemRecord, neighbours: Mapping[int, int]) -> int:
        """The one changed row between the item's former neighbours; -1 if there is none."""
        row, after = neighbours.get(item.number, len(self._now)), (item.position or 0) + 1
        is_between = np.array_equal(self._now[row + 1 : row + 2], self._before[after : after + 1])
        return row if row < len(self._now) and is_between and self._is_new[row] else -1

    def _put(self, item: ItemRecord, row: int, is_edited: bool = False) -> None:
        if not self._pool.has_same_image(item, row):
            if item.position is not None or item.number in self._offered:
                self._offer(item, row)
        elif not self._is_taken[row]:
            self._rows[item.number], self._is_taken[row] = row, True
            if is_edited:
                self._edited.add(item.number)

    def _offer(self, item: ItemRecord, row: int) -> None:
        self._candidates.setdefault(item.number, row)
        self._alike.add(item.number)

    def _distinct_candidates(self) -> dict[int, int]:
        """Each free row goes to its first claimant. An earlier offer stands while its row is there."""
        earlier = _rows_by_key(self._now, list(self._offered.values()), ~self._is_taken)
        standing = {number: earlier[mark][0] for number, mark in self._offered.items() if earlier[mark]}
        claimants: dict[int, int] = {}
        for number, row in (standing | self._candidates).items():
            if number not in self._rows and not self._is_taken[row]:
                claimants.setdefault(row, number)
        return {number: row for row, number in claimants.items()}


def _rows_after(before: Ints, now: Ints, items: Sequence[ItemRecord]) -> dict[int, int]:
    """For each item, the row after the one that stood before it."""
    placed = [item for item in items if item.position]
    rows = looked_up(before[[(item.position or 0) - 1 for item in placed]], now, np.arange(len(now)), -1)
    return {item.number: row + 1 for item, row in zip(placed, rows.tolist(), strict=True) if row >= 0}


def _rows_by_key(keys: Ints, wanted: Collection[int], only: Bools | bool = True) -> dict[int, deque[int]]:
    rows_with: dict[int, deque[int]] = defaultdict(deque)
    is_wanted = np.isin(keys, np.array(wanted, np.uint64)) & only
    for row, key in zip(np.flatnonzero(is_wanted).tolist(), keys[is_wanted].tolist(), strict=True):
        rows_with[key].append(row)
    return rows_with
