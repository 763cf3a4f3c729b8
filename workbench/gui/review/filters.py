"""What Review is asked to list: the search, the filters and the order."""

from typing import Any

import numpy as np
from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QHBoxLayout, QLineEdit, QSpinBox

from workbench.analysis.columns import shown_columns
from workbench.analysis.review import BY_CLASS
from workbench.analysis.search import as_typed
from workbench.core.arrays import Ints
from workbench.data.features.registry import IMAGE
from workbench.data.tables import Role
from workbench.gui.common.layout import row
from workbench.gui.common.widgets import ENTER_KEYS, TAB_FOCUS, button, choices, having, refill, text
from workbench.gui.common.wording import abridged, tip
from workbench.gui.review.columns import Cell, ListColumn
from workbench.gui.review.listing import AGAINST, UNFAMILIAR, Wanted
from workbench.items.pool import Pool
from workbench.log.classes import ClassList
from workbench.log.label_log import Status

_VIEWS = {
    "All items": "all",
    "Labeled": Status.LABELED.value,
    "Not labeled": Status.OPEN.value,
    "Skipped": Status.SKIPPED.value,
    "Unusable": Status.UNUSABLE.value,
    "Labels the model doubts": "doubted",
    "Unlike anything labeled": UNFAMILIAR,
    "Where people disagree": "disputed",
}
_SORTS = {
    "In the usual order": "order",
    "By name": "id",
    "By your label": "class",
    "By how sure you were": "probability",
    "By the model's class": "predicted",
    "By the model's confidence": "confidence",
    "By the model's doubt of your label": "doubt",
}
_OFFERED_COLUMNS = 60  # the others are sorted by a click on their heading


class Filters(QObject):
    changed = Signal()

    def __init__(self, owner: QObject, classes: ClassList) -> None:
        super().__init__(owner)
        self.classes, self.is_team = classes, False
        self._seeds: Ints = np.zeros(0, np.int64)
        self._columns: list[ListColumn] = []
        self._source_views: dict[str, str] = {}
        self.search, self.showing = SearchBox("Search"), Description()
        self.view = choices("Show", _VIEWS.items())
        self.given = choices("Your label")
        self.predicted = choices("The model's prediction")
        self.sort = choices("Sort by", maxVisibleItems=24)
        self.descending = button("↑", self.changed.emit, "flat", "Lowest first (↑) or highest first (↓)")
        self.descending.setAccessibleName("Highest first")
        self.descending.toggled.connect(lambda is_on: self.descending.setText("↓" if is_on else "↑"))
        self.least, self.most = (
            having(QSpinBox(), maximum=100, value=value, suffix="%", singleStep=5, accessibleName=name)
            for name, value in (("At least this sure", 0), ("At most this sure", 100))
        )
        having(self.descending, checkable=True, focusPolicy=TAB_FOCUS)
        for box in (self.view, self.given, self.predicted):
            box.currentIndexChanged.connect(self.changed)
            box.setMinimumWidth(110)  # or this row would keep the window wider than a small screen
        self.search.textChanged.connect(self.changed)
        self.showing.entered.connect(self.changed)
        for number in (self.least, self.most):
            number.valueChanged.connect(self.changed)
            number.installEventFilter(self)
        self.sort.currentIndexChanged.connect(self._take_sort)
        self._list_classes(None, None)

    def in_a_row(self) -> QHBoxLayout:
        """All but the order."""
        slider = (text("Sure from", "muted"), self.least, text("to", "muted"), self.most)
        return row(
            (self.showing, 1), (self.search, 1), self.view, self.given, *slider, self.predicted, spacing=6
        )

    def wanted(self) -> Wanted:
        return Wanted(
            self.view.currentData(),
            self._seeds,
            self.on_answers(),
            self.search.text(),
            self.predicted.currentData(),
            self.sort.currentData(),
            self.descending.isChecked(),
            self.showing.words,
        )

    def on_answers(self) -> dict[str, Any]:
        """The filters that need only the log. The classes of the consensus are listed after one's own."""
        view, given = self.view.currentData(), self.given.currentData()
        count = len(self.classes.entries)
        return {
            "status": view if view in list(Status) else Status.OPEN if view == UNFAMILIAR else None,
            "class_index": None if given is None else given % count,
            "probability_range": (self.least.value() / 100, self.most.value() / 100),
            "own": given is None or given < count,
        }

    def start_afresh(self, view: str, seeds: Ints, own_view: dict[str, str]) -> None:
        self._seeds = seeds
        refill(self.view, (_VIEWS | self._source_views | own_view).items(), view)
        for box in (self.given, self.predicted, self.sort):
            box.setCurrentIndex(0)
        self.search.clear()
        self.showing.clear()
        self.least.setValue(0)
        self.most.setValue(100)
        self.descending.setChecked(False)
        self.changed.emit()

    def sort_by(self, clicked: ListColumn) -> None:
        if clicked.source is Cell.CHANCE or clicked.sort == self.sort.currentData():
            self.descending.click()
        elif clicked.sort:
            self._list_sorts(clicked.sort)
            self._take_sort()

    def take_pool(self, pool: Pool, columns: list[ListColumn]) -> None:
        self._columns = columns
        self.search.take_pool(pool)
        self.showing.setVisible(IMAGE in pool.worded)
        self._list_sorts("order")

    def take_classes(self, now: ClassList) -> bool:
        """The filters follow their classes, and this says whether the list can stay as it is."""
        before, self.classes = self.classes, now
        given, predicted, sort = (box.currentData() for box in (self.given, self.predicted, self.sort))
        if given is not None:
            whose, index = divmod(given, len(before.entries))
            given = None if (heir := _heir(index, before, now)) is None else whose * len(now.entries) + heir
        if sort.startswith(BY_CLASS):
            heir = _heir(before.index(sort.removeprefix(BY_CLASS)), before, now)
            sort = "order" if heir is None else BY_CLASS + now.titles[heir]
        is_same_sort = sort == self.sort.currentData()
        self._list_classes(given, None if predicted is None else _heir(predicted, before, now))
        self._list_sorts(sort)
        has_all = {record.number for record in before.active} <= {record.number for record in now.active}
        return has_all and is_same_sort and before.parent_leaves == now.parent_leaves

    def take_sources(self, sources: list[str]) -> bool:
        """Of suggestions. Whether that has changed the view."""
        before = self.view.currentData()
        views = {f"You and {name} disagree": AGAINST + name for name in sources}
        if views != self._source_views:
            self._source_views = views
            refill(self.view, (_VIEWS | views).items(), before)
        return self.view.currentData() != before

    def take_team(self, is_team: bool) -> bool:
        """Whether that has changed the filter on labels."""
        before = self.given.currentData()
        if is_team != self.is_team:
            self.is_team = is_team
            self._list_classes(before, self.predicted.currentData())
        return self.given.currentData() != before

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Ctrl+A is for the list, even in a filter's number."""
        is_offer = event.type() == QEvent.Type.ShortcutOverride
        return is_offer and isinstance(event, QKeyEvent) and event.matches(QKeySequence.StandardKey.SelectAll)

    def _take_sort(self) -> None:
        sort = self.sort.currentData()
        self.descending.setChecked(sort == "doubt" or sort.startswith(BY_CLASS))
        self.changed.emit()

    def _list_classes(self, given: int | None, predicted: int | None) -> None:
        names = [abridged(name, 20) for name in self.classes.titles]
        whose = ("Yours: ", "Consensus: ") if self.is_team else ("",)
        titles = (prefix + name for prefix in whose for name in names)
        refill(self.given, [("Any label", None), *((title, i) for i, title in enumerate(titles))], given)
        guesses = ((f"Model: {name}", i) for i, name in enumerate(names))
        refill(self.predicted, [("Any prediction", None), *guesses], predicted)

    def _list_sorts(self, current: str) -> None:
        chances = [(f"By chance of {abridged(name, 16)}", BY_CLASS + name) for name in self.classes.titles]
        sortable = [each for each in self._columns if each.sort]
        columns = [
            (f"By {abridged(each.title, 24)}", each.sort)
            for place, each in enumerate(sortable)
            if place < _OFFERED_COLUMNS or each.sort == current
        ]
        refill(self.sort, [*_SORTS.items(), *chances, *columns], current)


def _heir(index: int, before: ClassList, now: ClassList) -> int | None:
    return now.index_of.get(before.entries[index].number)


_HELP = """Every word must be in the item's name, its note or its contents.
"left wing" finds the phrase.
worn OR torn finds either."""
_FILTER_HELP = """
Filter a column with  =  !=  <  <=  >  >=  or  contains.
Right-click a cell to filter by its value."""
_LEAVING_KEYS = (*ENTER_KEYS, Qt.Key.Key_Down)


class _SearchLine(QLineEdit):
    finished = Signal()  # by Enter or Down

    def __init__(self, name: str) -> None:
        super().__init__()
        having(self, accessibleName=name, clearButtonEnabled=True, minimumWidth=160)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.key() in _LEAVING_KEYS:
            if event.type() == QEvent.Type.KeyPress:
                self.finished.emit()
            event.accept()  # Enter here must not save an answer that was begun
            return True
        return super().event(event)


class SearchBox(_SearchLine):
    """It also takes filters on a table's columns."""

    def take_pool(self, pool: Pool) -> None:
        """The example is one that works on this table."""
        columns = shown_columns(pool).beside_id
        numbers = (column for column in columns[:50] if column.role is Role.NUMBER and column.examples)
        example = next((f"{column.title} > {as_typed(column.examples[0])}" for column in numbers), "")
        self.setPlaceholderText(
            f"Search, or filter: {example}" if example else 'Search: words, "a phrase", this OR that'
        )
        self.setToolTip(tip(_HELP + _FILTER_HELP * bool(columns)))

    def add_filter(self, words: str) -> None:
        before = self.text().strip()
        before += '"' * (sum(map(before.count, '"“”„')) % 2)  # or an open phrase would swallow it
        self.setText(f"{before} {words}".strip())


class Description(_SearchLine):
    """Words for what images show. The model takes a few seconds to read new ones, so it waits for Enter."""

    entered = Signal()

    def __init__(self) -> None:
        super().__init__("Images that show")
        self.words = ""
        self.finished.connect(self._enter)
        self.setPlaceholderText("Images that show…")
        self.setToolTip(tip("Describe them in English, such as: a bee on a flower. Then press Enter."))
        self.textChanged.connect(lambda words: None if words.strip() else self._enter())

    def _enter(self) -> None:
        before, self.words = self.words, self.text().strip()
        if self.words != before:
            self.entered.emit()
