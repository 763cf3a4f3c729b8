"""Writing labels and predictions to files. An export appears whole or not at all."""

from collections.abc import Callable, Sequence
from pathlib import Path

from workbench.analysis.groups import By
from workbench.core.errors import WorkbenchError
from workbench.core.files import replacing
from workbench.core.progress import Progress, no_progress
from workbench.core.results import Prediction
from workbench.goals.base import on_parents
from workbench.io.exports import images, label_studio
from workbench.io.exports.formats import FORMATS, SHEET_WRITERS, check_ending, fitted_plan, format_for
from workbench.io.exports.label_sheets import prediction_sheet
from workbench.io.exports.paths import safe_file, safe_folder
from workbench.io.exports.sheet import Export, ExportPlan
from workbench.io.portable.model import PortableModel, contents_in_words
from workbench.project.state import ProjectState
from workbench.project.trainer import PoolModel

__all__ = [
    "FORMATS",
    "ExportPlan",
    "checked_plan",
    "export",
    "export_prediction",
    "export_warning",
    "preview",
]

_PREDICTION_FORMATS = ("csv", "xlsx", "jsonl", "parquet", "numpy")

_WITHOUT_SUGGESTIONS = (
    "For other data the model has no suggestions to go by, so it may be less accurate there than on this "
    "project's items. The dataset card gives its accuracy without them."
)
_OF_PARENTS = (
    "Their class is that parent, whose probability is divided evenly among the classes under it. Where "
    "classes are numbered, theirs is -1."
)
_NO_LABELS = "The model has no labels to predict from. Label some items first."


def export(
    state: ProjectState,
    plan: ExportPlan,
    out: Path,
    model: Callable[[], PoolModel],
    progress: Progress = no_progress,
) -> int:
    """Returns the number of rows written. Options that the format does not offer are passed over."""
    plan = fitted_plan(state, plan)
    chosen = FORMATS[plan.format]
    if not chosen.suits(state):
        raise WorkbenchError("This project has no images to put into folders. Choose another format.")
    out = safe_file(state, out) if chosen.suffix else safe_folder(state, out)
    check_ending(out, plan.format)
    if plan.wants_predictions or plan.format == "model":
        require_guesses(state, model)
    # A card can do without the model's figures when the data is away.
    do_without = plan.format == "card" and state.linked_pool is None
    job = Export(state, plan, model() if chosen.needs_model(plan) and not do_without else None, progress)
    return chosen.write(job, out)


def preview(
    state: ProjectState, plan: ExportPlan, model: PoolModel | None, count: int = 8
) -> tuple[list[str], list[list[str]]]:
    """The header and the first rows. Without a `model`, the model's columns are empty."""
    plan = fitted_plan(state, plan)
    columns = FORMATS[plan.format].sheet(Export(state, plan, model, limit=count)).part(slice(0, count))
    rows = zip(*(column.to_pylist() for column in columns.values()), strict=True)
    return list(columns), [[_shown(cell) for cell in row] for row in rows]


def unchecked_in_words(state: ProjectState, is_for_pool: bool) -> str:
    """What the predictions rest on, where that is not what the person would expect."""
    if not state.log.labeled:
        priors = "the suggestions" if state.suggestions and is_for_pool else "the class names"
        return f"There are no labels yet, so the predictions rest on {priors} alone and are unchecked."
    return _WITHOUT_SUGGESTIONS * bool(state.suggestions and not is_for_pool)


def export_warning(state: ProjectState, plan: ExportPlan, out: Path) -> str | None:
    """What to tell the user once `out` is written: what it leaves out, or what it gives away."""
    plan = fitted_plan(state, plan)
    unchecked = unchecked_in_words(state, is_for_pool=plan.format != "model")
    if plan.format == "model":
        return f"{contents_in_words(PortableModel.load(out))} {unchecked}".strip()
    job, options = Export(state, plan, None), FORMATS[plan.format].offers(state)
    said: list[str | None] = [unchecked * plan.wants_predictions, _gone_in_words(state, plan)]
    if "whole_pool" in options and plan.format != "folders" and state.linked_pool:
        said += on_parents(state, _OF_PARENTS)
    if job.split:
        said.append(job.split.in_words(plan.wants_predictions))
    if plan.with_table and (left_out := ", ".join(state.spec.left_out)):
        said.append(f"Your whole table is in the file, with the columns that you left out: {left_out}.")
    if plan.format == "folders":
        said.append(images.remarks(job))
    elif "with_image_metadata" in options and state.linked_pool:
        said.append(images.withheld_in_words(job))
    if plan.format == "label-studio" and (folder := label_studio.picture_folder(job, out)):
        said.append(
            f"Label Studio could not show your own files, so the tasks point at pictures in {folder}. "
            "Make the folder above that its document root."
        )
    return " ".join(filter(None, said)) or None


def _gone_in_words(state: ProjectState, plan: ExportPlan) -> str | None:
    gone = sum(state.items[number].position is None for number in state.log.labeled)
    if not gone or not (plan.with_table or plan.format == "huggingface"):
        return None
    return (
        f"Labeled items that are no longer in the data are left out: {gone:,}. "
        "To get their labels too, export a CSV file without your own table."
    )


def checked_plan(
    state: ProjectState, out: Path, name: str | None, by: By | None = None, **options: bool
) -> ExportPlan:
    """For callers without a dialog, who would not see that an option has no effect."""
    name = format_for(out, name)
    if by is not None and name != "counts":
        raise WorkbenchError(f'The format {name} has no groups. Leave out "by", or choose the format counts.')
    for option, asked in options.items():
        if asked and option not in FORMATS[name].offers(state):
            is_heeded = option in FORMATS[name].options
            subject = state.spec.kind.description.capitalize() if is_heeded else f"The format {name}"
            raise WorkbenchError(
                f'{subject} cannot be exported "{option.replace("_", " ")}". Leave that out.'
            )
    return ExportPlan(name, by=by, **options)


def require_guesses(state: ProjectState, model: Callable[[], PoolModel]) -> None:
    if not state.log.labeled and not (state.has_head_start and model().has_guesses):
        raise WorkbenchError(_NO_LABELS)


def export_prediction(
    state: ProjectState | None,
    predict: Callable[[], Prediction],
    out: Path,
    also_protect: Sequence[Path],
    format: str | None,
    progress: Progress,
) -> int:
    """Returns the number of rows written. It refuses before any time is spent on predicting."""
    safe_file(state, out, also_protect)
    name = format_for(out, format)
    if name not in _PREDICTION_FORMATS:
        known = ", ".join(_PREDICTION_FORMATS)
        raise WorkbenchError(f"Predictions cannot be written as {name}. Use {known}.")
    check_ending(out, name)
    sheet = prediction_sheet(predict())
    with replacing(safe_file(state, out, also_protect)) as draft:  # predicting can take long
        SHEET_WRITERS[FORMATS[name].suffix](sheet, draft, progress)
    return sheet.count


def _shown(cell: object) -> str:
    return "" if cell is None else f"{cell:.4g}" if isinstance(cell, float) else str(cell)
