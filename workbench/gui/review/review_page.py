"""The Review tab: find items, look at them, and label or relabel any number of them."""

from typing import Any

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QLineEdit, QSpinBox, QSplitter, QWidget

from workbench.core.arrays import Ints
from workbench.gui.desk import Desk
from workbench.gui.review.inspector import Inspector
from workbench.gui.review.item_list import COLUMNS, ItemList
from workbench.gui.review.page import SidePage
from workbench.gui.threads import Job, Lane
from workbench.gui.widgets import Line, abridged, button, choices, column, counted, having, refill, row, text
from workbench.project.agreement import disagreements
from workbench.project.classes import ClassList
from workbench.project.ledger import Status
from workbench.project.pool import Pool
from workbench.project.review import ReviewTable
from workbench.project.similarity import most_similar

_VIEWS = {
    "All items": "all",
    "Labeled": Status.LABELED.value,
    "Not labeled": Status.OPEN.value,
    "Skipped": Status.SKIPPED.value,
    "Unusable": Status.UNUSABLE.value,
    "Labels the model doubts": "doubted",
    "Where people disagree": "disputed",
}
_SIMILAR = 200
_AHEAD = 200  # rows predicted beyond those in sight


class ReviewPage(SidePage):
    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self._like, self._needs_listing, self._scroll_lane = -1, True, Lane("scrolling")
        self._pool: Pool | None = None
        self._classes: ClassList | None = None
        self.search = having(
            QLineEdit(),
            accessibleName="Search",
            placeholderText="Search ids, notes and cells",
            clearButtonEnabled=True,
        )
        self.view, self.given, self.predicted = (
            choices("Show", _VIEWS.items()),
            choices("Your label"),
            choices("The model's prediction"),
        )
        self.sort = choices(
            "Sort by", [("In order", "order"), *((f"By {t.lower()}", key) for t, key, _ in COLUMNS if key)]
        )
        self.sort.setItemText(self.sort.findData("predicted"), "By prediction")
        self.descending = button("↓", self._relist, "compact", "Highest first")
        self.descending.setAccessibleName("Highest first")
        self.least, self.most = (
            having(QSpinBox(), maximum=100, value=value, suffix="%", singleStep=5, accessibleName=name)
            for name, value in (("At least this sure", 0), ("At most this sure", 100))
        )
        self.as_grid, self.summary = button("Thumbnails", self._switch_layout, "compact"), Line(role="small")
        self.descending.setCheckable(True)
        self.as_grid.setCheckable(True)
        self.items, self.inspector = (
            ItemList(desk),
            Inspector(desk, "Click one. Shift, Ctrl and Ctrl+A select many."),
        )

        filters = (
            self.view,
            self.given,
            text("sure", "muted"),
            self.least,
            text("to", "muted"),
            self.most,
            self.predicted,
        )
        tools = row((self.search, 1), *filters, self.sort, self.descending, self.as_grid, spacing=6)
        work = QWidget()
        work.setLayout(column((self.items, 1), self.summary, self.inspector.answering, spacing=4))
        sides = QSplitter(handleWidth=8, childrenCollapsible=False)
        sides.addWidget(work)
        sides.addWidget(self.inspector)
        sides.setSizes([880, 380])
        self.setLayout(column(tools, (sides, 1), spacing=6))

        for box in (self.view, self.given, self.predicted, self.sort):
            box.currentIndexChanged.connect(self._relist)
        for signal in (self.search.textChanged, self.least.valueChanged, self.most.valueChanged):
            signal.connect(self._relist)
        self.items.horizontalHeader().sectionClicked.connect(self._sort_by_column)
        self.items.picked.connect(self._take_selection)
        self.items.predictions_wanted.connect(self._predict_in_sight)
        self.inspector.saved.connect(self._move_on)
        self.inspector.similar_wanted.connect(lambda like: self.show_view("similar", like))
        desk.classes_changed.connect(self._take_classes)
        desk.data_changed.connect(self._take_data)
        self._take_classes()
        self._take_data()

    def show_view(self, view: str, like: int) -> None:
        self._like, views = like, dict(_VIEWS)
        if like >= 0:
            views[f"Like {abridged(self.desk.workspace.pool.ids[like], 20)}"] = "similar"
        refill(self.view, views.items(), view)
        for box in (self.given, self.predicted, self.sort):
            box.setCurrentIndex(0)
        self.search.clear()
        self.least.setValue(0)
        self.most.setValue(100)
        self.descending.setChecked(False)
        self._relist()

    def refresh(self) -> None:
        """The list keeps its order while labels change, so that nothing moves under the pointer."""
        workspace, fit, features = self.desk.workspace, self.desk.modeling.fit, self.desk.modeling.features
        view, like, relist = self.view.currentData(), self._like, self._needs_listing
        in_sight = self.items.rows_in_sight(_AHEAD)
        wanted: dict[str, Any] = {
            "text": self.search.text(),
            "status": view if view in list(Status) else None,
            "class_index": self.given.currentData(),
            "predicted": self.predicted.currentData(),
            "probability_range": (self.least.value() / 100, self.most.value() / 100),
            "sort": self.sort.currentData(),
            "descending": self.descending.isChecked(),
        }

        def work(job: Job) -> tuple[ReviewTable, Ints | None]:
            table = ReviewTable(workspace, fit)
            only: Any = None
            table.predict(in_sight)
            if not relist:
                return table, None
            if view == "doubted":
                ranked = table.select(status=Status.LABELED, sort="doubt", descending=True)
                only = ranked[table.is_doubted[ranked]]
            elif view == "disputed":
                only = disagreements(workspace)
            elif view == "similar" and features is not None:
                only = np.r_[like, most_similar(features, like, _SIMILAR)]
            rows = table.select(only=only, progress=job.progress, **wanted)
            table.predict(rows[:_AHEAD])
            return table, rows

        if relist:
            self.lane.cancel()
        self.lane.submit(work, self._show_table, self.report, self._show_progress)

    def shut_down(self) -> None:
        super().shut_down()
        self._scroll_lane.close()
        self.items.thumbnails.close()
        self.inspector.item.pictures.close()

    def showEvent(self, event: QShowEvent) -> None:
        self._needs_listing |= not event.spontaneous()
        super().showEvent(event)
        self.items.setFocus()

    def _relist(self) -> None:
        self._needs_listing = True
        self.lane.cancel()
        self.outdate()

    def _predict_in_sight(self) -> None:
        if (table := self.items.table) is not None:
            rows, repaint = self.items.rows_in_sight(_AHEAD), self.items.viewport().update
            self._scroll_lane.submit(lambda _: table.predict(rows), lambda _: repaint(), self.report)

    def _show_progress(self, task: str, done: int, total: int) -> None:
        self.summary.setText(f"{task} to every item: {done / total:.0%}")

    def _show_table(self, result: tuple[ReviewTable, Ints | None]) -> None:
        self.items.table, rows = result
        if rows is not None:
            self._needs_listing = False
            if not np.array_equal(rows, self.items.rows):
                self.items.show_rows(rows)
                self.items.scrollToTop()
            self._take_selection()
        self.items.viewport().update()

    def _take_selection(self) -> None:
        rows, place = self.items.selected_rows(), self.items.place_of(self.items.currentIndex())
        current = None if place is None else int(self.items.rows[place])
        if not np.array_equal(rows, self.inspector.rows):
            self.inspector.select(rows, current if current in rows else None)
        words = (
            counted(len(self.items.rows), "item") if len(self.items.rows) else "No item fits these filters."
        )
        self.summary.setText(
            words + (f" · {len(rows):,} selected: your answer goes to all of them" if len(rows) > 1 else "")
        )

    def _move_on(self) -> None:
        place = self.items.place_of(self.items.currentIndex())
        if len(self.inspector.rows) == 1 and place is not None and place + 1 < len(self.items.rows):
            self.items.go_to(place + 1)
        self.items.setFocus(Qt.FocusReason.OtherFocusReason)

    def _sort_by_column(self, place: int) -> None:
        if key := COLUMNS[place][1]:
            self.descending.setChecked(
                not self.descending.isChecked() if key == self.sort.currentData() else key == "doubt"
            )
            self.sort.setCurrentIndex(self.sort.findData(key))
            self._relist()

    def _switch_layout(self) -> None:
        self.items.set_grid(self.as_grid.isChecked())

    def _take_classes(self) -> None:
        before, self._classes = self._classes, self.desk.workspace.classes
        if self._classes is before:
            return
        names = list(enumerate(abridged(name, 16) for name in self._classes.names))
        refill(self.given, [("Any label", None), *((name, index) for index, name in names)])
        refill(
            self.predicted, [("Any prediction", None), *((f"Model: {name}", index) for index, name in names)]
        )
        self.items.table = None
        self._relist()

    def _take_data(self) -> None:
        before, self._pool = self._pool, self.desk.workspace.pool
        has_images = self._pool.datasets[0].has_images
        self.items.table = None
        if self._pool is before:
            self.items.clearSelection()
            self.outdate()
            return
        self.items.thumbnails.forget()
        self.items.show_rows(np.zeros(0, np.int64))
        self.as_grid.setVisible(has_images)
        self.as_grid.setChecked(has_images)
        self._switch_layout()
        self.show_view("all", -1)
