"""Reading a table, by stored decisions or anew, and giving its columns their final roles."""

import json
import os
import re
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
from xxhash import xxh3_128_hexdigest

from workbench.core.errors import Cancelled, WorkbenchError, listing
from workbench.core.progress import Progress, no_progress
from workbench.data.images.folder import (
    ELSEWHERE,
    folder_column,
    locate_images,
    locate_in_folders,
    split_series,
)
from workbench.data.tables import migration
from workbench.data.tables.added_columns import with_blank_columns, with_image_files, with_joined_ids
from workbench.data.tables.ambiguities import MOST_CELLS, Ambiguity, Reading, answered
from workbench.data.tables.codes import code_ambiguities, limit_ambiguities
from workbench.data.tables.columns import Column, Scan, read_as
from workbench.data.tables.contents import Contents, TableFile, contents_of
from workbench.data.tables.conventions import CHECKING
from workbench.data.tables.formats.records import open_frame
from workbench.data.tables.grid import Grid
from workbench.data.tables.layout import find_records
from workbench.data.tables.mapping import with_mapped_columns
from workbench.data.tables.names import NameIndex, cell_key, shorten, unique_names
from workbench.data.tables.options import OVERRIDES, ColumnGroup, Decisions, Layout, Role, TableOptions
from workbench.data.tables.roles import are_telling_names, word_count
from workbench.data.tables.spelling import Spelling
from workbench.data.tables.table import Table

_DECIDE_ALL = TableOptions()


def read_table(path: Path, options: TableOptions = _DECIDE_ALL, progress: Progress = no_progress) -> Table:
    """Read a table as it was saved. Whatever `options` leaves open is decided from the file."""
    path = Path(path)
    try:
        if not path.is_file():
            problem = "is not a file" if path.exists() else "does not exist"
            raise WorkbenchError(f"{path} {problem}. Choose a table, such as a CSV or xlsx file.")
        file, is_settled = TableFile(path, progress), False
        if (stored := options.decisions) and stored.digest == _digest(file, options):
            contents = _with_stored_columns(_laid_out(file, options, stored.layout), stored.columns)
            is_settled = True
        elif options.cells == migration.FIRST_CELLS:
            contents = migration.read_by_first_rules(path, options, progress)
            file.check_unchanged()
        else:
            contents = _read_edited(file, options, stored) if stored else _decided_anew(file, options)
    except OSError as error:
        raise WorkbenchError(
            f"Could not read {path}: {error.strerror or error}. "
            "Check that you may open it, and close it in other programs."
        ) from error
    decimal, day_first = contents.proven
    decimal = options.decimal if options.decimal == contents.decided.decimal else decimal
    day_first = day_first if options.day_first is None else options.day_first
    decisions = Decisions(
        _digest(file, options), contents.layout, _grouped(contents.columns), decimal, day_first
    )
    if stored:
        options = replace(options, missing_in={**stored.missing_in, **options.missing_in})
        decisions = stored if is_settled else decisions
    contents = with_mapped_columns(contents, options, path.name)
    contents = with_image_files(path, with_blank_columns(contents, options), options, progress)
    return _with_roles(path, contents, options, progress, decisions, is_settled)


def _digest(file: TableFile, options: TableOptions) -> str:
    overrides = json.dumps([getattr(options, name) for name in OVERRIDES])
    return xxh3_128_hexdigest(file.digest + overrides.encode())


def _read_edited(file: TableFile, options: TableOptions, stored: Decisions) -> Contents:
    """What the file now shows counts first. What it leaves open is read as it was before."""
    before = stored.layout
    if options.encoding and file.is_unicode():
        options = replace(options, encoding=None)
    contents = _decided_anew(file, options)
    # A file that was saved with another separator may have another decimal mark too.
    is_alike = (contents.layout.format, contents.layout.separator) == (before.format, before.separator)
    if options.decimal and not is_alike:
        contents = _decided_anew(file, options := replace(options, decimal=None))
    earlier: dict[str, Any] = {
        "sheet": before.sheet if before.sheet in contents.sheets else None,
        "decimal": stored.decimal if is_alike else None,
        "day_first": stored.day_first,
    }
    kept = {
        ambiguity.option: earlier[ambiguity.option]
        for ambiguity in contents.ambiguities
        if earlier.get(ambiguity.option) is not None and getattr(options, ambiguity.option) is None
    }
    if not kept:
        return contents
    contents = _decided_anew(file, replace(options, **kept))
    decimal, day_first = contents.proven
    return replace(
        contents,
        ambiguities=tuple(ambiguity for ambiguity in contents.ambiguities if ambiguity.option not in kept),
        proven=(kept.get("decimal", decimal), kept.get("day_first", day_first)),
    )


def read_frame(frame: pa.Table, name: str, options: TableOptions, progress: Progress) -> Table:
    """A table in memory, read as a Parquet file in the working folder would be. Messages call it `name`."""
    source = open_frame(frame, name, options, progress)
    contents = contents_of(source, find_records(source, options, name), options, progress)
    return _with_roles(Path(name), with_mapped_columns(contents, options, name), options, progress, None)


def _decided_anew(file: TableFile, options: TableOptions) -> Contents:
    contents = file.contents(options)
    if (header := _known_header(contents, options)) is not None:
        contents = file.contents(replace(options, header=header))
    before, now = options.decisions and options.decisions.layout, contents.layout
    if header == 0:
        text = (
            f"Line {contents.grid.lines[0]} looks like column names, but the project's first table has none. "
            "If it is no item, delete it from the file."
        )
        item = Reading("An item", {"header": 0}, tuple(map(shorten, contents.grid.row(0)[:MOST_CELLS])))
        return replace(
            contents, ambiguities=(*contents.ambiguities, Ambiguity("header", text, (item,), False))
        )
    if before and (now.names == before.names or now.header == before.header == 0):
        return replace(
            contents,
            ambiguities=tuple(
                ambiguity for ambiguity in contents.ambiguities if ambiguity.option != "header"
            ),
        )
    return contents


def _laid_out(file: TableFile, options: TableOptions, layout: Layout) -> Contents:
    """Today's rules are tried first: where they agree, as they mostly do, their warnings say the most."""
    try:
        if (contents := _decided_anew(file, options)).layout == layout:
            return contents
    except Cancelled:
        raise
    except WorkbenchError:
        pass
    return file.contents(options, layout)


def _with_stored_columns(contents: Contents, groups: tuple[ColumnGroup, ...]) -> Contents:
    stored = {position: group for group in groups for position in group.positions}
    columns = []
    for column in contents.columns:
        group = stored.get(column.position)
        if group and (group.role, group.spelling) != (column.role, column.spelling):
            scan = Scan(contents.grid, column.position, group.spelling)
            reread = read_as(scan, column.name, group.role, "It had this role when the file was first read.")
            column = replace(reread, description=column.description)
        columns.append(column)
    return replace(contents, columns=tuple(columns))


def _grouped(columns: tuple[Column, ...]) -> tuple[ColumnGroup, ...]:
    positions: dict[tuple[Role, Spelling], list[int]] = {}
    for column in columns:
        positions.setdefault((column.role, column.spelling), []).append(column.position)
    return tuple(ColumnGroup(*reading, tuple(places)) for reading, places in positions.items())


def _with_roles(
    path: Path,
    contents: Contents,
    options: TableOptions,
    progress: Progress,
    decisions: Decisions | None,
    is_settled: bool = False,
) -> Table:
    """A file that `is_settled` is read by its stored decisions, so nothing about it is asked again."""
    contents = with_joined_ids(contents, options)
    grid = contents.grid
    chosen = _chosen_roles(contents.columns, options, path)
    columns = []
    for done, column in enumerate(contents.columns):
        if done in chosen:
            scan = Scan(
                grid, column.position, column.spelling, partial(progress, CHECKING, done, len(chosen))
            )
            column = _with_role(column, scan, *chosen[done])
        elif column.role is Role.IMAGE and not _is_found_by_folder(column, contents, path.parent, progress):
            column = _unless_images_are_absent(column, grid, path.parent, progress)
        columns.append(column)
    _find_short_text(columns, grid, set(chosen))
    _find_names(columns, grid, set(chosen))
    ambiguities = [ambiguity for ambiguity in contents.ambiguities if _is_open(ambiguity, options, columns)]
    marks = _marks_by_column(columns, options, path)
    if options.cells.corrected and not is_settled:
        numbers = [column for column in columns if column.role is Role.NUMBER]
        codes = code_ambiguities(column for column in numbers if column.name not in marks)
        marks |= answered(
            TableOptions(), [ambiguity.readings[0] for ambiguity in codes if ambiguity.is_safe]
        ).missing_in
        ambiguities += codes + limit_ambiguities(numbers, grid)
    columns = [_with_marks(column, grid, marks.get(column.name, ())) for column in columns]
    ambiguities = [ambiguity for ambiguity in ambiguities if not (ambiguity.readings and is_settled)]
    decisions = decisions and replace(decisions, missing_in=marks)
    contents = replace(
        contents, ambiguities=tuple(ambiguities), decided=replace(contents.decided, missing_in=marks)
    )
    warnings = [*contents.warnings, *map(str, ambiguities), *_column_warnings(columns)]
    if len(warnings) > 50:
        warnings[49:] = [f"There are {len(warnings) - 49:,} more warnings like these."]
    return Table(path, contents, columns, warnings, decisions)


def _is_open(ambiguity: Ambiguity, options: TableOptions, columns: list[Column]) -> bool:
    if ambiguity.option == "roles":
        chosen = {**options.inherited_roles, **options.roles}
        return any(chosen.get(name) is not Role.IGNORED for name in ambiguity.columns)
    if ambiguity.option == "suspect_rows":  # a choice holds only for the rows that it was made about
        return True
    # Only a column of numbers or dates is read in one way or the other.
    matters = not ambiguity.columns or any(
        c.values is not None and c.name in ambiguity.columns for c in columns
    )
    return matters and getattr(options, ambiguity.option) is None


def _marks_by_column(columns: list[Column], options: TableOptions, path: Path) -> dict[str, tuple[str, ...]]:
    """A column that another of the project's files had may be absent."""
    names = NameIndex((column.name for column in columns), path.name)
    return {
        columns[names.find(name)].name: marks
        for name, marks in options.missing_in.items()
        if names.has(name) or not (options.inherited_roles or options.decisions)
    }


def _with_marks(column: Column, grid: Grid, marks: tuple[str, ...]) -> Column:
    if not marks:
        return column
    scan = Scan(grid, column.position, replace(column.spelling, marks=(*column.spelling.marks, *marks)))
    return replace(read_as(scan, column.name, column.role, column.reason), description=column.description)


def _known_header(contents: Contents, options: TableOptions) -> int | None:
    """The right line, if a record was taken for the header of a table whose columns are already known."""
    if options.header is not None or not contents.decided.header:
        return None
    known = set(map(cell_key, options.inherited_roles))
    if known and all(re.fullmatch(r"column \d+", name) for name in known):
        return 0
    found = len(known.intersection(cell_key(column.name) for column in contents.columns))
    for line, cells in reversed(contents.above):
        if len(known.intersection(map(cell_key, unique_names(cells)))) > max(found, len(known) / 2):
            return line
    return None


def _column_warnings(columns: list[Column]) -> list[str]:
    """The same finding in several columns is told once."""
    alike: dict[str, list[tuple[str, str]]] = {}
    for column in columns:
        for warning in column.warnings:
            alike.setdefault(warning.replace(f'"{column.name}"', "", 1), []).append((column.name, warning))
    return [
        first + (f" The same goes for {listing([name for name, _ in others])}." if others else "")
        for (_, first), *others in alike.values()
    ]


def _chosen_roles(
    columns: tuple[Column, ...], options: TableOptions, path: Path
) -> dict[int, tuple[Role, str]]:
    names = NameIndex((column.name for column in columns), path.name)
    chosen = {}
    # Exact names come last, so that they win over a twin that differs only in case.
    exact = {column.name for column in columns}
    for name in sorted(options.inherited_roles, key=exact.__contains__):
        if (index := names.get(name)) is not None:
            chosen[index] = (options.inherited_roles[name], "It has this role in the project's first table.")
    for name, role in options.roles.items():
        chosen[names.find(name)] = (role, "This role was chosen for it.")
    return chosen


def _with_role(column: Column, scan: Scan, role: Role, reason: str) -> Column:
    if role is column.role:
        return column
    if role is Role.IGNORED:
        return replace(column, role=role, reason=reason, min=None, max=None, histogram=None, warnings=())
    reread = read_as(scan, column.name, role, reason, column.hashes)
    return replace(reread, description=column.description, parts=column.parts)


def _is_found_by_folder(column: Column, contents: Contents, home: Path, progress: Progress) -> bool:
    positions, grid = {each.name: each.position for each in contents.columns}, contents.grid
    if not (name := folder_column(column.name, list(positions))):
        return False
    rows = range(0, grid.row_count, 1 + grid.row_count // 50)
    cells = {
        (grid.cell(row, positions[name]).strip(), grid.cell(row, column.position).strip()) for row in rows
    }
    return any(map(os.path.isfile, filter(None, locate_in_folders(list(cells), home, progress))))


def _unless_images_are_absent(column: Column, grid: Grid, folder: Path, progress: Progress) -> Column:
    """File names without the files only name their rows."""
    paths = [cell for cell in grid.sample(column.position, 50) if not column.spelling.is_missing(cell)]
    files = locate_images([split_series(cell)[0] for cell in paths], folder, progress)
    with suppress(OSError):  # such as a name too long to be a file's
        if not paths or any(file and Path(file).is_file() for file in files):
            return column
    remedy = ". To see them, give their paths from the table's folder, or in full."
    warning = f'Column "{column.name}" names images, such as {shorten(paths[0])}, that were not found' + (
        remedy if files[0] else f": {ELSEWHERE}."
    )
    return replace(
        column, role=Role.ID, reason="It names image files that were not found.", warnings=(warning,)
    )


def _find_short_text(columns: list[Column], grid: Grid, chosen: set[int]) -> None:
    """Short phrases are text after all when there is little else to learn from, as with headlines."""
    roles = [column.role for column in columns]
    if {Role.NUMBER, Role.TEXT, Role.IMAGE}.intersection(roles) or roles.count(Role.CATEGORY) > 1:
        return
    words = {
        index: word_count(grid.sample(column.position, 200))
        for index, column in enumerate(columns)
        if index not in chosen
        and column.role in (Role.ID, Role.IGNORED)
        and column.missing < grid.row_count / 2
    }
    if words and max(words.values()) >= (2.5 if Role.CATEGORY in roles else 1.5):
        index = max(words, key=words.__getitem__)
        reason = "It holds phrases, and the table has little else to learn from."
        columns[index] = replace(columns[index], role=Role.TEXT, reason=reason)


def _find_names(columns: list[Column], grid: Grid, chosen: set[int]) -> None:
    """Where an item has no text or image, its name may be what the person judges it by."""
    if any(column.role in (Role.TEXT, Role.IMAGE) for column in columns):
        return
    for index, column in enumerate(columns):
        is_open = index not in chosen and column.role in (Role.ID, Role.IGNORED) and not column.parts
        is_filled = column.missing < grid.row_count / 2
        if is_open and is_filled and are_telling_names(column.name, grid.sample(column.position, 200)):
            columns[index] = replace(column, role=Role.TEXT, reason="It holds names, whose words may tell.")
