"""An action's time, its longest stretch without a sign of life, and the peak of its memory."""

import cProfile
import ctypes
import os
import pstats
import re
import signal
import time
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QLabel

from workbench.gui.common.task import ProgressView
from workbench.gui.common.workers import Worker

# Workers whose results are not waited for: the person goes on labeling, or sees the curves grow.
_UNAWAITED = {
    "assessment",
    "guess",
    "history",
    "language",
    "gap",
    "offer",
    "next picture",
    "slider trial",
    "race",
}
_BUSY_WORDS = re.compile(r"updating the model|preparing the items|^\w+ing\b.*[…%]$")


class Timing(NamedTuple):
    seconds: float  # of CPU time, over all threads and child processes
    clock: float
    silent: float
    megabytes: int


class TooSlow(Exception):
    pass


def _give_up(*_):
    raise TooSlow


def _peak(process):
    """A process that has ended has none."""
    found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process}/status").read_text())
    return int(found[1]) // 1000 if found else 0


def _is_mute(window):
    """Whether someone waits for the window, and nothing in it says so."""
    return (
        any(each.busy and each.objectName() not in _UNAWAITED for each in window.findChildren(Worker))
        and not any(each.isVisible() for each in window.findChildren(ProgressView))
        and not any(
            each.isVisible() and _BUSY_WORDS.search(each.text()) for each in window.findChildren(QLabel)
        )
    )


class Stopwatch:
    def __init__(self, limit, profiles):
        self._limit, self._profiles = limit, profiles
        self._last = self._silent = self._last_of_command = self._peak_of_command = 0
        signal.signal(signal.SIGALRM, _give_up)

    def beat(self, *_):
        now = time.process_time()
        self._silent, self._last = max(self._silent, now - self._last), now

    def beat_of(self, process):
        """For a command, which has a clock and memory of its own."""
        fields = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()
        now = (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
        self._silent, self._last_of_command = max(self._silent, now - self._last_of_command), now
        self._peak_of_command = max(self._peak_of_command, _peak(process))

    def time(self, step, window=None):
        def look():
            # Searching the widgets is costly, so a short wait is let pass.
            if time.process_time() - self._last > 0.2 and not _is_mute(window):
                self.beat()

        heart, profile = QTimer(interval=50, timeout=look), cProfile.Profile()
        if window:
            heart.start()
        ctypes.CDLL(None).malloc_trim(0)
        Path("/proc/self/clear_refs").write_text("5")  # forgets the peak of the memory
        began, clock, self._last = sum(os.times()[:4]), time.perf_counter(), time.process_time()
        self._silent = self._last_of_command = self._peak_of_command = 0
        signal.setitimer(signal.ITIMER_REAL, self._limit, 1)  # again, since Qt swallows a slot's exception
        try:
            profile.runcall(step) if self._profiles else step()
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
            heart.stop()
        self.beat()
        seconds, clock = sum(os.times()[:4]) - began, time.perf_counter() - clock
        timing = Timing(seconds, clock, self._silent, self._peak_of_command or _peak("self"))
        if self._profiles:
            pstats.Stats(profile).sort_stats("cumtime").print_stats(35)
        return timing
