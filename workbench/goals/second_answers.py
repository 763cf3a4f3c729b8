"""Double screening: the items that only one person has answered blind, and who can still answer them."""

from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Ints
from workbench.log.classes import name_key
from workbench.log.evidence import Basis, blind_answers
from workbench.log.tally import Labels
from workbench.project.state import ProjectState
from workbench.storage.records import Given, Kind


@dataclass(frozen=True, eq=False)
class SecondAnswers:
    """Rows in the order in which they were first read. The ranking's order would give the answers away."""

    lacking: Ints
    own: Ints  # those that are for the annotator to answer
    stuck: Ints  # the whole team has replied, so only a ruling settles them

    @classmethod
    def of(cls, state: ProjectState, read: Labels, about: int) -> "SecondAnswers":
        assert state.split
        team, me = set(map(name_key, state.split.people)), name_key(state.annotator)
        keys = {name: name_key(name) for name in set(state.tally().replies.annotators)}
        lacking, own, stuck = list[int](), list[int](), list[int]()
        for row in read.rows[~read.are_duplicates & (read.bases != Basis.RULING)].tolist():
            item = state.state_at(row)
            replies = [*item.answers.values(), *item.passes]
            if len(replies) > 1 and len({keys[each] for each in _readers(state, row, about)}) > 1:
                continue
            replied = {keys[each.annotator] for each in replies if each.given is not Given.IMPORTED}
            lacking.append(row)
            if team <= replied:
                stuck.append(row)
            elif me not in replied:
                own.append(row)
        mine = np.array(own, np.int64)
        if state.keeps_to_share and (portion := state.portion_of(state.annotator)):
            mine = mine[portion.rows[mine]]
        return cls(np.array(lacking, np.int64), mine, np.array(stuck, np.int64))


def _readers(state: ProjectState, row: int, about: int) -> set[str]:
    """Those who have answered blind, or marked the item as unusable."""
    item, number = state.state_at(row), state.number_at(row) or -1
    history, edited_at = state.log.lasting_history(number), state.items[number].edited_at
    blind = blind_answers(item.answers, history, state.classes, edited_at, about).values()
    return {each.annotator for each in (*blind, *(e for e in item.passes if e.kind is Kind.UNUSABLE))}
