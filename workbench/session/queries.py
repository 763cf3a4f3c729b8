"""Which item to ask about next, and what its answer records of how it came to be asked."""

from collections.abc import Callable, Container
from dataclasses import dataclass, replace

import numpy as np

from workbench.core.reasons import DRAWN, PICKED, Reason
from workbench.goals.base import Goal, Plan, favourite
from workbench.goals.registry import goal_of
from workbench.learning.choice import Choice, at_random
from workbench.project.state import ProjectState
from workbench.project.trainer import PoolModel
from workbench.session.own_share import OwnShare, audit_waits
from workbench.storage.records import Event, Kind

_STORED_PASSED_OVER = 30
_REPEAT_GAP = 10  # labels since the first answer, so that it is not simply remembered


@dataclass(frozen=True)
class OpenQuery:
    row: int
    choice: Choice | None = None  # None when the person picked the item
    is_repeat: bool = False
    strategy: str | None = None  # the one that chose it, which may since have been switched
    is_second_look: bool = False  # a goal asks about an item that has a label

    @property
    def reason(self) -> Reason:
        return self.choice.reason if self.choice else Reason.MANUAL

    @property
    def is_blind(self) -> bool:
        """Its answer measures something, so the model's guess must not sway it."""
        return self.is_repeat or self.reason is Reason.CHECK or self.hides_label

    @property
    def hides_label(self) -> bool:
        """It was drawn, or is doubted or shared. Any label that the item has must stay out of sight."""
        return self.is_second_look or self.reason in DRAWN | PICKED | {Reason.OVERLAP}

    @property
    def why_no_hints(self) -> str:
        """Empty if what reveals the model's guess may be shown. A repeat passes for a check here too."""
        if not self.is_blind:
            return ""
        kinds = {Reason.OVERLAP: "one that a colleague labels too", **dict.fromkeys(DRAWN, "a random draw")}
        kind = kinds.get(self.reason, "a second look" if self.hides_label else "a random check")
        return f"There are no hints for this item. It is {kind}, which counts only if you answer it unaided."


def expected_row(
    state: ProjectState, model: PoolModel | None, plan: Plan | None, query: OpenQuery
) -> int | None:
    """The row that will probably be asked about after `query`."""
    share, twins = OwnShare.of(state), state.pool.twins
    turn = share.turn if share else state.turn()
    if plan and (made := plan.due_round(state)) and not audit_waits(state):
        return next((int(row) for row in made.order[:2] if row != query.row), None)
    if query.reason in DRAWN and (draws := goal_of(state).draws_under_way(state)):
        return next((int(row) for row in draws.upcoming(2) if row != query.row), None)
    turn.available[twins == twins[query.row]] = False
    if plan and (choice := favourite(state, plan.ranked[turn.available[plan.ranked]], query.reason, ahead=1)):
        return choice.row
    if query.choice is not None and not query.is_repeat:
        turn = replace(turn, step=turn.step + 1, cursor=query.choice.cursor)
    return choice.row if model and (choice := model.choose(turn)) else None


def choose_query(
    state: ProjectState,
    model: Callable[[], PoolModel | None],
    goal: Goal | None,
    plan: Plan | None,
    remembered: Container[int],
) -> OpenQuery | None:
    """The goal's, or else the strategy's, or else a random check, so that nobody waits for a model.

    Items whose fingerprints are `remembered` are not repeated.
    """
    if share := OwnShare.of(state):
        turn, choice = share.turn, share.choice(goal, plan)
    else:
        turn, choice = state.turn(), goal.choose(state, plan) if goal else None
    if choice is None and not turn.available.any():
        return None
    random = np.random.default_rng([state.seed, turn.step, len(state.log.events)])
    if repeat := _due_repeat(state, random, remembered):
        return repeat
    if choice is not None:
        chooser = None if choice.reason is Reason.OVERLAP else state.goal.name
        has_label = bool(state.state_at(choice.row).deciding)
        return OpenQuery(choice.row, replace(choice, cursor=turn.cursor), False, chooser, has_label)
    # A model that has run out of prepared items has no choice to offer.
    if (fitted := model()) and (choice := fitted.choose(turn)):
        return OpenQuery(choice.row, choice, strategy=fitted.request.settings.strategy)
    choice = at_random(turn.available, random, turn.cursor)
    return OpenQuery(choice.row, choice, strategy=state.settings.strategy)


def query_behind(state: ProjectState, event: Event) -> OpenQuery | None:
    """The query that `event` answered, to ask again after an undo."""
    row = None if event.item is None else state.items[event.item].position
    if row is None:
        return None
    if event.kind is Kind.REPEAT:
        return _repeat_of(row)
    if event.cursor is None or event.reason is None:
        return OpenQuery(row)
    choice = Choice(
        row, Reason(event.reason), event.sampling_probability, event.cursor, variance=event.variance
    )
    if event.score_share is None:
        choice = replace(choice, passed_over=event.passed_over)
    else:
        choice = replace(
            choice, score_share=event.score_share, runner_up_shares=event.passed_over, standout=event.standout
        )
    has_label = event.strategy == state.goal.name and bool(state.state_at(row).deciding)
    has_label |= choice.reason is Reason.ALONG and is_asked_blind(state, row)
    return OpenQuery(row, choice, False, event.strategy, has_label)


def is_asked_blind(state: ProjectState, row: int) -> bool:
    """Of an item that another question chose."""
    return goal_of(state).has_statement or bool(state.state_at(row).deciding)


def with_provenance(state: ProjectState, query: OpenQuery, event: Event) -> Event:
    """`event` with how its item came to be asked."""
    choice = query.choice
    if query.is_repeat:
        return replace(event, kind=Kind.REPEAT)
    # A query is answered once; another answer to its item is a correction.
    if choice is None or (state.annotator in state.state_at(query.row).answers and not query.hides_label):
        return replace(event, reason=Reason.MANUAL)
    losers = choice.passed_over if choice.score_share is None else choice.runner_up_shares
    return replace(
        event,
        strategy=query.strategy,
        reason=choice.reason,
        sampling_probability=float(choice.sampling_probability),
        cursor=int(choice.cursor),
        score_share=None if choice.score_share is None else float(choice.score_share),
        passed_over=tuple(float(f"{value:.4g}") for value in losers[-_STORED_PASSED_OVER:]),
        standout=tuple(float(f"{value:.4g}") for value in choice.standout),
        variance=None if choice.variance is None else float(choice.variance),
    )


def _due_repeat(
    state: ProjectState, random: np.random.Generator, remembered: Container[int]
) -> OpenQuery | None:
    log = state.log
    if not state.repeat_every or log.labels_since_repeat < state.repeat_every:
        return None
    rows = [
        row
        for number, item_state in list(log.labeled.items())[:-_REPEAT_GAP]
        if (answer := item_state.answers.get(state.annotator))
        and answer.reason != Reason.IMPORTED
        and not item_state.repeats
        and (row := state.items[number].position) is not None
        and int(state.pool.fingerprints[row]) not in remembered
    ]
    return _repeat_of(int(random.choice(rows))) if rows else None


def _repeat_of(row: int) -> OpenQuery:
    """It passes for a random check, the only other query whose guess is withheld."""
    return OpenQuery(row, Choice(row, Reason.CHECK), is_repeat=True)
