"""The evidence and the draws, with groups in the place of items.

A group is of every class that any of its members has, so its classes are estimated as an item's tags are.
They are known only with evidence about every member, since a glance may overlook the one that differs.
"""

from dataclasses import replace
from functools import cached_property

import numpy as np

from workbench.core.arrays import Bools, Ints, places_in
from workbench.core.errors import WorkbenchError
from workbench.core.results import Share
from workbench.inference.guesses import Guesses, TagGuesses
from workbench.inference.shares import shares_from
from workbench.inference.sums import Sample
from workbench.items.groups import GroupRule, Groups
from workbench.log.evidence import Basis
from workbench.log.tally import UNUSABLE, Labels
from workbench.project.state import ProjectState
from workbench.sampling.census import AllBatches, Census
from workbench.sampling.draws import NEVER, Draws, all_draws, drawn_in
from workbench.sampling.rounds import SUBSETS, Round, parts_of

GROUP = "group"  # beside the census's `QUANTITIES`
NOT_GROUPED = "The items are not in groups. Say which belong together first (Edit > Group the items)."


def census_of(state: ProjectState, of: str = "class") -> Census:
    return state.derived(GroupCensus, lambda: _of_groups(state)) if of == GROUP else Census.of(state, of)


def counts_groups(unit: object) -> bool:
    if unit not in ("item", "items", "group", "groups"):
        raise WorkbenchError(f'unit is "item" or "group", not {unit!r}.')
    return str(unit).startswith(GROUP)


class GroupCensus(Census):
    noun = GROUP

    def __init__(self, state: ProjectState) -> None:
        if (groups := state.groups) is None:
            raise WorkbenchError(NOT_GROUPED)
        self._groups, labels, classes = groups, state.labels(), state.classes
        is_known = groups.counts(labels.rows[labels.are_evidence]) == groups.sizes
        known = np.flatnonzero(is_known)
        named = labels[labels.classes >= 0]
        kinds = np.where(groups.counts(named.rows)[known] > 0, 0, UNUSABLE)
        cells = (np.full(len(known), cell) for cell in (1.0, Basis.BLIND, False, None))
        of_groups = (_of_group_draws(state, groups, each) for each in all_draws(state))
        draws = _useful([each for each in of_groups if len(each.drawn)], groups, is_known)
        outside = np.flatnonzero(groups.counts(state.out_of_scope()) == groups.sizes)
        self._take(state, Labels(known, known, kinds, *cells), draws, len(groups), outside, True)
        holders = (named.rows[classes.holds(named.classes, index)] for index in range(len(self.names)))
        self._values = 1.0 * np.array([np.isin(self.answered.rows, groups.codes[rows]) for rows in holders]).T

    def of_rows(self, values: Ints) -> Ints:
        return values[self._groups.firsts]

    def shares_in(self, sample: Sample, bounds: tuple[Ints, Ints] | None = None) -> dict[str, Share]:
        found = shares_from(sample)  # a parent has a column of its own
        return {self.names[index]: found[index] for index in self.classes.outline}


class _AllGroups(AllBatches, GroupCensus):
    """Of all batches together."""


def _of_groups(state: ProjectState) -> Census:
    if state.batch is not None:
        return GroupCensus(state)
    parts = [census_of(each, GROUP) for each in state.batches]
    if sum(part.scope_size for part in parts) > (whole := _AllGroups(state, parts)).scope_size:
        raise WorkbenchError("Some groups have items in several batches. Count them in one batch at a time.")
    return whole


class _GroupRound(Round):
    """A draw of one item reaches a group with the sum of its members' chances. None stands for the checks."""

    def __init__(self, round_: Round | None, state: ProjectState, groups: Groups) -> None:
        self._of_items, self._groups, self._classes = round_, groups, state.classes
        self.details, self.totals = round_.details if round_ else {}, {}
        self.spread = round_.spread if round_ else 1 - 1 / len(state.classes)
        weights = round_.weights.astype(float) if round_ else np.ones(len(state.pool))
        weights[state.out_of_scope()] = 0
        if round_:
            self.record = round_.record
            self.planes = {
                name: plane[groups.firsts] for name, plane in round_.planes.items() if name == SUBSETS
            }
            weights[~groups.around(_first_answered(state) > round_.start_in(state))] = 0  # known by then
        self.weights = np.bincount(groups.codes, weights).astype(np.int64)

    @cached_property
    def guesses(self) -> Guesses | None:
        """For each class, the highest of the members' probabilities."""
        if not (guesses := self._of_items and self._of_items.guesses):
            return None
        codes, count = self._groups.codes, guesses.class_count
        highest = np.zeros((len(self._classes.titles), len(self._groups)))
        for part in parts_of(np.arange(len(codes)), count):
            own = guesses.probabilities(part)
            parents = (own[:, members[members < count]].sum(axis=1) for members in self._classes.branches)
            for of_class, chances in zip(highest, (*own.T, *parents), strict=True):
                np.maximum.at(of_class, codes[part], chances)
        return TagGuesses.of(highest.T.clip(0, 1), 0, step=1)


def _useful(stages: list[Draws], groups: Groups, is_known: Bools) -> list[Draws]:
    """A count's own draws, and the others too unless most of their groups were answered only in part.

    Those would keep the intervals wide however many more were drawn. Groups of one item have no say in it.
    """

    def is_own(draws: Draws) -> bool:
        details = draws.round.details if draws.round else {}
        return GroupRule.from_json(details.get("together")) == groups.rule

    others = drawn_in(each for each in stages if not is_own(each))
    are_whole = is_known[others[groups.sizes[others] > 1]]
    return stages if 2 * are_whole.sum() >= len(are_whole) else list(filter(is_own, stages))


def _first_answered(state: ProjectState) -> Ints:
    """For each row, the place in the log of its first evidence."""
    replies, twins, first = state.tally().replies, state.pool.twins, np.full(len(state.pool), NEVER)
    replies = replies[replies.are_evidence]
    np.minimum.at(first, twins[replies.rows], replies.places)
    first = first[twins]
    first[state.out_of_scope()] = -1
    return first


def _of_group_draws(state: ProjectState, groups: Groups, draws: Draws) -> Draws:
    """A group leaves with the first of its members. A draw from a group that had left is no draw of one."""
    kept = draws.round.totals if draws.round else {}
    key = (groups, state.batch, state.leader and state.leader.revision)
    if kept.get(_GroupRound, (None,))[0] != key:
        kept[_GroupRound] = key, _GroupRound(draws.round, state, groups)
    round_, codes, scope = kept[_GroupRound][1], groups.codes[draws.rows], state.scope()
    entries = np.flatnonzero((round_.weights[codes] > 0) & (True if scope is None else scope[draws.rows]))
    entries = np.sort(entries[np.unique(codes[entries], return_index=True)[1]])
    left, left_before = codes[entries], entries.searchsorted(draws.left_before)
    place_of = places_in(left, len(groups))
    drawn = place_of[codes[draws.drawn]]
    weight_left = round_.total_weight - np.r_[0, np.cumsum(round_.weights[left])][left_before]
    chances = round_.weights[codes[draws.drawn]] / np.maximum(weight_left, 1)
    size = int(np.count_nonzero(round_.weights))
    found = replace(draws, round=round_, size=size, rows=left, places=draws.places[entries], next_row=None)
    return replace(found, drawn=drawn, left_before=left_before, chances=chances).only(drawn >= left_before)
