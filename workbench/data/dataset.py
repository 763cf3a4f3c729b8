"""The items to label: the rows of a table, or the images below a folder."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from workbench.core.errors import WorkbenchError
from workbench.core.progress import Progress, no_progress
from workbench.data.images.folder import list_images
from workbench.data.images.formats import IMAGE_SUFFIXES, READABLE_FORMATS, UNSUPPORTED_KINDS
from workbench.data.images.references import locate_images
from workbench.data.images.survey import survey_images
from workbench.data.tables import Role, Table, TableOptions, read_table

_LISTED = 20
_DEFAULT_OPTIONS = TableOptions()


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    path: Path
    table: Table | None = None
    warnings: tuple[str, ...] = ()
    names: list[str] | None = None  # a folder's images, by their sorted paths below it
    image_files: Sequence[str | None] | None = None  # full paths; None for a row with an empty cell
    image_fingerprints: NDArray[np.uint64] | None = None  # 0 for a row with no readable image
    image_problems: dict[int, str] = field(default_factory=dict)  # why such a row has none
    left_out: dict[str, str] = field(default_factory=dict)  # a folder's unreadable files, and why

    def __len__(self) -> int:
        return self.table.row_count if self.table is not None else len(self.names or ())

    @property
    def file_fingerprints(self) -> NDArray[np.uint64] | None:
        """For a folder, a hash of each file's bytes."""
        return self.image_fingerprints if self.table is None else None

    @property
    def has_images(self) -> bool:
        return self.image_files is not None

    @property
    def has_text(self) -> bool:
        return self.table is not None and bool(_columns(self.table, Role.TEXT))

    def image_path(self, index: int) -> Path | None:
        file = self.image_files[index] if self.image_files is not None else None
        return Path(file) if file else None

    def text(self, index: int) -> str | None:
        """The row's text columns as paragraphs; None if the data has no such column."""
        if self.table is None or not self.has_text:
            return None
        cells = zip(self.table.columns, self.table.row(index), strict=True)
        return _paragraphs(cell for column, cell in cells if column.role == Role.TEXT)

    def texts(self) -> list[str]:
        """Every row's text, much faster than one at a time; empty if the data has no text column."""
        if self.table is None:
            return []
        columns = [self.table.cells(name) for name in _columns(self.table, Role.TEXT)]
        return columns[0] if len(columns) == 1 else [_paragraphs(row) for row in zip(*columns, strict=True)]


def open_dataset(
    path: Path, options: TableOptions = _DEFAULT_OPTIONS, progress: Progress = no_progress
) -> Dataset:
    """Read a table file, or find and check the images below a folder."""
    path = Path(path).absolute()
    try:
        is_folder, exists = path.is_dir(), path.exists()
    except OSError as error:
        raise WorkbenchError(f"Could not open {path}: {error.strerror}.") from error
    if is_folder:
        return _open_folder(path, progress)
    if not exists:
        raise WorkbenchError(f"{path} does not exist. Check the name, and that its drive is connected.")
    if path.suffix.lower() in IMAGE_SUFFIXES | UNSUPPORTED_KINDS.keys():
        raise WorkbenchError(f"{path.name} is a single image. Choose the folder that holds your images.")
    table = read_table(path, options, progress)
    if _columns(table, Role.IMAGE):
        return _with_images(path, table, progress)
    return Dataset(path, table, tuple(table.warnings))


def _open_folder(root: Path, progress: Progress) -> Dataset:
    listing = list_images(root, progress)
    names = sorted(listing.images)
    survey = survey_images(root, [listing.images[name] for name in names], progress)
    left_out = listing.problems | {names[index]: reason for index, reason in survey.problems.items()}
    warnings = _capped((f"{name} is left out: {why}." for name, why in left_out.items()), len(left_out))
    for kind, files in sorted(listing.unsupported.items()):
        warnings.append(
            f"{kind} files cannot be read, which leaves out {_examples(files)}. "
            "Convert them to JPEG, PNG or TIFF."
        )
    warnings += _stack_warnings([names[index] for index in survey.stacks])

    kept = [index for index in range(len(names)) if index not in survey.problems]
    if not kept:
        advice = " ".join(warnings[:3]) or (
            f"Choose a folder with {READABLE_FORMATS} files in or below it; for a table, choose its file."
        )
        raise WorkbenchError(f"{root} holds no images that can be read. {advice}")
    return Dataset(
        root,
        warnings=tuple(warnings),
        names=[names[index] for index in kept],
        image_files=[listing.images[names[index]] for index in kept],
        image_fingerprints=survey.fingerprints[kept],
        left_out=left_out,
    )


def _with_images(path: Path, table: Table, progress: Progress) -> Dataset:
    column, *others = _columns(table, Role.IMAGE)
    cells = table.cells(column)
    files = locate_images(cells, path.parent, progress)
    rows = [row for row, file in enumerate(files) if file]
    survey = survey_images(path, [file for file in files if file], progress)
    fingerprints = np.zeros(len(files), np.uint64)
    fingerprints[rows] = survey.fingerprints
    problems = {row: "the cell is empty" for row, file in enumerate(files) if not file}
    problems |= {
        rows[index]: f"{cells[rows[index]].strip()}: {why}" for index, why in survey.problems.items()
    }

    warnings = list(table.warnings)
    if others:
        warnings.append(f"Only the images of column {column} are used, not those of {', '.join(others)}.")
    if not fingerprints.any():
        warnings.append(
            f"None of the images in column {column} could be read. They must be files on this computer, "
            f"given by full paths or by paths from {path.parent}."
        )
    lines = (f"Line {table.line_of(row)} has no image ({problems[row]})." for row in sorted(problems))
    warnings += _capped(lines, len(problems))
    warnings += _stack_warnings([cells[rows[index]] for index in survey.stacks])
    return Dataset(
        path,
        table,
        tuple(warnings),
        image_files=files,
        image_fingerprints=fingerprints,
        image_problems=problems,
    )


def _columns(table: Table, role: Role) -> list[str]:
    return [column.name for column in table.columns if column.role == role]


def _paragraphs(cells: Iterable[str]) -> str:
    return "\n\n".join(filter(None, map(str.strip, cells)))


def _capped(warnings: Iterable[str], count: int) -> list[str]:
    listed = list(islice(warnings, _LISTED))
    return listed if count <= _LISTED else [*listed, f"Another {count - _LISTED:,} could not be read either."]


def _stack_warnings(names: list[str]) -> list[str]:
    return [f"Only the first page is shown and used of {_examples(names)}."] if names else []


def _examples(names: list[str]) -> str:
    return ", ".join(names[:3]) + (f" and {len(names) - 3:,} more" if len(names) > 3 else "")
