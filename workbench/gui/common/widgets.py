"""Small building blocks. Whatever text they are given stays text, never markup."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

from PySide6.QtCore import (
    QModelIndex,
    QObject,
    QPersistentModelIndex,
    QPoint,
    QSignalBlocker,
    QSize,
    Qt,
    QTimer,
)
from PySide6.QtGui import (
    QAction,
    QColor,
    QIcon,
    QKeySequence,
    QPainter,
    QPaintEvent,
    QPen,
    QPixmap,
    QShortcut,
)
from PySide6.QtWidgets import (
    QAbstractItemView,
    QComboBox,
    QLabel,
    QLineEdit,
    QMenu,
    QPlainTextEdit,
    QPushButton,
    QSizePolicy,
    QSlider,
    QTableWidget,
    QTableWidgetItem,
    QWidget,
)

from workbench.gui.common.painting import ink_on
from workbench.gui.common.wording import abridged, caption, shortened, tip

Action = Callable[[], object]
ModelIndex = QModelIndex | QPersistentModelIndex
Made = TypeVar("Made", bound=QObject)

NO_FOCUS, TAB_FOCUS = Qt.FocusPolicy.NoFocus, Qt.FocusPolicy.TabFocus
ENTER_KEYS = Qt.Key.Key_Return, Qt.Key.Key_Enter
TOP, CENTRED = Qt.AlignmentFlag.AlignTop, Qt.AlignmentFlag.AlignCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
# For widgets that take the room that they are given, whatever they hold.
ANY_WIDTH = QSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
ANY_SIZE = QSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)


def having(made: Made, role: str = "", **properties: object) -> Made:
    """Set Qt properties in one go. PySide's constructors do that too, but its type stubs know only some.

    `role` is what the style sheet knows it by.
    """
    if role:
        made.setProperty("role", role)
    for name, value in properties.items():
        if not made.setProperty(name, value):
            raise TypeError(f"{type(made).__name__} cannot take {name}={value!r}")
    return made


def text(words: str = "", role: str = "", wrap: bool = False, **properties: object) -> QLabel:
    return having(QLabel(words, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap), role, **properties)


def selectable(label: QLabel) -> QLabel:
    """Its text can be copied with the mouse, and it leaves the keys alone."""
    label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    return having(label, focusPolicy=NO_FOCUS)


def text_line(name: str, words: str = "", **properties: Any) -> QLineEdit:
    return having(QLineEdit(words), accessibleName=name, **properties)


def text_box(name: str, words: str = "", **properties: Any) -> QPlainTextEdit:
    return having(QPlainTextEdit(words), accessibleName=name, tabChangesFocus=True, **properties)


def button(
    words: str, pressed: Action | None = None, role: str = "", hint: str = "", **properties: object
) -> QPushButton:
    made = QPushButton(caption(words), autoDefault=False)
    if pressed is not None:
        made.clicked.connect(lambda: pressed())
    return having(made, role, **{"accessibleName": words, "toolTip": tip(hint)} | properties)


def tool_button(
    words: str, pressed: Action | None = None, role: str = "", hint: str = "", **properties: object
) -> QPushButton:
    """It never takes the focus, so the keys go on answering."""
    return button(words, pressed, role, hint, focusPolicy=NO_FOCUS, **properties)


def command_button(words: str, title: str, role: str = "", hint: str = "") -> QPushButton:
    """It stands for the menu item with that `title`."""
    made = tool_button(words, lambda: run_command(made, title), role, hint)
    return made


def run_command(origin: QWidget, title: str) -> None:
    """Do what the menu item with this title does, in the window that holds `origin`."""
    action = origin.window().findChild(QAction, title)
    assert action is not None, title
    action.trigger()


def shortcut(owner: QWidget, key: str, act: Action, repeats: bool = False) -> QShortcut:
    """Unless it `repeats`, a held key acts once, so it cannot answer for items that nobody has looked at."""
    made = QShortcut(QKeySequence(key), owner, autoRepeat=repeats)
    made.activated.connect(lambda: act())
    return made


def pick_from_menu(parent: QWidget, where: QPoint, entries: Iterable[tuple[str, Any]]) -> Any:
    """Pops up a menu of (title, value). None if it is dismissed."""
    menu = QMenu(parent)
    values = {menu.addAction(caption(title)): value for title, value in entries}
    chosen = menu.exec(where)
    menu.deleteLater()
    return values.get(chosen)


def hide_if(condition: bool, *widgets: QWidget) -> None:
    """For widgets with no parent yet, each of which `setHidden(False)` would open as a window."""
    for widget in widgets if condition else ():
        widget.hide()


def choices(
    name: str, entries: Iterable[tuple[str, Any]] = (), current: Any = None, **properties: Any
) -> QComboBox:
    """A drop-down list of (title, value)."""
    box = having(QComboBox(), accessibleName=name, **properties)
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
    refill(box, entries, current)
    return box


def narrowable(box: QComboBox) -> QComboBox:
    """Long entries do not widen it."""
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    return box


def refill(box: QComboBox, entries: Iterable[tuple[str, Any]], current: Any = None) -> None:
    with QSignalBlocker(box):
        box.clear()
        for title, value in entries:
            box.addItem(abridged(title, 48), value)
        box.setCurrentIndex(max(box.findData(current), 0))


def quiet_slider(name: str, width: int = 64) -> QSlider:
    slider = having(QSlider(Qt.Orientation.Horizontal), "quiet", minimum=-100, maximum=100)
    slider.setFixedWidth(width)
    return having(slider, accessibleName=name, focusPolicy=NO_FOCUS)


class Delay(QTimer):
    def soon(self) -> None:
        """Start, unless it is running: a stream of changes must not put the action off for ever."""
        if not self.isActive():
            self.start()


def delayed(owner: QObject, milliseconds: int, act: Action) -> Delay:
    """A timer that calls `act` once after each `start`."""
    timer = Delay(owner, singleShot=True, interval=milliseconds)
    timer.timeout.connect(act)
    return timer


def restyle(widget: QWidget, name: str, value: object) -> None:
    """Set a property that the style sheet looks at."""
    if widget.property(name) != value:
        widget.setProperty(name, value)
        widget.style().unpolish(widget)
        widget.style().polish(widget)
        widget.update()


def swatch(colour: str, key: str = "") -> QIcon:
    """A dot of a class's colour, or a key cap in it."""
    pixmap = QPixmap(80, 80)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(QColor(128, 128, 128, 110), 3))
        painter.setBrush(QColor(colour))
        inset, radius = (2, 20) if key else (9, 31)
        painter.drawRoundedRect(pixmap.rect().adjusted(inset, inset, -inset, -inset), radius, radius)
        font = painter.font()
        font.setPixelSize(50)
        font.setBold(True)
        painter.setFont(font)
        painter.setPen(ink_on(QColor(colour)))
        painter.drawText(pixmap.rect(), CENTRED, key)
    icon = QIcon(pixmap)
    icon.addPixmap(pixmap, QIcon.Mode.Selected)
    return icon


class Line(QLabel):
    """One line of text that is cut short instead of widening the window. Its tool tip has all of it."""

    def __init__(self, words: str = "", role: str = "", **properties: object) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        having(self, role, sizePolicy=ANY_WIDTH, **properties)
        self.setText(words)

    def setText(self, words: str) -> None:
        super().setText(" ".join(words.splitlines()))
        self.setToolTip(tip(words))

    def minimumSizeHint(self) -> QSize:
        return QSize(20, self.fontMetrics().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            shown = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, self.width())
            painter.drawText(self.rect(), int(self.alignment()), shown)


_MOST_COLUMNS, _WIDEST = 80, 240


class TextGrid(QTableWidget):
    def __init__(self, name: str) -> None:
        super().__init__()
        having(self, accessibleName=name, wordWrap=False, tabKeyNavigation=False)
        self.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 10)
        self.horizontalHeader().setHighlightSections(False)
        self.horizontalHeader().setDefaultAlignment(
            Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
        )
        self.horizontalHeader().setResizeContentsPrecision(60)

    def fill(self, header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
        self.setColumnCount(min(len(header), _MOST_COLUMNS))
        self.setRowCount(len(rows))
        self.setHorizontalHeaderLabels([shortened(name, 40) for name in header[:_MOST_COLUMNS]])
        for line, cells in enumerate(rows):
            for place, cell in enumerate(cells[:_MOST_COLUMNS]):
                item = QTableWidgetItem(" ".join(cell[:300].split()))
                item.setToolTip(tip(shortened(cell, 600)) if len(cell) > 20 else "")
                self.setItem(line, place, item)
        self.resizeColumnsToContents()
        for place in range(self.columnCount()):
            self.setColumnWidth(place, min(self.columnWidth(place) + 6, _WIDEST))
