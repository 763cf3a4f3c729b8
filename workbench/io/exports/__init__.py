"""Writing labels and predictions to files. An export appears whole or not at all."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from workbench.analysis.insight import only_says_certain
from workbench.analysis.subsets import By
from workbench.core.errors import WorkbenchError, listing
from workbench.core.files import replacing
from workbench.core.progress import Progress, no_progress
from workbench.goals.base import on_parents
from workbench.io.exports import camtrap_dp, doccano, images, label_studio, prisma
from workbench.io.exports.draws import counted_parts
from workbench.io.exports.flow import flow_of
from workbench.io.exports.follow_ups import still_labeled
from workbench.io.exports.formats import (
    FORMATS,
    SHEET_WRITERS,
    check_ending,
    fitted_plan,
    format_for,
)
from workbench.io.exports.item_sheet import prediction_sheet
from workbench.io.exports.paths import safe_file, safe_folder
from workbench.io.exports.sheet import Export, ExportPlan
from workbench.io.portable.model import PortableModel, QuestionPrediction, contents_in_words
from workbench.project.state import ProjectState
from workbench.project.trainer import PoolModel

__all__ = [
    "FORMATS",
    "ExportPlan",
    "checked_plan",
    "export",
    "export_prediction",
    "export_warning",
    "on_certainty",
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
_NO_MODEL = "It has no labels yet, and so no predictions."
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
    out = (
        safe_file(state, out, is_picture=plan.format == "prisma")
        if chosen.suffix
        else safe_folder(state, out)
    )
    check_ending(out, plan.format)
    chosen.check_holds(Export(state, plan, None))
    if plan.wants_predictions or plan.format == "model":
        require_guesses(state, model, plan.every_question)
    # A card can do without the model's figures when the data is away.
    do_without = plan.format == "card" and state.linked_pool is None
    job = Export(state, plan, model() if chosen.needs_model(plan) and not do_without else None, progress)
    return chosen.write(job, out)


def preview(
    state: ProjectState, plan: ExportPlan, model: PoolModel | None, count: int = 8
) -> tuple[list[str], list[list[str]]]:
    """The header and the first rows. Without a `model`, the model's columns are empty."""
    plan = fitted_plan(state, plan)
    chosen = FORMATS[plan.format]
    chosen.check_holds(Export(state, plan, None))
    shows_model = plan.wants_predictions or plan.with_features or plan.format == "model"
    columns = chosen.sheet(Export(state, plan, model if shows_model else None, limit=count)).part(
        slice(0, count)
    )
    rows = zip(*(column.to_pylist() for column in columns.values()), strict=True)
    return list(columns), [[_shown(cell) for cell in row] for row in rows]


def unchecked_in_words(state: ProjectState, is_for_pool: bool) -> str:
    """What the predictions rest on, where that is not what the person would expect."""
    if not state.has_labels:
        priors = "the suggestions" if state.suggestions and is_for_pool else "the class names"
        return f"There are no labels yet, so the predictions rest on {priors} alone and are unchecked."
    return _WITHOUT_SUGGESTIONS * bool(state.suggestions and not is_for_pool)


def export_warning(state: ProjectState, plan: ExportPlan, out: Path) -> str | None:
    """What to tell the user once `out` is written: what it leaves out, or what it gives away."""
    plan = fitted_plan(state, plan)
    job, options = Export(state, plan, None), FORMATS[plan.format].offers(state)
    if plan.format == "model":
        return _model_warning(job, PortableModel.load(out))
    if plan.format == "prisma":
        return prisma.unfinished_in_words(flow_of(state, plan.class_name)) or None
    said: list[str | None] = [_gone_in_words(job), *(part.about(_of_question(part)) for part in job.parts)]
    said.append(_unsettled_in_words(job))
    if plan.format in ("counts", "draws") and len(counted := counted_parts(job)) < len(job.parts):
        early = listing(
            [part.state.question.name for part in job.parts if all(part is not c for c in counted)]
        )
        said.append(f"Questions that are left out, as too few of their items were drawn at random: {early}.")
    said.append(camtrap_dp.REMARK * (plan.format == "camtrap-dp"))
    if plan.format == "doccano":
        said += [doccano.LIMITS, doccano.TAG_LIMITS * state.classes.takes_several]
    if (plan.with_table or plan.format == "ris") and (left_out := ", ".join(state.spec.left_out)):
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
    return " ".join(filter(None, [*said, *on_certainty(state, plan)])) or None


def on_certainty(state: ProjectState, plan: ExportPlan) -> list[str]:
    """For predicted probabilities that were learned from nothing but 100%."""
    if not plan.wants_predictions or plan.format == "folders":
        return []
    return [
        part.about(words)
        for part in Export(state, plan, None).parts
        for words in only_says_certain(part.state)
    ]


def _of_question(job: Export) -> str:
    state, plan, said = job.state, job.plan, []
    if plan.wants_predictions:
        has_none = job.is_part and not state.may_guess
        said.append(_NO_MODEL if has_none else unchecked_in_words(state, is_for_pool=True))
    if job.split:
        said.append(job.split.in_words(plan.wants_predictions))
    if stale := len(state.log.labeled) - len(still_labeled(state)):
        said.append(f"Answers that are left out, as it is asked only {state.condition_words}: {stale:,}.")
    if (
        "whole_pool" in FORMATS[plan.format].options
        and plan.format not in ("folders", "camtrap-dp")
        and state.linked_pool
    ):
        said += on_parents(state, _OF_PARENTS)
    return " ".join(filter(None, said))


def _model_warning(job: Export, model: PortableModel) -> str:
    held = {each.question.name for each in model.questions}
    said = (
        part.about(
            unchecked_in_words(part.state, False)
            if part.state.question.name in held or not part.is_part
            else _NO_MODEL
        )
        for part in job.parts
    )
    return " ".join(filter(None, [contents_in_words(model), *said]))


def _unsettled_in_words(job: Export) -> str | None:
    if job.plan.class_name is None:
        return None
    open_ = (item for item in still_labeled(job.state).values() if len(item.answers) > 1 and not item.ruling)
    votes = (
        job.has_class(np.array([*job.state.log.classes_named(item.deciding)], np.int64)) for item in open_
    )
    if not (count := sum(bool(each.any() and not each.all()) for each in votes)):
        return None
    return (
        f"Items on which people disagree whether they are “{job.plan.class_name}”: {count:,}. The file "
        "goes by their average answer. Rule on them to be sure."
    )


def _gone_in_words(job: Export) -> str | None:
    gone = sum(job.state.items[number].position is None for number in job.labeled_numbers.tolist())
    if not gone or not (job.plan.with_table or job.plan.format in ("huggingface", "ris")):
        return None
    return (
        f"Labeled items that are no longer in the data are left out: {gone:,}. "
        "To get their labels too, export a CSV file without your own table."
    )


def checked_plan(
    state: ProjectState,
    out: Path,
    name: str | None,
    by: By | None = None,
    class_name: str | None = None,
    **options: bool,
) -> ExportPlan:
    """For callers without a dialog, who would not see that an option has no effect."""
    name = format_for(out, name)
    if by is not None and name != "counts":
        raise WorkbenchError(
            f'The format {name} has no subsets. Leave out "by", or choose the format counts.'
        )
    if class_name is not None and not FORMATS[name].takes_class:
        raise WorkbenchError(
            f"The format {name} is about all classes. Leave the class out, or choose another."
        )
    if class_name is not None and (name != "prisma" or len(state.questions) == 1):
        state.classes.index(class_name)
    for option, asked in options.items():
        if asked and option not in FORMATS[name].offers(state):
            is_heeded = option in FORMATS[name].options
            subject = state.spec.kind.description.capitalize() if is_heeded else f"The format {name}"
            raise WorkbenchError(
                f'{subject} cannot be exported "{option.replace("_", " ")}". Leave that out.'
            )
    return ExportPlan(name, by=by, class_name=class_name, utc_offset=None, **options)


def require_guesses(state: ProjectState, model: Callable[[], PoolModel], every_question: bool) -> None:
    is_labeled = any(each.has_labels for each in (state.questions if every_question else [state]))
    if not is_labeled and not (state.has_head_start and model().has_guesses):
        raise WorkbenchError(_NO_LABELS)


def export_prediction(
    state: ProjectState | None,
    predict: Callable[[], Sequence[QuestionPrediction]],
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
