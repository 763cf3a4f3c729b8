"""Columns that the file lacks, but that follow from its own.

One is an id made of several columns, such as "ImageNumber + ObjectNumber". Others name an object's image
files, which CellProfiler keeps in a second table.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from workbench.core.errors import Cancelled, WorkbenchError
from workbench.core.progress import Progress
from workbench.data.tables.columns import Scan, read_as
from workbench.data.tables.contents import Contents, TableFile
from workbench.data.tables.names import NameIndex
from workbench.data.tables.options import Role, TableOptions
from workbench.data.tables.roles import are_image_paths
from workbench.data.tables.spelling import Spelling

PLUS = " + "
_BETWEEN = "_"  # a spreadsheet would take 1-4 or 1/4 for a date
_NUMBER = "ImageNumber"
_FILES = re.compile(r"(Image_)?(File|Path)Name_.+")


def joined_name(names: str | Sequence[str]) -> str:
    return names if isinstance(names, str) else PLUS.join(names)


def parts_of(name: str, is_column: Callable[[str], bool]) -> list[str]:
    """Empty unless it names several columns, and is none itself."""
    parts = name.split(PLUS)
    return parts if len(parts) > 1 and not is_column(name) and all(map(is_column, parts)) else []


def with_joined_ids(contents: Contents, options: TableOptions) -> Contents:
    """With a column for each such id that `options` gives a role. Some of its parts may be empty."""
    for name, role in {**options.inherited_roles, **options.roles}.items():
        if role is not Role.ID or PLUS not in name:
            continue
        names, grid = NameIndex((column.name for column in contents.columns), ""), contents.grid
        parts = [contents.columns[names.find(part)] for part in parts_of(name, names.has)]
        if not parts:
            continue
        *others, joined = (grid.stripped(part.position) for part in parts)
        for cells in reversed(others):
            joined = pc.if_else(
                pc.equal(joined, ""), cells, pc.binary_join_element_wise(cells, joined, _BETWEEN)
            )
        reason = "It joins the columns that together name a row."
        contents = with_column(contents, name, joined, Role.ID, reason, tuple(part.name for part in parts))
    return contents


def with_blank_columns(contents: Contents, options: TableOptions) -> Contents:
    """An added file may lack some of the project's columns."""
    names = NameIndex((column.name for column in contents.columns), "")
    for name in options.blank:
        if not names.has(name):
            cells = pa.chunked_array([pa.repeat("", contents.grid.row_count)])
            contents = with_column(contents, name, cells, Role.IGNORED, "The file lacks it.", ())
    return contents


def with_column(
    contents: Contents, name: str, cells: pa.ChunkedArray, role: Role, reason: str, parts: tuple[str, ...]
) -> Contents:
    """One that the file does not have, and that follows from its columns `parts`."""
    grid = replace(contents.grid, cells=contents.grid.cells.append_column(name, cells))
    column = read_as(Scan(grid, grid.cells.num_columns - 1, Spelling()), name, role, reason)
    return replace(contents, grid=grid, columns=(*contents.columns, replace(column, parts=parts)))


def with_image_files(path: Path, contents: Contents, options: TableOptions, progress: Progress) -> Contents:
    """For a table of objects that names no files itself, if that second table lies beside it."""
    ours = _cells_by_name(contents, re.compile(rf"{_NUMBER}|ObjectNumber"))
    names = [column.name for column in contents.columns]
    is_wanted = not options.inherited_roles or any(map(_FILES.fullmatch, options.inherited_roles))
    has_positions = any(name.endswith(("Center_X", "BoundingBoxMinimum_X")) for name in names)
    if len(ours) < 2 or not (is_wanted and has_positions):
        return contents
    if any(map(_FILES.fullmatch, names)) or (sheet := _sheet_beside(path)) is None:
        return contents
    try:
        theirs = _cells_by_name(
            TableFile(sheet, progress).contents(TableOptions()), re.compile(rf"{_NUMBER}|{_FILES.pattern}")
        )
    except Cancelled:
        raise
    except (WorkbenchError, OSError) as error:
        return _warned(contents, f"{sheet.name} should name the images, but cannot be read. {error}")
    if (numbers := theirs.pop(_NUMBER, None)) is None:
        return contents
    if _repeats(numbers) or _repeats(pc.binary_join_element_wise(*ours.values(), " ")):
        return _warned(
            contents,
            f"The images in {sheet.name} are not used: numbers repeat, as when runs are put together. "
            "Add the files' names to the objects' own table.",
        )
    rows = pc.index_in(ours[_NUMBER], numbers.combine_chunks())
    for name, cells in theirs.items():
        role = Role.IMAGE if "FileName_" in name else Role.ID
        if role is Role.ID or are_image_paths([cell for cell in cells[:200].to_pylist() if cell]):
            cells = cells.take(rows).fill_null("")
            contents = with_column(contents, name, cells, role, f"It comes from {sheet.name}.", (_NUMBER,))
    return contents


def _sheet_beside(path: Path) -> Path | None:
    """MyExpt_Image.csv for MyExpt_Nuclei.csv."""
    prefixes = (path.stem[:end] for end in range(len(path.stem), -1, -1))
    sheets = (path.with_name(f"{p}Image{path.suffix}") for p in prefixes if not p[-1:].isalnum())
    return next((sheet for sheet in sheets if sheet != path and sheet.is_file()), None)


def _cells_by_name(contents: Contents, names: re.Pattern[str]) -> dict[str, pa.ChunkedArray]:
    return {c.name: contents.grid.stripped(c.position) for c in contents.columns if names.fullmatch(c.name)}


def _repeats(cells: pa.ChunkedArray) -> bool:
    return len(cells.unique()) < len(cells)


def _warned(contents: Contents, warning: str) -> Contents:
    return replace(contents, warnings=(*contents.warnings, warning))
