"""How far each person of a team is, in their share and with the items that they share with a colleague."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Ints
from workbench.core.reasons import Reason
from workbench.items.split import Portion
from workbench.log.classes import name_key
from workbench.log.label_log import ItemState
from workbench.project.state import ProjectState
from workbench.storage.records import Event, Given


@dataclass(frozen=True)
class OverlapItem:
    """An overlap item to which somebody has replied."""

    place: int  # in the person's order
    row: int  # among exact duplicates, the one that has the answers
    is_answered: bool  # by this person
    is_passed: bool  # they skipped it, or marked it unusable
    has_both: bool
    is_awaited: bool  # a colleague has answered it by hand

    @property
    def is_owed(self) -> bool:
        return not (self.is_answered or self.is_passed or self.has_both)


def begun(state: ProjectState, portion: Portion, person: str) -> Iterator[OverlapItem]:
    """In the order of asking."""
    return _among(state, portion, person, _replied_to(state, portion))


def owed(state: ProjectState, portion: Portion, person: str) -> Iterator[OverlapItem]:
    """Those of `begun` that the person has still to answer. It is quick enough for every question."""
    rows, twins, state_at = _replied_to(state, portion), state.pool.twins, state.state_at
    done = [row for row in rows.tolist() if person in _by_people(state_at(row))]
    rows = rows[~np.isin(twins[rows], twins[done], kind="table")]
    return (each for each in _among(state, portion, person, rows) if each.is_owed)


def _replied_to(state: ProjectState, portion: Portion) -> Ints:
    rows = state.tally().labels.rows
    if state.leader and (applies := state.applies()) is not None:  # a ruling may have ended a follow-up
        rows = rows[applies[rows]]
    return rows[portion.rows[rows] & ~portion.alone[rows]]


def _among(state: ProjectState, portion: Portion, person: str, rows: Ints) -> Iterator[OverlapItem]:
    twins, is_theirs = state.pool.twins, _Names(name_key(person))
    rows_of = defaultdict(list)
    for twin, row in zip(twins[rows].tolist(), rows.tolist(), strict=True):
        rows_of[twin].append(row)
    order = twins[portion.overlap]
    for place in np.flatnonzero(np.isin(order, twins[rows], kind="table")).tolist():
        states = {row: state.state_at(row) for row in rows_of[order[place]]}
        row = max(states, key=lambda row: (len(states[row].answers), -row))
        answers = _by_people(states[row])
        yield OverlapItem(
            place,
            row,
            is_answered=any(is_theirs[who] for each in states.values() for who in _by_people(each)),
            is_passed=any(is_theirs[e.annotator] for each in states.values() for e in each.passes),
            has_both=len(answers) > 1,
            is_awaited=any(answer.reason != Reason.IMPORTED for answer in answers.values()),
        )


def _by_people(item: ItemState) -> dict[str, Event]:
    """An import may be a model's, and is no part of the agreement."""
    return {who: answer for who, answer in item.answers.items() if answer.given is not Given.IMPORTED}


class _Names(dict[str, bool]):
    """Whether a name is one person's, however it is spelled."""

    def __init__(self, key: str) -> None:
        self._key = key

    def __missing__(self, name: str) -> bool:
        return self.setdefault(name, name_key(name) == self._key)


@dataclass(frozen=True)
class PersonProgress:
    """As far as this file knows. Exact duplicates are one item, and `assigned` is 0 without a share."""

    name: str
    answers: int  # all that they gave by hand, outside their share too
    last_answer: str | None  # ISO 8601, UTC
    has_share: bool = False
    assigned: int = 0  # without what others have already dealt with
    answered: int = 0
    set_aside: int = 0  # skipped, or marked unusable
    overlap_assigned: int = 0
    overlap_answered: int = 0
    overlap_awaited: int = 0  # a colleague has answered these, and they have not

    @property
    def left(self) -> int:
        return self.assigned - self.answered - self.set_aside

    def __str__(self) -> str:
        if not self.has_share:
            return f"{self.name}: no share; answers: {self.answers:,}."
        aside = f", set aside {self.set_aside:,}" if self.set_aside else ""
        overlap = f"; overlap {self.overlap_answered:,} of {self.overlap_assigned:,}"
        overlap *= bool(self.overlap_assigned)
        return f"{self.name}: answered {self.answered:,} of {self.assigned:,}{aside}{overlap}."


def team_progress(state: ProjectState, only: str | None = None) -> list[PersonProgress]:
    """The people of the split, and then anyone else who has answered."""
    by_hand = [answer for answer in state.log.answers() if answer.reason != Reason.IMPORTED]
    keys = {name: name_key(name) for name in sorted({answer.annotator for answer in by_hand})}
    counts = Counter(keys[answer.annotator] for answer in by_hand)
    latest = {keys[answer.annotator]: answer.time for answer in sorted(by_hand, key=lambda a: a.time)}
    names = {name_key(name): name for name in (state.split.people if state.split else ())}
    names |= {key: name for name, key in keys.items() if key not in names}
    return [
        PersonProgress(
            name, counts[key], latest.get(key), **_in_share(state, portion, name) if portion else {}
        )
        for key, name in names.items()
        if only is None or key == name_key(only)
        for portion in [state.portion_of(name)]
    ]


def _in_share(state: ProjectState, portion: Portion, name: str) -> dict:
    twins, key, settled = state.pool.twins, name_key(name), state.tally().labels.rows
    if state.leader and (applies := state.applies()) is not None:
        portion = Portion(
            portion.rows & applies, portion.alone & applies, portion.overlap[applies[portion.overlap]]
        )
    answered, passed = set(), set()
    for row in settled[portion.alone[settled]].tolist():
        item_state = state.state_at(row)
        if any(name_key(who) == key for who in item_state.answers):
            answered.add(twins[row])
        elif not item_state.soft_label and any(name_key(e.annotator) == key for e in item_state.passes):
            passed.add(twins[row])
    passed -= answered
    untouched = np.count_nonzero(portion.alone & state.available() & (twins == np.arange(len(twins))))
    shared = list(begun(state, portion, name))
    both = sum(each.is_answered for each in shared)
    aside = sum(each.is_passed and not each.is_answered for each in shared)
    overlap = len(portion.overlap) - len(shared) + both + aside + sum(each.is_owed for each in shared)
    return {
        "has_share": True,
        "assigned": int(untouched) + len(answered) + len(passed) + overlap,
        "answered": len(answered) + both,
        "set_aside": len(passed) + aside,
        "overlap_assigned": overlap,
        "overlap_answered": both,
        "overlap_awaited": sum(each.is_owed and each.is_awaited for each in shared),
    }
