"""Plots of bars: the classes' shares with their intervals, the labels given so far, and histograms."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from workbench.core.arrays import Floats
from workbench.core.results import Share
from workbench.core.wording import counted
from workbench.gui.common.painting import ink_on
from workbench.gui.common.theme import colours, translucent
from workbench.gui.common.widgets import having
from workbench.gui.common.wording import abridged, tip
from workbench.gui.plots.panel import PlotPanel, PlottedNumbers, pg, small_font
from workbench.log.classes import ClassList
from workbench.storage.records import ClassRecord

SharesBySubset = Mapping[str, Mapping[str, Share] | None]

_WORDS = {
    "class": (
        "How common each class is",
        "Estimated shares",
        "Share",
        "As you would name the classes, among all the items and not only the labeled ones.",
    ),
    "group": (
        "How many groups have each class",
        "Estimated shares of the groups",
        "Share of the groups",
        "A group counts once for each class that any of its items has, so the shares need not add up.",
    ),
    "probability": (
        "How likely you find each class, on average",
        "Mean stated probabilities",
        "Mean probability",
        "The mean of the probabilities that you would give to all the items. It is not a count of items.",
    ),
}


@dataclass(frozen=True)
class _Bar:
    subset: str
    name: str
    colour: str
    share: Share
    mark: str  # after its name


class SharesPlot(PlotPanel):
    """A bar on each line. With subsets, a line of its own heads each class, so that they can be compared."""

    def __init__(self, most_lines: int, in_full: bool) -> None:
        """`in_full` gives the counts their intervals too."""
        title, term, axis, _ = _WORDS["class"]
        super().__init__(title, axis, "", term)
        self._most_lines, self._in_full = most_lines, in_full
        self.bars: list[_Bar] = []  # all of them, drawn or not
        self.lines: list[_Bar | str] = []
        self._blocks = pg.BarGraphItem(x0=[], x1=[], y=[], height=0.7, pen=pg.mkPen(None))
        self._headings: list[pg.TextItem] = []
        self._whiskers = pg.PlotCurveItem(connect="pairs")
        for item in (self._blocks, self._whiskers):
            self.plot.addItem(item)
        self.plot.invertY(True)
        self.plot.showAxis("right")
        self.plot.layout.setContentsMargins(0, 2, 0, 0)
        for side in ("left", "right"):
            self.plot.getAxis(side).setStyle(
                tickFont=self._tick_font(), tickLength=0, hideOverlappingLabels=False
            )
        self.key.hide()
        self.apply_theme()

    def show_shares(
        self, subsets: SharesBySubset, classes: ClassList, by: str | None = None, of: str = "class"
    ) -> None:
        self.bars = [
            _Bar(subset, name, classes.record(name).colour, share, _mark(classes, name, share))
            for subset, shares in subsets.items()
            for name, share in (shares or {}).items()
        ]
        lines = list[_Bar | str](self.bars)
        if by is not None:
            lines = []
            for name in dict.fromkeys(bar.name for bar in self.bars):
                lines.append(f"{abridged(name, 28)}, by {abridged(by, 40)}")
                lines += [bar for bar in self.bars if bar.name == name]
        elif len(lines) > self._most_lines:
            lines[:] = sorted(self.bars, key=lambda bar: -bar.share.estimate)
        title, term, self.axis_labels["bottom"], meaning = _WORDS[of]
        self.name(title, term)
        self.lines = lines[: self._most_lines]
        drawn = {place: line for place, line in enumerate(self.lines) if isinstance(line, _Bar)}
        self._draw(drawn)
        left_out = len(self.bars) - len(drawn)
        self.headline.setText(f"{left_out:,} more not shown" if left_out else "with 95% intervals")
        if any(bar.share.stops_above for bar in self.bars):
            self.headline.setText(f"{self.headline.text()}; + may be more")
            meaning += (
                " A class with + leaves out the answers that stop at its parent, so it may be commoner."
            )
        self.explain(
            meaning,
            "" if self.lines else "Appears after more answers to items drawn at random",
        )

    def paint_in_theme(self) -> None:
        self._whiskers.setPen(colours().text, width=1.5)
        for side in ("left", "right"):
            self.plot.getAxis(side).setPen(translucent(colours().surface, 0))
            self.plot.getAxis(side).setTextPen(colours().text)
        self._draw_headings()

    def read_out(self, x: float, y: float) -> str:
        line = self.lines[round(y)] if 0 <= round(y) < len(self.lines) else ""
        return line if isinstance(line, str) else f"{line.name}: {share_words(line.share, True)}"

    def table(self) -> PlottedNumbers:
        are_counts = all(bar.share.of != "probability" for bar in self.bars)
        figures = ["share", "count"] if are_counts else ["mean_probability"]
        return ["group", "class", *(name + end for name in figures for end in ("", "_low", "_high"))], [
            [b.subset, b.name, b.share.estimate, b.share.low, b.share.high, *b.share.counts * are_counts]
            for b in self.bars
        ]

    def _tick_font(self) -> QFont:
        return self.font() if self._in_full else small_font()

    def _draw(self, drawn: dict[int, _Bar]) -> None:
        places = np.array(list(drawn), float)
        ends = [(bar.share.low, bar.share.estimate, bar.share.high) for bar in drawn.values()]
        low, middle, high = np.array(ends, float).reshape(-1, 3).T
        brushes = [translucent(bar.colour, 0.75) for bar in drawn.values()]
        self._blocks.setOpts(x0=0 * middle, x1=middle, y=places, brushes=brushes or None)
        across = np.column_stack([low, high, low, low, high, high]).ravel()
        self._whiskers.setData(across, (places[:, None] + 0.18 * np.array([0, 0, -1, 1, -1, 1])).ravel())
        self.plot.setRange(
            xRange=(0, widest := 1.04 * high.max(initial=0) or 1),
            yRange=(-0.5, max(len(self.lines), 2) - 0.5),
            padding=0,
        )
        self.plot.getAxis("bottom").setTicks([self.ticks(0, min(widest, 1), 8 if self._in_full else 2, True)])
        names = {
            place: abridged(bar.subset or bar.name, 28 if self._in_full else 14) + bar.mark
            for place, bar in drawn.items()
        }
        self._draw_headings()
        figures = {place: share_words(bar.share, self._in_full) for place, bar in drawn.items()}
        metrics = QFontMetrics(self._tick_font())
        for side, words in (("left", names), ("right", figures)):
            axis = self.plot.getAxis(side)
            axis.setTicks([list(words.items())])
            axis.setWidth(14 + max(map(metrics.horizontalAdvance, words.values()), default=46))

    def _draw_headings(self) -> None:
        while self._headings:
            self.plot.removeItem(self._headings.pop())
        font = self.font()
        font.setBold(True)
        for place, line in enumerate(self.lines):
            if isinstance(line, str):
                self._headings.append(heading := pg.TextItem(line, colours().text, anchor=(0, 0.5)))
                heading.setFont(font)
                heading.setPos(0, place + 0.1)
                self.plot.addItem(heading)


def _mark(classes: ClassList, name: str, share: Share) -> str:
    return " (all)" * (classes.index(name) >= len(classes)) + " +" * bool(share.stops_above)


def share_words(share: Share, in_full: bool) -> str:
    count, least, most = share.counts
    words = "{:.1%} ({:.1f}–{:.1f})".format(share.estimate, *share.percent_ends)
    if share.of != "class":
        return words
    return f"{words} · {counted(count, 'item')} ({least:,}–{most:,})" if in_full else f"{words} · {count:,}"


class ClassCounts(QWidget):
    """The labels given to each class, as one divided bar."""

    def __init__(self) -> None:
        super().__init__()
        having(self, accessibleName="Labels given per class")
        self.setFixedHeight(18)
        self.setFont(small_font())
        self.counts: list[tuple[ClassRecord, int]] = []

    def show_counts(self, counts: list[tuple[ClassRecord, int]]) -> None:
        self.counts = counts
        self.setAccessibleDescription("\n".join(f"{record.name}: {count:,}" for record, count in counts[:40]))
        self.setToolTip(tip(self.accessibleDescription()))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        total, left = sum(count for _, count in self.counts), 0.0
        with QPainter(self) as painter:
            if not total:
                painter.fillRect(self.rect(), QColor(colours().grid))
            for record, count in (entry for entry in self.counts if entry[1]):
                width, fill = self.width() * count / total, QColor(record.colour)
                part = QRectF(left, 0, max(width - 1, 1), self.height())
                left += width
                painter.fillRect(part, fill)
                painter.setPen(ink_on(fill))
                wordings = (f"{record.name}: {count:,}", f"{count:,}")
                fitting = (
                    words for words in wordings if self.fontMetrics().horizontalAdvance(words) < width - 5
                )
                painter.drawText(part, Qt.AlignmentFlag.AlignCenter, next(fitting, ""))


class HistogramPlot(PlotPanel):
    def __init__(self, title: str, x_label: str, term: str) -> None:
        super().__init__(title, x_label, "Labels", term)
        self.counts, self._edges = np.zeros(1, int), np.arange(2.0)
        self._bars = pg.BarGraphItem(x0=[], x1=[], height=[], pen=None)
        self.plot.addItem(self._bars)
        self.key.hide()
        self.apply_theme()

    def show_values(self, values: Floats, edges: Floats) -> None:
        """Values past the ends count in the outermost bars."""
        self.counts, self._edges = np.histogram(np.clip(values, edges[0], edges[-1]), edges)
        gap = 0.06 * (edges[1] - edges[0])
        self._bars.setOpts(x0=edges[:-1] + gap, x1=edges[1:] - gap, height=self.counts)
        self.frame(edges[0], edges[-1], max(int(self.counts.max()), 12))

    def paint_in_theme(self) -> None:
        self._bars.setOpts(brush=colours().accent, pen=pg.mkPen(None))

    def read_out(self, x: float, y: float) -> str:
        bar = int(np.clip(np.searchsorted(self._edges, x) - 1, 0, len(self.counts) - 1))
        return f"From {self._edges[bar]:g} to {self._edges[bar + 1]:g}: {self.counts[bar]:,}"

    def table(self) -> PlottedNumbers:
        return ["from", "to", "labels"], list(
            zip(self._edges[:-1], self._edges[1:], self.counts, strict=True)
        )
