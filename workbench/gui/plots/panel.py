"""What all plots share: a plain and a technical title, a sentence, a hover read-out, and saving."""

import csv
from collections.abc import Sequence
from html import escape
from pathlib import Path

import numpy as np
from PySide6.QtCore import QEvent, QObject, QPoint, QPointF, QSize, Qt, Signal
from PySide6.QtGui import QFont, QFontMetrics, QImage, QPainter, QResizeEvent
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QFrame, QLabel

from workbench.core.errors import WorkbenchError
from workbench.core.files import replacing
from workbench.core.spreadsheet_text import guarded
from workbench.gui.common.layout import column, row
from workbench.gui.common.messages import attempt, pick_target
from workbench.gui.common.painting import widest
from workbench.gui.common.theme import colours, theme, translucent
from workbench.gui.common.widgets import (
    ANY_WIDTH,
    CENTRED,
    NO_FOCUS,
    RIGHT,
    Line,
    having,
    pick_from_menu,
    text,
    tool_button,
)
from workbench.gui.common.wording import tip

import pyqtgraph as pg  # isort: skip  (after PySide6, so that it picks that binding)

pg.setConfigOptions(antialias=True, imageAxisOrder="row-major")
FORMATS = {".png": "PNG image", ".svg": "SVG drawing", ".csv": "CSV table"}
_SMALL = 8  # points
Entry = tuple[str, str, str]  # of a legend: mark, colour, meaning
PlottedNumbers = tuple[list[str], Sequence[Sequence[object]]]


def small_font(points: int = _SMALL) -> QFont:
    font = QFont()
    font.setPointSizeF(points)
    return font


class PlotPanel(QFrame):
    """Subclasses give `paint_in_theme`, `read_out` and `table`."""

    enlarging_wanted = Signal()

    def __init__(self, title: str, x_label: str, y_label: str, term: str) -> None:
        """`term` is what a statistician would call the plot."""
        super().__init__()
        having(self, "card", accessibleName=f"Plot: {title}")
        self.title, self.term = Line(title, "heading"), text(term, "small")
        self.headline, self.sentence = Line(role="figure", alignment=RIGHT), Line(role="small")
        self.axis_labels, self._meaning = {"bottom": x_label, "left": y_label}, ""
        self.points_high = _SMALL
        self.view = pg.PlotWidget(enableMenu=False)
        self.view.setFocusPolicy(NO_FOCUS)
        self.view.setMinimumSize(120, 70)
        self.plot: pg.PlotItem = self.view.getPlotItem()
        self.plot.hideButtons()
        self.plot.setMouseEnabled(False, False)
        self.plot.disableAutoRange()
        self.plot.layout.setContentsMargins(0, 5, 8, 0)
        for side in self.axis_labels:
            axis = self.plot.getAxis(side)
            axis.setStyle(tickFont=small_font(), tickLength=3, maxTickLevel=0, hideOverlappingLabels=False)
            axis.enableAutoSIPrefix(False)
        self.plot.getAxis("left").setWidth(60)
        self._placeholder = text(role="small", wrap=True, alignment=CENTRED)
        self._placeholder.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.view.setLayout(column(self._placeholder, margin=(64, 0, 12, 30)))
        self._saver = tool_button("⋯", self._offer_saving, "flat", "Save this plot")
        self._saver.setAccessibleName(f"Save the plot {title}")
        self._saver.setFixedHeight(16)
        self.key, self._is_low = Legend(), False
        self._corner = text(x_label, "small")
        self._corner.setParent(self.view)
        self._corner.setFont(small_font())
        self._corner.hide()
        self.title_row = row((self.title, 1), self._saver, spacing=0)
        heading = self.title_row, row(self.term, (self.headline, 1))
        self.content = column(
            *heading, self.sentence, self.key, (self.view, 1), spacing=0, margin=(8, 3, 5, 3)
        )
        self.setLayout(self.content)
        self._upward_ticks: list[tuple[float, str]] = []
        self.plot.vb.sigResized.connect(self._space_ticks)
        self.view.scene().sigMouseMoved.connect(self._hover)
        self.view.installEventFilter(self)
        self.view.viewport().installEventFilter(self)
        theme().changed.connect(self.apply_theme)

    def name(self, title: str, term: str) -> None:
        self.title.setText(title)
        self.term.setText(term)
        self.setAccessibleName(f"Plot: {title}")

    def paint_in_theme(self) -> None:
        """Give the plot's items the present colours."""

    def read_out(self, x: float, y: float) -> str:
        """What is at this point, in words."""
        raise NotImplementedError

    def table(self) -> PlottedNumbers:
        """The plotted numbers: a header and rows."""
        raise NotImplementedError

    def explain(self, meaning: str, while_empty: str = "") -> None:
        self._meaning = meaning
        self.title.setToolTip(tip(meaning))
        self.sentence.setText(meaning)
        self._placeholder.setText(while_empty)

    def frame(
        self,
        left: float,
        right: float,
        top: float,
        bottom: float = 0,
        percent: bool = False,
        unit: str = "",
        log: bool = False,
        headroom: float = 0,
    ) -> None:
        """Fix the ranges, with a few round ticks. With `log`, draw each height at its log10."""
        most = 3 if self._is_low or self.points_high > _SMALL else 4
        up = self.ticks(bottom, top, most, percent, log)
        if log:
            bottom, top, up = np.log10(bottom), np.log10(top), [(np.log10(at), words) for at, words in up]
        self.plot.setRange(
            xRange=(left, right), yRange=(bottom, top + headroom * (top - bottom)), padding=0.03
        )
        self.plot.getAxis("bottom").setTicks(
            [self.ticks(left, right, 7 if self.points_high == _SMALL else 4)]
        )
        self._upward_ticks = [(tick, words + unit) for tick, words in up]
        self._space_ticks()
        width = widest(QFontMetrics(small_font(self.points_high)), (words for _, words in self._upward_ticks))
        self.plot.getAxis("left").setWidth(
            max(60, width + (10 if self._is_low else 10 + 2 * self.points_high))
        )

    def _space_ticks(self) -> None:
        """From the top down, leave out each number that would run into the one above it."""
        bottom, top = self.plot.viewRange()[1]
        least = QFontMetrics(small_font(self.points_high)).ascent() / max(self.plot.vb.height(), 1)
        kept: list[tuple[float, str]] = []
        for at, words in sorted(self._upward_ticks, reverse=True):
            if not kept or kept[-1][0] - at >= least * (top - bottom):
                kept.append((at, words))
        if kept:
            self.plot.getAxis("left").setTicks([kept])

    @staticmethod
    def ticks(
        low: float, high: float, most: int, percent: bool = False, log: bool = False
    ) -> list[tuple[float, str]]:
        return [
            (tick, f"{100 * tick:.6f}".rstrip("0").rstrip(".") + "%" if percent else f"{tick:,g}")
            for tick in (_log_ticks if log else _round_ticks)(low, high, most)
        ]

    def dot_size(self, count: int) -> float:
        """Smaller as there are more."""
        return self.points_high * (0.75 if count < 40 else 0.55 if count < 150 else 0.4)

    def set_low(self, is_low: bool) -> None:
        """For little height: the sentence is a tool tip, and only the lower axis is named, in the corner."""
        if is_low != self._is_low:
            self._is_low = is_low
            self.sentence.setVisible(not is_low and self.points_high == _SMALL)
            self.view.setMinimumHeight(56 if is_low else 70)
            self.view.layout().setContentsMargins(64, 0, 12, 15 if is_low else 30)
            self.apply_theme()

    def set_type_size(self, points: int) -> None:
        """For an audience: large lettering on the axes, and no sentence."""
        self.points_high = points
        self.sentence.hide()
        for side in self.axis_labels:
            self.plot.getAxis(side).setStyle(tickFont=small_font(points))
        self.apply_theme()

    def apply_theme(self) -> None:
        self.view.setBackground(colours().surface)
        for side, words in self.axis_labels.items():
            axis = self.plot.getAxis(side)
            axis.setPen(colours().border)
            axis.setTextPen(colours().muted)
            axis.setLabel(words, **{"color": colours().muted, "font-size": f"{self.points_high}pt"})
            axis.showLabel(not self._is_low)
        self.plot.getAxis("bottom").setHeight(
            2 * self.points_high + 2 if self._is_low else 4 * self.points_high - 1
        )
        self._corner.setText(self.axis_labels["bottom"].split()[0])
        self._corner.adjustSize()
        self._corner.setVisible(self._is_low and self.plot.getAxis("bottom").isVisible())
        self.paint_in_theme()

    def save(self, path: Path) -> None:
        if path.suffix.lower() not in FORMATS:
            raise WorkbenchError(f"A plot can be saved as {', '.join(FORMATS)}. Use one of these endings.")
        with replacing(path) as draft:
            draft.touch()
            if path.suffix.lower() == ".csv":
                self._write_table(draft)
                return
            was_low = self._is_low
            self.set_low(False)  # a saved picture names its axes
            try:
                self.plot.layout.activate()
                self._write_picture(draft)
            finally:
                self.set_low(was_low)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Leave:
            self._tell("")
        elif event.type() == QEvent.Type.MouseButtonDblClick:
            self.enlarging_wanted.emit()
            return True
        elif event.type() == QEvent.Type.Resize:
            self._corner.move(0, self.view.height() - self._corner.height())
        return False

    def _tell(self, words: str) -> None:
        self.sentence.setText(words or self._meaning)
        self.view.setToolTip(tip(words or self._meaning) if self._is_low else "")

    def _hover(self, position: QPointF) -> None:
        point = self.plot.vb.mapSceneToView(position)
        inside = self.plot.vb.sceneBoundingRect().contains(position)
        self._tell(self.read_out(point.x(), point.y()) if inside else "")

    def _offer_saving(self) -> None:
        offers = ((f"Save as {title}…", suffix) for suffix, title in FORMATS.items())
        suffix = pick_from_menu(self, self._saver.mapToGlobal(QPoint(0, self._saver.height())), offers)
        name = suffix and Path.home() / f"{self.title.text()}{suffix}"
        if name and (path := pick_target(self, "Save the plot", name)):
            attempt(self, lambda: self.save(path))

    def _write_table(self, path: Path) -> None:
        header, rows = self.table()
        with path.open("w", newline="", encoding="utf-8") as file:
            cells = ([guarded(c) if isinstance(c, str) else c for c in line] for line in (header, *rows))
            csv.writer(file).writerows(cells)

    def _write_picture(self, path: Path) -> None:
        area = self.view.viewport().rect()
        if path.suffix.lower() == ".svg":
            drawing = QSvgGenerator()
            drawing.setFileName(str(path))
            drawing.setSize(area.size())
            drawing.setViewBox(area)
            drawing.setResolution(self.logicalDpiY())
            drawing.setTitle(self.title.text())
            with QPainter(drawing) as painter:
                self.view.render(painter)
            return
        image = QImage(area.size() * 4, QImage.Format.Format_ARGB32)
        image.setDevicePixelRatio(4)
        with QPainter(image) as painter:
            self.view.viewport().render(painter, QPoint())
        if not image.save(str(path)):
            raise OSError("the image could not be written")


class Band:
    """A curve with a shaded range around it."""

    def __init__(self, plot: pg.PlotItem) -> None:
        self.curve = pg.PlotCurveItem()
        self._shade = pg.PlotCurveItem(fillLevel="enclosed", pen=None)
        self.tip = pg.ScatterPlotItem(size=7, pen=None)  # a curve of one point would not show
        for item in (self._shade, self.curve, self.tip):
            plot.addItem(item)

    def set_colour(self, colour: str, shade: float = 0.17) -> None:
        self.curve.setPen(colour, width=2)
        self.tip.setBrush(colour)
        self._shade.setBrush(translucent(colour, shade))

    def set_data(self, points: Sequence[Sequence[float]], has_tip: bool = True) -> None:
        """Rows of x, low, middle, high. The curve passes over a middle that is NaN, and ends before it."""
        x, low, middle, high = np.array(points, float).reshape(-1, 4).T
        self.curve.setData(x[np.isfinite(middle)], middle[np.isfinite(middle)])
        shown = np.isfinite(middle[-1:]) & has_tip
        self.tip.setData(x[-1:][shown], middle[-1:][shown])
        self._shade.setData(np.r_[x, x[::-1]], np.r_[low, high[::-1]])


def _round_ticks(low: float, high: float, most: int) -> list[float]:
    rough = max(high - low, 1e-12) / most
    unit = 10 ** np.floor(np.log10(rough))
    factors = (1, 2, 5, 10) if unit == 1 else (1, 2, 2.5, 5, 10)  # counts have no halves
    step = next(unit * factor for factor in factors if unit * factor >= rough * 0.999)
    return [round(n * step, 12) for n in range(int(np.ceil(low / step - 1e-9)), int(high / step + 1e-9) + 1)]


def _log_ticks(low: float, high: float, most: int) -> list[float]:
    if high < 6 * low:
        return _round_ticks(low, high, most)
    powers = range(int(np.ceil(np.log10(high))), int(np.floor(np.log10(low))) - 1, -1)
    for factors in ((5, 2, 1), (3, 1), (1,)):
        ticks = [tick for n in powers for factor in factors if low <= (tick := factor * 10.0**n) <= high]
        if len(ticks) <= most + 1:
            return ticks
    return ticks[:: -(-len(ticks) // (most + 1))]


class Legend(QLabel):
    """It sits outside a plot, where it hides no data."""

    def __init__(self) -> None:
        super().__init__(textFormat=Qt.TextFormat.RichText, wordWrap=True)
        having(self, "small", sizePolicy=ANY_WIDTH)

    def hasHeightForWidth(self) -> bool:
        """It sets its own height, since layouts share room unevenly among widgets that wrap."""
        return False

    def sizeHint(self) -> QSize:
        return QSize(0, self.heightForWidth(self.width()) if self.text() else 0)

    minimumSizeHint = sizeHint

    def resizeEvent(self, event: QResizeEvent) -> None:
        if event.size().width() != event.oldSize().width():
            self.updateGeometry()

    def show_entries(self, entries: Sequence[Entry]) -> None:
        marked = (
            f"<span style='color: {escape(colour)}'>{mark}</span>&nbsp;{escape(words).replace(' ', '&nbsp;')}"
            for mark, colour, words in entries
        )
        self.setText("&nbsp; ".join(marked))
