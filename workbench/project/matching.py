"""Finding the answered items again after the data was moved, re-sorted or edited."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from workbench.core.arrays import Ints
from workbench.project.classes import folded
from workbench.project.pool import KEPT_CELL_LENGTH, Pool
from workbench.project.results import DataChanges
from workbench.storage.records import ItemRecord

# An edited row is recognised when at most this share of its cells, or one cell, changed.
_EDITED_SHARE = 0.25


def rematch(items: Sequence[ItemRecord], before: Ints, pool: Pool) -> tuple[list[ItemRecord], DataChanges]:
    """The items as they stand in `pool`, given every item's fingerprint `before`.

    In order of trust: the same id and content; the same content; the same id; nearly the same cells.
    Whatever is left is kept as lost, and never guessed at.
    """
    now = pool.fingerprints
    same_order = np.array_equal(before, now)
    if same_order and all(i.position is not None and pool.ids[i.position] == i.id for i in items):
        return list(items), DataChanges()

    found = _Found(items)
    for item in found.waiting():
        row = pool.find(item.id) if pool.has_own_ids else item.position
        if row is not None and row < len(now) and int(now[row]) == item.fingerprint:
            found.put(item, row)
    ids_shifted = _match_content(found, before, pool)
    unedited = set(found.rows)
    if pool.table is not None:
        _match_edited(found, before, pool, ids_shifted)

    records = pool.records(found.rows)
    matched = [records.get(item.number) or replace(item, position=None) for item in items]
    pairs = list(zip(items, matched, strict=True))
    kept = 0 if same_order else shared_count(before, now)
    return matched, DataChanges(
        added=0 if same_order else len(now) - kept,
        removed=0 if same_order else len(before) - kept,
        reordered=not same_order and _reordered(before, now),
        edited=tuple(new.id for _, new in pairs if new.position is not None and new.number not in unedited),
        lost=tuple(old.id for old, new in pairs if new.position is None and old.position is not None),
    )


class _Found:
    """Pairs of item and row, each used once."""

    def __init__(self, items: Sequence[ItemRecord]) -> None:
        # Items that were present have the first claim on a row.
        self._items = sorted(items, key=lambda item: item.position is None)
        self.rows: dict[int, int] = {}
        self.taken: set[int] = set()

    def waiting(self) -> list[ItemRecord]:
        return [item for item in self._items if item.number not in self.rows]

    def put(self, item: ItemRecord, row: int) -> None:
        if row not in self.taken:
            self.rows[item.number] = row
            self.taken.add(row)


def _match_content(found: _Found, before: Ints, pool: Pool) -> bool:
    """Returns whether ids have passed from one row to another, as a running number does on a re-sort."""
    waiting = found.waiting()
    wanted = np.array([item.fingerprint for item in waiting], dtype=np.uint64)
    rows_with = defaultdict(list)
    for row in np.flatnonzero(np.isin(pool.fingerprints, wanted)).tolist():
        if row not in found.taken:
            rows_with[int(pool.fingerprints[row])].append(row)
    copies_before = Counter(before[np.isin(before, wanted)].tolist())
    named_rows = pool.table is not None and pool.has_own_ids
    ids_shifted = False
    for item in sorted(waiting, key=lambda item: copies_before[item.fingerprint]):
        rows = rows_with[item.fingerprint]
        # Among identical rows with ids of their own, content cannot tell which one was meant.
        if rows and not (named_rows and copies_before[item.fingerprint] > 1 and not ids_shifted):
            found.put(item, rows.pop(0))
            ids_shifted |= named_rows and pool.find(item.id) is not None
    return ids_shifted


def _match_edited(found: _Found, before: Ints, pool: Pool, ids_shifted: bool) -> None:
    is_new = ~np.isin(pool.fingerprints, before)
    if pool.has_own_ids and not ids_shifted:
        # Other data may well use the same ids, such as 1, 2, 3.
        same_data = is_new.mean() <= 0.5 or found.rows or _mostly_same_cells(found.waiting(), pool)
        for item in found.waiting():
            row = pool.find(item.id)
            if row is None:
                continue
            # An id that now heads another known row, or that comes back after a loss, proves nothing alone.
            trusted = same_data and item.position is not None and is_new[row]
            if trusted or _nearly_same(item, pool.cells(row)):
                found.put(item, row)
        return
    waiting = [item for item in found.waiting() if item.position is not None]
    if not waiting or not is_new.any():
        return
    columns = {name: _coded(pool.column_cells(name)) for name in pool.identity_columns}
    for item in waiting:
        agreement = np.zeros(len(pool), np.int32)
        for name, (code_of, codes) in columns.items():
            if name in item.cells:
                agreement += codes == code_of.get(_plain(item.cells[name]), -1)
        best = np.flatnonzero(agreement == agreement.max()).tolist()
        if len(best) == 1 and is_new[best[0]] and _nearly_same(item, pool.cells(best[0])):
            found.put(item, best[0])


def _nearly_same(item: ItemRecord, cells: dict[str, str]) -> bool:
    same = _same_cells(item, cells)
    return sum(same) >= 2 and len(same) - sum(same) <= max(1, _EDITED_SHARE * len(same))


def _mostly_same_cells(items: Sequence[ItemRecord], pool: Pool) -> bool:
    pairs = ((item, pool.find(item.id)) for item in items[:200])
    same = [each for item, row in pairs if row is not None for each in _same_cells(item, pool.cells(row))]
    return 2 * sum(same) >= len(same)


def _same_cells(item: ItemRecord, cells: dict[str, str]) -> list[bool]:
    shared = item.cells.keys() & cells.keys()
    return [_plain(item.cells[name]) == _plain(cells[name][:KEPT_CELL_LENGTH]) for name in shared]


def _coded(cells: list[str]) -> tuple[dict[str | float, int], Ints]:
    code_of: dict[str | float, int] = {}
    spellings = {
        cell: code_of.setdefault(_plain(cell[:KEPT_CELL_LENGTH]), len(code_of)) for cell in set(cells)
    }
    return code_of, np.array([spellings[cell] for cell in cells], np.int32)


def _plain(cell: str) -> str | float:
    """A cell without what saving it again may change."""
    try:
        number = float(cell.replace(",", "."))
    except ValueError:
        return folded(cell)
    return number if number == number else ""


def shared_count(before: Ints, now: Ints) -> int:
    (old, old_counts), (new, new_counts) = (np.unique(side, return_counts=True) for side in (before, now))
    _, in_old, in_new = np.intersect1d(old, new, assume_unique=True, return_indices=True)
    return int(np.minimum(old_counts[in_old], new_counts[in_new]).sum())


def _reordered(before: Ints, now: Ints) -> bool:
    _, in_before, in_now = np.intersect1d(before, now, return_indices=True)
    return not np.array_equal(np.argsort(in_before), np.argsort(in_now))
