"""The selected items: a look at one, its history and note, and the means to label them all."""

from collections.abc import Sequence
from datetime import datetime

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QLineEdit, QPlainTextEdit

from workbench.core.arrays import Ints
from workbench.gui.desk import Desk
from workbench.gui.flows import bulk
from workbench.gui.label.answer_panel import AnswerPanel
from workbench.gui.label.item_view import ItemView
from workbench.gui.messages import choose
from workbench.gui.widgets import Line, button, column, framed, having, shortened
from workbench.project.labels import history
from workbench.project.ledger import Status
from workbench.project.results import HistoryEntry
from workbench.storage.records import Event, Kind

_ACTIONS = {"skip": "skipped", "unusable": "marked unusable", "clear": "cleared"}
_REPLACED_UNASKED = 10


class Inspector(QFrame):
    saved = Signal()
    similar_wanted = Signal(int)

    def __init__(self, desk: Desk, while_empty: str) -> None:
        """`answering` is a separate widget, for the page to place."""
        super().__init__()
        having(self, minimumWidth=300)
        self.setProperty("role", "card")
        self._desk, self._while_empty = desk, while_empty
        self.rows: Sequence[int] | Ints = ()
        self.shown: int | None = None
        self._title, self._state, self.item = Line(role="title"), Line(role="muted"), ItemView(compact=True)
        self.note = having(QLineEdit(), accessibleName="Your note", placeholderText="Add a note")
        self.history = having(
            QPlainTextEdit(),
            readOnly=True,
            accessibleName="History",
            maximumHeight=96,
            placeholderText="No history yet",
        )
        self.similar = button("Find similar items", self._want_similar)
        self.setLayout(
            column(
                self._title,
                self._state,
                (self.item, 1),
                self.history,
                self.note,
                self.similar,
                spacing=6,
                margin=12,
            )
        )

        self.answer = AnswerPanel()
        self.clear_answer = button(
            "Clear", lambda: self._apply(Event(kind=Kind.CLEAR)), "compact", "Withdraw your answer"
        )
        self.answer.extras.insertWidget(0, self.clear_answer)
        self.answering = framed(column(self.answer, margin=12))
        self.answer.answered.connect(self._apply)
        self.note.editingFinished.connect(self._save_note)
        desk.changed.connect(self._describe)
        desk.classes_changed.connect(self._take_classes)
        desk.data_changed.connect(self._forget)
        self._take_classes()
        self.select(())

    def select(self, rows: Sequence[int] | Ints, shown: int | None = None) -> None:
        self.rows = rows
        self.answer.set_answerable(len(rows) > 0)
        self.clear_answer.setEnabled(len(rows) > 0)
        self.look_at(shown if shown is not None else int(rows[0]) if len(rows) else None)

    def look_at(self, row: int | None) -> None:
        self._save_note()
        before, self.shown = self.shown, row
        if row is None:
            self.item.clear()
        elif row != before:
            self.item.show_item(self._desk.workspace.pool, row)
        self._describe()

    def _forget(self) -> None:
        self.note.setModified(False)
        self.item.pictures.forget()
        self.select(())

    def _take_classes(self) -> None:
        self.answer.set_classes(self._desk.workspace.classes)

    def _want_similar(self) -> None:
        self.similar_wanted.emit(self.shown)

    def _apply(self, event: Event) -> None:
        rows: list[int] = np.asarray(self.rows).tolist()
        if self._may_replace(rows, event) and bulk.apply(self, self._desk, rows, event):
            self.answer.reset()
            self.saved.emit()

    def _may_replace(self, rows: list[int], event: Event) -> bool:
        workspace = self._desk.workspace
        own = (
            n for n, standing in workspace.ledger.labeled.items() if workspace.annotator in standing.answers
        )
        count = len({workspace.items[n].position for n in own}.intersection(rows)) if len(rows) > 1 else 0
        if count <= _REPLACED_UNASKED or event.kind is Kind.SKIP:
            return True
        words = f"You have already labeled {count:,} of these {len(rows):,} items. Replace those labels?"
        return choose(self, "Replace labels", words, ["Replace"], wary=True) == 0

    def _save_note(self) -> None:
        if self.note.isModified() and self.shown is not None and not self._desk.is_lent:
            self.note.setModified(False)
            self._desk.apply([self.shown], Event(kind=Kind.NOTE, note=self.note.text().strip()))

    def _describe(self) -> None:
        workspace, row = self._desk.workspace, self.shown
        for part in (self.note, self.history, self.similar):
            part.setVisible(row is not None)
        if row is None:
            self._title.setText("No item selected")
            self._state.setText(self._while_empty)
            return
        pool, standing = workspace.pool, workspace.standing_at(row)
        name = pool.ids[row] if pool.has_own_ids else f"Row {pool.ids[row]}"
        self._title.setText(f"{len(self.rows):,} items, with {name}" if len(self.rows) > 1 else name)
        if verdict := standing.verdict:
            people = f", the mean of {len(standing.answers)} answers" if len(standing.answers) > 1 else ""
            self._state.setText(
                f"{workspace.classes.names[verdict.class_index]}, {verdict.probability:.0%}{people}"
            )
        else:
            self._state.setText(
                "Not labeled" if standing.status is Status.OPEN else standing.status.capitalize()
            )
        if not self.note.isModified():
            self.note.setText(standing.notes.get(workspace.annotator, ""))
        self.history.setPlainText("\n".join(_told(entry) for entry in reversed(history(workspace, row))))


def _told(entry: HistoryEntry) -> str:
    if entry.class_name is not None:
        what = f"{entry.class_name} {entry.probability:.0%}" + " (blind repeat)" * (entry.action == "repeat")
    elif entry.action == "note":
        what = f"noted “{shortened(entry.note, 200)}”" if entry.note else "removed a note"
    else:
        what = _ACTIONS.get(entry.action, "passed over a repeat")
    when = datetime.fromisoformat(entry.time).astimezone()
    return f"{what} · {entry.annotator} · {when:%d %b %H:%M}" + " · undone" * entry.undone
