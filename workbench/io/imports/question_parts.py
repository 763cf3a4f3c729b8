"""Which columns or rows of a file are about which of a project's questions."""

from collections.abc import Sequence

from workbench.data.tables import Table
from workbench.io.imports.cells import spaced
from workbench.io.imports.own_exports import QUESTION_COLUMN, TASK_PREFIX
from workbench.log.classes import name_key
from workbench.project.state import ProjectState
from workbench.storage.records import QuestionRecord


def by_question(columns: Sequence[str], state: ProjectState) -> tuple[list[str], list[str]]:
    """Those that are named after this question, such as mood or mood_confidence, and after the others.

    The usual name of a first question says nothing, as any question's file may have a column called class.
    """
    names = [each.question.name for each in state.questions if each.question.name != QuestionRecord.name]

    def owner(column: str) -> str:
        steps = column.split(".")
        starts = [spaced(".".join(steps[at:])) for at in range(len(steps))]
        found = (name for name in names if any(start.startswith(spaced(name)) for start in starts))
        return max(found, key=len, default="")

    owners, own = {column: owner(column) for column in columns if names}, state.question.name
    return [c for c in owners if owners[c] == own], [c for c in owners if owners[c] not in ("", own)]


def question_column(table: Table, state: ProjectState) -> str:
    """The one that says which question each row answers, or ""."""
    names = {name_key(each.question.name) for each in state.questions}
    for column in table.columns:
        is_named = name_key(column.name) in (QUESTION_COLUMN, TASK_PREFIX + QUESTION_COLUMN)
        if is_named and column.name not in state.pool.columns:
            cells = table.arrow(column.name).unique()[:1000].to_pylist()
            if not names.isdisjoint(name_key(cell or "") for cell in cells):
                return column.name
    return ""
