"""The last answer, with the means to take it back."""

from itertools import islice

from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from workbench.core.reasons import Reason
from workbench.core.wording import counted
from workbench.data.images import ImageSource
from workbench.gui.common.layout import column, row
from workbench.gui.common.pictures import Thumbnails
from workbench.gui.common.widgets import Line, tool_button
from workbench.gui.common.wording import shown_keys
from workbench.gui.item.answer_words import answer_words
from workbench.gui.session.controller import Controller
from workbench.gui.session.project_controller import ProjectController
from workbench.session.grouping import members_of
from workbench.storage.records import Event, Kind

_SIDE = 32
_SET_ASIDE = {Kind.SKIP: "You skipped it", Kind.UNUSABLE: "You marked it unusable"}


class PreviousAnswer(QWidget):
    """The answer given last, beside its own item so that it is not taken for the one on screen."""

    def __init__(self, project: ProjectController) -> None:
        super().__init__()
        self._project, self._guessed = project, ("", "")
        self.title, self.given, self.guess = (Line(role="small") for _ in range(3))
        self.picture = _Miniature()
        hint = shown_keys("Take back the last answer (Ctrl+Z)")
        self.undo = tool_button("Undo", project.undo, "link", hint)
        said = row(self.picture, (column(self.given, self.guess, spacing=0), 1), spacing=5)
        self.setLayout(column(row((self.title, 1), self.undo, spacing=2), said, spacing=0))
        project.changed.connect(self._show)
        project.asked.connect(self._show)
        project.first.data_changed.connect(self.picture.thumbnails.forget)

    def tell_guess(self, action: str, guess: str) -> None:
        """It shows for as long as that answer is the last one."""
        self._guessed = (action, guess)
        self._show()

    def _show(self) -> None:
        project, state, event, words = self._project, self._project.first.state, None, ""
        if project.is_suspended or state.linked_pool is None:
            return
        if latest := [(last, each.state) for each in project.controllers if (last := _latest(each))]:
            event, state = max(latest, key=lambda each: each[0].time)
            words = _SET_ASIDE.get(event.kind) or f"You said {answer_words(state.classes, event, 18)}"
        place = None if event is None or event.item is None else state.items[event.item].position
        title = "" if place is None else state.pool.title(place)
        # Undo takes back a whole page or import, so one of its items must not stand for it.
        events = state.log.actions[event.action] if event else []
        if (count := len({each.item for each in events} - {None})) > 1 and any(
            each.reason == Reason.GROUP for each in events
        ):
            title = f"a group of {count:,}"
        elif event and count > 1:
            place, title = None, counted(count, "item")
            words = "Imported together" if event.reason == Reason.IMPORTED else "Answered together"
        title = f"{state.question.name} · " * (bool(title) and len(project.controllers) > 1) + title
        self.title.setText(f"Previous: {title}" if title else "Your last answer will show here.")
        self.given.setText(words)
        action, guess = self._guessed
        self.guess.setText(f"Model guessed {guess}" if event and event.action == action else "")
        self.picture.show_image(None if place is None else state.pool.image(place))
        self.undo.setEnabled(state.next_undo() is not None)


class _Miniature(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.source: ImageSource | None = None
        self.thumbnails = Thumbnails(self, 2 * _SIDE)
        self.thumbnails.arrived.connect(self.update)
        self.setFixedSize(_SIDE, _SIDE - 4)
        self.hide()

    def show_image(self, source: ImageSource | None) -> None:
        self.source = source
        self.setVisible(source is not None)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self.thumbnails.draw(painter, self.rect(), self.source)


def _latest(controller: Controller) -> Event | None:
    """This person's last answer to that question, unless it is to stay out of sight."""
    state, concealed = controller.state, controller.concealed
    hidden = () if concealed is None else set(map(state.number_at, members_of(state, concealed)))
    own = (
        event
        for event in islice(reversed(state.log.events), 200)
        if event.annotator == state.annotator
        and event.action not in state.log.undone
        and event.item not in hidden
        and event.reason != Reason.GROUP
        and answer_words(state.classes, event)
    )
    return next(own, None)
