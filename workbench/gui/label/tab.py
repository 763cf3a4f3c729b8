"""The Label tab: the item, the answer and the plots, side by side."""

from itertools import islice

import numpy as np
from PySide6.QtGui import QKeyEvent, QPainter, QPaintEvent, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QSplitter, QWidget

from workbench.core.arrays import Floats
from workbench.core.reasons import Reason
from workbench.core.results import StoredGoal
from workbench.data.images import ImageSource
from workbench.gui.common.layout import STRETCH, column, framed, holding, row, scrolling, stacked
from workbench.gui.common.messages import choose, explain
from workbench.gui.common.pictures import Thumbnails
from workbench.gui.common.preferences import Preferences
from workbench.gui.common.theme import with_icon
from workbench.gui.common.widgets import (
    CENTRED,
    Line,
    button,
    command_button,
    delayed,
    hide_if,
    text,
    tool_button,
)
from workbench.gui.common.wording import abridged, counted, shown_keys
from workbench.gui.common.workers import Worker
from workbench.gui.item.answer_panel import AnswerPanel, OneKey
from workbench.gui.item.item_view import ItemView
from workbench.gui.label.guide import JudgingHelp
from workbench.gui.plots.dashboard import Dashboard
from workbench.gui.plots.goal_panel import GoalPanel, ObstacleButtons
from workbench.gui.session.controller import Controller
from workbench.log.classes import ClassList
from workbench.project.trainer import PoolModel
from workbench.storage.records import Event, Kind

ADD_NOTE, SHOW_PLOTS = "Add a note to this item…", "Show the plots"
_COST_OF_GUESS = (
    "An answer that you give with the guess showing teaches the model, but does not count towards your goal. "
    "You may be asked about the same items again, blind, so the goal will take more answers."
)
_ANSWER_SHARE, _ANSWER_WIDTHS = 0.225, (220, 380)  # of the tab's width, and its limits in pixels
_PLOTS_SHARE, _PLOTS_WIDTHS = 0.26, (244, 460)


class LabelTab(QWidget):
    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller, self._guess_worker = controller, Worker(self, "guess", urgent=False)
        self.model_guess = ""
        self._wants_guess = Preferences().show_guess
        self._insisted_under: StoredGoal | None = None
        self._events_before = 0  # how long the log was when the query was asked
        self.item = ItemView(controller)
        one_key = None if controller.is_demo else OneKey()
        self.answer = AnswerPanel(controller.state.classes, upright=True, one_key=one_key)
        controller.classes_changed.connect(self._take_classes)
        self.help = JudgingHelp(controller, self.item, self.answer)
        self.dashboard, self.previous = Dashboard(controller), PreviousAnswer(controller)
        self.brief_goal, self.undo = GoalPanel(controller, is_brief=True), self.previous.undo
        self.title, self.reason, self.guess = Line(role="title"), Line(role="small"), Line(role="heading")
        self.note = Line(role="note")
        hint = shown_keys("Add a note to this item (Ctrl+N)")
        self.add_note = with_icon(command_button("Note…", ADD_NOTE, "flat", hint), "note")
        hide_if(controller.is_demo, self.add_note)
        self.unfold = command_button(SHOW_PLOTS, SHOW_PLOTS, "link")
        self.brief_goal.content.addLayout(row(STRETCH, self.unfold))
        self.ending = text(role="title", wrap=True, alignment=CENTRED)
        self.ask_skipped = button("Ask about the skipped items", controller.restore_skipped)
        self.ending_offers = row(STRETCH, self.ask_skipped, STRETCH)
        self.obstacles = ObstacleButtons(controller)
        offers = row(STRETCH, self.obstacles, STRETCH), self.ending_offers
        interlude = holding(column(STRETCH, self.ending, *offers, STRETCH, spacing=16, margin=16))
        self._stage = stacked(self.item, interlude)
        heading = row((self.title, 1), self.add_note, self.answer.extras, spacing=6)
        below = self.note, self.guess, self.reason
        self._item_side = framed(column(heading, (self._stage, 1), *below, spacing=3, margin=(8, 6, 8, 6)))
        answer = framed(column(self.answer, margin=(10, 8, 10, 6)))
        previous = framed(column(self.previous, margin=(10, 4, 6, 5)))
        self._answer_side = holding(column(self.brief_goal, (answer, 1), previous, spacing=6))
        self._plots_side = stacked(scrolling(self.dashboard), self.help)
        self._answer_side.setMinimumWidth(_ANSWER_WIDTHS[0])
        self._plots_side.setMinimumWidth(_PLOTS_WIDTHS[0])
        self._sides, self._is_dragged = QSplitter(handleWidth=6, childrenCollapsible=False), False
        for side in (self._item_side, self._answer_side, self._plots_side):
            self._sides.addWidget(side)
        self._sides.setStretchFactor(0, 1)
        self.setLayout(column(self._sides))
        self.show_plots(controller.is_demo or Preferences().show_plots)

        self._sides.splitterMoved.connect(self._keep_widths)
        self.dashboard.enlarged.connect(self._arrange)
        self.help.toggled.connect(self._place_help)
        self.help.hints.guessed.connect(self._take_hinted_guess)
        self.answer.answered.connect(self._take_answer)
        self.item.shown.connect(self._item_shown)
        controller.asked.connect(self._show_query)
        controller.expecting.connect(self._load_ahead)
        controller.changed.connect(self._show_note)
        controller.tracker.changed.connect(self._give_reason)
        controller.classes_changed.connect(self._guess_worker.cancel)
        controller.modeling.fitted.connect(self._work_out_guess_soon)
        self._guess_timer = delayed(self, 60, self._work_out_guess)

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

    def _take_classes(self) -> None:
        self.answer.set_classes(self._controller.state.classes)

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
        self._plots_side.setCurrentIndex(int(is_open and not is_large))
        self._plots_side.setVisible(is_large or is_open or self.shows_plots)
        if not self.shows_plots:
            self._share_width()

    def _share_width(self) -> None:
        answer = int(np.clip(_ANSWER_SHARE * self.width(), *_ANSWER_WIDTHS)) + 50 * (not self.shows_plots)
        plots = int(np.clip(_PLOTS_SHARE * self.width(), *_PLOTS_WIDTHS))
        item = self.width() - answer - 6 - (plots + 6) * (self.shows_plots or self.help.topic is not None)
        self._sides.setSizes([item, answer, plots])

    @property
    def shows_guess(self) -> bool:
        """Only blind answers support a statement, so under such a goal it takes a choice made anew."""
        if self._controller.tracker.goal.has_statement:
            return self._insisted_under == self._controller.state.goal
        return self._wants_guess

    def want_guess(self, wanted: bool) -> None:
        if not self._controller.tracker.goal.has_statement:
            self._wants_guess = Preferences().show_guess = wanted
        elif wanted and choose(self, "Show the guess?", _COST_OF_GUESS, ["Show the guess"], wary=True) == 0:
            self._insisted_under = self._controller.state.goal
        else:
            self._insisted_under = None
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
        query, guess = self._controller.query, self.model_guess
        if self._controller.answer(event) and query and guess and event.kind is Kind.LABEL:
            self.previous.tell_guess(self._controller.state.log.events[-1].batch, guess)
            self._controller.sightings.add([query.row])

    def _show_query(self) -> None:
        controller, query, state = self._controller, self._controller.query, self._controller.state
        self._guess_worker.cancel()
        self.model_guess = ""
        self._show_guess()
        self._events_before = len(state.log.events)
        self._show_note()
        self.add_note.setEnabled(query is not None)
        self.answer.set_answerable(query is not None)
        self._stage.setCurrentIndex(int(query is None))
        if query is None:
            self._show_interlude()
            return
        pool = state.pool
        self.title.setText(pool.title(query.row))
        self._give_reason()
        self.item.show_item(pool, query.row)
        if self.answer.isVisible() and not controller.is_demo:
            self.answer.slider.setFocus()
        self._work_out_guess_soon()

    def _give_reason(self) -> None:
        controller, query = self._controller, self._controller.query
        if query is None:
            self._show_interlude()
            return
        tracker = controller.tracker
        words = f"Why this item? {query.reason.explanation}"
        if tracker.is_reached and tracker.goal.has_statement:
            words = "Your goal is reached. You may stop here, or go on: further answers are optional."
        elif query.reason is Reason.AUDIT and controller.sightings.for_query(query):
            words = "It was drawn for the audit, but you saw its guess or label, so your answer is not blind."
        self.reason.setText(words)

    def _show_note(self) -> None:
        """An earlier note could give a blind query away, so there only a new one leaves a mark."""
        controller, query, words = self._controller, self._controller.query, ""
        state = controller.state
        if query and state.linked_pool is not None and (note := state.state_at(query.row).note):
            number = state.number_at(query.row)
            if not query.is_repeat and controller.concealed is None:
                words = f"Note: {note}"
            elif any(
                event.kind is Kind.NOTE and event.item == number and event.batch not in state.log.undone
                for event in state.log.events[self._events_before :]
            ):
                words = "Your note is saved."
        self.note.setText(words)
        self.note.setVisible(bool(words))

    def _show_interlude(self) -> None:
        controller, state, tracker = self._controller, self._controller.state, self._controller.tracker
        skipped = len(state.skipped_rows()) if controller.is_finished else 0
        status = tracker.report.status if tracker.report and tracker.is_current else None
        is_pursued = tracker.goal.has_statement and not tracker.is_reached
        if not controller.is_finished or (is_pursued and status is None and not tracker.has_failed):
            words = "Choosing an item…"
        elif status and status.obstacles:
            words, skipped = "Nothing is left to ask, but your goal is held up.", 0
        elif skipped:
            words = f"Nothing is left to ask, apart from {counted(skipped, 'skipped item')}."
        elif state.keeps_to_share and not tracker.is_reached:
            words = "Your share is done. Send your copy back, or go on from the Team tab."
        elif is_pursued:
            words = "Nothing is left to ask, but your goal is not reached. Its panel says why."
        elif tracker.goal.has_statement:
            words = "Your goal is reached, and nothing is left to ask. Export the result, or review it."
        else:
            words = "Every item has an answer. Export your labels, or review them."
        self.ending.setText(words)
        self.ask_skipped.setVisible(bool(skipped))
        self.item.clear()
        self.title.setText("")
        self.reason.setText("")

    def _item_shown(self) -> None:
        self._controller.items_are_slow = self.item.pictures.is_slow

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
            name = self._controller.state.classes.names[probabilities.argmax()]
            self.model_guess = f"{abridged(name, 24)}, {probabilities.max():.0%}"
            self._show_guess()


def _guess_at(model: PoolModel, row: int) -> Floats | None:
    """A repeat is guessed without its first answer, so that it ends as any other query does."""
    places = np.flatnonzero(model.taught_rows == row)
    return model.held_out_distributions()[places[0]] if len(places) else model.probabilities_at(row)


_SIDE = 32
_SET_ASIDE = {Kind.SKIP: "You skipped it", Kind.UNUSABLE: "You marked it unusable"}


class PreviousAnswer(QWidget):
    """The answer given last, beside its own item so that it is not taken for the one on screen."""

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller, self._guessed = controller, ("", "")
        self.title, self.given, self.guess = (Line(role="small") for _ in range(3))
        self.picture = _Miniature()
        hint = shown_keys("Take back the last answer (Ctrl+Z)")
        self.undo = tool_button("Undo", controller.undo, "link", hint)
        said = row(self.picture, (column(self.given, self.guess, spacing=0), 1), spacing=5)
        self.setLayout(column(row((self.title, 1), self.undo, spacing=2), said, spacing=0))
        controller.changed.connect(self._show)
        controller.asked.connect(self._show)
        controller.data_changed.connect(self.picture.thumbnails.forget)

    def tell_guess(self, batch: str, guess: str) -> None:
        """It shows for as long as that answer is the last one."""
        self._guessed = (batch, guess)
        self._show()

    def _show(self) -> None:
        state, concealed = self._controller.state, self._controller.concealed
        if self._controller.is_suspended or state.linked_pool is None:
            return
        log, hidden = state.log, None if concealed is None else state.number_at(concealed)
        own = (
            (event, words)
            for event in islice(reversed(log.events), 200)
            if event.annotator == state.annotator
            and event.batch not in log.undone
            and event.item != hidden
            and (words := _in_brief(event, state.classes))
        )
        event, words = next(own, (None, ""))
        place = None if event is None or event.item is None else state.items[event.item].position
        title = "" if place is None else state.pool.title(place)
        # Undo takes back a whole page or import, so one of its items must not stand for it.
        if event and (count := len({each.item for each in log.batches[event.batch]} - {None})) > 1:
            place, title = None, counted(count, "item")
            words = "Imported together" if event.reason == Reason.IMPORTED else "Answered together"
        self.title.setText(f"Previous: {title}" if title else "Your last answer will show here.")
        self.given.setText(words)
        batch, guess = self._guessed
        self.guess.setText(f"Model guessed {guess}" if event and event.batch == batch else "")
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


def _in_brief(event: Event, classes: ClassList) -> str:
    if (index := classes.index_of.get(event.class_number or 0)) is not None:
        return f"You said {abridged(classes.title(index), 18)}, {event.probability:.0%}"
    return _SET_ASIDE.get(event.kind, "")
