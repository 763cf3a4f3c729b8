"""The lines of messages above a project's tabs."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QSizePolicy

from workbench.gui.common.dialog import show_text
from workbench.gui.common.layout import empty, row
from workbench.gui.common.messages import choose
from workbench.gui.common.widgets import (
    ANY_WIDTH,
    TAB_FOCUS,
    Line,
    button,
    having,
    restyle,
    text,
    tool_button,
)
from workbench.gui.common.wording import shortened
from workbench.gui.session.project_controller import ProjectController

_WHY_HIDDEN = "Guesses and unchecked labels are hidden, since your goal may ask you about those items blind."
_STILL_HIDDEN = "Guesses and labels stay hidden for the items that your goal will ask about next."
_COST_OF_SHOWING = (
    "The items that come next stay hidden. But if your goal asks about an item that you have just seen, your "
    "answer does not count as blind, and the goal will take more answers."
)


class HidingLine(QFrame):
    """Says why the tabs that list items show less while a goal draws some at random."""

    def __init__(self, project: ProjectController) -> None:
        super().__init__()
        having(self, "notice", visible=False)
        self._project, self._is_wanted = project, False
        self.words, self.reveal = Line(), tool_button("Show them…", self._reveal, "compact")
        self.setLayout(row((self.words, 1), self.reveal, margin=(10, 2, 4, 2)))
        for signal in (project.changed, project.asked, project.chose):
            signal.connect(self._show)

    def set_wanted(self, is_wanted: bool) -> None:
        self._is_wanted = is_wanted
        self._show()

    def _show(self) -> None:
        controller = self._project.chosen
        self.setVisible(self._is_wanted and controller.is_hiding_for_goal)
        self.words.setText(_WHY_HIDDEN if controller.hides_all_drawable else _STILL_HIDDEN)
        self.reveal.setVisible(controller.hides_all_drawable)

    def _reveal(self) -> None:
        if choose(self, "Show the guesses and labels?", _COST_OF_SHOWING, ["Show them"], wary=True) == 0:
            self._project.chosen.show_drawable()
            self._show()


_LONGEST, _MOST_LINES = 400, 2


@dataclass(frozen=True)
class _Notice:
    words: str
    offers: Mapping[str, Callable[[], object]]
    is_alarm: bool


class Notices(QFrame):
    """Messages across the top that never block labeling. One shows at a time, so the tab keeps its room."""

    def __init__(self) -> None:
        super().__init__()
        self._posted: dict[str, _Notice] = {}
        self.topic = ""  # of the one in sight
        self.label, self._offers = text(wrap=True, sizePolicy=ANY_WIDTH), row(spacing=6)
        self.label.setFixedHeight(_MOST_LINES * self.fontMetrics().lineSpacing() + 1)
        self.show_all = button("Show all", self._show_all, "link", focusPolicy=TAB_FOCUS)
        self.next = button("Next notice", self._show_next, "compact", focusPolicy=TAB_FOCUS)
        self.dismiss = button("Dismiss", lambda: self.withdraw(self.topic), "flat", focusPolicy=TAB_FOCUS)
        buttons = self.show_all, self._offers, self.next, self.dismiss
        self.setLayout(row((self.label, 1), *buttons, spacing=6, margin=(10, 1, 4, 1)))
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self.hide()

    def post(
        self,
        topic: str,
        words: str,
        offers: Mapping[str, Callable[[], object]] | None = None,
        alarm: bool = False,
    ) -> None:
        """A notice replaces the last one on its topic. It comes to the front, though not before an alarm."""
        self._posted.pop(topic, None)
        self._posted[topic] = _Notice(words, dict(offers or {}), alarm)
        self._show(self._most_pressing())

    def withdraw(self, *topics: str) -> None:
        if [self._posted.pop(topic) for topic in topics if topic in self._posted]:
            self._show(self.topic if self.topic in self._posted else self._most_pressing())

    def words(self, topic: str) -> str:
        return self._posted[topic].words if topic in self._posted else ""

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_words()

    def _in_order(self) -> list[str]:
        return sorted(self._posted, key=lambda topic: self._posted[topic].is_alarm)[::-1]

    def _most_pressing(self) -> str:
        return next(iter(self._in_order()), "")

    def _show_all(self) -> None:
        show_text(self, "Details", self.words(self.topic))

    def _show_next(self) -> None:
        topics = self._in_order()
        self._show(topics[(topics.index(self.topic) + 1) % len(topics)])

    def _show(self, topic: str) -> None:
        self.topic = topic
        empty(self._offers)
        self.setVisible(bool(topic))
        if not topic:
            return
        for title, act in self._posted[topic].offers.items():
            self._offers.addWidget(offer := button(title, act, "compact"))
            offer.show()
        self.next.setText(f"{self._in_order().index(topic) + 1} of {len(self._posted)} ›")
        self.next.setVisible(len(self._posted) > 1)
        restyle(self, "role", "alarm" if self._posted[topic].is_alarm else "notice")
        self._fit_words()

    def _fit_words(self) -> None:
        words = self.words(self.topic)
        shown, metrics = shortened(" ".join(words.splitlines()), _LONGEST), self.label.fontMetrics()
        others = self.minimumSizeHint().width() + self.show_all.sizeHint().width() * self.show_all.isHidden()
        room = max(_MOST_LINES * (self.width() - others) - 120, 100)  # less what wrapping may waste
        self.label.setText(metrics.elidedText(shown, Qt.TextElideMode.ElideRight, room))
        self.show_all.setVisible(self.label.text() != words)
