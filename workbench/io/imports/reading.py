"""Turning a file of labels into flat tables with a row for each answer, however it is nested or packed."""

import json
import re
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import zip_longest
from pathlib import Path
from typing import Any

from workbench.core.errors import Cancelled, WorkbenchError
from workbench.core.files import first_bytes
from workbench.core.limits import JSON, MAX_JSON_BYTES, MAX_UNPACKED_BYTES
from workbench.core.progress import Progress
from workbench.data.tables import Role, Table, TableOptions, read_table
from workbench.data.tables.added_columns import PLUS
from workbench.data.tables.formats.records import is_task
from workbench.io.imports import camtrap_dp
from workbench.io.imports.cells import ticked
from workbench.io.imports.own_exports import array_records, task_records
from workbench.io.imports.presets import Preset, fits, preset_for
from workbench.project.state import ProjectState

_PLACE = "record's place in the file"
_QUESTION_KEYS = ("from_name", "task", "question", "question_name")
_ANSWER_KEYS = ("value", "label", "labels", "tags")
_IN_ARCHIVES = (*JSON, ".csv", ".tsv", ".xlsx", ".parquet")
_NESTED = re.compile(r'(\[\s*)?\{\s*"')
_MOST_FILES = 500
Record = dict[str, Any]


@dataclass(frozen=True, eq=False)
class LabelTable:
    table: Table
    preset: Preset
    records: Sequence[int]  # for each row, the file's record that it comes from
    line_of_record: Callable[[int], int] = lambda record: record + 1
    remark: str = ""  # on how it was read, with a space before it

    @classmethod
    def plain(cls, table: Table) -> "LabelTable":
        return cls(table, preset_for(table), range(table.row_count), table.line_of)

    def line_of(self, index: int) -> int:
        return self.line_of_record(self.records[index])


def read_labels(path: Path | None, state: ProjectState, progress: Progress) -> list[LabelTable]:
    """One for each file in a zip, or without a `path` for each of the project's own tables."""
    try:
        if path is None:
            return [_unnested(table, state, progress) for table in state.pool.tables]
        if path.suffix.lower() == ".zip" and zipfile.is_zipfile(path):
            with tempfile.TemporaryDirectory() as scratch:
                return list(_read_archive(path, Path(scratch), state, progress))
        return [_read_file(camtrap_dp.observations_beside(path), state, progress)]
    except Cancelled:
        raise
    except WorkbenchError as error:
        raise WorkbenchError(f"{error} Nothing was imported.") from error


def _read_archive(path: Path, scratch: Path, state: ProjectState, progress: Progress) -> Iterator[LabelTable]:
    try:
        with zipfile.ZipFile(path) as archive:
            entries = [e for e in archive.infolist() if e.filename.lower().endswith(_IN_ARCHIVES)]
            entries = [e for e in entries if not re.search(r"(^|/)(\.|datapackage\.json)", e.filename)]
            if len(entries) > _MOST_FILES or sum(e.file_size for e in entries) > MAX_UNPACKED_BYTES:
                raise WorkbenchError(f"{path.name} holds too much. Unpack it, and choose a file of labels.")
            files = [Path(archive.extract(entry, scratch)) for entry in entries]
    except (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        raise WorkbenchError(f"{path.name} is damaged or has a password. Unpack it first.") from error
    for file in [file for file in files if file.stat().st_size > len("[]\r\n")] or [path]:
        yield _read_file(file, state, progress)


def _read_file(path: Path, state: ProjectState, progress: Progress) -> LabelTable:
    """If the project's id joins several columns, so does the table's."""
    records = array_records(path) if path.suffix.lower() == ".npz" else _document_records(path, state)
    if records is None:
        ids = state.spec.id_column
        joined = {ids: Role.ID} if ids and PLUS in ids else {}
        options = replace(_options(state), inherited_roles=joined)
        table = read_table(path, options, progress)
        if (preset := preset_for(table)).name != camtrap_dp.NAME:
            return _unnested(table, state, progress)
        rows, origins, remark = camtrap_dp.by_media(table, state, progress)
        flat, places = flattened(rows, path, progress, _options(state))
        return LabelTable(flat, preset, places, lambda record: table.line_of(origins[record]), remark)
    flat, places = flattened(records, path, progress, _options(state))
    return LabelTable(flat, preset_for(flat), places)


def _options(state: ProjectState) -> TableOptions:
    """To a question of tags, an empty list is not an empty cell."""
    options, has_tags = TableOptions(), any(each.classes.takes_several for each in state.questions)
    return replace(options, cells=replace(options.cells, short_json=False)) if has_tags else options


def _document_records(path: Path, state: ProjectState) -> list[Record] | None:
    """None for whatever the table reader makes the right sense of, or has the right words for."""
    with suppress(OSError, ValueError, TypeError, LookupError, AttributeError, RecursionError):
        if path.suffix.lower() != ".json" or path.stat().st_size > MAX_JSON_BYTES:
            return None
        start = first_bytes(path, 1 << 22)
        text = start.decode(json.detect_encoding(start), "replace").lstrip()
        if not text.startswith("{") and '"data"' not in text:
            return None
        document = json.loads(path.read_bytes())
        tasks = document if isinstance(document, list) else [document]
        if any(map(is_task, tasks)):
            return list(task_records(tasks, state))
        if isinstance(document.get("labels"), dict):  # by item, and perhaps as places in a list of classes
            names: dict[Any, str] = dict(enumerate(document.get("classes") or ()))
            return [
                {"id": item} | entry | {"label": names.get(entry.get("label"), entry.get("label"))}
                for item, said in document["labels"].items()
                for each in (said if isinstance(said, list) else [said])
                for entry in [each if isinstance(each, dict) else {"label": each}]
            ]
        # Records that point into other lists, as COCO's do with image_id and category_id.
        lists = {
            f"{re.sub('ies$', 'y', key).removesuffix('s')}_id": {entry["id"]: entry for entry in part}
            for key, part in document.items()
            if key != "annotations" and isinstance(part, list) and part and "id" in part[0]
        }
        return [
            {k: v for k, v in entry.items() if k != "id" and k not in lists}
            | {key[:-3]: lists[key].get(entry[key]) for key in entry if key in lists}
            for entry in (document["annotations"] if lists else ())
        ] or None
    return None


def _unnested(table: Table, state: ProjectState, progress: Progress) -> LabelTable:
    """Cells that hold JSON become columns. A list of records becomes rows only if it names a class."""
    preset, nested = preset_for(table), {}
    known = (name for each in state.questions for name in each.classes.names)
    named = re.compile("|".join(map(re.escape, known)), re.IGNORECASE)
    for column in table.columns:
        is_parallel = column.values is None and fits(preset.parallel, column.name)
        if column.values is not None or column.missing == table.row_count or fits(preset.own, column.name):
            continue
        if is_parallel or any(map(_NESTED.match, table.arrow(column.name).unique()[:20].to_pylist())):
            values = list(map(_parsed, table.cells(column.name)))
            if is_parallel:
                nested[column.name] = [[{"": e} for e in v] if isinstance(v, list) else v for v in values]
            elif any(isinstance(v, dict) or named.search(str(v)) for v in values):
                nested[column.name] = values
    if not nested:
        return LabelTable.plain(table)
    names = [column.name for column in table.columns]
    records = (
        dict(zip(names, table.row(index), strict=True)) | {name: nested[name][index] for name in nested}
        for index in range(table.row_count)
    )
    flat, places = flattened(records, table.path, progress, _options(state))
    return LabelTable(flat, preset, places, table.line_of)


def _parsed(cell: str) -> object:
    with suppress(ValueError, RecursionError):
        return json.loads(cell) if cell.startswith(("[", "{")) else cell
    return cell


def _rows(value: Any, name: str = "") -> list[Record]:
    """Nested names are joined by dots. Lists run side by side, and whatever is single is repeated."""
    value = ticked(value)
    if value == [] and name.rpartition(".")[2] in _ANSWER_KEYS:  # which may mean that no tag fits
        return [{name: value}]
    if isinstance(value, list) and all(isinstance(entry, dict) for entry in value):
        asked = list(map(_question, value))
        if not all(asked):
            return [row for entry in value for row in _rows(entry, name)]
        # These are the parts of one answer, each under its question.
        value = {q + f" {n + 1}" * (q in asked[:n]): value[n] for n, q in enumerate(asked)}
    if not isinstance(value, dict):
        return [{name: value}]
    if len(value) == 1 and (key := min(value)).isdecimal() and isinstance(value[key], dict):
        return _rows(value[key], name)  # under the record's own number
    shared: Record = {}
    lists = []
    for key, part in value.items():
        path = f"{name}.{key}" if name and key else name or key
        rows = _rows(part, path) if isinstance(part, list | dict) else [{path: part}]
        if len(rows) == 1:
            shared |= rows[0]
        elif rows:
            lists.append(rows)
    sides = zip_longest(*lists, fillvalue={})
    return [shared | {key: cell for row in side for key, cell in row.items()} for side in sides] or [shared]


def _question(entry: Record) -> str:
    """What an entry of a list answers, or "". A name is a question only beside an answer."""
    keys = (*_QUESTION_KEYS, "name") if any("answer" in key for key in entry) else _QUESTION_KEYS
    is_whole = "result" in entry  # all of a person's answer to the question that it names
    return "" if is_whole else next((entry[key] for key in keys if isinstance(entry.get(key), str)), "")


def flattened(
    records: Iterable[Record], path: Path, progress: Progress, options: TableOptions | None = None
) -> tuple[Table, list[int]]:
    """What was found in the file at `path`, read as any table is, and the record that each row is from."""
    with tempfile.TemporaryDirectory() as scratch:
        lines = Path(scratch, "records.jsonl")
        rows = (row | {_PLACE: place} for place, record in enumerate(records) for row in _rows(record))
        try:
            lines.write_text("\n".join(map(json.dumps, rows)))
        except RecursionError as error:
            raise WorkbenchError(f"{path.name} is nested too deeply. Export it again.") from error
        if not lines.stat().st_size:
            raise WorkbenchError(f"{path.name} holds no labels.")
        table = read_table(lines, options or TableOptions(), progress)
    table.path = path  # for messages
    kept = [column for column in table.columns if column.name != _PLACE]
    return table.with_columns(kept), list(map(int, table.cells(_PLACE)))
