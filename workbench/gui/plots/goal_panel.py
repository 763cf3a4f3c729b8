"""How the goal stands, and at the end its statement and result."""

import re
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QApplication, QFrame, QProgressBar, QPushButton, QWidget

from workbench.core.results import GoalStatus, Obstacle
from workbench.core.wording import counted
from workbench.goals.base import remedies
from workbench.gui.common.layout import STRETCH, column, empty, holding, row
from workbench.gui.common.widgets import (
    TOP,
    Line,
    command_button,
    having,
    hide_if,
    restyle,
    selectable,
    text,
    tool_button,
)
from workbench.gui.common.wording import tip
from workbench.gui.goal_views import title_of, view_of
from workbench.gui.session.controller import Controller

CHANGE_GOAL, EXPORT_RESULT, EXPORT_CARD = "Goal…", "Export the goal's result…", "Export the card…"
VOUCH = "Vouch for imported labels…"
_REMEDIES = {
    "disputed": ("Rule on {}…", "disputed item"),
    "skipped": ("Answer {}…", "skipped item"),
    "one answer": ("Rule on {} with one answer…", "item"),
    "guess seen": ("Rule on {} afresh…", "item"),
    "broad": ("Look again at {}…", "item"),
}
_STEPS = 1000
_LONG = 300  # letters; a longer statement is folded, or it would crowd out the plots
_WELL_ABOVE = 1.5  # times the forecast: a pessimistic one that is so high makes it a range


class GoalPanel(QFrame):
    def __init__(self, controller: Controller, is_brief: bool = False) -> None:
        """A brief one stands in for the plots when they are folded away."""
        super().__init__()
        having(self, "card", accessibleName="The goal")
        self._controller, self._is_brief = controller, is_brief
        self.title, self.left = Line(role="heading"), text(role="small")
        self.change = command_button("Change…", CHANGE_GOAL, "link")
        self.change.setAccessibleName("Change the goal")
        self.bar = having(QProgressBar(), textVisible=False, maximum=_STEPS, accessibleName="How far along")
        self.withdrawal = text(role="problem", wrap=True)
        self.words = selectable(text(wrap=True, alignment=TOP))
        self.export = command_button("", EXPORT_RESULT, "primary")
        hint = "One web page with the statement, the plots and a methods paragraph"
        self.card = command_button("Card…", EXPORT_CARD, "compact", hint)
        self.copy = tool_button("Copy", self._copy, "compact", "Copy the statement")
        hide_if(controller.is_demo, self.export, self.card)
        self.unfold, self._whole = tool_button("", self._show, "link", checkable=True), ""
        lesser = row(self.card, self.copy, STRETCH, self.unfold, spacing=6)
        self.offers = holding(column(self.export, lesser, spacing=4, margin=(0, 3, 0, 0)))
        hide_if(is_brief, self.copy)
        self.obstacles = ObstacleButtons(controller)
        hint = "If they are people's own decisions, the goal need not check them"
        self.vouch = command_button(VOUCH, VOUCH, "link", hint)
        heading = row((self.title, 1), self.change, spacing=4)
        progress = row((self.bar, 1), self.left, spacing=6)
        self.batches = command_button("Work on another batch…", "Sources and batches…", "link")
        below = self.obstacles, row(self.vouch, STRETCH), row(self.batches, STRETCH), self.offers
        self.content = column(heading, progress, self.withdrawal, self.words, *below, spacing=2)
        self.content.setContentsMargins(8, 4, 6, 5)
        self.setLayout(self.content)
        controller.tracker.changed.connect(self._show)
        controller.modeling.assessed.connect(self._show)
        self._show()

    def _show(self) -> None:
        tracker, advice = self._controller.tracker, self._controller.modeling.advice
        goal, status = tracker.goal, tracker.report.status if tracker.report else None
        has_statement = goal.has_statement
        name = self._controller.state.question.name
        self.title.setText(f"{name}: " * (len(self._controller.project.controllers) > 1) + title_of(goal))
        has_batches = self._controller.state.spec.batch_count > 1
        self.batches.setVisible(has_batches and not self._is_brief and not self._controller.is_demo)
        self.bar.setVisible(has_statement and not tracker.is_reached)
        self.left.setVisible(has_statement)
        if status and status.reached and has_statement and not tracker.is_current:
            # The last change may have voided it. The room is kept, so that nothing jumps.
            self.words.setMinimumHeight(self.words.height())
            self.words.setText("Checking that the statement still holds…")
            self.left.clear()
            self.offers.setEnabled(False)
            return
        is_reached = has_statement and tracker.is_reached
        if status is None:
            words = "The goal cannot be followed." if tracker.has_failed else "Working out how things stand…"
        elif advice and not (
            has_statement or status.reached or self._controller.state.question.is_later_stage
        ):
            words = advice.text
        else:
            words = status.text.removeprefix(status.withdrawn or "").strip()
        self.title.setToolTip(tip(words))
        if status and status.batch and not is_reached:  # the other statements would crowd out the plots
            held = (f"The statement for batch {batch} still holds." for batch in status.stated_batches)
            words = " ".join([words.partition("\n\n")[0], *held])
        self._whole, first = words, re.split(r"(?<=\.)\s+(?=[A-Z])", words, maxsplit=1)[0]
        can_fold = is_reached and len(words) > _LONG and first != words and not self._is_brief
        self.unfold.setVisible(can_fold)
        self.unfold.setText("Show less" if self.unfold.isChecked() else "Show all of it")
        if can_fold and not self.unfold.isChecked():
            words = f"{first} …"
        self.words.setMinimumHeight(0 if is_reached else 2 * self.words.fontMetrics().lineSpacing())
        obstacles = status.obstacles if status else ()
        self.words.setText(f"Your goal is held up. {remedies(obstacles)}" if self._is_brief else words)
        self.words.setVisible(bool(obstacles) or not self._is_brief)
        has_imports = has_statement and tracker.report is not None and tracker.report.has_imports
        self.vouch.setVisible(has_imports and not is_reached and not self._controller.is_demo)
        withdrawn = (status and status.withdrawn) or ""
        self.withdrawal.setText("The statement was withdrawn." if withdrawn and self._is_brief else withdrawn)
        self.withdrawal.setVisible(bool(self.withdrawal.text()))
        self.bar.setValue(_STEPS if is_reached else round(_STEPS * ((status and status.progress) or 0)))
        self.left.setText("✓ Reached. You may stop." if is_reached else forecast(status) * has_statement)
        self.export.setText(view_of(goal).export_title)
        self.export.setAccessibleName(self.export.text())
        self.copy.setText("Copy")
        self.offers.setEnabled(True)
        self.offers.setVisible(is_reached)
        restyle(self.left, "role", "heading" if is_reached else "small")
        restyle(self.words, "role", "" if is_reached else "small")
        restyle(self, "role", "reached" if is_reached else "card")

    def _copy(self) -> None:
        QApplication.clipboard().setText(self._whole)
        self.copy.setText("Copied")


class ObstacleButtons(QWidget):
    """One for each thing that is in the goal's way."""

    chosen = Signal(object)  # an `Obstacle`

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._tracker, self._column = controller.tracker, column(spacing=4, margin=(0, 3, 0, 2))
        self._shown: tuple[Obstacle, ...] = ()
        self.buttons: dict[str, QPushButton] = {}
        self.setLayout(self._column)
        self.hide()
        controller.tracker.changed.connect(self._show)
        self._show()

    def _show(self) -> None:
        obstacles = self._tracker.report.status.obstacles if self._tracker.report else ()
        if obstacles == self._shown:
            return
        self._shown, self.buttons = obstacles, {}
        empty(self._column)
        for each in obstacles:
            words, noun = _REMEDIES[each.kind]
            title = words.format(counted(len(each.items), noun))
            self.buttons[each.kind] = tool_button(title, partial(self.chosen.emit, each), "primary")
            self._column.addWidget(self.buttons[each.kind])
        self.setVisible(bool(obstacles))


def forecast(status: GoalStatus | None) -> str:
    if status is None or status.labels_left is None:
        return ""
    low, high = (int(float(f"{max(n or 0, 1):.2g}")) for n in (status.labels_left, status.labels_left_high))
    if high >= _WELL_ABOVE * low:
        return f"about {low:,} to {high:,} answers to go"
    return f"about {counted(low, 'answer')} to go"
