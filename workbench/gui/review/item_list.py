"""The list of items, as a table or as a grid of thumbnails.

Both are table views, which touch only the cells in sight; a list view would lay out every item.
"""

from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import (
    QAbstractTableModel,
    QEvent,
    QItemSelection,
    QModelIndex,
    QRect,
    Qt,
    Signal,
)
from PySide6.QtGui import QColor, QContextMenuEvent, QKeyEvent, QPainter, QPaintEvent, QPen, QResizeEvent
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QMenu, QTableView

from workbench.analysis.review import ReviewTable
from workbench.analysis.search import ParsedSearch, filters_like
from workbench.core.arrays import Bools, Ints
from workbench.gui.common.pictures import Thumbnails
from workbench.gui.common.theme import colours
from workbench.gui.common.widgets import ModelIndex, having
from workbench.gui.common.wording import caption, shortened, tip
from workbench.gui.review.column_layout import ColumnLayout
from workbench.gui.review.columns import (
    Cell,
    ListColumn,
    caption_lines,
    item_cells,
    paint_captions,
    paint_cell,
)
from workbench.gui.session.controller import Controller


class ListModel(QAbstractTableModel):
    """Gives the view its size, headings and accessible text. The view paints the cells itself."""

    def __init__(self, view: "ItemList") -> None:
        super().__init__(view)
        self.view, self.lines, self.across = view, 0, 1

    def rowCount(self, parent: ModelIndex | None = None) -> int:
        return self.lines

    def columnCount(self, parent: ModelIndex | None = None) -> int:
        return self.across

    def data(self, index: ModelIndex, role: int = 0) -> Any:
        view, roles = self.view, Qt.ItemDataRole
        is_wanted = role in (roles.AccessibleTextRole, roles.ToolTipRole)
        if not is_wanted or (place := view.place_of(index)) is None:
            return None
        words = (
            ", ".join(filter(None, view.cells(place)))
            if view.is_grid
            else shortened(view.text_at(place, view.columns[index.column()]), 1000)
        )
        return tip(words) if role == roles.ToolTipRole else words

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        view = self.view
        if orientation != Qt.Orientation.Horizontal or view.is_grid or section >= len(view.columns):
            return None
        column = view.columns[section]
        if role == Qt.ItemDataRole.TextAlignmentRole:
            side = Qt.AlignmentFlag.AlignRight if column.is_number else Qt.AlignmentFlag.AlignLeft
            return side | Qt.AlignmentFlag.AlignVCenter
        if role == Qt.ItemDataRole.ToolTipRole:
            return tip(view.column_layout.explained(column))
        return view.column_layout.heading(column) if role == Qt.ItemDataRole.DisplayRole else None

    def index_of(self, place: int) -> QModelIndex:
        return self.index(*(divmod(place, self.across) if self.view.is_grid else (place, 0)))

    def selection_of(self, chosen: Bools) -> QItemSelection:
        """The chosen places, as at most three rectangles for each run of them."""
        selection, last, is_grid = QItemSelection(), self.across - 1, self.view.is_grid
        for start, stop in (
            np.flatnonzero(np.diff(chosen, prepend=False, append=False)).reshape(-1, 2).tolist()
        ):
            first, final = self.index_of(start), self.index_of(stop - 1)
            if not is_grid or first.row() == final.row():
                selection.select(first, final if is_grid else final.siblingAtColumn(last))
                continue
            selection.select(first, first.siblingAtColumn(last))
            selection.select(final.siblingAtColumn(0), final)
            if final.row() - first.row() > 1:
                selection.select(first.sibling(first.row() + 1, 0), final.sibling(final.row() - 1, last))
        return selection


TILE_SIDES = (96, 112, 132, 164, 204, 272, 400)
_MEASURED_COLUMNS = 60
_GRID_KEYS = (Qt.Key.Key_Left, Qt.Key.Key_Right, Qt.Key.Key_Home, Qt.Key.Key_End)
_SIDEWAYS = {Qt.Key.Key_Left: -120, Qt.Key.Key_Right: 120}


class ItemList(QTableView):
    picked = Signal()
    predictions_wanted = Signal()  # for the rows in sight
    filter_wanted = Signal(str)  # as it is typed in the search box

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        having(self, accessibleName="Items", showGrid=False, tabKeyNavigation=False)
        self._controller, self.is_grid, self.tile_side = controller, False, TILE_SIDES[2]
        self.rows: Ints = np.zeros(0, np.int64)
        self.unfit: Bools = np.zeros(0, bool)  # for each of `rows`: it no longer passes the filters
        self.table: ReviewTable | None = None
        self.is_telling = False  # being listed, or the place in the list, tells of an item's label or guess
        # For the pool's rows; the list tells nothing of them.
        self.hidden_when_listed: Bools = np.zeros(0, bool)
        self.notice, self.is_problem = "", False  # shown in place of an empty list
        self.column_layout = ColumnLayout(controller)
        self._is_arranging, self._caption_height = False, 0
        self.thumbnails, self._model = Thumbnails(self, 2 * self.tile_side), ListModel(self)
        self.setModel(self._model)
        self.setVerticalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().hide()
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        header = self.horizontalHeader()
        header.setHighlightSections(False)
        header.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        # Drawing a heading asks about its whole column's selection, which is slow for many rows.
        header.setSelectionModel(type(self.selectionModel())(self._model, self))
        header.sectionPressed.disconnect()  # a click on a heading sorts; it must not select every item
        header.sectionEntered.disconnect()
        header.sectionResized.connect(self._keep_width)
        self.thumbnails.arrived.connect(self.viewport().update)
        self.selectionModel().selectionChanged.connect(self.picked)
        self.set_grid(False)

    @property
    def columns(self) -> list[ListColumn]:
        return self.column_layout.columns

    def take_pool(self) -> None:
        self.thumbnails.forget()
        self.column_layout.take_pool()
        self.show_rows(np.zeros(0, np.int64))

    def set_grid(self, is_grid: bool, tile_side: int | None = None) -> None:
        self.tile_side, header = tile_side or self.tile_side, self.horizontalHeader()
        self.thumbnails.sharpen(round(1.5 * self.tile_side * self.devicePixelRatioF()))
        behaviours = QAbstractItemView.SelectionBehavior
        self.setSelectionBehavior(behaviours.SelectItems if is_grid else behaviours.SelectRows)
        header.setVisible(not is_grid)
        self._reshape(is_grid)
        modes = QHeaderView.ResizeMode
        header.setSectionResizeMode(modes.Stretch if is_grid else modes.Interactive)
        self.arrange()

    def show_rows(self, rows: Ints) -> None:
        model = self._model
        model.beginResetModel()
        if rows is not self.rows:
            self.unfit = np.zeros(len(rows), bool)
        self.rows = rows
        self.column_layout.put_in_order()
        model.across = self._tiles_across() if self.is_grid else len(self.columns)
        model.lines = -(-len(rows) // model.across) if self.is_grid else len(rows)
        model.endResetModel()
        self.arrange()
        self.verticalScrollBar().setSingleStep(40)
        self.picked.emit()

    def show_search(self, query: ParsedSearch | None, sort: str, descending: bool) -> None:
        """The columns that are filtered come first, and the one that is sorted by is brought into sight."""
        layout = self.column_layout
        is_new_sort = sort != layout.sort
        layout.query, layout.sort, layout.descending = query, sort, descending
        layout.put_in_order()
        self.arrange()
        sorted_by = [place for place, column in enumerate(self.columns) if layout.is_sorted_by(column)]
        if is_new_sort and sorted_by and not self.is_grid:
            bar, left = self.horizontalScrollBar(), self.horizontalHeader().sectionPosition(sorted_by[0])
            self.updateGeometries()
            least = left + self.columnWidth(sorted_by[0]) - self.viewport().width()
            bar.setValue(min(max(bar.value(), least), left))

    def show_columns(self, wanted: dict[Cell, bool]) -> None:
        """Some have room only when they have something to say."""
        hidden = {cell for cell, is_wanted in wanted.items() if not is_wanted}
        if hidden != self.column_layout.hidden:
            self.column_layout.hidden = hidden
            self.arrange()

    def arrange(self) -> None:
        """Fits the columns to their contents, and the tiles to the classes' names."""
        header, metrics, state = self.horizontalHeader(), self.fontMetrics(), self._controller.state
        self._is_arranging = True
        header.setStretchLastSection(False)
        for place, column in enumerate(self.columns[: min(header.count(), _MEASURED_COLUMNS)]):
            header.setSectionHidden(place, not self.is_grid and column.source in self.column_layout.hidden)
            if not self.is_grid:
                header.resizeSection(place, self.column_layout.width(column, metrics))
        header.setStretchLastSection(not self.is_grid and not self.columns[-1].is_number)
        self._is_arranging = False
        height = metrics.height() + 12
        if self.is_grid:
            lines = caption_lines(state.classes.titles, self.font(), self.tile_side - 12)
            self._caption_height = lines * metrics.height()
            height = self.tile_side + 2 * self._caption_height
        self.verticalHeader().setDefaultSectionSize(height)
        header.viewport().update()

    def selectAll(self) -> None:
        if self.unfit.all():
            self.clearSelection()
        else:
            super().selectAll()

    def scrollTo(self, index: ModelIndex, hint: Any = QAbstractItemView.ScrollHint.EnsureVisible) -> None:
        """Moving to another item leaves the same columns in sight."""
        left = self.horizontalScrollBar().value()
        super().scrollTo(index, hint)
        self.horizontalScrollBar().setValue(left)

    def place_of(self, index: ModelIndex) -> int | None:
        place = index.row() * self._model.across + index.column() if self.is_grid else index.row()
        return place if index.isValid() and place < len(self.rows) else None

    def go_to(self, place: int) -> None:
        self.setCurrentIndex(self._model.index_of(place))

    def rows_in_sight(self, margin: int = 0) -> Ints:
        places = self._places_in_sight()
        return self.rows[max(places.start - margin, 0) : places.stop + margin]

    def selected_rows(self) -> Ints:
        """An item that no longer passes the filters can be selected only on its own."""
        chosen = self._selected()
        if chosen.sum() > 1:
            concealed = self._controller.concealed
            chosen &= ~self.unfit & (self.rows != (-1 if concealed is None else concealed))
        return self.rows[chosen]

    def cells(self, place: int) -> list[str]:
        row = int(self.rows[place])
        cells = item_cells(self._controller.state, self.table, row, self._controller.hidden_rows()[row])
        if row == self._controller.concealed:
            cells[Cell.LABEL] = "(hidden for now)"
        elif not (self.is_grid or self._controller.hidden_rows()[row]):
            others = self._controller.other_answers(row).items()
            cells[Cell.OTHERS] = " · ".join(f"{name}: {words}" for name, words in others)
        return cells

    def text_at(self, place: int, column: ListColumn) -> str:
        if isinstance(column.source, Cell):
            return self.cells(place)[column.source]
        return self.column_layout.contents(int(self.rows[place]), column)

    def event(self, event: QEvent) -> bool:
        is_offer = event.type() == QEvent.Type.ShortcutOverride
        if is_offer and isinstance(event, QKeyEvent) and event.key() in _GRID_KEYS:
            event.accept()  # they move the selection here, and the slider once a class is picked
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        step = next((step for key, step in _SIDEWAYS.items() if key == event.key()), 0)
        if step and not self.is_grid:
            self.horizontalScrollBar().setValue(self.horizontalScrollBar().value() + step)
        else:
            super().keyPressEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        index = self.indexAt(event.pos())
        place = None if self.is_grid else self.place_of(index)
        if place is not None and (column := self.columns[index.column()].shown):
            menu = QMenu(self)
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            for words in filters_like(column, int(self.rows[place])):
                menu.addAction(
                    caption(f"Only {shortened(words, 70)}"), partial(self.filter_wanted.emit, words)
                )
            menu.popup(event.globalPos()) if menu.actions() else menu.deleteLater()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self.is_grid and self._tiles_across() != self._model.across:
            self._reshape(True)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._controller.is_suspended:
            return
        if not len(self.rows):
            with QPainter(self.viewport()) as painter:
                painter.setPen(QColor(colours().danger if self.is_problem else colours().muted))
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(self.viewport().rect().adjusted(60, 0, -60, 0), flags, self.notice)
            return
        if self.table is not None and not self.table.is_predicted(self.rows_in_sight()):
            self.predictions_wanted.emit()
        in_sight = self.rows_in_sight()
        is_unseen = self._controller.hidden_rows()[in_sight]
        if self.is_telling:
            is_unseen &= self.hidden_when_listed[in_sight]
        in_sight = in_sight[~is_unseen]
        self._controller.sightings.add_labels(in_sight.tolist())
        chosen = self.selected_rows() if self.unfit.any() else ()
        with QPainter(self.viewport()) as painter:
            for place in self._places_in_sight():
                index = self._model.index_of(place)
                paint = self._paint_tile if self.is_grid else self._paint_line
                is_selected = self.selectionModel().isSelected(index)
                if is_selected and self.unfit[place]:
                    is_selected = np.array_equal(chosen, self.rows[place : place + 1])
                painter.setOpacity(0.45 if self.unfit[place] and not is_selected else 1)
                paint(painter, self.visualRect(index), place, is_selected)
        if self.table is not None:  # afterwards, since a prediction may arrive while the list is drawn
            self._controller.sightings.add(in_sight[self.table.are_guessed(in_sight)])

    def _selected(self) -> Bools:
        chosen = np.zeros((self._model.lines, self._model.across if self.is_grid else 1), bool)
        selection = self.selectionModel().selection()
        for span in map(selection.at, range(selection.count())):
            chosen[span.top() : span.bottom() + 1, span.left() * self.is_grid : span.right() + 1] = True
        return chosen.ravel()[: len(self.rows)]

    def _reshape(self, is_grid: bool) -> None:
        """The same items stay selected and in sight."""
        chosen, current = self._selected(), self.place_of(self.currentIndex())
        in_sight = self._places_in_sight()
        self.is_grid = is_grid
        self.show_rows(self.rows)
        if not len(self.rows):
            return
        model = self.selectionModel()
        if current is not None:
            model.setCurrentIndex(self._model.index_of(current), model.SelectionFlag.NoUpdate)
        model.select(self._model.selection_of(chosen), model.SelectionFlag.ClearAndSelect)
        self.updateGeometries()
        anchor = current if current is not None and current in in_sight else in_sight.start
        self.scrollTo(self._model.index_of(anchor), QAbstractItemView.ScrollHint.PositionAtTop)

    def _keep_width(self, place: int, _: int, width: int) -> None:
        if not (self._is_arranging or self.is_grid) and self.horizontalHeader().underMouse():
            self.column_layout.dragged[self.columns[place]] = width

    def _places_in_sight(self) -> range:
        first, last = max(self.rowAt(0), 0), self.rowAt(self.viewport().height() - 1)
        end, each = (self._model.lines if last < 0 else last + 1), self._model.across if self.is_grid else 1
        return range(first * each, min(end * each, len(self.rows)))

    def _tiles_across(self) -> int:
        return max((self.width() - 14) // self.tile_side, 1)

    def _paint_line(self, painter: QPainter, first: QRect, place: int, is_selected: bool) -> None:
        palette, cells, width = colours(), self.cells(place), self.viewport().width()
        layout = self.column_layout
        if is_selected or place % 2:
            line = QRect(0, first.top(), width, first.height())
            painter.fillRect(line, QColor(palette.accent_soft if is_selected else palette.raised))
        for at in range(max(self.columnAt(0), 0), len(self.columns)):
            if self.isColumnHidden(at):
                continue
            column, left = self.columns[at], self.columnViewportPosition(at)
            if left > width:
                break
            box = QRect(left + 6, first.top(), self.columnWidth(at) - 12, first.height())
            source = column.source
            words = (
                cells[source] if isinstance(source, Cell) else layout.contents(int(self.rows[place]), column)
            )
            is_searched = source in (Cell.ITEM, Cell.NOTE) or not isinstance(source, Cell)
            terms = layout.query.terms_in(column.shown) if layout.query and is_searched else []
            paint_cell(painter, box, column, words, cells, self._controller.state.classes, terms)

    def _paint_tile(self, painter: QPainter, tile: QRect, place: int, is_selected: bool) -> None:
        state = self._controller.state
        palette, inner, height = colours(), tile.adjusted(6, 6, -6, -4), self._caption_height
        if is_selected:
            painter.setPen(QPen(QColor(palette.accent), 2))
            painter.setBrush(QColor(palette.accent_soft))
            painter.drawRoundedRect(tile.adjusted(2, 2, -2, -2), 4, 4)
        frame = inner.adjusted(0, 0, 0, -2 * height - 3)  # two captions go below it
        if not self.thumbnails.draw(painter, frame, state.pool.image(int(self.rows[place]))):
            painter.fillRect(frame, QColor(palette.grid))
        box = QRect(inner.left(), frame.bottom() + 3, inner.width(), height)
        watched = None if self.table is None else self.table.watched
        paint_captions(painter, box, self.cells(place), state.classes, watched)
