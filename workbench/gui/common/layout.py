"""Arranging widgets."""

from collections.abc import Iterable, Mapping
from typing import TypeVar

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QFormLayout,
    QFrame,
    QHBoxLayout,
    QLayout,
    QScrollArea,
    QSplitter,
    QStackedWidget,
    QVBoxLayout,
    QWidget,
)

from workbench.gui.common.painting import widest
from workbench.gui.common.widgets import NO_FOCUS, having, narrowable, text

STRETCH = None
LayoutPart = QWidget | QLayout | None | tuple[QWidget | QLayout, int]
Margin = int | tuple[int, int, int, int]  # all round, or left, top, right and bottom
Box = TypeVar("Box", bound=QBoxLayout)


def row(*parts: LayoutPart, spacing: int = 8, margin: Margin = 0) -> QHBoxLayout:
    """Side by side. A part may be STRETCH, or (part, its share of spare room)."""
    return _filled(QHBoxLayout(), parts, spacing, margin)


def column(*parts: LayoutPart, spacing: int = 8, margin: Margin = 0) -> QVBoxLayout:
    return _filled(QVBoxLayout(), parts, spacing, margin)


def _filled(box: Box, parts: Iterable[LayoutPart], spacing: int, margin: Margin) -> Box:
    box.setSpacing(spacing)
    box.setContentsMargins(*(margin if isinstance(margin, tuple) else (margin,) * 4))
    for part in parts:
        content, share = part if isinstance(part, tuple) else (part, 0)
        if content is None:
            box.addStretch(1)
        elif isinstance(content, QWidget):
            box.addWidget(content, share)
        else:
            box.addLayout(content, share)
    return box


def form(rows: Mapping[str, QWidget | QLayout]) -> QFormLayout:
    """Forms made here line up with each other, unless one has longer titles."""
    layout = QFormLayout(verticalSpacing=7)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    for title, field in rows.items():
        label = text(title)
        label.setFixedWidth(widest(label.fontMetrics(), ["Existing labels", *rows]) + 6)
        layout.addRow(label, narrowable(field) if isinstance(field, QComboBox) else field)
    return layout


def framed(layout: QLayout, role: str = "card") -> QFrame:
    frame = having(QFrame(), role)
    frame.setLayout(layout)
    return frame


def stacked(*parts: QWidget) -> QStackedWidget:
    """One is in sight at a time."""
    stack = QStackedWidget()
    for part in parts:
        stack.addWidget(part)
    return stack


def holding(layout: QLayout) -> QWidget:
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def scrolling(content: QWidget, role: str = "") -> QScrollArea:
    """As wide as its place. It scrolls only when `content` cannot be made to fit."""
    area = having(QScrollArea(), role, widgetResizable=True, focusPolicy=NO_FOCUS)
    area.setFrameShape(QFrame.Shape.NoFrame)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setWidget(content)
    return area


def beside(work: QLayout, side: QWidget, side_width: int) -> QSplitter:
    """A tab's main part with a panel to its right, whose width the person can drag."""
    parts = QSplitter(handleWidth=8, childrenCollapsible=False)
    parts.addWidget(holding(work))
    parts.addWidget(side)
    parts.setSizes([1260 - side_width, side_width])
    return parts


def empty(layout: QLayout) -> None:
    while (item := layout.takeAt(0)) is not None:
        if (widget := item.widget()) is not None:
            widget.hide()
            widget.deleteLater()
