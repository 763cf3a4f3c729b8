"""Taking in labels that already exist: a class column, vote counts, subfolders or Label Studio tasks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from workbench.core.errors import WorkbenchError, listing
from workbench.core.progress import Progress
from workbench.core.reasons import Reason
from workbench.data.tables import Role
from workbench.project import linking
from workbench.project.answer_key import subfolder_names
from workbench.project.asking import label_event
from workbench.project.label_events import LabelSource, completed, table_events, task_event, unstated_count
from workbench.project.label_studio_tasks import read_answers
from workbench.project.label_tables import id_column_of, read_labels, rows_of
from workbench.project.labels import annotators_of
from workbench.project.ledger import Standing
from workbench.project.workspace import Workspace
from workbench.storage.records import Event

__all__ = ["ImportReport", "LabelSource", "import_labels", "record_imported"]


@dataclass(frozen=True)
class ImportReport:
    imported: int
    unchanged: int = 0
    unknown_items: tuple[str, ...] = ()
    taken_as_sure: int = 0  # labels whose probability was left blank

    def __str__(self) -> str:
        text = f"Labels imported: {self.imported:,}."
        if self.unchanged:
            text += f" Already there: {self.unchanged:,}."
        if self.taken_as_sure:
            text += f" Without a probability, and taken as 100%: {self.taken_as_sure:,}."
        if self.unknown_items:
            text += f" Not in this project, and left out: {listing(self.unknown_items)}."
        return text


def import_labels(workspace: Workspace, source: LabelSource, progress: Progress) -> ImportReport:
    """All or nothing, and one undo takes it back."""
    pool, classes = workspace.pool, workspace.classes
    entries: list[tuple[int, Event]] = []
    unknown: list[str] = []
    unstated = 0
    if source.path is not None and source.path.suffix.lower() == ".json":
        for answer in read_answers(source.path, pool, source.id_column):
            if answer.row is None:
                unknown.append(answer.item)
            else:
                entries.append((answer.row, task_event(answer, classes, source.path)))
    elif source.path is not None:
        table = read_labels(source.path, progress)
        id_column = table.column(source.id_column).name if source.id_column else id_column_of(table, pool)
        ids = table.cells(id_column)
        rows = rows_of(ids, pool)
        source = completed(source, table, id_column, classes)
        unstated = unstated_count(table, source)
        for index, event in table_events(table, source, classes):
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
        source, start = completed(source, pool.table, pool.spec.id_column, classes), 0
        columns = [pool.table.column(name).name for name in source.label_columns]
        for table in pool.tables:
            if all(table.has_column(name) for name in columns):
                entries += [(start + index, event) for index, event in table_events(table, source, classes)]
                unstated += unstated_count(table, source)
            start += table.row_count
        if entries:
            _leave_out(workspace, columns, progress)
        if not np.array_equal(workspace.pool.fingerprints, pool.fingerprints):  # saved again meanwhile
            return import_labels(workspace, source, progress)
    return replace(record_imported(workspace, entries, unknown), taken_as_sure=unstated)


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
        if not _already_there(workspace, workspace.standing_at(row), annotator, event)
    ]
    if fresh:
        workspace.record(fresh)
    return ImportReport(len(fresh), len(latest) - len(fresh), tuple(unknown))


def _already_there(workspace: Workspace, standing: Standing, annotator: str, event: Event) -> bool:
    """An exported consensus that comes home is not one more person's answer."""
    if annotator in standing.answers:
        old = workspace.ledger.verdict_of(standing.answers[annotator])
    elif standing.verdict and annotator == annotators_of(standing.answers.values()):
        old = standing.verdict
    else:
        return False
    new = workspace.ledger.verdict_of(event)
    return old.class_index == new.class_index and np.allclose(old.distribution, new.distribution, atol=1e-5)


def _leave_out(workspace: Workspace, columns: list[str], progress: Progress) -> None:
    """A column that holds the labels must not also be something to learn them from."""
    spec = workspace.spec
    roles = {**spec.roles, **{name: Role.IGNORED for name in columns if name in spec.roles}}
    hidden = tuple(dict.fromkeys([*spec.hidden, *columns]))
    if hidden != spec.hidden:
        linking.respecify(workspace, replace(spec, roles=roles, hidden=hidden), progress)
