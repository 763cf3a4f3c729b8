"""The Pages tab: pick out the items that do not belong, and confirm the rest."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtGui import QHideEvent, QShortcut, QShowEvent
from PySide6.QtWidgets import QLayout, QPushButton, QWidget

from workbench.core.arrays import Ints
from workbench.core.wording import counted
from workbench.gui.common.layout import STRETCH, beside, column, framed, holding, row
from workbench.gui.common.messages import explain
from workbench.gui.common.preferences import Preferences
from workbench.gui.common.widgets import (
    ANY_SIZE,
    ANY_WIDTH,
    CENTRED,
    NO_FOCUS,
    TOP,
    Line,
    choices,
    delayed,
    having,
    restyle,
    shortcut,
    swatch,
    text,
    tool_button,
)
from workbench.gui.common.wording import abridged, shown_keys
from workbench.gui.item.answer_panel import PRESETS
from workbench.gui.item.class_picker import KEYS, ClassPicker
from workbench.gui.item.item_view import ItemView
from workbench.gui.item.slider import ProbabilitySlider
from workbench.gui.pages import wording
from workbench.gui.pages.page_view import PageView
from workbench.gui.pages.supply import LEFT_OPEN, UNUSABLE, Marks, PageSupply
from workbench.gui.session.controller import Controller
from workbench.log.events import label_event
from workbench.session.pages import MOST
from workbench.storage.records import Event, Kind

_SIZES = (20, 30, 40, 60)


class PagesTab(QWidget):
    singles_wanted = Signal()
    left_unseen = Signal(str)  # a sentence about items that could not be confirmed
    list_wanted = Signal(object)  # the rows of a lasso, for Review

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller, self._shortcuts = controller, list[QShortcut]()
        self.page_view = PageView(controller)
        controller.data_changed.connect(self.page_view.take_pool)  # before a page is made from the new data
        controller.classes_changed.connect(self._take_classes)
        self.supply = PageSupply(self, controller)
        controller.data_changed.connect(self._measure)
        self.setLayout(column(beside(column(framed(self._showing())), framed(self._answering()), 290)))
        self._preview_timer = delayed(self, 50, self._preview)

        for place, key in enumerate(KEYS):
            self._bind(key, partial(self.picker.choose_at, place))
        self._bind("/", self.picker.start_finding)
        self._bind("Escape", self._start_again)
        self._bind("Ctrl+A", self._pick_all)
        for key in ("Return", "Enter"):
            shortcut(self, key, self._enter)
        self.picker.chosen.connect(self._give)
        self.slider.moved.connect(self._describe)
        self.page_size.activated.connect(self._take_size)
        self.page_view.marked.connect(self._describe)
        self.page_view.pointed.connect(self._preview_timer.soon)
        self.page_view.resized.connect(self._measure)
        self.supply.turned.connect(self._show_page)
        self.supply.expecting.connect(lambda rows: self.page_view.load_ahead(rows.tolist()))
        self.supply.failed.connect(self._report)
        self._take_classes()
        self._show_page()

    def show_lassoed(self, rows: Ints) -> None:
        self.supply.start_over(rows)

    def showEvent(self, event: QShowEvent) -> None:
        self._measure()
        self.page_view.drawn_at.clear()
        self.supply.set_active(True)
        self.page_view.setFocus()

    def hideEvent(self, event: QHideEvent) -> None:
        self.supply.set_active(False)

    def _showing(self) -> QLayout:
        self._swatch, self.title, self.guideline = text(), Line(role="title"), Line(role="muted")
        self.in_review = tool_button("List them in Review", self._want_list, "link")
        sizes = ((f"{size} to a page", size) for size in _SIZES)
        self.page_size = choices("Items to a page", sizes, Preferences().page_size, focusPolicy=NO_FOCUS)
        self.ending = text(role="title", wrap=True, alignment=CENTRED)
        self.singles = tool_button("Answer one by one (Enter)", self.singles_wanted.emit, "primary")
        self.again = tool_button("Show the items that I left open", self.supply.show_passed_again)
        offers = row(STRETCH, self.singles, self.again, STRETCH)
        # It lies on the page's view, which so keeps its size while there is no page.
        self._interlude = holding(column(STRETCH, self.ending, offers, STRETCH, spacing=16, margin=40))
        self.page_view.viewport().setLayout(column(self._interlude))
        heading = row(self._swatch, (self.title, 1), self.in_review, self.page_size)
        return column(heading, self.guideline, (self.page_view, 1), spacing=3, margin=8)

    def _answering(self) -> QLayout:
        self.item_title, self.item = Line(role="heading"), ItemView(self._controller, compact=True)
        self.item.setSizePolicy(ANY_SIZE)
        self.picker, self.slider = ClassPicker(upright=True), ProbabilitySlider(names_class=False)
        self.slider.track.setFocusPolicy(NO_FOCUS)
        self.slider.setFocusProxy(self.page_view)
        self.hint = text(role="muted", wrap=True, alignment=TOP)
        self.hint.setFixedHeight(3 * self.fontMetrics().lineSpacing() + 4)
        self.summary = Line(role="heading")
        self.presets = []
        for key, percent in PRESETS.items():
            confirm = partial(self._confirm, percent / 100)
            preset = self._command(f"{percent}%\n{key}", key, confirm, f"Confirm as {percent}% sure")
            self.presets.append(having(preset, "preset", sizePolicy=ANY_WIDTH))
        self.save = self._command("Confirm", "", self._enter, "Confirm, as sure as the slider says (Enter)")
        unusable = partial(self._give, UNUSABLE)
        self.unusable = self._command("Unusable (X)", "X", unusable, "That item cannot be labeled at all")
        self.skip = self._command("Skip page (S)", "S", self.supply.pass_over, "Leave all of these open")
        self.undo = self._command(
            "Undo", "", self._controller.project.undo, shown_keys("Take back the last page (Ctrl+Z)")
        )
        return column(
            self.item_title,
            (self.item, 2),
            self.hint,
            (self.picker, 3),
            self.summary,
            self.slider,
            row(*self.presets, spacing=4),
            having(self.save, "primary"),
            row(self.undo, self.skip, self.unusable, spacing=3),
            spacing=6,
            margin=10,
        )

    def _command(self, title: str, key: str, act: Callable[[], object], hint: str) -> QPushButton:
        if key:
            self._bind(key, act)
        return tool_button(title, act, "compact", hint, accessibleName=hint)

    def _bind(self, key: str, act: Callable[[], object]) -> None:
        self._shortcuts.append(shortcut(self, key, act))

    def _take_classes(self) -> None:
        self.page_view.show_page([], Marks())
        self.picker.set_classes(self._controller.state.classes)
        classes = self._controller.state.classes
        self.slider.set_classes(classes.entries, 2 if classes.takes_several else len(classes))

    def _measure(self) -> None:
        room = self.page_view.viewport().size()
        most = min(max(self.page_view.item_layout.capacity(room), 1), MOST)
        self.supply.set_sizes(min(self.page_size.currentData(), most), most)

    def _take_size(self) -> None:
        Preferences().page_size = self.page_size.currentData()
        self._measure()
        self.supply.start_over(self.supply.within)

    def _show_page(self) -> None:
        supply, page = self.supply, self.supply.page
        self.page_view.show_page([] if page is None else page.rows.tolist(), supply.marks)
        has_ended = supply.is_exhausted or supply.awaits_model
        self.ending.setText(wording.ending(self._controller, supply) if has_ended else "")
        self._interlude.setVisible(has_ended)
        self.singles.setVisible(supply.is_exhausted and not self._controller.is_finished)
        self.again.setVisible(supply.is_exhausted and bool(supply.passed))
        self.in_review.setVisible(supply.within is not None)
        for part in (self.picker, self.slider, self.skip, self.unusable, *self.presets):
            part.setEnabled(page is not None)
        for key in self._shortcuts:
            key.setEnabled(page is not None)
        self.item.clear()
        self.item_title.setText("")
        self.slider.put(None)

    def _describe(self) -> None:
        state, rows, marks = self._controller.state, self.page_view.rows, self.page_view.marks
        record = None if marks.class_index is None or not rows else state.classes.shown(marks.class_index)
        self._swatch.setVisible(record is not None)
        if record:
            self._swatch.setPixmap(swatch(record.colour).pixmap(18, 18))
        name, are_tags = abridged(record.name, 60) if record else None, state.classes.takes_several
        self.title.setText(wording.question(len(rows), name, are_tags))
        self.guideline.setText(wording.remark(self._controller, self.supply, record) if rows else "")
        rest, percent = len(rows) - len(marks.picked), self.slider.percent
        self.summary.setText(wording.summary(rest, marks) if rows else "")
        self.save.setText("Confirm" if percent is None else f"Confirm, {percent}%")
        self.save.setEnabled(percent is not None)
        self.undo.setEnabled(state.next_undo() is not None)
        self._tell(wording.next_step(marks, are_tags) if rows else "", "muted")
        if self.slider.problem:
            self._tell(self.slider.problem)
        self.page_view.viewport().update()

    def _tell(self, words: str, role: str = "problem") -> None:
        self.hint.setText(words)
        restyle(self.hint, "role", role)

    def _preview(self) -> None:
        if (current := self.page_view.current) is not None and not self._controller.is_suspended:
            pool = self._controller.state.pool
            self.item_title.setText(pool.title(current))
            self.page_view.setAccessibleDescription(pool.title(current))
            self.item.show_item(pool, current)

    def _give(self, mark: int) -> None:
        self.picker.pick(None)
        self.page_view.setFocus()
        if self.supply.page is None:
            return
        classes = self._controller.state.classes
        change = (lambda _: UNUSABLE) if mark == UNUSABLE else partial(classes.picking, mark)
        if mark == UNUSABLE and self.supply.is_beside_audit:
            self._tell("While the audit runs, pick such an item out and leave it open.")
        elif self.page_view.marks.give(change, self.page_view.current):
            self._describe()
        else:
            self._tell("First point at the item that is unusable.")

    def _pick_all(self) -> None:
        self.page_view.marks.picked = (
            dict.fromkeys(self.page_view.rows, LEFT_OPEN) | self.page_view.marks.picked
        )
        self._describe()

    def _start_again(self) -> None:
        if (page := self.supply.page) is not None:
            self.page_view.marks.class_index, self.page_view.marks.picked = page.class_index, {}
            self.page_view.point_at(None)
            self.slider.put(None)

    def _want_list(self) -> None:
        self.list_wanted.emit(self.supply.within)

    def _enter(self) -> None:
        if self.supply.is_exhausted:
            self.singles_wanted.emit()
        elif (probability := self.slider.probability) is None:
            self._tell("Say how sure you are: press Q, W, E, R or T.")
        else:
            self._confirm(probability)

    def _confirm(self, probability: float) -> None:
        if self.supply.page is None:
            return
        page_view, marks, classes = self.page_view, self.page_view.marks, self._controller.state.classes

        def answer(mark: int) -> Event:
            if mark == UNUSABLE:
                return Event(kind=Kind.UNUSABLE)
            return label_event(classes, classes.title(mark), probability)

        seen = page_view.seen()
        rest = [row for row in seen if row not in marks.picked]
        others = {
            row: answer(mark)
            for row, mark in marks.picked.items()
            if mark != LEFT_OPEN and (row in seen or (mark == UNUSABLE and row in page_view.unreadable))
        }
        left = [row for row in (*marks.waiting, *page_view.unreadable) if row not in others]
        unseen = len(set(page_view.rows) - {*seen, *others, *marks.waiting})
        if rest and marks.class_index is None:
            self._tell("First say which class these are: press its number while pointing at no item.")
        elif not rest and not others:
            self._tell(
                "Nothing was saved: " + ("look the page over first." if unseen else "all are picked out.")
            )
        elif self.supply.confirm(rest, answer(marks.class_index or 0), others, left) and unseen:
            words = f"Left open, since not on screen when you confirmed: {counted(unseen, 'item')}."
            self.left_unseen.emit(words)

    def _report(self, error: Exception) -> None:
        self._controller.modeling.failed.emit("tab", f"The next page could not be made. {explain(error)}")
