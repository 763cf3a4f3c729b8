"""Edits that the window and `Project` share, beyond answering a question."""

from collections.abc import Iterable

from workbench.core.errors import WorkbenchError
from workbench.core.reasons import Reason
from workbench.project.asking import Question, answering
from workbench.project.ledger import Status
from workbench.project.workspace import Workspace
from workbench.storage.records import Event, Kind


def record_for(workspace: Workspace, rows: Iterable[int], event: Event) -> None:
    """The same event for items that the person picked, as one action."""
    if entries := [answering(workspace, Question(int(row)), event) for row in dict.fromkeys(rows)]:
        workspace.record(entries)


def restore_skipped(workspace: Workspace) -> int:
    rows = workspace.rows_with(Status.SKIPPED)
    record_for(workspace, rows.tolist(), Event(kind=Kind.CLEAR, reason=Reason.MANUAL))
    return len(rows)


def answer_count(workspace: Workspace, class_name: str) -> int:
    classes, index = workspace.classes, workspace.classes.index(class_name)
    answers = (
        answer for standing in workspace.ledger.labeled.values() for answer in standing.answers.values()
    )
    return sum(classes.index_of.get(answer.class_number or 0) == index for answer in answers)


def remove_class(workspace: Workspace, name: str, set_aside: bool) -> None:
    if (count := answer_count(workspace, name)) and not set_aside:
        raise WorkbenchError(
            f"{name!r} has labels ({count:,}). Merge it into another class, or set its labels aside: "
            "its items are then asked about again, and adding the class again brings the labels back."
        )
    workspace.set_classes(workspace.classes.removing(name))


def set_repeats(workspace: Workspace, every: int) -> None:
    if not isinstance(every, int) or every < 0:
        raise WorkbenchError(
            f"Blind repeats come after a whole number of labels, or 0 for none, not {every!r}."
        )
    workspace.set_facts({"repeat_every": every})
