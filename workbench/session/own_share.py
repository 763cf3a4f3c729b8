"""What a person with a share is asked about.

A goal's random draws are never filtered, since its guarantee needs every item to have its chance. A count's
are asked as they come. An audit is not asked at all until the person goes beyond their share, unless
the share is every item, as it is for two people who screen twice.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from workbench.analysis.progress import OverlapItem, PersonProgress, owed, team_progress
from workbench.core.reasons import Reason
from workbench.core.results import GoalStatus
from workbench.goals.base import Goal, Plan, favourite
from workbench.goals.registry import goal_of
from workbench.items.split import Portion, Split
from workbench.learning.choice import Choice, Turn, at_random
from workbench.project.state import ProjectState

_MOST_BESIDE_A_GOAL = 0.5  # of the questions go to the overlap, so that even a full one leaves the goal a say


def audit_waits(state: ProjectState) -> bool:
    """An audit in each copy would ask everyone the same items, and each would use up a share of the risk."""
    return _is_confined(state) and goal_of(state).has_statement


def own_progress(state: ProjectState) -> PersonProgress | None:
    """None unless the annotator's queries come from their share."""
    return team_progress(state, state.annotator)[0] if _is_confined(state) else None


def follows_own_answer(question: ProjectState, row: int) -> bool:
    """A follow-up goes by this person's own earlier answer, where there is one."""
    if leader := question.leader:
        own = leader.state_at(row).answers.get(leader.annotator)
        given = np.array([leader.classes.given(own) if own else -1])
        if own and not leader.classes.holds(given, question.condition or 0).all():
            return False
    return True


def _is_confined(state: ProjectState) -> bool:
    return state.keeps_to_share and not goal_of(state).draws_personally and not _is_one_of_a_pair(state)


def _is_one_of_a_pair(state: ProjectState) -> bool:
    """Both copies draw in the same order, and after a merge the earlier round is the only one that counts."""
    return bool(state.split and len(state.split.people) == 2) and goal_of(state).screens_twice(state)


def within_share(state: ProjectState, status: GoalStatus, plan: Plan | None) -> GoalStatus:
    """A forecast for the whole pool would mislead someone who is asked about a part of it."""
    share = OwnShare.of(state) if _is_confined(state) else None
    if status.reached or share is None:
        return status
    opening = "Your share is done." if share.is_done else "You are answering your share."
    step = "merge everyone's answers, and let one person go beyond their share"
    if not audit_waits(state):
        text = f"{opening} {status.text}"
    elif plan and plan.new_round:
        text = f"The random audit can start, but not within a share: {step}."
    else:
        text = f"{opening} The statement needs a random audit of all shares: for that, {step}."
    text = f"{status.withdrawn} {text}" if status.withdrawn else text
    return replace(status, text=text, labels_left=None, progress=None)


@dataclass(frozen=True, eq=False)
class OwnShare:
    """The annotator's, for one question."""

    state: ProjectState
    split: Split
    portion: Portion

    @classmethod
    def of(cls, state: ProjectState) -> "OwnShare | None":
        portion = state.portion_of(state.annotator)
        return cls(state, state.split, portion) if state.split and portion else None

    @cached_property
    def turn(self) -> Turn:
        """For the strategy. Its steps leave out the overlap, whose beat might fall on every check."""
        turn, own = self.state.turn(), self._asked
        available = turn.available & self.portion.alone if self.state.keeps_to_share else turn.available
        return Turn(available, len(own) - own.count(Reason.OVERLAP), turn.cursor)

    @property
    def is_done(self) -> bool:
        return not self.turn.available.any() and self._overlap_row(False) is None

    def choice(self, goal: Goal | None, plan: Plan | None) -> Choice | None:
        """None leaves it to the strategy."""
        choice = self._goal_choice(goal, plan) if goal else None
        if goal and goal.screens_twice(self.state):  # it asks for the second answers itself
            is_second = choice is not None and choice.reason is Reason.OVERLAP
            if self.state.keeps_to_share and not is_second and goal.has_read_enough(self.state):
                return None
            if choice:
                return choice
        row = self._overlap_row(choice is not None)
        return choice if row is None else Choice(row, Reason.OVERLAP)

    def _goal_choice(self, goal: Goal, plan: Plan | None) -> Choice | None:
        state, rows = self.state, self.portion.rows
        if not state.keeps_to_share or _is_one_of_a_pair(state):
            return goal.choose(state, plan)
        plan = plan and replace(plan, ranked=plan.ranked[rows[plan.ranked]])
        choice = goal.choose(state, plan)
        if choice is None or choice.reason is Reason.SAMPLE:
            return choice
        if choice.reason is Reason.CHECK:
            open_, random = self.turn.available, np.random.default_rng([state.seed, self.turn.step])
            return at_random(open_, random) if open_.any() else None
        if choice.reason is not Reason.AUDIT and rows[choice.row]:
            return choice
        if plan and len(waiting := plan.ranked[state.available()[plan.ranked]]):
            return favourite(state, waiting, Reason.LIKELY if goal.has_own_ranker else Reason.DOUBTED)
        return None

    def _overlap_row(self, goal_has_a_choice: bool) -> int | None:
        """The overlap item to ask about now, if one is due or nothing else is left.

        They come evenly among the other questions, and as every second one while a colleague is ahead.
        """
        order, asked, rate = self.portion.overlap, self._asked, self.split.overlap_rate
        first: OverlapItem | None = None
        awaited: int | None = None
        leader = self.state.leader
        for each in owed(self.state, self.portion, self.state.annotator):
            if leader and not (leader.state_at(each.row).ruling or follows_own_answer(self.state, each.row)):
                continue
            first = first or each
            if each.is_awaited:
                awaited = each.row
                break
        rate = min(rate, _MOST_BESIDE_A_GOAL) if goal_has_a_choice else rate
        is_due = math.floor((len(asked) + 1) * rate + 0.5) > math.floor(len(asked) * rate + 0.5)
        is_due |= awaited is not None and asked[-1:] != [Reason.OVERLAP]
        if not is_due and (goal_has_a_choice or self.turn.available.any()):
            return None
        if awaited is not None:
            return awaited
        untouched = np.flatnonzero(self.state.available()[order])[:1].tolist()
        firsts = [(at, int(order[at])) for at in untouched] + ([(first.place, first.row)] if first else [])
        return min(firsts)[1] if firsts else None

    @cached_property
    def _asked(self) -> list[str | None]:
        annotator = self.state.annotator
        return [event.reason for event in self.state.log.queries if event.annotator == annotator]
