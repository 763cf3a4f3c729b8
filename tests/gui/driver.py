"""Works the real window as a person would: with keys, clicks and answers to its dialogs."""

from contextlib import contextmanager

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit, QMessageBox, QPushButton

from workbench.gui.common.widgets import Delay
from workbench.gui.common.workers import Worker
from workbench.gui.demo.player import Player

PATIENCE = 45_000


def is_idle(*owners):
    """Whether nothing that they hold is at work or about to be. A demo's expert may play on."""
    return not any(
        any(worker.busy for worker in owner.findChildren(Worker))
        or any(
            each.isActive() and not isinstance(each.parent(), Player) for each in owner.findChildren(Delay)
        )
        for owner in owners
    )


def box_of(page_view, row):
    grid = page_view.item_layout.grid(page_view.viewport().size(), len(page_view.rows))
    return grid.box(page_view.rows.index(row))


class Driver:
    def __init__(self, qtbot, window):
        self.qtbot, self.window = qtbot, window

    @property
    def view(self):
        return self.window.view

    @property
    def session(self):
        return self.view.controller.session

    @property
    def item(self):
        return self.session.pool.ids[self.view.project.row]

    def until(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE)

    def open(self, path):
        self.window.opening.open_path(path)
        self.settle()

    def settle(self):
        view, project = self.view, self.view.project
        self.until(lambda: (project.current or project.is_finished) and is_idle(view))

    def press(self, *keys):
        for key in keys:
            if not self.window.isActiveWindow():
                self.window.activateWindow()
                self.until(self.window.isActiveWindow)
            QTest.keySequence(QApplication.focusWidget() or self.window, QKeySequence(key))

    def label(self, truth, count, slider="E"):
        for _ in range(count):
            self.until(lambda: self.view.label.item.is_shown)
            self.press(str(self.session.classes.index(truth[self.item]) + 1), slider)

    def reach_goal(self, truth):
        """Looks at the goal after every answer, and stops at once."""
        controller = self.view.controller
        while not controller.tracker.is_reached:
            self.label(truth, 1, "T")
            self.until(lambda: controller.tracker.is_current and not controller.tracker.is_planning)
        self.settle()

    def menu(self, title, *answers):
        with self.dialogs(*answers):
            self.window.menus.run(title)

    @contextmanager
    def dialogs(self, *answers):
        """Each answer is called with the next dialog that opens, progress dialogs apart."""
        waiting, handled, failures = list(answers), [], []

        def answer(dialog):
            try:
                assert waiting, f"unexpected dialog: {getattr(dialog, 'text', dialog.windowTitle)()}"
                waiting.pop(0)(dialog)
            except BaseException as error:
                failures.append(error)
                dialog.done(0)

        def look():
            dialog = QApplication.activeModalWidget()
            if dialog is not None and not hasattr(dialog, "stopping") and dialog not in handled:
                handled.append(dialog)
                QTimer.singleShot(0, lambda: answer(dialog))

        watcher = QTimer(interval=10)
        watcher.timeout.connect(look)
        watcher.start()
        try:
            yield
        finally:
            watcher.stop()
        if failures:
            raise failures[0]
        assert not waiting, "a dialog did not open"


def click(widget):
    QTest.mouseClick(widget, Qt.MouseButton.LeftButton)


def go(dialog):
    click(dialog.go)
    assert not dialog.isVisible(), dialog.problem.text()


def choosing(path):
    def answer(dialog):
        assert isinstance(dialog, QFileDialog)
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
        dialog.accept()

    return answer


def pressing(title, expecting=""):
    def answer(dialog):
        assert isinstance(dialog, QMessageBox) and expecting in dialog.text(), dialog.text()
        click(next(each for each in dialog.findChildren(QPushButton) if each.text().startswith(title)))

    return answer


def typing(words):
    def answer(dialog):
        dialog.findChild(QLineEdit).setText(words)
        go(dialog)

    return answer


def setting_goal(name, **percents):
    def answer(dialog):
        click(dialog.chooser.cards[name])
        for option, value in percents.items():
            dialog.chooser.percents[name][option].setValue(value)
        go(dialog)

    return answer


def select(box, value):
    assert box.findData(value) >= 0
    box.setCurrentIndex(box.findData(value))
    box.activated.emit(box.currentIndex())


def stated(project):
    return [(label.item, label.class_name, label.probability) for label in project.labels()]
