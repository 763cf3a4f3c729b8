"""Settling doubtful pairs of records, and looking through the joins."""

import re
from collections.abc import Callable, Sequence
from difflib import SequenceMatcher
from html import escape

from PySide6.QtWidgets import QListWidget, QTabBar, QTextBrowser, QWidget

from workbench.analysis.duplicates import record_counts
from workbench.core.errors import WorkbenchError
from workbench.gui.common.dialog import PlainDialog
from workbench.gui.common.layout import column, row
from workbench.gui.common.theme import colours
from workbench.gui.common.widgets import NO_FOCUS, having, selectable, shortcut, text, text_line, tool_button
from workbench.gui.common.wording import shortened
from workbench.items.duplicates.works import Joins, fields_of
from workbench.session import duplicates
from workbench.session.session import Session

_DOUBTFUL, _JOINED = range(2)
_LONGEST_CELL = 1500
_ASKED = (
    "Are these two records one work? A conference abstract, an erratum or a letter is a work of its own.",
    "The record on the right is joined to the one on the left, which stands for the work.",
)
_NOTHING = (
    "No doubtful pairs are left. To compare any two records, select them in Review and come back here.",
    "No records are joined.",
)
_COST = "Joining or separating records withdraws a statement, and starts the goal's random draws afresh."


class DuplicatesDialog(PlainDialog):
    """Each decision is saved at once. A pair that the person has `picked` comes before the doubtful ones."""

    def __init__(self, parent: QWidget, session: Session, picked: Sequence[int]) -> None:
        super().__init__(parent, "Duplicates", (1120, 660))
        self._session, self._fields = session, fields_of(session.pool)
        self._pairs: list[Sequence[int]] = []
        self._picked = sorted(picked)
        # Each decision, with the tab and the place in its list.
        self._before: list[tuple[Joins, int, int]] = []
        pool = session.pool
        self._titles = pool.column_cells(self._fields["title"]) if self._fields else pool.ids
        self.tabs = having(QTabBar(), expanding=False, drawBase=False, focusPolicy=NO_FOCUS)
        self.tabs.addTab("")
        self.tabs.addTab("")
        self.tabs.setCurrentIndex(_DOUBTFUL if picked or session.works.doubtful else _JOINED)
        self.search = text_line("Search the titles", placeholderText="Search the titles")
        self.list = having(QListWidget(), accessibleName="Pairs of records", uniformItemSizes=True)
        having(self.list, horizontalScrollBarPolicy=1, minimumWidth=290, maximumWidth=290)
        self.question, self.problem = text(wrap=True), text(role="problem", wrap=True)
        self.records = having(QTextBrowser(), accessibleName="The two records", openLinks=False)
        self.counts = selectable(text(role="muted", wrap=True))
        self.same = tool_button("One work (J)", lambda: self._decide(True), "primary", "Join the two records")
        self.different = tool_button(
            "Different works (S)", lambda: self._decide(False), hint="Keep them separate"
        )
        self.undo = tool_button("Undo (Z)", self._undo, hint="Take back your last decision")
        for key, each in ("J", self.same), ("S", self.different), ("Z", self.undo), ("Ctrl+Z", self.undo):
            shortcut(self, key, each.click)
        shortcut(self, "Ctrl+Tab", lambda: self.tabs.setCurrentIndex(1 - self.tabs.currentIndex()))
        for place, each in (0, self.undo), (2, self.different), (3, self.same):
            self.footer.insertWidget(place, each)
        left = column(self.tabs, self.search, (self.list, 1))
        self.arrange(
            (row(left, (column(self.question, (self.records, 1)), 1), spacing=14), 1),
            self.counts,
            self.problem,
        )
        self._is_costly = any(each.rounds or each.statement for each in session.questions)
        self.tabs.currentChanged.connect(lambda: self._fill())
        self.search.textChanged.connect(lambda: self._fill())
        self.list.currentRowChanged.connect(lambda: self._show())
        self._fill()
        self.list.setFocus()

    def _decide(self, is_same: bool) -> None:
        place, before = self.list.currentRow(), self._session.joins
        decide = duplicates.join if is_same else duplicates.separate
        if self._attempt(lambda: decide(self._session, self._pairs[place])):
            self._before.append((before, self.tabs.currentIndex(), place))
        self._fill(place)

    def _undo(self) -> None:
        before, tab, place = self._before.pop()
        self._attempt(lambda: duplicates.take_back(self._session, before))
        self.tabs.setCurrentIndex(tab)
        self._fill(place)

    def _attempt(self, change: Callable[[], None]) -> bool:
        self.problem.clear()
        try:
            change()
        except WorkbenchError as error:
            self.problem.setText(str(error))
        return not self.problem.text()

    def _fill(self, place: int = 0) -> None:
        works, wanted = self._session.works, self.search.text().strip().casefold()
        joined = [(first, each) for first, *others in works.records.values() for each in others]
        is_picked = self._picked and not self._before
        doubtful = [self._picked] * bool(is_picked) + [
            p for p in works.doubtful if not is_picked or p != self._picked
        ]
        self.tabs.setTabText(_DOUBTFUL, f"Doubtful ({len(doubtful):,})")
        self.tabs.setTabText(_JOINED, f"Joined ({len(joined):,})")
        pairs = joined if self.tabs.currentIndex() == _JOINED else doubtful
        self.list.clear()
        self._pairs = [
            pair for pair in pairs if any(wanted in self._titles[each].casefold() for each in pair)
        ]
        self.list.addItems([shortened(self._titles[pair[0]], 80) or "(no title)" for pair in self._pairs])
        self.list.setCurrentRow(min(place, len(self._pairs) - 1))
        self.counts.setText(record_counts(self._session).methods + f" {_COST}" * self._is_costly)
        self.problem.setVisible(bool(self.problem.text()))
        self._show()

    def _show(self) -> None:
        place, tab = self.list.currentRow(), self.tabs.currentIndex()
        has_pair = 0 <= place < min(len(self._pairs), self.list.count())
        self.same.setEnabled(has_pair and tab == _DOUBTFUL)
        self.different.setEnabled(has_pair)
        self.undo.setEnabled(bool(self._before))
        nothing = "No title here has those words." if self.search.text().strip() else _NOTHING[tab]
        self.question.setText(_ASKED[tab] if has_pair else nothing)
        self.records.setHtml(self._side_by_side(self._pairs[place]) if has_pair else "")

    def _side_by_side(self, rows: Sequence[int]) -> str:
        """No label is shown, since the goal may yet ask about either record blind."""
        pool, muted = self._session.pool, colours().muted
        cells, written = [pool.cells(each) for each in rows], self._session.column_titles
        lines = [
            (
                "",
                *(
                    f"<b>{escape(pool.name(each))}</b> · {escape(pool.locate(each)[0].path.name)}"
                    for each in rows
                ),
            )
        ]
        for name in self._fields.values() or pool.shown_columns:
            left, right = (shortened(each[name], _LONGEST_CELL) for each in cells)
            lines += [(escape(written[name]), *marked(left, right))] if left or right else []
        line = (
            f'<tr><td width="10%" style="color: {muted}">{{}}</td>' + '<td width="45%">{}</td>' * 2 + "</tr>"
        )
        return f'<table width="100%" cellpadding="6">{"".join(line.format(*each) for each in lines)}</table>'


def marked(left: str, right: str) -> list[str]:
    """Both as HTML, with the words marked in which they differ. Case and punctuation are no difference."""
    pieces = [re.split(r"(\w+)", each) for each in (left, right)]  # the words are at the odd places
    words = [[word.casefold() for word in each[1::2]] for each in pieces]
    blocks = SequenceMatcher(None, words[0], words[1], autojunk=False).get_matching_blocks()
    style = f"background-color: {colours().danger_soft}; color: {colours().danger}; font-weight: bold"
    made = []
    for side, each in enumerate(pieces):
        shared = {2 * (block[side] + step) + 1 for block in blocks for step in range(block.size)}
        made.append(
            "".join(
                f'<span style="{style}">{escape(piece)}</span>'
                if at % 2 and at not in shared and left and right
                else escape(piece)
                for at, piece in enumerate(each)
            )
        )
    return made
