"""Writing a sheet as CSV, JSON Lines, xlsx, Parquet or NumPy arrays.

Text is spelled as Python's `csv` and `json` would spell it. Arrow's own CSV writer would quote all text and
write 1.0 as 1, so the lines are joined from spelled columns.
"""

import io
import json
import tempfile
import zipfile
from collections.abc import Callable
from contextlib import suppress
from datetime import date
from functools import reduce
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from workbench.core.errors import WorkbenchError
from workbench.core.progress import Progress
from workbench.core.spreadsheet_text import MAY_NEED_GUARD, guarded, is_inert
from workbench.core.threads import in_threads
from workbench.data.tables.formats.workbooks import LEGEND_HEADER, LEGEND_SHEET
from workbench.io.exports.sheet import BOOLEAN, NUMBER, TEXT, WHOLE, Sheet
from workbench.log.classes import ClassList

_XLSX_ROWS, _XLSX_COLUMNS, _XLSX_CELL_LENGTH = 1_048_575, 16_384, 32_767
_ROW_GROUP_CELLS = 2_000_000
_Spelled = tuple[pa.ChunkedArray, Callable[[Any], str]]


def write_csv(sheet: Sheet, path: Path, progress: Progress) -> None:
    spellers = {name: _csv_id if name in sheet.id_columns else _csv_cell for name in sheet.types}

    def lines(batch: pa.Table) -> pa.Buffer:
        columns = [(batch[name], spell) for name, spell in spellers.items()]
        runs = groupby(columns, lambda pair: pair[0].null_count > 0.9 * len(pair[0]))
        parts = [part for sparse, run in runs for part in (_sparse_cells if sparse else _cells)([*run])]
        return _joined(_with_commas(parts), "\r\n")

    with path.open("wb") as file:
        file.write((",".join(map(_csv_cell, sheet.types)) + "\r\n").encode())
        file.writelines(in_threads(lines, sheet.batches(progress)))


def write_json_lines(sheet: Sheet, path: Path, progress: Progress) -> None:
    keys = [f"{', ' if place else '{'}{json.dumps(name)}: " for place, name in enumerate(sheet.types)]
    with path.open("wb") as file:
        for batch in sheet.batches(progress):
            cells = [_spelled(column, r'[^ -~]|["\\]', json.dumps, '"') for column in batch.columns]
            parts = (part for pair in zip(keys, cells, strict=True) for part in pair)
            lines = pc.binary_join_element_wise(*parts, "", null_handling="replace", null_replacement="null")
            file.write(_joined(lines, "}\n"))


def _cells(columns: list[_Spelled]) -> list[pa.Array]:
    return [_spelled(column, rf'[,"\r\n]|{MAY_NEED_GUARD}', spell) for column, spell in columns]


def _sparse_cells(columns: list[_Spelled]) -> list[pa.Array]:
    """As one column. In a large pool most rows have only commas where the labels go."""
    filled = reduce(pc.or_, (pc.is_valid(column) for column, _ in columns)).combine_chunks()
    cells = _with_commas(_cells([(column.filter(filled), spell) for column, spell in columns]))
    return [pc.replace_with_mask(pa.repeat("," * (len(columns) - 1), len(filled)), filled, cells)]


def _with_commas(cells: list[pa.Array]) -> pa.Array:
    return pc.binary_join_element_wise(*cells, ",", null_handling="replace")


def _csv_id(value: object) -> str:
    return value if isinstance(value, str) and is_inert(value) else _csv_cell(value)


def _csv_cell(value: object) -> str:
    text = guarded(value) if isinstance(value, str) else str(value)
    return '"' + text.replace('"', '""') + '"' if any(mark in text for mark in ',"\r\n') else text


def _spelled(
    column: pa.ChunkedArray, odd_text: str, spell: Callable[[Any], str], quote: str = ""
) -> pa.Array:
    """Arrow spells the plain values. `spell` gets the others, each different one once."""
    values = column.combine_chunks()
    if pa.types.is_list(values.type):
        entries = pc.replace_substring(pc.binary_join(values.cast(pa.list_(TEXT)), ", "), "nan", "null")
        return pc.binary_join_element_wise("[", entries, "]", "")
    text = values.cast(TEXT)
    if values.type == TEXT:
        is_odd = pc.match_substring_regex(values, odd_text)
        text = pc.binary_join_element_wise(quote, text, quote, "") if quote else text
    elif values.type == NUMBER:
        size = abs(values.to_numpy(zero_copy_only=False))
        is_odd, spell = pa.array((size < 1e-4) | (size >= 1e9) | (size == size.round())), repr
    elif values.type == BOOLEAN:
        is_odd = values.is_valid()
    else:
        return text
    odd = values.filter(is_odd).dictionary_encode()
    spellings = pa.array(map(spell, odd.dictionary.to_pylist()), TEXT)
    return pc.replace_with_mask(text, is_odd, spellings.take(odd.indices)) if len(odd) else text


def _joined(lines: pa.Array, ending: str) -> pa.Buffer:
    ended = pa.concat_arrays([lines, pa.array([""])])
    return pc.binary_join(pa.ListArray.from_arrays([0, len(ended)], ended), ending)[0].as_buffer()


def write_xlsx(sheet: Sheet, path: Path, progress: Progress) -> None:
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    if sheet.count > _XLSX_ROWS or len(sheet.types) > _XLSX_COLUMNS:
        raise _too_big_for_excel(f"{_XLSX_ROWS:,} rows and {_XLSX_COLUMNS:,} columns")
    # Packed in memory, since a zip file that meets a full disk complains again when it is collected.
    packed = io.BytesIO()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        workbook = Workbook(packed, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True})
        page, legend = workbook.add_worksheet(sheet.title), workbook.add_worksheet(LEGEND_SHEET)
        # As text, so that editing an id such as 007 does not turn it into a number.
        text, heading = workbook.add_format({"num_format": "@"}), workbook.add_format({"bold": True})
        day, moment = (workbook.add_format({"num_format": f"yyyy-mm-dd{c}"}) for c in ("", " hh:mm:ss"))
        page.freeze_panes(1, 0)
        try:
            for column, (name, kind) in enumerate(sheet.types.items()):
                least = 20 if pa.types.is_timestamp(kind) else 12  # a date that does not fit shows as ###
                page.set_column(column, column, min(max(len(name) + 2, least), 40))
                _write_text(page, 0, column, name, heading)
            for line, record in enumerate(sheet.records(progress), 1):
                for column, cell in enumerate(record.values()):
                    if isinstance(cell, str):
                        _write_text(page, line, column, cell, text)
                    elif isinstance(cell, date):
                        page.write_datetime(line, column, cell, day if type(cell) is date else moment)
                    elif cell is not None:
                        page.write(line, column, cell)
            _write_legend(workbook, legend, sheet)
            workbook.close()
        except FileCreateError as error:
            raise error.args[0] from None  # the OSError, which names the cause
        finally:
            for each in (page, legend):
                with suppress(OSError):
                    each.row_data_fh.close()
    path.write_bytes(packed.getbuffer())


def _write_legend(workbook: Any, page: Any, sheet: Sheet) -> None:
    heading = workbook.add_format({"bold": True})
    wrapped = workbook.add_format({"text_wrap": True, "valign": "top"})
    page.set_column(0, 0, 30)
    page.set_column(1, 1, 110)
    page.freeze_panes(1, 0)
    page.write_row(0, 0, LEGEND_HEADER, heading)
    for line, name in enumerate(sheet.types, 1):
        _write_text(page, line, 0, name, wrapped)
        _write_text(page, line, 1, sheet.meanings.get(name, ""), wrapped)


def _write_text(page: Any, line: int, column: int, text: str, style: Any) -> None:
    if len(text) > _XLSX_CELL_LENGTH:
        raise _too_big_for_excel(f"{_XLSX_CELL_LENGTH:,} characters in a cell")
    if text.startswith("<r>") and text.endswith("</r>"):
        # The library takes this for its own markup; as runs it stays text.
        page.write_rich_string(line, column, text[:1], text[1:2], text[2:], style)
    else:
        page.write_string(line, column, text, style)


def _too_big_for_excel(limit: str) -> WorkbenchError:
    return WorkbenchError(f"An Excel sheet holds at most {limit}. Export as CSV or Parquet instead.")


def write_parquet(sheet: Sheet, path: Path, progress: Progress) -> None:
    from pyarrow import parquet

    with path.open("wb") as file, parquet.ParquetWriter(file, pa.schema(sheet.types)) as writer:
        for batch in sheet.batches(progress, _ROW_GROUP_CELLS):
            writer.write_table(batch)


def write_numpy(sheet: Sheet, path: Path, progress: Progress) -> None:
    """An array for each column, and a matrix for each distribution. Nothing is pickled."""
    # Arrays of text are as wide as their longest entry, so one long note would swell the file.
    notes = [f"{question}note" for question in sheet.classes]
    parts: dict[str, list[np.ndarray]] = {name: [] for name in sheet.types if name not in notes}
    for batch in sheet.batches(progress) if sheet.count else [sheet.part(slice(0, 0))]:
        for name, part in parts.items():
            part.append(_array(batch[name]))
    arrays = {name: np.concatenate(parts.pop(name)) for name in list(parts)}
    for question, classes in sheet.classes.items():
        _gather(arrays, question, classes)
    # These come last, so that no other array's place depends on them.
    for name in [name for name in arrays if name.startswith("final_") or name == "tied_with"]:
        arrays[name] = arrays.pop(name)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for done, (name, array) in enumerate(arrays.items()):
            progress("Compressing", done, len(arrays))
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


def _gather(arrays: dict[str, np.ndarray], question: str, classes: ClassList) -> None:
    """Turns the columns whose names start with `question` into matrices and indices."""
    seen = arrays.get(f"{question}prediction_visible")
    if seen is not None and not np.isnan(seen[arrays[f"{question}answers"] > 0]).any():
        arrays[f"{question}prediction_visible"] = seen == 1  # a mask, unless NaN is needed for "unknown"
    arrays[f"{question}classes"] = np.array(classes.names, str)
    for prefix in (question, f"{question}predicted_", f"{question}final_"):
        if f"{prefix}class" in arrays:
            shares = [arrays.pop(f"{prefix}p_{name}") for name in classes.names]
            arrays[f"{prefix}distribution"] = np.stack(shares, axis=1)
            if not classes.takes_several:
                arrays[f"{prefix}class_index"] = indices = np.full(len(shares[0]), -1)
                for index, name in enumerate(classes.names):
                    indices[arrays[f"{prefix}class"] == name] = index


def _array(column: pa.ChunkedArray) -> np.ndarray:
    if column.type == TEXT:
        return np.array(column.fill_null("").to_pylist(), str)
    if pa.types.is_list(column.type):
        matrix = np.full((len(column), pc.max(pc.list_value_length(column)).as_py() or 0), np.nan, np.float32)
        matrix[np.asarray(column.is_valid())] = np.asarray(pc.list_flatten(column)).reshape(
            -1, matrix.shape[1]
        )
        return matrix
    return np.asarray(column.fill_null(0) if column.type == WHOLE else column.cast(NUMBER))
