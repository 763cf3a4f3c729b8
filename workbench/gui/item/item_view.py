"""One item: its image, its text and its row, whichever it has."""

from collections.abc import Collection
from dataclasses import replace

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QFont, QImage, QSyntaxHighlighter, QTextCharFormat
from PySide6.QtWidgets import QAbstractSlider, QSplitter, QWidget

from workbench.data.images import ImageSource, Picture
from workbench.data.tables import Role
from workbench.goals.ranking import terms_of
from workbench.gui.common.layout import column
from workbench.gui.common.pictures import Pictures
from workbench.gui.common.widgets import NO_FOCUS, Line, text, text_box
from workbench.gui.common.wording import shortened
from workbench.gui.goal_views import WORDS_OPTION
from workbench.gui.item.highlights import Highlights
from workbench.gui.item.image_view import ImageView
from workbench.gui.item.point_view import PointView
from workbench.gui.item.row_view import RowView
from workbench.gui.session.controller import Controller
from workbench.items.pool import Pool

_LONGEST_TEXT = 100_000
_SCROLLING: dict[int, QAbstractSlider.SliderAction] = {
    Qt.Key.Key_Up: QAbstractSlider.SliderAction.SliderSingleStepSub,
    Qt.Key.Key_Down: QAbstractSlider.SliderAction.SliderSingleStepAdd,
    Qt.Key.Key_PageUp: QAbstractSlider.SliderAction.SliderPageStepSub,
    Qt.Key.Key_PageDown: QAbstractSlider.SliderAction.SliderPageStepAdd,
}


class ItemView(QWidget):
    shown = Signal()  # the item is fully in sight

    def __init__(self, controller: Controller | None = None, compact: bool = False) -> None:
        """With a `controller`, it shows the project's keywords and its columns' descriptions."""
        super().__init__()
        self.is_shown, self.pictures = False, Pictures(self)
        self.image, self.fields, self.problem = ImageView(), RowView(), text(role="problem", wrap=True)
        self.plane = PointView()
        self.prose = text_box(
            "The text", role="" if compact else "reading", readOnly=True, focusPolicy=NO_FOCUS
        )
        self.highlights, self.caption = Highlights(self.prose), Line(role="small")
        self._headings = _Headings(self.prose.document())
        self._captioned: list[str] = []  # the columns of its text and image
        self._taken = ""
        self.image.tools.setVisible(not compact)
        self._parts = QSplitter(Qt.Orientation.Vertical, handleWidth=8)
        for part in (self.image, self.plane, self.prose, self.fields):
            self._parts.addWidget(part)
        self._parts.setChildrenCollapsible(False)
        self._parts.setSizes([800, 800, 500, 160])
        self.setLayout(column(self.problem, self.caption, (self._parts, 1)))
        self._source: ImageSource | None = None
        self.pictures.loaded.connect(self._take_picture)
        self.pictures.failed.connect(self._take_problem)
        self.image.detail_wanted.connect(self._load_detail)
        self.image.bar.view_changed.connect(self._load_view)
        self._controller = controller
        self._aids: object = None
        if controller is not None:
            controller.project.changed.connect(self._take_reading_aids)
            controller.data_changed.connect(self.pictures.forget)
            self._take_reading_aids()
        self.clear()

    def clear(self) -> None:
        self.is_shown, self._source, self._captioned, self._taken = False, None, [], ""
        for part in (self.image, self.plane, self.prose, self.fields, self.problem, self.caption):
            part.hide()

    def show_item(self, pool: Pool, row: int) -> None:
        cells = pool.shown_cells(row)
        texts = [(c.description or c.name, cell.strip()) for c, cell in cells if c.role is Role.TEXT]
        if (own := pool.own_text(row)) is not None:
            texts = [("", own)]
        fields = [(column, cell) for column, cell in cells if column.role not in (Role.TEXT, Role.IMAGE)]
        if texts:  # such as the many that a reference lacks
            fields = [
                (column, cell) for column, cell in fields if cell.strip() or column.role is not Role.IGNORED
            ]
        elif not pool.shown_columns:  # a photo's title tells its source, which need not take its room
            fields = []
        paragraphs = (cell if len(texts) == 1 else f"{name}\n{cell or '(missing)'}" for name, cell in texts)
        self._headings.names = {name for name, _ in texts if len(texts) > 1}
        self.prose.setPlainText(shortened("\n\n".join(paragraphs), _LONGEST_TEXT))
        self.prose.setVisible(bool(texts))
        self.fields.show_fields(fields)
        self.fields.setVisible(bool(fields))
        self.plane.show_point(pool, row)
        self._captioned = [column.name for column, _ in cells if column.role in (Role.TEXT, Role.IMAGE)]
        self._taken = pool.context.taken(row)
        self._show_caption()
        self.problem.hide()
        self.image.clear()
        self._source = pool.image(row)
        self.image.setVisible(self._source is not None)
        self.is_shown = self._source is None
        if self._source is None:
            self.shown.emit()
        else:
            self.pictures.load(self._source)

    def scroll_by_key(self, key: int) -> bool:
        """Whether it is a key that scrolls, or moves through an image's planes, channels or surroundings."""
        if key in _SCROLLING:
            for part in (self.prose, self.fields):
                part.verticalScrollBar().triggerAction(_SCROLLING[key])
        return key in _SCROLLING or self.image.bar.take_key(key)

    def _take_reading_aids(self) -> None:
        assert self._controller is not None
        state = self._controller.state
        words = {"keywords": state.keywords, "against": state.keywords_against}
        starts = " ".join(str(each.goal.options.get(WORDS_OPTION) or "") for each in state.questions)
        if (now := (words, state.descriptions, starts, state.linked_pool)) != self._aids:
            self._aids, sought = now, terms_of(starts)
            self.highlights.mark(**words, sought=sought)
            self.fields.describe(state.described_columns)
            self._show_caption()

    def _load_view(self) -> None:
        bar = self.image.bar
        if self._source is not None:
            self._source = replace(
                self._source, plane=bar.plane, in_surroundings=bar.surroundings.isChecked()
            )
            self.pictures.load(self._source, self.image.is_in_detail)

    def _show_caption(self) -> None:
        known = self.fields.descriptions
        parts = [f"{name}: {known[name]}" for name in self._captioned if name in known]
        self.caption.setText("  ·  ".join([f"Taken {self._taken}"] * bool(self._taken) + parts))
        self.caption.setVisible(bool(self.caption.text()))

    def _load_detail(self) -> None:
        if self._source is not None:
            self.pictures.load(self._source, in_detail=True)

    def _take_picture(self, source: ImageSource, picture: Picture, image: QImage) -> None:
        if source == self._source:
            self.image.show_picture(picture, image)
            self.is_shown = True
            self.shown.emit()

    def _take_problem(self, source: ImageSource, message: str) -> None:
        if source == self._source and (not self.is_shown or source.plane is not None):
            self.problem.setText(message)
            self.problem.show()
            # A row can still be judged by its other cells; a missing image alone cannot.
            self.is_shown = not (self.fields.isHidden() and self.prose.isHidden())
            self.shown.emit()


class _Headings(QSyntaxHighlighter):
    """Sets the columns' names in bold, where an item has several texts."""

    names: Collection[str] = ()

    def highlightBlock(self, text: str) -> None:
        if text in self.names and not self.currentBlock().previous().text():
            bold = QTextCharFormat()
            bold.setFontWeight(QFont.Weight.Bold)
            self.setFormat(0, self.currentBlock().length(), bold)
