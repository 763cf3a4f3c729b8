"""The group of the item that is asked about: what the answer covers, and what was in sight."""

from PySide6.QtCore import QRect, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from workbench.gui.common.layout import column, row
from workbench.gui.common.painting import CUT_MIDDLE, write
from workbench.gui.common.pictures import Thumbnails
from workbench.gui.common.theme import colours, smaller
from workbench.gui.common.widgets import ANY_WIDTH, Line, having, restyle, shortcut, tool_button
from workbench.gui.session.project_controller import ProjectController
from workbench.session.grouping import GroupReply, covered_by, members_of, needs_all_opened
from workbench.storage.records import Event, Kind

_NARROWEST, _WIDEST, _PICTURE, _GAP, _MOST_LINES = 76, 112, 54, 4, 2  # pixels, and lines of tiles


class GroupStrip(QWidget):
    """Exceptions wait here, and are saved with the answer for the rest. Earlier labels are never told."""

    stepped = Signal(int)  # to this row

    def __init__(self, project: ProjectController) -> None:
        super().__init__()
        having(self, accessibleName="The items of this group", visible=False)
        self.project, self.asked, self.current = project, -1, -1
        self.members: list[int] = []
        self._needs_all_opened = False
        self.covered: set[int] = set()
        self.in_sight: set[int] = set()
        self.opened: set[int] = set()
        self.exceptions: dict[int, Event] = {}
        self.words, self.tiles = Line(role="small"), _Tiles(self)
        self.back = tool_button("‹ J", lambda: self._step(-1), "flat", "Show the one before (J)")
        self.forward = tool_button("K ›", lambda: self._step(1), "flat", "Show the next one (K)")
        hint = "Your next answer is for the one on show alone. Press again to drop that exception (O)"
        self.only = tool_button("Only this one (O)", self._toggle, "compact", hint, checkable=True)
        for key, made in (("J", self.back), ("K", self.forward), ("O", self.only)):
            shortcut(self, key, made.click)
        tools = row((self.words, 1), self.back, self.forward, self.only, spacing=2)
        self.setLayout(column(self.tiles, tools, spacing=2))
        project.first.data_changed.connect(self.tiles.thumbnails.forget)

    @property
    def reply(self) -> GroupReply | None:
        return GroupReply(self.in_sight, self.opened, self.exceptions) if len(self.members) > 1 else None

    @property
    def overlooks_asked(self) -> bool:
        """Whether an answer now would cover the item that is asked about before it has been on show."""
        return self.reply is not None and self.asked not in self.opened and self.asked not in self.exceptions

    def ask(self, is_same_pass: bool) -> None:
        """What was seen for one question of a pass was seen for the next."""
        query, state = self.project.asking.query, self.project.asking.state
        self.members, self.exceptions = members_of(state, query.row) if query else [], {}
        if not is_same_pass:
            self.in_sight, self.opened = set(), set()
        if query:
            self.asked = self.current = query.row
            # A repeat must pass for any other query.
            self.covered = {query.row, *(self.members if query.is_repeat else covered_by(state, query.row))}
            self._needs_all_opened = needs_all_opened(state)
        self.setVisible(len(self.members) > 1)
        self.only.setChecked(False)
        self._refresh()

    def keeps(self, event: Event) -> bool:
        """Whether it takes this as an exception, so that the rest of the group is still to be answered."""
        is_own = self._is_alone or (event.kind is Kind.UNUSABLE and self.current != self.asked)
        if self.reply is None or event.kind is Kind.SKIP or not is_own:
            return False
        self.exceptions.pop(self.current, None)  # so that the latest is last
        self.exceptions[self.current] = event
        self.only.setChecked(False)
        if not (left := [each for each in self.members if each in self.covered - self.exceptions.keys()]):
            return False
        self.show_member((self._unopened or [self.asked if self.asked in left else left[0]])[0])
        return True

    def take_back(self) -> bool:
        """Drop the last exception and show its item, if there is one."""
        if not self.exceptions:
            return False
        self.show_member(self.exceptions.popitem()[0])
        return True

    def show_member(self, member: int) -> None:
        self.current = member
        self.only.setChecked(False)
        self._refresh()
        self.stepped.emit(member)

    def caption(self, member: int) -> str:
        if event := self.exceptions.get(member):
            classes = self.project.asking.state.classes
            return "unusable" if (given := classes.given(event)) is None else classes.title(given)
        if member not in self.covered:
            return "answered"
        return f"{self.members.index(member) + 1}{' ✓' * (member in self.opened)}"

    @property
    def _unopened(self) -> list[int]:
        """Those that a count of groups needs to be looked at yet."""
        waiting = self.covered - self.exceptions.keys() - self.opened if self._needs_all_opened else ()
        return [each for each in self.members if each in waiting]

    @property
    def _is_alone(self) -> bool:
        """Whether the next answer is only for the one on show."""
        is_stepping = self._needs_all_opened and (self.current != self.asked or bool(self._unopened))
        return is_stepping or self.only.isChecked() or self.current not in self.covered

    def open_current(self) -> None:
        """The one on show has appeared in full."""
        self.opened.add(self.current)
        self._refresh()

    def _step(self, by: int) -> None:
        self.show_member(self.members[(self.members.index(self.current) + by) % len(self.members)])

    def _toggle(self) -> None:
        if self.exceptions.pop(self.current, None):
            self.only.setChecked(False)
        self._refresh()

    def _refresh(self) -> None:
        if len(self.members) < 2:
            return
        count, size = len(self.covered - self.exceptions.keys()), len(self.members)
        if self.current == self.asked and set(self._unopened) - {self.asked}:
            words = f"To count this group, look at all {size:,} with K, or answer each."
        elif self._is_alone:
            words = "Your answer is for the one on show alone."
        elif count == size:
            words = f"Your answer is for all {size:,} of this group."
        else:
            words = f"Your answer is for {count:,} of the {size:,} in this group."
        self.words.setText(words)
        restyle(self.words, "role", "note" if self._is_alone else "small")
        self.tiles.fit()


class _Tiles(QWidget):
    """Where not all fit, the screenful that holds the one on show."""

    def __init__(self, strip: GroupStrip) -> None:
        super().__init__()
        having(self, sizePolicy=ANY_WIDTH)
        self._strip, self.thumbnails = strip, Thumbnails(self, 2 * _WIDEST)
        self.thumbnails.arrived.connect(self.update)

    def fit(self) -> None:
        self.setFixedHeight(max((box.bottom() + 2 for box in self._boxes().values()), default=0))
        self.update()

    def resizeEvent(self, event: object) -> None:
        self.fit()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        for member, box in self._boxes().items():
            if box.contains(event.position().toPoint()):
                self._strip.show_member(member)

    def paintEvent(self, event: QPaintEvent) -> None:
        strip, palette = self._strip, colours()
        if (pool := strip.project.asking.state.linked_pool) is None or strip.project.is_suspended:
            return
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setFont(smaller(self.font()))
            for member, box in self._boxes().items():
                is_current = member == strip.current
                painter.setPen(QPen(QColor(palette.accent), 2) if is_current else Qt.PenStyle.NoPen)
                painter.setBrush(
                    QColor(palette.accent_soft if member in strip.exceptions else palette.window)
                )
                painter.drawRoundedRect(box, 4, 4)
                top = QRect(box.left() + 3, box.top() + 3, box.width() - 6, self._picture_height - 3)
                painter.setOpacity(1 if member in strip.covered or member in strip.exceptions else 0.5)
                if not pool.has_images:  # a name shows nothing of the item
                    write(painter, top, pool.title(member), palette.text, CUT_MIDDLE)
                elif self.thumbnails.draw(painter, top, pool.image(member)):
                    strip.in_sight.add(member)
                painter.setOpacity(1)
                ink = palette.text if member in strip.exceptions else palette.muted
                write(painter, box.adjusted(5, self._picture_height, -3, 0), strip.caption(member), ink)

    @property
    def _picture_height(self) -> int:
        pool = self._strip.project.asking.state.linked_pool
        return _PICTURE if pool and pool.has_images else self.fontMetrics().height() + 3

    def _boxes(self) -> dict[int, QRect]:
        members, across = self._strip.members, max(self.width() // _NARROWEST, 1)
        if self._strip.current not in members:
            return {}
        room, height = across * _MOST_LINES, self._picture_height + self.fontMetrics().height() + 1
        width = min(self.width() // min(across, len(members)), _WIDEST)
        first = members.index(self._strip.current) // room * room
        return {
            member: QRect(at % across * width + 1, at // across * (height + _GAP) + 1, width - _GAP, height)
            for at, member in enumerate(members[first : first + room])
        }
