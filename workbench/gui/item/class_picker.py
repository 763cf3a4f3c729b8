"""The class buttons. Each parent stands before its classes. After "/", typing narrows them down."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QKeyEvent, QResizeEvent
from PySide6.QtWidgets import QGridLayout, QPushButton, QWidget

from workbench.gui.common.layout import STRETCH, column, holding, scrolling
from workbench.gui.common.widgets import (
    ANY_WIDTH,
    ENTER_KEYS,
    having,
    restyle,
    swatch,
    text_line,
    tool_button,
)
from workbench.gui.common.wording import caption, tip
from workbench.log.classes import ClassList, name_key

KEYS = "1234567890"
INDENT = "\u2003"  # for each level of a tree
_TRIM = 44  # pixels of a button that its key cap and padding take
_MOST_LINES = 3  # unless it is upright
_MOST_LISTED = 120  # the others are found by typing


def matching(classes: ClassList, keys: Sequence[str], typed: str) -> list[int]:
    """Those whose names, as `keys`, hold all the words, the closest first. Then the classes under them."""
    typed = name_key(typed)
    found = [index for index in classes.outline if all(word in keys[index] for word in typed.split())]
    found.sort(key=lambda index: (keys[index] != typed, not keys[index].startswith(typed)))
    parents = {index for index in found if index >= len(classes)}
    under = (index for index in classes.outline if parents.intersection(classes.above(index)))
    return list(dict.fromkeys([*found, *under]))


class ClassPicker(QWidget):
    chosen = Signal(int)  # by a click, a digit or the finder; the owner then calls `pick`, or not
    picked = Signal()

    def __init__(self, upright: bool = False) -> None:
        """Upright, it lists the classes and scrolls. Otherwise it has room for ten."""
        super().__init__()
        self._upright, self._most = upright, _MOST_LISTED if upright else len(KEYS)
        self.index: int | None = None
        self.finder = text_line("Find a class", clearButtonEnabled=True)
        self.finder.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.finder.textChanged.connect(self._narrow)
        self.finder.installEventFilter(self)
        self.buttons: list[QPushButton] = []
        self._grid = having(QGridLayout(), spacing=3)
        self._sheet = holding(column(self._grid, *[STRETCH] * upright, spacing=0))
        self._area = scrolling(self._sheet, "bare") if upright else None
        self.setLayout(column(self.finder, self._area or self._sheet, spacing=4))
        self._classes, self._across = ClassList([]), 0
        self._offered: list[int] = []
        self._keys, self._longest = list[str](), list[str]()

    def set_classes(self, classes: ClassList) -> None:
        for place in range(len(self.buttons), min(len(classes.entries), self._most)):
            made = tool_button(
                "", partial(self.choose_at, place), "class", checkable=True, sizePolicy=ANY_WIDTH
            )
            made.setParent(self._sheet)
            self.buttons.append(made)
        self._across, self._offered = 0, []
        self._classes, self.index = classes, None
        self._keys = [name_key(name) for name in classes.titles]
        self._longest = sorted(map(self._caption, classes.outline), key=len)[-_MOST_LISTED:]
        self.finder.setPlaceholderText(f"Find among {len(classes):,} classes (/)")
        self.finder.clear()
        self._narrow()

    def class_at(self, place: int) -> int | None:
        return self._offered[place] if place < len(self._offered) else None

    def choose_at(self, place: int) -> None:
        if (index := self.class_at(place)) is not None:
            self.chosen.emit(index)
        self._mark()

    def pick(self, index: int | None) -> None:
        self.index = index
        if index is None:
            self.finder.clear()
        self.show_pick()

    def show_pick(self) -> None:
        if self.index is not None and self.index not in self._offered:
            self.finder.setText(self._classes.title(self.index))
        if self._area and self.index in self._offered:
            self._area.ensureWidgetVisible(self.buttons[self._offered.index(self.index)], 0, 0)
        self._mark()
        self.picked.emit()

    def start_finding(self) -> None:
        self._show_finder(is_wanted=True)
        self.finder.setFocus()
        self.finder.selectAll()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """In the finder, Enter takes the first match instead of saving, and Escape leaves."""
        if event.type() == QEvent.Type.FocusOut:
            self._show_finder()
        if not isinstance(event, QKeyEvent) or event.key() not in (*ENTER_KEYS, Qt.Key.Key_Escape):
            return False
        event.accept()
        if event.type() == QEvent.Type.KeyPress:
            if event.key() in ENTER_KEYS:
                self.choose_at(0)
            else:
                self.finder.clear()
                self.show_pick()
        return True

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def _show_finder(self, is_wanted: bool = False) -> None:
        """Where each class has a digit, it is in sight only while it is in use."""
        is_in_use = is_wanted or self.finder.hasFocus() or bool(self.finder.text())
        self.finder.setVisible(is_in_use or len(self._keys) > len(KEYS))
        self._arrange()

    def _narrow(self) -> None:
        matches = matching(self._classes, self._keys, self.finder.text())
        self._offered = matches[: self._most]
        restyle(self.finder, "role", "" if matches else "problem")
        for place, (each, index) in enumerate(zip(self.buttons, self._offered, strict=False)):
            record = self._classes.entries[index]
            each.setIcon(swatch(record.colour, KEYS[place : place + 1]))
            each.setAccessibleName(record.name)
            each.setToolTip(tip(f"{self._classes.path(index)}\n{record.guideline}".strip()))
        self._show_finder()
        self._mark()

    def _arrange(self) -> None:
        if not (slots := min(len(self._keys), self._most)):
            return
        self.buttons[0].ensurePolished()
        metrics = self.buttons[0].fontMetrics()
        widest = min(max(map(metrics.horizontalAdvance, self._longest)) + _TRIM + 6, 260)
        width = self.width() - 10 * (self._upright and slots > len(KEYS))
        if self._upright:
            across = max(width // widest, 1) if slots > len(KEYS) and not self._classes.has_parents else 1
        else:
            lines = min(-(-slots // max(width // widest, 2)), _MOST_LINES)
            across = -(-slots // lines)
        self._place_buttons(slots, across)
        for each, index in zip(self.buttons, self._offered, strict=False):
            name = metrics.elidedText(
                self._caption(index), Qt.TextElideMode.ElideMiddle, width // across - _TRIM
            )
            each.setText(f" {caption(name)}")

    def _place_buttons(self, slots: int, across: int) -> None:
        if self._area:
            line = self.buttons[0].sizeHint().height() + self._grid.spacing()
            self._area.setMinimumHeight(min(slots, 2) * line)
            finding = 0 if self.finder.isHidden() else self.finder.sizeHint().height() + 4
            self.setMaximumHeight(-(-slots // across) * line + finding)
        for place, each in enumerate(self.buttons):
            if across != self._across:
                self._grid.removeWidget(each)
                self._grid.addWidget(each, *divmod(place, across))
                self._grid.setColumnStretch(place, int(place < across))
            policy = each.sizePolicy()
            policy.setRetainSizeWhenHidden(place < slots and not self._area)  # no jumping while typing
            each.setSizePolicy(policy)
            each.setVisible(place < len(self._offered))
        self._across = across

    def _caption(self, index: int) -> str:
        is_outline = self._upright and not self.finder.text()
        indent = INDENT * len(self._classes.above(index)) * is_outline
        return indent + self._classes.title(index) + " (any)" * (index >= len(self._classes))

    def _mark(self) -> None:
        for place, each in enumerate(self.buttons):
            each.setChecked(self.index is not None and self.class_at(place) == self.index)
