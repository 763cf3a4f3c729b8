"""The Label tab: the item, the answer and the plots, side by side."""

from typing import cast

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtGui import QKeyEvent, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QSplitter, QWidget

from workbench.core.arrays import Floats
from workbench.core.reasons import Reason
from workbench.core.results import StoredGoal
from workbench.core.wording import counted
from workbench.gui.common.layout import STRETCH, column, framed, holding, row, scrolling, stacked
from workbench.gui.common.messages import choose, explain
from workbench.gui.common.preferences import Preferences
from workbench.gui.common.theme import with_icon
from workbench.gui.common.widgets import CENTRED, Line, button, command_button, delayed, hide_if, text
from workbench.gui.common.wording import shown_keys
from workbench.gui.common.workers import Worker
from workbench.gui.item.answer_panel import AnswerPanel, OneKey
from workbench.gui.item.answer_words import guess_words
from workbench.gui.item.item_view import ItemView
from workbench.gui.item.tag_panel import answer_panel
from workbench.gui.label.group_strip import GroupStrip
from workbench.gui.label.guide import GUIDE, JudgingHelp
from workbench.gui.label.previous import PreviousAnswer
from workbench.gui.label.steps import PassSteps
from workbench.gui.plots.dashboard import Dashboard
from workbench.gui.plots.goal_panel import GoalPanel, ObstacleButtons
from workbench.gui.session.controller import Controller
from workbench.gui.session.project_controller import ProjectController
from workbench.project.trainer import PoolModel
from workbench.storage.records import Event, Kind

ADD_NOTE, SHOW_PLOTS = "Add a note to this item…", "Show the plots"
_COST_OF_GUESS = (
    "An answer that you give with the guess showing teaches the model, but does not count towards your goal. "
    "You may be asked about the same items again, blind, so the goal will take more answers."
)
_ANSWER_SHARE, _ANSWER_WIDTHS = 0.225, (220, 380)  # of the tab's width, and its limits in pixels
_FEW_TAGS, _TAGS_SHARE, _TAGS_WIDTH = 12, 0.33, 460  # more take three columns
_PLOTS_SHARE, _PLOTS_WIDTHS = 0.26, (244, 460)


class LabelTab(QWidget):
    """The answer and its help are those of the question that is asked, and the plots of the chosen one."""

    obstacle_chosen = Signal(object)

    def __init__(self, project: ProjectController) -> None:
        super().__init__()
        self._project, self._guess_worker = project, Worker(self, "guess", urgent=False)
        self._controller, self._row = project.asking, cast(int | None, None)
        self.model_guess = ""
        self._wants_guess = Preferences().show_guess
        self._insisted_under: dict[Controller, StoredGoal | None] = {}
        self._answering: dict[Controller, tuple[AnswerPanel, JudgingHelp, QWidget]] = {}
        self._watching: dict[Controller, tuple[Dashboard, QWidget, GoalPanel, ObstacleButtons]] = {}
        self._asked_at = ""  # the time
        self._guess_timer = delayed(self, 60, self._work_out_guess)
        self.item = ItemView(project.first)
        self.steps = PassSteps(project)
        self.previous = PreviousAnswer(project)
        self.group = GroupStrip(project)
        self.title, self.reason, self.guess = Line(role="title"), Line(role="small"), Line(role="heading")
        self.note, self.undo = Line(role="note"), self.previous.undo
        hint = shown_keys("Add a note to this item (Ctrl+N)")
        self.add_note = with_icon(command_button("Note…", ADD_NOTE, "flat", hint), "note")
        hide_if(project.is_demo, self.add_note)
        self.ending = text(role="title", wrap=True, alignment=CENTRED)
        self.ask_skipped = button("Ask about the skipped items", project.restore_skipped)
        self.ending_offers = row(STRETCH, self.ask_skipped, STRETCH)
        self._obstacles, self._answers, self._plots_side = column(), stacked(), stacked()
        offers = row(STRETCH, self._obstacles, STRETCH), self.ending_offers
        interlude = holding(column(STRETCH, self.ending, *offers, STRETCH, spacing=16, margin=16))
        self._stage = stacked(self.item, interlude)
        self._heading = row((self.title, 1), self.add_note, spacing=6)
        parts = self._heading, self.steps, (self._stage, 1), self.group, self.note, self.guess, self.reason
        self._item_side = framed(column(*parts, spacing=3, margin=(8, 6, 8, 6)))
        answer = framed(column(self._answers, margin=(10, 8, 10, 6)))
        previous = framed(column(self.previous, margin=(10, 4, 6, 5)))
        self._answer_column = column((answer, 1), previous, spacing=6)
        self._answer_side = holding(self._answer_column)
        self._answer_side.setMinimumWidth(_ANSWER_WIDTHS[0])
        self._plots_side.setMinimumWidth(_PLOTS_WIDTHS[0])
        self._sides, self._is_dragged = QSplitter(handleWidth=6, childrenCollapsible=False), False
        for side in (self._item_side, self._answer_side, self._plots_side):
            self._sides.addWidget(side)
        self._sides.setStretchFactor(0, 1)
        self.setLayout(column(self._sides))
        self.shows_plots = project.is_demo or Preferences().show_plots
        self._add_question(project.first)
        self.answer, self.help, extras = self._answering[project.first]
        extras.show()
        self._show_chosen()

        self._sides.splitterMoved.connect(self._keep_widths)
        self.item.shown.connect(self._item_shown)
        self.group.stepped.connect(self._show_member)
        project.added.connect(self._add_question)
        project.chose.connect(self._show_chosen)
        project.asked.connect(self._show_query)
        project.expecting.connect(self._load_ahead)
        project.changed.connect(self._show_note)

    def _add_question(self, controller: Controller) -> None:
        one_key = None if controller.is_demo else OneKey()
        answer = answer_panel(controller, upright=True, one_key=one_key)
        guide, extras = JudgingHelp(controller, self.item, answer), holding(answer.extras)
        self._answering[controller] = answer, guide, extras
        extras.hide()
        self._heading.addWidget(extras)
        self._answers.addWidget(answer)
        self._plots_side.addWidget(guide)
        guide.toggled.connect(self._place_help)
        guide.hints.guessed.connect(self._take_hinted_guess)
        answer.answered.connect(self._take_answer)
        controller.tracker.changed.connect(self._give_reason)
        controller.classes_changed.connect(self._guess_worker.cancel)
        controller.modeling.fitted.connect(self._work_out_guess_soon)

    def _show_chosen(self) -> None:
        if (chosen := self._project.chosen) not in self._watching:
            dashboard, brief, buttons = Dashboard(chosen), GoalPanel(chosen, True), ObstacleButtons(chosen)
            self._watching[chosen] = dashboard, scrolling(dashboard), brief, buttons
            brief.content.addLayout(row(STRETCH, command_button(SHOW_PLOTS, SHOW_PLOTS, "link")))
            self._plots_side.addWidget(self._watching[chosen][1])
            self._answer_column.insertWidget(0, brief)
            self._obstacles.addWidget(holding(column(buttons)))
            chosen.modeling.watch()
            dashboard.enlarged.connect(self._arrange)
            for each in (dashboard.goal.obstacles, brief.obstacles, buttons):
                each.chosen.connect(self.obstacle_chosen)
        for controller, (_, _, brief, buttons) in self._watching.items():
            brief.hide()
            cast(QWidget, buttons.parentWidget()).setVisible(controller is chosen)
        self.dashboard, self._plots, self.brief_goal, self.obstacles = self._watching[chosen]
        self._arrange()

    def _step_to(self, controller: Controller) -> None:
        """The guide stays open, now with this question's classes."""
        before, guide, extras = self._answering[self._controller]
        topic = GUIDE if guide.is_guiding else None
        extras.hide()
        self._controller, (self.answer, self.help, extras) = controller, self._answering[controller]
        self.answer.take_over(before)
        self._answers.setCurrentWidget(self.answer)
        extras.show()
        for each, wanted in ((self.help, topic), (guide, None)):
            if each.topic != wanted:
                each.show_topic(wanted)

    def show_plots(self, wanted: bool) -> None:
        self.shows_plots = wanted
        self.help.show_topic(None)
        self.dashboard.set_large(False)
        self._arrange()

    def resizeEvent(self, event: QResizeEvent) -> None:
        if not self._is_dragged:
            self._share_width()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not self.item.scroll_by_key(event.key()):
            super().keyPressEvent(event)

    def _keep_widths(self) -> None:
        self._is_dragged = True

    def _arrange(self) -> None:
        """Large plots hide the answer's keys with the item, so that nothing is labeled unseen."""
        is_large = self.dashboard.is_large
        self._item_side.setVisible(not is_large)
        self._answer_side.setVisible(not is_large)
        self._place_help()
        self.brief_goal.setVisible(not self.shows_plots)
        self._share_width()
        self._show_guess()
        if self.answer.isVisible():
            self.answer.slider.setFocus()

    def _place_help(self) -> None:
        """It covers the plots, so that the item keeps its room."""
        is_large, is_open = self.dashboard.is_large, self.help.topic is not None
        self._plots_side.setCurrentWidget(self.help if is_open and not is_large else self._plots)
        self._plots_side.setVisible(is_large or is_open or self.shows_plots)
        if not self.shows_plots:
            self._share_width()

    def _share_width(self) -> None:
        answer = int(np.clip(_ANSWER_SHARE * self.width(), *_ANSWER_WIDTHS)) + 50 * (not self.shows_plots)
        lists = (each.state.classes for each in self._project.controllers)
        if any(classes.takes_several and len(classes) > _FEW_TAGS for classes in lists):
            answer = max(answer, int(min(_TAGS_SHARE * self.width(), _TAGS_WIDTH)))
        plots = int(np.clip(_PLOTS_SHARE * self.width(), *_PLOTS_WIDTHS))
        item = self.width() - answer - 6 - (plots + 6) * (self.shows_plots or self.help.topic is not None)
        self._sides.setSizes([item, answer, plots])

    @property
    def shows_guess(self) -> bool:
        """Only blind answers support a statement, so under such a goal it takes a choice made anew."""
        if self._controller.tracker.goal.has_statement:
            return self._insisted_under.get(self._controller) == self._controller.state.goal
        return self._wants_guess

    def want_guess(self, wanted: bool) -> None:
        if not self._controller.tracker.goal.has_statement:
            self._wants_guess = Preferences().show_guess = wanted
        elif wanted and choose(self, "Show the guess?", _COST_OF_GUESS, ["Show the guess"], wary=True) == 0:
            self._insisted_under[self._controller] = self._controller.state.goal
        else:
            self._insisted_under[self._controller] = None
        self._show_guess()

    def _show_guess(self) -> None:
        wanted, query = self.shows_guess, self._controller.query
        if wanted and query and query.hides_label:
            self.guess.setText("No guess is shown for a random draw")
        elif wanted and query and query.is_blind:
            self.guess.setText("No guess is shown for a random check")
        elif wanted and query and self.model_guess:
            self.guess.setText(f"The model's guess: {self.model_guess}")
            if self._item_side.isVisible():
                self._controller.sightings.add([query.row])
        else:
            self.guess.clear()
        self.guess.setVisible(wanted)

    def showEvent(self, event: QShowEvent) -> None:
        self._show_guess()
        self._give_reason()

    def _take_answer(self, event: Event) -> None:
        if event.kind is Kind.LABEL and not self.item.is_shown:
            self.answer.prompt("The image is not on screen, so it cannot be labeled. Wait, or skip it.")
            return
        controller, query, guess = self._controller, self._controller.query, self.model_guess
        if self.group.keeps(event):
            self.answer.reset()
        elif event.kind is Kind.LABEL and query and self.group.overlooks_asked:
            self.group.show_member(query.row)
            self.answer.prompt("This is the one that you are asked about. Look at it, then answer again.")
        elif self._project.answer(event, self.group.reply) and query and guess and event.kind is Kind.LABEL:
            self.previous.tell_guess(controller.state.log.events[-1].action, guess)
            controller.sightings.add([query.row])

    def _show_query(self) -> None:
        controller, before, self._row = self._project.asking, self._row, self._project.row
        if is_step := controller is not self._controller:
            self._step_to(controller)
        query, record = controller.query, controller.state.question
        is_plain = len(self._project.controllers) == 1
        self.answer.ask(self.answer.asks if is_plain else record.name, record.guideline)
        self._guess_worker.cancel()
        self.model_guess = ""
        self._show_guess()
        if before != self._row or not is_step:
            self._asked_at = controller.session.stamp().time
        self._show_note()
        self.add_note.setEnabled(query is not None)
        self.answer.set_answerable(query is not None)
        self._stage.setCurrentIndex(int(query is None))
        on_show = self.group.current
        self.group.ask(is_same_pass=before == self._row and is_step)
        if query is None:
            self._show_interlude()
            return
        self._give_reason()
        if (on_show, before) != (query.row, query.row) or not is_step:  # or it would lose its zoom
            self._show_member(query.row)
        if self.answer.isVisible() and not controller.is_demo:
            self.answer.slider.setFocus()
        self._work_out_guess_soon()

    def _show_member(self, row: int) -> None:
        pool = self._controller.state.pool
        self.title.setText(pool.title(row))
        self.item.show_item(pool, row)

    def _give_reason(self) -> None:
        controller, query = self._controller, self._controller.query
        if query is None:
            self._show_interlude()
            return
        words = f"Why this item? {query.reason.explanation}"
        trackers = [each.tracker for each in self._project.in_passes]
        if all(each.is_reached and each.goal.has_statement for each in trackers):
            words = "Your goal is reached. You may stop here, or go on: further answers are optional."
        elif query.reason is Reason.AUDIT and controller.sightings.for_query(query):
            words = "It was drawn for the audit, but you saw its guess or label, so your answer is not blind."
        self.reason.setText(words)

    def _show_note(self) -> None:
        """An earlier note could give a blind query away, so there only a new one leaves a mark."""
        project, state, words = self._project, self._project.chosen.state, ""
        query = self._controller.query
        if query and state.linked_pool is not None and (note := state.state_at(query.row).note):
            if not query.is_repeat and not project.conceals_item:
                words = f"Note: {note}"
            elif any(
                event.kind is Kind.NOTE
                and event.time >= self._asked_at
                and event.action not in state.log.undone
                for event in state.history_at(query.row)
            ):
                words = "Your note is saved."
        self.note.setText(words)
        self.note.setVisible(bool(words))

    def _show_interlude(self) -> None:
        asked, chosen = self._project.in_passes, self._project.chosen
        unreached = [
            each for each in asked if each.tracker.goal.has_statement and not each.tracker.is_reached
        ]
        controller = chosen if chosen in unreached else (unreached or asked)[0]
        state, tracker = controller.state, controller.tracker
        skipped = len({row for each in asked if each.is_finished for row in each.state.skipped_rows()})
        status = tracker.report.status if tracker.report and tracker.is_current else None
        is_pursued = tracker.goal.has_statement and not tracker.is_reached
        if not controller.is_finished or (is_pursued and status is None and not tracker.has_failed):
            words = "Choosing an item…"
        elif status and status.obstacles:
            words, skipped = "Nothing is left to ask, but your goal is held up.", 0
        elif skipped:
            words = f"Nothing is left to ask, apart from {counted(skipped, 'skipped item')}."
        elif state.keeps_to_share and not tracker.is_reached and tracker.goal.screens_twice(state):
            words = "You have read enough for now. Exchange copies, and press Collect in the Team tab."
        elif state.keeps_to_share and not tracker.is_reached:
            words = "Your share is done. Send your copy back, or go on from the Team tab."
        elif is_pursued:
            words = "Nothing is left to ask, but your goal is not reached. Its panel says why."
        elif self._project.stage(True) and not (self._project.is_later_stage or self._project.is_alone):
            words = "The first stage is done. To go on, choose “Ask the later stage” at the bottom left."
        elif tracker.goal.has_statement:
            words = "Your goal is reached, and nothing is left to ask. Export the result, or review it."
        elif state.keeps_to_share:
            words = "Your share is done. Exchange copies, then collect and rule in the Team tab."
        else:
            words = "Every item has an answer. Export your labels, or review them."
        if len(self._project.controllers) > 1 and unreached and controller.is_finished:
            words = words.replace("your goal", f"the goal of “{state.question.name}”")
        elif state.leader and controller.is_finished and not np.any(state.scope()):
            words = f"This question is asked only {state.condition_words}, and there is no such item yet."
        self.ending.setText(words)
        self.ask_skipped.setVisible(bool(skipped))
        self.item.clear()
        self.title.setText("")
        self.reason.setText("")

    def _item_shown(self) -> None:
        if self.item.is_shown:
            self.group.open_current()
        self._project.items_are_slow = self.item.pictures.is_slow

    def _load_ahead(self, row: int) -> None:
        if (source := self._controller.state.pool.image(row)) is not None:
            self.item.pictures.load_ahead(source)

    def _work_out_guess_soon(self) -> None:
        if not self.model_guess:
            self._guess_timer.start()

    def _work_out_guess(self) -> None:
        query, model = self._controller.query, self._controller.modeling.model
        # A draw's guess is not even told afterwards, since an undo would ask about it again.
        if query and not query.hides_label and model is not None and model.has_guesses:
            self._guess_worker.submit(lambda _: _guess_at(model, query.row), self._take_guess, explain)

    def _take_hinted_guess(self, probabilities: Floats) -> None:
        """The hints may come from a later model, and the tab must not tell two guesses."""
        self._guess_timer.stop()
        self._guess_worker.cancel()
        self._take_guess(probabilities)

    def _take_guess(self, probabilities: Floats | None) -> None:
        if probabilities is not None:
            self.model_guess = guess_words(self._controller.state.classes, probabilities, 24)
            self._show_guess()


def _guess_at(model: PoolModel, row: int) -> Floats | None:
    """A repeat is guessed without its first answer, so that it ends as any other query does."""
    places = np.flatnonzero(model.taught_rows == row)
    return model.held_out_distributions(places)[0] if len(places) else model.probabilities_at(row)
