"""Exporting, with a preview of what will be written."""

from collections.abc import Callable
from itertools import count, islice
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QLabel, QListWidget, QWidget

from workbench.core.errors import Cancelled, WorkbenchError
from workbench.core.progress import Progress
from workbench.core.results import About
from workbench.gui.common.dialog import Dialog
from workbench.gui.common.layout import STRETCH, column, form, framed, holding, row
from workbench.gui.common.messages import pick_target
from workbench.gui.common.task import run_task
from workbench.gui.common.widgets import TextGrid, having, hide_if, selectable, text, text_line
from workbench.gui.common.wording import counted
from workbench.gui.goal_views import title_of, view_of
from workbench.gui.session.controller import Controller
from workbench.io.exports import FORMATS, ExportPlan, export, export_warning, preview
from workbench.project.state import ProjectState
from workbench.project.trainer import PoolModel
from workbench.session.session import Session

_PREVIEWED = 12
_NOUNS = {
    "card": "card",
    "counts": "counts",
    "crowd-kit": "answers",
    "draws": "draws",
    "folders": "by class",
    "huggingface": "dataset",
    "model": "model",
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
        for place, entry in enumerate(FORMATS.values()):
            self.formats.setRowHidden(place, not entry.suits(session))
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
        choices = row(
            column(*map(self.options.__getitem__, _OPTIONS), STRETCH),
            column(self._private, *map(self.options.__getitem__, _PRIVATE), STRETCH),
            STRETCH,
            spacing=32,
        )
        details = column(self.meaning, choices, self._about_form, self._size, (self.preview, 1))
        notice = framed(column(self.goal_words, margin=(10, 6, 10, 6)), "notice")
        hide_if(not self.goal_words.text(), notice)
        self.arrange(notice, (row(self.formats, (details, 1), spacing=16), 1))
        self.resize(1040, 560)
        self.formats.currentRowChanged.connect(self._refresh)
        for box in self.options.values():
            box.clicked.connect(self._refresh)
        self._refresh()

    def plan(self) -> ExportPlan:
        chosen = {name: box.isChecked() and not box.isHidden() for name, box in self.options.items()}
        name = list(FORMATS)[self.formats.currentRow()]
        final_first = self._first.final_first and chosen["whole_pool"]
        return ExportPlan(name, by=None, final_first=final_first, **chosen)

    def carry_out(self) -> None:
        plan, project = self.plan(), self._session.path
        entry = FORMATS[plan.format]
        suggestion = suggested_path(project, plan.format)
        title = "Export" if entry.suffix else "Name the new folder"
        if (out := pick_target(self, title, suggestion, f"{entry.title} (*{entry.suffix})")) is None:
            raise Cancelled
        final_model = self._modeling.final_model() if self._modeling else self._no_model
        about = About(**{name: line.text().strip() for name, line in self.about.items()})
        if self._controller is None:
            self._session.set_about(about)
        elif about != self._session.about and not self._controller.set_about(about):
            raise WorkbenchError(
                "The description could not be saved in the project, so nothing was exported."
            )
        self.outcome = run_export(self, self._session.frozen(), plan, out, final_model)

    def _no_model(self, progress: Progress) -> PoolModel:
        raise WorkbenchError("This needs the model, and the model needs the data. Find the data first.")

    def _refresh(self) -> None:
        state, entry = self._session.frozen(), FORMATS[self.plan().format]
        offered = {name for name in entry.offers(state) if self._modeling or name in _PRIVATE}
        offered -= set() if state.aliases else {"with_login_names"}
        for name, box in self.options.items():
            box.setVisible(name in offered)
        self._private.setVisible(not offered.isdisjoint(_PRIVATE))
        whole, predictions = self.options["whole_pool"], self.options["predictions"]
        predictions.setEnabled(not whole.isChecked())
        predictions.setChecked(predictions.isChecked() or whole.isChecked())
        self._about_form.setVisible(self.plan().format in ("card", "huggingface"))
        is_refitted = self.plan().test_split and self.plan().wants_predictions
        self.meaning.setText(entry.description + _REFITTED * is_refitted)
        self.problem.clear()
        plan, modeling, labeled = self.plan(), self._modeling, len(state.log.labeled)
        size = (
            f"all {len(state.pool):,} items, {state.labeled_count():,} of them labeled"
            if plan.wants_every_item
            else counted(labeled, "labeled item")
        )
        self._size.setText(f"The model of {size}" if plan.format == "model" else f"Preview: {size}")
        model = modeling.model if modeling and modeling.is_current else None
        if self._controller is not None and plan.format not in ("card", "counts", "model"):
            rows = _first_rows(state, plan)
            if self._controller.hidden_rows()[rows].any():
                self._size.setText(
                    f"To export: {size}. No preview, as it would give away items to answer blind."
                )
                self.preview.fill([], [])
                return
            self._controller.sightings.add_labels(rows)
            if (model and labeled and plan.wants_predictions) or plan.format == "draws":
                self._controller.sightings.add(rows)
        try:
            self.preview.fill(
                *run_task(self, "Previewing", lambda _: preview(state, plan, model, _PREVIEWED))
            )
        except WorkbenchError as error:
            self.preview.fill([], [])
            self.problem.setText(str(error))


def _goal_result(controller: Controller | None) -> tuple[QLabel, ExportPlan]:
    """What the goal says of an export now, and the export that it made."""
    words, plan = "", ExportPlan()
    if controller and (tracker := controller.tracker).goal.has_statement:
        words = (
            f"Your goal, “{title_of(tracker.goal)}”, is not reached yet. You can export what you have so far."
        )
        if tracker.is_reached and tracker.is_current and tracker.report:
            words = f"Your goal is reached. {tracker.report.status.text}"
            plan = ExportPlan(**view_of(tracker.goal).export)
    return selectable(text(words, wrap=True)), plan


def suggested_path(project: Path, format_name: str) -> Path:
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

    rows = counted(run_task(parent, "Exporting", work), "image" if plan.format == "folders" else "row")
    outcome = f"Exported {f'the {plan.format}' if plan.format in ('card', 'model') else rows} to {out}."
    return f"{outcome} {warning}" if (warning := export_warning(state, plan, out)) else outcome


def _first_rows(state: ProjectState, plan: ExportPlan) -> list[int]:
    """Those that a preview shows."""
    if plan.wants_every_item:
        return list(range(min(len(state.pool), _PREVIEWED)))
    rows = (state.items[number].position for number in islice(state.log.labeled, _PREVIEWED))
    return [row for row in rows if row is not None]
