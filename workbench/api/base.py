"""What the parts of `Project` share, and what a project is."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from os import PathLike
from pathlib import Path
from typing import Any, Self

from workbench.core.errors import WorkbenchError
from workbench.core.paths import AnyPath
from workbench.core.progress import Progress
from workbench.data.tables import TableOptions
from workbench.project.extraction import Consent
from workbench.project.state import ProjectState
from workbench.project.trainer import PoolModel
from workbench.session import adding, planning
from workbench.session.passes import Pass
from workbench.session.session import Session
from workbench.session.training import CurrentModel

Data = AnyPath | Sequence[AnyPath]
Which = int | str | None  # a batch, "all", or None for the one that is worked on
Readings = TableOptions | Sequence[TableOptions | None] | None  # for all files, or one for each


class ProjectBase:
    def __init__(self, session: Session, download: Consent, progress: Progress) -> None:
        self._session, self._consent, self._progress = session, download, progress
        self._models = CurrentModel(download, progress)
        self._page: set[str] = set()  # the last one's items
        self._passed: set[str] = set()  # those that were left out when their page was confirmed
        self._planned_at: object = None
        self._pass: Pass | None = None
        self._views: dict[Session, Any] = {}  # of each question that has been asked for
        self._is_whole = True  # it stands for all questions, where a call can be about several

    def _for(self, session: Session) -> Self:
        if session not in self._views:
            view = self._views[session] = type(self)(session, self._consent, self._progress)
            view._views, view._models, view._is_whole = self._views, self._models, False
        return self._views[session]

    @property
    def path(self) -> Path:
        """The project's file."""
        return self._session.path

    @property
    def classes(self) -> list[str]:
        """The names of the classes that the model predicts, in order. `class_info` has their parents too."""
        return list(self._now.classes.names)

    @property
    def items(self) -> list[str]:
        """Every item's id, in the data's order."""
        return list(self._now.pool.ids)

    @property
    def annotator(self) -> str:
        """The name under which answers are recorded."""
        return self._now.annotator

    @property
    def strategy(self) -> str:
        """What chooses the items: "auto", "fsal", "eapc" or "random". It can be set."""
        return self._now.settings.strategy

    @strategy.setter
    def strategy(self, name: str) -> None:
        self.configure(strategy=name)

    @property
    def settings(self) -> dict[str, Any]:
        """Each setting's value, by name. `configure` changes them."""
        return asdict(self._now.settings) | {"repeat_every": self._session.repeat_every}

    def configure(self, **settings: Any) -> None:
        """Change any of `settings`, such as `strategy` or `sigma`."""
        if unknown := settings.keys() - self.settings.keys():
            raise WorkbenchError(
                f"There is no setting {min(unknown)!r}. Use one of: {', '.join(self.settings)}."
            )
        repeat_every = settings.pop("repeat_every", self._session.repeat_every)
        changed = replace(self._session.settings, **settings)
        self._session.set_repeats(repeat_every)
        self._session.set_settings(changed)

    @property
    def _now(self) -> Session:
        self._session.catch_up()
        return self._session

    def _about(self, batch: Which) -> ProjectState:
        session = self._now
        if batch not in (None, "all", *range(1, (count := session.spec.batch_count) + 1)):
            raise WorkbenchError(f'There is no batch {batch!r}. Give a number from 1 to {count}, or "all".')
        return session if batch is None else session.of_batch(None if batch == "all" else int(batch))

    def _rows(self, items: str | Iterable[str]) -> list[int]:
        several = isinstance(items, Iterable) and not isinstance(items, str)
        return [self._session.row_of(item) for item in (items if several else [str(items)])]

    def _model(self) -> PoolModel:
        return self._models.fit(self._now)

    def _planned(self) -> Session:
        """The session, with a plan that reflects every label."""
        session = self._now
        now = session.revision, len(session.rounds)
        if self._planned_at != now or session.plan is None:
            session.planned = planning.plan(session, self._model, session.planned, self._progress)
            self._planned_at = now
        return session


def as_paths(paths: AnyPath | Iterable[AnyPath]) -> list[Path]:
    return [Path(paths)] if isinstance(paths, str | PathLike) else [Path(path) for path in paths]


def with_readings(data: Data, table: Readings) -> list[tuple[Path, TableOptions]]:
    if not (paths := as_paths(data)):
        raise WorkbenchError("Name at least one table or folder.")
    if table is None or isinstance(table, TableOptions):
        table = adding.for_each_file(paths, table or TableOptions())
    if len(table) != len(paths):
        raise WorkbenchError(f"Give one TableOptions for all files, or one for each of the {len(paths)}.")
    return [(path, options or TableOptions()) for path, options in zip(paths, table, strict=True)]
