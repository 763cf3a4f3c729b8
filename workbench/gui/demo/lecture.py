"""The Lecture tab: a demo in large type, with the slider, the strategy's steps and the three plots."""

from dataclasses import replace
from html import escape

from PySide6.QtCore import Qt
from PySide6.QtGui import QFontMetrics, QHideEvent, QKeySequence, QResizeEvent, QShortcut, QShowEvent
from PySide6.QtWidgets import QFrame, QLabel, QWidget

from workbench.gui.common.layout import column, empty, framed, row
from workbench.gui.common.messages import explain
from workbench.gui.common.widgets import ANY_SIZE, ANY_WIDTH, RIGHT, Line, delayed, having
from workbench.gui.common.workers import Worker
from workbench.gui.demo.heat_maps import HeatMaps
from workbench.gui.demo.player import Player
from workbench.gui.demo.race import Race, SliderWorth
from workbench.gui.item.answer_panel import AnswerPanel
from workbench.gui.item.item_view import ItemView
from workbench.gui.plots.curves import AccuracyPlot, VariancePlot
from workbench.gui.plots.panel import PlotPanel, small_font
from workbench.gui.plots.sampling import SamplingPlot
from workbench.gui.session.controller import Controller
from workbench.simulation.demo import LectureStep, choosing_steps, learning_steps
from workbench.simulation.plane import Plane
from workbench.storage.records import Event


class Steps(QFrame):
    """What the strategy made of the last answer, and how it chose the next item."""

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        having(self, "card", accessibleName="The strategy's steps", sizePolicy=ANY_WIDTH)
        self._controller, self._worker = controller, Worker(self, "steps")
        self.steps: list[LectureStep] = []
        self._row = row(spacing=12, margin=(8, 2, 8, 2))
        self.setLayout(self._row)
        controller.asked.connect(self._work_out)

    def _work_out(self) -> None:
        model, query = self._controller.modeling.model, self._controller.query
        names = self._controller.state.classes.names
        if model is None or not self._controller.modeling.is_current:
            return  # another model than the one that chose would give other numbers

        def work(_: object) -> list[LectureStep]:
            return learning_steps(model, names) + (choosing_steps(model, query, names) if query else [])

        self._worker.submit(work, self._show, explain)

    def _show(self, steps: list[LectureStep]) -> None:
        self.steps = steps
        empty(self._row)
        for name, sentence in steps:
            words = QLabel(f"<b>{name}.</b> {escape(sentence)}", textFormat=Qt.TextFormat.RichText)
            having(words, wordWrap=True, sizePolicy=ANY_SIZE, alignment=Qt.AlignmentFlag.AlignTop)
            self._row.addWidget(words, len(name) + len(sentence) + 12)


_TYPE = """
QWidget, QPlainTextEdit[role="reading"] {{ font-size: {0}pt; }}
QLabel[role="small"], QLabel[role="figure"], PlotPanel QLabel[role="small"] {{ font-size: {1}pt; }}
HeatMap QLabel[role="figure"] {{ font-size: {0}pt; font-weight: bold; }}
"""


class LectureTab(QWidget):
    def __init__(self, controller: Controller, player: Player, race: Race, plane: Plane | None) -> None:
        """With a `plane`, the strategies' maps take the place of the item."""
        super().__init__()
        self._controller, self._player, self._race, self.points = controller, player, race, 0
        self.accuracy, self.sampling, self.variance = AccuracyPlot(), SamplingPlot(), VariancePlot()
        self.steps, self.goal = Steps(controller), Line(role="heading")
        self.answer, self.worth = AnswerPanel(controller.state.classes), SliderWorth(controller, player)
        unused = self.answer.skip, self.answer.unusable, self.answer.guidance, self.answer.runner_up
        for part in (*unused, *self.answer.presets):
            part.hide()
        for key in self.answer.findChildren(QShortcut):
            if key.key() == QKeySequence("Escape"):  # here it stops the presenting
                key.setKey(QKeySequence())
        self.heat_maps = HeatMaps(self, controller, plane) if plane else None
        self._plots: list[PlotPanel] = [self.accuracy, self.sampling, self.variance]
        plots = row(*((plot, 1) for plot in self._plots), spacing=5)
        if plane and (maps := self.heat_maps):
            self._plots += maps.maps.values()
            stage = row(*((each, 1) for each in maps.maps.values()), spacing=5)
            inputs = "All also see {0}², {1}² and {0}·{1}".format(*plane.names) * plane.has_squares
            marks = [row(maps.shading, (maps.legend, 3), (Line(inputs, "small", alignment=RIGHT), 1))]
        else:
            self.item = ItemView(compact=True)
            stage, marks = row(having(framed(column(self.item, margin=6)), sizePolicy=ANY_SIZE)), []
        for plot in self._plots:
            plot.setSizePolicy(ANY_SIZE)
            plot.set_low(True)
        self._answering = framed(column(self.answer, self.answer.save, spacing=2, margin=6))
        top = row((stage, 1), column(self._answering, (self.worth, 1), spacing=5), spacing=5)
        self.setLayout(column(self.goal, (top, 61), *marks, self.steps, (plots, 39), spacing=4))
        self._timer = delayed(self, 30, self._draw)
        modeling = controller.modeling
        for signal in (controller.asked, modeling.assessed, controller.tracker.changed, race.moved):
            signal.connect(self._timer.soon)
        controller.asked.connect(self._show_item)
        self.answer.answered.connect(self._take_answer)
        self.answer.touched.connect(player.take_over)

    def showEvent(self, event: QShowEvent) -> None:
        self._player.use(self.answer)
        self._show_item()
        self._timer.soon()

    def hideEvent(self, event: QHideEvent) -> None:
        self._player.use(None)

    def resizeEvent(self, event: QResizeEvent) -> None:
        window = self.window()
        points = max(min(round(window.height() / 60), window.width() // 100), 11)
        self._answering.setFixedWidth(max(self.width() // 4, 24 * points))
        if points != self.points:
            self.points = points
            self.setStyleSheet(_TYPE.format(points, points - 1))
            for plot in self._plots:
                plot.set_type_size(points - 1)
        lines = 3 if self.width() > 100 * points else 4
        self.steps.setFixedHeight(lines * (QFontMetrics(small_font(points)).lineSpacing() + 1) + 8)

    def _take_answer(self, event: Event) -> None:
        """The maps show a person the model's guess."""
        is_swayed = self.heat_maps is not None and not self._player.is_answering
        self._controller.project.answer(replace(event, prediction_visible=is_swayed))

    def _show_item(self) -> None:
        query = self._controller.query
        self.answer.set_answerable(query is not None)
        if self.heat_maps is None and query is not None and self.isVisible():
            self.item.show_item(self._controller.state.pool, query.row)

    def _draw(self) -> None:
        controller, tracker = self._controller, self._controller.tracker
        if controller.is_suspended or not self.isVisible():
            return
        for plot in (self.accuracy, self.sampling, self.variance):
            plot.follow(controller)
        if self.heat_maps and self._race.runs:
            self.heat_maps.show_runs(self._race.runs, self._player.is_hard)
        self.worth.keep_pace()
        self.goal.setVisible(tracker.goal.has_statement)
        if tracker.is_current and tracker.report is not None:
            self.goal.setText(tracker.report.status.text)
