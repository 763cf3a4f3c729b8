"""What the tabs beside Label share."""

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from workbench.gui.common.messages import explain
from workbench.gui.common.widgets import delayed
from workbench.gui.common.workers import Worker
from workbench.gui.session.controller import Controller


class BackgroundTab(QWidget):
    """Works out what it shows in the background, and only while it is in sight."""

    review_wanted = Signal(str, int)  # a view of the Review tab, and the row it is about or -1

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self.controller, self.worker = controller, Worker(self, "tab")
        self._soon = delayed(self, 40, self._refresh_if_seen)
        for signal in (controller.changed, controller.modeling.fitted):
            signal.connect(self.outdate)
        controller.data_changed.connect(self.worker.cancel)
        controller.classes_changed.connect(self.worker.cancel)

    def refresh(self) -> None:
        raise NotImplementedError

    def outdate(self) -> None:
        self._soon.soon()

    def report(self, error: Exception) -> None:
        self.controller.modeling.failed.emit("tab", f"This tab could not be updated. {explain(error)}")

    def showEvent(self, event: QShowEvent) -> None:
        self.outdate()

    def _refresh_if_seen(self) -> None:
        if self.isVisible() and not self.controller.is_suspended:
            self.refresh()
