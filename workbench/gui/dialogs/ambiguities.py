"""Asking how data is to be read, where it can be read in more than one way."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, TypeVar

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QFrame, QWidget

from workbench.core.errors import Cancelled, WorkbenchError
from workbench.data.tables import TableOptions
from workbench.data.tables.ambiguities import Ambiguity, Reading, UnclearData, answered, choices_in
from workbench.gui.common.dialog import Dialog, run_dialog
from workbench.gui.common.layout import column, empty, holding, row
from workbench.gui.common.widgets import choices, having, text

T = TypeVar("T")
_MOST_SHOWN = 3  # of those that need no answer


class Ambiguities(QFrame):
    """A line for each ambiguity, with its readings and the cells that they give. An answered one stays."""

    picked = Signal(object)  # the reading

    def __init__(self) -> None:
        super().__init__()
        having(self, "notice", accessibleName="How the data is read")
        self.boxes: list[QComboBox] = []
        self.shown: list[Ambiguity] = []
        self._picks: dict[tuple[str, tuple[str, ...]], tuple[Ambiguity, int]] = {}
        self._lines = column(spacing=6, margin=(10, 5, 5, 5))
        self.setLayout(self._lines)
        self.hide()

    @property
    def readings(self) -> list[Reading]:
        return [ambiguity.readings[place] for ambiguity, place in self._picks.values()]

    def require_answers(self) -> None:
        for box in self.boxes:
            if box.currentIndex() < 0:
                box.setFocus()
                raise WorkbenchError("The data can be read in more than one way. Choose the right one above.")

    def forget(self, options: Iterable[str] | None = None) -> None:
        """The answers about these options, or all."""
        names = {key[0] for key in self._picks} if options is None else set(options)
        self._picks = {key: pick for key, pick in self._picks.items() if key[0] not in names}

    def show_ambiguities(self, ambiguities: Iterable[Ambiguity]) -> None:
        fresh = [
            ambiguity
            for ambiguity in ambiguities
            if ambiguity.readings and _key(ambiguity) not in self._picks
        ]
        asked = [ambiguity for ambiguity, _ in self._picks.values()] + [
            each for each in fresh if not each.is_safe
        ]
        shown = asked + [ambiguity for ambiguity in fresh if ambiguity.is_safe][:_MOST_SHOWN]
        if shown != self.shown:
            self._lay_out(shown)
        for ambiguity, box in zip(shown, self.boxes, strict=True):
            box.setCurrentIndex(
                self._picks.get(_key(ambiguity), (ambiguity, 0 if ambiguity.is_safe else -1))[1]
            )

    def _lay_out(self, shown: list[Ambiguity]) -> None:
        empty(self._lines)
        self.shown, self.boxes = shown, []
        for ambiguity in shown:
            box = choices(
                ambiguity.text, [(str(each), place) for place, each in enumerate(ambiguity.readings)]
            )
            box.setPlaceholderText("Choose…")
            box.setFixedWidth(340)
            box.setMaxVisibleItems(20)
            box.view().setMinimumWidth(min(box.view().sizeHintForColumn(0) + 30, 700))
            box.activated.connect(partial(self._pick, ambiguity))
            self.boxes.append(box)
            self._lines.addWidget(holding(row((text(ambiguity.text, wrap=True), 1), box)))
        self.setVisible(bool(shown))

    def _pick(self, ambiguity: Ambiguity, place: int) -> None:
        if ambiguity.option in ("encoding", "header"):  # the columns may have other names now
            self.forget()
        self._picks[_key(ambiguity)] = ambiguity, place
        self.picked.emit(ambiguity.readings[place])


def _key(ambiguity: Ambiguity) -> tuple[str, tuple[str, ...]]:
    return ambiguity.option, ambiguity.columns


class AmbiguitiesDialog(Dialog):
    def __init__(self, parent: QWidget, unclear: UnclearData) -> None:
        super().__init__(parent, "Choose how to read the data", "Continue")
        self.ambiguities = Ambiguities()
        self.arrange(
            text(f"{unclear.path.name} can be read in more than one way.", wrap=True), self.ambiguities
        )
        self.ambiguities.show_ambiguities(unclear.ambiguities)
        self.setMinimumWidth(900)

    def carry_out(self) -> None:
        self.ambiguities.require_answers()


def ask_readings(parent: QWidget, unclear: UnclearData, options: TableOptions) -> TableOptions:
    """The `options` with what the person chooses."""
    if not run_dialog(dialog := AmbiguitiesDialog(parent, unclear)):
        raise Cancelled from None
    return answered(options, dialog.ambiguities.readings)


def asking(parent: QWidget, read: Callable[[UnclearData | None, dict[str, Any]], T]) -> T:
    """Call `read` until nothing is unclear, with the last ambiguities and all that the person has chosen."""
    options, unclear = TableOptions(), None
    while True:
        try:
            return read(unclear, choices_in(options))
        except UnclearData as error:
            if unclear and unclear.path != error.path:
                options = TableOptions()
            options, unclear = ask_readings(parent, error, options), error
