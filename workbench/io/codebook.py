"""A codebook as a spreadsheet: the general instructions, and a row for each question and each class."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path

from workbench.core.errors import WorkbenchError, listing
from workbench.core.spreadsheet_text import unguarded
from workbench.data.tables import Table, TableOptions, read_table
from workbench.log.classes import name_key
from workbench.project.state import ProjectState
from workbench.storage.records import Form

NO_PARENT = "(none)"
INSTRUCTIONS = "instructions"  # as a kind
MEANINGS = {
    "question": "The question that the row is about. If empty, it is that of the row above.",
    "kind": "“choice” for one class, “tags” for any number, or “instructions” for the general instructions.",
    "class": "The class. If empty, the row is about the question itself.",
    "parent": f"The class that this one is under. {NO_PARENT} takes it out of its parent.",
    "colour": "Such as #0072b2, or red.",
    "guideline": "What belongs in the class, or how to answer the question.",
    "after_question": "Of a follow-up, the earlier question on whose answer it depends.",
    "after_answer": "The class after which the follow-up is asked.",
    "later_stage": "“yes” if the question is not asked in the same pass as the others.",
}
# What people call the columns, the surest first.
_HEADINGS = {
    "question": ("question", "question name", "variable", "field", "dimension"),
    "kind": ("kind", "type", "question type"),
    "name": ("class", "class name", "label", "code name", "code", "tag", "category", "answer", "name"),
    "parent": ("parent", "parent class", "parent code", "parent label", "parent category", "under", "group"),
    "colour": ("colour", "color"),
    "guideline": ("guideline", "definition", "description", "guidance", "instruction", "note"),
    "after_question": ("after question", "asked after", "follows", "when question", "depends on"),
    "after_answer": ("after answer", "after class", "when answer", "when class", "when", "only if"),
    "later_stage": ("later stage",),
}
_KINDS = {
    Form.CHOICE: ("choice", "single", "single choice", "one", "one class", "select one"),
    Form.TAGS: ("tags", "tag", "multiple", "multi", "multi label", "multiple choice", "select multiple"),
    INSTRUCTIONS: (INSTRUCTIONS, "instruction", "general instructions"),
}
_FLAGS = dict.fromkeys(("yes", "y", "true", "1", "x"), "yes") | dict.fromkeys(("no", "n", "false", "0"), "no")
_MOST_TITLE_LINES = 6


@dataclass(frozen=True)
class Entry:
    """One row. An empty cell says nothing."""

    line: int
    question: str = ""
    kind: str = ""
    name: str = ""
    parent: str = ""
    colour: str = ""
    guideline: str = ""
    after_question: str = ""
    after_answer: str = ""
    later_stage: str = ""


@dataclass(frozen=True)
class Codebook:
    file: str
    instructions: str
    questions: list[tuple[Entry, list[Entry]]]  # each with its classes; only the first may lack a name
    unread: list[str]  # columns

    def fault(self, line: int, words: object) -> WorkbenchError:
        return WorkbenchError(f"{self.file}, row {line}: {words} Nothing was changed.")


def read_codebook(path: Path) -> Codebook:
    table, columns = _table_in(path)
    if any(each.option == "encoding" and not each.is_safe for each in table.ambiguities):
        raise WorkbenchError(f"The letters of {path.name} can be read in several ways. Save it as .xlsx.")
    cells = {key: table.cells(name) for key, name in columns.items()}
    unread = [each.name for each in table.columns if each.name not in columns.values()]
    book = Codebook(path.name, "", [], [name for name in unread if any(table.cells(name))])
    instructions, questions, key = [], dict[str, tuple[Entry, list[Entry]]](), ""
    for index in range(table.row_count):
        said = {name: unguarded(column[index]).replace("\r\n", "\n") for name, column in cells.items()}
        if not any(said.values()):
            continue
        entry = _tidied(Entry(table.line_of(index), **said), book)
        if entry.kind == INSTRUCTIONS or not (entry.question or entry.name or questions):
            instructions.append(entry.guideline or entry.name)
            continue
        if not (entry.question or entry.name):
            raise book.fault(
                entry.line, "It names neither a class nor a question. Name one, or delete the row."
            )
        key = name_key(entry.question) or key
        question, classes = questions.get(key, (Entry(entry.line, entry.question), []))
        own = replace(entry, guideline="") if entry.name else entry
        questions[key] = _joined(question, own, book), classes
        classes += [entry] * bool(entry.name)
    if not (questions or any(instructions)):
        raise WorkbenchError(f"{path.name} lists no classes. Give each one a row.")
    return replace(
        book, instructions="\n\n".join(filter(None, instructions)), questions=list(questions.values())
    )


def rows_of(state: ProjectState) -> Iterator[dict[str, str | None]]:
    """By the keys of `MEANINGS`."""
    if state.instructions:
        yield {"kind": INSTRUCTIONS, "guideline": state.instructions}
    for each in state.questions:
        record, classes, leader = each.question, each.classes, each.leader
        yield {
            "question": record.name,
            "kind": str(record.kind),
            "guideline": record.guideline or None,
            "after_question": leader.question.name if leader else None,
            "after_answer": each.condition_name if leader else None,
            "later_stage": "yes" if record.is_later_stage else None,
        }
        for index in classes.outline:
            entry = classes.entries[index]
            named = {"question": record.name, "class": entry.name, "parent": classes.parent_name(index)}
            yield named | {"colour": entry.colour, "guideline": entry.guideline or None}


def _table_in(path: Path) -> tuple[Table, dict[str, str]]:
    """The first sheet and header that have a column of classes. A header over words is hard to tell."""
    first = read_table(path, TableOptions(suspect_rows="keep"))
    for sheet in first.sheets or [None]:
        for header in range(1, _MOST_TITLE_LINES + 1):
            try:
                table = read_table(path, TableOptions(sheet=sheet, header=header, suspect_rows="keep"))
            except WorkbenchError:
                continue
            if "name" in (columns := _columns([each.name for each in table.columns])):
                return table, columns
    if "name" in (columns := _columns([each.name for each in first.columns])):
        return first, columns
    raise WorkbenchError(
        f"{path.name} has no column of classes; it has {listing([each.name for each in first.columns])}. "
        'Head that column "class". File > Export the codebook writes an example.'
    )


def _words(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", name_key(text)))


def _columns(names: Sequence[str]) -> dict[str, str]:
    by_words = {_words(name): name for name in reversed(names)}
    found = {}
    for key, headings in _HEADINGS.items():
        spellings = (form for each in headings for form in (each, f"{each}s", f"{each}es", f"{each[:-1]}ies"))
        if name := next((by_words[each] for each in spellings if each in by_words), None):
            found[key] = name
    return found


def _tidied(entry: Entry, book: Codebook) -> Entry:
    from PIL import ImageColor

    kind = next((str(kind) for kind, words in _KINDS.items() if _words(entry.kind) in words), "")
    if entry.kind and not kind:
        raise book.fault(entry.line, f'The kind is "choice", "tags" or "instructions", not {entry.kind!r}.')
    if not (entry.name or kind) and _words(entry.question) in _KINDS[INSTRUCTIONS]:
        kind = INSTRUCTIONS
    if (stage := _FLAGS.get(_words(entry.later_stage), "")) == "" and entry.later_stage:
        raise book.fault(entry.line, f'A later stage is "yes" or "no", not {entry.later_stage!r}.')
    colour = "#" * bool(re.fullmatch(r"[0-9a-fA-F]{6}", entry.colour)) + entry.colour.replace(" ", "")
    try:
        colour = colour and "#{:02x}{:02x}{:02x}".format(
            *(min(each, 255) for each in ImageColor.getrgb(colour))
        )
    except ValueError:
        raise book.fault(entry.line, f"{entry.colour!r} is not a colour. Write it like #0072b2.") from None
    return replace(
        entry, question=" ".join(entry.question.split()), kind=kind, colour=colour, later_stage=stage
    )


def _joined(question: Entry, row: Entry, book: Codebook) -> Entry:
    """What is said of a question may stand on any of its rows."""
    for name in {each.name for each in fields(Entry)} - {"line", "question", "name", "parent", "colour"}:
        old, new = getattr(question, name), getattr(row, name)
        if old and new and name_key(old) != name_key(new):
            raise book.fault(
                row.line, f"It says {new!r} where an earlier row of its question says {old!r}. Keep one."
            )
        question = replace(question, **{name: old or new})
    return question
