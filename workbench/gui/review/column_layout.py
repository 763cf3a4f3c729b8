"""How the list's columns are laid out."""

import numpy as np
from PySide6.QtGui import QFontMetrics

from workbench.analysis.review import BY_CLASS
from workbench.analysis.search import ParsedSearch
from workbench.gui.common.painting import widest
from workbench.gui.common.wording import abridged
from workbench.gui.review.columns import OWN_COLUMNS, SWATCH, Cell, ListColumn, data_columns, item_cells
from workbench.gui.session.controller import Controller

_MEASURED_ROWS = 20
_WIDEST, _PADDING = 420, 18


class ColumnLayout:
    """The order, the headings and the widths of the list's columns."""

    def __init__(self, controller: Controller) -> None:
        self._controller = controller
        self.columns: list[ListColumn] = list(OWN_COLUMNS)
        self.data_columns: list[ListColumn] = []
        self.hidden = {Cell.TEAM, Cell.CHANCE, Cell.DOUBT, Cell.NOTE, Cell.SUGGESTED, Cell.OTHERS}
        self.sort, self.descending = "order", False
        self.query: ParsedSearch | None = None
        self.dragged: dict[ListColumn, int] = {}

    def take_pool(self) -> None:
        self.data_columns, self.query, self.dragged = data_columns(self._controller.state.pool), None, {}

    def put_in_order(self) -> None:
        filtered = [each.column for each in self.query.filters] if self.query else []
        self.columns = [*OWN_COLUMNS, *sorted(self.data_columns, key=lambda each: each.shown not in filtered)]

    def width(self, column: ListColumn, metrics: QFontMetrics) -> int:
        return self.dragged.get(column) or self._fitting_width(column, metrics)

    def heading(self, column: ListColumn) -> str:
        title = " ".join(column.title.split())
        if column.source is Cell.CHANCE:
            title = f"Chance of {abridged(self.sort.removeprefix(BY_CLASS), 24)}"
        return title + (" ↓" if self.descending else " ↑") * self.is_sorted_by(column)

    def explained(self, column: ListColumn) -> str:
        description = self._controller.state.descriptions.get(column.shown.name, "") if column.shown else ""
        return f"{self.heading(column)}\n{description}".strip()

    def contents(self, row: int, column: ListColumn) -> str:
        return column.shown.cell(row) if column.shown else self._controller.state.pool.own_text(row) or ""

    def is_sorted_by(self, column: ListColumn) -> bool:
        return self.sort.startswith(BY_CLASS) if column.source is Cell.CHANCE else column.sort == self.sort

    def _fitting_width(self, column: ListColumn, metrics: QFontMetrics) -> int:
        """From rows spread over the pool, so that it does not change with the list."""
        state = self._controller.state
        rows = np.linspace(0, len(state.pool) - 1, _MEASURED_ROWS).astype(int).tolist()
        is_one_guess = column.source is Cell.SUGGESTED and len(state.suggestions) == 1
        if is_one_guess or column.source in (Cell.LABEL, Cell.PREDICTED):
            width = min(
                widest(metrics, state.classes.titles) * (2 + state.classes.takes_several) // 2 + SWATCH, 220
            )
        elif column.source is Cell.ITEM:
            width = min(widest(metrics, [item_cells(state, None, row, True)[Cell.ITEM] for row in rows]), 220)
        elif isinstance(column.source, Cell):
            width = widest(metrics, ["100%"]) if column.is_number else 170
        else:
            width = widest(metrics, [self.contents(row, column) for row in rows])
        title = self.heading(column) + " ↓" * (not self.is_sorted_by(column))
        return min(max(width + _PADDING, min(metrics.horizontalAdvance(title), 200) + 14), _WIDEST)
