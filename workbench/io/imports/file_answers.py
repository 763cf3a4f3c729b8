"""The answers in a file of labels, each on the row of its item."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

from workbench.core.errors import WorkbenchError
from workbench.io.imports.answer_parsing import Answers, NoVote, OddRow
from workbench.io.imports.class_columns import NoClassColumn
from workbench.io.imports.mapping import LabelSource, mapped, placed
from workbench.io.imports.reading import LabelTable
from workbench.io.imports.report import ImportReport, fields_in_words
from workbench.io.imports.tag_answers import TagAnswers
from workbench.items.matching.files import IdHistory, Placing, Trace
from workbench.project.state import ProjectState
from workbench.project.workspace import Workspace
from workbench.storage.records import Event, Kind

Entries = list[tuple[int, Event]]
S = TypeVar("S", bound=ProjectState)


def answers_in(files: Sequence[LabelTable], source: LabelSource, state: ProjectState) -> list[Answers]:
    """Among several tables, those without labels are passed over."""
    kind, found, refusals = TagAnswers if state.classes.takes_several else Answers, [], []
    for file in files:
        try:
            found.append(kind(file, mapped(file, source, state), source, state))
        except NoClassColumn as refusal:
            refusals.append(refusal)
    if not found:
        raise refusals[0]
    return found


def answers_by_question(
    files: Sequence[LabelTable], source: LabelSource, state: S
) -> list[tuple[S, list[Answers]]]:
    """For each question that the files answer, of those that `source` is about."""
    found, refusals = [], []
    for question in state.questions if source.is_for_all else [state]:
        try:
            found.append((question, answers_in(files, source, question)))
        except NoClassColumn as refusal:
            refusals.append(refusal)
    if not found:
        raise refusals[0]
    return found


def from_tables(
    workspace: Workspace, files: Sequence[LabelTable], found: Sequence[Answers], source: LabelSource
) -> tuple[Entries, ImportReport]:
    report, by_file = ImportReport(0), []
    for answers in found:
        name = answers.file.table.path.name
        events, part = _sorted_out(answers, f" of {name}" * (len(files) > 1))
        events = _without_aliases(workspace, events)
        if source.path is None:
            start = sum(table.row_count for table in workspace.pool.tables[: files.index(answers.file)])
            entries = [(start + answers.file.records[index], event) for index, event in events]
        else:
            entries, part = _placed(workspace, answers, events, part, source)
        by_file.append(entries)
        report += part
    # Files that answer the same items are different people's.
    rows = [{row for row, event in entries if not event.annotator} for entries in by_file]
    overlap = sum(map(len, rows)) > len(set().union(*rows))
    stems = [answers.file.table.path.stem for answers in found]
    signed: Entries = []
    for answers, stem, entries in zip(found, stems, by_file, strict=True):
        if overlap and any(not event.annotator for _, event in entries):
            name = stem if stems.count(stem) == 1 else f"{answers.file.table.path.parent.name}/{stem}"
            entries = [(row, replace(event, annotator=event.annotator or name)) for row, event in entries]
            report += ImportReport(0, named_after_files=(name,))
        signed += entries
    return signed, report


def _without_aliases(workspace: Workspace, events: Entries) -> Entries:
    """Our own exports have an alias in the place of a login name."""
    if not (names := {alias: name for name, alias in workspace.aliases.items()}):
        return events
    people = {event.annotator for _, event in events}
    real = {each: "; ".join(names.get(name, name) for name in each.split("; ")) for each in people}
    return [
        (at, e if real[e.annotator] == e.annotator else replace(e, annotator=real[e.annotator]))
        for at, e in events
    ]


def _sorted_out(answers: Answers, where: str) -> tuple[Entries, ImportReport]:
    """The events, on rows of the file. A file that is mostly odd is refused."""
    file, events, odd = answers.file, [], []
    no_votes = dict.fromkeys(NoVote, 0)
    for index, outcome in answers:
        if isinstance(outcome, OddRow):
            odd.append((file.line_of(index), outcome.fault))
        elif isinstance(outcome, NoVote):
            no_votes[outcome] += 1
        else:
            events.append((index, outcome))
    if odd and len(odd) >= len(events):
        raise WorkbenchError(
            f"Line {odd[0][0]} of {file.table.path.name}: {odd[0][1]}. Labels that cannot be read: "
            f"{len(odd):,} of {len(odd) + len(events):,}. Correct the file, or add the classes that are "
            "missing. Nothing was imported."
        )
    answers.check_spelling()
    return events, ImportReport(
        0,
        fields=(fields_in_words(answers),),
        named_after_files=(answers.file_person,) if answers.file_person and events else (),
        odd_rows=tuple((f"line {line}{where}", fault) for line, fault in odd),
        rejected=no_votes[NoVote.REJECTED],
        ignored=no_votes[NoVote.IGNORED],
        by_model=no_votes[NoVote.BY_MODEL],
        without_tags=no_votes[NoVote.NO_TAGS],
    )


def _placed(
    workspace: Workspace, answers: Answers, events: Entries, report: ImportReport, source: LabelSource
) -> tuple[Entries, ImportReport]:
    file, fields, name = answers.file, answers.fields, answers.file.table.path.name
    times, given = answers.exported("time"), workspace.classes.given
    stamps = {i: _Stamp(e.annotator, times[i], given(e)) for i, e in events if times[i]}
    history = IdHistory(
        is_confirmed=bool(source.id_column),
        first_id=source.first_id,
        shifted=workspace.ids_shifted_at,
        trace=partial(_LoggedAnswers(workspace).trace, stamps),
    )
    skipped = [*fields.columns, *(name for name in fields.others if name not in workspace.pool.columns)]
    placing = placed(file.table, workspace.pool, file.preset, fields.item or None, skipped, history)
    kept = [(index, event) for index, event in events if placing.rows[index] >= 0]
    indices = [index for index, _ in kept]
    if placing.needs_confirming[indices].any():
        raise WorkbenchError(
            f"This project's rows have been sorted or renumbered, and nothing in {name} shows "
            f"that its ids are from after that. If they are, choose {fields.item} as the id column yourself "
            f"(--id-column {fields.item}). If not, add the items' own columns to the file. "
            "Nothing was imported."
        )
    unknown: list[str] = []
    doubted: list[str] = []
    for index in (index for index, _ in events if placing.rows[index] < 0):
        place = placing.ids[index] or f"line {file.line_of(index)}"
        (doubted if placing.is_doubted[index] else unknown).append(place)
    if doubted and not kept:
        raise WorkbenchError(
            f"{name} does not fit this project: {placing.cause}. Check that it is about this data, "
            "give it all of the items' own columns, and remove any that only shares a name with one. "
            "Nothing was imported."
        )
    return _on_rows(workspace, kept, placing), replace(
        report,
        unknown_items=tuple(unknown),
        doubted_items=tuple(doubted),
        doubt=placing.cause if doubted else "",
        found_by_content=int(placing.is_moved[indices].sum()) if fields.item else 0,
        unchecked=int(placing.is_unchecked[indices].sum()),
        fields=(fields_in_words(answers, placing),),
    )


@dataclass(frozen=True)
class _Stamp:
    annotator: str  # several, for a consensus
    time: str
    class_index: int | None


class _LoggedAnswers:
    """An exported answer's annotator and time lead to its entry in the log, and so to its item."""

    def __init__(self, state: ProjectState) -> None:
        self._items = state.items
        self._actions: dict[tuple[str, str], dict[int, int | None]] = defaultdict(dict)
        for event in state.log.events:
            if event.kind in (Kind.LABEL, Kind.RULING) and event.item and event.probability is not None:
                self._actions[event.annotator, event.time][event.item] = state.classes.given(event)
        self._numbers = {item.position: number for number, item in self._items.items()}

    def action(self, annotator: str, time: str) -> Mapping[int, int | None]:
        """The class that each item was given. One action may label many."""
        keys = ((name, time) for name in (annotator, *annotator.split("; ")))
        return next((self._actions[key] for key in keys if key in self._actions), {})

    def trace(self, stamps: Mapping[int, _Stamp], ids: Sequence[str], claimed: Sequence[int]) -> Trace:
        """`claimed` has the rows that the file's `ids` name today."""
        by_action = defaultdict(list)
        for index, stamp in stamps.items():
            by_action[stamp.annotator, stamp.time].append(index)
        trace = Trace()
        in_place: dict[int, int] = {}
        for (annotator, time), indices in by_action.items():
            if not (action := self.action(annotator, time)):
                continue
            trace.latest = max(trace.latest, time)
            if len({ids[index] for index in indices}) > len(action):  # a line was copied to make others
                continue
            if len(action) == 1:
                row = self._items[next(iter(action))].position
                trace.rows |= dict.fromkeys(indices, -1 if row is None else row)
                trace.is_stale |= claimed[indices[0]] != trace.rows[indices[0]]
                continue
            numbers = {
                index: self._numbers.get(claimed[index], -1) for index in indices if claimed[index] >= 0
            }
            same = [index for index, n in numbers.items() if action.get(n, -1) == stamps[index].class_index]
            in_place |= {index: claimed[index] for index in same}
            # A few other classes are corrections. Many are rows that changed places within the action.
            trace.is_stale |= len(numbers) - len(same) > max(len(numbers) / 4, 3)
            trace.is_stale |= any(number not in action for number in numbers.values())
        if not trace.is_stale:
            trace.rows |= in_place
        return trace


def _on_rows(state: ProjectState, events: Entries, placing: Placing) -> Entries:
    """Among exact duplicates, an answer goes to the one that has it already, else to one without another."""
    entries: Entries = []
    groups: dict[tuple[int, str], list[tuple[int, Event]]] = defaultdict(list)
    for index, event in events:
        if index in placing.copies:
            groups[int(placing.copies[index][0]), event.annotator or state.annotator].append((index, event))
        else:
            entries.append((int(placing.rows[index]), event))
    taken = {(row, event.annotator or state.annotator) for row, event in entries}
    for (_, annotator), members in groups.items():
        alike = placing.copies[members[0][0]].tolist()
        by_class: dict[int | None, list[int]] = defaultdict(list)
        for row in reversed(alike):
            if (row, annotator) not in taken:
                answer = state.state_at(row).answers.get(annotator)
                by_class[state.classes.given(answer) if answer else None].append(row)
        new = []
        for _, event in members:
            if rows := by_class[state.classes.given(event)]:
                entries.append((rows.pop(), event))
            else:
                new.append(event)
        unlabeled = by_class.pop(None, [])
        free = iter([*reversed(unlabeled), *(row for rows in by_class.values() for row in rows)])
        entries += [(next(free, alike[0]), event) for event in new]
    return entries
