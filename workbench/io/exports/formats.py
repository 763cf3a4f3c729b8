"""The formats on offer, each with the way in which it is written."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from workbench.core.errors import WorkbenchError
from workbench.core.files import replacing
from workbench.core.limits import TABLE_SUFFIXES
from workbench.core.progress import Progress
from workbench.data.tables import Role
from workbench.io import codebook
from workbench.io.exports import card, hugging_face, images, label_studio, writers
from workbench.io.exports.draws import draw_sheet
from workbench.io.exports.label_sheets import ExportedItems, answer_sheet, count_sheet, joined_sheet
from workbench.io.exports.sheet import EXPORTING, TEXT, WHOLE, Export, ExportPlan, Sheet
from workbench.io.portable.distillation import distilled, outline
from workbench.io.portable.file import SUFFIX as MODEL_SUFFIX
from workbench.io.portable.model import PortableModel, holdings
from workbench.project.state import ProjectState

_FOR_TRAINING = ("test_split", "with_features")
_OF_ARRAYS = ("whole_pool", "predictions", "with_login_names")
_OF_TABLES = (*_OF_ARRAYS, *_FOR_TRAINING, "with_table", "with_notes")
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
    sheet = ExportedItems(job).sheet()
    return joined_sheet(job, sheet) if job.plan.with_table else sheet


def _write_sheet(job: Export, out: Path) -> int:
    chosen, ending = FORMATS[job.plan.format], out.suffix.lower()
    if ending not in chosen.other_tables:
        ending = chosen.suffix
    with replacing(out) as draft:
        sheet = chosen.sheet(job)
        SHEET_WRITERS[ending](sheet, draft, job.progress)
    return sheet.count


def _codebook_sheet(job: Export) -> Sheet:
    types = dict.fromkeys(codebook.MEANINGS, TEXT)
    return replace(Sheet.of(list(codebook.rows_of(job.state)), types, codebook.MEANINGS), title="codebook")


def _model_sheet(job: Export) -> Sheet:
    """Empty while there is no model."""
    held = []
    if job.model and job.model.without_suggestions().has_guesses:
        held = holdings(
            PortableModel.of(job.state, job.model)
            if job.plan.exact_model
            else outline(job.state, job.model, job.progress)
        )
    types = {"The file holds": TEXT, "How many": WHOLE}
    return Sheet.of([dict(zip(types, each, strict=True)) for each in held], types)


def _write_model(job: Export, out: Path) -> int:
    assert job.model is not None
    job.progress(EXPORTING, 0, 0)
    with replacing(out) as draft:
        if job.plan.exact_model:
            PortableModel.of(job.state, job.model).save(draft)
        else:
            distilled(job.state, job.model, job.progress).save(draft)
    return len(job.model.training_set)


def _has_images(state: ProjectState) -> bool:
    return state.spec.kind.item_role is Role.IMAGE or Role.IMAGE in state.spec.roles.values()


@dataclass(frozen=True)
class Format:
    title: str
    description: str
    suffix: str  # "" for a folder
    options: tuple[str, ...] = _OF_TABLES  # the fields of a plan that it heeds
    sheet: Callable[[Export], Sheet] = _item_sheet  # what a preview shows
    write: Callable[[Export, Path], int] = _write_sheet
    has_card: bool = False
    needs_images: bool = False
    counted: str = "Rows"  # what the number that an export returns stands for
    other_tables: tuple[str, ...] = ()  # endings by which the same sheet is written as another kind of table

    def suits(self, state: ProjectState) -> bool:
        return not self.needs_images or _has_images(state)

    def offers(self, state: ProjectState) -> tuple[str, ...]:
        """The options that mean something for this project: only items with columns have a table."""
        fits = {"with_table": state.spec.kind.has_columns, "with_image_metadata": _has_images(state)}
        return tuple(name for name in self.options if fits.get(name, True))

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
        needs_images=True,
        counted="Images",
    ),
    "huggingface": Format(
        "Hugging Face folder",
        "A folder with copies of the items, their labels and a dataset card, ready to train on or publish.",
        "",
        (*_OF_ITEMS, *_FOR_TRAINING),
        hugging_face.metadata_sheet,
        hugging_face.write_folder,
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
    "crowd-kit": Format(
        "Each person's answers",
        "A row for every answer (task, worker, label), as crowd-kit and agreement tools read it.",
        ".csv",
        ("with_login_names",),
        answer_sheet,
    ),
    "counts": Format(
        "Class counts",
        "Each class's share and count, with 95% intervals. End the name in .xlsx for an Excel workbook.",
        ".csv",
        (),
        count_sheet,
        other_tables=(".xlsx", ".jsonl", ".parquet"),
    ),
    "draws": Format(
        "Draws for a statistician",
        "Every item with its answer, guesses and weights, from which R or Python gives the same shares, "
        "differences and regressions. The manual shows how.",
        ".csv",
        ("with_table",),
        draw_sheet,
    ),
    "codebook": Format(
        "Codebook",
        "The questions, classes, parents, colours, guidelines and instructions, to edit and import again. "
        "End the name in .csv for a plain table.",
        ".xlsx",
        (),
        _codebook_sheet,
        other_tables=(".csv",),
    ),
    "card": Format(
        "Dataset card",
        "One web page with the counts, the accuracy, the plots, the settings and a methods paragraph.",
        ".html",
        (),
        card.summary_sheet,
        card.write_page,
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
        counted="Labels learnt from",
    ),
}
_OTHER_ENDINGS = {".csv": (".txt", ".dat", ".data"), ".jsonl": (".ndjson", ".json", ".txt")}
_FOREIGN_ENDINGS = (
    ".bib",
    ".enw",
    ".xml",
    ".pdf",
    ".doc",
    ".docx",
    ".npy",
    ".rds",
    ".feather",
    ".h5",
    ".mat",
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
    raise WorkbenchError(f"{problem} Choose one of: {known}.")


def check_ending(out: Path, name: str) -> None:
    """Programs go by a file's ending, so one that stands for another format is refused."""
    ending, chosen = out.suffix.lower(), FORMATS[name]
    fitting = {chosen.suffix, *chosen.other_tables, *_OTHER_ENDINGS.get(chosen.suffix, ())}
    taken = {*TABLE_SUFFIXES, *_FOREIGN_ENDINGS, *(entry.suffix for entry in FORMATS.values())}
    if chosen.suffix and ending and ending in taken - fitting:
        raise WorkbenchError(
            f"{out.name} would be taken for a {ending} file, but this export is not one. "
            f"End the name in {chosen.suffix}, or choose another format."
        )


def fitted_plan(state: ProjectState, plan: ExportPlan) -> ExportPlan:
    """Without the options that its format has no use for."""
    name = format_for(Path(), plan.format)
    unused = set(OPTIONS).difference(FORMATS[name].offers(state))
    return replace(plan, format=name, by=plan.by, **dict.fromkeys(unused, False))


def _plain(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower()))
