"""Adding, editing and removing a project's questions."""

import uuid
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

from workbench.core.errors import WorkbenchError
from workbench.core.limits import MAX_QUESTIONS
from workbench.log.classes import ClassList, name_key
from workbench.log.questions import free_name
from workbench.project.state import ProjectState
from workbench.project.workspace import Workspace
from workbench.storage.records import FIRST_QUESTION, QuestionRecord

W = TypeVar("W", bound=Workspace)
When = tuple[str, str]  # a question, and the class after which a follow-up is asked


def add_question(
    workspace: W,
    name: str,
    classes: ClassList,
    when: When | None = None,
    guideline: str = "",
    is_later_stage: bool = False,
) -> W:
    """A removed question of that name and kind comes back, with its classes and answers."""
    workspace.catch_up()
    name, kind = free_name(name, (each.question for each in workspace.questions)), classes.form
    record = QuestionRecord(len(workspace.all_questions) + 1, name, kind, guideline, id=uuid.uuid4().hex)
    record = replace(record, is_later_stage=is_later_stage)
    for old in workspace.all_questions:
        if name_key(old.question.name) == name_key(name):
            if old.question.kind != kind:
                raise WorkbenchError(
                    f"A removed question of another kind is called {name!r}. Choose another name."
                )
            record = replace(record, number=old.question.number, id=old.question.id)
            with workspace.one_action():
                workspace.put_question(_following(workspace, record, when))
                for each in (each for each in classes.names if old.classes.find(each) is None):
                    old.set_classes(old.classes.adding(each))
            return old
    if len(workspace.questions) >= MAX_QUESTIONS:
        raise WorkbenchError(
            f"A project can have at most {MAX_QUESTIONS} questions. Tags can stand for many."
        )
    return workspace.put_question(_following(workspace, record, when), classes)


def edit_question(
    workspace: Workspace,
    name: str | None = None,
    guideline: str | None = None,
    is_later_stage: bool | None = None,
) -> None:
    record = workspace.question
    if name is not None:
        others = (each.question for each in workspace.all_questions if each is not workspace)
        record = replace(record, name=free_name(name, others))
    if guideline is not None:
        record = replace(record, guideline=str(guideline))
    if is_later_stage is not None:
        record = replace(record, is_later_stage=bool(is_later_stage) and record.number != FIRST_QUESTION)
    if record != workspace.question:
        workspace.put_question(record)


def revise(workspace: Workspace, name: str, guideline: str, is_later_stage: bool, when: When | None) -> None:
    """All that can be changed of a question. Answers outside a follow-up's new scope stay in the file."""
    with workspace.one_action():
        edit_question(workspace, name, guideline, is_later_stage)
        if when != (workspace.leader and (workspace.leader.question.name, workspace.condition_name)):
            always = replace(workspace.question, after=None, after_class=None)
            workspace.put_question(_following(workspace, always, when))


def remove_question(workspace: Workspace) -> None:
    """Its answers stay in the file."""
    record = workspace.question
    if record.number == FIRST_QUESTION:
        raise WorkbenchError("The first question cannot be removed. Rename it, or change its classes.")
    for each in workspace.questions:
        if each.leader is workspace:
            raise WorkbenchError(f"{each.question.name!r} follows {record.name!r}. Remove that one first.")
    workspace.put_question(replace(record, removed=True))


def require_in_scope(state: ProjectState, rows: Sequence[int]) -> None:
    if (scope := state.applies()) is not None and state.leader and not scope[rows].all():
        item = state.pool.ids[next(row for row in rows if not scope[row])]
        raise WorkbenchError(
            f"{state.question.name!r} is asked only {state.condition_words}, which {item!r} is not. "
            f"Answer {state.leader.question.name!r} first."
        )


def _following(workspace: Workspace, record: QuestionRecord, when: When | None) -> QuestionRecord:
    if when is None:
        return record
    if isinstance(when, str) or len(when) != 2:
        raise WorkbenchError(
            f'when is a question and one of its classes, such as ("class", "exclude"), not {when!r}.'
        )
    leader = workspace.question_named(when[0])
    if leader.question.number >= record.number:
        raise WorkbenchError(f"{record.name!r} can follow only a question that comes before it.")
    return replace(record, after=leader.question.number, after_class=leader.classes.record(when[1]).number)
