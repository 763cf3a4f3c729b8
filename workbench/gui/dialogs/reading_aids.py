"""Editing the keywords and the columns' descriptions."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractItemView, QTableWidget, QTableWidgetItem, QWidget

from workbench.gui.common.dialog import Dialog
from workbench.gui.common.layout import LayoutPart, column, row
from workbench.gui.common.widgets import having, text, text_box
from workbench.gui.common.wording import tip
from workbench.project.state import ProjectState
from workbench.session import judging

_ABOUT_KEYWORDS = (
    "They are highlighted in texts, and do not affect the model. Put commas between them. "
    "A * stands for any ending, as in depress*."
)
_LISTS = {
    "keywords": "Words to look for, in green",
    "keywords_against": "Words that speak against an item, in red",
}


class ReadingAidsDialog(Dialog):
    def __init__(self, parent: QWidget, state: ProjectState) -> None:
        super().__init__(parent, "Keywords and column descriptions", "Save")
        pool, titles, self._before = state.pool, state.column_titles, state.described_columns
        self._titles = [titles[n] for n in titles if n in pool.shown_columns or n in state.descriptions]
        self._typed = ", ".join(state.keywords), ", ".join(state.keywords_against)
        self.keywords: dict[str, list[str]] = {}  # the lists that were changed
        self.descriptions: dict[str, str] = {}  # those that were changed
        self.words, self.against = map(text_box, _LISTS.values(), self._typed)
        self.columns = having(
            QTableWidget(len(self._titles), 2), accessibleName="Descriptions", wordWrap=False
        )
        self._fill_columns()
        parts: list[LayoutPart] = []
        if pool.datasets[0].has_text or any(self._typed):
            boxes = (column(text(box.accessibleName()), box) for box in (self.words, self.against))
            about = text(_ABOUT_KEYWORDS, "muted", wrap=True)
            parts += [text("Keywords", "heading"), about, (row(*boxes, spacing=12), 2)]
        if self._titles:
            about = text("They are shown with each item, and listed on the dataset card.", "muted", wrap=True)
            parts += [text("Column descriptions", "heading"), about, (self.columns, 3)]
        self.arrange(*parts)
        self.resize(640, 520 if self._titles else 280)

    def carry_out(self) -> None:
        typed = zip(_LISTS, (self.words.toPlainText(), self.against.toPlainText()), self._typed, strict=True)
        self.keywords = {name: judging.tidy_keywords(now) for name, now, before in typed if now != before}
        self.columns.setCurrentCell(-1, -1)  # which takes over what is still being typed
        cells = {title: self.columns.item(line, 1) for line, title in enumerate(self._titles)}
        given = {title: judging.tidy_description(cell.text()) for title, cell in cells.items() if cell}
        self.descriptions = {t: words for t, words in given.items() if words != self._before.get(t, "")}

    def _fill_columns(self) -> None:
        table = self.columns
        table.setHorizontalHeaderLabels(["Column", "What it means, with its unit"])
        table.setEditTriggers(QAbstractItemView.EditTrigger.AllEditTriggers)
        table.setSelectionMode(QAbstractItemView.SelectionMode.NoSelection)
        table.verticalHeader().hide()
        table.horizontalHeader().setStretchLastSection(True)
        table.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        table.setColumnWidth(0, 190)
        for line, title in enumerate(self._titles):
            name = QTableWidgetItem(title)
            name.setFlags(Qt.ItemFlag.ItemIsEnabled)
            name.setToolTip(tip(title))
            table.setItem(line, 0, name)
            table.setItem(line, 1, QTableWidgetItem(self._before.get(title, "")))
