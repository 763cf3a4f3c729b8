"""All that a command prints or asks, and the progress bar that it shows in between."""

import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import typer

if TYPE_CHECKING:
    from rich.progress import Progress as Display

    from workbench.api.project import Project

_QUIET_SECONDS, _FRAME_SECONDS = 0.3, 0.1  # shorter work shows no bar
_STALE_SECONDS = 1.0  # a task that has not reported for so long has made way for one that has no name
_UNNAMED = "Working", 0, 0


class _Bar:
    """A thread draws it, so that it also moves during work that reports no progress."""

    def __init__(self) -> None:
        self._report, self._reported, self._quiet_since = _UNNAMED, 0.0, 0.0
        self._lock = threading.Lock()
        self._display: Display | None = None

    @property
    def is_shown(self) -> bool:
        return self._display is not None

    def report(self, task: str, done: int, total: int) -> None:
        self._report, self._reported = (task, done, total), time.monotonic()

    @contextmanager
    def shown(self) -> Iterator[None]:
        """On standard error, if that is a terminal."""
        with self.paused():
            if sys.stderr.isatty():
                self._display = _new_display()
                threading.Thread(target=self._draw, args=[self._display], daemon=True).start()
        try:
            yield
        finally:
            with self.paused():
                self._display = None

    @contextmanager
    def paused(self) -> Iterator[None]:
        with self._lock:
            if self._display and self._display.live.is_started:
                self._display.stop()
            self._report = _UNNAMED
            try:
                yield
            finally:
                self._quiet_since = time.monotonic()

    def _draw(self, display: "Display") -> None:
        drawn, line = None, display.add_task("")
        while True:
            time.sleep(_FRAME_SECONDS)
            with self._lock:
                if display is not self._display:
                    return
                if (now := time.monotonic()) - self._quiet_since > _QUIET_SECONDS:
                    task, done, total = self._report if now - self._reported < _STALE_SECONDS else _UNNAMED
                    if drawn != (task, total):  # the time left is estimated anew
                        display.remove_task(line)
                        drawn, line = (task, total), display.add_task(task, total=total or None)
                    display.start()
                    display.update(line, completed=done, refresh=True)


def _new_display() -> "Display":
    from rich import progress as parts
    from rich.console import Console

    return parts.Progress(
        parts.SpinnerColumn("line"),
        parts.TextColumn("{task.description}", markup=False),
        parts.BarColumn(),
        parts.TaskProgressColumn(),
        parts.TimeRemainingColumn(),
        console=Console(stderr=True),
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
    )


bar = _Bar()


def say(text: str = "", *, aside: bool = False) -> None:
    with bar.paused():
        typer.echo(text, err=aside)


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Users' text is never read as markup."""
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    table = Table(*(Column(Text(title)) for title in header), box=None, pad_edge=False)
    for row in rows:
        table.add_row(*row)
    with bar.paused():
        Console(markup=False, highlight=False, emoji=False).print(table)


def consent(download: bool | None) -> Callable[[str], bool]:
    """Asks where someone can answer; otherwise announces, unless --no-download was given."""

    def decide(notice: str) -> bool:
        if download is False:
            return False
        with bar.paused():
            typer.echo(notice, err=True)
            if download is None and sys.stdin.isatty():
                return typer.confirm("Download it?", default=True, err=True)
            typer.echo("Downloading; --no-download declines.", err=True)
        return True

    return decide


@contextmanager
def opened(path: Path, download: bool | None = None, question: str | None = None) -> Iterator["Project"]:
    """Open a project, and say if its data has changed."""
    from workbench.api.project import Project

    with Project.open(path, download=consent(download), progress=bar.report) as project:
        if project.data_changes:
            say(f"The data has changed. {project.data_changes}", aside=True)
        if project.data_changes.held:
            say("To decide on those, open the project and use File > Labels held aside.", aside=True)
        yield project if question is None else project.question(question)
