"""The Counts tab: the classes' shares of the pool and of its subsets, and comparisons for a paper."""

from dataclasses import dataclass, replace
from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QApplication, QComboBox, QHeaderView, QListWidget, QListWidgetItem, QWidget

from workbench.analysis.predictors import predictors
from workbench.analysis.subsets import Breakdown, breakdown, breakdowns
from workbench.core.errors import WorkbenchError
from workbench.core.results import Difference, Regression
from workbench.core.spreadsheet_text import as_pasted, guarded
from workbench.goals.base import Goal
from workbench.goals.comparisons import compare, regress
from workbench.goals.results import shares, shares_by
from workbench.gui.common.layout import STRETCH, beside, column, framed, holding, row, scrolling
from workbench.gui.common.widgets import (
    Line,
    TextGrid,
    button,
    choices,
    command_button,
    having,
    hide_if,
    narrowable,
    refill,
    selectable,
    text,
)
from workbench.gui.common.workers import Job
from workbench.gui.goal_views import aimed_at, view_of
from workbench.gui.plots.bars import SharesBySubset, SharesPlot
from workbench.gui.session.background_tab import BackgroundTab
from workbench.gui.session.controller import Controller
from workbench.log.classes import ClassList
from workbench.project.state import ProjectState
from workbench.sampling.group_census import GROUP

_MOST_LINES, _MOST_TERMS_IN_SIGHT = 240, 8
_LINE_HEIGHT, _TALL_LINE_HEIGHT, _AROUND_LINES = 24, 48, 90
_QUANTITIES = [("Share of the items", "class"), ("Mean stated probability", "probability")]
_KINDS = [
    ("Difference between two subsets", "difference"),
    ("Logistic regression", "logistic"),
    ("Linear regression", "linear"),
]
_ABOUT = [("About such items in general", "population"), ("About these items only", "pool")]


@dataclass(frozen=True, eq=False)
class _Counted:
    breakdowns: list[str]
    predictors: list[str]
    classes: ClassList
    of: str
    breakdown: Breakdown | None = None
    shares: SharesBySubset | None = None
    problem: str = ""
    comparison: Difference | Regression | str = ""  # or why there is none


class CountsTab(BackgroundTab):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self.of = choices("What to estimate", _QUANTITIES)
        self.batch = choices("Which batch to count", visible=False)
        self.by, self.and_by = choices("Count by"), choices("A second column to count by")
        self.plot, self.hint = SharesPlot(_MOST_LINES, in_full=True), Line(role="muted")
        hint = "Draw items until each of these subsets has the margin of error that your goal asks for"
        self.aim = button("Narrow each subset's interval", self._aim, hint=hint, visible=False)
        self.export = command_button("Export the counts…", "Export the counts…")
        hide_if(controller.is_demo, self.export)
        self.comparison = ComparisonPanel()
        self._breakdowns: list[str] | None = None
        self._batches: object = None
        self._quantities: object = False, "class"
        shown = column(
            row(self.of, self.batch, self.by, self.and_by, STRETCH, self.export),
            (scrolling(holding(column(self.plot, STRETCH))), 1),
            row((self.hint, 1), self.aim),
            spacing=6,
        )
        self.setLayout(column(beside(shown, self.comparison, 400)))
        for box in (self.of, self.batch, self.by, self.and_by):
            box.currentIndexChanged.connect(self.outdate)
        self.comparison.changed.connect(self.outdate)

    @property
    def columns(self) -> list[str]:
        """Those that are counted by."""
        first, second = self.by.currentData(), self.and_by.currentData()
        return list(dict.fromkeys(filter(None, [first, first and second])))

    def refresh(self) -> None:
        project, wanted, goal = self.controller.state.frozen(), self.columns, self.controller.tracker.goal
        if self._quantities != (now := (project.groups is not None, goal.quantity(project))):
            self._quantities = now
            refill(self.of, [*_QUANTITIES, *[("Share of the groups", GROUP)] * now[0]], now[1])
        of = self.of.currentData()
        if self._breakdowns is None:
            wanted = goal.options(project.classes).get("by", [])
        request, count = self.comparison.request(), project.spec.batch_count
        if self._batches != (count, project.batch):
            self._batches, numbers = (count, project.batch), range(1, count + 1)
            refill(self.batch, [*((f"Batch {n}", n) for n in numbers), ("All batches", 0)], project.batch)
            self.batch.setVisible(count > 1)
        batch = self.batch.currentData() or None

        def work(_: Job) -> _Counted:
            state = project.of_batch(batch)
            found = _Counted(breakdowns(state), predictors(state), state.classes, of)
            try:
                subsets = (
                    breakdown(state, by) if (by := [c for c in wanted if c in found.breakdowns]) else None
                )
                counted: SharesBySubset = {"": shares(state, of)}
                if subsets:
                    counted = {
                        ", ".join(cells): each for cells, each in (shares_by(state, by, of) or {}).items()
                    }
            except WorkbenchError as error:
                return replace(found, problem=str(error))
            return replace(
                found, breakdown=subsets, shares=counted, comparison=request.run(state, subsets, of)
            )

        self.worker.submit(work, self._show, self.report)

    def _show(self, found: _Counted) -> None:
        subsets, goal = found.breakdown, self.controller.tracker.goal
        if found.breakdowns != self._breakdowns:
            self._breakdowns, (first, second, *_) = (
                found.breakdowns,
                [*(subsets.columns if subsets else ()), 0, 0],
            )
            refill(
                self.by, [("All items together", None), *((f"By {c}", c) for c in found.breakdowns)], first
            )
            refill(
                self.and_by,
                [("and nothing else", None), *((f"and {c}", c) for c in found.breakdowns)],
                second,
            )
        self.comparison.show_found(found)
        self.and_by.setVisible(bool(self.columns) and len(found.breakdowns) > 1)
        shown, hint = found.shares or {}, found.problem or view_of(goal).on_counts
        if found.of == GROUP and not found.problem and goal.quantity(self.controller.state) != GROUP:
            hint = "A glance does not count a group. For narrow intervals, make “Count the groups” your goal."
        if subsets and (len(shown) + 1) * len(found.classes) > _MOST_LINES:
            name, hint = self.comparison.wanted.currentData(), "Only the class chosen at the right fits here."
            shown = {subset: {name: each[name]} for subset, each in shown.items() if each}
        self.plot.show_shares(shown, found.classes, subsets.title if subsets else None, found.of)
        lines = len(self.plot.lines) or 4
        self.plot.setFixedHeight(
            _AROUND_LINES + max(lines * _LINE_HEIGHT, min(lines * _TALL_LINE_HEIGHT, 440))
        )
        self.export.setEnabled(bool(self.plot.bars))
        self.aim.setVisible(bool(subsets and not self.controller.is_demo and self._aimed != goal))
        if any(bar.share.stops_above for bar in self.plot.bars):
            hint = f"A class with + may be commoner, since some answers stop at its parent. {hint}"
        self.hint.setText(hint.strip())

    @property
    def _aimed(self) -> Goal:
        return aimed_at(self.controller.tracker.goal, self.columns, self.of.currentData() == GROUP)

    def _aim(self) -> None:
        self.controller.set_goal(self._aimed)
        self.outdate()


@dataclass(frozen=True)
class _Request:
    kind: str
    class_name: str | None
    pair: tuple[str | None, str | None]
    columns: list[str]
    about: str

    def run(self, state: ProjectState, subsets: Breakdown | None, of: str) -> Difference | Regression | str:
        """For a worker. Whatever is not on offer any more gives way to the first that is."""
        names = state.classes.titles
        name = self.class_name if self.class_name in names else names[0]
        if of == GROUP:
            return "Comparisons are about items. To make one, choose the share of the items, above the plot."
        try:
            if self.kind != "difference":
                if not self.columns:
                    return "Tick the columns that may bear on the class."
                return regress(state, name, self.columns, self.kind, None, self.about, of)
            if subsets is None:
                return "To compare two subsets, choose a column to count by, above the plot."
            pair = self.pair if set(self.pair) <= set(subsets.names) else subsets.names[:2]
            return compare(state, name, subsets.columns, pair, self.about, of)
        except WorkbenchError as error:
            return str(error)


class ComparisonPanel(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.kind, self.about = choices("The analysis", _KINDS), choices("What the interval is about", _ABOUT)
        self.wanted, self.first, self.second = (
            narrowable(choices(name)) for name in ("The class", "The first subset", "The second subset")
        )
        self.columns = having(QListWidget(), accessibleName="The columns", maximumHeight=170, visible=False)
        self.terms = having(TextGrid("The regression's terms"), visible=False)
        self.words = selectable(text(wrap=True))
        self.copy = button("Copy for a paper", self._copy, hint="The result, and a paragraph on the method")
        self._pair = holding(row((self.first, 1), text("minus", "muted"), (self.second, 1)))
        self._for_paper = ""
        chosen = row(text("Class", "muted"), (self.wanted, 1)), self._pair, self.columns, self.about
        parts = text("Compare", "title"), self.kind, *chosen, self.terms, self.words, row(self.copy, STRETCH)
        self.setLayout(column(scrolling(framed(column(*parts, STRETCH, margin=12)))))
        for box in (self.kind, self.about, self.wanted, self.first, self.second):
            box.currentIndexChanged.connect(self.changed)
        self.columns.itemChanged.connect(self.changed)

    def request(self) -> _Request:
        ticked = [item.text() for item in self._items() if item.checkState() == Qt.CheckState.Checked]
        pair = self.first.currentData(), self.second.currentData()
        return _Request(
            self.kind.currentData(), self.wanted.currentData(), pair, ticked, self.about.currentData()
        )

    def show_found(self, found: _Counted) -> None:
        request, result = self.request(), found.comparison or found.problem
        names = found.breakdown.names if found.breakdown else []
        pair = request.pair if set(request.pair) <= set(names) else [*names, None, None]
        _offer(self.wanted, list(found.classes.titles), request.class_name)
        _offer(self.first, names, pair[0])
        _offer(self.second, names, pair[1])
        if [item.text() for item in self._items()] != found.predictors:
            with QSignalBlocker(self.columns):
                self.columns.clear()
                self.columns.addItems(found.predictors)
                for item in self._items():
                    item.setCheckState(Qt.CheckState(2 * (item.text() in request.columns)))
        self._pair.setVisible(request.kind == "difference" and bool(names))
        self.columns.setVisible(request.kind != "difference")
        self.terms.setVisible(isinstance(result, Regression))
        self.copy.setVisible(not isinstance(result, str))
        self.words.setText(result if isinstance(result, str) else result.text)
        if isinstance(result, Regression):
            header, *lines = result.table()
            self.terms.fill(header, lines)
            self.terms.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
            rows = min(len(lines), _MOST_TERMS_IN_SIGHT) * self.terms.rowHeight(0)
            self.terms.setFixedHeight(rows + self.terms.horizontalHeader().sizeHint().height() + 4)
        parts = [] if isinstance(result, str) else [result.text, result.methods]
        table = [as_pasted(result.table())] if isinstance(result, Regression) else []
        self._for_paper = "\n\n".join([*table, *map(guarded, parts)])

    def _items(self) -> list[QListWidgetItem]:
        return [self.columns.item(place) for place in range(self.columns.count())]

    def _copy(self) -> None:
        QApplication.clipboard().setText(self._for_paper)


def _offer(box: QComboBox, names: list[str], current: Any) -> None:
    """A list that is open is left alone, unless its entries have changed."""
    if [box.itemData(place) for place in range(box.count())] != names:
        refill(box, ((name, name) for name in names), current)
