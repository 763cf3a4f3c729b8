"""What every kind of item provides."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import ClassVar, Self

import numpy as np
import pyarrow as pa

from workbench.core.arrays import Ints
from workbench.core.progress import Progress
from workbench.data.images import ImageSource
from workbench.data.images.options import ImageOptions
from workbench.data.kinds.item_images import ItemImages
from workbench.data.languages import ForeignText, foreign_text
from workbench.data.tables import Role, Table, TableOptions
from workbench.data.tables.ambiguities import Ambiguity
from workbench.data.tables.fingerprints import Hashes


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Dataset(ABC):
    """The items of one file or folder. Each subclass is a kind of item."""

    kind_name: ClassVar[str]  # as project files store it
    noun: ClassVar[str]  # for one item
    description: ClassVar[str]  # of the whole, as in "made from a table"
    # Picked as a folder. Its ids are then paths below it.
    is_folder: ClassVar[bool] = False
    # Has a `table`. A changed item is then found again by its cells, and otherwise offered by its name.
    has_columns: ClassVar[bool] = False
    # Without columns: whether each item is an image or a text. A dataset card needs it when the data is away.
    item_role: ClassVar[Role | None] = None

    path: Path
    warnings: tuple[str, ...] = ()
    ambiguities: tuple[Ambiguity, ...] = ()  # each is among the warnings too
    table: Table | None = None
    names: list[str] | None = None  # a folder's items, by their sorted paths below it
    images: ItemImages | None = None
    image_problems: dict[int, str] = field(default_factory=dict)  # why an item has no readable image
    left_out: dict[str, str] = field(default_factory=dict)  # files that could not be read, and why

    @classmethod
    def accepts(cls, path: Path) -> bool:
        return path.is_dir() == cls.is_folder

    @classmethod
    def claims(cls, path: Path) -> bool:
        """Whether new data is of this kind. A project keeps its kind, whatever its folder comes to hold."""
        return cls.accepts(path)

    @classmethod
    @abstractmethod
    def read(cls, path: Path, options: TableOptions, progress: Progress) -> Self: ...

    def __len__(self) -> int:
        return len(self.names or ())

    def take(self, rows: Ints) -> Self:
        """Only these items, which are in order."""
        places, images = rows.tolist(), self.images
        if images:
            regions = None if images.regions is None else images.regions[rows]
            images = replace(images, members=images.members[rows], regions=regions)
        problems = {new: why for new, old in enumerate(places) if (why := self.image_problems.get(old))}
        names = self.names and [self.names[row] for row in places]
        table = self.table and self.table.take(rows)
        return replace(self, table=table, names=names, images=images, image_problems=problems)

    def ids(self, id_column: str | None) -> pa.ChunkedArray:
        return pa.chunked_array([self.names], pa.string())

    @abstractmethod
    def fingerprints(self, columns: Sequence[str]) -> Hashes:
        """A hash of each item's content. Project files store these, so they must never change."""

    def place_of(self, index: int) -> str:
        """Where to look for an item, for messages."""
        return str(self.path)

    @property
    def has_images(self) -> bool:
        return self.images is not None

    @property
    def image_options(self) -> ImageOptions | None:
        """With all that was left open decided. None if there is nothing to decide."""
        return self.images.options if self.images and self.images.options.scans else None

    def image(self, index: int) -> ImageSource | None:
        return self.images.source(index) if self.images else None

    def image_path(self, index: int) -> Path | None:
        """The first of its files."""
        source = self.image(index)
        return source.paths[0] if source else None

    @property
    def has_text(self) -> bool:
        return False

    def text(self, index: int) -> str | None:
        return None

    def texts(self) -> list[str]:
        """Every item's text, much faster than one at a time; empty without `has_text`."""
        return []

    @cached_property
    def foreign_text(self) -> ForeignText | None:
        return foreign_text(self.texts())

    def subfolders(self) -> list[str]:
        """For each item, the subfolder that it lies in directly, or ""; empty without `is_folder`."""
        return [name.rpartition("/")[0].rpartition("/")[2] for name in self.names or ()]


def numbered(count: int) -> pa.StringArray:
    """The ids of items that have no names."""
    numbers = pa.py_buffer(np.arange(1, count + 1, dtype=np.int64))  # `pa.array` would import pandas
    return pa.Array.from_buffers(pa.int64(), count, [None, numbers]).cast(pa.string())
