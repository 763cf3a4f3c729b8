"""Progress bars and questions in a terminal."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from workbench.core.progress import Progress, no_progress

if TYPE_CHECKING:
    from workbench.api.project import Project


class Terminal:
    """Shows one bar at a time on standard error, and none when that is not a terminal."""

    def __init__(self, download: bool | None = None) -> None:
        from rich import progress as bars
        from rich.console import Console

        self._download = download
        self._bars = bars.Progress(
            bars.TextColumn("{task.description}", markup=False),
            bars.BarColumn(),
            bars.TaskProgressColumn(),
            bars.TimeRemainingColumn(),
            console=Console(stderr=True),
            transient=True,
            redirect_stdout=False,
        )
        self._task, self._title = self._bars.add_task(""), ""
        self.progress: Progress = self._advance if sys.stderr.isatty() else no_progress

    def __enter__(self) -> "Terminal":
        return self

    def __exit__(self, *error: object) -> None:
        self._pause()

    def say(self, text: str, *, aside: bool = False) -> None:
        self._pause()
        typer.echo(text, err=aside)

    def consent(self, notice: str) -> bool:
        """Asks where someone can answer; otherwise announces, unless --no-download was given."""
        if self._download is False:
            return False
        self.say(notice, aside=True)
        if self._download is None and sys.stdin.isatty():
            return typer.confirm("Download it?", default=True, err=True)
        self.say("Downloading; --no-download declines.", aside=True)
        return True

    def _pause(self) -> None:
        if self._bars.live.is_started:
            self._bars.stop()

    def _advance(self, task: str, done: int, total: int) -> None:
        self._bars.start()
        if task != self._title:
            self._bars.remove_task(self._task)
            self._task, self._title = self._bars.add_task(task, total=total or None), task
        self._bars.update(self._task, completed=done, total=total or None)


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Users' text is never read as markup."""
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    table = Table(*(Column(Text(title)) for title in header), box=None, pad_edge=False)
    for row in rows:
        table.add_row(*row)
    Console(markup=False, highlight=False, emoji=False).print(table)


@contextmanager
def opened(
    path: Path, download: bool | None = None, question: str | None = None
) -> Iterator[tuple["Project", Terminal]]:
    """Open a project, and say if its data has changed."""
    from workbench.api.project import Project

    with (
        Terminal(download) as terminal,
        Project.open(path, download=terminal.consent, progress=terminal.progress) as project,
    ):
        if project.data_changes:
            terminal.say(f"The data has changed. {project.data_changes}", aside=True)
        if project.data_changes.held:
            terminal.say("To decide on those, open the project and use File > Labels held aside.", aside=True)
        yield project if question is None else project.question(question), terminal
