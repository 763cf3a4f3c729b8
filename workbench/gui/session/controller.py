"""An open project as the window drives it: the query on screen, and what an answer sets off."""

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar, cast

import numpy as np
from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from workbench.core.arrays import Bools
from workbench.core.errors import WorkbenchError
from workbench.core.progress import Progress
from workbench.core.results import About, DataChanges
from workbench.core.settings import Settings
from workbench.data.features.pipeline import Features
from workbench.goals.base import Goal
from workbench.gui.common.task import run_task
from workbench.gui.common.widgets import delayed
from workbench.gui.session.goal_tracker import GoalTracker
from workbench.gui.session.modeling import Modeling
from workbench.log.classes import ClassList
from workbench.log.label_log import Status
from workbench.project.state import ProjectState
from workbench.session import planning, team
from workbench.session.queries import OpenQuery, expected_row
from workbench.session.session import Session
from workbench.storage.records import Event, Kind

_PATIENCE_MS = 700  # for a first model; after that a random check is asked instead
_QUICK_POOL = 100_000  # items; a larger pool's first model never comes in that time
_NEW_GOAL_PATIENCE_MS = 2000
_DEMO_PATIENCE_MS = 5000
_QUICK_ACTION = 200  # items; a larger one runs behind a progress bar
T = TypeVar("T")


class Controller(QObject):
    """Tabs read `state`, give workers `state.frozen()`, and change the project only through this."""

    asked = Signal()  # `query` is new
    expecting = Signal(int)  # the row that will probably come next
    changed = Signal()  # the log
    classes_changed = Signal()
    settings_changed = Signal()
    data_changed = Signal()
    hiding_changed = Signal()  # `hidden_rows` may be quite different, and not by just an answer
    refused = Signal(str)  # nothing was saved

    def __init__(self, session: Session, is_demo: bool = False) -> None:
        super().__init__()
        self.session, self.is_demo, self.modeling = session, is_demo, Modeling(self)
        self.state: ProjectState = session
        self.query: OpenQuery | None = None
        self.sightings = session.sightings
        self.sightings.follow_answers = True
        self.tracker = GoalTracker(self, session, self.modeling)
        self._replies: list[Event] = []  # those that the item on screen had when it was asked about
        self._repeated: Event | None = None  # the answer that the repeat on screen is compared with
        self.is_finished = False
        self.items_are_slow = False  # then the expected item, which is loaded ahead, is preferred
        self.is_suspended = self.waits_for_model = False
        self._shown_at = time.monotonic()
        self._patience = delayed(self, 0, self._ask)
        self._lookahead = delayed(self, 30, self._look_ahead)
        self.modeling.state_changed.connect(self._ask_if_waiting)
        self.tracker.planned_anew.connect(self._ask_if_waiting)
        self.modeling.fitted.connect(self._lookahead.start)
        self.tracker.planned_anew.connect(self._lookahead.start)
        self._lacks_query = False  # none was left, but a later plan may bring one
        self.hides_all_drawable = True  # or else only the rows that the goal will ask about soon
        self._hidden: tuple[object, Bools, bool] = (None, np.zeros(0, bool), False)
        self._rounds_begun = len(session.rounds)

    @property
    def concealed(self) -> int | None:
        """The row whose guess, labels and notes no tab may show, as the goal is asking about it blind."""
        query = self.query
        if query is None or query.is_repeat:
            return None
        return query.row if query.hides_label or self._replies else None

    def hidden_rows(self) -> Bools:
        """The rows whose guesses, labels and notes stay out of sight, so that they can be answered blind."""
        return self._hiding()[0]

    @property
    def is_hiding_for_goal(self) -> bool:
        """Whether more is hidden than the item on screen."""
        return self._hiding()[1]

    def show_drawable(self) -> None:
        """Until the goal is changed or the project closed."""
        self.hides_all_drawable = False
        self.hiding_changed.emit()

    def _hiding(self) -> tuple[Bools, bool]:
        state, session, query = self.state, self.session, self.query
        if self.is_suspended or state.linked_pool is None:  # another thread may have the session
            return np.ones(len(state.linked_pool or self._hidden[1]), bool), False
        asked = query and (query.row, query.is_repeat, self.concealed)
        upcoming = None if self.hides_all_drawable else [session.plan]
        moment = state.revision, len(state.rounds), state.goal, state.pool, state.annotator, asked, upcoming
        if self._hidden[0] != moment:
            hidden = np.zeros(len(state.pool), bool)
            with suppress(WorkbenchError):  # the tracker tells of a goal that cannot be followed
                hidden = session.concealed_rows(only_upcoming=not self.hides_all_drawable)
            is_for_goal = bool(hidden.any())
            if (
                query
                and not query.is_repeat
                and (self.tracker.goal.has_statement or self.concealed is not None)
            ):
                hidden |= ~state.pool.unlike(np.array([query.row]))
            self._hidden = moment, hidden, is_for_goal
        return self._hidden[1:]

    def start(self, features: Features | None = None) -> None:
        """Also takes the session back after `suspend`."""
        session = self.session
        self.state, self.is_suspended = session, False
        self._classes, self._settings = session.classes, session.settings
        self._show(None)
        self.modeling.start(session.pool, session.fit_request(), session.classes, features)
        self.tracker.start()
        self._patience.start(_PATIENCE_MS if len(session.pool) <= _QUICK_POOL else 0)
        for signal in (self.data_changed, self.classes_changed, self.settings_changed, self.changed):
            signal.emit()

    def suspend(self) -> None:
        """Let go of the session: the window reads a frozen state until `start`."""
        self.state, self.is_suspended = self.session.frozen(), True
        self._patience.stop()
        self._lookahead.stop()
        self.modeling.stop()
        self.tracker.stop()

    def answer(self, event: Event) -> bool:
        """Commit an answer to the query on screen, then ask the next. False if it could not be saved."""
        query = self.query
        if query is None:
            return False
        pressed_at = time.monotonic()
        seconds = round(pressed_at - self._shown_at, 3)
        event = replace(event, seconds=seconds)
        self.modeling.item_comes_first = not self.waits_for_model
        saved = self._attempt(lambda: self.session.answer(query, event))
        self.modeling.item_comes_first = False
        if not saved:
            return False
        if self.waits_for_model:
            self.query = None
            self._patience.start(_DEMO_PATIENCE_MS)
            return True
        if not self.items_are_slow:
            if not self.tracker.plans_by_itself:
                self.modeling.wait_briefly(time.monotonic() - pressed_at)
            if not query.hides_label:  # the next draw is fixed already
                self.tracker.wait_briefly(pressed_at)
        self._ask()
        return True

    def apply(self, rows: Sequence[int], event: Event) -> bool:
        """The same answer or note for items that the person picked."""
        return self._act(len(rows), "Saving", lambda session: session.reply(rows, event))

    def answer_again(self, row: int, event: Event) -> bool:
        """For an item that the person has chosen to look at anew, with no guess or label in sight."""
        return self.edit(lambda: self.session.answer(OpenQuery(row, is_second_look=True), event))

    def confirm_page(self, rows: Sequence[int], label: Event, others: Mapping[int, Event]) -> bool:
        return self.edit(lambda: self.session.confirm_page(rows, label, others))

    def undo(self) -> None:
        """The item whose answer is taken back comes on screen again."""
        if (size := self.state.size_of(self.state.next_undo())) > _QUICK_ACTION:
            self._act(size, "Undoing", Session.undo)
            return
        before = dict(self.session.open_queries)
        if not self._attempt(self.session.undo, afresh=True):
            return
        reopened = [each for row, each in self.session.open_queries.items() if each is not before.get(row)]
        if reopened and self._can_be_asked_again(reopened[0]):
            self._show(reopened[0])
        else:
            self.session.open_queries = before
            self._ask_if_settled()

    def redo(self) -> None:
        self._act(self.state.size_of(self.state.next_redo()), "Redoing", Session.redo)

    def set_repeats(self, every: int) -> None:
        self.edit(lambda: self.session.set_repeats(every))

    def restore_skipped(self) -> None:
        self.edit(self.session.restore_skipped)

    def set_settings(self, settings: Settings) -> bool:
        return self.edit(lambda: self.session.set_settings(settings))

    def set_about(self, about: About) -> bool:
        return self.edit(lambda: self.session.set_about(about))

    def set_goal(self, goal: Goal) -> bool:
        """The item on screen makes way for the new goal's first query."""
        before = self.session.goal
        saved = self._attempt(lambda: self.session.set_goal(goal))
        if saved and self.session.goal != before:
            self.hides_all_drawable = True
            self.hiding_changed.emit()
            self._ask_afresh()
        return saved

    def rule(self, row: int, label: Event) -> bool:
        return self.edit(lambda: self.session.rule(row, label))

    def withdraw_ruling(self, row: int) -> bool:
        return self.edit(lambda: self.session.withdraw_ruling(row))

    def keep_to_share(self, keep: bool) -> bool:
        return self.edit(lambda: team.keep_to_share(self.session, keep))

    def set_classes(self, classes: ClassList) -> bool:
        return self.edit(lambda: self.session.set_classes(classes))

    def edit(self, change: Callable[[], object]) -> bool:
        """Any quick change to the session. The item on screen stays, unless the change answers it."""
        classes, share = self._classes.index_of, self._share()
        saved = self._attempt(change)
        if saved and self._share() != share:
            self.tracker.start()
            self._ask_afresh()
        elif self.query and self.query.hides_label and self._classes.index_of != classes:
            self._ask()  # its round has ended with the old classes
        else:
            self._ask_if_settled()
        return saved

    def run_change(self, title: str, operation: Callable[..., T], *arguments: object) -> T:
        """Hand the session over to `operation(session, *arguments, progress)`, behind a progress bar."""
        session = self.session
        pool, features = session.linked_pool, self.modeling.features
        session.changes = DataChanges()
        self.suspend()

        def work(progress: Progress) -> T:
            outcome = operation(session, *arguments, progress)
            planning.warm_up(session)
            return outcome

        try:
            return run_task(cast(QWidget, self.parent()), title, work)
        finally:
            self.start(features if features and features.complete and session.linked_pool is pool else None)

    def _act(self, size: int, title: str, action: Callable[[Session], object]) -> bool:
        if size <= _QUICK_ACTION:
            return self.edit(lambda: action(self.session))
        try:
            self.run_change(title, lambda session, _: action(session))
        except WorkbenchError as error:
            self.refused.emit(str(error))
            return False
        return True

    def _share(self) -> object:
        """What decides whose items are asked about."""
        session = self.session
        return session.split and (session.split, session.annotator, session.keeps_to_share)

    def _ask_afresh(self) -> None:
        self._show(None)
        self._patience.start(_NEW_GOAL_PATIENCE_MS)
        self._ask_if_waiting()

    def _ask_if_settled(self) -> None:
        query = self.query
        if self.is_suspended or query is None:
            is_settled = self.is_finished and not self.is_suspended
        elif query.is_repeat:
            repeats = self.session.state_at(query.row).repeats
            is_settled = bool(repeats) or self._own_answer(query) != self._repeated
        else:
            is_settled = self._replies_to(query) not in ([], self._replies)
        if is_settled:
            self._ask()

    def _own_answer(self, query: OpenQuery) -> Event | None:
        return self.session.state_at(query.row).answers.get(self.session.annotator)

    def _replies_to(self, query: OpenQuery) -> list[Event]:
        """Empty for an open item. A goal also asks about items that have a label, or were skipped."""
        session, log = self.session, self.session.log
        if session.state_at(query.row).status is Status.OPEN:
            return []
        events = log.history(session.number_at(query.row) or -1)
        return [event for event in events if event.kind is not Kind.NOTE and event.batch not in log.undone]

    def _can_be_asked_again(self, query: OpenQuery) -> bool:
        is_the_goals = query.hides_label or query.strategy == self.session.goal.name
        return query.is_repeat or is_the_goals or not self._replies_to(query)

    def _attempt(self, change: Callable[[], object], afresh: bool = False) -> bool:
        session, goal = self.session, self.session.goal
        try:
            change()
        except WorkbenchError as error:
            self.refused.emit(str(error))
            if session.linked_pool is None:  # another program changed the data under us
                self.suspend()
            return False
        new_classes = session.classes.records != self._classes.records
        new_settings = session.settings != self._settings
        afresh |= new_settings or session.classes.index_of != self._classes.index_of
        afresh |= session.classes.parent_of != self._classes.parent_of
        self._settings = session.settings
        if new_classes:
            self._classes = session.classes
        self.modeling.train(session.fit_request(), self._classes, afresh)
        if new_classes or session.goal != goal:
            self.tracker.start()
        else:
            self.tracker.update()
        if new_classes:
            self.classes_changed.emit()
        if new_settings or session.goal != goal:
            self.settings_changed.emit()
        self.changed.emit()
        return True

    def _ask(self) -> None:
        self._patience.stop()
        session, model, tracker = self.session, self.modeling.model, self.tracker
        rounds = session.rounds
        try:
            query = session.next_query(lambda: model)
            tracker.note_outcome("query", None)
        except Exception as error:
            tracker.note_outcome("query", error)
            if session.linked_pool is None:  # another program changed the data under us
                self.suspend()
                self._show(None)
                return
            query = session.next_query(lambda: model, follows_goal=False)
        if session.rounds is not rounds:
            tracker.update()
        if (
            query
            and query.choice
            and model
            and len(session.log.labeled) > 1.2 * len(model.request.training_set) + 1
        ):
            # The variance under a model that far behind would mislead in the plot.
            query = replace(query, choice=replace(query.choice, variance=None))
        self._show(query, finished=query is None and not tracker.is_planning)
        self._lacks_query = query is None

    def _show(self, query: OpenQuery | None, finished: bool = False) -> None:
        self._patience.stop()
        self.query, self.is_finished, self._shown_at = query, finished, time.monotonic()
        self._repeated = self._own_answer(query) if query else None
        self._replies, self._lacks_query = self._replies_to(query) if query else [], False
        self.session.open_queries = {query.row: query} if query else {}
        if self._rounds_begun != len(self.session.rounds):
            self._rounds_begun = len(self.session.rounds)
            self.hiding_changed.emit()
        self.asked.emit()
        self._lookahead.start()

    def _ask_if_waiting(self) -> None:
        """A new model or plan never takes the place of an item on screen."""
        if self.query is not None or self.is_suspended or self.tracker.is_planning:
            return
        if self._lacks_query or (self._patience.isActive() and self.modeling.is_current):
            self._ask()

    def _look_ahead(self) -> None:
        if self.query is None or not self.items_are_slow or self.tracker.has_failed:
            return
        row = expected_row(self.session, self.modeling.model, self.session.plan, self.query)
        if row is not None:
            self.expecting.emit(row)
