"""A page's items, all in sight at once. It knows which of them have really been drawn."""

import time

from PySide6.QtCore import QEvent, QPoint, QRect, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen, QPixmap, QResizeEvent
from PySide6.QtWidgets import QAbstractScrollArea, QFrame

from workbench.gui.common.painting import CUT_MIDDLE, ink_on
from workbench.gui.common.pictures import Thumbnails
from workbench.gui.common.theme import colours, translucent
from workbench.gui.common.widgets import delayed, having
from workbench.gui.pages.layouts import Drawn, PageGrid, PageLayout, layout_for
from workbench.gui.pages.supply import LEFT_OPEN, UNUSABLE, Marks
from workbench.gui.session.controller import Controller

GLANCE_SECONDS = 0.35  # what has been on screen for less was not looked at, as after a double press
_SIDEWAYS = 300
_KEPT_STAMPS = 180
_THUMBNAIL_SIDES = (256, 384, 512, 768)


class PageView(QAbstractScrollArea):
    marked = Signal()
    pointed = Signal()  # `current` is another
    resized = Signal()

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        having(self, accessibleName="The page's items", focusPolicy=Qt.FocusPolicy.StrongFocus)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.viewport().setMouseTracking(True)
        self._controller, self.thumbnails = controller, Thumbnails(self, _THUMBNAIL_SIDES[0])
        self.rows: list[int] = []
        self.marks = Marks()
        self.current: int | None = None  # the row that the pointer or the arrow keys are on
        self.unreadable: set[int] = set()
        self.drawn_at: dict[int, float] = {}
        self._ahead: list[int] = []
        self._stamps: dict[tuple[object, ...], QPixmap] = {}
        self._stamping = delayed(self, 0, self._stamp_ahead)
        self._stamped_ahead = 0
        self._follows_mouse = False
        self._pointer = QPoint()
        self.take_pool()
        self.thumbnails.arrived.connect(self._take_thumbnails)

    def take_pool(self) -> None:
        self.thumbnails.forget()
        self.item_layout: PageLayout = layout_for(
            self._controller.state.pool, self.fontMetrics(), self.thumbnails
        )
        self._ahead, self._stamps = [], {}
        self.show_page([], Marks())

    def show_page(self, rows: list[int], marks: Marks) -> None:
        self.rows, self.marks, self.drawn_at, self.unreadable = rows, marks, {}, set()
        self.point_at(None)
        self._arrange()

    def load_ahead(self, rows: list[int]) -> None:
        self._ahead, self._stamped_ahead = rows, 0
        self._stamping.start() if self.item_layout.is_slow else self.viewport().update()

    def seen(self) -> list[int]:
        """The rows that are drawn whole now, and have been for long enough."""
        latest = time.monotonic() - GLANCE_SECONDS
        return [row for row in self.rows if self.drawn_at.get(row, latest + 1) <= latest]

    def point_at(self, row: int | None, by_mouse: bool = False) -> None:
        self._follows_mouse = by_mouse
        if row != self.current:
            self.current = row
            self.viewport().update()
            self.pointed.emit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()
        self.resized.emit()

    def viewportEvent(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Leave and self._follows_mouse:
            self.point_at(None)
        return super().viewportEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        """A pointer that merely rests on the page does not point."""
        spot = event.position().toPoint()
        if (spot - self._pointer).manhattanLength() > (0 if self._follows_mouse else 6):
            self._pointer = spot
            self.point_at(self._row_at(spot), by_mouse=True)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        row, self._pointer = self._row_at(event.position().toPoint()), event.position().toPoint()
        if row is not None and event.button() == Qt.MouseButton.LeftButton:
            self.point_at(row, by_mouse=True)
            self._toggle()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        keys, across, count = Qt.Key, self._grid.across, len(self.rows)
        key = keys(event.key())
        steps = {keys.Key_Left: -1, keys.Key_Right: 1, keys.Key_Up: -across, keys.Key_Down: across}
        if not count:
            event.ignore()
        elif key in (keys.Key_Left, keys.Key_Right) and self.horizontalScrollBar().maximum():
            self.horizontalScrollBar().setValue(self.horizontalScrollBar().value() + _SIDEWAYS * steps[key])
        elif key in steps and self.current is None:
            self.point_at(self.rows[0 if steps[key] > 0 else -1])
        elif key in steps and self.current is not None:
            self.point_at(self.rows[min(max(self.rows.index(self.current) + steps[key], 0), count - 1)])
        elif key in (keys.Key_Home, keys.Key_End):
            self.point_at(self.rows[0 if key == keys.Key_Home else -1])
        elif key == keys.Key_Space and not event.isAutoRepeat():
            self._toggle()
        else:
            event.ignore()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._controller.is_suspended or not self.rows:
            return
        shift, in_sight = self.horizontalScrollBar().value(), self.viewport().visibleRegion().boundingRect()
        is_loading, whole = False, []
        with QPainter(self.viewport()) as painter:
            self.item_layout.paint_heading(painter, self.viewport().size(), shift)
            for place, row in enumerate(self.rows):
                if not in_sight.contains(self._grid.box(place)):
                    self.drawn_at.pop(row, None)
                    continue
                box, drawn = _inset(self._grid, place), Drawn.WHOLE
                if self.item_layout.is_slow:
                    painter.drawPixmap(box.topLeft(), self._stamp(row, box))
                else:
                    drawn = self.item_layout.paint(painter, box, row, shift)
                self._paint_mark(painter, box, row)
                is_loading |= drawn is Drawn.LOADING
                if drawn is Drawn.UNREADABLE:
                    self.unreadable.add(row)
                if drawn is not Drawn.WHOLE:
                    self.drawn_at.pop(row, None)
                elif row not in self.drawn_at and event.region().intersects(box):
                    whole.append(row)
        self.drawn_at.update(dict.fromkeys(whole, time.monotonic()))
        if self.marks.class_index is not None:
            self._controller.sightings.add(whole)
        if not (is_loading or self.item_layout.is_slow):
            self.item_layout.load_ahead(self._ahead)
            self._ahead = []

    def _stamp(self, row: int, box: QRect) -> QPixmap:
        shift, scale = self.horizontalScrollBar().value(), self.devicePixelRatioF()
        key = (row, box.width(), box.height(), shift, scale, colours())
        if (stamp := self._stamps.pop(key, None)) is None:
            stamp = QPixmap(box.size() * scale)
            stamp.setDevicePixelRatio(scale)
            stamp.fill(QColor(colours().raised))
            with QPainter(stamp) as painter:
                painter.setFont(self.font())
                self.item_layout.paint(painter, QRect(QPoint(), box.size()), row, shift)
        self._stamps[key] = stamp
        if len(self._stamps) > _KEPT_STAMPS:
            del self._stamps[next(iter(self._stamps))]
        return stamp

    def _stamp_ahead(self) -> None:
        """One at a time, between the person's keys."""
        rows, place = self._ahead, self._stamped_ahead
        if place < len(rows) and not self._controller.is_suspended:
            self._stamp(rows[place], _inset(self.item_layout.grid(self.viewport().size(), len(rows)), place))
            self._stamped_ahead += 1
            self._stamping.start()

    def _take_thumbnails(self) -> None:
        if len(self.drawn_at) + len(self.unreadable) < len(self.rows):
            self.viewport().update()

    def _toggle(self) -> None:
        if self.current is not None:
            self.marks.toggle(self.current)
            self.marked.emit()

    def _row_at(self, spot: QPoint) -> int | None:
        return next(
            (row for place, row in enumerate(self.rows) if self._grid.box(place).contains(spot)), None
        )

    def _arrange(self) -> None:
        room, bar = self.viewport().size(), self.horizontalScrollBar()
        bar.setRange(0, max(self.item_layout.width - room.width(), 0))
        bar.setPageStep(room.width())
        bar.setSingleStep(60)
        self._grid: PageGrid = self.item_layout.grid(room, max(len(self.rows), 1))
        for place, row in enumerate(self.rows):
            if not self.viewport().rect().contains(self._grid.box(place)):
                self.drawn_at.pop(row, None)
        needed = (room.width() * room.height() / 16) ** 0.5 * self.devicePixelRatioF()
        self.thumbnails.sharpen(
            next((side for side in _THUMBNAIL_SIDES if side >= needed), _THUMBNAIL_SIDES[-1])
        )
        self.viewport().update()

    def _paint_mark(self, painter: QPainter, box: QRect, row: int) -> None:
        palette, mark = colours(), self.marks.picked.get(row)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        if mark is not None:
            record = self._controller.state.classes.shown(mark) if mark >= 0 else None
            words = record.name if record else {LEFT_OPEN: "Picked out", UNUSABLE: "Unusable"}[mark]
            colour = QColor(
                record.colour if record else palette.danger if mark == LEFT_OPEN else palette.muted
            )
            painter.fillRect(box, translucent(palette.surface, 0.3))
            painter.setPen(QPen(colour, 3))
            painter.drawRect(box.adjusted(1, 1, -1, -1))
            metrics = painter.fontMetrics()
            tag = self.item_layout.mark_box(box, metrics.horizontalAdvance(words) + 14)
            painter.fillRect(tag, colour)
            painter.setPen(ink_on(colour))
            words = metrics.elidedText(words, CUT_MIDDLE, tag.width() - 6)
            painter.drawText(tag, Qt.AlignmentFlag.AlignCenter, words)
        if row == self.current:
            painter.setPen(QPen(QColor(palette.text), 2))
            painter.drawRect(
                box.adjusted(-1, 0, 1, 0) if self._grid.across == 1 else box.adjusted(-1, -1, 1, 1)
            )


def _inset(grid: PageGrid, place: int) -> QRect:
    gap = 1 if grid.across == 1 else 2
    return grid.box(place).adjusted(2, gap, -2, -gap)
