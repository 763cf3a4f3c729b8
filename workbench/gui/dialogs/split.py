"""Splitting the work among people."""

from collections.abc import Callable

from PySide6.QtWidgets import QCheckBox, QSpinBox, QWidget

from workbench.core.errors import listing
from workbench.core.wording import counted
from workbench.gui.common.dialog import Dialog
from workbench.gui.common.layout import STRETCH, row
from workbench.gui.common.widgets import button, having, text, text_box, text_line
from workbench.gui.goal_views import VIEWS
from workbench.items.split import Split
from workbench.log.logins import logins_among
from workbench.session import team
from workbench.session.session import Session

_EVERYONE = "One name on each line. Leave your own out if you will not label."
_OTHERS = "Your colleagues, one name on each line."


class SplitDialog(Dialog):
    def __init__(self, parent: QWidget, session: Session, store: Callable[[Split, list[str]], None]) -> None:
        """`store` takes the split and those who get a copy. Choosing to stop leaves `wants_to_stop`."""
        before = session.split if session.split and session.split.people else None
        super().__init__(parent, "Split the work", "Change the split" if before else "Split")
        self._session, self._store, self.wants_to_stop = session, store, False
        people = before.people if before else (session.annotator,)
        # The copies carry these names, and nobody chose to share a login.
        is_login = session.annotator in logins_among(session.name_origins)
        is_unnamed = is_login and not (before and session.annotator in people)
        names = "".join(f"{name}\n" for name in people if not (is_unnamed and name == session.annotator))
        self.own_name = text_line(
            "Your name", "", placeholderText="Your name. Leave it empty if you will not label"
        )
        self.names = text_box("The people", names)
        self.names.setFixedHeight(7 * self.fontMetrics().lineSpacing())
        self.names.moveCursor(self.names.textCursor().MoveOperation.End)
        self.overlap = having(QSpinBox(), maximum=100, singleStep=5, suffix="%", accessibleName="The overlap")
        self.overlap.setValue(round(100 * before.overlap) if before else 10)
        self.copies = QCheckBox(
            f"Save a copy for each {'newcomer' if before else 'colleague'}, beside this project"
        )
        self.copies.setChecked(True)
        self.outcome = text(role="muted", wrap=True)
        self.outcome.setMinimumHeight(3 * self.fontMetrics().lineSpacing())
        self.stop = button("Stop splitting", self._stop, hint="Ask everyone about all items. Answers stay")
        self.footer.insertWidget(1, self.stop)
        note = VIEWS[session.goal.name].on_splitting if session.goal.name in VIEWS else ""
        self.arrange(
            text("Who labels?", "title"),
            *([self.own_name] if is_unnamed else []),
            text(_OTHERS if is_unnamed else _EVERYONE, "muted"),
            self.names,
            row(
                text("Give"), self.overlap, text("of the items to two people, to measure agreement"), STRETCH
            ),
            self.copies,
            text("A copy holds the labels so far, and no notes.", "muted"),
            self.outcome,
            *([text(note, "muted", wrap=True)] if note else []),
        )
        self.stop.setVisible(before is not None)
        self.setMinimumWidth(560)
        self.names.textChanged.connect(self._describe)
        self.own_name.textChanged.connect(self._describe)
        self.overlap.valueChanged.connect(self._describe)
        self._describe()

    def carry_out(self) -> None:
        self.overlap.interpretText()
        split = team.planned_split(self._session, self._people(), self.overlap.value() / 100)
        if self.own_name.text().strip():
            self._session.set_annotator(split.people[0])
        self._store(split, team.newcomers(self._session, split) if self.copies.isChecked() else [])

    def _people(self) -> list[str]:
        lines = self.own_name.text(), *self.names.toPlainText().splitlines()
        return [line.strip() for line in lines if line.strip()]

    def _stop(self) -> None:
        self.wants_to_stop = True
        self.reject()

    def _describe(self) -> None:
        people, size = self._people(), int(self._session.available().sum())
        shared = round(size * self.overlap.value() / 100)
        self.problem.clear()
        if len(people) < 2:
            self.outcome.setText("Name at least two people.")
            return
        if self.overlap.value() == 100 and len(people) == 2:
            self.outcome.setText("Both answer the same items, without seeing each other's answers.")
            return
        each = counted(round((size + shared) / len(people)), "open item")
        both = f"In all, about {shared:,} get two answers." if shared else "Agreement will not be measured."
        self.outcome.setText(f"{listing(people)}: about {each} each, picked at random. {both}")
