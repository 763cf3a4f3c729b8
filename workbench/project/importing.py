"""Taking in labels that already exist: a class column, vote counts, or the names of subfolders."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from workbench.core.errors import WorkbenchError
from workbench.core.progress import Progress
from workbench.core.reasons import Reason
from workbench.data.tables import Role, Table, read_table
from workbench.project import linking
from workbench.project.answer_key import subfolder_names
from workbench.project.asking import label_event
from workbench.project.classes import ClassList, folded
from workbench.project.label_tables import class_column_of, id_column_of, named, rows_of
from workbench.project.results import listing
from workbench.project.spreadsheet_text import unguarded
from workbench.project.workspace import Workspace
from workbench.storage.records import Event

PROBABILITY_NAMES = ("probability", "confidence", "certainty", "prob")
_RATING_SCALE_TOP = 10


@dataclass(frozen=True, kw_only=True)
class LabelSource:
    """Without a `path`, the project's own table, or the subfolders of its own folder."""

    path: Path | None = None
    id_column: str | None = None
    class_column: str | None = None
    probability_column: str | None = None
    annotator_column: str | None = None
    vote_columns: Mapping[str, str] | Sequence[str] = ()  # class -> column, or columns named after classes

    @property
    def label_columns(self) -> list[str]:
        votes = self.vote_columns.values() if isinstance(self.vote_columns, Mapping) else self.vote_columns
        return [
            name
            for name in (self.class_column, self.probability_column, self.annotator_column, *votes)
            if name
        ]


@dataclass(frozen=True)
class ImportReport:
    imported: int
    unchanged: int = 0
    unknown_items: tuple[str, ...] = ()

    def __str__(self) -> str:
        text = f"Labels imported: {self.imported:,}."
        if self.unchanged:
            text += f" Already there: {self.unchanged:,}."
        if self.unknown_items:
            text += f" Not in this project, and left out: {listing(self.unknown_items)}."
        return text


def import_labels(workspace: Workspace, source: LabelSource, progress: Progress) -> ImportReport:
    """All or nothing, and one undo takes it back."""
    pool, classes = workspace.pool, workspace.classes
    entries: list[tuple[int, Event]] = []
    unknown: list[str] = []
    if source.path is not None:
        table = read_table(source.path, progress=progress)
        id_column = table.column(source.id_column).name if source.id_column else id_column_of(table, pool)
        ids = table.cells(id_column)
        rows = rows_of(ids, pool)
        for index, event in _events(table, _completed(source, table, id_column, classes), classes):
            if (row := rows[index]) is None:
                unknown.append(ids[index])
            else:
                entries.append((row, event))
    elif pool.table is None:
        names = subfolder_names(pool)
        if not any(classes.find(name) is not None for name in set(names)):
            raise WorkbenchError(
                f"No subfolder is named after a class ({listing(classes.names)}). Rename them."
            )
        # Other subfolders, such as "unsorted", hold what is still to be labeled.
        known = ((row, name) for row, name in enumerate(names) if classes.find(name) is not None)
        entries = [(row, label_event(classes, name, 1.0)) for row, name in known]
    else:
        source, start = _completed(source, pool.table, pool.spec.id_column, classes), 0
        columns = [pool.table.column(name).name for name in source.label_columns]
        for table in pool.tables:
            if all(table.has_column(name) for name in columns):
                entries += [(start + index, event) for index, event in _events(table, source, classes)]
            start += table.row_count
        _leave_out(workspace, columns, progress)
    return record_imported(workspace, entries, unknown)


def record_imported(
    workspace: Workspace, entries: Sequence[tuple[int, Event]], unknown: Sequence[str] = ()
) -> ImportReport:
    if not entries:
        raise WorkbenchError(
            "There are no labels for this project's items there. Check the columns and the ids."
        )
    latest: dict[tuple[int, str], Event] = {}
    for row, event in entries:
        earlier = latest.setdefault((row, event.annotator or workspace.annotator), event)
        if earlier.class_number != event.class_number:
            raise WorkbenchError(
                f"Item {workspace.pool.ids[row]!r} is listed twice, with different classes. Keep one, "
                "or add a column called annotator that says who gave each."
            )
    fresh = [
        (row, replace(event, reason=Reason.IMPORTED))
        for (row, annotator), event in latest.items()
        if not _already_there(workspace, workspace.standing_at(row).answers.get(annotator), event)
    ]
    if fresh:
        workspace.record(fresh)
    return ImportReport(len(fresh), len(latest) - len(fresh), tuple(unknown))


def _already_there(workspace: Workspace, present: Event | None, event: Event) -> bool:
    if present is None:
        return False
    old, new = workspace.ledger.verdict_of(present), workspace.ledger.verdict_of(event)
    return old.class_index == new.class_index and np.allclose(old.distribution, new.distribution, atol=1e-5)


def _leave_out(workspace: Workspace, columns: list[str], progress: Progress) -> None:
    """A column that holds the labels must not also be something to learn them from."""
    spec = workspace.spec
    roles = {**spec.roles, **{name: Role.IGNORED for name in columns if name in spec.roles}}
    hidden = tuple(dict.fromkeys([*spec.hidden, *columns]))
    if hidden != spec.hidden:
        linking.respecify(workspace, replace(spec, roles=roles, hidden=hidden), progress)


def _completed(source: LabelSource, table: Table, id_column: str | None, classes: ClassList) -> LabelSource:
    """Fill in the columns that were not named, by their usual names."""
    votes = source.vote_columns
    if not votes and not source.class_column and not named(table, ["class", "label"]):
        votes = [
            c.name for c in table.columns if folded(c.name).startswith("votes") and _voted(c.name, classes)
        ]
    if not isinstance(votes, Mapping):
        if unclear := [column for column in votes if not _voted(column, classes)]:
            raise WorkbenchError(
                f"{listing(unclear)} names no class. Call vote columns like votes_{classes.names[0]}."
            )
        votes = {_voted(column, classes): column for column in votes}
    if votes:
        return replace(source, vote_columns=votes, class_column=None, probability_column=None)
    own_file = source.path is not None
    return replace(
        source,
        vote_columns={},
        class_column=source.class_column or class_column_of(table, id_column),
        probability_column=source.probability_column or named(table, PROBABILITY_NAMES),
        annotator_column=source.annotator_column
        or (named(table, ["annotator", "worker"]) if own_file else None),
    )


def _voted(column: str, classes: ClassList) -> str:
    """The class that a column such as votes_gull or "gull votes" counts, or ""."""
    words = f" {folded(column.replace('_', ' '))} "
    return max(
        (name for name in classes.names if f" {folded(name.replace('_', ' '))} " in words),
        key=len,
        default="",
    )


def _events(table: Table, source: LabelSource, classes: ClassList) -> Iterator[tuple[int, Event]]:
    if isinstance(source.vote_columns, Mapping) and source.vote_columns:
        yield from _vote_events(table, source.vote_columns, classes)
        return
    assert source.class_column is not None
    probabilities = _probabilities(table, source.probability_column)
    annotators = table.cells(source.annotator_column) if source.annotator_column else None
    shares = {
        name: table.numbers(column) for name in classes.names if (column := named(table, [f"p_{name}"]))
    }
    missing = table.missing(source.class_column)
    for index, cell in enumerate(table.cells(source.class_column)):
        found = classes.find(cell) if classes.find(cell) is not None else classes.find(unguarded(cell))
        if found is None:
            if missing[index]:
                continue
            raise WorkbenchError(
                f"Line {table.line_of(index)} of {table.path.name} has the class {cell!r}, which is "
                "not one of "
                f"{listing(classes.names, 20)}. Correct it, or add that class. Nothing was imported."
            )
        name, probability = classes.names[found], probabilities[index]
        others = {other: float(p[index]) for other, p in shares.items() if other != name and p[index] >= 0}
        even = len(others) == len(classes) - 1 and len(set(others.values())) == 1
        event = label_event(classes, name, probability, None if even else _within(others, 1 - probability))
        yield index, replace(event, annotator=unguarded(annotators[index]) if annotators else "")


def _within(shares: dict[str, float], room: float) -> dict[str, float]:
    """Rounded or edited shares may add up to more than is left."""
    total = sum(shares.values())
    return shares if total <= room else {name: share * room / total for name, share in shares.items()}


def _vote_events(table: Table, columns: Mapping[str, str], classes: ClassList) -> Iterator[tuple[int, Event]]:
    counts = np.zeros((table.row_count, len(classes)))
    for name, column in columns.items():
        numbers = table.numbers(column)
        faulty = np.flatnonzero(~(table.missing(column) | (np.isfinite(numbers) & (numbers >= 0))))
        if len(faulty):
            raise WorkbenchError(_fault(table, column, int(faulty[0]), "is not a count of votes"))
        counts[:, classes.index(name)] += np.nan_to_num(numbers)
    for index in np.flatnonzero(counts.sum(axis=1)).tolist():
        shares = dict(zip(classes.names, (counts[index] / counts[index].sum()).tolist(), strict=True))
        best = classes.names[counts[index].argmax()]
        yield index, label_event(classes, best, shares.pop(best), shares)


def _probabilities(table: Table, column: str | None) -> list[float]:
    """0.8, 80 and 80% are the same. No probability means sure."""
    if column is None:
        return [1.0] * table.row_count
    values, bare = [], {}
    for index, (cell, missing) in enumerate(zip(table.cells(column), table.missing(column), strict=True)):
        try:
            number = 1.0 if missing else float(cell.removesuffix("%").replace(",", "."))
        except ValueError:
            number = math.nan
        if not 0 <= number <= 100:
            raise WorkbenchError(_fault(table, column, index, "is not a probability such as 0.8, 80 or 80%"))
        if number > 1 and not cell.endswith("%"):
            bare[index] = number
        values.append(number / 100 if number > 1 or cell.endswith("%") else number)
    if bare and max(bare.values()) <= _RATING_SCALE_TOP:
        fault = "could be a percentage or a point on a scale; write it like 0.8 or 80%"
        raise WorkbenchError(_fault(table, column, next(iter(bare)), fault))
    return values


def _fault(table: Table, column: str, index: int, fault: str) -> str:
    cell = table.cells(column)[index]
    return (
        f"Line {table.line_of(index)} of {table.path.name}: {cell!r} in {column} {fault}. "
        "Nothing was imported."
    )
