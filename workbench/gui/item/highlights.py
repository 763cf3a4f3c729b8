"""Marking words in an item's text, which stays plain text."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from PySide6.QtCore import QObject
from PySide6.QtGui import QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QPlainTextEdit, QTextEdit

from workbench.analysis.columns import hit_spans
from workbench.analysis.judging.examples import keyword_spans
from workbench.gui.common.messages import explain
from workbench.gui.common.theme import colours, theme, translucent
from workbench.gui.common.workers import Worker

_QUICK = 40_000  # letters times terms; more are searched in the background
_MOST_MARKS = 500  # of each kind
_FOR, _AGAINST = "#00b37e", "#f0483e"


@dataclass(frozen=True)
class _Terms:
    keywords: Sequence[str] = ()
    against: Sequence[str] = ()
    sought: Sequence[str] = ()  # by the goal, which finds them as a search does
    hits: Sequence[str] = ()
    pro: Sequence[str] = ()  # the words that speak for a guess
    contra: Sequence[str] = ()
    colour: str = ""  # of the class that was guessed

    def __len__(self) -> int:
        return sum(map(len, (self.keywords, self.against, self.sought, self.hits, self.pro, self.contra)))


class _Mark(NamedTuple):
    kind: str
    start: int  # in UTF-16 units, as Qt counts
    end: int


class Highlights(QObject):
    def __init__(self, prose: QPlainTextEdit) -> None:
        super().__init__(prose)
        self._prose, self._terms, self._worker = prose, _Terms(), Worker(self, "highlights")
        prose.textChanged.connect(self._find)
        theme().changed.connect(self._find)

    def mark(self, **terms: Any) -> None:
        """Replace any of the fields of `_Terms`."""
        if (wanted := replace(self._terms, **terms)) != self._terms:
            self._terms = wanted
            self._find()

    def _find(self) -> None:
        self._worker.cancel()
        self._prose.setExtraSelections([])
        if not (terms := self._terms):
            return
        text = self._prose.toPlainText()
        if len(text) * (len(terms) + 8) <= _QUICK:
            self._show(_marks(text, terms))
        else:
            self._worker.submit(lambda _: _marks(text, terms), self._show, explain)

    def _show(self, marks: list[_Mark]) -> None:
        selections, styles = [], _styles(self._terms.colour)
        for kind, start, end in marks:
            cursor, selection = QTextCursor(self._prose.document()), QTextEdit.ExtraSelection()
            cursor.setPosition(start)
            cursor.setPosition(end, QTextCursor.MoveMode.KeepAnchor)
            selection.cursor, selection.format = cursor, styles[kind]
            selections.append(selection)
        self._prose.setExtraSelections(selections)


def _styles(guessed: str) -> dict[str, QTextCharFormat]:
    palette, styles = colours(), defaultdict[str, QTextCharFormat](QTextCharFormat)
    styles["keyword"].setBackground(translucent(_FOR, 0.3))
    styles["against"].setBackground(translucent(_AGAINST, 0.3))
    styles["against"].setUnderlineStyle(QTextCharFormat.UnderlineStyle.WaveUnderline)  # not by colour alone
    styles["hit"].setBackground(translucent(palette.second, 0.5))
    for kind, colour in (("pro", guessed or palette.accent), ("contra", palette.faint)):
        styles[kind].setBackground(translucent(colour, 0.35))
    styles["pro"].setUnderlineStyle(QTextCharFormat.UnderlineStyle.SingleUnderline)
    styles["contra"].setUnderlineStyle(QTextCharFormat.UnderlineStyle.DotLine)
    return styles


def _marks(text: str, terms: _Terms) -> list[_Mark]:
    found = (
        ("keyword", keyword_spans(text, terms.keywords) if terms.keywords else []),
        ("keyword", hit_spans(text, terms.sought) if terms.sought else []),
        ("against", keyword_spans(text, terms.against) if terms.against else []),
        ("hit", hit_spans(text, terms.hits) if terms.hits else []),
        ("pro", keyword_spans(text, terms.pro) if terms.pro else []),
        ("contra", keyword_spans(text, terms.contra) if terms.contra else []),
    )
    spans = [(kind, span) for kind, each in found for span in each[:_MOST_MARKS]]
    units, last = {0: 0}, 0
    for place in sorted({place for _, span in spans for place in span}):
        units[place], last = units[last] + len(text[last:place].encode("utf-16-le", "replace")) // 2, place
    return [_Mark(kind, units[start], units[end]) for kind, (start, end) in spans]
