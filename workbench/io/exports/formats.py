"""The formats on offer, each with the way in which it is written."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from workbench.core.errors import WorkbenchError, listing
from workbench.core.files import replacing
from workbench.core.limits import TABLE_SUFFIXES
from workbench.core.progress import Progress
from workbench.data.tables import Role
from workbench.io import codebook
from workbench.io.exports import (
    camtrap_dp,
    card,
    doccano,
    hugging_face,
    images,
    label_studio,
    prisma,
    ris,
    writers,
)
from workbench.io.exports.draws import counted_parts, draw_sheet
from workbench.io.exports.item_sheet import ExportedItems
from workbench.io.exports.label_sheets import answer_sheet, count_sheet, joined_sheet
from workbench.io.exports.sheet import EXPORTING, TEXT, WHOLE, Export, ExportPlan, Sheet, stacked
from workbench.io.portable.distillation import distilled, outline
from workbench.io.portable.file import SUFFIX as MODEL_SUFFIX
from workbench.io.portable.model import PortableModel, holdings
from workbench.items.context import TAKEN
from workbench.project.state import ProjectState
from workbench.project.trainer import PoolModel

_FOR_TRAINING = ("test_split", "with_features")
_OF_ARRAYS = ("whole_pool", "predictions", "with_login_names")
_OF_TABLES = (*_OF_ARRAYS, *_FOR_TRAINING, "with_table", "with_notes", "with_capture_times")
_OF_ITEMS = (*_OF_ARRAYS, "with_notes", "with_image_metadata")
OPTIONS = (*_OF_TABLES, "with_image_metadata", "exact_model")
SHEET_WRITERS: dict[str, Callable[[Sheet, Path, Progress], None]] = {
    ".csv": writers.write_csv,
    ".xlsx": writers.write_xlsx,
    ".jsonl": writers.write_json_lines,
    ".parquet": writers.write_parquet,
    ".npz": writers.write_numpy,
}


def _item_sheet(job: Export) -> Sheet:
    items = ExportedItems(job)
    rows = None if job.plan.class_name is None else items.rows
    return joined_sheet(job, items.sheet(), rows) if job.plan.with_table else items.sheet()


def _answer_sheet(job: Export) -> Sheet:
    return _long_sheet(job.parts, answer_sheet)


def _count_sheet(job: Export) -> Sheet:
    return _long_sheet(counted_parts(job), count_sheet)


def _long_sheet(parts: list[Export], sheet_of: Callable[[Export], Sheet]) -> Sheet:
    sheets = {part.state.question.name: sheet_of(part) for part in parts}
    return stacked(sheets) if parts[0].is_part else sheets.popitem()[1]


def models_in(job: Export) -> list[tuple[ProjectState, PoolModel]]:
    """Those that can predict for other data. If none can, the first, which will say why."""
    models = [(part, part.model) for part in job.parts if part.model]
    able = [
        (p, model) for p, model in models if p.state.has_labels or model.without_suggestions().has_guesses
    ]
    return [(part.state, model) for part, model in able or models[:1]]


def _write_sheet(job: Export, out: Path) -> int:
    chosen, ending = FORMATS[job.plan.format], out.suffix.lower()
    if ending not in chosen.other_endings:
        ending = chosen.suffix
    with replacing(out) as draft:
        sheet = chosen.sheet(job)
        if ending in prisma.PICTURES:
            prisma.draw(job, draft, ending)
        else:
            SHEET_WRITERS[ending](sheet, draft, job.progress)
    return sheet.count


def _codebook_sheet(job: Export) -> Sheet:
    types = dict.fromkeys(codebook.MEANINGS, TEXT)
    return replace(Sheet.of(list(codebook.rows_of(job.state)), types, codebook.MEANINGS), title="codebook")


def _model_sheet(job: Export) -> Sheet:
    """Empty while there is no model."""
    held, models = [], models_in(job)
    if any(model.without_suggestions().has_guesses for _, model in models):
        held = holdings(
            PortableModel.of_all(models) if job.plan.exact_model else outline(models, job.progress)
        )
    types = {"The file holds": TEXT, "How many": WHOLE}
    return Sheet.of([dict(zip(types, each, strict=True)) for each in held], types)


def _write_model(job: Export, out: Path) -> int:
    job.progress(EXPORTING, 0, 0)
    models = models_in(job)
    with replacing(out) as draft:
        portable = PortableModel.of_all(models) if job.plan.exact_model else distilled(models, job.progress)
        portable.save(draft)
    return sum(len(model.training_set) for _, model in models)


def _has_images(state: ProjectState) -> bool:
    return state.spec.kind.item_role is Role.IMAGE or Role.IMAGE in state.spec.roles.values()


_NEEDS: dict[str, Callable[[ProjectState], bool]] = {
    "images": _has_images,
    "references": ris.has_references,
    "capture times": lambda state: bool(state.linked_pool and state.pool.context.time_column),
}


@dataclass(frozen=True)
class Format:
    title: str
    description: str
    suffix: str  # "" for a folder
    options: tuple[str, ...] = _OF_TABLES  # the fields of a plan that it heeds
    sheet: Callable[[Export], Sheet] = _item_sheet  # what a preview shows
    write: Callable[[Export, Path], int] = _write_sheet
    has_card: bool = False
    needs: str = ""  # a key of `_NEEDS`
    takes_class: bool = True  # whether it heeds the plan's `class_name`
    holds_several: bool = True  # questions
    holds_tags: bool = True
    is_for_tags: bool = False  # the window offers it only to a project that has some
    counted: str = "Rows"  # what the number that an export returns stands for
    other_endings: tuple[str, ...] = ()  # endings by which the same sheet is written as another kind of file

    def suits(self, state: ProjectState) -> bool:
        return not self.needs or _NEEDS[self.needs](state)

    def offers(self, state: ProjectState) -> tuple[str, ...]:
        """The options that mean something for this project: only items with columns have a table."""
        fits = {"with_table": state.spec.kind.has_columns, "with_image_metadata": _has_images(state)}
        fits["with_capture_times"] = bool(state.linked_pool and TAKEN in state.pool.context.columns)
        return tuple(name for name in self.options if fits.get(name, True))

    def check_holds(self, job: Export) -> None:
        if not self.suits(job.state):
            lacks = "images to put into folders" if self.needs == "images" else self.needs
            raise WorkbenchError(f"This project has no {lacks}. Choose another format.")
        if len(job.parts) > 1 and not self.holds_several:
            names = listing([part.state.question.name for part in job.parts])
            raise WorkbenchError(
                f"The format “{self.title}” holds one question, and this project has several: {names}. "
                "Choose one of them (--question), or another format."
            )
        if job.state.classes.takes_several and not self.holds_tags:
            raise WorkbenchError(
                f"The format “{self.title}” cannot hold tags, since an item may have several or none. "
                "Choose another, such as a Hugging Face folder."
            )

    def needs_model(self, plan: ExportPlan) -> bool:
        return self.has_card or self.suffix == MODEL_SUFFIX or plan.wants_predictions or plan.with_features


FORMATS = {
    "csv": Format("CSV", "A plain table that nearly every program opens.", ".csv"),
    "xlsx": Format(
        "Excel workbook",
        "For Excel or LibreOffice. Ids such as 007 and accented letters open as they are. "
        "A second sheet explains the columns.",
        ".xlsx",
    ),
    "jsonl": Format("JSON Lines", "One record on each line, for scripts.", ".jsonl"),
    "parquet": Format("Parquet", "A compact table with typed columns, for large data.", ".parquet"),
    "numpy": Format(
        "NumPy arrays",
        "The ids, the classes and a matrix of probabilities, ready for training in Python.",
        ".npz",
        (*_OF_ARRAYS, *_FOR_TRAINING),
    ),
    "folders": Format(
        "Images in class folders",
        "Copies of the images under their own names, in a folder for each class, and a list of what went "
        "where. Your own files stay as they are.",
        "",
        ("whole_pool", "with_image_metadata"),
        images.list_sheet,
        images.write_folders,
        needs="images",
        holds_several=False,
        holds_tags=False,
        counted="Images",
    ),
    "huggingface": Format(
        "Hugging Face folder",
        "A folder with copies of the items, their labels and a dataset card, ready to train on or publish.",
        "",
        (*_OF_ITEMS, *_FOR_TRAINING),
        hugging_face.metadata_sheet,
        hugging_face.write_folder,
        takes_class=False,
        has_card=True,
    ),
    "label-studio": Format(
        "Label Studio",
        "Tasks with each person's answers, and beside them the matching labeling configuration.",
        ".json",
        _OF_ITEMS,
        label_studio.task_sheet,
        label_studio.write_tasks,
    ),
    "doccano": Format(
        "doccano",
        "Each labeled text with the list of its tags, as doccano imports it. It holds no probabilities.",
        ".jsonl",
        (),
        doccano.record_sheet,
        doccano.write_records,
        holds_several=False,
        is_for_tags=True,
    ),
    "camtrap-dp": Format(
        "Camtrap DP",
        "A folder with the standard's tables of observations and media: rows for each photo, and for each "
        "group as an event. It says when each photo was taken.",
        "",
        ("whole_pool", "with_login_names"),
        camtrap_dp.observation_sheet,
        camtrap_dp.write_tables,
        needs="capture times",
        takes_class=False,
        holds_several=False,
        counted="Observations",
    ),
    "crowd-kit": Format(
        "Each person's answers",
        "A row for every answer (task, worker, label), as crowd-kit and agreement tools read it.",
        ".csv",
        ("with_login_names",),
        _answer_sheet,
    ),
    "counts": Format(
        "Class counts",
        "Each class's share and count, with 95% intervals. End the name in .xlsx for an Excel workbook.",
        ".csv",
        (),
        _count_sheet,
        takes_class=False,
        other_endings=(".xlsx", ".jsonl", ".parquet"),
    ),
    "draws": Format(
        "Draws for a statistician",
        "Every item with its answer, guesses and weights, from which R or Python gives the same shares, "
        "differences and regressions. The manual shows how.",
        ".csv",
        ("with_table",),
        draw_sheet,
        takes_class=False,
    ),
    "ris": Format(
        "References (RIS)",
        "Each work once, with all its fields, for EndNote, Zotero, Covidence or RevMan.",
        ".ris",
        (),
        ris.reference_sheet,
        ris.write_references,
        needs="references",
        counted="References",
    ),
    "prisma": Format(
        "PRISMA flow diagram",
        "What became of every record, as a figure for a paper. End the name in .svg, .pdf, .png or .tif, or "
        "for a table of the numbers in .csv or .xlsx.",
        ".svg",
        (),
        prisma.flow_sheet,
        needs="references",
        counted="Numbers",
        other_endings=(*prisma.PICTURES[1:], ".csv", ".xlsx"),
    ),
    "codebook": Format(
        "Codebook",
        "The questions, classes, parents, colours, guidelines and instructions, to edit and import again. "
        "End the name in .csv for a plain table.",
        ".xlsx",
        (),
        _codebook_sheet,
        takes_class=False,
        other_endings=(".csv",),
    ),
    "card": Format(
        "Dataset card",
        "One web page with the counts, the accuracy, the plots, the settings and a methods paragraph.",
        ".html",
        (),
        card.summary_sheet,
        card.write_page,
        takes_class=False,
        has_card=True,
    ),
    "model": Format(
        "Model file",
        "Predicts without the project or its data, from the command line or from Python. It holds weights "
        "that imitate the project's model, and no item's values. The export says how often the two agree.",
        MODEL_SUFFIX,
        ("exact_model",),
        _model_sheet,
        _write_model,
        takes_class=False,
        counted="Labels learnt from",
    ),
}
_OTHER_ENDINGS = {".csv": (".txt", ".dat", ".data"), ".jsonl": (".ndjson", ".json", ".txt")}
_FOREIGN_ENDINGS = (
    ".bib",
    ".enw",
    ".xml",
    ".doc",
    ".docx",
    ".npy",
    ".rds",
    ".feather",
    ".h5",
    ".mat",
    ".jpg",
    ".jpeg",
    ".eps",
    *prisma.PICTURES,
)
_OTHER_NAMES = {"excel": "xlsx", "ndjson": "jsonl", "jsonlines": "jsonl", "hf": "huggingface", "htm": "card"}


def format_for(out: Path, name: str | None = None) -> str:
    """The key in FORMATS of the format that is named, or else of the one that the suffix stands for."""
    wanted = _plain(name or out.suffix or "csv")
    for key, entry in FORMATS.items():
        if _OTHER_NAMES.get(wanted, wanted) in (_plain(key), _plain(entry.suffix) or key):
            return key
    problem = f"There is no format {name!r}." if name else f"The ending of {out.name} names no format."
    known = ", ".join(key + (f" ({entry.suffix})" if entry.suffix else "") for key, entry in FORMATS.items())
    raise WorkbenchError(f"{problem} Choose one of: {known}.{_on_pictures(out)}")


def check_ending(out: Path, name: str) -> None:
    """Programs go by a file's ending, so one that stands for another format is refused."""
    ending, chosen = out.suffix.lower(), FORMATS[name]
    fitting = {chosen.suffix, *chosen.other_endings, *_OTHER_ENDINGS.get(chosen.suffix, ())}
    taken = {*TABLE_SUFFIXES, *_FOREIGN_ENDINGS, *(entry.suffix for entry in FORMATS.values())}
    if chosen.suffix and ending and ending in taken - fitting:
        raise WorkbenchError(
            f"{out.name} would be taken for a {ending} file, but this export is not one. "
            f"End the name in {chosen.suffix}, or choose another format.{_on_pictures(out)}"
        )


def _on_pictures(out: Path) -> str:
    is_picture = out.suffix.lower() in prisma.PICTURES
    return f" Only the PRISMA flow diagram (--format prisma) can be a {out.suffix} file." * is_picture


def fitted_plan(state: ProjectState, plan: ExportPlan) -> ExportPlan:
    """Without the options that its format has no use for."""
    name = format_for(Path(), plan.format)
    unused = set(OPTIONS).difference(FORMATS[name].offers(state))
    changes: dict[str, Any] = dict.fromkeys(unused, False)
    changes |= {} if FORMATS[name].takes_class else {"class_name": None}
    # A reference has one label, that of the question at hand.
    return replace(plan, format=name, every_question=plan.every_question and name != "ris", **changes)


def _plain(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower()))
