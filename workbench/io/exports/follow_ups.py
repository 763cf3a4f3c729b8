"""To which items a follow-up applies. An answer that it no longer applies to is not exported."""

import numpy as np

from workbench.core.arrays import Ints
from workbench.log.label_log import ItemState, Status
from workbench.log.tally import NO_CLASS
from workbench.project.state import ProjectState

GONE = -1  # the row of a labeled item that is no longer in the data
APPLIES, WAITING, NOT_APPLICABLE = range(3)  # waiting is for the answer on which it depends
STATUSES = (None, "waiting", "not applicable")


def rows_of(state: ProjectState, numbers: Ints) -> Ints:
    rows = (state.items[number].position for number in numbers.tolist())
    return np.array([GONE if row is None else row for row in rows], np.int64)


def still_labeled(state: ProjectState) -> dict[int, ItemState]:
    """The log's labeled items, without those to which the question does not apply."""
    if state.leader is None:
        return state.log.labeled
    numbers = np.array(list(state.log.labeled), np.int64)
    applies = applicability(state, rows_of(state, numbers), numbers) == APPLIES
    return {number: state.log.labeled[number] for number in numbers[applies].tolist()}


def applicability(state: ProjectState, rows: Ints, numbers: Ints) -> Ints:
    """For items with these rows of the pool and these numbers in the log."""
    found, in_pool = np.full(len(rows), APPLIES), (rows != GONE) & (state.linked_pool is not None)
    if state.leader is not None:
        if in_pool.any():
            found[in_pool] = _by_row(state)[rows[in_pool]]
        found[~in_pool] = [_by_log(state, number) for number in numbers[~in_pool].tolist()]
    return found


def _by_row(state: ProjectState) -> Ints:
    def work_out() -> Ints:
        found, leader, scope = np.full(len(state.pool), APPLIES, np.int8), state.leader, state.applies()
        if leader is None or scope is None:
            return found
        labels, above = leader.labels(in_any_batch=True), _by_row(leader)
        is_settled = labels.classes != NO_CLASS
        if leader.classes.takes_several and (answered := labels.classes >= 0).any():
            is_settled[answered] = [
                _speaks(state, each.distribution) for each in labels.soft_labels[answered]
            ]
        found[:] = WAITING
        found[labels.rows[is_settled]] = NOT_APPLICABLE
        found[scope] = APPLIES
        found[state.works.copies] = found[state.works.originals]
        return np.where(above == APPLIES, found, above)

    return state.derived("applicability", work_out)


def _by_log(state: ProjectState, number: int) -> int:
    """For an item that has left the data, or while the data is away."""
    if (leader := state.leader) is None:
        return APPLIES
    if (above := _by_log(leader, number)) != APPLIES:
        return above
    item = leader.log.item_states.get(number) or ItemState()
    if item.soft_label is None:
        return NOT_APPLICABLE if item.status is Status.UNUSABLE else WAITING
    named = np.array(list(leader.log.classes_named(item.deciding)), np.int64)
    if state.condition is not None and leader.classes.holds(named, state.condition).any():
        return APPLIES
    return NOT_APPLICABLE if _speaks(state, item.soft_label.distribution) else WAITING


def _speaks(state: ProjectState, distribution: np.ndarray) -> bool:
    """Whether the leader's answer says anything of the follow-up's class. An older one of tags does not."""
    index = state.condition
    return index is None or index >= len(distribution) or not np.isnan(distribution[index])
