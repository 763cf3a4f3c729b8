"""One item to decide on, with everyone's answers to it."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame, QLabel, QScrollArea, QWidget

from workbench.analysis.agreement import Opinion, opinions, ruling_on
from workbench.gui.common.layout import STRETCH, column, empty, framed, holding, row
from workbench.gui.common.widgets import NO_FOCUS, Line, having, hide_if, restyle, swatch, text, tool_button
from workbench.gui.common.wording import abridged, shortened, tip
from workbench.gui.item.answer_words import consensus_words
from workbench.gui.item.item_view import ItemView
from workbench.gui.item.tag_panel import answer_panel
from workbench.gui.session.controller import Controller
from workbench.log.classes import ClassList
from workbench.storage.records import Event, Kind

_PASSES = {"skip": "Skipped it", "unusable": "Marked it unusable", "note": "Left a note"}
_NOTE_LENGTH = 90


class DisputeView(QWidget):
    """One item with everyone's answers side by side, and the means to rule on it."""

    decided = Signal()

    def __init__(self, controller: Controller, shows_answers: bool = True, is_ruling: bool = True) -> None:
        """Unless it `is_ruling`, the person gives an ordinary answer, which may be that it is unusable."""
        super().__init__()
        self._controller, self._shows_answers, self._is_ruling = controller, shows_answers, is_ruling
        self.row: int | None = None
        self.title, self.item, self.outcome = Line(role="title"), ItemView(controller), text(wrap=True)
        self.cards: list[OpinionCard] = []
        self._cards = row(spacing=6)
        self._strip = having(QScrollArea(), widgetResizable=True, focusPolicy=NO_FOCUS)
        self._strip.setFrameShape(QFrame.Shape.NoFrame)
        self._strip.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._strip.setWidget(holding(self._cards))
        self.answer = answer_panel(controller, upright=True)
        self.answer.skip.hide()
        hide_if(is_ruling, self.answer.unusable)
        hint = "Take the ruling back, so that the team's answers decide its label again"
        self.withdraw = tool_button("Withdraw", self._withdraw, "compact", hint, visible=False)
        self.answer.extras.insertWidget(0, self.withdraw)
        title = text("Your ruling" if is_ruling else "Your answer", "title")
        heading = row(title, STRETCH, self.answer.extras, spacing=0)
        ruling = framed(column(heading, self.outcome, (self.answer, 1), margin=8))
        ruling.setFixedWidth(400 if controller.state.classes.takes_several else 270)
        shown = framed(column(self.title, (self.item, 1), spacing=4, margin=8))
        self.setLayout(row((column((shown, 1), self._strip, spacing=6), 1), ruling, spacing=6))
        hide_if(not shows_answers, self._strip, self.outcome)
        self.answer.answered.connect(self._decide)

    def show_row(self, shown: int | None) -> None:
        """The row that is on screen already keeps a ruling under way."""
        state, is_new = self._controller.state, shown != self.row
        self.row = shown
        empty(self._cards)
        self.cards = []
        if is_new or shown is None:
            self.answer.set_answerable(shown is not None)
        if shown is None:
            self.item.clear()
            return
        if is_new:
            self.item.show_item(state.pool, shown)
            self.answer.slider.setFocus()
        self.title.setText(state.pool.title(shown))
        if not self._shows_answers:
            return
        self._controller.sightings.add_labels([shown])
        self.cards = [OpinionCard(each, state.classes) for each in opinions(state, shown)]
        for card in self.cards:
            self._cards.addWidget(card, 1)
        self._strip.setVisible(bool(self.cards))
        self._strip.setFixedHeight(4 * self.fontMetrics().lineSpacing() + 32)

        ruling = ruling_on(state, state.number_at(shown))
        words = consensus_words(state, state.state_at(shown))
        rivals = [f"{each.annotator} ruled {each.class_name}" for each in ruling.conflicts] if ruling else []
        if rivals:
            words += f". Unaware of that, {'; '.join(rivals)}. Rule again to settle it."
        self.outcome.setText(shortened(words if ruling else f"There is no ruling yet. {words}", 200))
        restyle(self.outcome, "role", "problem" if rivals else "muted")
        self.withdraw.setVisible(ruling is not None)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not self.item.scroll_by_key(event.key()):
            super().keyPressEvent(event)

    def _decide(self, event: Event) -> None:
        controller, row = self._controller, self.row
        if row is None:
            return
        if event.kind is Kind.LABEL and not self.item.is_shown:
            self.answer.prompt("The image is not on screen, so it cannot be given a class.")
        elif (controller.rule if self._is_ruling else controller.answer_again)(row, event):
            self.answer.reset()
            self.decided.emit()

    def _withdraw(self) -> None:
        if self.row is not None:
            self._controller.edit(partial(self._controller.session.withdraw_ruling, self.row))


class OpinionCard(QFrame):
    def __init__(self, opinion: Opinion, classes: ClassList) -> None:
        super().__init__()
        having(self, "card", minimumWidth=150)
        self.who, dot, self.sure = Line(opinion.annotator, "muted"), QLabel(), text(role="muted")
        self.said = Line(_PASSES.get(opinion.action, ""))
        if opinion.class_name is not None:
            self.said = Line(abridged(opinion.class_name, 60), "title")
            self.sure.setText(f"{opinion.probability:.0%} sure")
            if (index := classes.find(opinion.class_name)) is not None:  # several tags have no one colour
                dot.setPixmap(swatch(classes.entries[index].colour).pixmap(16))
        self.note = Line(f"“{shortened(opinion.note, _NOTE_LENGTH)}”" if opinion.note else "", "small")
        self.note.setToolTip(tip(opinion.note))
        lines = row((self.who, 1), self.sure), row(dot, (self.said, 1), spacing=6), self.note
        self.setLayout(column(*lines, spacing=2, margin=8))
