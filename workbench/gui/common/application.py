"""Settings of the whole process: the Qt application, the log, and what keeps the window responsive."""

import gc
import logging
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import QEvent, QTimer, QtMsgType, Signal, qInstallMessageHandler
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtWidgets import QApplication, QMessageBox

from workbench.core.installation import recorder
from workbench.core.paths import APP, data_folder
from workbench.gui.common.dialog import ReportDialog, show_problem_report
from workbench.gui.common.messages import NAME, choose
from workbench.gui.common.theme import logo

TABS = ("Label", "Review", "Map", "Insight", "Counts", "Team")
log = logging.getLogger("workbench")


class Application(QApplication):
    """macOS gives a double-clicked file to the running program as an event, not as an argument."""

    file_wanted = Signal(Path)

    def __init__(self) -> None:
        self._arguments = {*sys.orig_argv, *sys.argv}  # it repeats these as events too
        super().__init__([NAME])

    def event(self, event: QEvent) -> bool:
        if not isinstance(event, QFileOpenEvent):
            return super().event(event)
        if event.file() in self._arguments:
            self._arguments.remove(event.file())
        elif event.file():
            self.file_wanted.emit(Path(event.file()))
        return True


def log_file() -> Path:
    return data_folder() / "workbench.log"


def prepare(cannot_start: Callable[[], None]) -> Application:
    start_log()
    qInstallMessageHandler(
        lambda kind, _, text: cannot_start() if kind == QtMsgType.QtFatalMsg else log.info("Qt: %s", text)
    )
    application = Application()
    qInstallMessageHandler(lambda _, __, text: log.info("Qt: %s", text))
    application.setApplicationName(NAME)
    application.setDesktopFileName(APP)  # by which a Linux desktop finds the icon
    application.setWindowIcon(logo())
    sys.excepthook = report_unexpected
    signal.signal(signal.SIGINT, lambda *_: application.closeAllWindows())
    # Drawing takes the interpreter's lock many times; at the usual 5 ms a turn, a busy worker would stall it.
    sys.setswitchinterval(switch_interval(sys.platform))
    # A collection in a worker thread could destroy a widget there, so only this thread collects.
    gc.disable()
    collector = QTimer(application, interval=1000)
    collector.timeout.connect(lambda: gc.collect(1))
    collector.start()
    return application


def switch_interval(platform: str) -> float:
    """Windows waits in whole milliseconds. Less is no wait at all, and a waiting thread would spin."""
    return 0.001 if platform == "win32" else 0.0003


def start_log() -> None:
    log.addHandler(recorder)
    with suppress(OSError):  # labeling matters more than the log
        log_file().parent.mkdir(parents=True, exist_ok=True)
        handler = RotatingFileHandler(log_file(), maxBytes=1_000_000, backupCount=1, encoding="utf-8")
        handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
        log.addHandler(handler)
        log.setLevel(logging.INFO)


def report_unexpected(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
    log.error("Unexpected error", exc_info=(kind, error, trace))
    if not isinstance(QApplication.activeModalWidget(), QMessageBox | ReportDialog):
        parent = QApplication.activeWindow()
        text = f"The program met an unexpected error. Your saved labels are safe.\n\n{kind.__name__}: {error}"
        if choose(parent, "Something went wrong", text, ["OK", "Problem report…"], cancel=False) == 1:
            show_problem_report(parent)
