"""The manual, read from the pages that are installed with the program."""

import re
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Qt, QUrl
from PySide6.QtGui import (
    QColor,
    QDesktopServices,
    QImage,
    QResizeEvent,
    QTextBlock,
    QTextCursor,
    QTextDocument,
)
from PySide6.QtWidgets import QListWidget, QTextBrowser, QWidget

from workbench.core.paths import bundled
from workbench.gui.common.dialog import PlainDialog, fit_to_screen
from workbench.gui.common.layout import row
from workbench.gui.common.theme import colours, theme
from workbench.gui.common.widgets import button, having
from workbench.gui.common.wording import shown_keys


class Manual(PlainDialog):
    """It stays open beside the work."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, "Manual", (940, 720))
        first = bundled("docs") / "README.md"
        listed = re.findall(r"^\d+\. \[(.+)\]\((.+)\)", first.read_text("utf-8"), re.MULTILINE)
        self._chapters = {first: "Overview"} | {first.parent / name: title for title, name in listed}
        self._trail: list[tuple[Path, str]] = []
        self.contents = having(QListWidget(), accessibleName="Contents", maximumWidth=210, spacing=2)
        self.contents.addItems(list(self._chapters.values()))
        self.browser = having(QTextBrowser(), "page", accessibleName="The page", openLinks=False)
        self.back = button("Back", self._go_back)
        self.footer.insertWidget(0, self.back)
        self.arrange((row(self.contents, (self.browser, 1)), 1))
        self.contents.currentRowChanged.connect(lambda place: self.turn_to(list(self._chapters)[place]))
        self.browser.anchorClicked.connect(self.follow)
        theme().changed.connect(self._draw)
        self.turn_to(first)

    def turn_to(self, path: Path, anchor: str = "") -> None:
        self._trail.append((path, anchor))
        self._draw()

    def follow(self, link: QUrl) -> None:
        here = self._trail[-1][0]
        if link.scheme():
            QDesktopServices.openUrl(link)
        elif (path := (here.parent / link.path()).resolve() if link.path() else here).is_file():
            self.turn_to(path, link.fragment())

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_pictures()

    def _go_back(self) -> None:
        self._trail.pop()
        self._draw()

    def _draw(self) -> None:
        (path, anchor), document = self._trail[-1], self.browser.document()
        document.setBaseUrl(QUrl.fromLocalFile(f"{path.parent}/"))
        words = shown_keys(path.read_text("utf-8"))
        document.setMarkdown(words, QTextDocument.MarkdownFeature.MarkdownDialectGitHub)
        document.setDocumentMargin(18)
        self.browser.moveCursor(QTextCursor.MoveOperation.Start)  # Qt scrolls to it when the page first shows
        self._typeset()
        self._fit_pictures()
        headings = (block for block in self._blocks() if block.blockFormat().headingLevel())
        wanted = next((block for block in headings if _slug(block.text()) == anchor), None)
        top = document.documentLayout().blockBoundingRect(wanted).top() if wanted else 0
        self.browser.verticalScrollBar().setValue(int(top))
        self.back.setEnabled(len(self._trail) > 1)
        with QSignalBlocker(self.contents):
            self.contents.setCurrentRow(list(self._chapters).index(path) if path in self._chapters else -1)

    def _blocks(self) -> list[QTextBlock]:
        document = self.browser.document()
        return [document.findBlockByNumber(number) for number in range(document.blockCount())]

    def _typeset(self) -> None:
        """Qt sets headings and tables without air."""
        for block in self._blocks():
            cursor, form = QTextCursor(block), block.blockFormat()
            if form.headingLevel():
                form.setTopMargin(16)
                form.setBottomMargin(6)
                cursor.setBlockFormat(form)
            elif form.nonBreakableLines():  # code, whose long lines would make the whole page scroll sideways
                form.setNonBreakableLines(False)
                cursor.setBlockFormat(form)
            elif table := cursor.currentTable():
                grid = table.format()
                grid.setCellPadding(4)
                grid.setBorderCollapse(True)
                grid.setBorderBrush(QColor(colours().border))
                table.setFormat(grid)

    def _fit_pictures(self) -> None:
        """Scaled here, since the page would scale them roughly."""
        room, document = max(self.width() - self.contents.maximumWidth() - 100, 100), self.browser.document()
        for name in {form.toImageFormat().name() for form in document.allFormats() if form.isImageFormat()}:
            path, density = self._trail[-1][0].parent / name, self.devicePixelRatioF()
            if not (image := QImage(str(path))).isNull():
                width = round(min(image.width(), room) * density)
                image = image.scaledToWidth(width, Qt.TransformationMode.SmoothTransformation)
                image.setDevicePixelRatio(density)
                document.addResource(
                    QTextDocument.ResourceType.ImageResource, QUrl.fromLocalFile(path), image
                )
        document.markContentsDirty(0, document.characterCount())


def show_manual(parent: QWidget) -> None:
    manual = parent.findChild(Manual) or Manual(parent)
    fit_to_screen(manual)
    manual.show()
    manual.raise_()
    manual.activateWindow()


def _slug(heading: str) -> str:
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
