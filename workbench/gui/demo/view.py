"""A demo on screen, with the buttons that run it and the dials that shape it."""

from dataclasses import replace

from PySide6.QtCore import QEvent, QSignalBlocker, Qt
from PySide6.QtWidgets import QApplication, QCheckBox, QLabel, QSlider, QWidget

from workbench.core.errors import WorkbenchError
from workbench.core.progress import Progress
from workbench.data.features.pipeline import Features
from workbench.gui.common.layout import STRETCH, row
from workbench.gui.common.task import run_task
from workbench.gui.common.widgets import (
    NO_FOCUS,
    RIGHT,
    choices,
    command_button,
    having,
    shortcut,
    text,
    tool_button,
)
from workbench.gui.common.wording import shown_keys, tip
from workbench.gui.demo.lecture import LectureTab
from workbench.gui.demo.player import Player, StatementCheck
from workbench.gui.demo.race import Race
from workbench.gui.item.point_view import two_columns
from workbench.gui.project_view import ProjectView
from workbench.gui.session.controller import Controller
from workbench.gui.session.project_controller import ProjectController
from workbench.gui.status_line import StrategyBox
from workbench.io.imports.answer_key import coded_key
from workbench.simulation.demo import expert_from_key
from workbench.simulation.experts import Expert
from workbench.simulation.plane import Plane

DEMO, PRESENT, RESTART = "Start or leave the demo", "Start or stop presenting", "Start the demo again"
P_MINS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 1.0)


class DemoControls(QWidget):
    def __init__(self, player: Player) -> None:
        super().__init__()
        self._player = player
        self.play = tool_button("Play (Space)", self._toggle, "primary")
        self.step = tool_button("Step (N)", self._step, "compact", "One answer by the simulated expert")
        self.restart = command_button("Start again", RESTART, "compact", "With no labels, and these settings")
        present = shown_keys("Present (F11)")
        self.present = command_button(present, PRESENT, "compact", "The Lecture tab on the whole screen")
        self.leave = command_button("Leave the demo", DEMO, "compact", "Your project has not been touched")
        self.setLayout(row(self.play, self.step, self.restart, self.present, self.leave, spacing=5))
        player.toggled.connect(self._show_state)
        self._show_state()

    def _toggle(self) -> None:
        if self._player.is_playing:
            self._player.pause()
        else:
            self._player.play()

    def _step(self) -> None:
        if self._player.is_playing:
            self._player.pause()
        self._player.step()

    def _show_state(self) -> None:
        self.play.setText("Pause (Space)" if self._player.is_playing else "Play (Space)")
        # Setting a button's text clears its shortcut.
        self.play.setShortcut("Space")
        self.step.setShortcut("N")


class DemoDials(QWidget):
    def __init__(self, controller: Controller, player: Player, race: Race) -> None:
        super().__init__()
        self._controller, self._player = controller, player
        self.strategy = StrategyBox(controller)
        self.p_min = _dial("p_min", 0, len(P_MINS) - 1, "FSAL's least chance of asking about an item")
        self.speed = _dial("Speed", -2, 4, "Labels a second")
        self.noise = _dial(
            "The expert's noise", 0, 8, "The standard deviation of the error in its probabilities"
        )
        self.racing = having(QCheckBox("Race the others"), checked=True, focusPolicy=NO_FOCUS)
        ways = ("Soft labels", False), ("Hard labels", True)
        self.hardness = choices("Soft or hard labels", ways, focusPolicy=NO_FOCUS)
        self.hardness.setToolTip(tip("With hard labels the expert names the same classes, always at 100%."))
        self.hardness.currentIndexChanged.connect(lambda: player.set_hard(self.hardness.currentData()))
        self._words: dict[QSlider, QLabel] = {dial: text() for dial in (self.p_min, self.speed, self.noise)}
        for words in self._words.values():  # or a slider would move under the mouse as its number changes
            words.ensurePolished()
            having(words, alignment=RIGHT, minimumWidth=words.fontMetrics().horizontalAdvance("Speed 0.25×"))
        self.strategy.hide()  # the status line has one, except when presenting
        dials = ((row(words, (dial, 1), spacing=5), 3) for dial, words in self._words.items())
        self.setLayout(row(self.strategy, self.hardness, *dials, STRETCH, self.racing, spacing=16))
        self.p_min.valueChanged.connect(self._set_p_min)
        self.speed.valueChanged.connect(self._adjust)
        self.noise.valueChanged.connect(lambda level: player.set_noise(level / 20))
        self.noise.valueChanged.connect(self._adjust)
        self.racing.toggled.connect(race.set_on)
        controller.settings_changed.connect(self._show_settings)
        self._adjust()

    def copy(self, other: "DemoDials") -> None:
        self.speed.setValue(other.speed.value())
        self.noise.setValue(other.noise.value())
        self.hardness.setCurrentIndex(other.hardness.currentIndex())
        self.racing.setChecked(other.racing.isChecked())

    def _set_p_min(self, place: int) -> None:
        self._controller.set_settings(replace(self._controller.state.settings, p_min=P_MINS[place]))

    def _show_settings(self) -> None:
        settings = self._controller.state.settings
        with QSignalBlocker(self.p_min):
            self.p_min.setValue(min(range(len(P_MINS)), key=lambda at: abs(P_MINS[at] - settings.p_min)))
        self._words[self.p_min].setText(f"p_min {settings.p_min:.2f}")
        for part in (self.p_min, self._words[self.p_min]):
            part.setEnabled(settings.strategy == "fsal")

    def _adjust(self) -> None:
        speed, sigma = 2.0 ** self.speed.value(), self.noise.value() / 20
        self._player.labels_per_second = speed
        self._words[self.speed].setText(f"Speed {speed:g}×")
        self._words[self.noise].setText(f"Noise {sigma:.2f}")


def _dial(name: str, low: int, high: int, hint: str) -> QSlider:
    dial = having(QSlider(Qt.Orientation.Horizontal), minimum=low, maximum=high, pageStep=1, maximumWidth=220)
    return having(dial, accessibleName=name, toolTip=tip(hint), focusPolicy=NO_FOCUS)


_LARGE_CONTROLS = "QPushButton, QLabel, QCheckBox, QComboBox { font-size: 13pt; }"


class DemoView(ProjectView):
    def __init__(
        self, project: ProjectController, features: Features, expert: Expert, plane: Plane | None
    ) -> None:
        super().__init__(project)
        controller = project.first
        self._cast, self.is_presenting = (features, expert, plane), False
        self.player = Player(controller, self.label, expert)
        self.race = Race(controller, self.player, needs_models=plane is not None)
        self.race.moved.connect(self._show_race)
        self.lecture = LectureTab(controller, self.player, self.race, plane)
        self.add_tab("Lecture", self.lecture)
        self._hidden_to_present = [
            *(tab for tab in self.tab_buttons.values() if not tab.isHidden()),
            self.status,
        ]
        self.controls = DemoControls(self.player)
        self.dials = DemoDials(controller, self.player, self.race)
        self.header.addWidget(self.controls)
        self.content.insertWidget(1, self.dials)
        self._escape = shortcut(self, "Escape", self.command(PRESENT))
        self._escape.setEnabled(False)
        StatementCheck(controller, self.player).ruled.connect(self._show_verdict)
        project.start(features)
        self.show_tab("Lecture" if plane else "Label")
        self.player.play()

    def show_tab(self, title: str) -> None:
        if title not in ("Label", "Lecture"):
            self.player.pause()
        super().show_tab(title)

    def present(self, wanted: bool) -> None:
        """Leaves only the Lecture tab and its controls, for a projector."""
        self.is_presenting = wanted
        self._escape.setEnabled(wanted)
        for part in self._hidden_to_present:
            part.hide()
        for part in (self.controls, self.dials, self.notices):
            part.setStyleSheet(_LARGE_CONTROLS if wanted else "")
        self.dials.strategy.setVisible(wanted)
        self.controls.present.setText("Stop presenting (Esc)" if wanted else shown_keys("Present (F11)"))
        if not wanted:
            # The controls shrink first: beside the tabs, large ones would widen the window past the screen.
            QApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
            for part in self._hidden_to_present:
                part.show()
        self.show_tab("Lecture")

    def afresh(self) -> "DemoView":
        """The same demo with no labels, paused."""
        view = DemoView(ProjectController(self.controller.session.rehearsal(), True), *self._cast)
        view.player.pause()
        view.dials.copy(self.dials)
        if self.is_presenting:
            view.present(True)
        view.show_tab("Lecture" if self.lecture.isVisible() else "Label")
        return view

    def _show_race(self) -> None:
        for plot in (self.label.dashboard.accuracy, self.lecture.accuracy):
            plot.rivals, plot.own_strategy = self.race.curves, self.race.own
            if plot.isVisible():
                plot.show_points(plot.points)

    def _show_verdict(self, words: str) -> None:
        if words:
            self.notices.post("verdict", words)
        else:
            self.notices.withdraw("verdict")


def demo_view(window: QWidget, real: Controller) -> DemoView:
    """It starts with no labels, on a copy in memory: its answers reach neither the file nor an export."""
    if real.state.classes.takes_several or real.state.leader:
        raise WorkbenchError(
            "The simulated expert gives one class to any item, so a demo cannot show tags or a follow-up. "
            "Choose another question, or try a sample."
        )
    state, final_model = real.state.frozen(), real.modeling.final_model()

    def prepare(progress: Progress) -> tuple[Features, Expert, Plane | None]:
        coded = coded_key(state.pool, state.question)
        if coded is None or (key := coded.classes(state.classes)).max() < 0:
            raise WorkbenchError(
                "A demo needs an answer key. Try a sample, or choose a key when you make a project."
            )
        features = final_model(progress).features
        expert = expert_from_key(state.pool, features, key, len(state.classes), progress)
        plane = (
            Plane.of(two_columns(state.pool), features, key, expert)
            if features.matrix.shape[1] == 2
            else None
        )
        return plane.features if plane else features, expert, plane

    cast = run_task(window, "Preparing the simulated expert", prepare)
    return DemoView(ProjectController(real.session.rehearsal(), is_demo=True), *cast)
