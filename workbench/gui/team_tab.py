"""The Team tab: how far each person is, and the disagreements to rule on."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QAbstractListModel, Qt, Signal
from PySide6.QtWidgets import QButtonGroup, QCheckBox, QListView, QProgressBar, QWidget

from workbench.analysis.agreement import Agreement, agreement, disagreements, opinions, ruled_rows
from workbench.analysis.progress import PersonProgress, team_progress
from workbench.core.wording import counted
from workbench.goals.base import Goal, percent
from workbench.gui.common.layout import STRETCH, column, empty, framed, holding, row, scrolling, stacked
from workbench.gui.common.widgets import (
    CENTRED,
    NO_FOCUS,
    Line,
    ModelIndex,
    TextGrid,
    command_button,
    having,
    selectable,
    shortcut,
    text,
    tool_button,
)
from workbench.gui.common.wording import abridged, local_time, tip
from workbench.gui.common.workers import Job
from workbench.gui.goal_views import view_of
from workbench.gui.item.dispute_view import DisputeView
from workbench.gui.session.background_tab import BackgroundTab
from workbench.gui.session.controller import Controller
from workbench.log.classes import name_key
from workbench.project.state import ProjectState
from workbench.session.team import keep_to_share


@dataclass(frozen=True, eq=False)
class _Team:
    revision: object
    people: list[PersonProgress]
    agreement: Agreement | None
    disputed: list[int]
    ruled: list[int]


class TeamTab(BackgroundTab):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self.people, self.dispute = PeoplePanel(controller), DisputeView(controller)
        self._team: _Team | None = None
        views = [
            tool_button(title, role="flat", checkable=True) for title in ("People", "To rule on", "Ruled")
        ]
        self.overview, self.open, self.ruled = views
        group = QButtonGroup(self)
        for each in views:
            group.addButton(each)
        self.overview.setChecked(True)
        self.listed = _Listed(controller)
        self.list = having(QListView(), "bare", uniformItemSizes=True, accessibleName="The items", spacing=3)
        self.list.setFocusPolicy(NO_FOCUS)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setModel(self.listed)
        self.nothing = text(role="muted", wrap=True, alignment=CENTRED)
        listing = having(framed(column(self.list, margin=4)), minimumWidth=150, maximumWidth=240)
        disputes = holding(row((listing, 1), (self.dispute, 5), spacing=6))
        self._stage = stacked(self.people, framed(column(self.nothing, margin=60)), disputes)
        self.setLayout(column(row(*views, STRETCH, spacing=4), (self._stage, 1), spacing=4))

        for key, step in (("Up", -1), ("Down", 1)):
            shortcut(self, key, partial(self._step, step), repeats=True)
        group.buttonClicked.connect(self._switch_list)
        self.list.selectionModel().currentChanged.connect(self._show_current)
        self.people.ruling_wanted.connect(self.open.click)
        self.dispute.decided.connect(self._move_on)
        controller.modeling.fitted.disconnect(self.outdate)
        controller.asked.connect(self._conceal)
        controller.hiding_changed.connect(self._conceal)
        controller.data_changed.connect(self._forget)

    def refresh(self) -> None:
        state, revision = self.controller.state.frozen(), self.controller.state.revision

        def work(_: Job) -> _Team:
            people = team_progress(state)
            return _Team(revision, people, agreement(state), disagreements(state), ruled_rows(state))

        self.worker.submit(work, self._show, self.report)

    def _show(self, team: _Team) -> None:
        if team.revision != self.controller.state.revision:  # it might bring back what was just ruled on
            self.outdate()
            return
        # An undone ruling comes back on screen, as an undone answer does.
        reopened = set(self._team.ruled) & set(team.disputed) if self._team else set()
        self._team = team
        self.people.show_team(team.people, team.agreement, len(team.disputed))
        self.open.setText(f"To rule on: {len(team.disputed):,}")
        self.ruled.setText(f"Ruled: {len(team.ruled):,}")
        self._list(self._rows(), reopened.pop() if len(reopened) == 1 else self.dispute.row)

    def _rows(self) -> list[int]:
        if self._team is None or self.overview.isChecked():
            return []
        return self._team.disputed if self.open.isChecked() else self._team.ruled

    def _list(self, rows: list[int], wanted: int | None) -> None:
        """If the `wanted` row has gone, the one that takes its place is shown."""
        hidden, place = self.controller.hidden_rows(), max(self.list.currentIndex().row(), 0)
        rows = [each for each in rows if not hidden[each]]
        place = rows.index(wanted) if wanted in rows else min(place, len(rows) - 1)
        self.listed.show_rows(rows)
        self.list.setCurrentIndex(self.listed.index(place))
        if not rows:
            self._show_current()

    def _show_current(self) -> None:
        place = self.list.currentIndex().row()
        self.dispute.show_row(self.listed.rows[place] if place >= 0 else None)
        self._stage.setCurrentIndex(0 if self.overview.isChecked() else 2 if place >= 0 else 1)
        self.nothing.setText(self._why_nothing())

    def _why_nothing(self) -> str:
        team = self._team
        if team is None:
            return ""
        if hidden := int(self.controller.hidden_rows()[self._rows()].sum()):
            return f"Hidden here, so that you can answer blind in the Label tab: {counted(hidden, 'item')}."
        if self.ruled.isChecked():
            return "There is no ruling yet."
        if team.ruled:
            return "Every disagreement has a ruling."
        if team.agreement and team.agreement.shared_items:
            return "Nobody has disagreed so far."
        return "Where two people give an item different classes, their answers appear here side by side."

    def _switch_list(self) -> None:
        self._list(self._rows(), next(iter(self._rows()), None))

    def _step(self, step: int) -> None:
        if 0 <= (place := self.list.currentIndex().row() + step) < len(self.listed.rows):
            self.list.setCurrentIndex(self.listed.index(place))

    def _move_on(self) -> None:
        """At once, since the next keys are meant for the next item."""
        if self.open.isChecked():
            self._list([each for each in self.listed.rows if each != self.dispute.row], None)

    def _conceal(self) -> None:
        if self.listed.rows and self.controller.hidden_rows()[self.listed.rows].any():
            self._list(self.listed.rows, self.dispute.row) if self.isVisible() else self._forget()
        self.outdate()

    def _forget(self) -> None:
        self._team = None
        self._list([], None)


class _Listed(QAbstractListModel):
    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller = controller
        self.rows: list[int] = []

    def show_rows(self, rows: list[int]) -> None:
        self.beginResetModel()
        self.rows = rows
        self.endResetModel()

    def rowCount(self, parent: ModelIndex | None = None) -> int:
        return len(self.rows)

    def data(self, index: ModelIndex, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        state = self._controller.state
        if role != Qt.ItemDataRole.DisplayRole or state.linked_pool is None:
            return None
        listed = self.rows[index.row()]
        item_state = state.state_at(listed)
        if item_state.ruling and item_state.soft_label:
            said = state.classes.title(item_state.soft_label.class_index)
            said += ", but rulings differ" * bool(item_state.conflicts)
        else:
            names = dict.fromkeys(each.class_name for each in opinions(state, listed) if each.class_name)
            said = " or ".join(abridged(name, 16) for name in names)
        lines = abridged(state.pool.title(listed), 28), said
        return "\N{LINE SEPARATOR}".join(" ".join(line.split()) for line in lines)


SPLIT, COLLECT, MERGE = "Split the work…", "Collect the team's answers", "Merge colleagues' projects…"


class PeoplePanel(QWidget):
    """Each person's progress, and the means to split the work and bring it together."""

    ruling_wanted = Signal()

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller = controller
        self.words, self.agreement = text(role="muted", wrap=True), selectable(text(wrap=True))
        self.split = command_button(SPLIT, SPLIT, "compact")
        hint = "Merge the colleagues' copies that lie beside this project"
        self.collect = command_button("Collect", COLLECT, "compact", hint)
        merge = command_button("Merge…", MERGE, "compact", "Pick the files to merge")
        self.beyond = having(QCheckBox("Ask me beyond my share"), focusPolicy=NO_FOCUS)
        self.beyond.setToolTip(tip("Also about the others' open items, and for a goal's random audit"))
        self.beyond.clicked.connect(
            lambda wanted: controller.edit(partial(keep_to_share, controller.session, not wanted))
        )
        self.rule = tool_button("", self.ruling_wanted.emit, "primary", visible=False)
        for each in (self.split, self.collect, merge):
            each.setEnabled(not controller.is_demo)
        self.classes = having(
            TextGrid("The agreement on each class"), "bare", focusPolicy=NO_FOCUS, visible=False
        )
        self.classes.setToolTip(tip("Agreed: how often a second person names the class too, where one has"))
        self.lines: list[PersonLine] = []
        self._people = column(spacing=14)
        people = holding(column(self._people, STRETCH))
        area = scrolling(people)
        people.setAutoFillBackground(False)
        area.viewport().setAutoFillBackground(False)
        heading = row(text("Progress", "title"), STRETCH, self.split, self.collect, merge, spacing=6)
        progress = column(heading, self.words, (area, 1), self.beyond, spacing=12, margin=16)
        agreeing = (
            text("Agreement", "title"),
            self.agreement,
            row(self.rule, STRETCH),
            (self.classes, 100),
            STRETCH,
        )
        self.setLayout(
            row((framed(progress), 3), (framed(column(*agreeing, spacing=12, margin=16)), 2), spacing=6)
        )

    def show_team(self, people: Sequence[PersonProgress], agreement: Agreement | None, disputed: int) -> None:
        state = self._controller.state
        split = state.split if state.split and state.split.people else None
        self.words.setText(_overview(state, self._controller.tracker.goal))
        self.split.setText("Change the split…" if split else SPLIT)
        self.collect.setVisible(state.split is not None)
        self.beyond.setVisible(split is not None and split.place_of(state.annotator) is not None)
        self.beyond.setChecked(not state.keeps_to_share)
        waiting = "It is measured once two people have answered the same items."
        self.agreement.setText(agreement.text if agreement else waiting)
        self.classes.setVisible(bool(table := agreement.table() if agreement else []))
        if table:
            self.classes.fill(table[0], table[1:])
        self.rule.setText(f"Rule on {counted(disputed, 'disagreement')}")
        self.rule.setAccessibleName(self.rule.text())
        self.rule.setVisible(bool(disputed))
        empty(self._people)
        self.lines = [PersonLine(each, name_key(each.name) == name_key(state.annotator)) for each in people]
        for line in self.lines:
            self._people.addWidget(line)


class PersonLine(QWidget):
    def __init__(self, person: PersonProgress, is_me: bool) -> None:
        super().__init__()
        self.name = Line(person.name + " (you)" * is_me, "heading")
        share = f"{person.answered:,} of {person.assigned:,}"
        self.count = text(share if person.has_share else counted(person.answers, "answer"), "muted")
        bar = having(QProgressBar(), textVisible=False, accessibleName=str(person))
        bar.setRange(0, max(person.assigned, 1))
        bar.setValue(person.answered if person.assigned else 1)
        outside, last = person.answers - person.answered, person.last_answer
        details = {
            f"{person.overlap_answered:,} of {person.overlap_assigned:,} shared": person.overlap_assigned,
            f"{person.set_aside:,} set aside": person.set_aside,
            f"{outside:,} outside the share": person.has_share and outside > 0,
            f"last answer on {local_time(last)}" if last else "no answers here yet": True,
        }
        self.details = text(" · ".join(words for words, applies in details.items() if applies), "muted", True)
        bars = [bar] if person.has_share else []
        self.setLayout(column(row((self.name, 1), self.count), *bars, self.details, spacing=3))


def _overview(state: ProjectState, goal: Goal) -> str:
    if state.split is None or not state.split.people:
        return "Give each person a share of the items, in a copy of their own. No server is needed."
    overlap = f"{percent(state.split.overlap)} of the items go to two people."
    parts = overlap, view_of(goal).on_shares_of_work, "The others' progress is as of your last merge."
    return " ".join(filter(None, parts))
