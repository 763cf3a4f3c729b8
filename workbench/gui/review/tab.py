"""The Review tab: find items, look at them, and label or relabel any number of them."""

from functools import partial

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QShortcut, QShowEvent

from workbench.analysis.labels import has_others_labels
from workbench.analysis.review import BY_CLASS, ReviewTable
from workbench.core.arrays import Ints
from workbench.core.wording import counted
from workbench.gui.common.layout import beside, column, row
from workbench.gui.common.preferences import Preferences
from workbench.gui.common.widgets import (
    TAB_FOCUS,
    Line,
    button,
    command_button,
    having,
    quiet_slider,
    restyle,
)
from workbench.gui.common.wording import abridged, shown_keys
from workbench.gui.common.workers import Worker
from workbench.gui.item.inspector import Inspector
from workbench.gui.review.columns import Cell
from workbench.gui.review.filters import Filters
from workbench.gui.review.item_list import TILE_SIDES, ItemList
from workbench.gui.review.listing import AGAINST, AHEAD, UNFAMILIAR, ReviewList, Wanted, listing
from workbench.gui.session.background_tab import BackgroundTab
from workbench.gui.session.controller import Controller
from workbench.items.pool import Pool
from workbench.log.label_log import Status

_NO_ROWS: Ints = np.zeros(0, np.int64)


class ReviewTab(BackgroundTab):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self._needs_listing, self._scroll_worker = True, Worker(self, "scrolling")
        self._pool: Pool | None = None
        self._wants_all = self._is_waiting = False
        self._sifted_at: object = None
        self._reading = ""
        self.filters = filters = Filters(self, controller.state.classes)
        self.as_grid, self.summary = button("Thumbnails", self._switch_layout, "flat"), Line(role="muted")
        self.tile_size = quiet_slider("Thumbnail size", 90)
        having(self.tile_size, minimum=0, maximum=len(TILE_SIDES) - 1, value=Preferences().thumbnail_size)
        having(self.tile_size, pageStep=1, toolTip="Thumbnail size", focusPolicy=TAB_FOCUS)
        having(self.as_grid, checkable=True, focusPolicy=TAB_FOCUS)
        self.items = ItemList(controller)
        self.inspector = Inspector(
            controller, shown_keys("Click an item. Shift, Ctrl and Ctrl+A select several.")
        )

        order = filters.sort, filters.descending
        hint = "For items that fit none of your classes"
        self.add_class = having(command_button("Add a class…", "Add a class…", hint=hint), visible=False)
        tools = row((self.summary, 1), self.add_class, *order, self.as_grid, self.tile_size, spacing=6)
        sides = beside(
            column(tools, (self.items, 1), self.inspector.answering, spacing=4), self.inspector, 340
        )
        self.setLayout(column(filters.in_a_row(), (sides, 1), spacing=6))

        QShortcut(QKeySequence.StandardKey.SelectAll, self).activated.connect(self._select_all)
        QShortcut(QKeySequence.StandardKey.Find, self).activated.connect(self._start_search)
        filters.changed.connect(self._relist)
        self.tile_size.valueChanged.connect(self._switch_layout)
        filters.search.finished.connect(self.items.setFocus)
        self.items.filter_wanted.connect(filters.search.add_filter)
        self.items.horizontalHeader().sectionClicked.connect(self._sort_by_column)
        self.items.picked.connect(self._take_selection)
        self.inspector.saved.connect(self._sift_selection)
        self.items.predictions_wanted.connect(self._predict_in_sight)
        self.inspector.saved.connect(self._move_on)
        self.inspector.similar_wanted.connect(lambda like: self.show_view("similar", like))
        controller.classes_changed.connect(self._take_classes)
        controller.data_changed.connect(self._take_data)
        controller.asked.connect(self._conceal)
        controller.project.changed.connect(self.items.viewport().update)  # for the other questions' answers
        controller.hiding_changed.connect(self._hide_anew)
        self._take_data()

    def show_view(self, view: str, like: int) -> None:
        self._take_sources()
        if like < 0:
            self.filters.start_afresh(view, _NO_ROWS, {})
        else:
            title = f"Like {abridged(self.controller.state.pool.title(like), 20)}"
            self.filters.start_afresh(view, np.array([like]), {title: "similar"})

    def show_lassoed(self, rows: Ints) -> None:
        self.filters.start_afresh("lasso", rows, {"In the map's lasso": "lasso"})

    def refresh(self) -> None:
        """The list keeps its order while labels change, so that nothing moves under the pointer.

        Items that no longer pass the filters fade instead.
        """
        controller, items = self.controller, self.items
        self._needs_listing |= self.filters.take_team(has_others_labels(controller.state))
        self._needs_listing |= self._take_sources()
        wanted = self.filters.wanted()
        listed = None if self._needs_listing or self._is_waiting else items.rows
        sources = controller.state.frozen(), controller.modeling.model, controller.modeling.features
        unseen = controller.concealed, controller.hidden_rows()
        work = partial(listing, *sources, wanted, listed, items.rows_in_sight(AHEAD), *unseen)
        if listed is None:
            self.worker.cancel()
        show = partial(self._show_listing, wanted, controller.state.revision)
        self.worker.submit(lambda job: work(job.progress), show, self.report, self._show_progress)

    def showEvent(self, event: QShowEvent) -> None:
        self._needs_listing |= not event.spontaneous()
        super().showEvent(event)
        self.items.setFocus()

    def _take_sources(self) -> bool:
        return self.filters.take_sources([record.source for record in self.controller.state.suggestions])

    def _relist(self) -> None:
        self._needs_listing, self._wants_all = True, False
        self.worker.cancel()
        self.outdate()

    def _select_all(self) -> None:
        """Of the list that the filters describe: the one on screen may be about to go."""
        self.items.setFocus()
        self._wants_all = self._needs_listing
        self.items.clearSelection() if self._wants_all else self.items.selectAll()

    def _start_search(self) -> None:
        self.filters.search.setFocus()
        self.filters.search.selectAll()

    def _conceal(self) -> None:
        controller = self.controller
        if not controller.is_suspended and (
            controller.concealed is not None or controller.tracker.goal.has_statement
        ):
            self.items.viewport().update()
            if self.isVisible():
                self._sift_selection()
            elif self.items.is_telling:  # or the old list would show until the new one is ready
                self._empty_list()

    def _hide_anew(self) -> None:
        if self.items.is_telling:
            self._empty_list()
            self._relist()
        self.outdate()

    def _empty_list(self) -> None:
        self.items.notice = ""
        self.items.show_rows(_NO_ROWS)

    def _predict_in_sight(self) -> None:
        if (table := self.items.table) is not None:
            rows, repaint = self.items.rows_in_sight(AHEAD), self.items.viewport().update
            self._scroll_worker.submit(lambda _: table.predict(rows), lambda _: repaint(), self.report)

    def _show_progress(self, task: str, done: int, total: int) -> None:
        self.summary.setText(f"{task}: {done / total:.0%}" if total else f"{task}…")

    def _show_listing(self, wanted: Wanted, revision: object, made: ReviewList) -> None:
        items = self.items
        items.table, self._sifted_at = made.table, revision
        self.add_class.setVisible(wanted.view == UNFAMILIAR and not self.controller.is_demo)
        items.show_columns(
            {
                Cell.TEAM: self.filters.is_team or bool(made.table.is_tie.any()),
                Cell.CHANCE: wanted.sort.startswith(BY_CLASS),
                Cell.DOUBT: wanted.sort == "doubt" or wanted.view in ("doubted", Status.LABELED),
                Cell.SUGGESTED: wanted.view.startswith(AGAINST),
                Cell.OTHERS: len(self.controller.project.controllers) > 1,
                Cell.NOTE: made.table.has_notes,
            }
        )
        if made.unfit is None:
            self._needs_listing, self._is_waiting = False, made.is_waiting
            items.is_telling, items.is_problem = made.is_telling, bool(made.problem)
            items.hidden_when_listed = made.table.hidden
            state = self.controller.state
            is_coming = state.may_guess or wanted.showing
            awaited = "Waiting for the model…" if is_coming else "The model needs some labels first."
            self._reading = awaited if made.is_waiting else made.reading
            lack = awaited if made.is_waiting else f"No item fits these filters.\n{made.reading}"
            items.notice = made.problem or lack.strip()
            restyle(self.filters.search, "role", "problem" if made.problem else "")
            self.filters.search.setAccessibleDescription(made.problem)
            if not np.array_equal(made.rows, items.rows):
                items.show_rows(made.rows)
                items.scrollToTop()
            items.unfit = np.zeros(len(items.rows), bool)
            items.show_search(made.query, wanted.sort, wanted.descending)
            self.inspector.item.highlights.mark(hits=made.query.terms_in_texts if made.query else ())
            if self._wants_all:
                self._select_all()
        elif made.rows is items.rows and not made.is_waiting:
            items.unfit = made.unfit
        self._sift_selection()
        items.viewport().update()

    def _sift_selection(self) -> None:
        self._take_selection(is_new=False)

    def _take_selection(self, is_new: bool = True) -> None:
        items, state = self.items, self.controller.state
        is_many = len(items.selected_rows()) > 1 or len(items.rows) == 1
        if is_many and self._sifted_at != state.revision and not self.controller.is_suspended:
            # Keys are quicker than the background, and must not reach what was just answered.
            passing = ReviewTable(state, None).select(**self.filters.on_answers())
            items.unfit, self._sifted_at = items.unfit | ~np.isin(items.rows, passing), state.revision
        rows, place = items.selected_rows(), items.place_of(items.currentIndex())
        current = None if place is None else int(items.rows[place])
        if not np.array_equal(rows, self.inspector.rows):
            self.inspector.select(rows, current if current in rows else None, is_new)
        faded = int(items.unfit.sum())
        parts = {
            counted(len(items.rows) - faded, "item"): True,
            f"{len(rows):,} selected: your answer goes to all of them": len(rows) > 1,
            f"{faded:,} faded, since they no longer fit these filters": faded,
            self._reading: self._reading and len(items.rows),
        }
        self.summary.setText(" · ".join(words for words, applies in parts.items() if applies))

    def _move_on(self) -> None:
        place = self.items.place_of(self.items.currentIndex())
        if len(self.inspector.rows) == 1 and place is not None and place + 1 < len(self.items.rows):
            self.items.go_to(place + 1)
        self.items.setFocus(Qt.FocusReason.OtherFocusReason)

    def _sort_by_column(self, place: int) -> None:
        self.filters.sort_by(self.items.columns[place])

    def _switch_layout(self) -> None:
        size, is_grid = self.tile_size.value(), self.as_grid.isChecked()
        if size != Preferences().thumbnail_size:
            Preferences().thumbnail_size = size
        self.tile_size.setVisible(is_grid)
        self.items.set_grid(is_grid, TILE_SIDES[size])

    def _take_classes(self) -> None:
        if (classes := self.controller.state.classes) is not self.filters.classes:
            is_list_kept = self.filters.take_classes(classes)
            self.items.table = None
            self.items.arrange()
            self.outdate() if is_list_kept else self._relist()

    def _take_data(self) -> None:
        before, self._pool = self._pool, self.controller.state.pool
        has_images = self._pool.has_images
        self.items.table = None
        if self._pool is before:
            self.items.clearSelection()
            self.outdate()
            return
        self.items.take_pool()
        self.filters.take_pool(self._pool, self.items.column_layout.data_columns)
        self.as_grid.setVisible(has_images)
        self.as_grid.setChecked(has_images)
        self._switch_layout()
        self.show_view("all", -1)
