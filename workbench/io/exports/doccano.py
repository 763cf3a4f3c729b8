"""JSON Lines for a text classification project in doccano."""

import json
from pathlib import Path

import numpy as np
import pyarrow as pa

from workbench.analysis.labels import answer_names
from workbench.core.files import replacing
from workbench.io.exports.follow_ups import GONE, rows_of
from workbench.io.exports.label_studio import text_of
from workbench.io.exports.sheet import TEXT, Columns, Export, Sheet
from workbench.io.imports.own_exports import ID_KEY

LIMITS = "doccano has no place for probabilities or names."
TAG_LIMITS = (
    "There, “none of these” looks like an item without an answer, and a tag that was not yet on offer like "
    "one that does not fit."
)


def record_sheet(job: Export) -> Sheet:
    """An item without a text shows its cells, or else its id."""
    state, numbers, pool = job.state, np.array(list(job.labeled), np.int64), job.state.pool

    def text(row: int) -> str:
        cells = {} if row == GONE else pool.cells(row)
        shown = {name: cells[name] for name in pool.shown_columns if cells.get(name)}
        return text_of(pool, row, shown) or "\n".join(f"{name}: {cell}" for name, cell in shown.items())

    def part(which: slice) -> Columns:
        ids = list(map(state.id_of, numbers[which].tolist()))
        texts = map(text, rows_of(state, numbers[which]).tolist())
        labels = (job.labeled[number].soft_label for number in numbers[which].tolist())
        named = [answer_names(state.classes, label.class_index) for label in labels if label]
        return {
            ID_KEY: pa.array(ids, TEXT),
            "text": pa.array([each or item for each, item in zip(texts, ids, strict=True)], TEXT),
            "label": pa.array(named, pa.list_(TEXT)),
        }

    return Sheet(len(numbers), part)


def write_records(job: Export, out: Path) -> int:
    sheet = record_sheet(job)
    with replacing(out) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        file.writelines(json.dumps(record) + "\n" for record in sheet.records(job.progress))
    return sheet.count
