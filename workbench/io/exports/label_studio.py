"""Label Studio tasks, and the labeling configuration that shows them."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any
from urllib.parse import quote
from xml.etree import ElementTree

import numpy as np
import pyarrow as pa

from workbench.analysis.labels import answer_names
from workbench.core.files import replacing
from workbench.data.tables import Role
from workbench.io.exports.follow_ups import GONE, STATUSES
from workbench.io.exports.images import opens_anywhere, picture_name, write_pictures
from workbench.io.exports.item_sheet import FINAL_COLUMNS, ExportedItems, are_present
from workbench.io.exports.label_sheets import own_columns
from workbench.io.exports.paths import replacing_folder, safe_file, safe_folder
from workbench.io.exports.sheet import EXPORTING, TEXT, Export, Sheet, columns_of, rounded, taken
from workbench.io.imports.own_exports import ID_KEY, TEXT_JOINT, controls_of
from workbench.items.pool import Pool
from workbench.learning.outcomes import GIVEN_FROM
from workbench.log.tags import NO_TAGS
from workbench.storage.records import Event, Kind, QuestionRecord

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
    for part in job.parts:
        _add_controls(part, view, next(iter(shown)))
    ElementTree.indent(view)
    path.write_text(ElementTree.tostring(view, encoding="unicode") + "\n", "utf-8")


def _add_controls(job: Export, view: ElementTree.Element, target: str) -> None:
    """A follow-up shows after its answer. "None of these" is a choice, so that it differs from no answer."""
    state, (name, number), are_tags = job.state, _controls(job), job.state.classes.takes_several
    if job.is_part:
        if state.leader and state.condition is not None:
            classes, control = state.leader.classes, controls_of(state.leader.question)[0]
            after = [classes.title(index) for index in classes.members(state.condition).tolist()]
            if not any("," in each for each in after):  # which parts the values
                when = {"whenTagName": control, "whenChoiceValue": ",".join(after)}
                view = ElementTree.SubElement(view, "View", {"visibleWhen": "choice-selected"} | when)
        ElementTree.SubElement(view, "Header", value=state.question.name.replace("$", "＄"))
    kind = "multiple" if are_tags else "single"
    choices = ElementTree.SubElement(view, "Choices", name=name, toName=target, choice=kind)
    for title in dict.fromkeys([*state.classes.titles, *[NO_TAGS] * are_tags]):
        ElementTree.SubElement(choices, "Choice", value=title)
    right = "these tags are right" if are_tags else "this class is right"
    ElementTree.SubElement(view, "Header", value=f"Probability that {right}")
    ElementTree.SubElement(view, "Number", name=number, toName=target, min="0", max="1", step="0.01")


def _controls(job: Export) -> tuple[str, str]:
    return controls_of(job.state.question if job.is_part else QuestionRecord())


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
    items = ExportedItems(job)

    def gist(record: dict[str, Any]) -> dict[str, str]:
        answers = ((part, a, part.state.classes.soft_label_of(a)) for part, a in record["events"])
        said = "; ".join(
            f"{part.state.classes.title(v.class_index)} {v.probability:.0%} ({job.name_of(a.annotator)})"
            for part, a, v in answers
        )
        predicted = "; ".join(
            f"{guess} {record[f'{part.prefix}predicted_probability']:.0%}"
            for part in job.parts
            if (guess := record.get(f"{part.prefix}predicted_class"))
        )
        return {ID_KEY: record["id"], "annotations": said, "predictions": predicted}

    types = dict.fromkeys([ID_KEY, "annotations", "predictions"], TEXT)
    return Sheet(len(items.rows), lambda which: columns_of([*map(gist, _records(job, items, which))], types))


def _records(job: Export, items: ExportedItems, which: slice) -> list[dict[str, Any]]:
    """The items' exported columns, and under `events` their answers, each with its question's part."""
    records = pa.table(items.columns(which)).to_pylist()
    for record, number in zip(records, items.numbers[which].tolist(), strict=True):
        labeled = (part for part in job.parts if number in part.labeled)
        record["events"] = [(part, answer) for part in labeled for answer in part.labeled[number].deciding]
    return records


def _shown(pool: Pool) -> dict[str, str]:
    """The keys of a task's data, each with the tag that shows it."""
    roles = set(pool.shown_columns.values())
    shown = {"image": "Image"} if pool.has_images else {}
    shown |= {"text": "Text"} if Role.TEXT in roles or pool.has_own_text else {}
    return shown | ({"row": "Table"} if roles - {Role.TEXT, Role.IMAGE} or not shown else {})


def text_of(pool: Pool, row: int, cells: dict[str, str]) -> str:
    """All of an item's texts as one."""
    texts = (cell for name, cell in cells.items() if pool.shown_columns[name] is Role.TEXT and cell)
    return (None if row == GONE else pool.own_text(row)) or TEXT_JOINT.join(texts)


def _task(
    job: Export, row: int, record: dict[str, Any], cells: dict[str, str], folder: str | None
) -> dict[str, Any]:
    pool = job.state.pool
    shown, roles = _shown(pool), pool.shown_columns
    content = {
        "image": _image_address(job, row, folder) if "image" in shown else "",
        "text": text_of(pool, row, cells),
        "row": {name: cell for name, cell in cells.items() if roles[name] not in (Role.TEXT, Role.IMAGE)},
    }
    target, by_author = next(iter(shown)), defaultdict(list)
    for part, answer in record["events"]:
        by_author[answer.annotator, answer.kind].append((part, answer))
    annotations = [
        {
            "result": [each for part, answer in answers for each in _answer(part, target, answer)],
            "lead_time": sum(times)
            if (times := [a.seconds for _, a in answers if a.seconds is not None])
            else None,
        }
        for answers in by_author.values()
    ]
    data = {ID_KEY: record["id"]} | {key: content[key] for key in shown}
    guesses, scores = list[dict[str, Any]](), []
    for part in job.parts:
        own = {
            key: record.get(part.prefix + key) for key in ("note", "duplicate_of", *FINAL_COLUMNS, "status")
        }
        own["status"] = own["status"] if own["status"] in STATUSES else None
        data |= {part.prefix + key: cell for key, cell in own.items() if cell is not None}
        if guess := record.get(f"{part.prefix}predicted_class"):
            names = [guess]
            if part.state.classes.takes_several:
                names = [
                    n
                    for n in part.state.classes.names
                    if record[f"{part.prefix}predicted_p_{n}"] >= GIVEN_FROM
                ]
            guesses += _result(part, target, names, record[f"{part.prefix}predicted_probability"])
            scores.append(record[f"{part.prefix}predicted_confidence"])
    predictions = (
        [{"model_version": "labeling-workbench", "score": min(scores), "result": guesses}] if scores else []
    )
    return {"data": data, "annotations": annotations, "predictions": predictions}


def _answer(job: Export, target: str, answer: Event) -> list[dict[str, Any]]:
    classes = job.state.classes
    label = classes.soft_label_of(answer)
    result = _result(job, target, answer_names(classes, label.class_index), label.probability)
    # Label Studio refuses a `completed_by` that is not one of its own accounts.
    meta: dict[str, Any] = {
        "annotator": job.name_of(answer.annotator),
        "time": answer.time,
        "distribution": dict(zip(classes.names, map(rounded, label.distribution.tolist()), strict=True)),
        "class": classes.title(label.class_index),  # to tell whether it is changed there
    }
    if meta["class"] not in classes.names or classes.takes_several:
        meta["probability"] = rounded(label.probability)
    meta |= {"ruling": True} if answer.kind is Kind.RULING else {}
    meta |= {"probability_is_standing": True} if answer.is_standing else {}
    return [result[0] | {"meta": meta}, result[1]]


def _result(job: Export, target: str, names: list[str], probability: float) -> list[dict[str, Any]]:
    parts = zip(
        _controls(job), ("choices", "number"), (names or [NO_TAGS], rounded(probability)), strict=True
    )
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
