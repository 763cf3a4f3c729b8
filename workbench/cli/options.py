"""Arguments and options that several commands share."""

import csv
import inspect
from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

from typer import Argument, Option

from workbench.core.errors import WorkbenchError
from workbench.data.features.registry import choices_in_words

if TYPE_CHECKING:
    from workbench.data.tables import TableOptions

T = TypeVar("T")
ProjectFile = Annotated[Path, Argument(metavar="PROJECT", help="A project file (.wbp).")]
Data = Annotated[Path, Argument(metavar="DATA", help="A table, or a folder of images or texts.")]
Question = Annotated[str | None, Option(help="Which of the project's questions it is about.")]
Jobs = Annotated[int | None, Option(help="How many processes run at once. By default, one for each core.")]
Dask = Annotated[
    str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler; 'local' starts a cluster here.")
]
DownloadFlag = Annotated[
    bool | None,
    Option("--download/--no-download", help="Allow or decline a model download without being asked."),
]


def listed(text: str | None) -> list[str]:
    """Names with commas between them; quotes protect a comma inside one."""
    return [name.strip() for name in next(csv.reader([text], skipinitialspace=True))] if text else []


def _reading_options(
    sheet: Annotated[str | None, Option(help="The sheet of a workbook.")] = None,
    separator: Annotated[
        str | None, Option(help="What separates the cells; 'tab', or 'none' for a text on each line.")
    ] = None,
    header: Annotated[
        int | None, Option(help="The line that holds the column names; 0 if none does.")
    ] = None,
    decimal: Annotated[str | None, Option(help="The decimal mark: '.' or ','.")] = None,
    day_first: Annotated[
        bool | None, Option("--day-first/--month-first", help="How to read 01/02/2024.")
    ] = None,
    encoding: Annotated[str | None, Option(help="The text encoding, such as cp1250.")] = None,
    missing: Annotated[
        list[str] | None, Option(help="A mark for a missing value, such as -200. May be repeated.")
    ] = None,
    missing_in: Annotated[
        list[str] | None,
        Option(
            metavar="COLUMN=MARKS",
            help="The marks of one column, with ; between them. With none, all its numbers are real.",
        ),
    ] = None,
    columns: Annotated[
        list[str] | None,
        Option(
            "--column",
            metavar="OURS=THEIRS",
            help="Which of the file's columns holds one of the project's; none, if it ends with =.",
        ),
    ] = None,
    keep_rows: Annotated[
        bool | None,
        Option(
            "--keep-all-rows/--drop-suspect-rows",
            help="Rows that look like units, notes or totals. With neither, those that clearly are stay out.",
        ),
    ] = None,
    keep_unclear: Annotated[
        bool, Option("--keep-unclear-rows", help="Of those rows, keep the ones that could be items.")
    ] = False,
) -> "TableOptions":
    from workbench.data.tables import TableOptions

    marks = _by_column("--missing-in", missing_in, "age=999")
    unclear = "keep_unclear" if keep_unclear else None
    return TableOptions(
        sheet=sheet,
        separator=separator,
        header=header,
        decimal=decimal,
        day_first=day_first,
        encoding=encoding,
        missing=tuple(missing or ()),
        missing_in={column: tuple(filter(None, text.split(";"))) for column, text in marks.items()},
        columns=_by_column("--column", columns, "abstract=Summary"),
        suspect_rows=unclear if keep_rows is None else "keep" if keep_rows else "drop",
    )


def _by_column(option: str, texts: list[str] | None, example: str) -> dict[str, Any]:
    chosen = {}
    for text in texts or ():
        column, _, value = text.rpartition("=")
        if not column:
            raise WorkbenchError(
                f"Write {option} as a column, = and a value, such as {example}, not {text!r}."
            )
        chosen[column] = value
    return chosen


def _table_options(
    reading: Annotated["TableOptions", _reading_options],
    roles: Annotated[
        list[str] | None,
        Option(
            "--role",
            metavar="COLUMN=ROLE",
            help="Use a column as number, category, date, text, image, id, shown or ignored. Repeatable.",
        ),
    ] = None,
    intensity_scale: Annotated[
        str, Option(help="For scans: 'project' for one scale throughout, 'image' for each its own.")
    ] = "project",
    tiff_pages: Annotated[
        str, Option(help="What the pages are in a TIFF that does not say: 'planes' or 'channels'.")
    ] = "planes",
    separate_files: Annotated[
        bool, Option("--separate-files", help="Do not join files such as _w1 and _w2 as channels.")
    ] = False,
    object_columns: Annotated[
        str | None,
        Option(
            metavar="X,Y", help="An object's centre, or its left, top, right and bottom. '' for whole images."
        ),
    ] = None,
    crop: Annotated[int | None, Option(help="The width of the square around an object, in pixels.")] = None,
    pixel_size: Annotated[
        float | None, Option(help="In µm, for positions in µm where the images do not say it.")
    ] = None,
) -> "TableOptions":
    from workbench.data.images.options import ImageOptions

    return replace(
        reading,
        roles=_by_column("--role", roles, "zip=category"),
        images=ImageOptions(
            scale=intensity_scale,
            pages=tiff_pages,
            channel_files=() if separate_files else None,
            channel_columns=() if separate_files else None,
            object_columns=None if object_columns is None else tuple(listed(object_columns)),
            crop=crop,
            pixel_size=pixel_size,
        ),
    )


def _feature_options(
    id_column: Annotated[
        str | None,
        Option(help="The column that names each row, or several as 'A + B'. Without it, rows are numbered."),
    ] = None,
    ignore: Annotated[str | None, Option(metavar="C,D", help="Columns to leave out.")] = None,
    features: Annotated[str | None, Option(help=choices_in_words())] = None,
    embeddings: Annotated[
        Path | None, Option(help="Your own features: a .npy file, a row for each item.")
    ] = None,
    embedding_columns: Annotated[
        str | None, Option(metavar="C,D", help="Your own features: columns.")
    ] = None,
    model_folder: Annotated[Path | None, Option(help="A folder that holds the pretrained model.")] = None,
) -> dict[str, Any]:
    """As `Project.create` and `simulate` take them."""
    return {
        "id_column": id_column,
        "ignore": listed(ignore),
        "features": features,
        "embeddings": embeddings or listed(embedding_columns),
        "model_folder": model_folder,
    }


def _share(text: str) -> float:
    """From 0.05 or 5%."""
    number = text.strip().removesuffix("%")
    return float(number) / (100 if number != text.strip() else 1)


def _share_option(help: str) -> Any:
    return Option(parser=_share, metavar="SHARE", help=help)


def _goal_options(
    goal: Annotated[
        str | None,
        Option(help="finish (label everything), probabilities, count, find (all of one class) or model."),
    ] = None,
    error: Annotated[float | None, _share_option("finish: how many labels may be wrong (5%).")] = None,
    gap: Annotated[float | None, _share_option("probabilities: the mean distance (10%).")] = None,
    margin: Annotated[float | None, _share_option("count: the intervals' half-width (3%).")] = None,
    class_name: Annotated[str | None, Option(help="find: the class.")] = None,
    recall: Annotated[float | None, _share_option("find: how much of it must be found (95%).")] = None,
    words: Annotated[str | None, Option(help="find: words to start from, in texts.")] = None,
    confidence: Annotated[float | None, _share_option("Of the goal's statement (95%).")] = None,
    unit: Annotated[
        str | None,
        Option(help="finish and probabilities, for tags: count items or tags. count: items or groups."),
    ] = None,
) -> dict[str, Any] | None:
    """As `Project.goal` gives it."""
    options = {"error": error, "gap": gap, "margin": margin, "class_name": class_name, "recall": recall}
    options |= {"words": words, "confidence": confidence, "unit": unit}
    given = {name: value for name, value in options.items() if value is not None}
    if given and goal is None:
        raise WorkbenchError(f"--{min(given).replace('_', '-')} is an option of a goal. Give --goal too.")
    return None if goal is None else {"name": goal, **given}


# A parameter of one of these types stands for all the options of that function, and is given its result.
ReadingGroup = Annotated["TableOptions", _reading_options]
TableGroup = Annotated["TableOptions", _table_options]
FeatureGroup = Annotated[dict[str, Any], _feature_options]
GoalGroup = Annotated[dict[str, Any] | None, _goal_options]
_GROUPS: dict[Any, Callable[..., object]] = {
    ReadingGroup: _reading_options,
    TableGroup: _table_options,
    FeatureGroup: _feature_options,
    GoalGroup: _goal_options,
}


def ungrouped(command: Callable[..., T]) -> Callable[..., T]:
    """The command with each group's options in its place, since Typer has no groups."""
    parameters: list[inspect.Parameter] = []
    groups = {}
    for name, parameter in inspect.signature(command).parameters.items():
        if group := _GROUPS.get(parameter.annotation):
            group = ungrouped(group)
            groups[name] = group, inspect.signature(group).parameters
        parameters += groups[name][1].values() if group else [parameter]

    @wraps(command)
    def run(**given: Any) -> T:
        for name, (group, members) in groups.items():
            given[name] = group(**{member: given.pop(member) for member in members})
        return command(**given)

    run.__signature__ = inspect.Signature([p.replace(kind=p.KEYWORD_ONLY) for p in parameters])  # type: ignore[attr-defined]
    run.__annotations__ = {p.name: p.annotation for p in parameters}
    return run
