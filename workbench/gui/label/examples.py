"""Labeled items in brief: finding each class's clearest examples, and drawing groups of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from PySide6.QtCore import QEvent, QObject, QPoint, QRect, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QFont,
    QFontMetrics,
    QHelpEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
)
from PySide6.QtWidgets import QToolTip, QWidget

from workbench.analysis.judging.examples import Example, clearest_examples, telling_columns
from workbench.analysis.judging.labeled import labels_apart_from
from workbench.data.images import ImageSource
from workbench.gui.common.messages import explain
from workbench.gui.common.painting import CUT_MIDDLE, WRAPPED, write, write_wrapped
from workbench.gui.common.pictures import Thumbnails
from workbench.gui.common.theme import colours, smaller
from workbench.gui.common.widgets import ANY_SIZE, ANY_WIDTH, delayed, having
from workbench.gui.common.wording import abridged, shortened, tip, with_fewer_decimals
from workbench.gui.common.workers import Job, Worker
from workbench.gui.session.controller import Controller
from workbench.project.state import ProjectState
from workbench.storage.records import ClassRecord

_LONGEST, _COLUMNS = 240, 3


@dataclass(frozen=True)
class Preview:
    row: int
    title: str
    record: ClassRecord
    probability: float
    image: ImageSource | None
    summary: str

    @property
    def label(self) -> str:
        return f"{self.record.name}, {self.probability:.0%}"


class Previews:
    def __init__(self, state: ProjectState, asked: Sequence[int]) -> None:
        self._state, self._columns = state, []
        if state.pool.table and not state.pool.has_images:
            self._columns = telling_columns(state.pool, labels_apart_from(state, asked), _COLUMNS)

    def of(self, example: Example) -> Preview:
        pool, row = self._state.pool, example.row
        dataset, index = pool.locate(row)
        cells = (
            f"{abridged(c.title, 24)}: {abridged(with_fewer_decimals(c.cell(row).strip()), 12) or '–'}"
            for c in self._columns
        )
        words = dataset.text(index) or "    ".join("\xa0".join(cell.split()) for cell in cells)
        summary = shortened(" ".join(words[: 2 * _LONGEST].splitlines()), _LONGEST)
        record = self._state.classes.shown(example.class_index)
        return Preview(row, pool.title(row), record, example.probability, pool.image(row), summary)


_SHOWN = 3


class ClassExamples(QObject):
    """Each class's clearest examples, kept up to date in the background."""

    changed = Signal()

    def __init__(self, owner: QObject, controller: Controller) -> None:
        super().__init__(owner)
        self._controller, self._worker = controller, Worker(self, "examples", urgent=False)
        self._found: list[list[Preview]] = []
        self._soon = delayed(self, 250, self._find)
        for signal in (controller.changed, controller.asked, controller.modeling.features_ready):
            signal.connect(self._outdate)
        for signal in (controller.data_changed, controller.classes_changed, controller.settings_changed):
            signal.connect(self._forget)

    def of(self, index: int) -> list[Preview]:
        """What was found may be a moment old, so the item on screen and changed labels are taken out here."""
        state, query = self._controller.state, self._controller.query
        if index >= len(self._found) or self._controller.is_suspended or state.linked_pool is None:
            return []
        twins = state.pool.twins
        return [
            each
            for each in self._found[index]
            if not (query and twins[each.row] == twins[query.row])
            and state.state_at(each.row).soft_label is not None
        ][:_SHOWN]

    def _forget(self) -> None:
        self._worker.cancel()
        self._found = []
        self._outdate()

    def _outdate(self) -> None:
        self.changed.emit()
        if not self._controller.is_demo:
            self._soon.soon()

    def _find(self) -> None:
        controller = self._controller
        if controller.is_suspended or controller.state.linked_pool is None:
            return
        state, features = controller.state.frozen(), controller.modeling.features
        asked = [controller.query.row] if controller.query else []

        def work(_: Job) -> list[list[Preview]]:
            found, previews = clearest_examples(state, features, asked, _SHOWN + 1), Previews(state, asked)
            return [list(map(previews.of, examples)) for examples in found]

        self._worker.submit(work, self._take, explain)

    def _take(self, found: list[list[Preview]]) -> None:
        self._found = found
        self.changed.emit()


_ACROSS, _GAP, _INSET, _LARGEST, _SMALLEST = 3, 4, 8, 130, 36


@dataclass(frozen=True)
class ExampleGroup:
    previews: Sequence[Preview]
    title: str = ""
    colour: str = ""
    words: str = ""


class _Place(NamedTuple):
    box: QRect
    group: ExampleGroup
    content: Preview | str  # or "title", or "words"


class ExampleList(QWidget):
    """Draws only what is in sight, so that a thousand classes cost no more than five."""

    seen = Signal(list)  # the rows whose labels were drawn
    clicked = Signal(object)  # a Preview

    def __init__(self, name: str, pictures: Thumbnails, captions: bool = False, spare: bool = False) -> None:
        """`captions` names each item's class. If `spare`, it asks for no room and shows what fits."""
        super().__init__()
        having(self, accessibleName=name, mouseTracking=True)
        self.groups: Sequence[ExampleGroup] = ()
        self._pictures, self._captions, self._spare = pictures, captions, spare
        self._places: list[_Place] = []
        self._height_of = lru_cache(maxsize=8192)(_height_of)  # the texts are measured after every answer
        self.setSizePolicy(ANY_SIZE if spare else ANY_WIDTH)
        pictures.arrived.connect(self.update)

    @property
    def tiles(self) -> list[tuple[QRect, Preview]]:
        return [(box, content) for box, _, content in self._places if isinstance(content, Preview)]

    def show_groups(self, groups: Sequence[ExampleGroup]) -> None:
        if groups != self.groups:
            self.groups = groups
            told = (f"{each.title}, {each.label}" for group in groups[:20] for each in group.previews)
            self.setAccessibleDescription("; ".join(told))
            self._arrange()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def showEvent(self, event: QEvent) -> None:
        self._arrange()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        shapes = Qt.CursorShape
        self.setCursor(
            shapes.PointingHandCursor if self._at(event.position().toPoint()) else shapes.ArrowCursor
        )

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and (preview := self._at(event.position().toPoint())):
            self.clicked.emit(preview)

    def event(self, event: QEvent) -> bool:
        if not isinstance(event, QHelpEvent):
            return super().event(event)
        preview = self._at(event.pos())
        words = f"{preview.title}: {preview.label}\nClick to compare." if preview else ""
        QToolTip.showText(event.globalPos(), tip(words), self)
        return True

    def paintEvent(self, event: QPaintEvent) -> None:
        in_sight = [place for place in self._places if place.box.intersects(event.rect())]
        with QPainter(self) as painter:
            for box, group, content in in_sight:
                if isinstance(content, Preview):
                    self._paint_preview(painter, box, content)
                elif content == "title":
                    painter.setFont(self._font(bold=True))
                    _write_beside_swatch(painter, box, group.title, group.colour)
                else:
                    painter.setFont(self.font())
                    painter.setPen(QColor(colours().muted))
                    painter.drawText(box, WRAPPED, group.words)
        self.seen.emit([content.row for _, _, content in in_sight if isinstance(content, Preview)])

    def _at(self, point: QPoint) -> Preview | None:
        return next((preview for box, preview in self.tiles if box.contains(point)), None)

    def _font(self, bold: bool = False) -> QFont:
        if self._spare or not bold:
            return smaller(self.font())
        font = self.font()
        font.setBold(True)
        return font

    def _arrange(self) -> None:
        self._places, top, width, metrics = [], 0, self.width(), self.fontMetrics()
        for group in self.groups if self.isVisible() else ():
            words = self._height_of(group.words, width, self.font())
            for part, height in (("title", metrics.height()), ("words", words)):
                if getattr(group, part):
                    self._places.append(_Place(QRect(0, top, width, height), group, part))
                    top += height + _GAP
            self._places += (tiles := list(self._tiles_of(group, top)))
            top = (tiles[-1].box.bottom() if tiles else top) + 3 * _GAP
        if not self._spare:
            self.setFixedHeight(max(top - 2 * _GAP, 0))
        else:
            self._places = [place for place in self._places if place.box.bottom() < self.height()]
            self._places *= bool(self.tiles)
        self.update()

    def _tiles_of(self, group: ExampleGroup, top: int) -> Iterator[_Place]:
        font = self._font()
        width, line = self.width(), QFontMetrics(font).lineSpacing()
        if any(preview.image for preview in group.previews):
            side = min((width + _GAP) // _ACROSS - _GAP, _LARGEST)
            side = min(side, max(self.height() - top, _SMALLEST)) if self._spare else side
            height = side + (line + 2) * self._captions
            for place, preview in enumerate(group.previews):
                down, across = divmod(place, _ACROSS)
                box = QRect(across * (side + _GAP), top + down * (height + _GAP), side, height)
                yield _Place(box, group, preview)
            return
        for preview in group.previews:
            whole = self._height_of(preview.summary, width - 2 * _INSET, font)
            lines = min(round(whole / line), 3) + self._captions
            yield _Place(box := QRect(0, top, width, lines * line + _INSET), group, preview)
            top = box.bottom() + _GAP

    def _paint_preview(self, painter: QPainter, box: QRect, preview: Preview) -> None:
        painter.setFont(self._font())
        line, colour = painter.fontMetrics().lineSpacing(), preview.record.colour
        if preview.image:
            square = QRect(box.left(), box.top(), box.width(), box.width())
            painter.fillRect(square, QColor(colours().raised))
            self._pictures.draw(painter, square, preview.image)
            if self._captions:
                below = box.adjusted(0, box.width() + 2, 0, 0)
                _write_beside_swatch(painter, below, preview.record.name, colour)
            return
        painter.fillRect(box, QColor(colours().raised))
        inside = box.adjusted(_INSET, _INSET // 2, -_INSET, -_INSET // 2)
        if self._captions:
            heading = QRect(inside.left(), inside.top(), inside.width(), line)
            _write_beside_swatch(painter, heading, f"{preview.label}  ·  {preview.title}", colour)
            inside.setTop(inside.top() + line)
        ink = colours().muted if self._captions else colours().text
        write_wrapped(painter, inside.adjusted(0, 0, 0, 3), preview.summary, ink)


def _height_of(words: str, width: int, font: QFont) -> int:
    return QFontMetrics(font).boundingRect(QRect(0, 0, width, 0), WRAPPED, words).height()


def _write_beside_swatch(painter: QPainter, box: QRect, words: str, colour: str) -> None:
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(colour))
    painter.drawEllipse(box.left(), box.center().y() - 3, 9, 9)
    write(painter, box.adjusted(13, 0, 0, 0), words, colours().text, CUT_MIDDLE)
