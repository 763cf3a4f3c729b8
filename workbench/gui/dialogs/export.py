"""Exporting, with a preview of what will be written."""

from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path

import numpy as np
from PySide6.QtCore import QStandardPaths
from PySide6.QtWidgets import QCheckBox, QLabel, QListWidget, QWidget

from workbench.core.errors import Cancelled, WorkbenchError
from workbench.core.paths import data_folder
from workbench.core.progress import Progress
from workbench.core.results import About
from workbench.core.wording import counted
from workbench.gui.common.dialog import Dialog
from workbench.gui.common.layout import STRETCH, column, form, framed, holding, row
from workbench.gui.common.messages import pick_target
from workbench.gui.common.task import run_task
from workbench.gui.common.widgets import (
    TextGrid,
    choices,
    having,
    hide_if,
    narrowable,
    refill,
    selectable,
    text,
    text_line,
)
from workbench.gui.common.wording import without_options
from workbench.gui.goal_views import title_of, view_of
from workbench.gui.session.controller import Controller
from workbench.io.exports import FORMATS, ExportPlan, export, export_warning, on_certainty, preview
from workbench.io.exports.follow_ups import GONE, rows_of
from workbench.io.exports.sheet import Export
from workbench.project.state import ProjectState
from workbench.project.trainer import PoolModel, Trainer
from workbench.session.session import Session

_PREVIEWED = 12
_NOUNS = {
    "camtrap-dp": "Camtrap DP",
    "card": "card",
    "codebook": "codebook",
    "counts": "counts",
    "crowd-kit": "answers",
    "draws": "draws",
    "folders": "by class",
    "huggingface": "dataset",
    "model": "model",
    "prisma": "flow diagram",
    "ris": "references",
}
_OPTIONS = {
    "whole_pool": "Every item, not only the labeled ones",
    "predictions": "The model's predictions, in columns of their own",
    "with_table": "My whole table too, even columns that I left out",
    "test_split": "Random answers kept back, to test a model",
    "with_features": "The features that the model learns from",
}
_REFITTED = (
    " The model fills in its rows without the answers that are kept back, so a goal's result does not "
    "cover this file."
)
_PRIVATE = {
    "with_notes": "The notes on items",
    "with_login_names": "Names taken from a computer's login",
    "with_image_metadata": "The images' details of patients, devices and places",
    "with_capture_times": "When each photo was taken",
    "exact_model": "The exact model, from which items' values can be worked out",
}
_ABOUT = {
    "title": "The project's name",
    "description": "What the items are, and what the labels mean",
    "source": "Where the data came from, and whom to credit",
    "licence": "Such as CC BY 4.0. The data's own licence still holds",
}


class ExportDialog(Dialog):
    def __init__(
        self, parent: QWidget, session: Session, controller: Controller | None, first: str | None = None
    ) -> None:
        """`controller` is None when the data is missing; the labels alone can still be written.

        Without a `first` format, it starts at what a goal that is reached has made.
        """
        super().__init__(parent, "Export", "Export…")
        self._session, self._controller, self.outcome = session, controller, ""
        self._modeling = controller.modeling if controller else None
        self.formats = having(QListWidget(), accessibleName="Format", spacing=3)
        self.preview = TextGrid("Preview")
        self.formats.addItems([entry.title for entry in FORMATS.values()])
        has_tags = any(each.classes.takes_several for each in session.questions)
        for place, entry in enumerate(FORMATS.values()):
            self.formats.setRowHidden(place, not entry.suits(session) or (entry.is_for_tags and not has_tags))
        names = [each.question.name for each in session.questions]
        asked = [("All questions", None), *((f"Only “{name}”", name) for name in names)]
        self.question = narrowable(choices("The questions to export", asked))
        hide_if(len(names) == 1, self.question)
        self.only = narrowable(choices("The class to export"))
        self.formats.setFixedWidth(210)
        self.goal_words, made = _goal_result(controller)
        self._first = ExportPlan(first) if first else made
        self.formats.setCurrentRow(list(FORMATS).index(self._first.format))
        self.options = {name: QCheckBox(title) for name, title in (_OPTIONS | _PRIVATE).items()}
        self.options["whole_pool"].setChecked(self._first.whole_pool)
        self._private = text("Private, and left out unless you tick it:", "muted")
        self.meaning, self._size = text(wrap=True), text(role="heading")
        self.about = {
            name: text_line(name, getattr(session.about, name), placeholderText=hint)
            for name, hint in _ABOUT.items()
        }
        self._about_form = holding(form({name.capitalize(): line for name, line in self.about.items()}))
        self.utc_offset = text_line("The cameras' offset from UTC", "", placeholderText="Such as +02:00")
        self._zone = holding(row(text("The cameras' clocks were ahead of UTC by"), self.utc_offset, STRETCH))
        self.utc_offset.editingFinished.connect(self._refresh)
        boxes = row(
            column(*map(self.options.__getitem__, _OPTIONS), STRETCH),
            column(self._private, *map(self.options.__getitem__, _PRIVATE), STRETCH),
            STRETCH,
            spacing=32,
        )
        details = column(self.meaning, boxes, self._zone, self._about_form, self._size, (self.preview, 1))
        notice = framed(column(self.goal_words, margin=(10, 6, 10, 6)), "notice")
        hide_if(not self.goal_words.text(), notice)
        self.arrange(
            notice, (row(column(self.question, self.only, (self.formats, 1)), (details, 1), spacing=16), 1)
        )
        self.resize(1040, 560)
        self.formats.currentRowChanged.connect(self._refresh)
        self.question.currentIndexChanged.connect(self._list_classes)
        self.only.currentIndexChanged.connect(self._refresh)
        for box in self.options.values():
            box.clicked.connect(self._refresh)
        self._list_classes()

    def _list_classes(self) -> None:
        titles = [each.name for each in self._state().classes.entries]
        refill(self.only, [("All classes", None), *((f"Only “{name}”", name) for name in titles)])
        self._refresh()

    def plan(self) -> ExportPlan:
        chosen = {name: box.isChecked() and not box.isHidden() for name, box in self.options.items()}
        name = list(FORMATS)[self.formats.currentRow()]
        final_first = self._first.final_first and chosen["whole_pool"]
        is_whole = self.question.currentData() is None
        return ExportPlan(
            name,
            by=None,
            utc_offset=self.utc_offset.text(),
            class_name=self.only.currentData() if FORMATS[name].takes_class else None,
            final_first=final_first,
            every_question=is_whole and name != "ris",
            **chosen,
        )

    @property
    def _asked(self) -> list[Session]:
        name = self.question.currentData()
        return self._session.questions if name is None else [self._session.question_named(name)]

    def _state(self) -> ProjectState:
        return (self._session if self.question.currentData() is None else self._asked[0]).frozen()

    def _model_of(self, state: ProjectState, model: PoolModel, progress: Progress) -> PoolModel:
        """From that of the question on screen."""
        if state.question.number == self._session.question.number:
            return model
        return Trainer(model.features).fit(state.fit_request(), progress)

    def carry_out(self) -> None:
        plan, project = self.plan(), self._session.path
        entry = FORMATS[plan.format]
        suggestion = suggested_path(project, plan.format)
        title = "Export" if entry.suffix else "Name the new folder"
        kinds = ";;".join(f"{entry.title} (*{ending})" for ending in (entry.suffix, *entry.other_endings))
        if (out := pick_target(self, title, suggestion, kinds)) is None:
            raise Cancelled
        final_model = self._modeling.final_model() if self._modeling else self._no_model
        about = About(**{name: line.text().strip() for name, line in self.about.items()})
        if self._controller is None:
            self._session.set_about(about)
        elif about != self._session.about and not self._controller.edit(
            partial(self._session.set_about, about)
        ):
            raise WorkbenchError(
                "The description could not be saved in the project, so nothing was exported."
            )
        state = self._state()
        self.outcome = run_export(
            self, state, plan, out, lambda told: self._model_of(state, final_model(told), told)
        )

    def _no_model(self, progress: Progress) -> PoolModel:
        raise WorkbenchError("This needs the model, and the model needs the data. Find the data first.")

    def _refresh(self) -> None:
        state, entry = self._state(), FORMATS[self.plan().format]
        offered = {name for name in entry.offers(state) if self._modeling or name in _PRIVATE}
        offered -= set() if state.aliases else {"with_login_names"}
        for name, box in self.options.items():
            box.setVisible(name in offered)
        self.only.setEnabled(entry.takes_class)
        self._private.setVisible(not offered.isdisjoint(_PRIVATE))
        whole, predictions = self.options["whole_pool"], self.options["predictions"]
        predictions.setEnabled(not whole.isChecked())
        predictions.setChecked(predictions.isChecked() or whole.isChecked())
        self._zone.setVisible(entry.needs == "capture times")
        plan = self.plan()
        self._about_form.setVisible(plan.format in ("card", "huggingface"))
        is_refitted = plan.test_split and plan.wants_predictions
        self.meaning.setText(
            " ".join([entry.description + _REFITTED * is_refitted, *on_certainty(state, plan)])
        )
        self.problem.clear()
        self._preview(state, plan)

    def _preview(self, state: ProjectState, plan: ExportPlan) -> None:
        modeling = self._modeling
        numbers = Export(state, plan, None).labeled_numbers
        rows = rows_of(state, numbers)
        rows, labeled = rows[rows != GONE], len(numbers)
        size = (
            f"all {len(state.pool):,} items, {len(rows):,} of them labeled"
            if plan.wants_every_item
            else counted(labeled, "labeled item")
        )
        if plan.class_name and plan.wants_every_item:
            size = f"the items of “{plan.class_name}”"
        headings = {"model": f"The model of {size}", "prisma": "The diagram's numbers"}
        self._size.setText(headings.get(plan.format, f"Preview: {size}"))
        model = modeling.model if modeling and modeling.is_current else None
        if self._controller is not None and plan.format not in ("card", "counts", "model", "prisma"):
            rows = np.arange(len(state.pool)) if plan.wants_every_item else rows
            if plan.class_name and plan.wants_every_item:  # which rows those are is not known yet
                self._withhold_preview(size, "may give away the model's guesses")
                return
            rows = rows[:_PREVIEWED]
            if any(self._controller.project.of(each).hidden_rows()[rows].any() for each in self._asked):
                self._withhold_preview(size, "would give away items to answer blind")
                return
            for each in self._asked:
                each.sightings.add_labels(rows.tolist())
                if (model and labeled and plan.wants_predictions) or plan.format == "draws":
                    each.sightings.add(rows.tolist())

        shown = 100 if plan.format == "prisma" else _PREVIEWED

        def first_rows(progress: Progress) -> tuple[list[str], list[list[str]]]:
            return preview(state, plan, model and self._model_of(state, model, progress), shown)

        try:
            self.preview.fill(*run_task(self, "Previewing", first_rows))
        except WorkbenchError as error:
            self.preview.fill([], [])
            self.problem.setText(without_options(str(error)))

    def _withhold_preview(self, size: str, harm: str) -> None:
        self._size.setText(f"To export: {size}. No preview, as it {harm}.")
        self.preview.fill([], [])


def _goal_result(controller: Controller | None) -> tuple[QLabel, ExportPlan]:
    """What the goal says of an export now, and the export that it made."""
    words, plan = "", ExportPlan()
    if controller and (tracker := controller.tracker).goal.has_statement:
        words = (
            f"Your goal, “{title_of(tracker.goal)}”, is not reached yet. You can export what you have so far."
        )
        if tracker.is_reached and tracker.report:
            words = f"Your goal is reached. {tracker.report.status.text}"
            plan = ExportPlan(**view_of(tracker.goal).export)
    return selectable(text(words, wrap=True)), plan


def suggested_path(project: Path, format_name: str) -> Path:
    if project.is_relative_to(data_folder()):  # as a sample is, where nobody would find the export again
        documents = Path(QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation))
        project = (documents if documents.is_dir() else Path.home()) / project.name
    stem = f"{project.stem} {_NOUNS.get(format_name, 'labels')}"
    if format_name == "folders":  # which never replace an earlier export
        paths = (project.with_name(f"{stem} {n}" if n > 1 else stem) for n in count(1))
        return next(path for path in paths if not path.exists())
    return project.with_name(stem + FORMATS[format_name].suffix)


def run_export(
    parent: QWidget, state: ProjectState, plan: ExportPlan, out: Path, model: Callable[[Progress], PoolModel]
) -> str:
    """Returns the outcome in words."""

    def work(progress: Progress) -> int:
        return export(state, plan, out, lambda: model(progress), progress)

    rows = counted(
        run_task(parent, "Exporting", work), {"folders": "image", "ris": "reference"}.get(plan.format, "row")
    )
    what = f"the {_NOUNS[plan.format]}" if plan.format in ("card", "model", "prisma") else rows
    outcome = f"Exported {what} to {out}."
    return " ".join(filter(None, [outcome, export_warning(state, plan, out)]))
