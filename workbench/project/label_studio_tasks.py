"""Reading the answers in a Label Studio export, ours or its own."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from workbench.core.errors import WorkbenchError, listing
from workbench.project.label_tables import ID_NAMES, PROBABILITY_NAMES, rows_of
from workbench.project.pool import Pool

ID_KEY = "item"
_UPLOAD_PREFIX = re.compile(r"^/data/upload/\d+/[0-9a-f]{8}-")


@dataclass(frozen=True)
class TaskAnswer:
    task: int  # its place in the file, from 1
    item: str
    row: int | None
    choices: list[list[str]]  # for each question that the task asks
    probability: object
    distribution: Mapping[str, float]
    annotator: str


def read_answers(path: Path, pool: Pool, id_key: str | None) -> list[TaskAnswer]:
    try:
        tasks = json.loads(path.read_bytes())
        return list(_answers([tasks] if isinstance(tasks, dict) else tasks, pool, id_key, path))
    except OSError as error:
        raise WorkbenchError(f"Could not read {path}: {error.strerror}. Check the name.") from error
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError) as error:
        raise WorkbenchError(
            f"{path.name} is not a list of Label Studio tasks ({type(error).__name__}: {error}). "
            'In Label Studio, export as "JSON" or "CSV", not "JSON-MIN". Nothing was imported.'
        ) from error


def _answers(tasks: list[Any], pool: Pool, id_key: str | None, path: Path) -> Iterator[TaskAnswer]:
    items, rows = _identified([task["data"] for task in tasks], pool, id_key, path)
    for place, (task, item, row) in enumerate(zip(tasks, items, rows, strict=True), 1):
        for annotation in task.get("annotations") or task.get("completions") or ():
            results = [] if annotation.get("was_cancelled") else annotation.get("result") or []
            chosen = [r for r in results if r.get("type") == "choices" and r["value"]["choices"]]
            if not chosen:
                continue
            numbers = (r for r in results if r.get("type") == "number")
            stated = [r["value"]["number"] for r in numbers if r["from_name"].lower() in PROBABILITY_NAMES]
            meta, account = chosen[0].get("meta") or {}, annotation.get("completed_by")
            account = account.get("email") or account.get("id") if isinstance(account, dict) else account
            yield TaskAnswer(
                place,
                item,
                row,
                [[str(choice) for choice in result["value"]["choices"]] for result in chosen],
                stated[0] if stated else None,
                {str(name): float(share) for name, share in (meta.get("distribution") or {}).items()},
                str(
                    meta.get("annotator")
                    or (f"user {account}" if isinstance(account, int) else account or "")
                ),
            )


def _identified(
    data: list[dict[str, Any]], pool: Pool, id_key: str | None, path: Path
) -> tuple[list[str], list[int | None]]:
    """By the key of the tasks' data that names the most items."""
    keys = list(dict.fromkeys(key for entry in data[:500] for key in entry))
    usual = [id_key] if id_key else [key for key in (ID_KEY, pool.spec.id_column, *ID_NAMES) if key in keys]
    best: tuple[list[str], list[int | None]] = ([], [])
    for key in usual or (keys if pool.has_own_ids else []):
        items = [_item_named(entry.get(key, "")) for entry in data]
        rows = rows_of(items, pool)
        if len(set(rows) - {None}) > len(set(best[1]) - {None}):
            best = (items, rows)
    if data and not best[0]:
        raise WorkbenchError(
            f"The tasks in {path.name} do not name this project's items (such as {listing(pool.ids[:3])}). "
            f'Give each task\'s data a key "{ID_KEY}" with the id.'
        )
    return best


def _item_named(value: object) -> str:
    text = str(value)
    if text.startswith("/data/local-files/"):
        return unquote(text.partition("?d=")[2])
    if text.startswith("/data/upload/"):
        return unquote(_UPLOAD_PREFIX.sub("", text))
    return unquote(urlsplit(text).path) if re.match(r"(https?|s3|gs)://", text) else text
