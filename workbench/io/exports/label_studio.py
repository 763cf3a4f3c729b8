"""Label Studio tasks, and the labeling configuration that shows them."""

import json
from pathlib import Path
from typing import Any
from urllib.parse import quote
from xml.etree import ElementTree

import numpy as np
import pyarrow as pa

from workbench.core.files import replacing
from workbench.data.tables import Role
from workbench.io.exports.images import opens_anywhere, picture_name, write_pictures
from workbench.io.exports.label_sheets import FINAL_COLUMNS, GONE, ExportedItems, are_present, own_columns
from workbench.io.exports.paths import replacing_folder, safe_file, safe_folder
from workbench.io.exports.sheet import EXPORTING, TEXT, Export, Sheet, columns_of, rounded, taken
from workbench.io.imports.own_exports import ID_KEY, TEXT_JOINT
from workbench.items.pool import Pool
from workbench.storage.records import Kind

_LOCAL_FILES = "/data/local-files/?d="
_BLOCK = 500


def write_tasks(job: Export, out: Path) -> int:
    """With their configuration beside them. Returns the number of tasks."""
    beside = safe_file(job.state, out.with_name(f"{out.stem}.label-config.xml"))
    with replacing(out) as tasks, replacing(beside) as configuration:
        _write_configuration(job, configuration)
        if (folder := picture_folder(job, out)) is None:
            return _write_tasks(job, tasks, None)
        with replacing_folder(safe_folder(job.state, folder)) as draft:
            write_pictures(job, draft)
            return _write_tasks(job, tasks, folder.name)


def picture_folder(job: Export, out: Path) -> Path | None:
    """Where pictures are written. None if Label Studio can show all the items from their own files."""
    if job.state.linked_pool is None or not (pool := job.state.pool).has_images:
        return None
    for row in ExportedItems(job).rows.tolist():
        image = None if row == GONE else pool.image(row)
        if image and not (opens_anywhere(image) and image.paths[0].is_relative_to(_root(pool))):
            return out.with_name(f"{out.stem} images")
    return None


def _root(pool: Pool) -> Path:
    """The folder that holds the data, which is to be Label Studio's document root."""
    return pool.datasets[0].path.parent


def _write_configuration(job: Export, path: Path) -> None:
    shown = _shown(job.state.pool)
    view = ElementTree.Element("View")
    for key, tag in shown.items():
        ElementTree.SubElement(view, tag, name=key, value=f"${key}")
    target = next(iter(shown))
    choices = ElementTree.SubElement(view, "Choices", name="class", toName=target, choice="single")
    for name in job.state.classes.titles:
        ElementTree.SubElement(choices, "Choice", value=name)
    ElementTree.SubElement(view, "Header", value="Probability that this class is right")
    ElementTree.SubElement(view, "Number", name="probability", toName=target, min="0", max="1", step="0.01")
    ElementTree.indent(view)
    path.write_text(ElementTree.tostring(view, encoding="unicode") + "\n", "utf-8")


def _write_tasks(job: Export, path: Path, folder: str | None) -> int:
    pool, items = job.state.pool, ExportedItems(job)
    names, count = list(pool.shown_columns), len(items.rows)
    # Fetching rows one by one is quick for a few, and slow for a whole table.
    own = own_columns(job, names, typed=False) if job.plan.whole_pool else {}
    with path.open("w", encoding="utf-8") as file:
        file.write("[")
        for start in range(0, count, _BLOCK):
            job.progress(EXPORTING, start, count)
            which = slice(start, start + _BLOCK)
            rows, records = items.rows[which], _records(job, items, which)
            present = rows[rows != GONE]
            found = (
                iter(pa.table(taken(own, present)).to_pylist()) if own else map(pool.cells, present.tolist())
            )
            for place, row in enumerate(rows.tolist()):
                cells = {} if row == GONE else next(found)
                texts = {name: "" if cells.get(name) is None else str(cells[name]) for name in names}
                task = _task(job, row, records[place], texts, folder)
                file.write((",\n" if start + place else "\n") + json.dumps(task))
        file.write("\n]\n")
    return count


def task_sheet(job: Export) -> Sheet:
    """The gist of each task, for a preview."""
    items, names = ExportedItems(job), job.state.classes.titles

    def gist(record: dict[str, Any]) -> dict[str, str]:
        answers = ((a, job.state.log.classes.soft_label_of(a)) for a in record["events"])
        said = "; ".join(
            f"{names[v.class_index]} {v.probability:.0%} ({job.name_of(a.annotator)})" for a, v in answers
        )
        guess = record.get("predicted_class")
        predicted = f"{guess} {record['predicted_probability']:.0%}" if guess else ""
        return {ID_KEY: record["id"], "annotations": said, "predictions": predicted}

    types = dict.fromkeys([ID_KEY, "annotations", "predictions"], TEXT)
    return Sheet(len(items.rows), lambda which: columns_of([*map(gist, _records(job, items, which))], types))


def _records(job: Export, items: ExportedItems, which: slice) -> list[dict[str, Any]]:
    """The items' exported columns, and their answers under `events`."""
    records, labeled = pa.table(items.columns(which)).to_pylist(), job.state.log.labeled
    for record, number in zip(records, items.numbers[which].tolist(), strict=True):
        record["events"] = labeled[number].deciding if number in labeled else ()
    return records


def _shown(pool: Pool) -> dict[str, str]:
    """The keys of a task's data, each with the tag that shows it."""
    roles = set(pool.shown_columns.values())
    shown = {"image": "Image"} if pool.has_images else {}
    shown |= {"text": "Text"} if Role.TEXT in roles or pool.has_own_text else {}
    return shown | ({"row": "Table"} if roles - {Role.TEXT, Role.IMAGE} or not shown else {})


def _task(
    job: Export, row: int, record: dict[str, Any], cells: dict[str, str], folder: str | None
) -> dict[str, Any]:
    pool, log, names = job.state.pool, job.state.log, job.state.classes.titles
    shown, roles = _shown(pool), pool.shown_columns
    own = None if row == GONE else pool.own_text(row)
    texts = (cell for name, cell in cells.items() if roles[name] is Role.TEXT and cell)
    content = {
        "image": _image_address(job, row, folder) if "image" in shown else "",
        "text": own or TEXT_JOINT.join(texts),
        "row": {name: cell for name, cell in cells.items() if roles[name] not in (Role.TEXT, Role.IMAGE)},
    }
    target = next(iter(shown))
    annotations = []
    for answer in record["events"]:
        soft_label = log.classes.soft_label_of(answer)
        result = _result(target, names[soft_label.class_index], soft_label.probability)
        distribution = dict(
            zip(log.classes.names, map(rounded, soft_label.distribution.tolist()), strict=True)
        )
        # Label Studio refuses a `completed_by` that is not one of its own accounts.
        result[0]["meta"] = {
            "annotator": job.name_of(answer.annotator),
            "time": answer.time,
            "distribution": distribution,
        }
        result[0]["meta"]["class"] = names[soft_label.class_index]  # to tell whether it is changed there
        result[0]["meta"] |= {"ruling": True} if answer.kind is Kind.RULING else {}
        result[0]["meta"] |= {"probability_is_standing": True} if answer.is_standing else {}
        annotations.append({"result": result, "lead_time": answer.seconds})
    predictions = []
    if guess := record.get("predicted_class"):
        score, result = (
            record["predicted_confidence"],
            _result(target, guess, record["predicted_probability"]),
        )
        predictions.append({"model_version": "labeling-workbench", "score": score, "result": result})
    data = {ID_KEY: record["id"]} | {key: content[key] for key in shown}
    data |= {
        key: record[key] for key in ("note", "duplicate_of", *FINAL_COLUMNS) if record.get(key) is not None
    }
    return {"data": data, "annotations": annotations, "predictions": predictions}


def _result(target: str, class_name: str, probability: float) -> list[dict[str, Any]]:
    parts = (("class", "choices", [class_name]), ("probability", "number", rounded(probability)))
    return [
        {"from_name": name, "to_name": target, "type": kind, "value": {kind: v}} for name, kind, v in parts
    ]


def _image_address(job: Export, row: int, folder: str | None) -> str:
    pool = job.state.pool
    if row == GONE or (image := pool.image_path(row)) is None:
        return ""
    if folder is None:
        path = image.relative_to(_root(pool)).as_posix()
    elif are_present(job, np.array([row])).all():
        path = f"{folder}/{picture_name(job, row)}"
    else:
        return ""
    return _LOCAL_FILES + quote(path, errors="surrogateescape")
