"""Taking a codebook into a project. It adds and edits, and never removes."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from workbench.core.errors import WorkbenchError, listing
from workbench.core.limits import MAX_QUESTIONS
from workbench.core.progress import Progress, no_progress
from workbench.io.codebook import NO_PARENT, Codebook, Entry, read_codebook
from workbench.log.classes import ClassList, name_key
from workbench.log.questions import LISTS
from workbench.project.workspace import Workspace
from workbench.storage.records import FIRST_QUESTION, ClassRecord, Form, QuestionRecord

Question = tuple[QuestionRecord, ClassList]
_UNNAMED = QuestionRecord().name
_EDITS = {"parent": "Moved", "guideline": "New guidelines", "colour": "New colours"}


@dataclass(frozen=True)
class CodebookReport:
    changes: tuple[str, ...]  # a sentence for each kind
    remarks: tuple[str, ...] = ()

    def __str__(self) -> str:
        return " ".join(
            [*(self.changes or ["The project already had all that the codebook says."]), *self.remarks]
        )


def import_codebook(workspace: Workspace, path: Path, progress: Progress = no_progress) -> CodebookReport:
    book, changes, remarks = read_codebook(path), [], []
    with workspace.one_action():
        before = [(each.question, each.classes) for each in workspace.all_questions]
        evidence = _evidence(workspace)
        for record, classes in questions_with(book, before):
            if record.number > len(before):
                workspace.put_question(record, classes)
                changes.append(f"Added the question “{record.name}”, with {len(classes.entries):,} classes.")
                continue
            own, (old, known) = workspace.all_questions[record.number - 1], before[record.number - 1]
            if (record.after, record.after_class) != (old.after, old.after_class) and own.log.events:
                raise WorkbenchError(
                    f"{book.file} changes when {old.name!r} is asked, but that question has answers. "
                    "Give the follow-up another name. Nothing was changed."
                )
            if record != old:
                workspace.put_question(record)
                renamed = f", which was called “{old.name}”" * (record.name != old.name)
                changes.append(
                    f"{'Brought back' if old.removed else 'Edited'} the question “{record.name}”{renamed}."
                )
            if classes.records != known.records:
                own.set_classes(classes)
                changes += _differences(known, classes, f" in “{record.name}”" * (len(before) > 1))
        if book.instructions and book.instructions != workspace.instructions:
            workspace.set_facts({"instructions": book.instructions})
            changes.append("Set the general instructions.")
    if (lost := evidence - _evidence(workspace)) > 0:
        remarks.append(
            f"Earlier answers that a goal will check again, as the classes have changed: {lost:,}."
        )
    if book.unread:
        remarks.append(f"Columns that were not read: {listing(book.unread)}.")
    return CodebookReport(tuple(changes), tuple(remarks))


def questions_with(
    book: Codebook, known: Sequence[Question] = (), first_kind: Form = Form.CHOICE
) -> list[Question]:
    """All of a project's questions, in the order of their numbers, as the codebook leaves them."""
    questions = list(known)
    for entry, rows in book.questions:
        if (place := _place_of(entry, rows, questions, book)) is None:
            place, kind = len(questions), Form(entry.kind or (Form.CHOICE if questions else first_kind))
            identity = uuid.uuid4().hex if questions else ""
            questions.append((QuestionRecord(place + 1, kind=kind, id=identity), LISTS[kind]([])))
        record, classes = questions[place]
        changed = _classes_with(rows, classes, book)
        if not classes.records and len(changed) < 2:
            name = entry.question or record.name
            raise book.fault(entry.line, f"The question {name!r} needs at least two classes. Add a row.")
        try:
            questions[place] = _question_with(entry, record, questions), classes.replacing(*changed)
        except WorkbenchError as error:
            raise book.fault(entry.line, error) from None
    if not questions or sum(not record.removed for record, _ in questions) > MAX_QUESTIONS:
        raise WorkbenchError(f"A project has from 1 to {MAX_QUESTIONS} questions. Correct {book.file}.")
    return questions


def _place_of(entry: Entry, rows: list[Entry], questions: list[Question], book: Codebook) -> int | None:
    """By its name. A first question that was never named is also known by its classes."""
    names = [name_key(record.name) for record, _ in questions]
    if name_key(entry.question) in names:
        return names.index(name_key(entry.question))
    if not questions or not entry.question:
        return 0 if questions else None
    is_free = names[0] == _UNNAMED and not {_UNNAMED, ""} & {
        name_key(each.question) for each, _ in book.questions
    }
    shared = sum(questions[0][1].find(row.name) is not None for row in rows)
    is_first = entry is book.questions[0][0] and not entry.after_answer
    return 0 if is_free and is_first and shared >= len(questions[0][1]) else None


def _question_with(entry: Entry, record: QuestionRecord, questions: list[Question]) -> QuestionRecord:
    if entry.kind not in ("", record.kind):
        raise WorkbenchError(
            f"{record.name!r} is of the kind {record.kind}, which cannot change. Name it otherwise."
        )
    is_later = entry.later_stage == "yes" if entry.later_stage else record.is_later_stage
    record = replace(
        record,
        name=entry.question or record.name,
        guideline=entry.guideline or record.guideline,
        is_later_stage=is_later and record.number != FIRST_QUESTION,
        removed=False,
    )
    if not (entry.after_question or entry.after_answer):
        return record
    leaders = [
        (leader, classes)
        for leader, classes in questions[: record.number - 1]
        if not leader.removed and name_key(entry.after_question) in ("", name_key(leader.name))
        if classes.find(entry.after_answer) is not None
    ]
    if len(leaders) != 1:
        raise WorkbenchError(
            f"{record.name!r} needs the name of an earlier question under after_question, and one of that "
            "question's classes under after_answer."
        )
    leader, classes = leaders[0]
    if record.after == leader.number and classes.index_of.get(record.after_class or 0) == classes.find(
        entry.after_answer
    ):
        return record
    return replace(record, after=leader.number, after_class=classes.record(entry.after_answer).number)


def _classes_with(rows: list[Entry], classes: ClassList, book: Codebook) -> list[ClassRecord]:
    """The records of the classes that the rows name, also as parents."""
    parents = dict[str, str]()
    listed: dict[str, Entry] = {}
    for row in rows:
        if name_key(row.parent) not in ("", NO_PARENT):
            parents.setdefault(name_key(row.parent), row.parent)
        if (first := listed.setdefault(name_key(row.name), row)) is not row:
            raise book.fault(
                row.line, f"{row.name!r} is in row {first.line} too. Give each class its own name."
            )
    unlisted = {key: Entry(0, name=name) for key, name in parents.items() if key not in listed}
    records, number = dict[str, ClassRecord](), max(classes.records, default=0)
    for key, row in (listed | unlisted).items():
        if classes.find(row.name) is None:
            # A new class's items were among its parent's. A new parent has none of its own.
            sources = () if key in parents else None if classes.find(row.parent) is None else [row.parent]
            record = classes.new_record(row.name, number + 1, sources)
            number = max(number, record.number)
        else:
            record = classes.record(row.name)
            if key in listed and key not in map(name_key, (record.name, *record.former_names)):
                raise book.fault(
                    row.line, f"{row.name!r} has been merged into {record.name!r}. Delete the row."
                )
        records[key] = replace(
            record, colour=row.colour or record.colour, guideline=row.guideline or record.guideline
        )
    numbers = {key: record.number for key, record in records.items()}
    for key, row in listed.items():
        if row.parent:
            records[key] = replace(records[key], parent=numbers.get(name_key(row.parent)))
    return sorted((records[key] for key in (*unlisted, *listed)), key=lambda record: record.number)


def _differences(old: ClassList, new: ClassList, where: str) -> list[str]:
    kept = [record for record in new.entries if record.number in old.index_of]
    found = {"Added classes": [record for record in new.entries if record.number not in old.index_of]}
    for name, words in _EDITS.items():
        found[words] = [
            each for each in kept if getattr(each, name) != getattr(old.records[each.number], name)
        ]
    return [f"{words}{where}: {listing([r.name for r in each])}." for words, each in found.items() if each]


def _evidence(workspace: Workspace) -> int:
    return sum(int(each.tally().labels.are_evidence.sum()) for each in workspace.questions)
