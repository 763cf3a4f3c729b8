"""An open project as the window drives it: the item on screen, and what an answer sets off."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import TypeVar, cast

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from workbench.core.errors import WorkbenchError
from workbench.core.progress import Progress
from workbench.core.reasons import Reason
from workbench.core.results import DataChanges
from workbench.data.features.pipeline import Features
from workbench.gui.common.task import run_task
from workbench.gui.common.widgets import delayed
from workbench.gui.session.controller import Controller
from workbench.session import planning
from workbench.session.grouping import GroupReply, answer_group
from workbench.session.passes import Pass, begin_together, last_stage, next_pass, stage_of, unfinished_pass
from workbench.session.queries import expected_row
from workbench.session.session import Session
from workbench.storage.records import Event, Kind

_PATIENCE_MS = 700  # for a first model; after that a random check is asked instead
_QUICK_POOL = 100_000  # items; a larger pool's first model never comes in that time
_NEW_GOAL_PATIENCE_MS = 2000
_DEMO_PATIENCE_MS = 5000
_QUICK_ACTION = 200  # items; a larger one runs behind a progress bar
T = TypeVar("T")


class ProjectController(QObject):
    """It has a `Controller` for each question.

    One of them is `asking` about the item on screen. The plots, tabs and commands are about the `chosen` one,
    which only the person changes, so that they stay calm while a pass steps through the questions.
    """

    added = Signal(object)  # a question's `Controller`, before its first signal
    asked = Signal()  # another item or question is on screen
    expecting = Signal(int)  # the row that will probably come next
    changed = Signal()  # any question's log, goal or settings
    chose = Signal()  # the questions, the `chosen` one or those `in_passes` may be others
    refused = Signal(str)  # nothing was saved

    def __init__(self, session: Session, is_demo: bool = False) -> None:
        """A demo has only the question of that `session`."""
        super().__init__()
        self.session, self.is_demo = session, is_demo
        self.first = self.chosen = self.asking = Controller(self, session)
        self.controllers, self._known = [self.first], {session: self.first}
        self.is_alone = self.is_later_stage = False  # which questions are `in_passes`
        self._is_stage_tentative = False  # it was taken up from the log, and has not asked anything yet
        self.current: Pass | None = None
        self.left: list[Controller] = []  # the questions that are still to be answered in it
        self.is_finished = self.is_suspended = self.waits_for_model = False
        self.items_are_slow = False  # then the expected item, which is loaded ahead, is preferred
        self._lacks_query = False  # none was left, but a later plan may bring one
        self._shown_at = time.monotonic()
        self._patience = delayed(self, 0, self._ask)
        self._lookahead = delayed(self, 30, self._look_ahead)
        self._follow(self.first)

    @property
    def row(self) -> int | None:
        """Of the item on screen."""
        return self.current.query.row if self.current else None

    @property
    def conceals_item(self) -> bool:
        return any(each.concealed is not None for each in self.left)

    @property
    def in_passes(self) -> list[Controller]:
        return [self.chosen] if self.is_alone else self.stage(self.is_later_stage) or [self.first]

    def stage(self, is_later: bool) -> list[Controller]:
        return [each for each in self.controllers if stage_of(each.state) == is_later]

    def of(self, session: Session) -> Controller:
        return self._known[session]

    def choose(self, controller: Controller) -> None:
        if self.is_alone:
            self.work_on(controller)
        else:
            self.chosen = controller
            self.chose.emit()

    def choose_next(self) -> None:
        self.choose(self.controllers[(self.controllers.index(self.chosen) + 1) % len(self.controllers)])

    def work_on(self, alone: Controller | None = None, later_stage: bool = False) -> None:
        """From now on, ask one question `alone`, or else all of one stage."""
        before, self._is_stage_tentative = self.in_passes, False
        self.is_alone, self.is_later_stage, self.chosen = alone is not None, later_stage, alone or self.chosen
        if self.chosen not in self.in_passes:
            self.chosen = self.in_passes[0]
        self.chose.emit()
        if self.in_passes == before:
            return
        if not (later_stage and self._resume([each.session for each in self.in_passes])):
            self.ask_afresh()

    def start(self, features: Features | None = None) -> None:
        """Also takes the session back after `suspend`."""
        sessions = [self.session] if self.is_demo else self.session.questions
        is_opening, self.is_suspended = not self.is_suspended, False
        were_asked = sessions if is_opening else list(self._known)
        for session in (each for each in sessions if each not in self._known):
            self._known[session] = Controller(self, session, self.first.modeling)
            self._follow(self._known[session])
            self.added.emit(self._known[session])
        self.controllers = [self._known[session] for session in sessions]
        if self.chosen not in self.controllers:
            self.chosen, self.is_alone = self.first, False
        if is_opening and last_stage(sessions):
            self.is_later_stage = self._is_stage_tentative = True
            self.chosen = self.stage(True)[0]
        self.is_later_stage &= bool(self.stage(True))
        for each in self.controllers:
            each.state = each.session
        self._show(None)
        for each in self.controllers:
            each.start(features)
        self._patience.start(_PATIENCE_MS if len(self.session.pool) <= _QUICK_POOL else 0)
        self.chose.emit()
        self.changed.emit()
        self._resume([each.session for each in self.in_passes if each.session in were_asked])

    def suspend(self) -> None:
        """Let go of the session: the window reads a frozen state until `start`."""
        frozen = {each.question.number: each for each in self.session.frozen().all_questions}
        self.is_suspended = True
        self._patience.stop()
        self._lookahead.stop()
        for each in self.controllers:
            each.state = frozen[each.session.question.number]
        for each in self.controllers:
            each.modeling.stop()
            each.tracker.stop()

    def answer(self, event: Event, group: GroupReply | None = None) -> bool:
        """Commit an answer to the question on screen, then ask the next. False if it could not be saved."""
        asking, current, query = self.asking, self.current, self.asking.query
        if query is None or current is None:
            return False
        pressed_at = time.monotonic()
        event = replace(event, seconds=round(pressed_at - self._shown_at, 3))
        own = group.exceptions.get(query.row, event) if group else event
        covers_rest = own.kind is not Kind.LABEL and len(self.left) > 1
        asking.modeling.item_comes_first = not self.waits_for_model
        saved = self.attempt(
            lambda: (
                current.pass_over(event, group)
                if covers_rest
                else answer_group(asking.session, query, event, group)
            ),
            asking,
        )
        asking.modeling.item_comes_first = False
        if not saved:
            return False
        if self.waits_for_model:
            self.current = asking.query = None
            self._patience.start(_DEMO_PATIENCE_MS)
        elif not self._go_on():
            if not self.items_are_slow:
                if not asking.tracker.goal.has_own_ranker:  # a search need not wait for the strategy's model
                    asking.modeling.wait_briefly(time.monotonic() - pressed_at)
                if not query.hides_label:  # the next draw is fixed already
                    asking.tracker.wait_briefly(pressed_at)
            trackers = {each.session: each.tracker for each in self.in_passes if not each.tracker.has_failed}
            open_ = [s for s, each in trackers.items() if each.goal.has_statement and not each.was_reached]
            if begin_together(open_):
                self.ask_afresh()
            else:
                self._ask()
        return True

    def undo(self) -> None:
        """The question whose answer is taken back comes on screen again, with its item."""
        if (size := self.session.size_of(self.session.next_undo())) > _QUICK_ACTION:
            self.act(size, "Undoing", self.session.undo)
            return
        if not self.attempt(self.session.undo, afresh=True):
            return
        reopened = [(each.session, query) for each in self.controllers if (query := each.reopened())]
        if not reopened:
            self._ask_if_settled()
            return
        leader, query = min(reopened, key=lambda each: each[1].reason is Reason.ALONG)
        among = [*(each.session for each in self.in_passes), *(session for session, _ in reopened)]
        is_same = self.current is not None and self.row == query.row
        self._show(
            replace(self.current, among=among) if is_same and self.current else Pass(leader, query, among)
        )

    def redo(self) -> None:
        self.act(self.session.size_of(self.session.next_redo()), "Redoing", self.session.redo)

    def restore_skipped(self) -> None:
        def restore() -> None:
            with self.session.one_action():
                for each in self.in_passes:
                    each.session.restore_skipped()

        self.edit(restore)

    def act(
        self, size: int, title: str, action: Callable[[], object], actor: Controller | None = None
    ) -> bool:
        """A change to so many items."""
        if size <= _QUICK_ACTION:
            return self.edit(action, actor)
        try:
            self.run_change(title, lambda _: action())
        except WorkbenchError as error:
            self.refused.emit(str(error))
            return False
        return True

    def edit(self, change: Callable[[], object], actor: Controller | None = None) -> bool:
        """Any quick change to the session. The item on screen stays, unless the change answers it."""
        classes, share = [each.session.classes.index_of for each in self.left], self._share()
        saved = self.attempt(change, actor)
        if saved and self._share() != share:
            for each in self.controllers:
                each.tracker.start()
            self.ask_afresh()
        elif not self.is_suspended and any(
            each.query and each.query.hides_label and each.session.classes.index_of != before
            for each, before in zip(self.left, classes, strict=False)
        ):
            self._ask()  # its round has ended with the old classes
        else:
            self._ask_if_settled()
        return saved

    def run_change(self, title: str, operation: Callable[[Progress], T]) -> T:
        """Hand the session over to `operation`, behind a progress bar."""

        def work(progress: Progress) -> T:
            outcome = operation(progress)
            for each in self.session.questions:
                planning.warm_up(each)
            return outcome

        with self.paused():
            return run_task(cast(QWidget, self.parent()), title, work)

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Nothing is asked or fitted while another part changes the session."""
        session = self.session
        pool, features = session.linked_pool, self.first.modeling.features
        session.changes = DataChanges()
        self.suspend()
        try:
            yield
        finally:
            self.start(features if features and features.complete and session.linked_pool is pool else None)

    def attempt(
        self, change: Callable[[], object], actor: Controller | None = None, afresh: bool = False
    ) -> bool:
        """Besides the `actor`, only the questions that it has changed do any work."""
        try:
            change()
        except WorkbenchError as error:
            self.refused.emit(str(error))
            if self.session.linked_pool is None:  # another program changed the data under us
                self.suspend()
            return False
        if not self.is_demo and self.session.questions != [each.session for each in self.controllers]:
            self.suspend()  # another program has added or removed one
            self.start()
        for each in self.controllers:
            if each is actor or each.is_behind:
                each.catch_up(afresh)
        self.changed.emit()
        return True

    def ask_afresh(self) -> None:
        self._show(None)
        self._patience.start(_NEW_GOAL_PATIENCE_MS)
        self._ask_if_waiting()

    def _follow(self, controller: Controller) -> None:
        controller.modeling.state_changed.connect(self._ask_if_waiting)
        controller.tracker.planned_anew.connect(self._ask_if_waiting)
        controller.modeling.fitted.connect(self._lookahead.start)
        controller.tracker.planned_anew.connect(self._lookahead.start)

    def _share(self) -> object:
        """What decides which items are asked about, and with which others."""
        session = self.session
        return session.group_rule, session.split and (
            session.split,
            session.annotator,
            session.keeps_to_share,
        )

    def _ask_if_settled(self) -> None:
        if self.is_suspended:
            return
        settled = [each for each in self.left if each.is_settled]
        for each in self.controllers:
            is_open = each.query and each not in settled
            each.session.open_queries = {each.query.row: each.query} if each.query and is_open else {}
        has_moved = self.current is not None and self.current.questions() != [e.session for e in self.left]
        if (settled or has_moved or self.is_finished) and not self._go_on():
            self._ask()

    def _resume(self, questions: list[Session]) -> bool:
        if found := unfinished_pass(questions):
            self._show(found)
        return found is not None

    def _go_on(self) -> bool:
        """To the next question about the item on screen, if it has one."""
        left = self.current.questions() if self.current else []
        if left:
            self._show(self.current, left)
        return bool(left)

    def _ask(self) -> None:
        self._patience.stop()
        rounds = {each: each.session.rounds for each in self.in_passes}
        questions, error = [each.session for each in rounds], None
        model, is_reached = (lambda s: self.of(s).modeling.model), (lambda s: self.of(s).tracker.was_reached)
        try:
            found = next_pass(questions, model, is_reached)
        except Exception as failure:
            error = failure
        for each in rounds:
            each.tracker.note_outcome("query", error)
        if error is not None:
            if self.session.linked_pool is None:  # another program changed the data under us
                self.suspend()
                self._show(None)
                return
            found = next_pass(questions, model, follows_goals=False)
        for each, before in rounds.items():
            if each.session.rounds is not before:
                each.tracker.update()
        if found and (query := found.query).choice and self.of(found.leader).model_is_far_behind:
            # The variance under it would mislead in the plot.
            found.leader.open_queries[query.row] = replace(query, choice=replace(query.choice, variance=None))
        self._show(found, finished=found is None and not any(each.tracker.is_planning for each in rounds))
        self._lacks_query = self.current is None
        if self.is_finished and self._is_stage_tentative:  # any work that is left is in the first stage
            self.work_on()

    def _show(self, found: Pass | None, left: Sequence[Session] = (), finished: bool = False) -> None:
        self._patience.stop()
        self.left = [self.of(each) for each in left or (found.questions() if found else ())]
        self.current, self.is_finished, self._lacks_query = found if self.left else None, finished, False
        self._is_stage_tentative &= self.current is None
        self.asking, self._shown_at = (self.left or self.in_passes)[0], time.monotonic()
        before = [each.query for each in self.controllers]
        for each in self.controllers:
            each.take_query(
                each.session.open_queries[found.query.row] if found and each in self.left else None
            )
        if self.row is not None and (leader := self.asking.session.leader) and not self.of(leader).just_said:
            leader.sightings.add_labels([self.row])  # that a follow-up is asked gives the earlier answer away
        self.asked.emit()
        for each, query in zip(self.controllers, before, strict=True):
            if each is self.asking or each.query is not query:
                each.announce_query()
        self._lookahead.start()

    def _ask_if_waiting(self) -> None:
        """A new model or plan never takes the place of an item on screen."""
        if self.current or self.is_suspended or any(each.tracker.is_planning for each in self.in_passes):
            return
        have_models = all(each.modeling.is_current for each in self.in_passes)
        if self._lacks_query or (self._patience.isActive() and have_models):
            self._ask()

    def _look_ahead(self) -> None:
        if self.current is None or not self.items_are_slow:
            return
        leader = self.of(session := self.current.leader)
        if not leader.tracker.has_failed:
            row = expected_row(session, leader.modeling.model, session.plan, self.current.query)
            if row is not None:
                self.expecting.emit(row)
