"""A project's files or folders: adding some, mapping their columns, and choosing the batch."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeVar

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QAbstractItemView, QCheckBox, QComboBox, QHeaderView, QWidget

from workbench.core.errors import WorkbenchError
from workbench.core.paths import real_path
from workbench.core.progress import Progress
from workbench.data.tables import TableOptions
from workbench.data.tables.ambiguities import UnclearData, choices_in, with_choices
from workbench.gui.common.dialog import Dialog
from workbench.gui.common.layout import STRETCH, column, holding, row
from workbench.gui.common.messages import TABLES, attempt, pick_files, pick_folder
from workbench.gui.common.task import run_task
from workbench.gui.common.widgets import Line, TextGrid, button, choices, narrowable, text
from workbench.gui.dialogs.ambiguities import ask_readings
from workbench.project.state import ProjectState
from workbench.session.linking import Choices
from workbench.session.previews import SourcePreview

T = TypeVar("T")
Additions = dict[Path, Choices]
Previewer = Callable[[Additions, Progress], list[SourcePreview]]
_MOST_SHOWN = 60  # columns; those that need a look come first


def pick_sources(parent: QWidget, is_folder: bool) -> list[Path]:
    if is_folder:
        return [real_path(path) for path in [pick_folder(parent, "Add a folder")] if path]
    return list(map(real_path, pick_files(parent, "Add files", TABLES, several=True)))


def answering(parent: QWidget, additions: Additions, run: Callable[[], T]) -> T:
    """Call `run` until none of the `additions` is unclear. They take in the person's answers."""
    while True:
        try:
            return run()
        except UnclearData as error:
            if error.path not in additions:
                raise
            options = with_choices(TableOptions(), additions[error.path])
            additions[error.path] = choices_in(ask_readings(parent, error, options))


class SourcesDialog(Dialog):
    """The `additions` can be changed. Any other source that the `preview` lists is only shown."""

    def __init__(
        self, parent: QWidget, title: str, additions: Additions, preview: Previewer, is_folder: bool
    ) -> None:
        super().__init__(parent, title, "OK")
        self.additions, self._preview, self._is_folder = dict(additions), preview, is_folder
        self._sources: list[SourcePreview] = []
        self.boxes: dict[str, QComboBox] = {}
        self.files, self.columns = TextGrid("Sources"), TextGrid("Columns of the chosen source")
        self.files.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.files.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.columns.setSelectionMode(QAbstractItemView.SelectionMode.NoSelection)
        self.columns.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 13)
        self.columns.horizontalHeader().setStretchLastSection(True)
        adding = "Add a folder…" if is_folder else "Add files…"
        self.add = button(adding, lambda: attempt(self, self._add), "compact")
        self.remove = button("Remove", lambda: attempt(self, self._remove), "compact")
        self.heading, self.below = Line(role="heading"), column(spacing=4)
        mapping = holding(column(self.heading, (self.columns, 1), spacing=5))
        mapping.setVisible(not is_folder)
        files = column(
            text("Sources", "heading"), (self.files, 1), row(self.add, self.remove, STRETCH), spacing=5
        )
        self.arrange((row((files, 4), (mapping, 5), spacing=16), 1), self.below)
        self.resize(*((620, 380) if is_folder else (1080, 560)))
        self.files.currentCellChanged.connect(self._show_columns)
        self._read(self.additions)

    def carry_out(self) -> None:
        for place, source in enumerate(self._sources):
            if source.problem:
                self.files.selectRow(place)
                raise WorkbenchError(source.problem)

    def _read(self, additions: Additions, chosen: Path | None = None) -> None:
        """Nothing changes if they cannot be read."""
        read = partial(run_task, self, "Reading the data", partial(self._preview, additions))
        self._sources, self.additions = answering(self, additions, read), additions
        lines = [
            [
                each.name,
                each.layout,
                f"{each.records:,}",
                "⚠ Needs a look" if each.problem else f"In batch {each.batch}" if each.batch else "New",
            ]
            for each in self._sources
        ]
        wanted = [at for at, each in enumerate(self._sources) if each.path == chosen] or [
            at for at, each in enumerate(self._sources) if each.problem
        ]
        with QSignalBlocker(self.files):
            self.files.fill(["Name", "Layout", "Records", ""], lines)
            self.files.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
            self.files.setColumnHidden(1, not any(each.layout for each in self._sources))
            self.files.selectRow(wanted[0] if wanted else len(lines) - 1)
        self._show_columns()

    def _show_columns(self) -> None:
        source = self._sources[self.files.currentRow()]
        is_open = source.path in self.additions
        self.remove.setEnabled(is_open and source is not self._sources[0])
        self.problem.setText(source.problem)
        self.heading.setText(f"The columns of {source.name}")
        names = list(source.columns)
        if len(names) > _MOST_SHOWN:
            names = sorted(names, key=lambda name: source.columns[name] == name)[:_MOST_SHOWN]
        self.columns.setRowCount(0)
        lines = [[name, source.columns[name] or "None", source.examples.get(name, "")] for name in names]
        self.columns.fill(["In the project", "In this file", "Example"], lines)
        self.columns.setColumnWidth(1, 190)
        self.boxes = {}
        for line, name in enumerate(names if is_open and source.offered else ()):
            offered = dict.fromkeys(filter(None, [*source.offered, source.columns[name]]))
            entries = [("None", ""), *((each, each) for each in offered)]
            box = self.boxes[name] = narrowable(
                choices(f"The column for {name}", entries, source.columns[name])
            )
            if name in source.missing:
                box.setPlaceholderText("Choose…")
                box.setCurrentIndex(-1)
            box.activated.connect(partial(self._map, source.path, name))
            self.columns.setCellWidget(line, 1, box)

    def _map(self, path: Path, name: str, _: int) -> None:
        before, written = self.additions[path], self.boxes[name].currentData()
        chosen = {**before, "columns": {**before.get("columns", {}), name: written}}
        attempt(self, lambda: self._read(self.additions | {path: chosen}, path))

    def _add(self) -> None:
        known = {each.path for each in self._sources}
        if paths := [path for path in pick_sources(self, self._is_folder) if path not in known]:
            self._read(self.additions | {path: {} for path in paths})

    def _remove(self) -> None:
        gone = self._sources[self.files.currentRow()].path
        self._read({path: chosen for path, chosen in self.additions.items() if path != gone})


class ProjectSourcesDialog(SourcesDialog):
    """Of an open project. New sources may begin a batch; without any, another batch can be taken up."""

    def __init__(
        self, parent: QWidget, state: ProjectState, additions: Additions, preview: Previewer, is_stated: bool
    ) -> None:
        count = state.spec.batch_count
        self.new_batch = QCheckBox(f"Make them batch {count + 1}, with a statement of its own")
        self.new_batch.setChecked(is_stated)
        stays = "Your statement then stays, for the items that it is about. Otherwise it is withdrawn."
        joins = "Otherwise they join the present items, and one statement covers them all."
        batches = [(each.batch_title, each.last_batch) for each in state.batches]
        self.batch = choices("The batch to work on", batches, state.last_batch)
        self._joining = holding(
            column(self.new_batch, text(stays if is_stated else joins, "small"), spacing=2)
        )
        self._choosing = holding(row(text("Work on"), self.batch, STRETCH))
        super().__init__(parent, "Sources and batches", additions, preview, state.spec.kind.is_folder)
        self.below.addWidget(self._joining)
        self.below.addWidget(self._choosing)
        self._show_choice()

    def _show_columns(self) -> None:
        super()._show_columns()
        if self._joining.parent():
            self._show_choice()

    def _show_choice(self) -> None:
        self._joining.setVisible(bool(self.additions))
        self._choosing.setVisible(not self.additions and self.batch.count() > 1)
        self.go.setText("Add" if self.additions else "OK")
