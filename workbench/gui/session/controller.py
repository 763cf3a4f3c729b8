"""One question of an open project, as the window's tabs see it: its query, model and goal."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, Protocol, TypeVar, cast

import numpy as np
from PySide6.QtCore import QObject, Signal

from workbench.core.arrays import Bools
from workbench.core.errors import WorkbenchError
from workbench.core.progress import Progress
from workbench.core.settings import Settings
from workbench.data.features.pipeline import Features
from workbench.goals.base import Goal
from workbench.gui.session.goal_tracker import GoalTracker
from workbench.gui.session.modeling import Modeling
from workbench.log.classes import ClassList
from workbench.log.label_log import Status
from workbench.project.state import ProjectState
from workbench.session.queries import OpenQuery
from workbench.session.session import Session
from workbench.storage.records import Event, Kind

T = TypeVar("T")


class WholeProject(Protocol):
    """What a question and its tabs need of the `ProjectController`."""

    is_demo: bool
    is_suspended: bool
    is_finished: bool
    waits_for_model: bool
    controllers: list["Controller"]

    @property
    def changed(self) -> Any: ...
    @property
    def row(self) -> int | None: ...
    @property
    def in_passes(self) -> list["Controller"]: ...
    def of(self, session: Session) -> "Controller": ...
    def answer(self, event: Event) -> bool: ...
    def undo(self) -> None: ...
    def ask_afresh(self) -> None: ...
    def attempt(self, change: Callable[[], object], actor: "Controller") -> bool: ...
    def edit(self, change: Callable[[], object], actor: "Controller") -> bool: ...
    def act(self, size: int, title: str, action: Callable[[], object], actor: "Controller") -> bool: ...
    def run_change(self, title: str, operation: Callable[[Progress], T]) -> T: ...


class Controller(QObject):
    """Tabs read `state`, give workers `state.frozen()`, and change the project only through this."""

    asked = Signal()  # `query` is new
    changed = Signal()  # the log
    classes_changed = Signal()
    settings_changed = Signal()
    data_changed = Signal()
    hiding_changed = Signal()  # `hidden_rows` may be quite different, and not by just an answer

    def __init__(self, project: WholeProject, session: Session, source: Modeling | None = None) -> None:
        """`source` has the features, unless this is the first question."""
        super().__init__(cast(QObject, project))
        self.project, self.session, self.is_demo = project, session, project.is_demo
        self.state: ProjectState = session
        self.query: OpenQuery | None = None  # about the item on screen, now or later in its pass
        self.sightings, self.modeling = session.sightings, Modeling(self, source)
        self.sightings.follow_answers = True
        self.tracker = GoalTracker(self, session, self.modeling)
        self._replies: list[Event] = []  # those that the item on screen had when it was asked about
        self._repeated: Event | None = None  # the answer that the repeat on screen is compared with
        self.hides_all_drawable = True  # or else only the rows that the goal will ask about soon
        self._hidden: tuple[object, Bools, bool] = (None, np.zeros(0, bool), False)
        self._rounds_begun = len(session.rounds)
        self._course: object = None  # while it stays the same, the log has only grown

    @property
    def is_suspended(self) -> bool:
        return self.project.is_suspended

    @property
    def is_finished(self) -> bool:
        return self.project.is_finished

    @property
    def concealed(self) -> int | None:
        """The row whose guess, labels and notes no tab may show, as the goal is asking about it blind."""
        query = self.query
        if query is None or query.is_repeat:
            return None
        return query.row if query.hides_label or self._replies else None

    @property
    def just_said(self) -> Event | None:
        """This person's answer about the item on screen, if it was their last to this question."""
        state, row = self.state, self.project.row
        for last in state.log.queries[-1:]:
            if row is not None and (last.item, last.annotator) == (state.number_at(row), state.annotator):
                return last
        return None

    def hidden_rows(self) -> Bools:
        """The rows whose guesses, labels and notes stay out of sight, so that they can be answered blind."""
        hidden, leader = self._hiding()[0], self.session.leader
        # A follow-up's answer gives the earlier one away.
        return hidden | self.project.of(leader).hidden_rows() if leader else hidden

    @property
    def is_hiding_for_goal(self) -> bool:
        """Whether more is hidden than the item on screen."""
        leader = self.session.leader
        return self._hiding()[1] or (leader is not None and self.project.of(leader).is_hiding_for_goal)

    def other_answers(self, row: int) -> dict[str, str]:
        """The item's labels under the other questions, apart from those that stay out of sight."""
        found = {}
        for each in (each for each in self.project.controllers if each is not self):
            state, scope = each.state, each.state.scope()
            label = state.state_at(row).soft_label
            if label and (scope is None or scope[row]) and not each.hidden_rows()[row]:
                each.sightings.add_labels([row])
                found[state.question.name] = state.classes.title(label.class_index)
        return found

    def show_drawable(self) -> None:
        """Until the goal is changed or the project closed."""
        self.hides_all_drawable = False
        if leader := self.session.leader:
            self.project.of(leader).show_drawable()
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
                hidden |= ~state.pool.unlike(np.array(state.works.of(query.row)))
            self._hidden = moment, hidden, is_for_goal
        return self._hidden[1:]

    def apply(self, rows: Sequence[int], event: Event) -> bool:
        """The same answer or note for items that the person picked."""
        return self.project.act(len(rows), "Saving", lambda: self.session.reply(rows, event), self)

    def answer_again(self, row: int, event: Event) -> bool:
        """For an item that the person has chosen to look at anew, with no guess or label in sight."""
        return self.edit(lambda: self.session.answer(OpenQuery(row, is_second_look=True), event))

    def set_repeats(self, every: int) -> None:
        self.edit(lambda: self.session.set_repeats(every))

    def set_settings(self, settings: Settings) -> bool:
        return self.edit(lambda: self.session.set_settings(settings))

    def set_goal(self, goal: Goal) -> bool:
        """The item on screen makes way for the new goal's first query."""
        before = self.session.goal
        saved = self.project.attempt(lambda: self.session.set_goal(goal), self)
        if saved and self.session.goal != before:
            self.hides_all_drawable = True
            self.hiding_changed.emit()
            if self in self.project.in_passes:
                self.project.ask_afresh()
        return saved

    def rule(self, row: int, label: Event) -> bool:
        return self.edit(lambda: self.session.rule(row, label))

    def set_classes(self, classes: ClassList) -> bool:
        return self.edit(lambda: self.session.set_classes(classes))

    def edit(self, change: Callable[[], object]) -> bool:
        return self.project.edit(change, self)

    def run_change(self, title: str, operation: Callable[..., T], *arguments: object) -> T:
        """Hand the session over to `operation(session, *arguments, progress)`, behind a progress bar."""
        return self.project.run_change(title, partial(operation, self.session, *arguments))

    # For the project's controller

    def start(self, features: Features | None) -> None:
        session = self.session
        self._classes, self._settings, self._goal = session.classes, session.settings, session.goal
        self._seen_at = self._moment()
        before, self._course = self._course, (session.log, session.works, session.batch, session.question)
        request = session.fit_request()
        self.modeling.start(session.pool, request, session.classes, features, before == self._course)
        self.tracker.start()
        for signal in (self.data_changed, self.classes_changed, self.settings_changed, self.changed):
            signal.emit()

    @property
    def is_behind(self) -> bool:
        return self._seen_at != self._moment()

    def catch_up(self, afresh: bool) -> None:
        """After a change to the session. `afresh` drops the model."""
        session = self.session
        new_classes = session.classes.records != self._classes.records
        new_settings, new_goal = session.settings != self._settings, session.goal != self._goal
        afresh |= new_settings or session.classes.index_of != self._classes.index_of
        afresh |= session.classes.parent_of != self._classes.parent_of
        self._settings, self._goal, self._seen_at = session.settings, session.goal, self._moment()
        if new_classes:
            self._classes = session.classes
        self.modeling.train(session.fit_request(), self._classes, afresh)
        if new_classes or new_goal:
            self.tracker.start()
        else:
            self.tracker.update()
        if new_classes:
            self.classes_changed.emit()
        if new_settings or new_goal:
            self.settings_changed.emit()
        self.changed.emit()

    def take_query(self, query: OpenQuery | None) -> None:
        self.query, self.session.open_queries = query, {query.row: query} if query else {}
        self._repeated = self._own_answer(query) if query else None
        self._replies = self._replies_to(query) if query else []

    def announce_query(self) -> None:
        if self._rounds_begun != len(self.session.rounds):
            self._rounds_begun = len(self.session.rounds)
            self.hiding_changed.emit()
        self.asked.emit()

    @property
    def is_settled(self) -> bool:
        """Whether `query` has been answered in another way, such as in Review."""
        if (query := self.query) is None:
            return False
        if query.is_repeat:
            return bool(self.session.state_at(query.row).repeats) or self._own_answer(query) != self._repeated
        return self._replies_to(query) not in ([], self._replies)

    def reopened(self) -> OpenQuery | None:
        """The query that an undo has brought back, if it can be asked again."""
        for query in [each for each in self.session.open_queries.values() if each is not self.query][:1]:
            is_the_goals = query.hides_label or query.strategy == self.session.goal.name
            if query.is_repeat or is_the_goals or not self._replies_to(query):
                return query
            del self.session.open_queries[query.row]
        return None

    @property
    def model_is_far_behind(self) -> bool:
        model = self.modeling.model
        return (
            model is not None and len(self.session.training_set()) > 1.2 * len(model.request.training_set) + 1
        )

    def _moment(self) -> object:
        session = self.session
        shared = session.settings, session.annotator, session.split, session.beyond_share
        aids = session.keywords, session.keywords_against, session.descriptions
        return session.revision, session.goal, session.group_rule, shared, aids

    def _own_answer(self, query: OpenQuery) -> Event | None:
        return self.session.state_at(query.row).answers.get(self.session.annotator)

    def _replies_to(self, query: OpenQuery) -> list[Event]:
        """Empty for an open item. A goal also asks about items that have a label, or were skipped."""
        session, log = self.session, self.session.log
        if session.state_at(query.row).status is Status.OPEN:
            return []
        events = session.history_at(query.row)
        return [event for event in events if event.kind is not Kind.NOTE and event.action not in log.undone]
