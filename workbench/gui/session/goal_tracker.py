"""Keeps the goal's plan and its status up to date, in the background."""

import time
from dataclasses import dataclass, replace

from PySide6.QtCore import QObject, Signal

from workbench.analysis.progress import PersonProgress
from workbench.core.errors import WorkbenchError
from workbench.core.results import GoalStatus, Share
from workbench.goals.registry import goal_of
from workbench.goals.results import shares
from workbench.gui.common.messages import explain
from workbench.gui.common.widgets import delayed
from workbench.gui.common.workers import Job, Worker
from workbench.gui.goal_views import DEFAULT_GOAL
from workbench.gui.session.modeling import Modeling
from workbench.log.evidence import Basis
from workbench.project.state import ProjectState
from workbench.project.trainer import PoolModel
from workbench.session import planning
from workbench.session.own_share import own_progress
from workbench.session.session import Session

_WORTH_WAITING = 0.025  # seconds since the key press, which leaves time to draw the item
_QUICK_FREEZE = 0.003  # seconds; a slower one waits until the next item is drawn
_AFTER_DRAWING_MS = 40


class _NoModelError(Exception):
    """The plan has to wait for the model."""


@dataclass(frozen=True, eq=False)
class GoalReport:
    """How the goal stood in `state`."""

    state: ProjectState
    status: GoalStatus
    shares: dict[str, Share] | None
    progress: PersonProgress | None  # of someone who keeps to a share of the work

    @property
    def has_imports(self) -> bool:
        """That nobody has vouched for, or answered since."""
        return bool((self.state.tally().labels.bases == Basis.IMPORTED).any())


class GoalTracker(QObject):
    planned_anew = Signal()  # an attempt at a plan has ended, however it did
    changed = Signal()  # `goal` or `report`

    def __init__(self, owner: QObject, session: Session, modeling: Modeling) -> None:
        super().__init__(owner)
        self._session, self._modeling = session, modeling
        self.goal = DEFAULT_GOAL
        self.report: GoalReport | None = None  # it may be behind; a statement counts only if `is_reached`
        self._failed: set[str] = set()  # of "plan", "status" and "query"
        self._plan_worker, self._status_worker = Worker(self, "plan"), Worker(self, "status")
        self._soon = delayed(self, 0, self._submit)
        self._frozen: tuple[object, ProjectState] | None = None
        self._report_at: object = None
        self._planned_features: object = None
        self._latest: planning.Planned | None = None  # only the plan's thread touches it
        self._is_running = self._wants_plan = self._lacks_model = False
        self._plans_asked = self._plans_ended = 0
        self._freeze_seconds, self._plan_seconds = 0.0, 1.0
        modeling.fitted.connect(self._model_arrived)

    @property
    def is_current(self) -> bool:
        """Whether `report` is of the project as it is."""
        return self._is_running and self._report_at == self._moment()

    @property
    def is_reached(self) -> bool:
        return self.was_reached and self.is_current

    @property
    def was_reached(self) -> bool:
        """When it was last worked out. That may steer the queries, but is never to be told."""
        return self.report is not None and self.report.status.reached

    @property
    def is_planning(self) -> bool:
        modeling = self._modeling
        awaits_model = modeling.is_extracting or (
            modeling.features is not None and not modeling.is_current and not modeling.broken
        )
        return self.goal.has_statement and (
            self._wants_plan or self._plans_ended < self._plans_asked or awaits_model
        )

    @property
    def has_failed(self) -> bool:
        return bool(self._failed)

    def start(self) -> None:
        """Also after a change of goal, classes or data: nothing worked out before it is shown again."""
        self.stop()
        self._is_running, self.report, self._failed = True, None, set()
        try:
            stored = goal_of(self._session)
            self.goal = replace(stored, **stored.options(self._session.classes))  # with today's class names
        except WorkbenchError:  # the status fails in the same way, and says so
            self.goal = DEFAULT_GOAL
        self.update()

    def stop(self) -> None:
        self._is_running = self._wants_plan = False
        self._frozen = self._report_at = None
        self._plans_ended = self._plans_asked
        self._soon.stop()
        self._plan_worker.cancel()
        self._status_worker.cancel()
        self.changed.emit()

    def update(self) -> None:
        """After any change to the session."""
        if self._is_running:
            is_usable = self._session.plan is not None
            self._request(self.goal.has_own_ranker or not is_usable or self._modeling.model is None)
            self.changed.emit()

    def wait_briefly(self, pressed_at: float) -> None:
        """For a plan that is about to be ready, so that the next item reflects the last answer."""
        left = _WORTH_WAITING - (time.monotonic() - pressed_at)
        if self._plan_seconds < left:
            self._plan_worker.finish(left)

    def note_outcome(self, step: str, error: Exception | None) -> None:
        """How a step has gone. A failure stands until the same step succeeds."""
        if error is None:
            self._failed.discard(step)
            return
        self._failed.add(step)
        words = f"The goal could not be followed. Your labels are saved, and you can go on. {explain(error)}"
        self._modeling.failed.emit("goal", words)

    def _moment(self) -> object:
        session = self._session
        return session.revision, len(session.rounds), session.goal, session.linked_pool, session.batch

    def _model_arrived(self) -> None:
        has_new_features = self._modeling.features is not self._planned_features
        is_wanted = self._lacks_model or has_new_features or not self.goal.has_own_ranker
        if self._is_running and self.goal.has_statement and is_wanted:
            self._request(True)

    def _request(self, with_plan: bool) -> None:
        self._wants_plan |= with_plan and self.goal.has_statement
        if self.goal.has_statement and self._freeze_seconds < _QUICK_FREEZE:
            self._submit()
        elif not self._soon.isActive():
            self._soon.start(max(_AFTER_DRAWING_MS, round(4000 * self._freeze_seconds)))

    def _freeze(self) -> tuple[object, ProjectState]:
        session, moment = self._session, self._moment()
        frozen = self._frozen
        if frozen is None or frozen[0] != moment or frozen[1].settings != session.settings:
            if self.goal.has_statement:
                # It is a step from the last tally here, but would start from nothing in each frozen copy.
                session.tally(self.goal.sought(session.classes))
            began = time.thread_time()
            frozen = self._frozen = moment, session.frozen()
            self._freeze_seconds = time.thread_time() - began
        return frozen

    def _submit(self) -> None:
        self._soon.stop()
        if self._session.linked_pool is None:
            return
        moment, state = self._freeze()
        if self._wants_plan:
            self._submit_plan(state)
        planned, counts = self._session.planned, self.goal.draws_personally

        def work(_: Job) -> tuple[object, GoalReport]:
            status = planning.status(state, planned)
            return moment, GoalReport(
                state,
                status,
                shares(state, goal_of(state).quantity(state)) if counts else None,
                own_progress(state),
            )

        self._status_worker.submit(work, self._take_report, self._status_failed)

    def _submit_plan(self, state: ProjectState) -> None:
        self._wants_plan, self._plans_asked = False, self._plans_asked + 1
        model, number = self._modeling.model, self._plans_asked

        def latest_model() -> PoolModel:
            if model is None:
                raise _NoModelError
            return model

        def work(job: Job) -> tuple[planning.Planned, float]:
            began = time.perf_counter()
            planned = self._latest = planning.plan(state, latest_model, self._latest, job.progress)
            return planned, time.perf_counter() - began

        def take(timed: tuple[planning.Planned, float]) -> None:
            self._session.planned, self._plan_seconds = timed
            self._plans_ended, self._lacks_model = number, False
            self.note_outcome("plan", None)
            self._planned_features = model and model.features
            self._request(False)  # for the forecast
            self.planned_anew.emit()

        def fail(error: Exception) -> None:
            self._plans_ended, self._lacks_model = number, isinstance(error, _NoModelError)
            if not self._lacks_model:
                self.note_outcome("plan", error)
            self.planned_anew.emit()

        self._plan_worker.submit(work, take, fail)

    def _take_report(self, outcome: tuple[object, GoalReport]) -> None:
        self._report_at, self.report = outcome
        self.note_outcome("status", None)
        if self.is_current:
            self._session.note_statement(self.report.status)
            if self._frozen and self._frozen[1].statement != self._session.statement:
                self._frozen = None
        self.changed.emit()

    def _status_failed(self, error: Exception) -> None:
        self.report = None
        self.note_outcome("status", error)
        self.changed.emit()
