"""The rows of a table, which may hold texts or name images, in one column or in one for each channel."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa

from workbench.core.arrays import Ints
from workbench.core.errors import WorkbenchError, listing
from workbench.core.progress import Progress
from workbench.data.images.channels import channel_mark
from workbench.data.images.folder import (
    ELSEWHERE,
    FILE_COLUMN,
    folder_column,
    locate_images,
    locate_in_folders,
    series_column,
    split_series,
)
from workbench.data.images.formats import EVERY_SERIES, IMAGE_SUFFIXES, UNSUPPORTED_KINDS
from workbench.data.images.options import ImageOptions
from workbench.data.images.series import NAME_A_SERIES, survey_named
from workbench.data.images.survey import Survey
from workbench.data.kinds.base import Dataset, numbered
from workbench.data.kinds.item_images import NO_FILE, NOWHERE, ItemImages, capped
from workbench.data.kinds.objects import Extents, find_objects, lack_scale, position_columns, regions_of
from workbench.data.tables import Role, Table, TableOptions, read_table
from workbench.data.tables.fingerprints import Hashes

_NO_SERIES = f"nothing says which series holds the object; {NAME_A_SERIES}"
_NO_SCALE = "its position is in µm, and its file does not say how large a pixel is"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class TableRows(Dataset):
    kind_name, noun, description = "table", "row", "a table"
    has_columns = True

    table: Table

    @classmethod
    def read(cls, path: Path, options: TableOptions, progress: Progress) -> Self:
        if path.suffix.lower() in IMAGE_SUFFIXES | UNSUPPORTED_KINDS.keys():
            raise WorkbenchError(f"{path.name} is a single image. Choose the folder that holds your images.")
        return cls.of(read_table(path, options, progress), options, progress)

    @classmethod
    def of(cls, table: Table, options: TableOptions, progress: Progress) -> Self:
        path = table.path
        if _columns(table, Role.IMAGE):
            return replace(cls._with_images(table, options, progress), ambiguities=table.ambiguities)
        table = _with_places(table, position_columns(table, options.images), options)
        return cls(path=path, table=table, warnings=table.warnings, ambiguities=table.ambiguities)

    def __len__(self) -> int:
        return self.table.row_count

    def ids(self, id_column: str | None) -> pa.ChunkedArray:
        """The rows' numbers, if there is no such column."""
        if id_column and self.table.has_column(id_column):
            return self.table.arrow(id_column)
        return pa.chunked_array([numbered(len(self))])

    def fingerprints(self, columns: Sequence[str]) -> Hashes:
        return self.table.fingerprints(columns) if columns else np.zeros(len(self), np.uint64)

    def place_of(self, index: int) -> str:
        return f"line {self.table.line_of(index)} of {self.path.name}"

    @property
    def has_text(self) -> bool:
        return bool(_columns(self.table, Role.TEXT))

    def text(self, index: int) -> str | None:
        """The row's text columns as paragraphs."""
        if not self.has_text:
            return None
        cells = zip(self.table.columns, self.table.row(index), strict=True)
        return _paragraphs(cell for column, cell in cells if column.role == Role.TEXT)

    def texts(self) -> list[str]:
        columns = [self.table.cells(name) for name in _columns(self.table, Role.TEXT)]
        return columns[0] if len(columns) == 1 else [_paragraphs(row) for row in zip(*columns, strict=True)]

    @classmethod
    def _with_images(cls, table: Table, options: TableOptions, progress: Progress) -> Self:
        columns = _columns(table, Role.IMAGE)
        images, problems, warnings = _read_row_images(table, columns, options.images, progress)
        if images.options.scans:
            names = [column.name for column in table.columns]
            places = [
                *position_columns(table, images.options),
                *(find(c, names) for c in columns for find in (folder_column, series_column)),
            ]
            table = _with_places(table, filter(None, places), options)
        warnings = [*table.warnings, *warnings]
        return cls(
            path=table.path, table=table, warnings=tuple(warnings), images=images, image_problems=problems
        )


def _with_places(table: Table, places: Iterable[str], options: TableOptions) -> Table:
    unchosen = [name for name in places if name not in options.roles and name not in options.inherited_roles]
    reason = "It says where the item is, and not what it is."
    return table.with_role(unchosen, Role.ID, reason) if unchosen else table


def _columns(table: Table, role: Role) -> list[str]:
    return [column.name for column in table.columns if column.role == role]


def _paragraphs(cells: Iterable[str]) -> str:
    return "\n\n".join(filter(None, map(str.strip, cells)))


def _read_row_images(
    table: Table, columns: list[str], options: ImageOptions, progress: Progress
) -> tuple[ItemImages, dict[int, str], list[str]]:
    """With why some rows have none, and warnings. `columns` are those that hold paths."""
    used = _candidates(table, columns, options)
    wanted, members = _files(table, used, options, progress)
    paths = [path for path, _ in wanted]
    survey = survey_named(table.path, paths, options, progress, [series for _, series in wanted])
    if options.channel_columns is None:
        slots = [slot for slot in range(len(used)) if _holds_a_channel(members[:, slot], survey)]
        slots = slots if len(slots) > 1 else [0]
        used, members = [used[slot] for slot in slots], members[:, slots]
        options = replace(options, channel_columns=tuple(used) if len(used) > 1 else ())
    warnings = []
    same_files = all(table.arrow(name) == table.arrow(used[0]) for name in columns)
    if (others := [name for name in columns if name not in used]) and not same_files:
        warnings.append(
            f"Only the images of column {', '.join(used)} are used, not those of {', '.join(others)}."
        )
    images = ItemImages(paths, survey, _without_lost_channels(members, survey), options)
    problems = {
        row: _why_no_file(table.cell(row, used[0]).strip())
        if (at := images.leading[row]) == NO_FILE
        else f"{table.cell(row, used[(members[row] == at).argmax()]).strip()}: {survey.problems[at]}"
        for row in np.flatnonzero(images.fingerprints == 0).tolist()
    }
    if len(problems) == table.row_count:
        warnings.append(
            f"None of the images in column {used[0]} could be read. They must be files on this computer, "
            f"given by full paths or by paths from {table.path.parent}."
        )
    unknown = (np.nan, np.nan)
    microns = np.array([*(header.microns or unknown for header in survey.headers), unknown])
    extents = Extents(np.vstack([survey.sizes, [0, 0]])[images.leading], microns[images.leading])
    named = images.leading[images.leading != NO_FILE]
    options, on_objects = find_objects(table, options, extents, len(np.unique(named)) < len(named))
    warnings += on_objects
    images = replace(images, options=options)
    if options.object_columns:
        is_vague = np.array([*(each.series == EVERY_SERIES for each in survey.headers), False])[
            images.leading
        ]
        vague = dict.fromkeys(np.flatnonzero(is_vague).tolist(), _NO_SERIES)
        regions, is_inside = regions_of(table, options, extents)
        regions[is_vague, 3:5] = NOWHERE
        outside = dict.fromkeys(np.flatnonzero(~is_inside).tolist(), "its position is missing or outside it")
        unscaled = dict.fromkeys(np.flatnonzero(lack_scale(options, extents)).tolist(), _NO_SCALE)
        images = replace(images, regions=regions, lacks_scale=bool(unscaled))
        problems = outside | unscaled | vague | problems
    images = images.measured([FILE_COLUMN.sub("", name) for name in used], progress)
    lost = sorted(row for row, why in problems.items() if why != _NO_SCALE)
    warnings += capped(
        (f"Line {table.line_of(row)} has no image ({problems[row]})." for row in lost), len(lost)
    )
    if count := len(problems) - len(lost):
        warnings.append(
            f"The positions are in µm, not pixels. Rows that need the pixel size for that: {count:,}."
        )
    warnings += images.warnings(lambda row: table.cell(row, used[0]).strip() or f"line {table.line_of(row)}")
    return images, problems, warnings


def _why_no_file(cell: str) -> str:
    return f"{cell}: {ELSEWHERE}" if cell else "the cell is empty"


def _candidates(table: Table, columns: list[str], options: ImageOptions) -> list[str]:
    """The first column, or all that may each hold a channel."""
    if options.channel_columns == ():
        return columns[:1]
    if options.channel_columns:
        if absent := [name for name in options.channel_columns if not table.has_column(name)]:
            raise WorkbenchError(f"{table.path.name} lacks {listing(absent)}, with the files of a channel.")
        return [table.column(name).name for name in options.channel_columns]
    named = [name for name in columns if FILE_COLUMN.match(name) or channel_mark(table.cell(0, name).strip())]
    # Of a file with several channels, CellProfiler repeats the name in the column of each.
    distinct = [a for at, a in enumerate(named) if all(table.arrow(a) != table.arrow(b) for b in named[:at])]
    return distinct if len(distinct) > 1 else columns[:1]


def _files(
    table: Table, columns: list[str], options: ImageOptions, progress: Progress
) -> tuple[list[tuple[str, int | None]], Ints]:
    """The distinct files, each with any series named, and each row's places among them."""
    places: dict[tuple[str, int | None], int] = {}
    members = np.empty((table.row_count, len(columns)), np.intp)
    names, home = [column.name for column in table.columns], table.path.parent
    for slot, name in enumerate(columns):
        folders = folder_column(name, names) if options.scans else None
        numbers = series_column(name, names) if options.series else None
        beside = (table.cells(other) if other else [""] * table.row_count for other in (folders, numbers))
        cells = list(zip(table.cells(name), *beside, strict=True))
        named = {
            cell: split_series(cell[0]) if options.series else (cell[0], None)
            for cell in dict.fromkeys(cells)
        }
        # Each is sought once.
        distinct = list(dict.fromkeys((cell[1], file) for cell, (file, _) in named.items()))
        if folders:
            found = locate_in_folders(distinct, home, progress)
        else:
            found = locate_images([file for _, file in distinct], home, progress)
        path_of, place_of = dict(zip(distinct, found, strict=True)), dict.fromkeys(named, NO_FILE)
        for cell, (file, series) in named.items():
            if path := path_of[cell[1], file]:
                series = int(cell[2]) if cell[2].isdecimal() else series
                place_of[cell] = places.setdefault((path, series), len(places))
        members[:, slot] = [place_of[cell] for cell in cells]
    return list(places), members


def _holds_a_channel(files: Ints, survey: Survey) -> bool:
    """CellProfiler also lists the pictures that it saved, such as outlines in colour."""
    readable = np.setdiff1d(files, [NO_FILE, *survey.problems]).tolist()
    return bool(readable) and all(survey.headers[at].is_one_channel for at in readable)


def _without_lost_channels(members: Ints, survey: Survey) -> Ints:
    """A row that can be read in part lacks the rest. One that cannot keeps its files, which explain why."""
    is_lost = np.isin(members, [NO_FILE, *survey.problems])
    return np.where(is_lost & ~is_lost.all(axis=1, keepdims=True), NO_FILE, members)
