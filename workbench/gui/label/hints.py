"""Hints for the item on screen. Each of them gives the model's guess away, or as good as does."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QEvent, QRect, Signal
from PySide6.QtGui import QColor, QHelpEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QToolTip, QWidget

from workbench.analysis.judging.drivers import Driver, Explanation, explain_guess, guess_for
from workbench.analysis.judging.examples import class_histograms, nearest_labeled
from workbench.analysis.judging.labeled import spares_unverified
from workbench.core.arrays import Floats
from workbench.data.features.downloads import Download
from workbench.data.features.extraction import ModelAbsent
from workbench.gui.common.layout import STRETCH, column, holding
from workbench.gui.common.messages import attempt, explain
from workbench.gui.common.painting import CUT_MIDDLE, widest, write
from workbench.gui.common.pictures import Thumbnails
from workbench.gui.common.task import fetch
from workbench.gui.common.theme import colours
from workbench.gui.common.widgets import having, text, tool_button
from workbench.gui.common.wording import abridged, tip
from workbench.gui.common.workers import Job, Worker
from workbench.gui.item.answer_words import guess_words
from workbench.gui.item.item_view import ItemView
from workbench.gui.item.row_view import ClassSplit
from workbench.gui.label.examples import ExampleGroup, ExampleList, Preview, Previews
from workbench.gui.session.controller import Controller
from workbench.project.state import ProjectState
from workbench.project.trainer import PoolModel

_NEAREST, _NEAREST_IMAGES, _DRIVERS, _SPLIT_CLASSES = 4, 9, 6, 4
_LEAST_EFFECT = 0.005
_ASKED_AGAIN = (
    "There are no hints for this item. It is a second look, which counts only if you answer it unaided."
)
_HOW = {"column": "giving each column other rows' values", "word": "leaving each word out"}


@dataclass(frozen=True)
class _FirstHints:
    probabilities: Floats
    nearest: list[Preview]
    split: ClassSplit


class HintsPanel(QWidget):
    guessed = Signal(object)  # the probabilities that the hints are about

    def __init__(self, controller: Controller, item: ItemView, pictures: Thumbnails) -> None:
        super().__init__()
        self._controller, self._item, self._worker = controller, item, Worker(self, "hints", urgent=False)
        self.message, self.guess = text(role="muted", wrap=True), text(role="heading", wrap=True)
        self.bars, self.remark = DriverBars(), text(role="small", wrap=True)
        self._absent: Download | None = None
        self.get_model = tool_button("Get the text model…", lambda: attempt(self, self._get_model), "compact")
        self.nearest = ExampleList("The nearest labeled items", pictures, captions=True)
        self._split_words = text(role="small", wrap=True)
        self._spared = text(
            "Only items that you answered blind are shown, since your goal may ask about the others.",
            "small",
            wrap=True,
        )
        self._recorded = text(role="small", wrap=True)
        self._found = holding(
            column(
                column(self.guess, self._recorded, spacing=2),
                column(
                    text("What the guess rests on", "heading"),
                    self.bars,
                    self.remark,
                    self.get_model,
                    spacing=4,
                ),
                self._split_words,
                column(text("Nearest labeled items", "heading"), self._spared, self.nearest, spacing=4),
                spacing=12,
            )
        )
        self.setLayout(column(self.message, self._found, STRETCH))
        self._found.hide()

    def put_away(self) -> None:
        self._worker.cancel()
        self._found.hide()
        self._item.fields.split_by_class(None)
        self._item.highlights.mark(pro=(), contra=())

    def work_out(self) -> None:
        controller, query = self._controller, self._controller.query
        self.put_away()
        if query is None or controller.is_suspended:
            self._say("No item is being asked about.")
        elif query.is_blind or controller.concealed is not None:
            self._say(query.why_no_hints or _ASKED_AGAIN)
        else:
            self._say("Working them out…")
            state, model = controller.state.frozen(), controller.modeling.model

            def work(job: Job) -> Explanation:
                probabilities = guess_for(model, query.row)
                assert model is not None
                job.post(
                    self._show_first,
                    query.row,
                    _first_hints(state, model, query.row, probabilities, job),
                )
                return explain_guess(state, model, query.row, job.progress)

            self._worker.submit(work, self._show_drivers, self._show_failure)

    def _say(self, words: str) -> None:
        self.message.setText(words)
        self.message.show()

    def _show_first(self, row: int, found: _FirstHints) -> None:
        self._controller.sightings.add([row])
        self.guessed.emit(found.probabilities)
        guess = guess_words(self._controller.state.classes, found.probabilities, 60)
        self.guess.setText(f"The model's guess: {guess}")
        cost = ", and will not count towards your goal" * self._controller.tracker.goal.has_statement
        self._recorded.setText(f"Your answer will be recorded as given with the guess in sight{cost}.")
        self.bars.show_drivers((), 0)
        self.remark.setText("Working it out…")
        self.get_model.hide()
        self.nearest.show_groups([ExampleGroup(found.nearest)])
        self._item.fields.split_by_class(found.split)
        names = ", ".join(abridged(record.name, 24) for record in found.split.classes.values())
        self._split_words.setText(
            f"The item's histograms now show the labeled items of {names}, in their colours."
        )
        self._split_words.setVisible(bool(found.split.histograms))
        self._spared.setVisible(spares_unverified(self._controller.state))
        self.message.hide()
        self._found.show()

    def _show_drivers(self, found: Explanation) -> None:
        strong = [driver for driver in found.drivers[:_DRIVERS] if abs(driver.effect) >= _LEAST_EFFECT]
        colour = self._controller.state.classes.record(found.class_name).colour
        self.bars.show_drivers(strong, found.confidence, colour)
        kinds = [kind for kind in _HOW if any(driver.kind == kind for driver in strong or found.drivers)]
        if strong:
            words = f"In percentage points, found by {' or '.join(_HOW[kind] for kind in kinds)}."
        else:
            words = f"No single {' or '.join(kinds)} moves the guess by half a point." * bool(kinds)
        self.remark.setText(f"{words} {found.remark}".strip() or "This item has nothing to leave out.")
        marked = [driver for driver in strong if driver.kind == "word"]
        self._item.highlights.mark(
            pro=[driver.name for driver in marked if driver.effect > 0],
            contra=[driver.name for driver in marked if driver.effect < 0],
            colour=colour,
        )

    def _show_failure(self, error: Exception) -> None:
        if isinstance(error, ModelAbsent):
            self._absent = Download(error.extractor.name, error.extractor.version)
            self.remark.setText(f"Finding the words needs a download of {self._absent.megabytes} MB.")
            self.get_model.show()
        else:
            (self.message if self._found.isHidden() else self.remark).setText(explain(error))

    def _get_model(self) -> None:
        if self._absent is not None:
            fetch(self, self._absent)
            self.work_out()


def _first_hints(
    state: ProjectState, model: PoolModel, row: int, probabilities: Floats, job: Job
) -> _FirstHints:
    nearest = nearest_labeled(
        state, model.features, row, _NEAREST_IMAGES if state.pool.has_images else _NEAREST
    )
    taught = np.flatnonzero(model.outcomes.sizes(model.training_set.classes, len(probabilities)))
    likeliest = taught[np.argsort(-probabilities[taught])][:_SPLIT_CLASSES].tolist()
    classes = {index: state.classes.active[index] for index in likeliest}
    split = ClassSplit(class_histograms(state, row, job.progress), classes)
    return _FirstHints(probabilities, list(map(Previews(state, [row]).of, nearest)), split)


_LEAST_SCALE = 0.1  # so that a slight effect has a short bar


class DriverBars(QWidget):
    """The columns and words that drove a guess, as bars for and against it."""

    def __init__(self) -> None:
        super().__init__()
        having(self, accessibleName="What drove the guess")
        self.show_drivers((), 0)

    def show_drivers(self, drivers: Sequence[Driver], confidence: float, colour: str = "") -> None:
        """`colour` is that of the class that was guessed."""
        self._colour = colour
        self.drivers, self._confidence, self._line = drivers, confidence, self.fontMetrics().height() + 4
        self.setAccessibleDescription(" ".join(map(self._told, drivers)))
        self.setFixedHeight(len(drivers) * self._line)
        self.update()

    def event(self, event: QEvent) -> bool:
        if not isinstance(event, QHelpEvent):
            return super().event(event)
        for driver in self.drivers[event.y() // self._line :][:1]:
            QToolTip.showText(event.globalPos(), tip(self._told(driver)), self)
        return True

    def paintEvent(self, event: QPaintEvent) -> None:
        metrics, palette = self.fontMetrics(), colours()
        names = [each.name if each.kind == "column" else f"“{each.name}”" for each in self.drivers]
        start = min(widest(metrics, names) + 10, self.width() // 2)
        room = self.width() - start - metrics.horizontalAdvance(" +100 against")
        scale = max([_LEAST_SCALE, *(abs(each.effect) for each in self.drivers)])
        with QPainter(self) as painter:
            for place, (name, driver) in enumerate(zip(names, self.drivers, strict=True)):
                line = QRect(0, place * self._line, self.width(), self._line)
                write(painter, QRect(0, line.top(), start - 8, self._line), name, palette.text, CUT_MIDDLE)
                length = max(round(room * abs(driver.effect) / scale), 2)
                colour = QColor(self._colour if driver.effect > 0 else palette.faint)
                painter.fillRect(QRect(start, line.center().y() - 3, length, 8), colour)
                points = f"{100 * abs(driver.effect):.0f} {'for' if driver.effect > 0 else 'against'}"
                write(painter, line.adjusted(start + length + 6, 0, 6, 0), points, palette.muted)

    def _told(self, driver: Driver) -> str:
        change = (
            f"With other rows' values of {driver.name}"
            if driver.kind == "column"
            else f"Without the word “{driver.name}”"
        )
        before = self._confidence
        return f"{change}, the model's confidence goes from {before:.0%} to {before - driver.effect:.0%}."
