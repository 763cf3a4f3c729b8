"""A table's row: each value beside where it lies in its column."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QHelpEvent, QPainter, QPaintEvent, QPen, QPolygonF, QResizeEvent
from PySide6.QtWidgets import QAbstractScrollArea, QFrame, QToolTip

from workbench.analysis.judging.examples import ClassHistogram
from workbench.data.tables import Column, Role
from workbench.gui.common.painting import CUT_MIDDLE, MIDDLE, WRAPPED, widest, write
from workbench.gui.common.theme import colours, smaller, translucent
from workbench.gui.common.widgets import NO_FOCUS, having
from workbench.gui.common.wording import shortened, tip, with_fewer_decimals
from workbench.storage.records import ClassRecord

_NARROWEST, _GAP, _LOWEST, _TALLEST = 300, 22, 21, 52
_TWO_LINES = 34  # the least height at which a description stands under its column


@dataclass(frozen=True, eq=False)
class ClassSplit:
    """Draws a column's histogram, or a category's bar, split by class."""

    histograms: Mapping[str, ClassHistogram]  # by the columns' titles
    classes: Mapping[int, ClassRecord]  # those that are drawn, by index, the likeliest first

    def paint(self, painter: QPainter, chart: QRectF, title: str) -> None:
        histogram = self.histograms[title]
        painter.save()
        if histogram.edges is None:
            self._paint_shares(painter, chart, histogram)
        else:
            self._paint_outlines(painter, chart, histogram)
        painter.restore()

    def in_words(self, title: str) -> str:
        histogram = self.histograms[title]
        counts = ", ".join(f"{c.name} {histogram.counts[index].sum():,}" for index, c in self.classes.items())
        return f"Labeled items with {'this' if histogram.edges is None else 'a'} value: {counts}."

    def _paint_outlines(self, painter: QPainter, chart: QRectF, histogram: ClassHistogram) -> None:
        """Each class reaches the same height, so that a rare one can be seen."""
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for index, record in reversed(list(self.classes.items())):
            if (counts := histogram.counts[index]).any():
                edges = np.linspace(chart.left(), chart.right(), len(counts) + 1)
                tops = chart.bottom() - chart.height() * counts / counts.max()
                first, last = np.flatnonzero(counts)[[0, -1]]
                xs = np.repeat(edges[first : last + 2], 2).tolist()
                ys = [chart.bottom(), *np.repeat(tops[first : last + 1], 2).tolist(), chart.bottom()]
                painter.setPen(QPen(QColor(record.colour), 1.2))
                painter.setBrush(translucent(record.colour, 0.28))
                painter.drawPolygon(QPolygonF(list(map(QPointF, xs, ys))))

    def _paint_shares(self, painter: QPainter, chart: QRectF, histogram: ClassHistogram) -> None:
        bar = QRectF(chart.left(), chart.center().y() - 4, chart.width(), 8)
        painter.fillRect(bar, QColor(colours().grid))
        for index, record in self.classes.items():
            bar.setWidth(chart.width() * histogram.counts[index, 0] / max(histogram.counts.sum(), 1))
            painter.fillRect(bar, QColor(record.colour))
            bar.moveLeft(bar.right())


class RowView(QAbstractScrollArea):
    """Draws only the fields in sight, so that a very wide table costs no more than a narrow one."""

    def __init__(self) -> None:
        super().__init__()
        having(self, accessibleName="The row's values", focusPolicy=NO_FOCUS)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.fields: list[tuple[Column, str]] = []
        self.descriptions: Mapping[str, str] = {}
        self.split: ClassSplit | None = None
        self._outlines: dict[Column, QPolygonF] = {}
        self._across, self._down, self._height, self._name_width = 1, 1, _LOWEST, 0

    def show_fields(self, fields: list[tuple[Column, str]]) -> None:
        self.fields = fields
        self._name_width = widest(self.fontMetrics(), (column.name for column, _ in fields[:60]))
        self.setAccessibleDescription("; ".join(f"{column.name}: {cell}" for column, cell in fields[:60]))
        self._arrange()

    def describe(self, descriptions: Mapping[str, str]) -> None:
        self.descriptions = descriptions
        self._arrange()

    def split_by_class(self, split: ClassSplit | None) -> None:
        self.split = split
        self.viewport().update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def viewportEvent(self, event: QEvent) -> bool:
        if not isinstance(event, QHelpEvent):
            return super().viewportEvent(event)
        for index in self._in_sight():
            if self._place(index).contains(QPointF(event.pos())):
                column, cell = self.fields[index]
                lines = [_described(column, cell), self.descriptions.get(column.name)]
                if self.split and column.name in self.split.histograms:
                    lines.append(self.split.in_words(column.name))
                QToolTip.showText(event.globalPos(), tip("\n".join(filter(None, lines))), self)
        return True

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self.viewport()) as painter:
            for index in self._in_sight():
                self._paint_field(painter, self._place(index), *self.fields[index])

    def _arrange(self) -> None:
        view, count = self.viewport().size(), max(len(self.fields), 1)
        needed = -(-count * (_TWO_LINES if self.descriptions else 30) // max(view.height(), 1))
        self._across = max(1, min(needed, view.width() // _NARROWEST))
        self._down = -(-count // self._across)
        self._height = min(max(view.height() // self._down, _LOWEST), _TALLEST)
        bar = self.verticalScrollBar()
        bar.setRange(0, max(self._down * self._height - view.height(), 0))
        bar.setPageStep(view.height())
        bar.setSingleStep(self._height)
        self.viewport().update()

    def _in_sight(self) -> list[int]:
        first = self.verticalScrollBar().value() // self._height
        lines = range(first, min(first + self.viewport().height() // self._height + 2, self._down))
        indices = (side * self._down + line for side in range(self._across) for line in lines)
        return [index for index in indices if index < len(self.fields)]

    def _place(self, index: int) -> QRectF:
        width = (self.viewport().width() - 4 + _GAP) / self._across
        side, line = divmod(index, self._down)
        return QRectF(
            side * width, line * self._height - self.verticalScrollBar().value(), width - _GAP, self._height
        )

    def _paint_field(self, painter: QPainter, place: QRectF, column: Column, cell: str) -> None:
        palette, metrics, width = colours(), self.fontMetrics(), place.width()
        value, share = column.value_of(cell) if column.histogram else None, column.share_of(cell)
        name_end = min(self._name_width + 24, width * 0.47)
        chart = place.adjusted(max(width * 0.42, min(name_end + 150, width * 0.72)), 4, -3, -4)
        has_chart = value is not None or share is not None
        is_missing = not cell.strip() or (
            not has_chart and column.role in (Role.NUMBER, Role.DATE, Role.CATEGORY)
        )
        line, end = place, -chart.width() - 8 if has_chart else 0
        if description := self.descriptions.get(column.name):
            line = self._paint_description(painter, place, end, description, column.name, name_end - 8)
        shown = " ".join(cell[:300].split()) or "missing"
        if column.role is Role.NUMBER and metrics.horizontalAdvance(shown) + 2 > width + end - name_end:
            shown = with_fewer_decimals(shown)
        name_box = line.adjusted(0, 0, name_end - 8 - width, 0)
        wrapped = metrics.boundingRect(0, 0, int(name_box.width()), 1000, WRAPPED, column.name)
        if wrapped.width() <= name_box.width() and wrapped.height() <= name_box.height():
            painter.setPen(QColor(palette.muted))
            painter.drawText(name_box, MIDDLE | WRAPPED, column.name)
        else:
            write(painter, name_box, column.name, palette.muted, CUT_MIDDLE)
        ink = palette.faint if is_missing else palette.text
        write(painter, line.adjusted(name_end, 0, end, 0), shown, ink, CUT_MIDDLE)
        painter.fillRect(QRectF(place.left(), place.bottom() - 1, width, 1), translucent(palette.grid, 0.7))
        if self.split and has_chart and column.name in self.split.histograms:
            self.split.paint(painter, chart, column.name)
            if value is not None:
                _paint_marker(painter, chart, column, value, palette.text)
        elif value is not None:
            self._paint_histogram(painter, chart, column)
            _paint_marker(painter, chart, column, value, palette.accent)
        elif share is not None:
            track = QRectF(chart.left(), chart.center().y() - 3, chart.width(), 6)
            painter.fillRect(track, QColor(palette.grid))
            track.setWidth(max(track.width() * share, 2))
            painter.fillRect(track, QColor(palette.faint))

    def _paint_description(
        self, painter: QPainter, place: QRectF, end: float, words: str, name: str, name_room: float
    ) -> QRectF:
        """Returns the room left for the name and value. In a low row, dots under the name invite a hover."""
        painter.save()
        painter.setPen(QPen(QColor(colours().muted), 1, Qt.PenStyle.DotLine))
        line, metrics = place, self.fontMetrics()
        if place.height() < _TWO_LINES:
            under = QPointF(place.left(), int(place.center().y() + metrics.height() / 2))
            painter.drawLine(under, under + QPointF(min(metrics.horizontalAdvance(name), name_room), 0))
        else:
            line = QRectF(
                place.left(), place.center().y() - metrics.height(), place.width(), metrics.height()
            )
            below = line.translated(0, metrics.height() - 1).adjusted(0, 0, end, 0)
            painter.setFont(smaller(self.font()))
            write(painter, below, words, colours().muted)
        painter.restore()
        return line

    def _paint_histogram(self, painter: QPainter, chart: QRectF, column: Column) -> None:
        assert column.histogram is not None
        counts = column.histogram[0]
        if column not in self._outlines:
            heights = (1 - counts / max(counts.max(), 1)).tolist()
            steps = [QPointF((i + side) / len(heights), y) for i, y in enumerate(heights) for side in (0, 1)]
            self._outlines[column] = QPolygonF([QPointF(0, 1), *steps, QPointF(1, 1)])
        painter.save()
        painter.translate(chart.topLeft())
        painter.scale(chart.width(), chart.height())
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(translucent(colours().faint, 0.45))
        painter.drawPolygon(self._outlines[column])
        painter.restore()


def _paint_marker(painter: QPainter, chart: QRectF, column: Column, value: float, colour: str) -> None:
    assert column.histogram is not None
    edges = column.histogram[1]
    position = (value - edges[0]) / (edges[-1] - edges[0]) if edges[-1] > edges[0] else 0.5
    x = chart.left() + chart.width() * min(max(float(position), 0), 1)
    painter.setPen(QPen(QColor(colour), 3))
    painter.drawLine(QPointF(x, chart.top()), QPointF(x, chart.bottom() - 1))


def _described(column: Column, cell: str) -> str:
    words = f"{column.name}: {shortened(cell, 1500)}"
    if column.description:
        words = f"{shortened(column.description, 600)}\n{words}"
    if (share := column.share_of(cell)) is not None:
        return f"{words}\n{share:.0%} of the rows have this value."
    if column.role is Role.NUMBER and column.min is not None:
        return f"{words}\nThe column runs from {column.min:g} to {column.max:g}."
    return words
