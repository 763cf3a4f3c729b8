"""Which page is on screen, what the person has marked on it, and when pages are worth offering."""

import time
from collections import deque
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
from PySide6.QtCore import QObject, Signal

from workbench.core.arrays import Ints
from workbench.gui.common.messages import explain
from workbench.gui.common.widgets import delayed
from workbench.gui.common.workers import Worker
from workbench.gui.session.controller import Controller
from workbench.project.trainer import PoolModel
from workbench.session.pages import Eligible, PageRequest, SuggestedPage, next_page, pages_are_quicker
from workbench.storage.records import Event

LEFT_OPEN, UNUSABLE = -1, -2  # in place of a class's index


@dataclass(eq=False)
class Marks:
    """What the person has said of a page so far. None of it is saved until the page is confirmed."""

    class_index: int | None = None  # for all that are not picked out
    picked: dict[int, int] = field(default_factory=dict)  # by row

    @property
    def waiting(self) -> list[int]:
        """Picked out, and given no class."""
        return [row for row, mark in self.picked.items() if mark == LEFT_OPEN]

    def toggle(self, row: int) -> None:
        if self.picked.pop(row, None) is None:
            self.picked[row] = LEFT_OPEN

    def give(self, change: Callable[[int | None], int], pointed_at: int | None) -> bool:
        """To the items that wait for a class, or else the one pointed at, or else the whole page.

        `change` makes the new mark from the answer that stands.
        """
        rows = self.waiting or ([] if pointed_at is None else [pointed_at])
        if not rows and change(self.class_index) == UNUSABLE:
            return False
        if not rows:
            self.class_index = change(self.class_index)
        for row in rows:
            own = self.picked.get(row, LEFT_OPEN)
            self.picked[row] = change(own if own >= 0 else self.class_index)
        self.picked = {row: given for row, given in self.picked.items() if given != self.class_index}
        return True

    def keep_only(self, rows: Collection[int]) -> None:
        self.picked = {row: mark for row, mark in self.picked.items() if row in rows}


_WORTH_WAITING = 0.08  # seconds since the key press, for a model that has learned from the corrections
_AFTER_DRAWING_MS = 60


@dataclass(frozen=True, eq=False)
class _Saved:
    action: str
    page: SuggestedPage
    marks: Marks
    within: Ints | None


class PageSupply(QObject):
    """The next page is made ready in the background while the person looks at this one."""

    turned = Signal()  # `page` is another, or there is none
    expecting = Signal(object)  # the rows that will probably come next
    failed = Signal(object)

    def __init__(self, owner: QObject, controller: Controller) -> None:
        super().__init__(owner)
        self._controller, self._worker = controller, Worker(self, "pages")
        self.page: SuggestedPage | None = None
        self.marks = Marks()
        self.within: Ints | None = None  # the rows in a lasso, until they are done
        self.passed: set[int] = set()  # left open on a page, for the Label tab
        self.size = self.most = 0  # items that a page should have, and can
        self.is_exhausted = self.awaits_model = self.is_beside_audit = False
        self._is_active = self._is_saving = False
        self._ahead: SuggestedPage | None = None
        self._last_class: int | None = None
        self._saved: deque[_Saved] = deque(maxlen=100)
        self._soon = delayed(self, _AFTER_DRAWING_MS, self._submit)
        self._patience = delayed(self, 0, self._turn_ahead)
        for signal in (controller.changed, controller.asked):
            signal.connect(self._catch_up)
        controller.modeling.fitted.connect(self._look_for_page)
        controller.modeling.state_changed.connect(self._look_if_waiting)
        controller.classes_changed.connect(self._take_classes)
        controller.data_changed.connect(self._take_data)

    def set_active(self, is_active: bool) -> None:
        self._is_active, self._ahead = is_active, None
        self._worker.cancel()
        self._catch_up()

    def set_sizes(self, size: int, most: int) -> None:
        if (size, most) == (self.size, self.most):
            return
        self.size, self.most, self._ahead = size, most, None
        self._worker.cancel()
        if self.page is not None and len(self.page.rows) > most:
            self._turn_to(replace(self.page, rows=self.page.rows[:most]), self.marks)
        else:
            self._look_for_page()

    def start_over(self, within: Ints | None) -> None:
        self._worker.cancel()
        self.within, self._ahead = within, None
        self.passed -= set() if within is None else set(within.tolist())
        self._turn_to(None)

    def show_passed_again(self) -> None:
        self.passed.clear()
        self.start_over(None)

    def pass_over(self) -> None:
        if self.page is not None:
            self.passed.update(self.page.rows.tolist())
            self._worker.cancel()
            self._turn_ahead()

    def confirm(self, rows: list[int], label: Event, others: Mapping[int, Event], left: list[int]) -> bool:
        """The rows that are `left` open are not shown again. False if nothing could be saved."""
        controller, page, began = self._controller, self.page, time.monotonic()
        assert page is not None
        self._is_saving = True
        try:
            if not controller.edit(partial(controller.session.confirm_page, rows, label, others)):
                return False
        finally:
            self._is_saving = False
        self._saved.append(_Saved(controller.state.log.events[-1].action, page, self.marks, self.within))
        self.passed.update(left)
        self._worker.cancel()
        self._soon.stop()
        self.page = None
        if others:
            self._patience.start(max(round(1000 * (_WORTH_WAITING - (time.monotonic() - began))), 0))
        else:
            self._turn_ahead()
        return True

    def _take_classes(self) -> None:
        self._saved.clear()
        self._last_class = None
        self.start_over(self.within)

    def _take_data(self) -> None:
        self.within = None
        self.passed.clear()
        self._take_classes()

    def _catch_up(self) -> None:
        controller = self._controller
        if self._is_saving or controller.is_suspended or not self._is_active:
            return
        undone = None
        while self._saved and self._saved[-1].action in controller.state.log.undone:
            undone = self._saved.pop()
            self.passed.difference_update(undone.page.rows.tolist())
        if undone:
            self._worker.cancel()
            self._ahead, self.within = None, undone.within
            self._turn_to(undone.page, undone.marks)
        elif self.page is not None and (kept := self._still_allowed(self.page)) is not self.page:
            self._turn_to(kept, self.marks if kept else None)
        else:
            self._look_for_page()

    def _look_for_page(self) -> None:
        if self.page is None:
            self._submit()
        else:
            self._soon.soon()

    def _look_if_waiting(self) -> None:
        if self.awaits_model:
            self._submit()

    def _submit(self) -> None:
        controller = self._controller
        if controller.is_suspended or not self._is_active or not self.size:
            return
        request = PageRequest(
            size=self.size,
            most=self.most,
            asked=self._asked(),
            passed=[*self.passed, *(self.page.rows.tolist() if self.page else ())],
            within=self.within,
            after=self._last_class,
        )
        model = controller.modeling.model
        work = partial(next_page, controller.state.frozen(), lambda: model, controller.session.plan, request)
        self._worker.submit(lambda _: work(), partial(self._take, self.page, model), self.failed.emit)

    def _take(
        self, shown_then: SuggestedPage | None, model: PoolModel | None, found: SuggestedPage | None
    ) -> None:
        if self.page is not None:
            if shown_then is self.page:
                self._ahead = found
                self.expecting.emit(np.zeros(0, np.int64) if found is None else found.rows)
        elif found is not None:
            self._turn_to(found)
        elif self.within is not None:
            self.start_over(None)
        else:
            self._patience.stop()
            modeling, state = self._controller.modeling, self._controller.state
            can_guess = bool(state.labeled_count()) or state.has_head_start
            is_outdated = model is None or model is not modeling.model
            self.awaits_model = can_guess and (is_outdated or modeling.is_extracting)
            self.is_exhausted = not self.awaits_model
            self.is_beside_audit = self._eligible().audited is not None
            self.turned.emit()

    def _turn_ahead(self) -> None:
        self._turn_to(self._ahead)

    def _turn_to(self, page: SuggestedPage | None, marks: Marks | None = None) -> None:
        self._patience.stop()
        is_live = self._is_active and not self._controller.is_suspended
        self.page, self._ahead = self._still_allowed(page) if page and is_live else None, None
        self.marks = marks or Marks(page.class_index if page else None)
        self.is_exhausted = self.awaits_model = False
        if self.page is not None:
            self._last_class = self.page.class_index
            self.marks.keep_only(self.page.rows.tolist())
        self.turned.emit()
        self._look_for_page()

    def _still_allowed(self, page: SuggestedPage) -> SuggestedPage | None:
        """The page itself, unless some of its items have since been answered or drawn."""
        allowed = self._eligible()
        kept, self.is_beside_audit = allowed.rows[page.rows], allowed.audited is not None
        if allowed.audited is not None:
            kept &= allowed.audited[page.rows] == page.class_index
        return page if kept.all() else replace(page, rows=page.rows[kept]) if kept.any() else None

    def _eligible(self) -> Eligible:
        return Eligible.of(self._controller.state, self._controller.session.plan, self._asked())

    def _asked(self) -> list[int]:
        return [query.row] if (query := self._controller.query) else []


_CHANGE = 0.1  # of the labels, before it is worked out again


class Offer(QObject):
    """Watches for the moment when pages become the quicker way to the goal."""

    changed = Signal()

    def __init__(self, owner: QObject, controller: Controller) -> None:
        super().__init__(owner)
        self.stands = False
        self._controller, self._worker = controller, Worker(self, "offer", urgent=False)
        self._judged: tuple[object, int] = (None, 0)
        self._soon = delayed(self, 80, self._judge)
        if not (controller.is_demo or controller.state.classes.takes_several):
            for signal in (controller.tracker.changed, controller.modeling.fitted):
                signal.connect(self._soon.start)

    def _judge(self) -> None:
        tracker, modeling = self._controller.tracker, self._controller.modeling
        report, model, planned = tracker.report, modeling.model, self._controller.session.plan
        if report is None or model is None or not (tracker.is_current and modeling.is_current):
            return
        state, labels = report.state, len(model.training_set)
        moment = (state.goal, len(state.rounds), report.status.reached, model.features, tracker.is_planning)
        if moment != self._judged[0] or abs(labels - self._judged[1]) > _CHANGE * labels:
            self._judged = moment, labels
            self._worker.submit(lambda _: pages_are_quicker(state, model, planned), self._take, explain)

    def _take(self, stands: bool) -> None:
        if stands != self.stands:
            self.stands = stands
            self.changed.emit()
