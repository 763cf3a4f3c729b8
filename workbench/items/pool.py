"""All of a project's items, and what tells one from another. Never changed once read."""

import re
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import Any, TypeVar, cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from xxhash import xxh3_128_hexdigest

from workbench.core.arrays import Bools, Ints, looked_up
from workbench.data.dataset import Dataset
from workbench.data.images.folder import folder_column
from workbench.data.tables import Role
from workbench.data.tables.fingerprints import Hashes
from workbench.items.hashes import (
    combined,
    content_digest,
    digest,
    distinct_share,
    first_places,
    made_distinct,
)
from workbench.items.rows import PoolRows
from workbench.items.sources import DataSource, DataSpec
from workbench.storage.records import ItemRecord, PackedCells

KEPT_CELL_LENGTH = 200
_ROWS_AT_ONCE = 2000
_KEPT_COLUMNS = 100
_FEW_COLUMNS = 4  # of measurements are enough to show that no two rows are the same
IMAGE_CELL = ""  # among the kept cells, the hash of the image that a row names; no column is so called
NO_IMAGE = "0"
_WORD = re.compile(r"(?<!\S)[^\W\d_]{3,}(?![^\s,.'’])")
_CELLS_PER_ROW_LOOKUP = 2000  # fetching one row takes about as long as reading this many down a column
T = TypeVar("T")


class Pool(PoolRows):
    def __init__(self, datasets: Sequence[Dataset], spec: DataSpec) -> None:
        super().__init__(datasets, spec)
        self._hash_rows()
        # For each row, a hash of what the person sees and its fingerprint misses. Empty if there is nothing.
        self.extras = self._read_extras()
        self._first_extras: str | None = None
        # For each row, the first that is the same in all that the person and the model see of it.
        self.twins = self._group_twins()
        self._copies = np.flatnonzero(self.twins != np.arange(len(self)))
        self._derived: dict[object, Any] = {}

    def _hash_rows(self) -> None:
        spec = self.spec
        self.hashed_columns = [name for name in self.identity_columns if name not in spec.unhashed]
        self.kept_columns = [name for name in self.identity_columns if name not in spec.hidden]
        self.fingerprints = self.hashes(self.hashed_columns)  # these are stored
        ordered = [c for c in self.identity_columns if c not in spec.unhashed or c in spec.ordering]
        self.order_keys = self.hashes(ordered) if spec.ordering else self.fingerprints

    def hashed_as(self, spec: DataSpec) -> "Pool":
        """With fingerprints that cover the same columns as those of `spec`."""
        pool = self._copy()
        pool.spec = replace(self.spec, unhashed=spec.unhashed, ordering=spec.ordering)
        pool._hash_rows()
        pool._derived = {}
        return pool

    def placed(self, sources: tuple[DataSource, ...]) -> "Pool":
        """With the same sources, in other batches."""
        pool = self._copy()
        pool.spec, pool._derived = replace(self.spec, sources=sources), {}
        return pool

    def _copy(self) -> "Pool":
        pool = copy(self)
        for name in ("content_order", "extras_digest", "_digests", "origins", "context"):
            vars(pool).pop(name, None)
        return pool

    @property
    def unhashable(self) -> tuple[str, ...]:
        """The columns that are left out, unless nothing else says which row or picture an item is."""
        names = tuple(name for name in self.spec.left_out if name not in self.seen_columns)
        return names if self.has_own_ids or {*self.identity_columns} - {*names} else ()

    @cached_property
    def whole_rows(self) -> Ints:
        """As `fingerprints`, with the columns that are left out. Never stored one by one."""
        return self.hashes(self.identity_columns) if self.spec.unhashed else self.fingerprints

    @cached_property
    def twinned_rows(self) -> Ints:
        """The rows that have an exact duplicate."""
        return np.union1d(self._copies, self.twins[self._copies])

    @cached_property
    def content_order(self) -> Ints:
        """The rows, in an order that re-sorting the data does not change."""
        order = np.argsort(self.order_keys, kind="stable")
        if np.diff(self.order_keys[order]).all() or not self.tells_duplicates:
            return order
        ids = [self.cell_hashes(name) for name in self.name_columns if name == self.spec.id_column]
        return np.lexsort([keys for keys in (self.extras, *ids, self.order_keys) if len(keys)])

    @property
    def signature(self) -> str:
        return self.signature_of(self.spec.batch_count)

    def signature_of(self, batch: int) -> str:
        """Of that batch and the earlier ones.

        It differs if an item is added, removed or edited, or if `content_order` may mix two up.
        """
        if (key := ("signature", end := self.rows_of(batch).stop)) not in self._digests:
            order = self.order_up_to(batch)
            marks = self.order_keys[order].astype("<u8")
            alike = np.flatnonzero((marks[1:] == marks[:-1]) & (np.diff(self.twins[order]) != 0))
            names, extras = "\0".join(self.ids.take(order[alike])), self._digest_of_extras(end)
            extras = "" if extras == self._first_extras else extras
            self._digests[key] = xxh3_128_hexdigest(marks.tobytes() + (names + extras).encode())
        return self._digests[key]

    @cached_property
    def _digests(self) -> dict[tuple[str, int], str]:
        return {}

    @cached_property
    def extras_digest(self) -> str:
        return self._digest_of_extras(len(self))

    def _digest_of_extras(self, end: int) -> str:
        return digest(np.sort(combined(self.order_keys, self.extras)[:end])) if len(self.extras) else ""

    def content_digest(self, batch: int) -> str:
        """Of that batch and the earlier ones, from what the project file stores of them."""
        if (key := ("content", end := self.rows_of(batch).stop)) not in self._digests:
            self._digests[key] = content_digest(self.fingerprints[:end], self.extras[:end])
        return self._digests[key]

    def order_up_to(self, batch: int) -> Ints:
        """The `content_order` as it was before the later batches came."""
        order, end = self.content_order, self.rows_of(batch).stop
        return order if end == len(self) else order[order < end]

    def remembering(self, before: Ints, extras: Ints, first_extras: str | None) -> "Pool":
        """With what a project file knows: an image that cannot be read just now is taken to be as it was.

        `first_extras` is the digest at the upgrade of a project whose signature did not yet cover them.
        """
        if not len(extras) and first_extras is None:
            return self
        pool = self._copy()
        pool._first_extras = first_extras
        if len(extras) == len(before):
            pool.extras = self.extras.copy() if len(self.extras) else np.zeros(len(self), np.uint64)
            if len(unread := np.flatnonzero(pool.extras == 0)):
                places = looked_up(
                    made_distinct(self.fingerprints)[unread],
                    made_distinct(before),
                    np.arange(len(before)),
                    -1,
                )
                pool.extras[unread] = np.where(places < 0, np.uint64(0), extras[places])
        return pool

    def derived(self, make: Callable[["Pool"], T]) -> T:
        """`make(self)`, kept for as long as the pool: a search index, say, which a higher layer defines."""
        if make not in self._derived:
            self._derived.setdefault(make, make(self))
        return cast(T, self._derived[make])

    def one_of_each(self, rows: Ints) -> Ints:
        """Of `rows` that are exact duplicates of each other, only the first. Their order is not kept."""
        return rows[np.unique(self.twins[rows], return_index=True)[1]]

    def unlike(self, rows: Ints) -> Bools:
        """For each row, whether it is neither one of `rows` nor an exact duplicate of one."""
        unlike = np.ones(len(self), bool)
        unlike[self.twins[rows]] = False
        unlike[self._copies] = unlike[self.twins[self._copies]]
        return unlike

    def records(self, rows: Mapping[int, int]) -> dict[int, ItemRecord]:
        """What the project file keeps of the items at these rows, by the items' numbers."""
        names = self.kept_columns[:_KEPT_COLUMNS]
        places = np.array(list(rows.values()), np.int64)
        if names and len(rows) * _CELLS_PER_ROW_LOOKUP > len(self) * len(names):
            cut = [
                pc.utf8_slice_codeunits(self.arrow(name).take(places), 0, KEPT_CELL_LENGTH) for name in names
            ]
            parts = pa.table(cut, names).to_batches(_ROWS_AT_ONCE)
            kept = (cells for part in parts for cells in zip(*part.to_pydict().values(), strict=True))
        else:
            found = map(self.cells, rows.values())
            kept = (tuple(cells[name].strip()[:KEPT_CELL_LENGTH] for name in names) for cells in found)
        known = zip(
            rows.items(), self.ids.take(places), self.fingerprints[places].tolist(), kept, strict=True
        )
        return {
            number: ItemRecord(
                number,
                item,
                fingerprint,
                row,
                PackedCells.of(dict(zip(names, cells, strict=True), **self.image_cell(row))),
            )
            for (number, row), item, fingerprint, cells in known
        }

    def has_same_image(self, item: ItemRecord, row: int) -> bool:
        """A row's fingerprint covers only the name of its image. True where either is not known."""
        then, now = (cells.get(IMAGE_CELL, NO_IMAGE) for cells in (item.cells, self.image_cell(row)))
        return then == now or NO_IMAGE in (then, now)

    def image_cell(self, row: int) -> dict[str, str]:
        return {IMAGE_CELL: f"{self.extras[row]:x}"} if self.has_images and len(self.extras) else {}

    @property
    def seen_columns(self) -> tuple[str, ...]:
        """What the person or the model goes by, ids apart."""
        shown = [name for name, role in self.shown_columns.items() if role is not Role.ID]
        images = self.datasets[0].image_options
        # Two objects of one image differ by where they are, and two plates' files by their folders.
        places = (
            [*(images.object_columns or ()), *(folder_column(c, self.columns) for c in shown)]
            if images
            else []
        )
        seen = [*shown, *(name for name in places if name in self.columns and name not in shown)]
        return *seen, *self.spec.recipe.embedding_columns

    @property
    def tells_duplicates(self) -> bool:
        return not (self.kind.has_columns and (self.spec.recipe.embeddings or not self.seen_columns))

    @cached_property
    def name_columns(self) -> tuple[str, ...]:
        """The ids that are shown and are more than a number, so that the person may go by them too."""
        shown = (name for name, role in self.shown_columns.items() if role is Role.ID)
        names = (name for name in (*shown, self.spec.id_column) if name and name in self.columns)
        return tuple(name for name in names if name not in self.seen_columns and not self.only_counts(name))

    @cached_property
    def has_worded_ids(self) -> bool:
        """Whether an item that gets another id reads differently, as a firm with another name does."""
        if self.spec.id_column not in self.columns or self.has_images:
            return False
        sample = self.ids.take(np.arange(0, len(self), 1 + len(self) // 100))
        is_worded = 2 * sum(bool(_WORD.search(item)) for item in sample) > len(sample)
        return is_worded and not self.only_counts(self.spec.id_column or "")

    def firsts_alike(self, columns: Sequence[str]) -> Ints:
        """For each row, the first that has the same cells in these columns."""
        names = list(columns)
        if len(names) > _FEW_COLUMNS and distinct_share(self.hashes(names[:_FEW_COLUMNS])) == 1:
            return np.arange(len(self))
        return first_places(self.fingerprints if names == self.hashed_columns else self.hashes(names))

    def _group_twins(self) -> Ints:
        rows = np.arange(len(self))
        if not self.tells_duplicates or np.array_equal(twins := self.firsts_alike(self.seen_columns), rows):
            return rows
        looks = twins
        for hashes in (*map(self.cell_hashes, self.name_columns), self.extras):
            looks = combined(looks, hashes)
        return first_places(looks)

    def _read_extras(self) -> Hashes:
        if self.has_worded_ids:
            return self.cell_hashes(self.spec.id_column or "")
        parts = [dataset.images.fingerprints for dataset in self.datasets if dataset.images and self.tables]
        is_whole = len(parts) == len(self.datasets) and any(part.any() for part in parts)
        return np.concatenate(parts) if is_whole else np.zeros(0, np.uint64)
