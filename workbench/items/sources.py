"""Where a project's data lies and how it is read. The project file stores this, not the data."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pyarrow as pa

from workbench.core.arrays import Bools, Ints
from workbench.core.paths import existing
from workbench.data.dataset import KINDS, Dataset
from workbench.data.features.recipe import Recipe
from workbench.data.tables import Role, Table, TableOptions
from workbench.data.tables.migration import stored_options
from workbench.data.tables.table import table_of

SUBFOLDERS = "subfolders"


@dataclass(frozen=True)
class DataSource:
    path: Path
    options: TableOptions = field(default_factory=TableOptions)
    prefix: str = ""  # in front of the ids of an added folder's images
    known: str | None = None  # of an added source: which of its rows the earlier ones held already
    batch: int = 1  # the items of one batch share a statement
    with_previous: bool = False  # it came in the same action as the source before it
    apart: tuple[str, ...] = ()  # subfolders, each with its "/", that were added as sources of their own

    @property
    def repeats(self) -> int:
        """Its records that are no items, since an earlier source holds exactly the same."""
        return int(self.known.rpartition(" ")[2], 16).bit_count() if self.known else 0

    def known_mask(self, count: int) -> Bools:
        """For each of its `count` records, whether it is one of those `repeats`."""
        bits = bytes.fromhex((self.known or "").rpartition(" ")[2])
        return np.unpackbits(np.frombuffer(bits, np.uint8), count=count).astype(bool)

    def as_read(self, dataset: Dataset) -> Self:
        """With the decisions that reading it took."""
        if not (table := dataset.table):
            return self
        left_out = table.decided.left_out if self.options.left_out is None else self.options.left_out
        return replace(self, options=replace(self.options, decisions=table.decisions, left_out=left_out))

    def to_json(self, folder: Path, for_others: bool) -> dict[str, Any]:
        place = (_shared_place if for_others else _place)(self.path, folder)
        stored: dict[str, Any] = {"path": place, "options": self.options.to_json(), "prefix": self.prefix}
        stored |= {"batch": self.batch, "with_previous": self.with_previous, "apart": list(self.apart)}
        return stored | ({} if self.known is None else {"known": self.known})

    @classmethod
    def from_json(cls, stored: Mapping[str, Any], folder: Path) -> Self:
        options = stored_options(stored["options"])
        place = (
            stored.get("batch", 1),
            bool(stored.get("with_previous")),
            tuple(map(str, stored.get("apart", ()))),
        )
        return cls(_located(stored["path"], folder), options, stored["prefix"], stored.get("known"), *place)


@dataclass(frozen=True, kw_only=True)
class DataSpec:
    kind: type[Dataset]
    sources: tuple[DataSource, ...]
    recipe: Recipe
    id_column: str | None = None
    answer_key: str | None = None  # a column, or SUBFOLDERS
    key_file: Path | None = None  # or a table of ids and classes
    # Fixed when the project is made, so that editing the data cannot change what a column means.
    roles: Mapping[str, Role] = field(default_factory=dict)
    hidden: tuple[str, ...] = ()  # neither shown nor learned from
    unhashed: tuple[str, ...] = ()  # those of them that the stored fingerprints do not cover
    ordering: tuple[str, ...] = ()  # those of these that were left out after items had been put in order
    # The project's name for each column that was renamed in a file, since fingerprints depend on names.
    renamed: Mapping[str, str] = field(default_factory=dict)
    replaced: tuple[DataSource, ...] = ()  # by an added file that held all their items

    def __post_init__(self) -> None:
        texts = (self.id_column or "", self.answer_key or "", *self.hidden, *self.recipe.embedding_columns)
        texts += (
            *self.unhashed,
            *self.ordering,
            *self.renamed.values(),
            *(source.prefix for source in self.sources),
        )
        is_packed = all(
            s.known is None or re.fullmatch(r"\w+ \w+ ([0-9a-f]{2})+", s.known) for s in self.sources
        )
        batches = [source.batch for source in self.sources]
        is_ordered = all(type(each) is int and each > 0 for each in batches) and batches == sorted(batches)
        if (
            not self.sources
            or not is_packed
            or not is_ordered
            or not all(isinstance(text, str) for text in texts)
        ):
            raise ValueError("impossible values in the description of the data")

    @property
    def paths(self) -> list[Path]:
        return [source.path for source in self.sources]

    @property
    def source_names(self) -> list[str]:
        """With as many of their folders as tell them apart."""
        for depth in range(1, max(len(path.parts) for path in self.paths) + 1):
            if len(set(names := ["/".join(path.parts[-depth:]) for path in self.paths])) == len(names):
                break
        return names

    @property
    def batch_count(self) -> int:
        return self.sources[-1].batch

    @property
    def left_out(self) -> tuple[str, ...]:
        """The columns of which nothing is ever stored."""
        return tuple(name for name in self.hidden if name not in (self.id_column, self.answer_key))

    @property
    def has_own_ids(self) -> bool:
        """Whether items have names, rather than just their rows' numbers."""
        return self.kind.is_folder or self.id_column is not None

    @property
    def portable_options(self) -> TableOptions:
        """What holds for every file of this kind, however it was saved."""
        first = self.sources[0].options
        return TableOptions(
            missing=first.missing,
            missing_in=first.decisions.missing_in if first.decisions else first.missing_in,
            suspect_rows=first.suspect_rows,
            left_out=first.left_out,
            cells=first.cells,
            images=first.images,
        )

    def shown_among(self, columns: Iterable[str]) -> list[str]:
        return [name for name in columns if name in self.roles and name not in self.hidden]

    def hiding(self, columns: Sequence[str]) -> Self:
        roles = {**self.roles, **{name: Role.IGNORED for name in columns if name in self.roles}}
        return replace(self, roles=roles, hidden=tuple(dict.fromkeys([*self.hidden, *columns])))

    def as_read(self, datasets: Sequence[Dataset]) -> Self:
        """With the decisions that reading each source took."""
        return replace(self, sources=tuple(map(DataSource.as_read, self.sources, datasets)))

    def to_json(self, folder: Path, for_others: bool = False) -> dict[str, Any]:
        embeddings, place = self.recipe.embeddings, _shared_place if for_others else _place
        model_folder = None if for_others else self.recipe.model_folder
        stored = vars(self) | {
            "roles": dict(self.roles),
            "renamed": dict(self.renamed),
            "kind": self.kind.kind_name,
            "hidden": list(self.hidden),  # as JSON gives it back, so that nothing seems to have changed
            "unhashed": list(self.unhashed),
            "ordering": list(self.ordering),
            "sources": [source.to_json(folder, for_others) for source in self.sources],
            "replaced": [source.to_json(folder, for_others) for source in self.replaced],
            "recipe": replace(self.recipe, embeddings=None, model_folder=model_folder).to_json(),
            "embeddings": place(Path(embeddings), folder) if embeddings else None,
            "key_file": place(self.key_file, folder) if self.key_file else None,
        }
        if not self.unhashed:
            del stored["unhashed"], stored["ordering"]
        if stored["kind"] == _implied_kind(self.roles):
            del stored["kind"]
        return stored

    @classmethod
    def from_json(cls, stored: Mapping[str, Any], folder: Path) -> Self:
        embeddings = stored["embeddings"] and str(_located(stored["embeddings"], folder))
        kinds = {kind.kind_name: kind for kind in KINDS}
        return cls(
            kind=kinds[stored.get("kind") or _implied_kind(stored["roles"])],
            sources=tuple(DataSource.from_json(each, folder) for each in stored["sources"]),
            replaced=tuple(DataSource.from_json(each, folder) for each in stored.get("replaced", ())),
            recipe=replace(Recipe.from_json(stored["recipe"]), embeddings=embeddings),
            id_column=stored["id_column"],
            answer_key=stored["answer_key"],
            key_file=stored["key_file"] and _located(stored["key_file"], folder),
            roles={name: Role(role) for name, role in stored["roles"].items()},
            hidden=tuple(stored["hidden"]),
            unhashed=tuple(stored.get("unhashed", ())),
            ordering=tuple(stored.get("ordering", ())),
            renamed=dict(stored.get("renamed", {})),
        )


def origin_table(spec: DataSpec, sizes: Ints, columns: Iterable[str]) -> Table | None:
    """The columns "source" and "batch", each if it varies. `sizes` are the sources', `columns` the data's."""
    names = {"source": spec.source_names, "batch": [str(source.batch) for source in spec.sources]}
    if spec.kind.is_folder and spec.answer_key:  # a folder's name may give its class away
        del names["source"]
    taken = set(map(str.lower, columns))
    cells = {
        f"data {title}" if title in taken else title: pa.array(each).take(np.repeat(range(len(each)), sizes))
        for title, each in names.items()
        if len(set(each)) > 1
    }
    return table_of(cells, "It says where the item came from.") if cells else None


def _implied_kind(roles: Mapping[str, Role]) -> str:
    """The first two kinds go without saying, as format 1 did not name them."""
    return "table" if roles else "images"


def _place(path: Path, folder: Path) -> list[str]:
    """Both ways to a file, so that the project can move with its data or without it."""
    same_drive = path.drive == folder.drive
    return [Path(os.path.relpath(path, folder) if same_drive else path).as_posix(), str(path)]


def _shared_place(path: Path, folder: Path) -> list[str]:
    """The way from `folder`, or the name alone if the way names the home folder or starts at the root."""
    common = Path(os.path.commonpath([path, folder])) if path.drive == folder.drive else None
    home = Path(os.path.realpath(os.path.expanduser("~")))  # noqa: PTH111 - it never raises
    if common is None or common == common.parent or (path.is_relative_to(home) and common in home.parents):
        return [path.name]
    return _place(path, folder)[:1]


def _located(place: list[str], folder: Path) -> Path:
    """The first that exists. Someone else's path may lead through folders that we may not look into."""
    relative = Path(os.path.normpath(folder / place[0]))
    return next(
        filter(None, map(existing, (relative, *map(Path, place[1:]), folder / relative.name))), relative
    )
