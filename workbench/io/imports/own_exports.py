"""Recognising the workbench's own exports, and undoing what was done to fit them into other formats."""

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from workbench.core.errors import WorkbenchError
from workbench.core.spreadsheet_text import unguarded
from workbench.data.tables import Role, Table
from workbench.log.classes import name_key
from workbench.project.state import ProjectState
from workbench.storage.records import FIRST_QUESTION, QuestionRecord

ID_KEY = "item"
TASK_PREFIX = "annotations."  # of the columns about a Label Studio answer
QUESTION_COLUMN = "question"  # of a table whose rows are about several
_TAKEN_IN_TASKS = ("class", "probability", "image", "text", "row")
_ABOUT_ANSWERS = re.compile(r"(.+\.)?(note|duplicate_of|final_(class|probability|source))|.+\.status")
TEXT_JOINT = "\n\n"
_ARRAYS = ("class", "probability", "annotator", "status", "duplicate_of", "sampling_probability", "time")
_EXPORTED = re.compile(
    r"id|(predicted_|final_)?(class|probability|p_.+)|fractional_score|sampling_probability|reason|strategy"
    r"|annotator|answers|time|seconds|prediction_visible|note|status|duplicate_of|work|ruled_by|survey_weight"
    r"|probability_is_standing|(predicted|final)_confidence|final_source|split|feature(s|_\d+)"
)


def appended_prefix(attempt: int) -> str:
    """What an export puts before its column names, at each attempt not to clash with the user's own."""
    return ("", "workbench_")[attempt] if attempt < 2 else f"workbench{attempt}_"


def question_prefix(question: QuestionRecord) -> str:
    """What stands before the names of a question's columns, beside those of other questions."""
    return "" if question.number == FIRST_QUESTION else f"{question.name}."


def controls_of(question: QuestionRecord) -> tuple[str, str]:
    """The names of its choices and its probability in Label Studio."""
    prefix = question_prefix(question)
    is_free = prefix and question.name not in _TAKEN_IN_TASKS
    return question.name if is_free else f"{prefix}class", f"{prefix}probability"


def exported_questions(table: Table) -> dict[str, str]:
    """Those after the first, by name, each with all that stands before its columns' names."""
    if (prefix := export_prefix(table)) is None:
        return {}
    starts = (column.name.removesuffix("class") for column in table.columns if column.name.endswith(".class"))
    return {
        unguarded(start).removeprefix(prefix)[:-1]: start
        for start in starts
        if start.startswith(prefix) and any(table.has_column(start + name) for name in ("status", "time"))
    }


def export_prefix(table: Table) -> str | None:
    """The prefix of the columns that were appended to this table last. None if it is no export."""
    names = {column.name for column in table.columns}
    prefixes = map(appended_prefix, range(20, -1, -1))
    plain = "" if all(map(table.has_column, ("class", "sampling_probability", "time"))) else None
    return next((p for p in prefixes if {f"{p}class", f"{p}duplicate_of"} <= names), plain)


def exported_columns(table: Table) -> set[str]:
    """Those that an export wrote about the answers. They are not an item's."""
    if (prefix := export_prefix(table)) is None:
        return set()
    # The user's own columns come first, and may include one such as p_value.
    names = [column.name for column in table.columns]
    ours = names[max(names.index(table.column(f"{prefix}class").name) - 1, 0) :]
    others = tuple(exported_questions(table).values())
    firsts = {n for n in ours if n.startswith(prefix) and _EXPORTED.fullmatch(n.removeprefix(prefix))}
    return firsts | {name for name in ours if name.startswith(others)}


def array_records(path: Path) -> list[dict[str, object]]:
    try:
        with np.load(path, allow_pickle=False) as arrays:
            prefixes = ["", *(name.removesuffix("class") for name in arrays if name.endswith(".class"))]
            labeled = np.any([arrays[f"{prefix}class"] != "" for prefix in prefixes], axis=0)
            columns = {"id": arrays["id"][labeled].tolist()}
            for prefix in prefixes:
                names = (prefix + name for name in _ARRAYS if prefix + name in arrays)
                columns |= {name: arrays[name][labeled].tolist() for name in names}
                shares = arrays[f"{prefix}distribution"][labeled].T.tolist()
                for name, values in zip(arrays[f"{prefix}classes"], shares, strict=True):
                    columns[f"{prefix}p_{name}"] = values
    except (OSError, ValueError, LookupError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise WorkbenchError(f"{path.name} is not a NumPy export ({error}). Give a table.") from error
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def task_records(tasks: list[Any], state: ProjectState) -> Iterator[dict[str, object]]:
    """Label Studio's tasks. Our export joins the texts under "text", and puts other cells under "row"."""
    pool = state.pool
    texts = [name for name, role in pool.shown_columns.items() if role is Role.TEXT]
    images = [name for name, role in pool.shown_columns.items() if role is Role.IMAGE]
    rows = zip(*map(pool.column_cells, texts), strict=True)
    parts = {" ".join(TEXT_JOINT.join(cells).split()): cells for cells in rows} if len(texts) > 1 else {}
    id_key = "workbench_id" if ID_KEY in pool.identity_columns else ID_KEY
    answers = [task.get("annotations") or task.get("completions") or () for task in tasks]
    results = [result for each in answers for answer in each for result in answer.get("result") or ()]
    if {result.get("type") for result in results}.isdisjoint(("choices", "taxonomy")):
        raise WorkbenchError("None of these Label Studio tasks is answered with a choice.")
    first, *later = (each.question for each in state.questions)
    known = {
        name_key(control): (question.name, role)
        for question in later
        for control, role in zip(controls_of(question), controls_of(first), strict=True)
    }
    controls = {str(result.get("from_name")) for result in results}
    owners = {control: known[name_key(control)] for control in controls if name_key(control) in known}
    for task, annotations in zip(tasks, answers, strict=True):
        data = dict(task["data"].items())
        if ID_KEY in data:
            row = data.pop("row") if isinstance(data.get("row"), dict) else {}
            data = {key: cell for key, cell in data.items() if not _ABOUT_ANSWERS.fullmatch(key)}
            data[id_key] = data.pop(ID_KEY)
            if texts and "text" in data:
                text = str(data.pop("text"))
                data |= zip(texts, parts.get(" ".join(text.split()), [text]), strict=False)
            if images and "image" in data:
                data[images[0]] = data.pop("image")
            data = row | data
        entries = (
            part for annotation in annotations for part in _by_question(annotation, owners, first.name)
        )
        yield data | {"annotations": list(entries)}


def _by_question(
    annotation: dict[str, Any], owners: dict[str, tuple[str, str]], first: str
) -> list[dict[str, object]]:
    """An entry for each question. `owners` gives a later one's controls their question and their role."""
    if not owners:
        return [_signed(annotation)]
    parts: dict[str, list[Any]] = {
        name: [] for name in (first, *(name for name, _ in sorted(owners.values())))
    }
    for result in annotation.get("result") or ():
        name, role = owners.get(str(result.get("from_name")), (first, result.get("from_name")))
        parts[name].append(result | {"from_name": role})
    is_ours = any((result.get("meta") or {}).get("annotator") for part in parts.values() for result in part)
    return [
        _signed(annotation | {"result": part}) | {QUESTION_COLUMN: name}
        for name, part in parts.items()
        if part or not is_ours
    ]


def _signed(annotation: dict[str, Any]) -> dict[str, object]:
    """Label Studio keeps what our export said of an answer, even when someone changes the answer."""
    results, account = annotation.get("result") or [], annotation.get("completed_by")
    values = [{"from_name": r.get("from_name") or r.get("type"), "value": r.get("value")} for r in results]
    signed = {"result": values, "was_cancelled": annotation.get("was_cancelled")}
    ours = next((r for r in results if (r.get("meta") or {}).get("annotator")), None)
    if ours is None:
        return signed | {"annotator": _account_name(account)}
    meta, name = ours["meta"], "; ".join(ours["value"].get("choices") or ())
    shares = {each: share for each, share in (meta.get("distribution") or {}).items() if share is not None}
    stated = next((r["value"]["number"] for r in results if r.get("type") == "number"), None)
    written = meta.get("probability", shares.get(name))  # a set of tags has no share of its own
    expected = meta.get("probability", max(shares.values(), default=0)) if stated is None else stated
    is_as_sure = not shares if written is None else abs(written - expected) < 1e-6
    if name == meta.get("class", name) and is_as_sure:
        signed |= {"annotator": meta["annotator"], "time": meta.get("time")}
        signed |= {"ruled_by": meta["annotator"]} if meta.get("ruling") is True else {}
        return signed | {f"p_{name}": share for name, share in shares.items()}
    # It was "completed" by whoever loaded our export there.
    editor = annotation.get("updated_by")
    is_other = editor and not (isinstance(account, dict) and account.get("id") == editor)
    return signed | {"annotator": _account_name(editor if is_other else account) or "Label Studio user"}


def _account_name(user: object) -> str:
    user = user.get("email") or user.get("id") if isinstance(user, dict) else user
    return f"user {user}" if isinstance(user, int) else str(user or "")
