"""Joining the records of one work: by the matcher when the data changes, and by a person's decision."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from workbench.core.arrays import Bools, Ints
from workbench.core.errors import WorkbenchError
from workbench.core.progress import Progress
from workbench.data.tables import Role
from workbench.items.duplicates.matcher import find_duplicates
from workbench.items.duplicates.works import (
    Decision,
    Joins,
    fields_of,
    keys_at,
    record_keys,
    rows_by_key,
    source_places,
)
from workbench.items.hashes import digest
from workbench.items.pool import Pool
from workbench.log.label_log import Status
from workbench.project.workspace import Workspace


def holds_references(pool: Pool) -> bool:
    """Whether its rows are references, and not books, say, or sentences that each name their paper."""
    fields = fields_of(pool)
    is_cited = {"journal", "doi"} & fields.keys() or {"authors", "abstract"} <= fields.keys()
    if pool.has_images or not is_cited or len(fields) < 3:
        return False
    others = (name for name, role in pool.shown_columns.items() if name not in fields.values())
    learned = [name for name in others if pool.spec.roles[name] not in (Role.ID, Role.IGNORED)]
    # Databases seldom agree to the letter, so rows that do, and differ elsewhere, are parts of one paper.
    parts = pool.firsts_alike(list(fields.values())) != pool.firsts_alike([*fields.values(), *learned])
    return bool(parts.mean() < 1 / 3)


def find(workspace: Workspace, progress: Progress) -> None:
    """From now on, also in data that is added. What people have decided stays."""
    if not fields_of(workspace.pool):
        raise WorkbenchError(
            "Duplicates are found by the columns of references, and none here is called “title”. "
            "Rename the column that holds the titles, or join records by hand."
        )
    workspace.set_joins(_settled(workspace, _searched(workspace.joins, workspace.pool, progress)))


def follow(workspace: Workspace, former: Pool | None, before: Ints, progress: Progress) -> None:
    """After the data has been read. `former` is the pool that was open, and `before` the fingerprints."""
    joins, pool = workspace.joins, workspace.pool
    if joins == Joins():
        return
    if former and former.spec.hidden != pool.spec.hidden and len(former) == len(pool):
        # The records are the same, though they are now known by other columns.
        joins = joins.with_keys(
            dict(zip(former.derived(record_keys), pool.derived(record_keys), strict=True))
        )
        joins = replace(joins, searched=joins.searched and _digest(pool))
    if joins.searched not in (None, _digest(pool)):
        joins = _searched(joins, pool, progress)
    elif joins == workspace.joins and joins.searched:
        return
    joins = _settled(workspace, joins, ~np.isin(pool.fingerprints, before))
    try:
        workspace.set_joins(joins)
    except WorkbenchError:
        if former:
            raise
        workspace.joins = joins  # a read-only project still opens
        workspace.join_logs()


def join(workspace: Workspace, rows: Sequence[int]) -> None:
    if len(set(rows)) < 2:
        raise WorkbenchError("Name at least two records to join.")
    workspace.catch_up()
    if len(works := workspace.works.among(rows)) > 1:
        _decide(workspace, [[row for work in works for row in workspace.works.of(work[0])]])


def separate(workspace: Workspace, rows: Sequence[int]) -> None:
    """No two of them are one work. A single record leaves its work."""
    workspace.catch_up()
    works, parts = workspace.works, list[list[int]]()
    for first, *others in works.among(rows):
        parts += [[row for row in works.of(first) if row not in others], *([row] for row in others)]
    if len(parts) == 1 and len(parts[0]) > 1:
        parts = [[row for row in parts[0] if row != rows[0]], [rows[0]]]
    if len(parts) > 1:
        _decide(workspace, parts)


def take_back(workspace: Workspace, before: Joins) -> None:
    """The last decision, which was made when the joins were as `before`."""
    workspace.catch_up()
    if workspace.joins.decisions[:-1] != before.decisions:
        raise WorkbenchError("Another program has just changed the duplicates. Look them over again.")
    workspace.set_joins(
        _settled(workspace, replace(workspace.joins, decisions=before.decisions, works=before.works))
    )


def take_in(workspace: Workspace, theirs: Joins) -> int:
    """Another copy's decisions. Of two about the same records, the later stands. Returns how many are new."""
    ours = workspace.joins
    new = set(theirs.decisions) - set(ours.decisions)
    if ours.searched is None:
        ours = replace(ours, searched=theirs.searched, found=theirs.found, doubts=theirs.doubts)
    joins = replace(ours, decisions=tuple(sorted((*ours.decisions, *new), key=lambda each: each.time)))
    if workspace.linked_pool is None:  # they are settled when the data is next read
        workspace.set_joins(replace(joins, searched=joins.searched and "") if new else joins)
    elif joins != Joins():
        workspace.set_joins(_settled(workspace, joins, others=theirs))
    return len(new)


def _decide(workspace: Workspace, parts: list[list[int]]) -> None:
    splits = len(workspace.works.among(part[0] for part in parts)) < len(parts)
    decision = Decision(workspace.stamp().time, keys_at(workspace.pool, parts), splits)
    workspace.set_joins(
        _settled(workspace, replace(workspace.joins, decisions=(*workspace.joins.decisions, decision)))
    )


def _digest(pool: Pool) -> str:
    return digest(np.sort(pool.derived(record_keys)))


def _searched(joins: Joins, pool: Pool, progress: Progress) -> Joins:
    # In an order of their own, so that the result does not depend on how the data is sorted.
    order = np.argsort(pool.derived(record_keys))
    columns = {
        field: pool.arrow(name).take(order).fill_null("").to_pylist()
        for field, name in fields_of(pool).items()
    }
    found = find_duplicates(columns, progress) if columns else ([], [])
    works, doubts = (keys_at(pool, (order[list(rows)].tolist() for rows in lists)) for lists in found)
    return replace(joins, searched=_digest(pool), found=works, doubts=doubts)


def _settled(
    workspace: Workspace, joins: Joins, is_new: Bools | None = None, others: Joins | None = None
) -> Joins:
    pool, works = workspace.pool, workspace.works
    rows, is_begun = pool.derived(rows_by_key), any(log.events for log in workspace.logs)
    added = {key for key, row in rows.items() if is_new[row]} if is_begun and is_new is not None else set()
    abstract = fields_of(pool).get("abstract")
    batches = np.array([s.batch for s in pool.spec.sources])[source_places(pool)]

    def merit(key: int) -> tuple[object, ...]:
        """The fullest record stands for a work, unless another is of an earlier batch or was in play."""
        row = rows[key]
        number = workspace.number_at(row, own=True)
        said = [log.item_states[number].status for log in workspace.logs if number in log.item_states]
        is_known = is_begun and works.standing(row) == row and key not in added
        cells = {name: cell for name, cell in pool.cells(row).items() if cell and name in pool.shown_columns}
        fullness = len(cells.get(abstract or "", "")) > 100, len(cells), sum(map(len, cells.values()))
        return -batches[row], Status.LABELED in said, Status.UNUSABLE not in said, is_known, fullness, key

    return joins.settled(rows, merit, workspace.stamp().time, added, others)
