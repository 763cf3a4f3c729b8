"""Asking whether changed rows are still the items that were answered."""

from PySide6.QtGui import QColor
from PySide6.QtWidgets import QDialog, QHeaderView, QTableWidget, QTableWidgetItem, QWidget

from workbench.core.results import HeldLabel
from workbench.gui.common.layout import STRETCH, column, row
from workbench.gui.common.messages import choose
from workbench.gui.common.theme import colours
from workbench.gui.common.widgets import button, having, text
from workbench.gui.common.wording import shortened
from workbench.gui.item.item_view import ItemView
from workbench.items.pool import KEPT_CELL_LENGTH, Pool


class HeldLabelsDialog(QDialog):
    """`decisions` says, for each item that was looked at, whether its candidate is the same item."""

    def __init__(self, parent: QWidget, held: list[HeldLabel], pool: Pool) -> None:
        super().__init__(parent)
        self.setWindowTitle("Is it the same item?")
        self._held, self._pool = held, pool
        self.decisions: dict[str, bool] = {}
        self.heading, self.words = text(role="heading"), text(wrap=True)
        self.picture, self.cells = ItemView(compact=True), QTableWidget(0, 2)
        having(self.cells, accessibleName="The cells then and now", editTriggers=0, focusPolicy=0)
        self.cells.setHorizontalHeaderLabels(["When it was answered", "Now"])
        self.cells.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.cells.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.same = button(
            "The same item", lambda: self._decide(True), hint="The earlier answer becomes its label"
        )
        self.different = button(
            "Another item",
            lambda: self._decide(False),
            hint="It gets no label, and the earlier answer is kept aside",
        )
        self.back = button("Back", self._go_back)
        self.all_same = button("All are the same…", self._accept_all)
        footer = row(
            self.back, self.all_same, STRETCH, button("Decide later", self.reject), self.different, self.same
        )
        parts = (self.heading, self.words, (self.picture, 1), (self.cells, 1), footer)
        self.setLayout(column(*parts, spacing=10, margin=16))
        self.resize(760, 560)
        self._show()

    def _decide(self, is_same: bool) -> None:
        self.decisions[self._held[len(self.decisions)].item] = is_same
        self._show()

    def _go_back(self) -> None:
        self.decisions.popitem()
        self._show()

    def _accept_all(self) -> None:
        rest = self._held[len(self.decisions) :]
        words = (
            f"Put the remaining {len(rest):,} answers on the changed items without looking at each? "
            "Do so only if you know that the data was corrected, and that no other items took their places."
        )
        if choose(self, "Keep all the answers", words, ["Keep them all"], wary=True) == 0:
            self.decisions |= {held.item: True for held in rest}
            self._show()

    def _show(self) -> None:
        place = len(self.decisions)
        if place == len(self._held):
            self.accept()
            return
        held, pool = self._held[place], self._pool
        self.heading.setText(f"Is it the same item? ({place + 1:,} of {len(self._held):,})")
        self.back.setEnabled(place > 0)
        self.all_same.setVisible(len(self._held) - place > 1)
        answer = f"labeled {held.class_name}" if held.class_name else "answered"
        found = pool.find(held.candidate) or 0
        name = pool.name(found)
        has_image = pool.image_path(found) is not None
        words = f"{name} is like an item that was {answer}, but the marked cells differ."
        if not held.changed_columns:
            words = f"{name} has the cells of an item that was {answer}, but may be another one like it."
            if has_image:
                words = f"{name} was {answer}, and the image file has changed since. This is the new one."
        self.words.setText(words)
        self.picture.setVisible(has_image)
        if has_image:
            self.picture.show_item(pool, found)
            self.picture.fields.hide()
        self._show_cells(held)

    def _show_cells(self, held: HeldLabel) -> None:
        names = sorted(held.old_cells, key=lambda name: name not in held.changed_columns)
        self.cells.setVisible(bool(names))
        self.cells.setRowCount(len(names))
        self.cells.setVerticalHeaderLabels([shortened(name, 28) for name in names])
        for line, name in enumerate(names):
            old = held.old_cells[name] + "…" * (len(held.old_cells[name]) == KEPT_CELL_LENGTH)
            for side, cell in enumerate((old, shortened(held.new_cells.get(name, ""), 600))):
                item = QTableWidgetItem(cell)
                if name in held.changed_columns:
                    item.setBackground(QColor(colours().danger_soft))
                    item.setForeground(QColor(colours().danger))
                self.cells.setItem(line, side, item)
