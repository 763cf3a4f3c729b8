"""Taking in labels that already exist: a class column, vote counts, subfolders or a tool's export."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal, get_args

import numpy as np

from workbench.analysis.labels import annotators_of
from workbench.core.errors import WorkbenchError, listing
from workbench.core.progress import Progress
from workbench.core.reasons import Reason
from workbench.io.imports.answer_key import FolderPath, folder_key
from workbench.io.imports.file_answers import Entries, answers_by_question, from_tables
from workbench.io.imports.mapping import LabelSource
from workbench.io.imports.own_exports import exported_questions
from workbench.io.imports.reading import read_labels
from workbench.io.imports.report import ImportReport
from workbench.log.classes import name_key
from workbench.log.events import as_ruling, label_event
from workbench.log.label_log import ItemState
from workbench.project.state import ProjectState
from workbench.project.workspace import Workspace
from workbench.session import linking
from workbench.storage.records import Event, Given, Kind

OwnAnswers = Literal["replace", "keep", "ask"]


class WouldReplaceAnswers(WorkbenchError):
    """An import disagrees with `count` labels that stand under the same names. Nothing was written."""

    def __init__(self, count: int, same_class: int, people: list[str]) -> None:
        super().__init__(
            f"This would replace {count:,} of the labels that {listing(people)} gave before. If the file is "
            "someone else's, name that person (--annotator). Otherwise choose whether to keep or replace "
            "them (--own-answers keep, or replace). Nothing was imported."
        )
        self.count, self.people = count, people
        self.same_class = same_class  # those of them that differ only in how sure they are


@dataclass(frozen=True)
class _Found:
    """One question's part of an import."""

    question: Workspace
    entries: Entries
    report: ImportReport
    columns: Sequence[str] = ()  # of the project's own table, which give its labels away


def import_labels(
    workspace: Workspace, source: LabelSource, progress: Progress, own_answers: OwnAnswers = "ask"
) -> ImportReport:
    """One undo takes it back.

    `own_answers` is for a person's earlier labels, given by hand or imported, that the import would change.
    With "ask", any such label raises `WouldReplaceAnswers`.
    """
    if own_answers not in get_args(OwnAnswers):
        raise WorkbenchError(f"own_answers is one of {listing(get_args(OwnAnswers))}, not {own_answers!r}.")
    workspace = workspace if source.question is None else workspace.question_named(source.question)
    pool, parts = workspace.pool, _read(workspace, source, progress)
    changes = [_Changes(part, source.is_vouched) for part in parts]
    if not any(each.has_labels for each in changes):
        cause = _total(each.report for each in changes).left_out or " Check the columns and the ids."
        raise WorkbenchError(
            f"There are no labels for this project's items there.{cause} Nothing was imported."
        )
    if (earlier := [place for each in changes for place in each.earlier]) and own_answers == "ask":
        same_class = sum(each.same_class for each in changes)
        raise WouldReplaceAnswers(len(earlier), same_class, sorted({annotator for _, annotator in earlier}))
    if columns := [name for part in parts for name in part.columns]:
        revisions = [part.question.revision for part in parts]
        _leave_out(workspace, columns, progress)
        is_same_data = np.array_equal(workspace.pool.fingerprints, pool.fingerprints)
        if not is_same_data or revisions != [part.question.revision for part in parts]:
            # It was saved again, or answered, meanwhile.
            return import_labels(workspace, source, progress, own_answers)
    with workspace.one_action() if any(each.fresh or each.rulings for each in changes) else nullcontext():
        return _total([each.record(own_answers == "keep") for each in changes])


def _read(workspace: Workspace, source: LabelSource, progress: Progress) -> list[_Found]:
    pool, parts = workspace.pool, list[_Found]()
    if source.path is None and pool.table is None:
        return [_Found(workspace, *_from_subfolders(workspace, source.annotator or ""))]
    files = read_labels(source.path, workspace, progress)
    is_own = source.path is None or pool.is_read_from(source.path)
    own = [column.name for table in pool.tables for column in table.columns] if is_own else []
    ours = {name_key(each.question.name) for each in workspace.questions}
    theirs = (name for file in files for name in exported_questions(file.table) if source.is_for_all)
    unknown = ImportReport(0, unknown_questions=tuple(n for n in theirs if name_key(n) not in ours))
    for question, found in answers_by_question(files, source, workspace):
        entries, report = from_tables(question, files, found, source)
        taken = [name for answers in found for name in answers.fields.columns]
        columns = [name for name in own if any(f"{each}.".startswith(f"{name}.") for each in taken)]
        parts.append(_Found(question, entries, report if parts else report + unknown, columns))
    return parts


class _Changes:
    """What an import would change of one question."""

    def __init__(self, found: _Found, is_vouched: bool) -> None:
        question = self._question = found.question
        self._is_vouched = is_vouched
        ruled, _ = _each_once(question, [entry for entry in found.entries if entry[1].kind is Kind.RULING])
        latest, twice = _each_once(question, [e for e in found.entries if e[1].kind is not Kind.RULING])
        self.has_labels = bool(latest or ruled)
        rulings = [(row, event) for (row, _), event in ruled.items()]
        self.rulings, standing, overruled = _sorted_rulings(question, rulings)
        self.fresh = {
            (row, annotator): event
            for (row, annotator), event in latest.items()
            if not _already_there(question, question.state_at(row), annotator, event, is_vouched)
        }
        self.earlier = {
            (row, annotator): answer
            for (row, annotator), event in self.fresh.items()
            if (answer := question.state_at(row).answers.get(annotator))
            and not _already_there(question, question.state_at(row), annotator, event, is_vouched=False)
        }
        given = question.classes.given
        self.same_class = sum(given(old) == given(self.fresh[place]) for place, old in self.earlier.items())
        unchanged = len(latest) - len(self.fresh) + standing
        self.report = found.report + ImportReport(0, unchanged, in_two_classes=twice, overruled=overruled)

    def record(self, keeps_earlier: bool) -> ImportReport:
        """A follow-up comes after the question that it depends on, and goes by its new labels."""
        question, kept = self._question, set(self.earlier if keeps_earlier else ())
        scope, rows = question.applies(), [row for row, _ in (*self.fresh, *self.rulings)]
        outside = dict.fromkeys(
            row for row in rows if scope is not None and not scope[question.works.standing(row)]
        )
        places = [place for place in self.fresh if place not in kept and place[0] not in outside]
        under_rulings = len({row for row, _ in places if question.state_at(row).ruling})
        rulings = [(row, event) for row, event in self.rulings if row not in outside]
        if entries := [*((place[0], self.fresh[place]) for place in places), *rulings]:
            given = Given.VOUCHED if self._is_vouched else Given.IMPORTED
            marked = partial(replace, given=given, prediction_visible=None)
            question.record([(row, marked(e, reason=e.reason or Reason.IMPORTED)) for row, e in entries])
        count, offers = len(entries), Counter(event.offered for _, event in entries if event.offered)
        return replace(
            self.report,
            imported=count,
            without_probability=sum(event.is_standing for _, event in entries),
            rulings=len(rulings),
            under_rulings=under_rulings,
            replaced=sum(place in self.earlier for place in places),
            kept=len(kept),
            partial=sum(n for offered, n in offers.items() if not question.classes.all_within(offered)),
            not_applicable=tuple(question.pool.ids[row] for row in outside),
            by_question=((question.question.name, count),) * (len(question.questions) > 1),
        )


def _total(reports: Iterable[ImportReport]) -> ImportReport:
    """A row that fits no item is told of once, however many questions it answers."""
    total = ImportReport(0)
    for each in reports:
        unknown, doubted = set(total.unknown_items), set(total.doubted_items)
        total += replace(
            each,
            unknown_items=tuple(item for item in each.unknown_items if item not in unknown),
            doubted_items=tuple(item for item in each.doubted_items if item not in doubted),
        )
    return total


def _from_subfolders(state: ProjectState, annotator: str) -> tuple[Entries, ImportReport]:
    """Other subfolders, such as "unsorted", hold what is still to be labeled."""
    pool, classes, key = state.pool, state.classes, folder_key(state.pool)
    named = [list(map(classes.title, FolderPath(path).classes(classes))) for path in key.names]
    if not any(named):
        raise WorkbenchError(f"No subfolder is named after a class ({listing(classes.names)}). Rename them.")
    found = [named[code] for code in key.codes.tolist()]
    if classes.takes_several:  # each folder above an image may give it a tag
        sign = partial(replace, annotator=annotator, offered=frozenset(classes.index_of))
        entries = [(row, sign(label_event(classes, tags, 1.0))) for row, tags in enumerate(found) if tags]
        return entries, ImportReport(0)
    entries = [
        (row, replace(label_event(classes, names[0], 1.0), annotator=annotator))
        for row, names in enumerate(found)
        if len(names) == 1
    ]
    unclear = tuple(item for item, names in zip(pool.ids, found, strict=True) if len(names) > 1)
    return entries, ImportReport(0, in_two_classes=unclear)


def _each_once(state: ProjectState, entries: Entries) -> tuple[dict[tuple[int, str], Event], tuple[str, ...]]:
    """Each person's one answer for each item, and the items for which someone gave two classes."""
    first: dict[tuple[int, str], Event] = {}
    twice = {}
    for row, event in entries:
        place = row, event.annotator or state.annotator
        earlier = first.setdefault(place, event)
        if earlier is not event and state.classes.given(earlier) != state.classes.given(event):
            twice[place] = state.pool.ids[row]
    if twice and 2 * len(twice) >= len(first):
        raise WorkbenchError(
            f"Item {next(iter(twice.values()))!r} is listed twice, with different classes. Keep one, "
            "or name the column that says who gave each (--annotator-column). Nothing was imported."
        )
    return {place: event for place, event in first.items() if place not in twice}, tuple(
        dict.fromkeys(twice.values())
    )


def _already_there(
    state: ProjectState, item_state: ItemState, annotator: str, event: Event, is_vouched: bool
) -> bool:
    """An exported consensus or ruling that comes home is not one more person's answer."""
    log, answers = state.log, item_state.answers
    if is_vouched and annotator in answers and answers[annotator].given is Given.IMPORTED:
        return False
    if annotator in answers:
        known = [log.classes.soft_label_of(answers[annotator])]
    elif annotator == annotators_of(answers.values()) and (consensus := log.consensus(answers.values())):
        known = [consensus]
    else:
        known = []
    if item_state.ruling and annotator == item_state.ruling.annotator:
        known.append(log.classes.soft_label_of(item_state.ruling))
    return any(old.is_like(log.classes.soft_label_of(event)) for old in known)


def _leave_out(workspace: Workspace, columns: list[str], progress: Progress) -> None:
    """A column that holds the labels must not also be something to learn them from."""
    if (spec := workspace.spec.hiding(columns)).hidden != workspace.spec.hidden:
        linking.respecify(workspace, spec, progress)


def _sorted_rulings(state: ProjectState, imported: Entries) -> tuple[Entries, int, tuple[str, ...]]:
    """The rulings to record, how many stand already, and the items that have been decided otherwise.

    An exported ruling that is imported is a ruling again, but never overturns one that the project has.
    """
    log, fresh, unchanged, overruled = state.log, [], 0, []
    for row, event in imported:
        history = state.history_at(row)
        standing = state.state_at(row).ruling
        if not any(each.kind is Kind.RULING and each.action not in log.undone for each in history):
            fresh.append((row, as_ruling(event, history)))
        elif standing and log.classes.soft_label_of(standing).is_like(log.classes.soft_label_of(event)):
            unchanged += 1
        else:
            overruled.append(state.pool.ids[row])
    return fresh, unchanged, tuple(overruled)
