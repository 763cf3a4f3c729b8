"""The list's columns, what their cells say, and how cells and thumbnails' captions are drawn."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from PySide6.QtCore import QRect
from PySide6.QtGui import QColor, QFont, QPainter, QTextLayout, QTextOption

from workbench.analysis.columns import ShownColumn, hit_spans, shown_columns
from workbench.analysis.labels import own_soft_label
from workbench.analysis.review import BY_COLUMN, ReviewTable
from workbench.data.tables import Role
from workbench.gui.common.painting import CUT_END, write
from workbench.gui.common.theme import colours, translucent
from workbench.gui.item.answer_words import consensus_words
from workbench.items.pool import Pool
from workbench.log.classes import ClassList
from workbench.log.label_log import Status
from workbench.project.state import ProjectState


class Cell(IntEnum):
    """Places in `item_cells`."""

    ITEM, LABEL, SURE, PREDICTED, CONFIDENCE, DOUBT, NOTE, TEAM, CHANCE, SUGGESTED, OTHERS = range(11)


@dataclass(frozen=True)
class ListColumn:
    title: str
    source: Cell | ShownColumn | None  # None is the text of an item that is a text
    sort: str | None = None
    is_number: bool = False

    @property
    def shown(self) -> ShownColumn | None:
        return self.source if isinstance(self.source, ShownColumn) else None


OWN_COLUMNS = (
    ListColumn("Item", Cell.ITEM, "id"),
    ListColumn("Your label", Cell.LABEL, "class"),
    ListColumn("How sure", Cell.SURE, "probability", is_number=True),
    ListColumn("Team", Cell.TEAM),
    ListColumn("Suggested", Cell.SUGGESTED),
    ListColumn("Model says", Cell.PREDICTED, "predicted"),
    ListColumn("Confidence", Cell.CONFIDENCE, "confidence", is_number=True),
    ListColumn("Chance", Cell.CHANCE, is_number=True),  # of the class that the list is sorted by
    ListColumn("Doubt", Cell.DOUBT, "doubt", is_number=True),
    ListColumn("Other questions", Cell.OTHERS),
    ListColumn("Note", Cell.NOTE),
)


def data_columns(pool: Pool) -> list[ListColumn]:
    columns = [
        ListColumn(column.title, column, BY_COLUMN + column.title, column.role is Role.NUMBER)
        for column in shown_columns(pool).beside_id
    ]
    return [ListColumn("Text", None), *columns] if pool.has_own_text else columns


def item_cells(state: ProjectState, table: ReviewTable | None, row: int, is_hidden: bool) -> list[str]:
    """The label comes from the log, so that it shows at once; the model's side may lag."""
    cells, item_state, title = [""] * len(Cell), state.state_at(row), state.classes.title
    cells[Cell.ITEM] = state.pool.title(row) if state.pool.has_own_ids else state.pool.ids[row]
    if item_state.status not in (Status.OPEN, Status.LABELED):
        cells[Cell.LABEL] = f"({item_state.status})"
    if is_hidden:
        cells[Cell.LABEL] = "(hidden)" if item_state.soft_label else cells[Cell.LABEL]
        return cells
    if soft_label := own_soft_label(state, item_state):
        cells[Cell.LABEL], cells[Cell.SURE] = title(soft_label.class_index), _percent(soft_label.probability)
    if table is not None and table.predicted[row] >= 0:
        cells[Cell.PREDICTED] = title(table.predicted[row])
        cells[Cell.CONFIDENCE] = _percent(table.confidence[row])
        cells[Cell.DOUBT] = _percent(table.doubt[row])
        cells[Cell.CHANCE] = _percent(table.class_probability[row])
    if table is not None and (suggested := table.suggested(row)):
        named = (f"{source}: " * (len(state.suggestions) > 1) + name for source, name in suggested.items())
        cells[Cell.SUGGESTED] = ", ".join(named)
    cells[Cell.NOTE], cells[Cell.TEAM] = item_state.note or "", consensus_words(state, item_state)
    return cells


def _colour(classes: ClassList, title: str) -> str:
    """Several tags, or none, have no colour of their own."""
    return colours().faint if (index := classes.find(title)) is None else classes.entries[index].colour


def _percent(share: float) -> str:
    return "" if np.isnan(share) else f"{share:.0%}"


SWATCH = 14  # the room that a class's colour takes
_LONGEST = 400  # letters of a cell
_BEFORE_HIT = 20
_MOST_LINES = 6


def excerpt(cell: str, terms: Sequence[str]) -> str:
    """A cell on one line, from shortly before its first search hit."""
    hits = hit_spans(cell, terms) if terms else []
    start = cell.rfind(" ", 0, hits[0][0] - _BEFORE_HIT) + 1 if hits and hits[0][0] > 2 * _BEFORE_HIT else 0
    return "…" * bool(start) + " ".join(cell[start : start + _LONGEST].split())


def after_swatch(painter: QPainter, box: QRect, colour: str, is_guess: bool = False) -> QRect:
    """Draws a class's colour, filled for a label and hollow for a guess, and gives the room that is left."""
    square = QRect(box.left(), box.center().y() - 4, 9, 9)
    painter.fillRect(square, QColor(colour))
    if is_guess:
        painter.fillRect(square.adjusted(2, 2, -2, -2), QColor(colours().surface))
    return box.adjusted(SWATCH, 0, 0, 0)


def caption_lines(names: Sequence[str], font: QFont, width: int) -> int:
    """How many lines a caption needs for the longest of these classes to stand whole."""
    return min(max(len(_wrapped(f"{name}? 100%", font, width - SWATCH)) for name in names), _MOST_LINES)


def write_caption(painter: QPainter, box: QRect, words: str, colour: str) -> None:
    """On as many lines as `box` holds."""
    height = painter.fontMetrics().height()
    lines, room = _wrapped(words, painter.font(), box.width()), max(box.height() // height, 1)
    for number, line in enumerate([*lines[: room - 1], "".join(lines[room - 1 :])]):
        write(
            painter, QRect(box.left(), box.top() + number * height, box.width(), height), line.strip(), colour
        )


def _wrapped(words: str, font: QFont, width: int) -> list[str]:
    layout, option, lines = QTextLayout(words, font), QTextOption(), []
    option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
    layout.setTextOption(option)
    units = words.encode("utf-16-le", "replace")  # as Qt counts
    layout.beginLayout()
    while (line := layout.createLine()).isValid():
        line.setLineWidth(width - 2)
        start = 2 * line.textStart()
        lines.append(units[start : start + 2 * line.textLength()].decode("utf-16-le", "replace"))
    layout.endLayout()
    return lines


def paint_cell(
    painter: QPainter,
    box: QRect,
    column: ListColumn,
    words: str,
    cells: list[str],
    classes: ClassList,
    terms: list[str],
) -> None:
    """`cells` are the item's own, and `terms` are highlighted."""
    palette, source = colours(), column.source
    if words and (source is Cell.PREDICTED or (source is Cell.LABEL and cells[Cell.SURE])):
        box = after_swatch(painter, box, _colour(classes, words), source is Cell.PREDICTED)
    is_guess = source in (Cell.PREDICTED, Cell.CONFIDENCE, Cell.CHANCE, Cell.DOUBT, Cell.SUGGESTED)
    metrics = painter.fontMetrics()
    shown = metrics.elidedText(excerpt(words, terms), CUT_END, box.width())
    if column.is_number:
        box = box.adjusted(box.width() - metrics.horizontalAdvance(shown), 0, 2, 0)
    for span in hit_spans(shown, terms) if terms else ():
        start, end = (metrics.horizontalAdvance(shown[:place]) for place in span)
        mark = QRect(box.left() + start, box.top() + 4, end - start, box.height() - 8)
        painter.fillRect(mark, translucent(palette.second, 0.32))
    write(painter, box, shown, palette.muted if is_guess else palette.text)


def paint_captions(
    painter: QPainter, box: QRect, cells: list[str], classes: ClassList, watched: int | None
) -> None:
    """The label, and below it the model's guess or else its chance of the `watched` class."""
    palette, caption_height = colours(), box.height()
    line = QRect(box.left(), box.top(), box.width(), painter.fontMetrics().height())
    label, team, guess = cells[Cell.LABEL], cells[Cell.TEAM], cells[Cell.PREDICTED]
    if cells[Cell.SURE] and not team.startswith("Tie: "):
        after_swatch(painter, line, _colour(classes, label))
        write_caption(painter, box.adjusted(SWATCH, 0, 0, 0), f"{label} {cells[Cell.SURE]}", palette.text)
    elif team or label:
        write_caption(painter, box, team or label, palette.text)
    else:
        write(painter, line, cells[Cell.ITEM], palette.muted)
        box.setHeight(line.height())
    chance = cells[Cell.CONFIDENCE]
    if cells[Cell.CHANCE] and watched is not None:
        guess, chance = classes.titles[watched], cells[Cell.CHANCE]
    if guess:
        after_swatch(painter, line.translated(0, box.height()), _colour(classes, guess), is_guess=True)
        below = QRect(box.left() + SWATCH, box.bottom() + 1, box.width() - SWATCH, caption_height)
        write_caption(painter, below, f"{guess}? {chance}", palette.muted)
