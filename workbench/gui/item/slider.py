"""The slider on which a person says how sure they are."""

import math
import re
from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QEvent, QPointF, QRectF, QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen, QWheelEvent
from PySide6.QtWidgets import QSlider, QWidget

from workbench.gui.common.layout import column, row
from workbench.gui.common.theme import colours, translucent
from workbench.gui.common.widgets import CENTRED, RIGHT, Line, having, restyle, text_line
from workbench.gui.common.wording import tip
from workbench.storage.records import ClassRecord

STEP = 5
_RADIUS, _GROOVE = 15, 22  # of the handle, and the groove's height


class ProbabilitySlider(QWidget):
    """A track, its end labels and a number to type. It starts unset, as any value would anchor the answer.

    `percent` is always that of the class `index`. Between two classes the track runs from one to the other,
    so a place on it names the class as well.
    """

    moved = Signal()
    touched = Signal()  # by the mouse, before it moves
    class_named = Signal(int)  # by a place between two classes

    def __init__(self, names_class: bool = True) -> None:
        """Unless it `names_class`, it says only how sure, also of two classes."""
        super().__init__()
        self.percent: int | None = None
        self.index: int | None = None
        self.problem = ""  # with what was typed
        self._names_class, self._is_class_fixed = names_class, False
        self._classes: Sequence[ClassRecord] = ()
        self._among, self.is_between_two = 2, False
        self.track, self._question = _Track(), Line(role="heading")
        self.ends = Line(role="small"), Line(role="small", alignment=RIGHT)
        self.numbers = [
            text_line("", role="number", alignment=CENTRED, placeholderText="– %", maxLength=6) for _ in "LR"
        ]
        for side, number in enumerate(self.numbers):
            number.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
            number.setFixedWidth(self.fontMetrics().horizontalAdvance("100%") * 3 // 2 + 16)
            number.textEdited.connect(partial(self._take_typed, side))
        above = row(self.numbers[0], (self._question, 1), self.numbers[1], spacing=4)
        self.setLayout(column(above, self.track, row(*((end, 1) for end in self.ends)), spacing=2))
        self.setFocusProxy(self.track)
        self.track.valueChanged.connect(self.move_to)
        self.track.placed.connect(self.touched)
        self.track.placed.connect(self.move_to)

    @property
    def is_typing(self) -> bool:
        return any(number.hasFocus() for number in self.numbers)

    @property
    def probability(self) -> float | None:
        """The least stands for exactly 1/k."""
        if self.percent is None:
            return None
        return 1 / self._among if self.percent == self.minimum() else self.percent / 100

    def minimum(self) -> int:
        """The least sure that one can be of the likeliest class."""
        return max(round(100 / self._among), 1)

    def set_classes(self, classes: Sequence[ClassRecord], among: int | None = None) -> None:
        """A pure guess is one `among` so many, if not among all. For a tag that is two: yes or no."""
        self._classes, self.index, self._among = classes, None, among or max(len(classes), 2)
        self.is_between_two = self._names_class and len(classes) == 2 and among is None
        names, is_between = [record.name for record in classes], self.is_between_two
        with QSignalBlocker(self.track):
            self.track.setMinimum(0 if is_between else self.minimum())
        self.track.end_colours = [record.colour for record in classes] if is_between else []
        self._question.setText("How likely?" if is_between else "How sure are you?")
        self._question.setAlignment(CENTRED if is_between else Qt.AlignmentFlag.AlignVCenter)
        self.numbers[0].setVisible(is_between)
        ends = names if is_between else (f"{self.minimum()}%, a pure guess", "Certain, 100%")
        for end, number, words in zip(self.ends, self.numbers, ends, strict=True):
            end.setText(words)
            restyle(end, "role", "" if is_between else "small")
            meaning = f"The probability of {words}" if is_between else "How sure you are"
            having(number, accessibleName=f"{meaning}, in percent", toolTip=tip(f"{meaning}. Type a number."))
        self.track.setAccessibleName(self.numbers[1].accessibleName())
        self.put(None)

    def set_class(self, index: int | None) -> None:
        """No key moves the handle out of a class that was picked elsewhere."""
        self._is_class_fixed = index is not None
        if index != self.index:
            if self.is_between_two and self.index is not None:  # 30% of a class must not turn into 70%
                self.percent = None
            self.index = index
            self._show()

    def put(self, percent: int | None) -> None:
        self.percent = None if percent is None else min(max(percent, self.minimum()), 100)
        if self.is_typing:
            self.setFocus()
        self._show()

    def move_to(self, place: int) -> None:
        """To a place on the track."""
        if self.is_between_two and place != 50:
            self._name(int(place > 50))
        self.put(max(place, 100 - place) if self.is_between_two else place)

    def move_to_end(self, is_upper: bool) -> None:
        """To the most or the least sure. With no class picked, to the first or the second of two."""
        if self._is_class_fixed:
            self.put(100 * is_upper)
        else:
            self.move_to(100 * is_upper)

    def nudge(self, direction: int) -> None:
        """To the next multiple of five; from unset, away from the middle."""
        low, high = self.track.minimum(), 100
        if self.is_between_two and self._is_class_fixed:
            low, high = (50, 100) if self.index else (0, 50)
        start = round((low + high) / 2 / STEP) if self.track.place is None else self.track.place / STEP
        place = STEP * (math.floor(start) + 1 if direction > 0 else math.ceil(start) - 1)
        self.move_to(min(max(place, low), high))

    def start_typing(self) -> None:
        """In the number of the class that is picked, or else of the second."""
        number = self.numbers[0 if self.is_between_two and self.index == 0 else 1]
        number.setFocus()
        number.selectAll()

    def _name(self, index: int) -> None:
        if index != self.index:
            self.index = index
            self.class_named.emit(index)
            self._is_class_fixed = False

    def _take_typed(self, side: int, typed: str) -> None:
        """What is not on the track leaves the slider unset, and is never rounded to something that is."""
        match, least = re.fullmatch(r"\s*(\d+)\s*%?\s*", typed), self.track.minimum()
        if match is None or not least <= (percent := int(match[1])) <= 100:
            self.percent = None
            self._show(side, f"Type a whole number from {least} to 100." if typed else "")
            return
        self.percent = max(percent, 100 - percent) if self.is_between_two else percent
        if self.is_between_two:
            self._name(side if percent >= 50 else 1 - side)
        self._show(side)

    def _show(self, typed_side: int | None = None, problem: str = "") -> None:
        place, self.problem = self.percent, problem
        if self.is_between_two and place not in (None, 50) and self.index != 1:
            place = None if self.index is None else 100 - (place or 0)
        self.track.show_place(place, "" if self.index is None else self._classes[self.index].colour)
        for side, number in enumerate(self.numbers):
            restyle(number, "wrong", bool(problem) and side == typed_side)
            if side != typed_side:
                number.setText("" if place is None else f"{place if side else 100 - place}%")
        self.moved.emit()


class _Track(QSlider):
    placed = Signal(int)  # by the mouse, also where the value stays as it was

    def __init__(self) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        having(self, maximum=100, singleStep=STEP, pageStep=2 * STEP, mouseTracking=True)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.end_colours: list[str] = []  # of the two classes that it runs between, if it does
        self.show_place(None, "")

    def sizeHint(self) -> QSize:
        return QSize(200, 2 * _RADIUS + 8)

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def show_place(self, place: int | None, colour: str) -> None:
        self.place, self._colour = place, colour
        self._pointed_at: int | None = None  # so that a resting mouse does not show the last answer again
        with QSignalBlocker(self):
            self.setValue(self._rest() if place is None else place)
        self.setAccessibleDescription("Not set yet" if place is None else "")
        self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        share = (event.position().x() - self._x(self.minimum())) / (self._x(100) - self._x(self.minimum()))
        self._pointed_at = round(self.minimum() + (100 - self.minimum()) * min(max(share, 0), 1))
        if event.buttons() & Qt.MouseButton.LeftButton:
            self.placed.emit(self._pointed_at)
        self.update()

    def leaveEvent(self, event: QEvent) -> None:
        self._pointed_at = None
        self.update()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Its keys are its owner's. Up, Down and the page keys go on to scroll the item."""
        event.ignore()

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()

    def paintEvent(self, event: QPaintEvent) -> None:
        palette, middle = colours(), self.height() / 2
        accent = palette.accent if self.isEnabled() else palette.faint
        colour = self._colour or accent
        groove = QRectF(4, middle - _GROOVE / 2, self.width() - 8, _GROOVE)
        halves = [groove.adjusted(0, 0, -groove.width() / 2, 0), groove.adjusted(groove.width() / 2, 0, 0, 0)]
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)

            def fill(part: QRectF, tint: QColor) -> None:
                painter.setClipRect(part)
                painter.setBrush(tint)
                painter.drawRoundedRect(groove, _GROOVE / 2, _GROOVE / 2)
                painter.setClipping(False)

            painter.setPen(Qt.PenStyle.NoPen)
            for half, tint in zip(halves, self.end_colours or [colour] * 2, strict=True):
                fill(half, translucent(tint if self.isEnabled() else accent, 0.24))
            if self.place is not None:
                start = self._x(50) if self.end_colours else 0
                filled = QRectF(start, 0, self._x(self.place) - start, self.height())
                fill(filled.normalized(), QColor(colour))
                self._draw_handle(painter, self.place, colour)
            elif self._pointed_at is not None and self.isEnabled():
                self._draw_handle(painter, self._pointed_at, accent)
            else:
                painter.setPen(QColor(palette.text if self.isEnabled() else palette.faint))
                if self.end_colours:
                    painter.drawText(halves[0], CENTRED, "←  Drag")
                    painter.drawText(halves[1], CENTRED, "or click  →")
                else:
                    painter.drawText(groove, CENTRED, "Drag or click  →")
                self._draw_handle(painter, self._rest(), accent, "?")

    def _draw_handle(self, painter: QPainter, place: int, colour: str, sign: str = "") -> None:
        """It is hollow until it is set."""
        centre, palette = QPointF(self._x(place), self.height() / 2), colours()
        if self.hasFocus():
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(translucent(colour, 0.25))
            painter.drawEllipse(centre, _RADIUS + 4, _RADIUS + 4)
        painter.setPen(QPen(QColor(colour), 2))
        painter.setBrush(QColor(palette.surface if self.place is None else "white"))
        painter.drawEllipse(centre, _RADIUS - 1, _RADIUS - 1)
        if self.place is not None:
            painter.setBrush(QColor(colour))
            painter.drawEllipse(centre, 4, 4)
            return
        font, percent = painter.font(), max(place, 100 - place) if self.end_colours else place
        font.setPixelSize(15 if sign else 11)
        font.setBold(True)
        painter.setFont(font)
        painter.drawText(QRectF(centre.x() - 20, 0, 40, self.height()), CENTRED, sign or str(percent))

    def _rest(self) -> int:
        """Where the handle waits: at the place that says nothing."""
        return 50 if self.end_colours else self.minimum()

    def _x(self, place: int) -> float:
        inset = _RADIUS + 4
        return inset + (self.width() - 2 * inset) * (place - self.minimum()) / (100 - self.minimum())
