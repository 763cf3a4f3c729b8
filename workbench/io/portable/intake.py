"""Reading data to predict for, so that each cell means what it would have meant in the project."""

import json
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa

from workbench.core.errors import WorkbenchError, listing
from workbench.core.limits import MAX_COLUMNS
from workbench.core.progress import Progress
from workbench.core.stored import State, Stored
from workbench.data.dataset import KINDS, Dataset, open_dataset
from workbench.data.features.table import require_columns
from workbench.data.images import IMAGE_SUFFIXES
from workbench.data.images.folder import folder_column, series_column
from workbench.data.images.series import survey_named
from workbench.data.kinds.base import numbered
from workbench.data.kinds.folders import ImageFolder
from workbench.data.kinds.item_images import ItemImages, capped
from workbench.data.kinds.table_rows import TableRows
from workbench.data.tables import Role, Table, TableOptions, read_table
from workbench.data.tables.fingerprints import Hashes
from workbench.data.tables.mapping import maker_of, suggested_references
from workbench.data.tables.migration import stored_options
from workbench.data.tables.names import cell_key
from workbench.data.tables.reader import read_frame
from workbench.data.tables.spelling import Spelling
from workbench.items.pool import Pool

ENCODED = (Role.NUMBER, Role.CATEGORY, Role.DATE)
_SETTLING = ("day_first", "decimal", "separator")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class LooseItems(Dataset):
    kind_name, noun, description = "loose", "item", "single items"

    @classmethod
    def read(cls, path: Path, options: TableOptions, progress: Progress) -> Self:
        """One image."""
        return cls.of_images(path, [path.name], [path], options, progress)

    @classmethod
    def of_images(
        cls, path: Path, names: list[str], files: Sequence[Path], options: TableOptions, progress: Progress
    ) -> Self:
        """`path` names them all in messages. An image that cannot be read keeps its place."""
        reading = options.images
        if reading.channel_files:
            raise WorkbenchError(
                "This model's images have a file for each channel. Give the folder that holds those files."
            )
        paths = [str(file.absolute()) for file in files]
        survey = survey_named(path, paths, reading, progress)
        problems = [f"{names[index]} cannot be read: {why}." for index, why in survey.problems.items()]
        if len(problems) == len(names):
            raise WorkbenchError(problems[0])
        images = ItemImages(paths, survey, np.arange(len(paths))[:, None], reading)
        return cls(
            path=path,
            warnings=(*capped(problems, len(problems)), *images.warnings(names.__getitem__)),
            names=names,
            images=images,
            image_problems=survey.problems,
        )

    @classmethod
    def counted(cls, path: Path, count: int) -> Self:
        """Items that have nothing but the user's own embeddings."""
        return cls(path=path, names=numbered(count).to_pylist())

    def fingerprints(self, columns: Sequence[str]) -> Hashes:
        return self.images.fingerprints if self.images else np.zeros(len(self), np.uint64)


@dataclass(frozen=True)
class ExpectedColumn:
    name: str  # in the project
    heading: str  # in its table, where the column may have been renamed since
    role: Role  # IGNORED for a part of the user's own embeddings
    # What a few new rows may not show: that 80 is 80%, or that "-" is the opposite of "+" and no gap.
    unit: str
    real_marks: tuple[str, ...]
    is_repeated: bool  # the project's table has a later column of the same name

    def spelling(self, found: Spelling) -> Spelling:
        unit = self.unit or ("" if found.unit == "%" else found.unit)
        return replace(found, unit=unit, real_marks=self.real_marks)


@dataclass(frozen=True, kw_only=True)
class Intake:
    kind: type[Dataset]
    columns: tuple[ExpectedColumn, ...] = ()  # those learned from, in the order of the project's table
    id_column: str | None = None
    renamed: Mapping[str, str] = field(default_factory=dict)
    options: TableOptions = field(default_factory=TableOptions)
    # These settle what a file leaves open: 01/02/2024, and 1,500 if its separator is the same.
    day_first: bool | None = None
    decimal: str | None = None
    separator: str | None = None
    encoding: str | None = None  # and text that is not Unicode

    @classmethod
    def of(cls, pool: Pool) -> Self:
        spec, table = pool.spec, pool.table
        if table is None:
            return cls(kind=spec.kind, options=spec.portable_options)
        vector = {table.column(name).name for name in spec.recipe.embedding_columns}
        roles = ENCODED if vector or spec.recipe.embeddings else (*ENCODED, Role.TEXT, Role.IMAGE)
        image_columns = [column.name for column in table.columns if column.role is Role.IMAGE]
        placing = _placing_columns(pool, image_columns) if Role.IMAGE in roles else []
        unused_images = image_columns[1:]
        columns = tuple(
            ExpectedColumn(
                c.name,
                table.written_names.get(c.name, c.name),
                c.role,
                c.spelling.unit,
                c.spelling.real_marks,
                table.has_column(f"{c.name} (2)"),
            )
            for c in table.columns
            if c.name in vector or c.name in placing or (c.role in roles and c.name not in unused_images)
        )
        names = {spec.id_column, *(column.name for column in columns)}
        return cls(
            kind=spec.kind,
            columns=columns,
            id_column=spec.id_column,
            renamed={written: name for written, name in spec.renamed.items() if name in names},
            options=spec.portable_options,
            day_first=table.options_for_similar().day_first,
            decimal=table.decided.decimal,
            separator=table.decided.separator,
            encoding=spec.sources[0].options.encoding,
        )

    @property
    def takes_images(self) -> bool:
        """Whether an image is all that an item needs."""
        return self.kind is ImageFolder or [column.role for column in self.columns] == [Role.IMAGE]

    def read(self, path: Path, progress: Progress, options: TableOptions | None = None) -> Dataset:
        """`options` are for a file whose own are known."""
        if path.exists():
            is_image = path.suffix.lower() in IMAGE_SUFFIXES and path.is_file()
            if self.takes_images and is_image:
                return LooseItems.read(path, self.options, progress)
            if self.takes_images and path.is_dir() and self.kind is TableRows:
                alone = replace(self.options.images, channel_files=())  # as a table's rows name them
                return ImageFolder.read(path, replace(self.options, images=alone), progress)
            if is_image or not self.kind.accepts(path):
                raise self._unfit(path.name)
            if self.kind is TableRows:
                return self._rows(partial(read_table, path, progress=progress), options, progress)
        return open_dataset(path, self.options, progress, self.kind)

    def read_frame(self, frame: pa.Table, name: str, progress: Progress) -> Dataset:
        if self.kind is not TableRows:
            raise self._unfit(name.lower())
        return self._rows(partial(read_frame, frame, name, progress=progress), None, progress)

    def _unfit(self, name: str) -> WorkbenchError:
        kind = self.kind.description
        return WorkbenchError(f"This model was made from {kind}, and {name} is not one. Choose {kind}.")

    def state(self) -> State:
        return {
            "kind": self.kind.kind_name,
            "columns": [vars(column) for column in self.columns],
            "id_column": self.id_column,
            "renamed": [{"from": written, "to": name} for written, name in self.renamed.items()],
            "options": self.options.to_json(),
            "day_first": self.day_first,
            "decimal": self.decimal,
            "separator": self.separator,
            "encoding": self.encoding,
        }

    @classmethod
    def restored(cls, stored: Stored) -> Self:
        kinds = {kind.kind_name: kind for kind in KINDS}
        columns = tuple(
            ExpectedColumn(
                part.text("name"),
                part.text("heading"),
                Role(part.text("role", list(Role))),
                part.text("unit"),
                tuple(part.names("real_marks", 100)),
                part.flag("is_repeated"),
            )
            for part in stored.parts("columns", MAX_COLUMNS)
        )
        return cls(
            kind=kinds[stored.text("kind", kinds)],
            columns=columns,
            id_column=stored.optional_text("id_column"),
            renamed={part.text("from"): part.text("to") for part in stored.parts("renamed", MAX_COLUMNS)},
            options=_options(stored),
            day_first=stored.flag("day_first") if stored.has("day_first") else None,
            decimal=stored.optional_text("decimal", (".", ",")),
            separator=stored.optional_text("separator"),
            encoding=stored.optional_text("encoding"),
        )

    def _rows(
        self, read: Callable[[TableOptions], Table], options: TableOptions | None, progress: Progress
    ) -> Dataset:
        roles = {column.name: column.role for column in self.columns}
        roles |= {self.id_column: Role.ID} if self.id_column else {}
        roles = {written: roles[name] for written, name in self.renamed.items() if name in roles} | roles
        options = replace(options or self.options, inherited_roles=roles)
        table = read(options)
        mapped = suggested_references(table) if maker_of(table) and not options.columns else {}
        if not all(map(table.has_column, roles)) and mapped.keys() >= roles.keys() - {self.id_column}:
            table = read(options := replace(options, columns=mapped))  # as the project read such exports
        if (settled := self._settled(options, table)) != options:
            table = read(settled)
        table = self._arranged(table.renamed(self.renamed))
        rows = TableRows.of(table, options, progress)
        if rows.images and rows.images.paths and not rows.images.fingerprints.any():
            raise WorkbenchError(
                f"None of the images that {table.path.name} names can be read. They must be files on this "
                f"computer, given by full paths or by paths from {table.path.parent.absolute()}."
            )
        return rows

    def _settled(self, options: TableOptions, table: Table) -> TableOptions:
        found, unclear = table.decided, {ambiguity.option for ambiguity in table.ambiguities}
        if "encoding" in unclear and self.encoding and not self.encoding.lower().startswith("utf"):
            options = replace(options, encoding=self.encoding)
        elif any(ambiguity.option == "encoding" and not ambiguity.is_safe for ambiguity in table.ambiguities):
            raise WorkbenchError(f"The encoding of {table.path.name} is not clear. Save it again as UTF-8.")
        if "day_first" in unclear and options.day_first is None:
            options = replace(options, day_first=self.day_first)
        if "decimal" in unclear and options.decimal is None and found.separator == self.separator:
            options = replace(options, decimal=self.decimal)
        return options

    def _refuse_ambiguous(self, table: Table) -> None:
        alike = defaultdict(list)
        for column in table.columns:
            alike[cell_key(column.name)].append(column.name)
        for expected in self.columns:
            name = expected.name
            if not table.has_column(name) and (names := alike[cell_key(name)]):
                problem = f"has the columns {listing(names)}"
            elif table.has_column(f"{name} (2)") and not expected.is_repeated:
                problem = "repeats a column's name"
            else:
                continue
            raise WorkbenchError(
                f'{table.path.name} {problem}, so it is not clear which is "{name}". '
                "Rename or remove the other."
            )

    def _arranged(self, table: Table) -> Table:
        """Other columns may well hold the labels, and texts are joined in the order of their columns."""
        self._refuse_ambiguous(table)
        # Of the others, the features ask for those that count.
        require_columns(table, [column.name for column in self.columns if column.role not in ENCODED])
        present = [column for column in self.columns if table.has_column(column.name)]
        spellings: dict[str, Spelling] = {}
        for expected in present:
            found = table.column(expected.name)
            if found.name in spellings:
                twins = [c.name for c in present if table.column(c.name) is found]
                raise WorkbenchError(
                    f'{table.path.name} has one column "{found.name}", where the model knows '
                    f"{listing(twins)}. Give each of them, spelled exactly."
                )
            spellings[found.name] = expected.spelling(found.spelling)
        if self.id_column and table.has_column(self.id_column):
            spellings.setdefault(table.column(self.id_column).name, table.column(self.id_column).spelling)
        arranged = table.arranged(spellings)
        for column in arranged.columns:
            if column.values is not None and column.warnings and column.missing == table.row_count:
                raise WorkbenchError(
                    f'Column "{column.name}" of {table.path.name} should hold {column.role}s, but has none. '
                    "Check that it is the right column, and leave a cell empty if its value is unknown."
                )
        return arranged


def _placing_columns(pool: Pool, image_columns: list[str]) -> list[str]:
    """Those that lead to a row's picture: its files, their folders, and the object's position."""
    if (images := pool.datasets[0].image_options) is None:
        return []
    files = images.channel_columns or image_columns[:1]
    folders = filter(None, (folder_column(name, pool.columns) for name in files))
    series = filter(None, (series_column(name, pool.columns) for name in files if images.series))
    return [*files, *folders, *series, *(images.object_columns or ())]


def _options(stored: Stored) -> TableOptions:
    """Version 1 has them among the other entries, with those for images as a text."""
    try:
        if stored.has("options"):
            return TableOptions.from_json(stored.part("options").state)
        images = json.loads(stored.optional_text("images") or "{}")
        earlier = {name: value for name, value in stored.state.items() if name not in (*_SETTLING, "columns")}
        return stored_options(earlier | {"images": {**images, "redrawn": False}})
    except (WorkbenchError, ValueError, TypeError, RecursionError):
        raise ValueError("data.options") from None
