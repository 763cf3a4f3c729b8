"""The parts of the new project's dialog that show only for some data."""

from collections.abc import Mapping, Sequence

from PySide6.QtCore import QRect, QSignalBlocker, Signal
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QDoubleSpinBox, QFormLayout, QFrame, QSpinBox, QWidget

from workbench.core.errors import WorkbenchError, listing
from workbench.data.dataset import Dataset
from workbench.data.images.options import CENTRE, CROP_SIDES, ImageOptions
from workbench.data.tables import Role, Table
from workbench.data.tables.suspects import Suspects, is_work_begun
from workbench.gui.common.dialog import Dialog, run_dialog
from workbench.gui.common.layout import STRETCH, column, holding, row
from workbench.gui.common.pictures import Thumbnails
from workbench.gui.common.widgets import TextGrid, button, choices, having, refill, text, text_line
from workbench.gui.common.wording import abridged, caption, tip
from workbench.gui.dialogs.special_columns import ColumnSetDialog
from workbench.log.classes import name_key


class Cautions(QFrame):
    """Points out columns that could serve as known classes, or that are bookkeeping."""

    use_chosen = Signal(list, str)  # columns, and their new use
    key_chosen = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        having(self, "notice", accessibleName="Columns to check")
        self.suspects = Suspects()
        self.about_labels, self.about_bookkeeping = text(wrap=True), text(wrap=True)
        self.as_key = button(
            "Use as the answer key",
            lambda: self.key_chosen.emit(self.suspects.labels[-1]),
            "compact",
            "Its values become the classes. It is hidden from you and the model",
        )
        self.only_show = button(
            "Only show",
            lambda: self.use_chosen.emit(list(self.suspects.bookkeeping), Role.ID),
            "compact",
            "You see it, but the model does not learn from it",
        )
        self._lines = (
            holding(row((self.about_labels, 1), self.as_key, spacing=6)),
            holding(row((self.about_bookkeeping, 1), self.only_show)),
        )
        self.setLayout(column(*self._lines, spacing=3, margin=(10, 3, 4, 3)))
        self.hide()

    def show_suspects(self, suspects: Suspects, table: Table | None) -> None:
        self.suspects = suspects
        for line, label, names, words in zip(
            self._lines,
            (self.about_labels, self.about_bookkeeping),
            (suspects.labels, suspects.bookkeeping),
            (
                "May hold known classes",
                "Looks like an id or a date, which the model would learn from",
            ),
            strict=True,
        ):
            label.setText(f"{words}: {listing([abridged(name, 20) for name in names], 4)}.")
            label.setToolTip(tip(listing(list(names), 60)))
            line.setVisible(bool(names))
        if suspects.labels and table:
            name = suspects.labels[-1]
            words = "Import {} as labels" if is_work_begun(table.column(name)) else "Use {} as the answer key"
            self.as_key.setText(caption(words.format(abridged(name, 16))))
        self.setVisible(bool(suspects.labels or suspects.bookkeeping))


_SIDE = 104


def preview_of(dataset: Dataset) -> QWidget:
    if dataset.has_images:
        return FolderPreview(dataset)
    grid, names = TextGrid("Some of the texts"), dataset.names or []
    some = range(0, len(names), 1 + len(names) // 40)
    grid.fill(
        ["File", "Text"], [[names[at], " ".join((dataset.text(at) or "")[:300].split())] for at in some]
    )
    grid.horizontalHeader().setStretchLastSection(True)
    return grid


class FolderPreview(QWidget):
    """As many images as fit, spread evenly through the folder."""

    def __init__(self, dataset: Dataset) -> None:
        super().__init__()
        having(self, accessibleName="Some of the images")
        self._dataset, self.thumbnails = dataset, Thumbnails(self, 2 * _SIDE)
        self.thumbnails.arrived.connect(self.update)

    def set_dataset(self, dataset: Dataset) -> None:
        self._dataset = dataset
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        across, down = max(self.width() // _SIDE, 1), max(self.height() // _SIDE, 1)
        count = min(across * down, len(self._dataset))
        side = min(self.width() // across, self.height() // down)
        with QPainter(self) as painter:
            for place in range(count):
                source = self._dataset.image(place * len(self._dataset) // count)
                line, position = divmod(place, across)
                self.thumbnails.draw(painter, QRect(position * side, line * side, side - 6, side - 6), source)


_FOUND, _WHOLE, _OTHER = "found", "whole", "other"
_PARTS = ("x of the centre, or the box's left", "y of the centre, or the box's top", "Right", "Bottom")


class ImageChoices(QWidget):
    """How scans and objects are read. Each choice shows only for data that it matters to."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._columns: list[str] = []
        self._chosen_columns: tuple[str, ...] | None = None
        self._chosen_crop: int | None = None
        self.scale = choices(
            "Intensity scale", [("One intensity scale", "project"), ("A scale per image", "image")]
        )
        self.scale.setToolTip(tip("With one intensity scale, a dim cell stays dim and an empty well black."))
        self.files = choices(
            "Channel files", [("Join files as channels", True), ("Keep the files separate", False)]
        )
        self.files.setToolTip(
            tip("Whether the files of a picture's channels, such as _w1 and _w2, are one item.")
        )
        self.pages = choices("Pages", [("Pages are planes", "planes"), ("Pages are channels", "channels")])
        self.objects = choices("Objects")
        self.crop = having(
            QSpinBox(), accessibleName="Crop", prefix="Crop ", suffix=" px", keyboardTracking=False
        )
        self.crop.setRange(CROP_SIDES[0], CROP_SIDES[-1])
        self.crop.setToolTip(tip("The width of the square around each object, which the model learns from."))
        self.pixel_size = having(
            QDoubleSpinBox(),
            accessibleName="Pixel size",
            decimals=4,
            maximum=10_000,
            suffix=" µm",
            singleStep=0.05,
            keyboardTracking=False,
        )
        asking = text(
            "The positions are in µm. How wide is one pixel? QuPath shows it on its Image tab.", wrap=True
        )
        self._scale_question = holding(row((asking, 1), self.pixel_size))
        parts = (self.objects, self.crop, self.files, self.pages, self.scale)
        self.setLayout(column(row(*parts, STRETCH, spacing=6), self._scale_question, spacing=5))
        for part in (*parts, self._scale_question, self):
            part.setMinimumWidth(60)
            part.hide()
        for box in (self.scale, self.files, self.pages):
            box.activated.connect(lambda: self.changed.emit())
        self.objects.activated.connect(self._choose_objects)
        self.crop.valueChanged.connect(self._choose_crop)
        self.pixel_size.valueChanged.connect(lambda: self.changed.emit())

    def options(self) -> ImageOptions:
        apart = None if self.files.currentData() else ()
        return ImageOptions(
            scale=self.scale.currentData(),
            pages=self.pages.currentData(),
            channel_files=apart,
            channel_columns=apart,
            object_columns=() if self.objects.currentData() == _WHOLE else self._chosen_columns,
            crop=self._chosen_crop,
            pixel_size=self.pixel_size.value() or None,
        )

    def set_dataset(self, dataset: Dataset) -> None:
        if dataset.images is None or (found := dataset.image_options) is None:
            self.hide()
            return
        headers = set(dataset.images.survey.headers)
        self._columns = [column.name for column in dataset.table.columns] if dataset.table else []
        where = found.object_columns
        if self.objects.currentData() != _WHOLE:
            title = "Objects, by " + ("centre" if found.object_form == CENTRE else "box")
            entries = [(title, _FOUND), ("Whole images", _WHOLE)] if where else [("Whole images", _FOUND)]
            refill(self.objects, [*entries, ("Objects, by columns…", _OTHER)])
            self.objects.setToolTip(tip(f"Found by {', '.join(where)}" if where else ""))
        with QSignalBlocker(self.crop):
            self.crop.setValue(found.crop or 0)
        matters = {
            self.objects: len(self._columns) > 2,
            self.crop: bool(where),
            self._scale_question: dataset.images.lacks_scale or bool(found.pixel_size),
            self.files: bool(found.channel_files or found.channel_columns or not self.files.currentData()),
            self.pages: found.pages == "channels" or any(header.has_bare_pages for header in headers),
            self.scale: bool(found.channels) and not all(header.has_window for header in headers),
        }
        for part, is_shown in matters.items():
            part.setVisible(is_shown)
        self.setVisible(any(matters.values()))

    def _choose_objects(self) -> None:
        if self.objects.currentData() == _OTHER:
            dialog = ColumnSetDialog(self, "Where each object is", _PARTS, self._columns, (2, 4))
            if run_dialog(dialog):
                self._chosen_columns = dialog.names()
            self.objects.setCurrentIndex(0)
        self.changed.emit()

    def _choose_crop(self, side: int) -> None:
        self._chosen_crop = side
        self.changed.emit()


class ValueNamesDialog(Dialog):
    """Gives names to the values of an answer key or of existing labels, such as 1, 2 and 3."""

    def __init__(self, parent: QWidget, values: Sequence[str], before: Mapping[str, str]) -> None:
        super().__init__(parent, "Name the values", "Use these names")
        self.fields, form = {}, QFormLayout()
        for value in values:
            self.fields[value] = text_line(
                f"The name of {value}", before.get(value, ""), placeholderText=value
            )
            form.addRow(text(f"{abridged(value, 28)} means"), self.fields[value])
        words = "You will label with these names. Give two values one name to make them one class."
        self.arrange(text(words, "muted", wrap=True), form)
        self.setMinimumWidth(440)

    def names(self) -> dict[str, str]:
        """Each value's class, spelled as its first mention is."""
        typed = {value: field.text().strip() or value for value, field in self.fields.items()}
        spellings = {name_key(name): name for name in reversed(typed.values())}
        return {value: spellings[name_key(name)] for value, name in typed.items()}

    def carry_out(self) -> None:
        names = self.names()
        meanings = {name_key(value): name for value, name in names.items()}
        for name in names.values():
            if meanings.get(name_key(name), name) != name:
                raise WorkbenchError(f"“{name}” is a value with another meaning. Choose another name.")
