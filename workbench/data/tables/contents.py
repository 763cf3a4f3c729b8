"""All that follows from a file's bytes and the options other than roles, and the cache that keeps it.

A cache entry is one file: an Arrow stream of the cells, another of what was read from them, and a checksum.
Entries are found by a hash of the table's bytes, so an edit can never meet a stale one.
"""

import json
import os
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
from xxhash import xxh3_128, xxh3_128_hexdigest

from workbench.core.errors import Cancelled, WorkbenchError, listing
from workbench.core.files import replacing
from workbench.core.paths import cache_folder
from workbench.core.progress import Progress
from workbench.data.tables.ambiguities import Ambiguity, Reading
from workbench.data.tables.columns import Column, Scan, read_as
from workbench.data.tables.conventions import CHECKING, find_conventions, sample_size
from workbench.data.tables.encodings import encoding_ambiguity, telling_bytes, unicode_encoding
from workbench.data.tables.formats.opening import open_rows, recognise, unpacked
from workbench.data.tables.formats.source import READING, RowSource
from workbench.data.tables.grid import Grid, Row
from workbench.data.tables.layout import Records, find_records, stored_records
from workbench.data.tables.names import unique_names
from workbench.data.tables.options import OVERRIDES, Layout, Role, TableOptions
from workbench.data.tables.roles import profile_column

SMALLEST_CACHED = 1_000_000  # bytes of the table's file
MOST_BYTES = 4_000_000_000
_BLOCK = 1 << 20
_READING_OPTIONS = (*OVERRIDES, "left_out", "cells")


@dataclass(frozen=True, kw_only=True)
class Contents:
    grid: Grid
    layout: Layout
    columns: tuple[Column, ...]
    sheets: tuple[str, ...] = ()
    decided: TableOptions
    warnings: tuple[str, ...] = ()
    ambiguities: tuple[Ambiguity, ...] = ()  # each applies only while its option is left open
    above: list[Row] = field(default_factory=list)  # the rows above the header
    # The decimal mark and `day_first`, if cells show them.
    proven: tuple[str | None, bool | None] = (None, None)
    file_columns: tuple[Column, ...] = ()  # before any were mapped; set after the cache


def _read_contents(path: Path, options: TableOptions, progress: Progress, layout: Layout | None) -> Contents:
    """By a stored layout, or else by what the file shows."""
    with unpacked(path, progress) as plain:
        source = open_rows(plain, layout or recognise(plain, options, progress), options, progress)
        with closing(source.rows):
            if layout:
                records = stored_records(source, layout, options, path.name)
            else:
                records = find_records(source, options, path.name)
        if not options.encoding and (encoding := source.layout.codec) not in ("utf-8", "utf-16"):
            source.ambiguities.insert(0, encoding_ambiguity(telling_bytes(plain, progress), encoding))
    return contents_of(source, records, options, progress)


def contents_of(source: RowSource, records: Records, options: TableOptions, progress: Progress) -> Contents:
    grid, layout = records.grid, records.layout
    # A column with neither name nor content is a spacer.
    kept = [at for at, name in enumerate(layout.names) if name.strip() or grid.sample(at, 1)]
    names = dict(zip(kept, unique_names([layout.names[at] for at in kept]), strict=True))
    conventions = find_conventions(grid, names, source, options, progress)
    columns = []
    for done, (position, name) in enumerate(names.items()):
        scan = Scan(
            grid, position, conventions.spellings[position], partial(progress, CHECKING, done, len(names))
        )
        is_unnamed = bool(layout.header) and not layout.names[position].strip()
        column = profile_column(scan, name, sample_size(len(names)), done == 0, is_unnamed)
        if position in source.roles:
            column = read_as(scan, name, *source.roles[position])
        columns.append(replace(column, description=source.descriptions.get(position, "")))
    decided = TableOptions(
        sheet=layout.sheet,
        separator=layout.separator,
        header=layout.header,
        decimal=conventions.decimal,
        day_first=conventions.day_first,
        encoding=layout.encoding,
        missing=options.missing,
        suspect_rows=options.suspect_rows,
        left_out=records.dropped,
        cells=options.cells,
    )
    return Contents(
        grid=grid,
        layout=layout,
        columns=tuple(columns),
        sheets=source.sheets,
        decided=decided,
        warnings=tuple(source.warnings),
        ambiguities=(*source.ambiguities, *_uncomputed_ambiguities(source.uncomputed, names)),
        above=records.above,
        proven=conventions.proven,
    )


def _uncomputed_ambiguities(lines: dict[int, int], names: dict[int, str]) -> list[Ambiguity]:
    if not (columns := {names[at]: line for at, line in lines.items() if at in names}):
        return []
    places = listing([f'"{name}" (row {line})' for name, line in columns.items()], 4)
    text = (
        f"The file holds formulas without their results, in {places}. To get them, open it in a spreadsheet "
        "program, let it calculate, and save it."
    )
    reading = Reading("Go on without these columns", {"roles": dict.fromkeys(columns, Role.IGNORED)})
    return [Ambiguity("roles", text, (reading,), False, tuple(columns))]


class TableFile:
    """A file as it is now, which may be read in several ways."""

    def __init__(self, path: Path, progress: Progress) -> None:
        self.path, self._progress, self._status = path, progress, path.stat()
        self.digest = _digest(path, self._status.st_size, progress)

    def contents(self, options: TableOptions, layout: Layout | None = None) -> Contents:
        if self._status.st_size < SMALLEST_CACHED or _ban_on(self.path).exists():
            return self._read(options, layout)
        suffixes = "".join(self.path.suffixes[-2:])
        key = xxh3_128_hexdigest(self.digest + _reader_version() + ascii((suffixes, layout)).encode())
        return _cached(
            key, _ban_on(self.path).name, options, partial(self._read, options, layout), self._progress
        )

    def is_unicode(self) -> bool:
        """Whether its bytes show that. Plain ASCII does not."""
        with unpacked(self.path, self._progress) as plain:
            return bool((block := telling_bytes(plain, self._progress)) and unicode_encoding(block))

    def _read(self, options: TableOptions, layout: Layout | None) -> Contents:
        contents = _read_contents(self.path, options, self._progress, layout)
        self.check_unchanged()
        return contents

    def check_unchanged(self) -> None:
        now = self.path.stat()
        if (now.st_size, now.st_mtime_ns) != (self._status.st_size, self._status.st_mtime_ns):
            raise WorkbenchError(
                f"{self.path.name} changed while it was being read. Open it again once it is saved."
            )


def never_cache(path: Path) -> None:
    """For a table with columns that are left out, since an entry holds every cell and outlives a project."""
    ban = _ban_on(path)
    with suppress(OSError):
        ban.parent.mkdir(parents=True, exist_ok=True)
        ban.touch()
        for entry in (cache_folder() / "tables").glob("*.table"):
            # Earlier versions did not say which file an entry was of. They are never read again.
            if ban.name in entry.name or entry.name.count("-") < 2:
                with suppress(OSError):
                    entry.unlink()


def _ban_on(path: Path) -> Path:
    return cache_folder() / "uncached" / xxh3_128_hexdigest(os.fsencode(os.path.realpath(path)))[:16]


def _cached(
    key: str, origin: str, options: TableOptions, read: Callable[[], Contents], progress: Progress
) -> Contents:
    folder, stored = cache_folder() / "tables", replace(options, decisions=None).to_json()
    asked = {name: stored[name] for name in _READING_OPTIONS}
    with suppress(OSError):
        for entry in folder.glob(f"{key}-*.table"):
            if contents := _load(entry, asked, progress):
                return contents
    contents = read()
    entry = folder / f"{key}-{origin}-{xxh3_128_hexdigest(json.dumps(asked).encode())[:12]}.table"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        _store(entry, contents, asked, progress)
        _trim(folder, entry)
    except Cancelled:
        raise
    except (OSError, WorkbenchError):
        return contents
    # The mapped copy can be paged out, unlike the one just built.
    return _load(entry, asked, progress) or contents


@cache
def _reader_version() -> bytes:
    """Any change to the reader's code retires the entries that it wrote."""
    return xxh3_128(
        b"".join(file.read_bytes() for file in sorted(Path(__file__).parent.rglob("*.py")))
    ).digest()


def _digest(path: Path, size: int, progress: Progress) -> bytes:
    """A hash of the first `size` bytes."""
    digest = xxh3_128()
    with path.open("rb") as file:
        for start in range(0, size, _BLOCK):
            progress(READING, 0, 0)
            digest.update(file.read(min(_BLOCK, size - start)))
    return digest.digest()


def _store(entry: Path, contents: Contents, asked: dict[str, Any], progress: Progress) -> None:
    grid = contents.grid
    arrays: dict[str, np.ndarray] = {}

    def set_apart(value: Any) -> object:
        """The cells, and arrays with a value for each row, go into the streams."""
        if isinstance(value, pa.Table):
            return "cells"
        if len(value) != grid.row_count:
            return value.tolist()
        arrays[name := str(len(arrays))] = value
        return name

    description = json.dumps([asked, msgspec.to_builtins(contents, enc_hook=set_apart)])
    with replacing(entry, durable=False) as draft:  # the checksum shows what a power cut has torn
        with pa.OSFile(str(draft), "wb") as file:
            for table in (pa.table(arrays, metadata={"description": description}), grid.cells):
                with pa.ipc.new_stream(file, table.schema) as stream:
                    for batch in table.to_batches():
                        progress("Saving the table for next time", 0, 0)
                        stream.write_batch(batch)
        checksum = _digest(draft, draft.stat().st_size, progress)
        with draft.open("ab") as file:
            file.write(checksum)


def _load(entry: Path, asked: dict[str, Any], progress: Progress) -> Contents | None:
    """None if the entry is damaged or was read in another way."""
    try:
        with pa.memory_map(str(entry)) as file:
            length = file.size() - 16
            if length < 0 or _digest(entry, length, progress) != file.read_at(16, length):
                return None
            file.seek(0)
            arrays, cells = (pa.ipc.open_stream(file).read_all() for _ in range(2))
    except OSError:
        return None
    first_asked, parts = json.loads(arrays.schema.metadata[b"description"])
    # Asking outright for what was decided anyway changes nothing.
    if any(value not in (first_asked[name], parts["decided"].get(name)) for name, value in asked.items()):
        return None
    with suppress(OSError):
        os.utime(entry)

    def put_back(kind: type, value: Any) -> object:
        if kind is pa.Table:
            return cells
        return arrays[value].chunk(0).to_numpy() if isinstance(value, str) else np.array(value)

    return msgspec.convert(parts, Contents, dec_hook=put_back)


def _trim(folder: Path, newest: Path) -> None:
    """Drop the entries that have gone longest unused."""
    room = MOST_BYTES - newest.stat().st_size
    others = [(file.stat(), file) for file in folder.glob("[!.]*") if file != newest]  # without drafts
    for status, file in sorted(others, key=lambda pair: -pair[0].st_mtime):
        room -= status.st_size
        if room < 0:
            with suppress(OSError):
                file.unlink()
