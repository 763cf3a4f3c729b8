"""The selected items: a look at one, its history and note, and the means to label them all."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame

from workbench.analysis.labels import history, overwritten, own_soft_label
from workbench.core.arrays import Ints
from workbench.core.results import HistoryEntry
from workbench.core.wording import counted
from workbench.gui.common.layout import column, framed
from workbench.gui.common.messages import choose
from workbench.gui.common.widgets import ANY_WIDTH, Line, button, having, text, text_box, text_line
from workbench.gui.common.wording import local_time, shortened
from workbench.gui.item.answer_words import consensus_words
from workbench.gui.item.item_view import ItemView
from workbench.gui.item.tag_panel import answer_panel
from workbench.gui.session.controller import Controller
from workbench.log.label_log import Status
from workbench.storage.records import Event, Kind

_ACTIONS = {
    "skip": "skipped",
    "unusable": "marked unusable",
    "clear": "cleared",
    "ruling": "withdrew the ruling",
}
_VERBS = {Kind.LABEL: "Label", Kind.SKIP: "Skip", Kind.UNUSABLE: "Mark"}
_STATES = {
    Status.OPEN: "Not labeled",
    Status.LABELED: "Not labeled by you",
    Status.SKIPPED: "Skipped",
    Status.UNUSABLE: "Unusable",
}


class Inspector(QFrame):
    saved = Signal()
    looked_at = Signal()
    similar_wanted = Signal(int)

    def __init__(self, controller: Controller, while_empty: str) -> None:
        """`answering` is a separate widget, for the tab to place."""
        super().__init__()
        having(self, "card", minimumWidth=300)
        self._controller, self._while_empty = controller, while_empty
        self.rows: Sequence[int] | Ints = ()
        self.shown: int | None = None
        self._title, self.item = Line(role="title"), ItemView(controller, compact=True)
        self.state, self.team = Line(role="muted"), Line(role="muted")
        self.others = text(role="muted", wrap=True, sizePolicy=ANY_WIDTH)
        self.note = text_line("Your note", placeholderText="Add a note")
        self.history = text_box("History", readOnly=True, maximumHeight=96, placeholderText="No history yet")
        self.similar = button("Find similar items", lambda: self.similar_wanted.emit(self.shown))
        above = (self._title, self.state, self.team, self.others)
        below = (self.history, self.note, self.similar)
        self.setLayout(column(*above, (self.item, 1), *below, spacing=6, margin=12))
        self.answer = answer_panel(controller)
        self.clear_answer = button(
            "Clear", lambda: self._apply(Event(kind=Kind.CLEAR)), "compact", "Withdraw your answer"
        )
        self.answer.extras.insertWidget(0, self.clear_answer)
        self.answering = framed(column(self.answer, margin=8))
        self.answer.answered.connect(self._apply)
        self.answer.touched.connect(self._begin_answer)
        self.note.editingFinished.connect(self._save_note)
        controller.project.changed.connect(self._describe)
        controller.asked.connect(self._describe)
        controller.hiding_changed.connect(self._describe)
        controller.data_changed.connect(self._forget)
        self.select(())

    def select(self, rows: Sequence[int] | Ints, shown: int | None = None, is_new: bool = True) -> None:
        """`is_new` is false when the list changed under a selection, which keeps an answer under way."""
        if is_new or not (len(rows) and len(self.rows)):
            self.answer.set_answerable(len(rows) > 0)
        self.rows = rows
        self.clear_answer.setEnabled(len(rows) > 0)
        self.look_at(shown if shown is not None else int(rows[0]) if len(rows) else None)

    def look_at(self, row: int | None) -> None:
        self._save_note()
        before, self.shown = self.shown, row
        if row is None:
            self.item.clear()
        elif row != before:
            self.item.show_item(self._controller.state.pool, row)
        self._describe()
        self.looked_at.emit()

    def return_to_selection(self) -> bool:
        """Whether another item was on show, such as one that is only pointed at."""
        is_away = len(self.rows) > 0 and self.shown not in self.rows
        if is_away:
            self.look_at(int(self.rows[0]))
        return is_away

    def showEvent(self, event: QShowEvent) -> None:
        self._describe()

    def _forget(self) -> None:
        self.note.setModified(False)
        self.select(())

    def _begin_answer(self) -> None:
        """A key that saves at once may have been meant for the item that was on show."""
        if self.return_to_selection():
            self.answer.ignore_setting_aside()

    def _apply(self, event: Event) -> None:
        if self.return_to_selection():
            return
        rows = self._agreed(np.asarray(self.rows).tolist(), event)
        if rows and self._controller.apply(rows, event):
            self.answer.reset()
            self.saved.emit()

    def _agreed(self, rows: list[int], event: Event) -> list[int]:
        """The rows to answer for. Among several, no answer is replaced without a yes."""
        if len(rows) < 2:
            return rows
        labeled, unusable = overwritten(self._controller.state, rows, event)
        if not (answered := labeled | unusable):
            return rows
        others = [row for row in rows if row not in answered]
        sentences = {
            f"You have already labeled {len(labeled):,} of these {len(rows):,} items.": labeled,
            f"Marked unusable: {counted(len(unusable), 'item')} of the {len(rows):,}.": unusable,
            "Withdraw those answers?" if event.kind is Kind.CLEAR else "Replace those answers?": True,
        }
        offers = {"Withdraw" if event.kind is Kind.CLEAR else "Replace": rows}
        if others and event.kind is not Kind.CLEAR:
            offers[f"{_VERBS[event.kind]} only the other {len(others):,}"] = others
        words = " ".join(sentence for sentence, applies in sentences.items() if applies)
        pressed = choose(self, "Already answered", words, list(offers), wary=True)
        return [] if pressed is None else list(offers.values())[pressed]

    def _save_note(self) -> None:
        if self.note.isModified() and self.shown is not None and not self._controller.is_suspended:
            self.note.setModified(False)
            self._controller.apply([self.shown], Event(kind=Kind.NOTE, note=self.note.text().strip()))

    def _describe(self) -> None:
        state, row = self._controller.state, self.shown
        # Out of sight it counts as hidden, which spares the Label tab from working that out.
        is_hidden = row is None or not self.isVisible() or self._controller.hidden_rows()[row]
        for part in (self.note, self.history):
            part.setVisible(not is_hidden)
        others = {} if is_hidden or row is None else self._controller.other_answers(row)
        self.others.setText("\n".join(shortened(f"{name}: {words}", 80) for name, words in others.items()))
        self.others.setVisible(bool(others))
        self.similar.setVisible(row is not None and row != self._controller.concealed)
        if row is None:
            self._title.setText("No item selected")
            self.state.setText(self._while_empty)
            self.team.hide()
            return
        name, item_state = state.pool.title(row), state.state_at(row)
        self._title.setText(f"{name} and {len(self.rows) - 1:,} more" if len(self.rows) > 1 else name)
        if is_hidden:
            self.state.setText("Labels and notes are hidden, as you may be asked about it")
            self.team.hide()
            return
        self._controller.sightings.add_labels([row])
        if (scope := state.scope()) is not None and not scope[row]:
            self.state.setText(f"Asked only {state.condition_words}")
        elif own := own_soft_label(state, item_state):
            self.state.setText(f"Your label: {state.classes.title(own.class_index)}, {own.probability:.0%}")
        else:
            self.state.setText(_STATES[item_state.status])
        self.team.setText(consensus_words(state, item_state))
        self.team.setVisible(bool(self.team.text()))
        if not self.note.isModified():
            self.note.setText(item_state.notes.get(state.annotator, ""))
        self.history.setPlainText("\n".join(_told(entry) for entry in reversed(history(state, row))))


def _told(entry: HistoryEntry) -> str:
    if entry.class_name is not None:
        what = f"{entry.class_name} {entry.probability:.0%}" + " (blind repeat)" * (entry.action == "repeat")
        what = f"ruled {what}" if entry.action == "ruling" else what
    elif entry.action == "note":
        what = f"noted “{shortened(entry.note, 200)}”" if entry.note else "removed a note"
    else:
        what = _ACTIONS.get(entry.action, "passed over a repeat")
    return f"{what} · {entry.annotator} · {local_time(entry.time)}" + " · undone" * entry.undone
