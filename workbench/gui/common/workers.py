"""Background work. This is the only file of the window that starts a thread."""

import os
import sys
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from workbench.core.errors import Cancelled
from workbench.core.progress import Progress

T = TypeVar("T")
_PROGRESS_SECONDS = 0.1


class Job:
    """The worker's handle on its own piece of work."""

    def __init__(self, worker: "Worker", work: Callable[["Job"], None], watch: Progress | None) -> None:
        self.work, self.cancelled = work, False
        self._worker, self._watch, self._reported = worker, watch, 0.0

    def progress(self, task: str, done: int, total: int) -> None:
        if self.cancelled:
            raise Cancelled
        if self._watch is not None and time.monotonic() - self._reported > _PROGRESS_SECONDS:
            self._reported = time.monotonic()
            self.post(self._watch, task, done, total)

    def post(self, receiver: Callable[..., object], *arguments: Any) -> None:
        """Call `receiver` on the window's thread, unless the job has been cancelled by then."""
        self._worker.mail.append((self, receiver, arguments))
        self._worker.posted.emit()


class Worker(QObject):
    """Runs one job at a time. A new job replaces the one that is waiting, so work never piles up."""

    posted = Signal()

    def __init__(self, owner: QObject, name: str, urgent: bool = True) -> None:
        """Work that is not `urgent` gives way when there are too few cores."""
        super().__init__(owner, objectName=name)
        self._urgent = urgent
        self.mail: deque[tuple[Job, Callable[..., object], tuple[Any, ...]]] = deque()
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None
        self._waiting: Job | None = None
        self._running: Job | None = None
        self.posted.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    @property
    def busy(self) -> bool:
        return self._thread is not None or bool(self.mail)

    def submit(
        self,
        work: Callable[[Job], T],
        done: Callable[[T], object],
        failed: Callable[[Exception], object],
        watch: Progress | None = None,
    ) -> None:
        """`work` runs in the background; the other three are called on the window's thread."""

        def attempt(job: Job) -> None:
            try:
                job.post(done, work(job))
            except Exception as error:
                job.post(failed, error)

        with self._lock:
            self._waiting = Job(self, attempt, watch)
            if self._thread is None:
                self._thread = threading.Thread(target=self._run, name=f"workbench {self.objectName()}")
                self._thread.start()

    def cancel(self) -> None:
        """Nothing more is heard of any job submitted so far."""
        with self._lock:
            self._waiting = None
            if self._running is not None:
                self._running.cancelled = True
            self.mail.clear()

    def finish(self, seconds: float | None = None) -> None:
        """Wait up to that long for the work to end, and deliver what there is."""
        if (thread := self._thread) is not None:
            thread.join(seconds)
        self._deliver()

    def _run(self) -> None:
        if not self._urgent and sys.platform == "linux":  # elsewhere this would slow the whole process
            with suppress(OSError):
                os.nice(10)
        while True:
            with self._lock:
                job = self._running = self._waiting
                self._waiting = None
                if job is None:
                    self._thread = None
                    return
            job.work(job)

    def _deliver(self) -> None:
        while self.mail:
            job, receiver, arguments = self.mail.popleft()
            if not job.cancelled:
                receiver(*arguments)


def stop_all(owner: QObject) -> None:
    """End the timers and the background work of `owner` and of all that it holds."""
    for timer in owner.findChildren(QTimer):
        timer.stop()
    for worker in owner.findChildren(Worker):
        worker.cancel()
    for worker in owner.findChildren(Worker):
        worker.finish()
