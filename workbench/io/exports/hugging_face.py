"""A folder that `datasets.load_dataset` opens, and that can be uploaded to the Hugging Face Hub."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from workbench.core.arrays import Ints
from workbench.core.errors import WorkbenchError
from workbench.data.tables import Role
from workbench.io.exports import card
from workbench.io.exports.croissant import write_croissant
from workbench.io.exports.follow_ups import APPLIES, applicability, rows_of
from workbench.io.exports.images import picture_name, withheld_in_words, write_pictures
from workbench.io.exports.item_sheet import FINAL_COLUMNS, ExportedItems, are_present
from workbench.io.exports.label_sheets import own_columns
from workbench.io.exports.paths import replacing_folder
from workbench.io.exports.sheet import (
    TEXT,
    WHOLE,
    Columns,
    Export,
    Sheet,
    columns_of,
    lists_of,
    prefixed,
    taken,
)
from workbench.io.exports.split import SPLITS
from workbench.io.exports.writers import write_json_lines, write_parquet
from workbench.learning.outcomes import GIVEN_FROM
from workbench.log.classes import ClassList
from workbench.log.label_log import Status


def write_folder(job: Export, out: Path) -> int:
    has_images, items, tables = job.state.pool.has_images, ExportedItems(job), dict[Path, Sheet]()
    with replacing_folder(out) as draft:
        for split, places in _places_by_split(job, items).items():
            if not len(places):
                raise WorkbenchError(
                    withheld_in_words(job)
                    or "There is nothing to export yet. Label some items, or export every item."
                )
            # From JSON, `datasets` reads text that looks like a date as a date.
            path = draft / split / ("metadata.jsonl" if has_images else "data.parquet")
            path.parent.mkdir()
            sheet = tables[path] = _sheet(job, items, places)
            if has_images:
                write_pictures(job, path.parent, items.rows[places])
            (write_json_lines if has_images else write_parquet)(sheet, path, job.progress)
        left_out = int(np.sum(~are_present(job, rows_of(job.state, job.labeled_numbers))))
        card.write_readme(job, draft, {path.parent.name: each for path, each in tables.items()}, left_out)
        write_croissant(job, draft, tables)
    return sum(sheet.count for sheet in tables.values())


def metadata_sheet(job: Export) -> Sheet:
    """All splits together."""
    items = ExportedItems(job)
    return _sheet(job, items, np.sort(np.concatenate(list(_places_by_split(job, items).values()))))


def _places_by_split(job: Export, items: ExportedItems) -> dict[str, Ints]:
    if job.plan.test_split and len(job.parts) > 1:
        raise WorkbenchError(
            "Each question has test answers of its own, so one folder cannot be split for all. Export one "
            "question (--question), or a table, which has a column of splits for each."
        )
    present = are_present(job, items.rows)
    if job.split is None:
        return {"train": np.flatnonzero(present)}
    is_usable = ~np.isin(items.rows, job.state.rows_with(Status.UNUSABLE))
    is_usable &= applicability(job.state, items.rows, items.numbers) == APPLIES
    names = np.asarray(job.split.names(items.rows, present & is_usable))
    return {split: np.flatnonzero(present & (names == split)) for split in SPLITS}


def _sheet(job: Export, items: ExportedItems, places: Ints) -> Sheet:
    pool = job.state.pool
    names = [name for name, role in pool.shown_columns.items() if role is not Role.IMAGE]
    own = own_columns(job, names, typed=True)

    def columns(which: slice | Ints) -> Columns:
        ours = items.columns(which)
        ours.pop("split", None)  # the folders say it
        for each in job.parts:
            ours |= prefixed(each.prefix, _targets(ours, each.prefix, each.state.classes))
        return ours

    legend = items.meanings()
    meanings = {name: legend[name] for name in columns(slice(0, 0))}
    meanings |= {"file_name": "The image, below its split's folder."} if pool.has_images else {}

    def part(which: slice) -> Columns:
        rows, ours = items.rows[places[which]], columns(places[which])
        if job.limit is None:
            cells = taken(own, rows)
        else:
            cells = columns_of([pool.cells(row) for row in rows.tolist()], dict.fromkeys(names, TEXT))
        used = {*ours, "image", *names}
        cells = {_free(name, used) if _reserved(name, ours) else name: cells[name] for name in names}
        if pool.has_images:
            ours = {"file_name": pa.array([picture_name(job, row) for row in rows.tolist()], TEXT)} | ours
        if pool.has_own_text:
            cells["text"] = pa.array(map(pool.own_text, rows.tolist()), TEXT)
        last = {name: ours.pop(name) for name in (*FINAL_COLUMNS, "tied_with") if name in ours}
        return ours | cells | last

    return Sheet(len(places), part, meanings=meanings)


def _targets(columns: Columns, question: str, classes: ClassList) -> Columns:
    """What to train on: the final answers if there are any, and else the people's."""
    prefix = question + "final_" * (f"{question}final_class" in columns)
    given = columns[f"{prefix}class"]
    shares = np.column_stack([np.asarray(columns[f"{prefix}p_{name}"]) for name in classes.names])
    absent = np.asarray(given.is_null())
    if classes.takes_several:
        has = shares >= GIVEN_FROM
        starts = pa.array(np.r_[0, has.sum(axis=1).cumsum()], pa.int32())
        label = pa.ListArray.from_arrays(starts, pa.array(has.nonzero()[1], WHOLE), mask=pa.array(absent))
    else:
        label = pc.index_in(given, pa.array(classes.names)).cast(WHOLE).fill_null(-1)
    return {"label": label, "soft_label": lists_of(shares, absent)}


def _reserved(name: str, ours: Columns) -> bool:
    return name in ours or name == "image" or name.endswith(("file_name", "file_names"))


def _free(name: str, used: set[str]) -> str:
    name += "_"
    return _free(name, used) if name in used else name
