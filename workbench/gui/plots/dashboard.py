"""The goal, above the live plots: in a column, or enlarged."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtGui import QResizeEvent, QShowEvent
from PySide6.QtWidgets import QGridLayout, QWidget

from workbench.core.errors import listing
from workbench.core.reasons import Reason
from workbench.core.results import Finds
from workbench.gui.common.layout import STRETCH, column, framed, row
from workbench.gui.common.widgets import (
    RIGHT,
    Action,
    Line,
    command_button,
    delayed,
    having,
    shortcut,
    text,
    tool_button,
)
from workbench.gui.common.wording import shown_keys
from workbench.gui.goal_views import view_of
from workbench.gui.plots.bars import ClassCounts, SharesPlot
from workbench.gui.plots.curves import AccuracyPlot, FindsPlot, VariancePlot
from workbench.gui.plots.gap import GapPlot
from workbench.gui.plots.goal_panel import GoalPanel
from workbench.gui.plots.panel import PlotPanel
from workbench.gui.plots.sampling import SamplingPlot
from workbench.gui.session.controller import Controller

_TURN_MS = 35
_MOST_SHARES = 7
_GAP, _ROOMY_PLOT, _GOAL_HEIGHT = 4, 175, 150  # pixels


class Dashboard(QWidget):
    """Redraws one plot at a time, a moment after a change, so that the next item never waits for them."""

    enlarged = Signal()  # or shrunk again

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller = controller
        self.accuracy, self.sampling, self.variance = AccuracyPlot(), SamplingPlot(), VariancePlot()
        hint = "List the items that are unlike anything labeled"
        self.unfamiliar = command_button("Odd items", "Items unlike anything labeled", "link", hint)
        self.variance.title_row.insertWidget(1, having(self.unfamiliar, maximumHeight=18))
        self.counts = ClassCounts()
        self.goal, self.finds = GoalPanel(controller), FindsPlot()
        self.gap = GapPlot()
        self.shares = SharesPlot(_MOST_SHARES, in_full=False)
        self.how_chosen, self._lacking = Line(role="small"), Line(role="small", alignment=RIGHT)
        given = row(text("Your labels so far", "heading"), (self._lacking, 1))
        self._given = framed(column(given, self.how_chosen, self.counts, spacing=1, margin=(8, 3, 8, 5)))
        self._plots = (self.shares, self.finds, self.gap, self.accuracy, self.sampling, self.variance)
        self.is_large = False
        self._alone: PlotPanel | None = None
        self._placed: tuple[list[PlotPanel], int] = ([], 0)
        self._grid = having(QGridLayout(), spacing=_GAP)
        enlarge, shrink = partial(self.set_large, True), partial(self.set_large, False)
        self.larger = tool_button("Enlarge", enlarge, "link", "Or double-click one plot")
        self.back = tool_button("Back to labeling (Esc)", shrink, "link")
        self.fold = command_button(
            "Hide", "Show the plots", "link", shown_keys("Give the item the room (Ctrl+P)")
        )
        self._escape = shortcut(self, "Escape", shrink)
        links = self.larger, self.back, self.fold
        tools = row(text("Plots", "small"), STRETCH, *links, spacing=2, margin=(9, 0, 4, 0))
        self.setLayout(
            column(self.goal, (column(tools, (self._grid, 1), spacing=1), 1), self._given, spacing=_GAP)
        )
        for plot in self._plots:
            plot.setParent(self)
            plot.enlarging_wanted.connect(partial(self._toggle, plot))
        live = (partial(plot.follow, controller) for plot in (self.accuracy, self.sampling, self.variance))
        self._drawers: list[Action] = [self._draw_goal, *live]
        self._next, self._due = 0, 0
        self._timer = delayed(self, _TURN_MS, self._draw_one)
        changes = (
            controller.changed,
            controller.asked,
            controller.modeling.assessed,
            controller.tracker.changed,
        )
        for signal in changes:
            signal.connect(self.refresh)
        controller.tracker.changed.connect(self._arrange)
        self._arrange()

    def set_large(self, is_large: bool, alone: PlotPanel | None = None) -> None:
        self.is_large, self._alone = is_large, alone
        self._arrange()
        self.enlarged.emit()

    def _toggle(self, plot: PlotPanel) -> None:
        is_large = self._alone is not plot
        self.set_large(is_large, plot if is_large else None)

    def refresh(self) -> None:
        self._due = len(self._drawers)
        self._timer.soon()

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def heightForWidth(self, width: int) -> int:
        """The least that will do. A scroll area would otherwise scroll as soon as a plot could use more."""
        plots, across = self._placed
        heights = sum(plot.minimumSizeHint().height() + _GAP for plot in plots[::across])
        given = 0 if self._given.isHidden() else self._given.minimumSizeHint().height() + _GAP
        return self.goal.heightForWidth(width) + self.fold.sizeHint().height() + 1 + heights + given

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def _arrange(self) -> None:
        """A goal's own plot takes the place of the labels given, and some height from the other three."""
        wanted = view_of(self._controller.tracker.goal).plot
        self._own = own = wanted and {"shares": self.shares, "finds": self.finds, "gap": self.gap}[wanted]
        plots: list[PlotPanel] = [*filter(None, [own]), self.accuracy, self.sampling, self.variance]
        room = self.window().height() - 100 - _GOAL_HEIGHT
        is_low = not self.is_large and room < _ROOMY_PLOT * (3.4 if own is None else 4.2)
        if is_low and own and self._controller.tracker.was_reached:
            plots.append(plots.pop(0))  # the statement, which says the same, has taken its room
        plots = [self._alone] if self._alone in plots else plots
        is_abreast = len(plots) == 3 and self.window().height() < 4 * _ROOMY_PLOT
        self._place(plots, min(2 + is_abreast, len(plots)) if self.is_large else 1)
        self._given.setVisible(own is None and self._alone is None)
        for part in (self.larger, self.fold):
            part.setVisible(not self.is_large)
        self.back.setVisible(self.is_large)
        self._escape.setEnabled(self.is_large)
        for plot in self._plots:
            plot.set_low(is_low)

    def _place(self, plots: list[PlotPanel], across: int) -> None:
        if self._placed == (plots, across):
            return
        self._placed = (plots, across)
        for place, plot in enumerate(self._plots):
            self._grid.removeWidget(plot)
            self._grid.setRowStretch(place, int(place * across < len(plots)))
            self._grid.setColumnStretch(place, int(place < across))
            plot.setVisible(plot in plots)
        spare = -len(plots) % across  # the first plot takes it
        for place, plot in enumerate(plots):
            self._grid.addWidget(plot, *divmod(place and place + spare, across), 1, 1 if place else 1 + spare)

    def _draw_one(self) -> None:
        if self._controller.is_suspended or not self.isVisible():
            return
        self._drawers[self._next]()
        self._next, self._due = (self._next + 1) % len(self._drawers), self._due - 1
        if self._due:
            self._timer.start()

    def _draw_goal(self) -> None:
        report = self._controller.tracker.report
        if self._own is self.shares:
            state = self._controller.state
            of = self._controller.tracker.goal.quantity(state)
            self.shares.show_shares({"": report.shares if report else None}, state.classes, of=of)
        elif self._own is self.finds:
            self.finds.show_finds((report and report.status.finds) or Finds(0, ()))
        elif self._own is self.gap:
            self.gap.follow(self._controller)
        else:
            self._draw_labels_given()

    def _draw_labels_given(self) -> None:
        state = self._controller.state
        given = state.tally().taught_classes
        tally = state.classes.outcomes.sizes(given, len(state.classes.entries)).tolist()
        self.counts.show_counts([(state.classes.entries[at], tally[at]) for at in state.classes.outline])
        lacking = [record.name for at, record in enumerate(state.classes.active) if not tally[at]]
        self._lacking.setText(f"None yet: {listing(lacking, 3)}" if lacking and len(given) else "")
        self.how_chosen.setText(self._how_chosen())

    def _how_chosen(self) -> str:
        state = self._controller.state
        labeled, pool = state.log.labeled.values(), state.linked_pool
        if not labeled:
            return "No labels yet."
        if (
            pool is not None
            and len(labeled) >= state.size
            and state.labeled_count(in_batch=True) == state.size
        ):
            return "Every item is labeled."
        if all(item_state.origin and item_state.origin.reason == Reason.CHECK for item_state in labeled):
            return "Items chosen at random."
        return "Not a random sample: see Counts."
