"""The frames that dialogs share, which fit any screen, and the simplest dialogs."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QFontDatabase
from PySide6.QtWidgets import QApplication, QDialog, QWidget

from workbench.core.errors import Cancelled, WorkbenchError
from workbench.core.installation import problem_report
from workbench.gui.common.layout import STRETCH, LayoutPart, column, row, scrolling
from workbench.gui.common.widgets import button, text, text_box, text_line
from workbench.gui.common.wording import without_options
from workbench.gui.common.workers import stop_all

_FRAME = QSize(0, 32)  # a title bar, whose real height is known only once it is drawn


def room_for(window: QWidget) -> QSize:
    return (window.parentWidget() or window).screen().availableSize() - _FRAME


def fit_to_screen(window: QWidget) -> None:
    """Before it is shown. A window that was given no size gets the one that it asks for."""
    if not window.testAttribute(Qt.WidgetAttribute.WA_Resized):
        window.ensurePolished()
        width = max(min(window.sizeHint().width(), room_for(window).width()), window.minimumWidth())
        height = window.heightForWidth(width) if window.hasHeightForWidth() else window.sizeHint().height()
        window.resize(width, height)
    window.resize(window.size().boundedTo(room_for(window)))


class _ScrolledContent(QWidget):
    def heightForWidth(self, width: int) -> int:
        """The least that will do. A scroll area would otherwise scroll as soon as a part could use more."""
        layout = self.layout()
        return -1 if layout is None else layout.totalMinimumHeightForWidth(width)


class Dialog(QDialog):
    """Content above a line for problems, Cancel, and the button that Enter presses."""

    def __init__(self, parent: QWidget, title: str, action: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.problem, self.go = text(role="problem", wrap=True), button(action, self.accept, "primary")
        self.go.setDefault(True)
        self.footer = row((self.problem, 1), button("Cancel", self.reject), self.go)

    def arrange(self, *parts: LayoutPart) -> None:
        self._body = _ScrolledContent()
        self._body.setLayout(column(*parts, spacing=10))
        self._whole = column((self._body, 1), self.footer, spacing=10, margin=14)
        self.setLayout(self._whole)

    def scroll_if_too_large(self) -> None:
        """So that the buttons stay in reach on any screen."""
        room, least = room_for(self), self._whole.totalMinimumSize()
        if self._whole.hasHeightForWidth():
            least.setHeight(self._whole.totalMinimumHeightForWidth(self.width()))
        if least.boundedTo(room) != least and self._body.parent() is self:
            size = self.size().expandedTo(least).boundedTo(room)
            self._whole.removeWidget(self._body)
            self._whole.insertWidget(0, area := scrolling(self._body), 1)
            area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAsNeeded)
            self.setMinimumSize(size.boundedTo(QSize(480, 320)))
            self.resize(size)

    def accept(self) -> None:
        """Stays open, and says why, if `carry_out` fails."""
        self.problem.clear()
        try:
            self.carry_out()
        except Cancelled:
            return
        except WorkbenchError as error:
            self.problem.setText(without_options(str(error)))
            return
        super().accept()

    def carry_out(self) -> None:
        """What must succeed before the dialog closes."""


def run_dialog(dialog: QDialog) -> bool:
    """Whether it was accepted. It can still be read until control returns to the event loop."""
    fit_to_screen(dialog)
    if isinstance(dialog, Dialog):
        dialog.scroll_if_too_large()
    is_accepted = bool(dialog.exec())
    stop_all(dialog)
    dialog.deleteLater()
    return is_accepted


class PlainDialog(QDialog):
    """Content above a row of buttons, with nothing to accept or refuse."""

    def __init__(self, parent: QWidget | None, title: str, size: tuple[int, int] | None = None) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.footer = row(STRETCH, button("Close", self.reject))
        if size:
            self.resize(*size)

    def arrange(self, *parts: LayoutPart) -> None:
        self.setLayout(column(*parts, self.footer, spacing=10, margin=14))


def show_text(parent: QWidget, title: str, words: str) -> None:
    """For more words than a message box holds."""
    dialog = PlainDialog(parent, title, (680, 360))
    dialog.arrange(text_box(title, words, readOnly=True))
    run_dialog(dialog)


def ask_text(parent: QWidget, title: str, words: str, before: str) -> str | None:
    dialog = Dialog(parent, title, "OK")
    line = text_line(title, before, minimumWidth=400)
    line.selectAll()
    dialog.arrange(text(words, wrap=True), line)
    return line.text().strip() if run_dialog(dialog) else None


_ABOUT = (
    "Copy this into a message to whoever helps you, and say what you were doing. It tells where the program "
    "failed, and holds none of your data, labels or file names. Nothing is sent from here."
)


class ReportDialog(PlainDialog):
    def __init__(self, parent: QWidget | None) -> None:
        super().__init__(parent, "Problem report", (720, 520))
        screen = (parent or self).screen()
        size = f"{screen.size().width()} x {screen.size().height()} at scale {screen.devicePixelRatio():g}"
        report = problem_report({"Screen": f"{size}, {QApplication.platformName()}"})
        self.report = text_box("The report", report, readOnly=True)
        self.report.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.copy, self.outcome = button("Copy", self._copy, "primary"), text(role="muted")
        self.copy.setDefault(True)
        self.footer.insertWidget(0, self.outcome)
        self.footer.addWidget(self.copy)
        self.arrange(text(_ABOUT, wrap=True), (self.report, 1))
        self.copy.setFocus()

    def _copy(self) -> None:
        QApplication.clipboard().setText(self.report.toPlainText())
        self.outcome.setText("Copied. Paste it into your message.")


def show_problem_report(parent: QWidget | None) -> None:
    run_dialog(ReportDialog(parent))
