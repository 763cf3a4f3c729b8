"""The items that are in a goal's way, one after another."""

from functools import partial

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent

from workbench.core.results import Obstacle
from workbench.gui.common.layout import STRETCH, column, framed, row, stacked
from workbench.gui.common.widgets import CENTRED, shortcut, text, tool_button
from workbench.gui.item.dispute_view import DisputeView
from workbench.gui.session.background_tab import BackgroundTab
from workbench.gui.session.controller import Controller

_WORDS = {
    "disputed": ("Items on which people disagree", "Your ruling settles each item's class."),
    "skipped": ("Items that you skipped", "Answer each one, or mark it as unusable if it cannot be judged."),
    "one answer": (
        "Items with only one blind answer",
        "The second person skipped these, or had seen an answer. Your ruling settles each item's class.",
    ),
    "broad": (
        "Answered only with a parent",
        "These may be of the class that you are looking for, so they count as missed. Rule on the exact "
        "class where you can tell it.",
    ),
    "guess seen": (
        "Items answered after seeing the guess or a label",
        "Judge each one afresh. The guess and the earlier answers are hidden.",
    ),
}


class ObstacleTab(BackgroundTab):
    left = Signal()

    def __init__(self, controller: Controller, obstacle: Obstacle) -> None:
        super().__init__(controller)
        state, is_disputed = controller.state, obstacle.kind == "disputed"
        rows = np.array([state.row_of(item) for item in obstacle.items])
        if is_disputed:  # an exact duplicate with no answers of its own follows the ruling on the other
            self._rows = [each for each in rows.tolist() if state.state_at(each).answers]
        else:
            self._rows = np.sort(state.pool.one_of_each(rows)).tolist()
        self._pool, self._place = state.pool, 0
        self._decided: dict[int, str] = {}  # each row's action, which may since have been undone
        self.item = DisputeView(controller, shows_answers=is_disputed, is_ruling=obstacle.kind != "skipped")
        title, task = _WORDS[obstacle.kind]
        self.count, self.outcome = text(role="heading"), text(wrap=True, alignment=CENTRED)
        self.later = tool_button("Next (↓)", partial(self._step, 1), "compact", "Leave this one for now")
        self.back = tool_button("‹ Back to labeling", self.left.emit, "compact")
        self.go_on = tool_button("Back to labeling (Enter)", self.left.emit, "primary")
        self.done = text(role="title", alignment=CENTRED)
        parts = self.done, self.outcome, row(STRETCH, self.go_on, STRETCH)
        self._ending = framed(column(STRETCH, *parts, STRETCH, spacing=16, margin=(160, 0, 160, 0)))
        self._stage = stacked(self.item, self._ending)
        words = column(text(title, "title"), text(task, "muted"), spacing=0)
        heading = row(self.back, words, STRETCH, self.count, self.later, spacing=12)
        self.setLayout(column(heading, (self._stage, 1), spacing=6))

        for key, step in (("Up", -1), ("Down", 1)):
            shortcut(self, key, partial(self._step, step), repeats=True)
        for key in ("Return", "Enter", "Escape"):
            shortcut(self._ending, key, self.left.emit)
        self.item.decided.connect(self._move_on)
        controller.changed.connect(self._follow_undo)
        controller.tracker.changed.connect(self._tell_outcome)

    @property
    def rows(self) -> list[int]:
        """Those that are still to be decided."""
        return [each for each in self._rows if each not in self._decided]

    def refresh(self) -> None:
        rows = self.rows
        self._place %= max(len(rows), 1)
        self.item.show_row(rows[self._place] if rows else None)
        self._stage.setCurrentIndex(int(not rows))
        self.count.setText(f"{len(rows):,} left" if rows else "")
        self.later.setVisible(len(rows) > 1)
        self._tell_outcome()

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def _step(self, step: int) -> None:
        self._place += step
        self.refresh()

    def _move_on(self) -> None:
        """At once, since the next keys are meant for the next item."""
        self._decided[self.rows[self._place]] = self.controller.state.log.events[-1].action
        self.refresh()

    def _follow_undo(self) -> None:
        state = self.controller.state
        if state.linked_pool is not self._pool:  # its rows may now be other items
            self._rows, self._decided = [], {}
            if self.isVisible():
                self.left.emit()
        for each in [each for each, action in self._decided.items() if action in state.log.undone]:
            del self._decided[each]
            self._place = self.rows.index(each)
            if self.isVisible():
                self.refresh()

    def _tell_outcome(self) -> None:
        tracker = self.controller.tracker
        self.done.setText(
            "Your goal is reached. You may stop." if tracker.is_reached else "That was the last one."
        )
        self.outcome.setText(tracker.report.status.text if tracker.report and tracker.is_current else "")
