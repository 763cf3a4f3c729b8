"""The simulated expert at the controls, and the check of a goal's statement."""

from collections.abc import Iterator

import numpy as np
from PySide6.QtCore import QObject, Signal

from workbench.goals.results import verdict
from workbench.gui.common.messages import explain
from workbench.gui.common.widgets import delayed
from workbench.gui.common.workers import Job, Worker
from workbench.gui.item.answer_panel import AnswerPanel
from workbench.gui.label.tab import LabelTab
from workbench.gui.session.controller import Controller
from workbench.simulation.experts import Expert

_FRAME_SECONDS = 0.03
_SLIDE_SHARE = 0.35  # of the time that one label takes


class Player(QObject):
    toggled = Signal()
    noise_changed = Signal()
    hardness_changed = Signal()

    def __init__(self, controller: Controller, tab: LabelTab, expert: Expert) -> None:
        super().__init__(tab)
        self._controller, self._tab, self._noiseless = controller, tab, expert
        self.soft_expert, self.is_playing, self.labels_per_second = expert, False, 1.0
        self.is_hard, self._ways = False, set[bool]()  # whether it was hard, at any of its answers
        self._panel = tab.answer
        self._moves: Iterator[float] | None = None
        self._timer = delayed(self, 0, self._move)
        tab.answer.touched.connect(self.take_over)
        tab.undo.pressed.connect(self.pause)
        controller.asked.connect(self._start_over)
        controller.tracker.changed.connect(self._stop_at_statement)
        self._stopped_for: object = None  # the goal whose statement it has stopped at

    @property
    def expert(self) -> Expert:
        soft = self.soft_expert
        return Expert.certain(soft.class_count, soft.classes) if self.is_hard else soft

    @property
    def has_kept_its_way(self) -> bool:
        return self._ways <= {self.is_hard}

    @property
    def is_answering(self) -> bool:
        return self._moves is not None

    def use(self, panel: AnswerPanel | None) -> None:
        """Work this panel from now on; with None, that of the Label tab."""
        self._panel.reset()
        self._panel = panel or self._tab.answer
        if self.is_answering:
            self._moves = self._answer()

    def play(self) -> None:
        self.is_playing = True
        self.step()
        self.toggled.emit()

    def step(self) -> None:
        if self._moves is None:
            self._moves = self._answer()
            self._timer.start(0)

    def pause(self) -> None:
        self._timer.stop()
        self._moves, self.is_playing = None, False
        self.toggled.emit()

    def take_over(self) -> None:
        """A person's answer starts from a blank panel, not from the expert's half-made one."""
        if self._moves is not None:
            self.pause()
            self._panel.reset()

    def set_noise(self, sigma: float) -> None:
        self.soft_expert = self._noiseless.with_additive_noise(sigma, self._controller.state.seed)
        self.noise_changed.emit()

    def set_hard(self, is_hard: bool) -> None:
        self.is_hard = is_hard
        self.use(self._panel)  # an answer under way starts again
        self.hardness_changed.emit()

    def _start_over(self) -> None:
        """Whatever put another item on screen, the answer under way was not meant for it."""
        self._timer.stop()
        self._moves = None
        if self.is_playing:
            self.step()

    def _stop_at_statement(self) -> None:
        """Only once, so that Play goes on from there."""
        tracker = self._controller.tracker
        if tracker.is_reached and self._stopped_for != tracker.goal:
            self._stopped_for = tracker.goal
            self.pause()
        elif tracker.is_current and not tracker.is_reached:
            self._stopped_for = None

    def _move(self) -> None:
        moves = self._moves
        wait = None if moves is None else next(moves, None)
        if wait is not None:
            self._timer.start(round(1000 * wait))
        elif self._moves is moves and self._controller.query is None and not self._controller.is_finished:
            self._moves = None  # saved; the next item starts the next answer
        elif self._moves is moves:
            self.pause()

    def _answer(self) -> Iterator[float]:
        """Works the real controls, and yields the seconds to wait between moves."""
        controller, panel = self._controller, self._panel
        while not controller.is_finished and (controller.query is None or self._must_wait()):
            yield _FRAME_SECONDS
        if controller.query is None:
            return
        index, probability = self.expert.answer(controller.query.row)
        seconds, start, end = 1 / self.labels_per_second, panel.slider.minimum(), round(100 * probability)
        yield 0.3 * seconds
        panel.picker.pick(index)
        yield 0.1 * seconds
        frames = max(round(_SLIDE_SHARE * seconds / _FRAME_SECONDS), 1)
        for frame in range(1, frames + 1):
            panel.slider.put(round(start + (end - start) * frame / frames))
            yield _SLIDE_SHARE * seconds / frames
        yield 0.25 * seconds
        # Unlike a person, it waits for the model, so that strategies race and not their speeds.
        controller.project.waits_for_model = True
        self._ways.add(self.is_hard)
        panel.submit()
        controller.project.waits_for_model = False

    def _must_wait(self) -> bool:
        item, tracker = self._tab.item, self._controller.tracker
        awaits_status = tracker.goal.has_statement and not (tracker.is_current or tracker.has_failed)
        return awaits_status or (not item.is_shown and item.problem.isHidden())


class StatementCheck(QObject):
    """Holds a goal's statement against what the simulated expert would answer for every item."""

    ruled = Signal(str)  # empty while there is no statement

    def __init__(self, controller: Controller, player: Player) -> None:
        super().__init__(controller)
        self._controller, self._player, self._worker = controller, player, Worker(self, "statement check")
        controller.tracker.changed.connect(self._judge)

    def _judge(self) -> None:
        tracker, modeling = self._controller.tracker, self._controller.modeling
        report, features = tracker.report, modeling.features
        if report is None or features is None or not tracker.is_reached or not tracker.goal.has_statement:
            self._worker.cancel()
            self.ruled.emit("")
            return
        truth, final_model = np.full(len(report.state.pool), -1), modeling.final_model()
        expert, sureness = self._player.expert, np.ones(len(truth))
        truth[features.rows] = expert.classes[features.rows]
        sureness[features.rows] = expert.probabilities[features.rows]

        def work(job: Job) -> str:
            return verdict(report.state, truth, sureness, final_model(job.progress)).text

        self._worker.submit(work, self.ruled.emit, lambda error: self.ruled.emit(explain(error)))
