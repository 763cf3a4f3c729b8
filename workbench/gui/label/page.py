"""The Label tab."""

from itertools import islice

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QSplitter, QStackedWidget, QWidget

from workbench.core.arrays import Floats
from workbench.gui.desk import Desk
from workbench.gui.flows import bulk
from workbench.gui.label.answer_panel import AnswerPanel
from workbench.gui.label.item_view import ItemView
from workbench.gui.messages import explain
from workbench.gui.plots.dashboard import Dashboard
from workbench.gui.preferences import Preferences
from workbench.gui.threads import Lane
from workbench.gui.widgets import STRETCH, Line, abridged, button, column, counted, framed, row, text
from workbench.project.classes import ClassList
from workbench.project.ledger import Status
from workbench.storage.records import Event, Kind


class LabelPage(QWidget):
    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self._desk, self._guess_lane = desk, Lane("guess", urgent=False)
        self._guess, self._guess_was_visible = "", False
        self._shows_guess = Preferences().show_guess
        self.item, self.answer, self.dashboard = ItemView(), AnswerPanel(), Dashboard(desk)
        self.title, self.reason, self.recent = Line(role="title"), Line(role="muted"), Line(role="small")
        self.guess, self.last_guess = text(role="muted"), text(role="small")
        self.undo = button(
            "Undo", lambda: bulk.undo(self, desk), "compact", "Take back the last answer (Ctrl+Z)"
        )
        self.undo.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.answer.extras.insertWidget(0, self.undo)

        self.ending = text(role="title", wrap=True)
        self.ending.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.ask_skipped = button("Ask about the skipped items", desk.restore_skipped)
        self.ending_offers = row(STRETCH, self.ask_skipped, STRETCH)
        interlude = QWidget()
        interlude.setLayout(column(STRETCH, self.ending, self.ending_offers, STRETCH, spacing=16))
        self._stage = QStackedWidget()
        self._stage.addWidget(self.item)
        self._stage.addWidget(interlude)
        self.item_card = column(
            row((self.title, 1), self.guess), (self._stage, 1), self.reason, spacing=6, margin=12
        )
        answering = column(self.answer, row((self.recent, 1), self.last_guess), margin=12)
        work = QWidget()
        work.setLayout(column((framed(self.item_card), 1), framed(answering)))
        sides = QSplitter(handleWidth=8, childrenCollapsible=False)
        sides.addWidget(work)
        sides.addWidget(self.dashboard)
        sides.setSizes([830, 430])
        self.setLayout(column(sides))

        self.answer.answered.connect(self._take_answer)
        self.item.shown.connect(self._item_shown)
        desk.asked.connect(self._show_question)
        desk.expecting.connect(self._load_ahead)
        desk.changed.connect(self._show_recent)
        desk.classes_changed.connect(self._take_classes)
        desk.data_changed.connect(self.item.pictures.forget)
        desk.modeling.fitted.connect(self._work_out_guess_soon)
        self._guess_timer = QTimer(self, singleShot=True, interval=60)
        self._guess_timer.timeout.connect(self._work_out_guess)

    def show_guess(self, wanted: bool) -> None:
        self._shows_guess = wanted
        self._guess_was_visible |= wanted and bool(self._guess)
        self.guess.setText(f"The model's guess: {self._guess}" if wanted and self._guess else "")

    def shut_down(self) -> None:
        self._guess_timer.stop()
        self._guess_lane.close()
        self.item.pictures.close()

    def _take_classes(self) -> None:
        self.answer.set_classes(self._desk.workspace.classes)
        self._guess_lane.cancel()

    def _take_answer(self, event: Event) -> None:
        if event.kind is Kind.LABEL and not self.item.is_shown:
            self.answer.prompt("The image is not on screen, so it cannot be labeled. Wait, or skip it.")
            return
        guess = self._guess if event.kind is Kind.LABEL else ""
        if self._desk.answer(event, self._guess_was_visible):
            self.last_guess.setText(f"The model had guessed {guess}" if guess else "")

    def _show_question(self) -> None:
        desk, question, workspace = self._desk, self._desk.question, self._desk.workspace
        self._guess_lane.cancel()
        self._guess, self._guess_was_visible = "", False
        self.show_guess(self._shows_guess)
        self.last_guess.clear()
        self.answer.set_answerable(question is not None)
        self._stage.setCurrentIndex(int(question is None))
        if question is None:
            self._show_interlude()
            return
        pool, standing = workspace.pool, workspace.standing_at(question.row)
        name = pool.ids[question.row]
        if pool.table is None and pool.spec.answer_key:
            name = name.rpartition("/")[2]  # its subfolder is the answer
        self.title.setText(name if pool.has_own_ids else f"Row {name}")
        reason = f"Why this one: {question.reason.explanation}"
        self.reason.setText(
            reason + (f"  Note: {standing.note}" if standing.note and not question.is_repeat else "")
        )
        self.item.show_item(pool, question.row)
        if self.isVisible() and not desk.is_demo:
            self.answer.slider.setFocus()
        self._work_out_guess_soon()

    def _show_interlude(self) -> None:
        skipped = len(self._desk.workspace.rows_with(Status.SKIPPED)) if self._desk.is_finished else 0
        if not self._desk.is_finished:
            self.ending.setText("Choosing the first item…")
        elif skipped:
            self.ending.setText(f"Nothing is left to ask, apart from {counted(skipped, 'skipped item')}.")
        else:
            self.ending.setText("Every item has an answer. Export your labels, or review them.")
        self.ask_skipped.setVisible(bool(skipped))
        self.item.clear()
        self.title.setText("")
        self.reason.setText("")

    def _item_shown(self) -> None:
        self._desk.items_are_slow = self.item.pictures.is_slow

    def _load_ahead(self, row: int) -> None:
        if (path := self._desk.workspace.pool.image_path(row)) is not None:
            self.item.pictures.load_ahead(path)

    def _show_recent(self) -> None:
        workspace = self._desk.workspace
        ledger = workspace.ledger
        own = (
            _in_brief(event, workspace.classes)
            for event in islice(reversed(ledger.events), 200)
            if event.annotator == workspace.annotator and event.batch not in ledger.undone
        )
        recent = " · ".join(islice(filter(None, own), 5))
        self.recent.setText(f"Recent: {recent}" if recent else "")
        self.undo.setEnabled(ledger.next_undo(workspace.annotator) is not None)

    def _work_out_guess_soon(self) -> None:
        if not self._guess:
            self._guess_timer.start()

    def _work_out_guess(self) -> None:
        question, fit = self._desk.question, self._desk.modeling.fit
        # The model has learned a repeat's first answer, and would give it away.
        if question is not None and not question.is_repeat and fit is not None and len(fit.lesson.evidence):
            self._guess_lane.submit(lambda _: fit.probabilities_at(question.row), self._take_guess, explain)

    def _take_guess(self, probabilities: Floats | None) -> None:
        if probabilities is not None:
            name = self._desk.workspace.classes.names[probabilities.argmax()]
            self._guess = f"{abridged(name, 24)} {probabilities.max():.0%}"
            self.show_guess(self._shows_guess)


def _in_brief(event: Event, classes: ClassList) -> str:
    if (index := classes.index_of.get(event.class_number or 0)) is not None:
        return f"{abridged(classes.names[index], 18)} {event.probability:.0%}"
    return {Kind.SKIP: "(skipped)", Kind.UNUSABLE: "(unusable)"}.get(event.kind, "")
