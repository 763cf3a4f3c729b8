"""How a table was read, with every decision open to change."""

from dataclasses import replace
from typing import Any

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent
from PySide6.QtWidgets import QAbstractItemView, QFormLayout, QTabWidget, QWidget

from workbench.data.tables import Column, Role, Table, TableOptions
from workbench.data.tables.encodings import ENCODINGS
from workbench.data.tables.mapping import SPARE
from workbench.data.tables.options import WHOLE_LINES
from workbench.gui.common.layout import STRETCH, column, holding, row, scrolling
from workbench.gui.common.theme import colours
from workbench.gui.common.widgets import TextGrid, choices, delayed, pick_from_menu, refill, text, text_line

EMBEDDING = "embedding"
USES: dict[str, str] = {
    Role.NUMBER: "Number",
    Role.CATEGORY: "Category",
    Role.DATE: "Date",
    Role.TEXT: "Text",
    Role.IMAGE: "Image path",
    EMBEDDING: "Embedding",
    Role.ID: "Shown only",
    Role.IGNORED: "Left out",
}
# The duties whose cells would give an answer away, each with its reason.
_OUT_OF_SIGHT = {
    "Suggestions": "A model's guesses, which are hidden from you.",
    "Answer key": "Known classes, which are hidden from you and the model.",
    "Left out ▾": "It may give the answers away.",
}
_SEPARATORS = {"Comma": ",", "Semicolon": ";", "Tab": "\t", "Space": " ", "Bar": "|"}
_READING: dict[str, tuple[str, list[tuple[str, Any]]]] = {
    "separator": ("Separator", [*_SEPARATORS.items(), ("None: each line is a text", WHOLE_LINES)]),
    "header": ("Column names", [("None", 0), *((f"On line {line}", line) for line in range(1, 31))]),
    "suspect_rows": (
        "Rows that are not items",
        [("Keep all rows", "keep"), ("Leave out units, notes and totals", "drop")],
    ),
    "decimal": ("Decimal mark", [("Point: 1.5", "."), ("Comma: 1,5", ",")]),
    "day_first": ("Dates", [("Day first", True), ("Month first", False)]),
    "encoding": ("Encoding", [(title, name) for name, title in ENCODINGS.items()]),
}


class TablePreview(QWidget):
    changed = Signal()  # read the table again, with `options()`
    left_out = Signal(list)  # the columns' names
    laid_out = Signal()  # just before, if the columns may be other ones now

    def __init__(self, uses_only: bool = False) -> None:
        super().__init__()
        self.uses: dict[str, str] = {}  # the person's overrides
        self._table: Table | None = None
        self._duties: dict[str, str] = {}
        self.columns, self.rows, self.sheet = TextGrid("Columns"), TextGrid("First rows"), choices("Sheet")
        self.columns.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.columns.horizontalHeader().setStretchLastSection(True)
        self.reading = {
            name: choices(title, [("Automatic", None), *entries])
            for name, (title, entries) in _READING.items()
        }
        self.missing = text_line("Missing values", placeholderText="such as -200; 999")
        form = QFormLayout()
        for name, box in self.reading.items():
            form.addRow(_READING[name][0], box)
            box.activated.connect(
                self._layout_changed if name in ("separator", "header", "encoding") else self.changed
            )
        form.addRow("Marks for missing", self.missing)
        self.reading["suspect_rows"].setToolTip(
            "Rows that look like units, notes or totals. Automatic asks about those that could be records."
        )
        self.tabs = QTabWidget(documentMode=True)
        hint = text("Click a use to change it, for all the selected columns.", "small")
        self.tabs.addTab(holding(column(self.columns, hint, spacing=2)), "Columns")
        self.tabs.addTab(holding(column(self.rows)), "First rows")
        self.tabs.addTab(holding(column(scrolling(holding(row(form, STRETCH, margin=12))))), "How it is read")
        self.tabs.setCornerWidget(self.sheet)
        self.sheet.hide()
        self.setLayout(column(self.columns, hint) if uses_only else column(self.tabs))
        self._uses_only = uses_only
        self.sheet.activated.connect(self._layout_changed)
        typing = delayed(self, 700, self._marks_changed)
        self.missing.textEdited.connect(lambda: typing.start())
        self.columns.viewport().installEventFilter(self)
        self.columns.cellActivated.connect(lambda line, _: self._offer_uses(line))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """A plain click on a use offers the others. The grid would first drop the rest of the selection."""
        if not isinstance(event, QMouseEvent) or event.type() != QEvent.Type.MouseButtonPress:
            return False
        index = self.columns.indexAt(event.position().toPoint())
        if index.column() != 1 or event.modifiers() != Qt.KeyboardModifier.NoModifier:
            return False
        if not self.columns.selectionModel().isSelected(index):
            self.columns.selectRow(index.row())
        self._offer_uses(index.row())
        return True

    def options(self) -> TableOptions:
        roles = {name: Role.ID if use == EMBEDDING else Role(use) for name, use in self.uses.items()}
        marks = tuple(mark.strip() for mark in self.missing.text().split(";") if mark.strip())
        options = TableOptions(sheet=self.sheet.currentData(), missing=marks, roles=roles)
        return replace(options, **{name: box.currentData() for name, box in self.reading.items()})

    def show_table(self, table: Table) -> None:
        self._table = table
        refill(self.sheet, [(f"Sheet: {name}", name) for name in table.sheets], table.decided.sheet)
        self.sheet.setVisible(len(table.sheets) > 1 and not self._uses_only)
        for name, box in self.reading.items():
            decided = getattr(table.decided, name)
            titles = {value: title for title, value in _READING[name][1]}
            known = box.currentData() is None and decided is not None
            box.setItemText(0, f"Automatic: {titles.get(decided, decided)}" if known else "Automatic")
        self._first_rows = [table.row(index) for index in range(min(table.row_count, 30))]
        self.show_duties(self._duties)

    def show_duties(self, duties: dict[str, str]) -> None:
        """Columns that serve as the id, the answer key or labels say so in place of their use."""
        self._duties = duties
        if self._table is None:
            return
        hidden = [duties.get(each.name) in _OUT_OF_SIGHT for each in self._table.columns]
        self.rows.fill(
            [self._table.written_name(each.name) for each in self._table.columns],
            [
                ["(hidden)" if is_hidden else cell for cell, is_hidden in zip(cells, hidden, strict=True)]
                for cells in self._first_rows
            ],
        )
        lines = [
            [
                self._table.written_name(each.name),
                self._use(each),
                f"{each.missing:,}" if each.missing else "",
                self._values(place, each, hidden[place]),
                f"“{each.description[:300]}” " * bool(each.description)
                + _OUT_OF_SIGHT.get(duties.get(each.name, ""), each.reason),
            ]
            for place, each in enumerate(self._table.columns)
        ]
        self.columns.fill(["Column", "Use", "Missing", "Values", "Why"], lines)
        self.columns.setColumnWidth(3, 150)
        for line, each in enumerate(self._table.columns):
            if item := self.columns.item(line, 1):
                item.setForeground(QColor(colours().second if each.name in duties else colours().accent))

    def set_use(self, names: list[str], use: str) -> None:
        self.uses |= dict.fromkeys(names, use)
        if use == Role.IGNORED:
            self.left_out.emit(names)
        self.changed.emit()

    def _use(self, each: Column) -> str:
        if each.reason == SPARE and each.name not in {*self.uses, *self._duties}:
            return "Exports only ▾"
        # A column with nothing to learn from is still shown, unless the person says otherwise.
        use = self.uses.get(each.name, Role.ID if each.role is Role.IGNORED else each.role)
        return self._duties.get(each.name) or f"{USES[use]} ▾"

    def _values(self, place: int, each: Column, is_hidden: bool) -> str:
        if each.role is Role.NUMBER and each.min is not None and each.max is not None:
            form = ",.8g" if max(-each.min, each.max) >= 10_000 else ".8g"  # years have no comma
            return f"{each.min:{form}} to {each.max:{form}}"
        first = [] if is_hidden else self._first_rows[:3]
        return ", ".join(each.levels[:6] or filter(None, (cells[place][:60] for cells in first)))

    def _offer_uses(self, line: int) -> None:
        assert self._table is not None
        lines = {line, *(index.row() for index in self.columns.selectionModel().selectedRows())}
        names = [self._table.columns[each].name for each in sorted(lines)]
        corner = self.columns.visualRect(self.columns.model().index(line, 1)).bottomLeft()
        uses = ((title, use) for use, title in USES.items() if not (self._uses_only and use == EMBEDDING))
        if use := pick_from_menu(self, self.columns.viewport().mapToGlobal(corner), uses):
            self.set_use(names, use)

    def _layout_changed(self) -> None:
        self.uses = {}
        self.laid_out.emit()
        self.changed.emit()

    def _marks_changed(self) -> None:
        if self.isVisible() and self.isEnabled():
            self.changed.emit()
