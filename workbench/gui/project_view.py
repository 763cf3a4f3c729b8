"""An open project's tabs, and what is said above and below them."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtWidgets import QPushButton, QWidget

from workbench.analysis.duplicates import duplicates_notice
from workbench.core.arrays import Ints
from workbench.core.errors import listing
from workbench.core.results import Obstacle
from workbench.core.wording import counted
from workbench.data.tables.ambiguities import for_the_window
from workbench.gui.common.application import TABS
from workbench.gui.common.dialog import room_for
from workbench.gui.common.layout import column, row, stacked
from workbench.gui.common.messages import NAME, show_message
from workbench.gui.common.preferences import Preferences
from workbench.gui.common.theme import with_icon
from workbench.gui.common.widgets import (
    RIGHT,
    Line,
    button,
    command_button,
    hide_if,
    restyle,
    run_command,
    tool_button,
)
from workbench.gui.common.wording import shown_keys
from workbench.gui.common.workers import stop_all
from workbench.gui.counts_tab import CountsTab
from workbench.gui.insight_tab import InsightTab
from workbench.gui.label.tab import LabelTab
from workbench.gui.map.tab import MapTab
from workbench.gui.notices import HidingLine, Notices
from workbench.gui.obstacle_tab import ObstacleTab
from workbench.gui.pages.supply import Offer
from workbench.gui.pages.tab import PagesTab
from workbench.gui.question_boxes import ChosenBox
from workbench.gui.review.tab import ReviewTab
from workbench.gui.session.controller import Controller
from workbench.gui.session.project_controller import ProjectController
from workbench.gui.status_line import StatusLine
from workbench.gui.team_tab import TeamTab
from workbench.gui.tour import Tour
from workbench.items.groups import bursts_in
from workbench.log.logins import login_name
from workbench.session.held_labels import held_count
from workbench.session.pages import Eligible
from workbench.session.samples import is_guided
from workbench.storage.records import Event

_TABS = {"Review": ReviewTab, "Map": MapTab, "Insight": InsightTab, "Counts": CountsTab, "Team": TeamTab}
_ROOM_FOR_ICONS = 1200  # the width of the screen
_OBSTACLE = "In the way"  # a tab without a button


class ProjectView(QWidget):
    def __init__(self, project: ProjectController) -> None:
        super().__init__()
        self.project, controller = project, project.first
        project.setParent(self)
        self.notices, self.label, self.status = Notices(), LabelTab(project), StatusLine(project)
        self._tabs_of: dict[Controller, dict[str, Any]] = {}  # each is built when it is first shown
        self._offers: dict[Controller, Offer] = {}
        self._stack, self.question = stacked(self.label), ChosenBox(project)
        self.tab_buttons = {title: self._tab_button(title) for title in (TABS[0], "Pages", *TABS[1:])}
        self.offer_words, self._has_offered_stage = Line(role="offer", alignment=RIGHT), False
        hint = shown_keys("A simulated expert labels a copy (Ctrl+D)")
        self._demo = command_button("Watch a demo", "Start or leave the demo", "flat", hint)
        self._demo.hide()
        export = command_button(
            "Export…", "Export…", "flat", shown_keys("Write the labels to a file (Ctrl+E)")
        )
        hide_if(controller.is_demo, export, self.tab_buttons["Pages"], self.tab_buttons["Team"])
        self.header = row(*self.tab_buttons.values(), (self.offer_words, 1), spacing=4)
        tools = self.question, with_icon(self._demo, "play"), with_icon(export, "export")
        self.header.addLayout(row(*tools, spacing=2))
        self.hiding = HidingLine(project)
        parts = self.header, self.notices, self.hiding, (self._stack, 1), self.status
        self.content = column(*parts, spacing=5, margin=(8, 0, 8, 1))
        self.setLayout(self.content)
        self.tab = "Label"
        self._show_chosen()

        self.label.ending_offers.insertWidget(1, button("Review", partial(self.show_tab, "Review")))
        self.label.obstacle_chosen.connect(self._show_obstacle)
        self._follow(controller)
        project.added.connect(self._follow)
        project.chose.connect(self._show_chosen)
        project.refused.connect(self._show_refusal)
        project.changed.connect(self._withdraw_outdated)
        self._news_shown = 0
        project.changed.connect(self._show_news)
        controller.data_changed.connect(self._offer_groups)
        controller.data_changed.connect(self._describe_data)
        controller.modeling.download_needed.connect(self._offer_download)
        controller.modeling.language_checked.connect(self._warn_of_language)
        controller.modeling.features_ready.connect(self._describe_features)
        if is_guided(controller.session.path) and not controller.is_demo:
            Tour(controller, self.notices)
        annotator = controller.session.annotator
        if annotator not in (Preferences().annotator, login_name()) and not controller.is_demo:
            words = f"Answers are recorded under the name {annotator}."
            self.notices.post("annotator", words, {"That is not me…": self.command("Who is labeling…")})

    @property
    def controller(self) -> Controller:
        """Of the question that the tabs and the commands are about."""
        return self.project.chosen

    @property
    def tabs(self) -> dict[str, Any]:
        return self._tabs_of.setdefault(self.controller, {"Label": self.label})

    @property
    def offer(self) -> Offer:
        if self.controller not in self._offers:
            self._offers[self.controller] = Offer(self, self.controller)
            self._offers[self.controller].changed.connect(self._show_offer)
        return self._offers[self.controller]

    def command(self, title: str) -> Callable[[], None]:
        return partial(run_command, self, title)

    def take_back(self) -> None:
        """An answer for one item of a group waits to be saved, and is later than anything that is."""
        if not (self.tab == "Label" and self.label.group.take_back()):
            self.undo()

    def undo(self) -> None:
        session = self.project.session
        action = session.next_undo()
        self.project.undo()
        if not action or not (logs := [log for log in session.logs if action in log.undone]):
            return
        if logs[0].is_merge(action):
            words = "The merge was undone."
        elif self.tab in ("Label", "Pages", _OBSTACLE):
            return  # what was taken back comes on screen again
        else:
            words = f"Undone: your last change, to {self._items_in(logs[0].actions[action])}."
        self.notices.post("result", words, {"Redo": self.project.redo})

    def add_tab(self, title: str, tab: QWidget) -> None:
        """As the first."""
        self.tabs[title], self.tab_buttons[title] = tab, self._tab_button(title)
        self.header.insertWidget(0, self.tab_buttons[title])
        self._stack.addWidget(tab)

    def show_tab(self, title: str) -> None:
        if title not in self.tabs:
            self.tabs[title] = self._build_tab(title)
            self._stack.addWidget(self.tabs[title])
        self.tab = title
        self._stack.setCurrentWidget(self.tabs[title])
        for name, tab in self.tab_buttons.items():
            tab.setChecked(name == title)
        self.hiding.set_wanted(title in ("Review", "Map", "Team"))
        self._show_offer()

    def shut_down(self) -> None:
        self.project.suspend()
        stop_all(self)
        self.controller.session.close()
        if news := self._fresh_news():
            show_message(self.window(), "The project's file changed", "\n\n".join(news))

    def _follow(self, controller: Controller) -> None:
        controller.tracker.changed.connect(self._withdraw_goal_failure)
        controller.tracker.changed.connect(self._offer_later_stage)
        controller.modeling.failed.connect(self._show_failure)
        controller.modeling.fitted.connect(self._withdraw_failure)

    def _show_chosen(self) -> None:
        self.show_tab(self.tab if self.tab in self.tab_buttons or self.tab in self.tabs else "Label")
        if self.project.is_later_stage:
            self.notices.withdraw("stage")

    def _offer_groups(self) -> None:
        """Bursts are offered until the labeling is under way."""
        state, offer = self.project.first.state, {"Group the items…": self.command("Group the items…")}
        if state.group_rule and state.groups is None:
            words = (
                f"The items were grouped where they {state.group_rule.words}, which the data no longer tells."
            )
            self.notices.post("groups", words, offer)
        elif not (state.group_rule or state.log.queries or self.project.is_demo) and (
            found := bursts_in(state.pool)
        ):
            words = f"These photos seem to come in bursts, and one answer can cover each. {found.summary}"
            self.notices.post("groups", words, offer)

    def _offer_later_stage(self) -> None:
        """Once, when the first stage is done."""
        project = self.project
        if self._has_offered_stage or project.is_later_stage or not (later := project.stage(True)):
            return
        stated = [each.tracker for each in project.stage(False) if each.tracker.goal.has_statement]
        if (
            all(each.is_reached for each in stated)
            if stated
            else project.is_finished and not project.is_alone
        ):
            self._has_offered_stage = True
            names = listing([each.state.question.name for each in later], 3)
            offers = {"Go on to the later stage": partial(project.work_on, later_stage=True)}
            self.notices.post("stage", f"The first stage is done. The later stage asks: {names}.", offers)

    def _tab_button(self, title: str) -> QPushButton:
        made = tool_button(title, partial(self.show_tab, title), "tab", checkable=True)
        return with_icon(made, title) if room_for(self).width() >= _ROOM_FOR_ICONS else made

    def _build_tab(self, title: str) -> QWidget:
        if title == "Pages":
            pages = PagesTab(self.controller)
            pages.singles_wanted.connect(partial(self.show_tab, "Label"))
            pages.list_wanted.connect(self._list_lassoed)
            pages.left_unseen.connect(partial(self.notices.post, "result"))
            return pages
        tab = _TABS[title](self.controller)
        tab.review_wanted.connect(self.review)
        if isinstance(tab, MapTab):
            tab.page_wanted.connect(self.open_lassoed)
        return tab

    def _items_in(self, events: list[Event]) -> str:
        state = self.controller.state
        numbers = {event.item for event in events if event.item is not None}
        place = state.items[min(numbers)].position if len(numbers) == 1 else None
        return counted(len(numbers), "item") if place is None else state.pool.title(place)

    def _show_news(self) -> None:
        """A notice stays until it is dismissed, and later news is added to it."""
        if news := self._fresh_news():
            self.notices.post("file", "\n".join([*reversed(news), *self.notices.words("file").splitlines()]))
            self.window().setWindowTitle(f"{self.controller.session.path.stem} – {NAME}")

    def _fresh_news(self) -> list[str]:
        session = self.controller.session
        news, self._news_shown = session.news[self._news_shown :], len(session.news)
        if news:  # the work may have moved to another file
            Preferences().remember_project(session.path)
        return news

    def _show_obstacle(self, obstacle: Obstacle) -> None:
        if earlier := self.tabs.get(_OBSTACLE):
            stop_all(earlier)
            self._stack.removeWidget(earlier)
            earlier.deleteLater()
        tab = self.tabs[_OBSTACLE] = ObstacleTab(self.controller, obstacle)
        tab.left.connect(partial(self.show_tab, "Label"))
        self._stack.addWidget(tab)
        self.show_tab(_OBSTACLE)

    def review(self, view: str, row: int) -> None:
        self.show_tab("Review")
        self.tabs["Review"].show_view(view, row)

    def _show_offer(self) -> None:
        is_offered = self.offer.stands and self._stack.currentWidget() is self.label
        words = shown_keys("It is now quicker to confirm many at once in Pages (Ctrl+B)  ")
        self.offer_words.setText(words if is_offered else "")
        restyle(self.tab_buttons["Pages"], "offered", is_offered)

    def open_lassoed(self, rows: Ints) -> None:
        controller, query = self.controller, self.controller.query
        allowed = Eligible.of(controller.state, controller.session.plan, [query.row] if query else [])
        if allowed.rows[rows].any() and not controller.is_demo:
            self.show_tab("Pages")
            self.tabs["Pages"].show_lassoed(rows)
        else:
            self._list_lassoed(rows)

    def _list_lassoed(self, rows: Ints) -> None:
        self.show_tab("Review")
        self.tabs["Review"].show_lassoed(rows)

    def _show_refusal(self, message: str) -> None:
        self._show_news()
        self.notices.post("save", f"Not saved. {message} Your answer is still on screen.", alarm=True)

    def _withdraw_outdated(self) -> None:
        self.notices.withdraw("save", "result")

    def _show_failure(self, topic: str, message: str) -> None:
        offers = {
            "Try again": self.command("Read the data again"),
            "Other features…": self.command("Features…"),
        }
        self.notices.post(topic, message, offers if topic == "features" else None, alarm=True)

    def _withdraw_failure(self) -> None:
        self.notices.withdraw("model")

    def _withdraw_goal_failure(self) -> None:
        if not any(each.tracker.has_failed for each in self.project.controllers):
            self.notices.withdraw("goal")

    def _offer_download(self) -> None:
        self.notices.post(
            "features",
            "This project's pretrained model is not on this computer. "
            "Until it is, items are asked at random.",
            {"Get it, or choose other features…": self.command("Features…")},
        )

    def _warn_of_language(self, warnings: list[str]) -> None:
        if warnings and not self.controller.is_demo:
            self.notices.post("language", warnings[0], {"Choose other features…": self.command("Features…")})

    def _describe_data(self) -> None:
        session = self.controller.session
        self.notices.withdraw(
            "changes", "held", "duplicates", "warnings", "features", "unreadable", "language", "key"
        )
        if self.controller.is_demo:
            return
        is_news = session.works.doubtful or session.changes or not session.labeled_count(in_batch=True)
        if is_news and (words := duplicates_notice(session)):
            offer = "Settle them…" if session.works.doubtful else "Look through them…"
            self.notices.post("duplicates", words, {offer: self.command("Duplicates…")})
        if session.changes:
            own = session.spec.recipe.embeddings and session.changes.reordered
            caution = " Your embeddings file must follow the new order too." if own else ""
            self.notices.post(
                "changes", "\n".join([f"The data has changed.{caution}", *session.changes.sentences])
            )
            datasets = session.pool.datasets
            if warnings := [
                f"{each.path.name}: " * (len(datasets) > 1) + warning
                for each in reversed(datasets)
                for warning in for_the_window(each.warnings, each.ambiguities)
            ]:
                self.notices.post("warnings", "\n".join(warnings))
        if held := held_count(session):
            words = (
                f"Say whether some changed items are still the same, to restore {counted(held, 'answer')}."
            )
            self.notices.post("held", words, {"Compare old and new…": self.command("Labels held aside…")})

    def _describe_features(self) -> None:
        modeling, ids = self.project.first.modeling, self.controller.session.pool.ids
        self._demo.setVisible(modeling.key is not None and not self.controller.is_demo)
        if (features := modeling.features) is not None and features.complete and (failed := features.failed):
            listed = (f"{ids[row]}: {why}" for row, why in list(failed.items())[:30])
            self.notices.post(
                "unreadable", "\n".join([f"Left out as unreadable: {counted(len(failed), 'item')}.", *listed])
            )
