"""One pass over an item: which item helps the open goals most, and which questions to ask about it.

Each question keeps its own log, model and goal. One of them leads a pass, and the others come along.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from workbench.core.arrays import Ints, looked_up
from workbench.core.reasons import DRAWN, Reason
from workbench.goals.pending import Pending
from workbench.goals.registry import goal_of
from workbench.learning.choice import Choice
from workbench.project.state import ProjectState
from workbench.project.trainer import PoolModel
from workbench.sampling.rounds import Round
from workbench.session.grouping import GroupReply, answer_group
from workbench.session.own_share import audit_waits, follows_own_answer
from workbench.session.queries import OpenQuery, is_asked_blind, query_behind
from workbench.session.session import Session
from workbench.storage.records import Event, Kind

_FEWEST_FOR_SPELLS = 60  # passes
Models = Callable[[Session], PoolModel | None]


@dataclass(frozen=True, eq=False)
class Pass:
    leader: Session  # the question that chose the item
    query: OpenQuery
    among: Sequence[Session]  # the questions that may come along

    def next_question(self, after: Session | None = None) -> tuple[Session, OpenQuery] | None:
        """The first that is still to be answered, or the first `after` another. Its query is then open."""
        for question in self.leader.questions:
            is_behind = after is not None and question.question.number <= after.question.number
            if not is_behind and (query := self._query_of(question)):
                question.open_queries[query.row] = query
                return question, query
        return None

    def questions(self) -> list[Session]:
        """Those still to be answered. An answer may bring follow-ups."""
        found: list[Session] = []
        while step := self.next_question(found[-1] if found else None):
            found.append(step[0])
        return found

    def pass_over(self, event: Event, group: GroupReply | None = None) -> None:
        """Skip the questions that are left, or mark the item unusable for them, as one action."""
        with self.leader.one_action():
            for question in self.questions():
                answer_group(question, question.open_queries[self.query.row], event, group)
                if group:  # its exceptions were to the first question
                    event, group = group.exceptions.get(self.query.row, event), GroupReply()

    def _query_of(self, question: Session) -> OpenQuery | None:
        leader, row = self.leader, self.query.row
        if (scope := question.applies()) is not None and not scope[row]:
            return None
        if question is leader:
            return question.open_queries.get(row)
        if question not in self.among or not follows_own_answer(question, row):
            return None
        if row in question.open_queries:
            return question.open_queries[row]
        if self.query.is_repeat or not _is_due(question, row, self.query.reason):
            return None
        cursor, goal = question.turn().cursor, goal_of(question)
        choice = Choice(row, Reason.ALONG, cursor=cursor)
        draws = None if audit_waits(question) else goal.draws_under_way(question)
        if draws and draws.next_row == row:
            reason = Reason.SAMPLE if goal.draws_personally else Reason.AUDIT
            choice = Choice(row, reason, draws.next_chance, cursor)
        elif self.query.reason is Reason.OVERLAP:
            choice = Choice(row, Reason.OVERLAP, cursor=cursor)
        elif self.query.reason is Reason.CHECK and _are_level(question, leader, row):
            choice = Choice(row, Reason.CHECK, cursor=cursor)
        return OpenQuery(row, choice, is_second_look=is_asked_blind(question, row))


def stage_of(question: ProjectState) -> bool:
    """Whether it belongs to the later stage, as the follow-ups of such a question do too."""
    return question.question.is_later_stage or (question.leader is not None and stage_of(question.leader))


def next_pass(
    questions: Sequence[Session],
    model: Models,
    is_reached: Callable[[Session], bool] = lambda each: goal_of(each).status(each, None).reached,
    follows_goals: bool = True,
) -> Pass | None:
    """Of these `questions`, whose plans should be fresh. Only the leader's model may be asked for.

    Goals that pick items go first, by how much they have left. Then the audits begin together, and so can
    share their draws. Questions without an open goal take turns after those.
    """
    for question in questions:
        question.open_queries.clear()
    rivals = questions if follows_goals and len(questions) > 1 else ()
    open_ = [each for each in rivals if goal_of(each).has_statement and not is_reached(each)]
    picking = sorted((each for each in open_ if not _wants_draws(each)), key=_turns_taken)
    if not picking:
        _begin_rounds(open_)
    drawing = sorted((each for each in open_ if each not in picking), key=_place_in_order)
    others = _in_turn([each for each in questions if each not in open_])
    for leader in (*picking, *drawing, *others):
        if leader in picking and (planned := leader.planned) and leader.plan and len(planned.plan.ranked):
            leader.planned = replace(
                planned, plan=replace(planned.plan, ranked=_wanted_by_all(leader, picking))
            )
        if query := leader.next_query(partial(model, leader), follows_goals):
            return Pass(leader, query, questions)
    return None


def unfinished_pass(questions: Sequence[Session]) -> Pass | None:
    """This person's last pass, if it was broken off with some of these `questions` left."""
    lasts = _last_answers(questions if len(questions) > 1 else ())
    if not lasts:
        return None
    item = max(reversed(lasts), key=lambda last: last[0].time)[0].item
    event, leader = min(
        (last for last in lasts if last[0].item == item), key=lambda last: last[0].reason == Reason.ALONG
    )
    if event.kind is not Kind.LABEL or (query := query_behind(leader, event)) is None:
        return None
    for question in questions:
        question.open_queries.clear()
    return found if (found := Pass(leader, query, questions)).questions() else None


def last_stage(questions: Sequence[Session]) -> bool:
    """Whether the question that this person was last asked belongs to the later stage."""
    lasts = _last_answers(questions)
    return bool(lasts) and stage_of(max(reversed(lasts), key=lambda last: last[0].time)[1])


def _last_answers(questions: Sequence[Session]) -> list[tuple[Event, Session]]:
    return [
        (event, each)
        for each in questions
        if (event := next((e for e in reversed(each.log.queries) if e.annotator == each.annotator), None))
    ]


def begin_together(open_: Sequence[Session]) -> bool:
    """Whether several of these goals are about to begin a round. Only fresh plans can share their draws."""
    return sum(map(_has_new_round, open_)) > 1 and all(map(_wants_draws, open_))


def _has_new_round(question: Session) -> bool:
    return bool((plan := question.plan) and plan.due_round(question))


def _is_due(question: Session, row: int, reason: Reason) -> bool:
    item = question.state_at(row)
    if question.annotator in item.answers and item.answers[question.annotator].cursor is not None:
        return False
    if any(each.kind is Kind.UNUSABLE or each.annotator == question.annotator for each in item.passes):
        return False
    if reason is Reason.OVERLAP:
        return question.annotator not in item.answers
    if goal_of(question).has_statement:  # a label that is no evidence is worth a blind answer
        return bool(Pending.of(question).mask[row])
    return bool(question.available()[row])


def _are_level(question: Session, leader: Session, row: int) -> bool:
    """Whether the leader's random check is as fair a check for this question."""
    if question.leader:
        return False
    differs, twins = question.available() != leader.available(), question.pool.twins
    return bool((twins[differs] == twins[row]).all())


def _wants_draws(question: Session) -> bool:
    if _has_new_round(question):
        return True
    choice = goal_of(question).choose(question, question.plan)
    return choice is not None and choice.reason in DRAWN


def _turns_taken(question: Session) -> float:
    """Of the latest passes, for each answer that its goal has left."""
    led = sum(event.reason != Reason.ALONG for event in question.log.queries[-50:])
    return (led + 1) / ((question.plan and question.plan.labels_left) or 50)


def _in_turn(questions: list[Session]) -> list[Session]:
    """In time each leads for as long as one tuning lasts, so that only one model is tuned in that time."""
    passes = max((len(each.log.queries) for each in questions), default=0)
    if passes < _FEWEST_FOR_SPELLS or len(questions) < 2:
        return sorted(questions, key=_turns_taken)
    from workbench.learning.models.tuning import tuning_count  # SciPy's optimisers are slow to load

    spells = 0
    while passes := tuning_count(passes):
        passes, spells = passes - 1, spells + 1
    first = spells % len(questions)
    return questions[first:] + questions[:first]


def _begin_rounds(questions: Sequence[Session]) -> None:
    """Rounds that start together, with equal chances for the same items, take one order."""
    begun: list[Round] = []
    for question in questions:
        if (plan := question.plan) and (made := plan.due_round(question)):
            like = next((each for each in begun if made.draws_like(each)), None)
            begun.append(question.begin_round(made.in_order_of(like, question) if like else made))


def _place_in_order(question: Session) -> int:
    """Whoever is behind in a shared order goes first, so that no item is taken out of turn."""
    draws = goal_of(question).draws_under_way(question)
    return len(draws.drawn) if draws else 0


def _wanted_by_all(leader: Session, questions: Sequence[Session]) -> Ints:
    """The leader's items, those first that are near the top for other goals too."""
    assert leader.plan is not None
    ranked, merit = leader.plan.ranked, np.zeros(len(leader.plan.ranked))
    for each in questions:
        if each.plan and len(theirs := each.plan.ranked):
            merit += 1 / (10 + looked_up(ranked, theirs, np.arange(len(theirs)), len(each.pool)))
    return ranked[np.argsort(-merit, kind="stable")]
