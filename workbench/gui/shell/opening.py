"""Getting from a file, a folder or a sample to an open project.

The slow imports are made here, inside the tasks, so that the welcome screen shows without them.
"""

from collections.abc import Callable, Sequence
from datetime import datetime
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from workbench.core.errors import Cancelled, WorkbenchError
from workbench.core.paths import real_path
from workbench.core.progress import Progress
from workbench.gui.common.dialog import run_dialog
from workbench.gui.common.messages import (
    PROJECTS,
    TABLE_PATTERNS,
    TABLES,
    attempt,
    choose,
    pick_files,
    pick_folder,
)
from workbench.gui.common.task import run_task
from workbench.session.samples import SampleProject, copy_sample, earlier_copy, latest_project, stem_for

if TYPE_CHECKING:
    from workbench.data.dataset import Dataset
    from workbench.session.session import Session


class Opening:
    def __init__(self, window: QWidget, show_project: Callable[["Session"], None]) -> None:
        self._window, self._show_project = window, show_project

    def choose_file(self) -> None:
        kinds = f"Tables and projects (*.wbp {TABLE_PATTERNS});;{PROJECTS};;{TABLES}"
        if paths := pick_files(self._window, "Open a project, or one or more tables", kinds, several=True):
            self.open_path(*paths)

    def choose_folder(self) -> None:
        if path := pick_folder(self._window, "Open a folder of images or texts"):
            self.open_path(path)

    def open_path(self, path: Path, *others: Path) -> None:
        """Several tables or folders make one project."""
        projects = [each for each in (path, *others) if each.suffix.lower() == ".wbp"]
        attempt(
            self._window,
            lambda: self._open_project(projects[0]) if projects else self._new_project(path, others),
        )

    def open_sample(self, sample: SampleProject) -> None:
        attempt(self._window, lambda: self._open_sample(sample))

    def _open_sample(self, sample: SampleProject) -> None:
        window, earlier = self._window, earlier_copy(sample)
        if earlier and (
            run_task(window, "Opening", lambda _: _is_untouched(earlier)) or self._resumes(earlier)
        ):
            self._open_project(earlier)
        else:
            self._open_project(run_task(window, "Copying the sample", lambda _: copy_sample(sample)))

    def _resumes(self, project: Path) -> bool:
        changed = datetime.fromtimestamp(project.stat().st_mtime)
        words = f"There is already a project for this: {project.name}, last changed on {changed:%d %B %Y}."
        choice = choose(self._window, "Continue?", words, ["Continue it", "Start a new project"])
        if choice is None:
            raise Cancelled
        return choice == 0

    def _new_project(self, data: Path, others: Sequence[Path]) -> None:
        data, others = real_path(data), list(map(real_path, others))
        if (earlier := latest_project(data.parent, stem_for(data))) and self._resumes(earlier):
            self._open_project(earlier)
            return

        def read(progress: Progress) -> "Dataset":
            from workbench.data.tables import TableOptions
            from workbench.session.creating import open_first

            return open_first(data, TableOptions(), progress, [(path, {}) for path in others])[0]

        dataset: Dataset | WorkbenchError
        try:
            dataset = run_task(self._window, f"Reading {data.name}", read)
        except WorkbenchError as error:
            # The dialog's reading options may be the remedy for a table.
            if (
                type(error) is not WorkbenchError
                or data.suffix.lower() not in TABLE_PATTERNS
                or not data.is_file()
            ):
                raise
            dataset = error
        from workbench.gui.dialogs.new_project import NewProjectDialog

        dialog = NewProjectDialog(self._window, data, dataset, others)
        run_dialog(dialog)
        if dialog.session is not None:
            self._show(dialog.session)

    def _open_project(self, path: Path) -> None:
        def read(progress: Progress) -> "Session":
            from workbench.session.linking import open_workspace

            import_module("workbench.learning.learner")  # or the imports below would freeze the window
            return open_workspace(path, None, progress)

        try:
            session = run_task(self._window, f"Opening {path.name}", read)
        except WorkbenchError as error:
            self._offer_backup(path, error)
            return
        from workbench.gui.commands.data import settle_missing_data

        if settle_missing_data(self._window, session):
            self._show(session)
        else:
            session.close()

    def _offer_backup(self, path: Path, error: WorkbenchError) -> None:
        from workbench.storage.backups import DamagedProject, restore

        if not isinstance(error, DamagedProject) or error.backup is None:
            raise error
        if choose(self._window, "The project is damaged", str(error), ["Open a copy of the backup"]) == 0:
            self._open_project(restore(path))

    def _show(self, session: "Session") -> None:
        def load(progress: Progress) -> None:
            from workbench.session import planning, training

            training.warm_up(session.settings)
            planning.warm_up(session)

        # Loading a compiled library holds the interpreter's lock, which must not happen while someone types.
        run_task(self._window, "Loading the model", load)
        self._show_project(session)


def _is_untouched(project: Path) -> bool:
    from workbench.session.linking import is_untouched

    return is_untouched(project)
