"""Labels that wait for the person to say whether a changed row is still their item."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from workbench.core.errors import WorkbenchError
from workbench.core.results import HeldLabel
from workbench.items.matching.records import moved_to
from workbench.items.pool import KEPT_CELL_LENGTH, Pool
from workbench.log.classes import name_key
from workbench.log.label_log import ItemState, LabelLog, Status
from workbench.project.state import ProjectState
from workbench.project.workspace import Workspace

_FACT = "held"  # for each item's number, its candidate's id and fingerprint


def offered_fingerprints(workspace: Workspace) -> dict[int, int]:
    return {number: fingerprint for number, (_, fingerprint) in _offers(workspace).items()}


def held_fact(candidates: Mapping[int, int], pool: Pool) -> dict[str, Any]:
    return {_FACT: {str(n): [pool.ids[row], int(pool.fingerprints[row])] for n, row in candidates.items()}}


def held_labels(workspace: Workspace) -> list[HeldLabel]:
    return [_held_label(workspace, number, row) for number, row in _candidates(workspace).items()]


def settle(workspace: Workspace, decisions: Mapping[str, bool]) -> None:
    """True puts an item's answers on its candidate. False leaves them aside, as if the item were gone."""
    with workspace.writing():
        candidates = _candidates(workspace)
        numbers = {workspace.id_of(number): number for number in candidates}
        if unknown := decisions.keys() - numbers.keys():
            raise WorkbenchError(
                f"No label of {min(unknown)!r} is held aside. Look at the held labels again."
            )
        rows = {numbers[item]: candidates[numbers[item]] for item, is_same in decisions.items() if is_same}
        records = moved_to(rows, list(workspace.items.values()), workspace.pool, workspace.logs, rows)
        waiting = {number: candidates[number] for item, number in numbers.items() if item not in decisions}
        workspace.store.put_items(records.values())
        workspace.store.put_facts(held_fact(waiting, workspace.pool))
    workspace.set_items(list((workspace.items | records).values()))
    workspace.number_works()


def held_count(workspace: Workspace) -> int:
    return len(_candidates(workspace))


def matters(state: ProjectState, numbers: Iterable[int]) -> list[int]:
    """Without the items whose answers were all taken back."""
    return [number for number in numbers if _speaking_of(state, number)]


def _speaking_of(state: ProjectState, number: int) -> list[tuple[LabelLog, ItemState]]:
    found = (
        (log, log.item_states.get(log.joined.get(number, [number])[0]) or ItemState()) for log in state.logs
    )
    return [(log, each) for log, each in found if each.status is not Status.OPEN or each.notes]


def _held_label(state: ProjectState, number: int, row: int) -> HeldLabel:
    pool, item, (log, item_state) = state.pool, state.items[number], _speaking_of(state, number)[0]
    ids = {pool.spec.id_column: item.id} if pool.spec.id_column else {}
    old = ids | {name: cell for name, cell in item.cells.items() if name in pool.shown_columns}
    new = {name: cell.strip() for name, cell in pool.cells(row).items() if name in old}
    changed = tuple(name for name in old if name_key(old[name]) != name_key(new[name][:KEPT_CELL_LENGTH]))
    answer = log.classes.title(item_state.soft_label.class_index) if item_state.soft_label else None
    return HeldLabel(state.id_of(number), pool.ids[row], str(item_state.status), answer, old, new, changed)


def _candidates(workspace: Workspace) -> dict[int, int]:
    """A candidate that has been answered meanwhile is an item of its own."""
    pool, offers, rows = workspace.pool, _offers(workspace), {}
    for number in matters(workspace, offers):
        item, fingerprint = offers[number]
        row = pool.find(item)
        if row is None or workspace.items[number].position is not None:
            continue
        if int(pool.fingerprints[row]) == fingerprint and workspace.number_at(row, own=True) is None:
            rows[number] = row
    return rows


def _offers(workspace: Workspace) -> dict[int, tuple[str, int]]:
    stored = workspace.store.facts().get(_FACT, {})
    try:
        return {int(number): (str(item), int(np.uint64(mark))) for number, (item, mark) in stored.items()}
    except (AttributeError, TypeError, ValueError, OverflowError):  # they are only suggestions
        return {}
