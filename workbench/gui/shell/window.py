"""The main window: the welcome screen, or an open project."""

import gc
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, cast

from PySide6.QtCore import QSize, Qt, QThread, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QShowEvent
from PySide6.QtWidgets import QMainWindow

from workbench.core.limits import TABLE_SUFFIXES
from workbench.core.paths import real_path
from workbench.gui.common.dialog import room_for
from workbench.gui.common.keyboard import KeyTranslator
from workbench.gui.common.layout import scrolling, stacked
from workbench.gui.common.messages import NAME
from workbench.gui.common.preferences import Preferences
from workbench.gui.common.theme import theme
from workbench.gui.common.widgets import having
from workbench.gui.shell.menus import Menus
from workbench.gui.shell.opening import Opening
from workbench.gui.shell.welcome import WelcomeScreen

if TYPE_CHECKING:
    from workbench.gui.demo.view import DemoView
    from workbench.gui.project_view import ProjectView
    from workbench.session.session import Session


class MainWindow(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        having(self, windowTitle=NAME, acceptDrops=True)
        theme().apply(Preferences().theme)
        self._views: list[ProjectView] = []  # the project's, and on top of it perhaps a demo's
        self._was_presenting, self._keys = False, KeyTranslator(self)
        self.opening = Opening(self, self.show_project)
        self.welcome = WelcomeScreen(self.opening)
        self._stack = stacked(scrolling(self.welcome))
        self.setCentralWidget(self._stack)
        self.menus = Menus(self, self.opening, self.close_project, self._demo_commands())
        self.resize(room_for(self).boundedTo(QSize(1400, 880)))

    @property
    def view(self) -> "ProjectView | None":
        return self._views[-1] if self._views else None

    def show_project(self, session: "Session") -> None:
        from workbench.gui.project_view import ProjectView
        from workbench.gui.session.project_controller import ProjectController

        self.close_project()
        Preferences().remember_project(session.path)
        view = ProjectView(ProjectController(session))
        self._enter(view)
        # Later collections then pass over all that lives as long as the project.
        gc.freeze()
        view.project.start()
        if session.awaits_annotator:
            self.menus.run("Who is labeling…")

    def open_when_free(self, path: Path) -> None:
        """For a file from outside, which must not take a project away from under a dialog or a task."""
        if QThread.currentThread().loopLevel() > 1:
            QTimer.singleShot(200, self, lambda: self.open_when_free(path))
        elif not (self._views and real_path(self._views[0].controller.session.path) == real_path(path)):
            self.opening.open_path(path)

    def toggle_demo(self) -> None:
        from workbench.gui.demo.view import demo_view

        if self._demo is not None:
            self._leave(self._demo)
        elif self.view is not None:
            self._enter(demo_view(self, self.view.controller))

    def toggle_presenting(self) -> None:
        if self._demo is None:
            self.toggle_demo()
        if (demo := self._demo) is not None:
            demo.present(not demo.is_presenting)
            self._fill_screen()

    def restart_demo(self) -> None:
        if (demo := self._demo) is None:
            self.toggle_demo()
            return
        self._enter(demo.afresh())
        self._leave(demo)

    def close_project(self) -> None:
        was_open = bool(self._views)
        while self._views:
            self._leave(self._views[-1])
        if was_open:
            self.welcome.list_recent()
            gc.unfreeze()
            QTimer.singleShot(0, self, lambda: self.view is None and gc.collect())

    def showEvent(self, event: QShowEvent) -> None:
        self.windowHandle().installEventFilter(self._keys)

    def closeEvent(self, event: QCloseEvent) -> None:
        self.close_project()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        if len(paths) > 1 and not any(
            p.is_dir() or p.suffix.lower() in TABLE_SUFFIXES - {".txt"} for p in paths
        ):
            paths = [paths[0].parent]  # images or texts stand for their folder
        # Later, so that the program that the files came from is not held up by a dialog.
        QTimer.singleShot(0, self, lambda: self.opening.open_path(*paths))

    @property
    def _demo(self) -> "DemoView | None":
        return cast("DemoView", self._views[-1]) if len(self._views) > 1 else None

    def _demo_commands(self) -> list[tuple[str, Callable[[], None], str]]:
        return [
            ("Start or leave the demo", self.toggle_demo, "Ctrl+D"),
            ("Start the demo again", self.restart_demo, ""),
            ("Start or stop presenting", self.toggle_presenting, "F11"),
        ]

    def _fill_screen(self) -> None:
        is_presenting = self._demo is not None and self._demo.is_presenting
        if is_presenting != self._was_presenting:  # a full screen of the person's own choosing stays
            self._was_presenting, full = is_presenting, Qt.WindowState.WindowFullScreen
            # If a layout has resized the window, Qt no longer knows that the screen is full.
            self.setWindowState(self.windowState() | full)
            if not is_presenting:
                self.setWindowState(self.windowState() & ~full)

    def _enter(self, view: "ProjectView") -> None:
        view.project.asked.connect(self.menus.show_guess)
        self._views.append(view)
        self._stack.addWidget(view)
        self._show_top()

    def _leave(self, view: "ProjectView") -> None:
        self._views.remove(view)
        view.shut_down()
        self._stack.removeWidget(view)
        view.deleteLater()
        self._show_top()

    def _show_top(self) -> None:
        view = self.view
        self._stack.setCurrentIndex(len(self._views))
        self.setWindowTitle(NAME if view is None else f"{view.controller.session.path.stem} – {NAME}")
        self.menus.set_view(view)
        self._fill_screen()
