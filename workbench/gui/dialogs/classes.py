"""Adding, editing, nesting, merging and removing classes. Nothing is changed until Apply."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import cast

import numpy as np
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import (
    QColorDialog,
    QComboBox,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QRadioButton,
    QWidget,
)

from workbench.core.errors import WorkbenchError
from workbench.core.wording import counted
from workbench.gui.common.dialog import Dialog, run_dialog
from workbench.gui.common.layout import STRETCH, column, holding, row
from workbench.gui.common.messages import choose
from workbench.gui.common.widgets import (
    button,
    choices,
    having,
    hide_if,
    narrowable,
    refill,
    swatch,
    text,
    text_box,
    text_line,
)
from workbench.gui.item.answer_words import titled
from workbench.gui.item.class_picker import INDENT, matching
from workbench.log.classes import ClassList, name_key
from workbench.project.state import ProjectState
from workbench.storage.records import ClassRecord

_MAY_WITHDRAW = (
    "Your goal was reached with other classes. If you apply this, its statement may be withdrawn until you "
    "have given more answers."
)
_UNDER_NONE = "No parent. Choose one, or type a new one"
_FEW, _MOST_LISTED = 12, 300  # classes; the others are found by typing
_UNTICKED = Qt.CheckState.Unchecked


class ClassesDialog(Dialog):
    def __init__(self, parent: QWidget, state: ProjectState, has_statement: bool) -> None:
        super().__init__(parent, titled("Classes", state), "Apply")
        self.classes, self.instructions = state.classes, state.instructions
        self._stated_of = state.classes if has_statement else None
        self.caution = text(_MAY_WITHDRAW, "problem", wrap=True, visible=False)
        self._answers = _by_number(self.classes, map(self.classes.given, state.log.answers()))
        soft_labels = (item_state.soft_label for item_state in state.log.labeled.values())
        self._items = _by_number(self.classes, (each.class_index for each in soft_labels if each))
        labels = state.tally().labels
        self._evidence = _by_number(self.classes, labels.classes[labels.are_evidence].tolist())
        self.list = having(QListWidget(), accessibleName="Classes")
        self._listed: list[int] = []  # the index of each row's class
        self.finder = text_line("Find a class", placeholderText="Find a class", clearButtonEnabled=True)
        hide_if(len(self.classes.entries) <= _FEW, self.finder)
        self.name = text_line("Name")
        self.under = narrowable(choices("The class that it is under", editable=True))
        self.under.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        self._under_line = having(cast(QLineEdit, self.under.lineEdit()), placeholderText=_UNDER_NONE)
        placing = holding(row(text("Under"), (self.under, 1)))
        hide_if(self.classes.takes_several, placing)
        self.instruct = button("General instructions…", self._instruct)
        self.footer.insertWidget(0, self.instruct)
        hint = "What belongs in this class, and what does not. Shown while you label."
        self.guideline = text_box("Guideline", placeholderText=hint)
        self._colour = button("Colour…", self._recolour)
        self.heir = narrowable(choices("The class to merge into", minimumContentsLength=12))
        self.merge, self.remove = button("Merge", self._merge), button("Remove…", self._remove)
        self.add = button("Add a class…", self._add)
        details = column(
            text("Name", "heading"),
            row((self.name, 1), self._colour),
            placing,
            text("Guideline", "heading"),
            (self.guideline, 1),
            row(text("Merge into"), self.heir, self.merge, STRETCH, self.remove),
        )
        self.arrange(
            (row((column(self.finder, self.list, self.add), 2), (details, 3), spacing=16), 1),
            self.caution,
        )
        self.resize(740, 420)
        self.list.currentRowChanged.connect(lambda line: self._show_class(self._listed[line]))
        self.name.editingFinished.connect(self._rename)
        self.under.activated.connect(self._place)
        self._under_line.editingFinished.connect(self._place)
        self.finder.textChanged.connect(lambda: self._list_classes(None))
        self.guideline.textChanged.connect(self._set_guideline)
        self._list_classes(None)

    @property
    def _current(self) -> ClassRecord:
        return self.classes.records[self._number]

    def accept(self) -> None:
        if self._rename() and self._place():
            super().accept()

    def _edit(self, change: Callable[[], ClassList], then_select: int | None = None) -> bool:
        try:
            self.classes = change()
        except WorkbenchError as error:
            self.problem.setText(str(error))
            return False
        self.problem.clear()
        stated, now = self._stated_of, self.classes
        is_same = not stated or (stated.index_of, stated.parent_of) == (now.index_of, now.parent_of)
        self.caution.setVisible(not is_same)
        self._list_classes(now.index_of.get(then_select or self._number))
        return True

    def _list_classes(self, selected: int | None) -> None:
        classes, counts, typed = self.classes, self._counts(self._items), self.finder.text()
        found = matching(classes, list(map(name_key, classes.titles)), typed) or classes.outline
        self._listed = listed = found[:_MOST_LISTED]
        if selected is not None and selected not in listed:
            listed.append(selected)
        with QSignalBlocker(self.list):
            self.list.clear()
            for index in listed:
                indent = INDENT * len(classes.above(index))
                count = sum(counts[n] for n in classes.members(index))
                title = f"{classes.path(index) if typed else indent + classes.title(index)}  ({count:,})"
                self.list.addItem(QListWidgetItem(swatch(classes.entries[index].colour), title))
            if len(found) > len(listed):
                more = QListWidgetItem(
                    f"Type above to find the other {len(found) - len(listed):,}.", self.list
                )
                more.setFlags(Qt.ItemFlag.NoItemFlags)
            self.list.setCurrentRow(line := 0 if selected is None else listed.index(selected))
        self._show_class(listed[line])

    def _counts(self, by_number: Counter[int]) -> list[int]:
        counts = [0] * len(self.classes.entries)
        for number, index in self.classes.index_of.items():
            counts[index] += by_number[number]
        return counts

    def _show_class(self, index: int) -> None:
        classes, record = self.classes, self.classes.entries[index]
        self._number = record.number
        self.name.setText(record.name)
        self.guideline.setPlainText(record.guideline)
        self._colour.setIcon(swatch(record.colour))
        others = [classes.title(each) for each in classes.outline if not classes.is_within(each, index)]
        refill(self.heir, [(name, name) for name in others])
        with QSignalBlocker(self.under):
            self.under.clear()
            self.under.addItems(["", *others])
            self.under.setCurrentText(classes.parent_name(index) or "")

    def _place(self) -> bool:
        name, parent = self._current.name, self.under.currentText().strip()
        is_same = parent == (self.classes.parent_name(self.classes.index(name)) or "")
        return is_same or self._edit(lambda: self.classes.placing(name, parent))

    def _instruct(self) -> None:
        dialog = Dialog(self, "General instructions", "OK")
        words = text_box("Instructions", self.instructions)
        dialog.arrange(text("They stand at the top of the guide, for all questions.", wrap=True), (words, 1))
        dialog.resize(560, 360)
        if run_dialog(dialog):
            self.instructions = words.toPlainText().strip()

    def _rename(self) -> bool:
        old, new = self._current.name, self.name.text().strip()
        return new == old or self._edit(lambda: self.classes.editing(old, new, None, None))

    def _set_guideline(self) -> None:
        self.classes = self.classes.editing(self._current.name, None, None, self.guideline.toPlainText())

    def _recolour(self) -> None:
        colour = QColorDialog.getColor(QColor(self._current.colour), self)
        if colour.isValid():
            self._edit(lambda: self.classes.editing(self._current.name, None, colour.name(), None))

    def _add(self) -> None:
        counts = dict(zip(self.classes.titles, self._counts(self._evidence), strict=True))
        dialog = NewClassDialog(self, self.classes, counts if self._answers else {})
        if run_dialog(dialog):
            self.finder.clear()
            self._edit(lambda: dialog.classes, dialog.classes.record(dialog.name.text()).number)

    def _merge(self) -> None:
        name, heir = self._current.name, self.heir.currentData()
        words = f"All labels of {name} will count as {heir}. Once applied, the two cannot be split again."
        if choose(self, "Merge classes", words, ["Merge"], wary=True) == 0:
            self._edit(lambda: self.classes.merging(name, heir))

    def _remove(self) -> None:
        name = self._current.name
        count = self._counts(self._answers)[self.classes.index(name)]
        words = (
            f"{name} has {counted(count, 'label')}. "
            "They are set aside, and their items are asked about again. "
            "Adding a class of this name brings them back."
        )
        if not count or choose(self, "Remove the class", words, ["Remove"], wary=True) == 0:
            self._edit(lambda: self.classes.removing(name))


class NewClassDialog(Dialog):
    """An answer says nothing about a class that was not on offer, so it asks which answers that touches."""

    def __init__(self, parent: QWidget, classes: ClassList, evidence: dict[str, int]) -> None:
        """`evidence` counts the answers in each class that a goal relies on. It is empty before any label."""
        super().__init__(parent, "Add a class", "Add")
        self.classes, self._evidence = classes, evidence
        self.name = text_line("The name of the new class", minimumWidth=500)
        self.any = having(QRadioButton("In any class, or I am not sure"), checked=True)
        self.none = QRadioButton("Nowhere: none of the items answered so far belongs in it")
        self.some = QRadioButton("Only in the classes that I tick:")
        self.parents = having(QListWidget(), accessibleName="The classes that its items were put in")
        for record in classes.entries:
            QListWidgetItem(swatch(record.colour), record.name, self.parents).setCheckState(_UNTICKED)
        self.parents.ensurePolished()
        self.parents.setFixedHeight(min(len(classes), 6) * self.parents.sizeHintForRow(0) + 12)
        self.outcome = text(role="muted", wrap=True)
        self.outcome.setMinimumHeight(2 * self.fontMetrics().lineSpacing())
        asking = text("Where have you put such items so far?", "heading")
        origin = holding(
            column(asking, self.any, self.none, self.some, self.parents, self.outcome, spacing=6)
        )
        hide_if(not evidence, origin)
        self.arrange(text("The name of the new class", "heading"), self.name, origin)
        self.parents.itemChanged.connect(self.some.click)
        for choice in (self.any, self.none, self.some):
            choice.toggled.connect(self._describe)
        self.parents.itemChanged.connect(self._describe)
        self._describe()

    def carry_out(self) -> None:
        if self.some.isChecked() and not self._split_from():
            raise WorkbenchError("Tick at least one class.")
        self.classes = self.classes.adding(self.name.text(), self._split_from())

    def _split_from(self) -> list[str] | None:
        if not self.some.isChecked():
            return None if self.any.isChecked() else []
        names = enumerate(self.classes.titles)
        return [name for place, name in names if self.parents.item(place).checkState() != _UNTICKED]

    def _describe(self) -> None:
        names = self._split_from()
        classes = self.classes
        ticked = {
            classes.title(each) for name in names or () for each in classes.members(classes.index(name))
        }
        count = sum(count for name, count in self._evidence.items() if names is None or name in ticked)
        self.outcome.setText(
            f"{counted(count, 'answer')} will be checked again before a goal relies on "
            f"{'it' if count == 1 else 'them'}. No label is lost."
            if count
            else "No answer has to be checked again."
        )


def _by_number(classes: ClassList, answers: Iterable[int | None]) -> Counter[int]:
    """How many of the answers name each class or tag."""
    given = np.array([each for each in answers if each is not None], np.int64)
    sizes = classes.outcomes.sizes(given, len(classes.entries)).tolist()
    return +Counter({record.number: size for record, size in zip(classes.entries, sizes, strict=True)})
