"""Taking in labels that already exist: a class column, vote counts, subfolders or a tool's export."""

from dataclasses import replace
from functools import partial
from typing import Literal, get_args

import numpy as np

from workbench.analysis.labels import annotators_of
from workbench.core.errors import WorkbenchError, listing
from workbench.core.progress import Progress
from workbench.core.reasons import Reason
from workbench.data.tables import Role
from workbench.io.imports.answer_key import FolderPath, folder_key
from workbench.io.imports.file_answers import Entries, answers_in, from_tables
from workbench.io.imports.mapping import LabelSource
from workbench.io.imports.reading import read_labels
from workbench.io.imports.report import ImportReport
from workbench.log.events import as_ruling, label_event
from workbench.log.label_log import ItemState
from workbench.project.state import ProjectState
from workbench.project.workspace import Workspace
from workbench.session import linking
from workbench.storage.records import Event, Given, Kind

__all__ = ["ImportReport", "LabelSource", "OwnAnswers", "WouldReplaceAnswers", "import_labels"]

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


def import_labels(
    workspace: Workspace, source: LabelSource, progress: Progress, own_answers: OwnAnswers = "ask"
) -> ImportReport:
    """One undo takes it back.

    `own_answers` is for a person's earlier labels, given by hand or imported, that the import would change.
    With "ask", any such label raises `WouldReplaceAnswers`.
    """
    if own_answers not in get_args(OwnAnswers):
        raise WorkbenchError(f"own_answers is one of {listing(get_args(OwnAnswers))}, not {own_answers!r}.")
    pool, columns = workspace.pool, []
    if source.path is None and pool.table is None:
        entries, report = _from_subfolders(workspace, source.annotator or "")
    else:
        files = read_labels(source.path, workspace, progress)
        found = answers_in(files, source, workspace)
        entries, report = from_tables(workspace, files, found, source)
        if source.path is None or pool.is_read_from(source.path):
            taken = [name for answers in found for name in answers.fields.columns]
            own = [column.name for table in pool.tables for column in table.columns]
            columns = [name for name in own if any(f"{each}.".startswith(f"{name}.") for each in taken)]
    ruled, _ = _each_once(workspace, [entry for entry in entries if entry[1].kind is Kind.RULING])
    latest, twice = _each_once(workspace, [entry for entry in entries if entry[1].kind is not Kind.RULING])
    report += ImportReport(0, in_two_classes=twice)
    if not latest and not ruled:
        cause = report.left_out or " Check the columns and the ids."
        raise WorkbenchError(
            f"There are no labels for this project's items there.{cause} Nothing was imported."
        )
    new_rulings, standing, overruled = _sorted_rulings(workspace, [(row, e) for (row, _), e in ruled.items()])
    fresh = {
        (row, annotator): event
        for (row, annotator), event in latest.items()
        if not _already_there(workspace, workspace.state_at(row), annotator, event, source.is_vouched)
    }
    earlier = {
        (row, annotator): answer
        for (row, annotator), event in fresh.items()
        if (answer := workspace.state_at(row).answers.get(annotator))
        and not _already_there(workspace, workspace.state_at(row), annotator, event, is_vouched=False)
    }
    if earlier and own_answers == "ask":
        same_class = sum(
            answer.class_number == fresh[place].class_number for place, answer in earlier.items()
        )
        raise WouldReplaceAnswers(len(earlier), same_class, sorted({annotator for _, annotator in earlier}))
    if columns:
        revision = workspace.revision
        _leave_out(workspace, columns, progress)
        is_same_data = np.array_equal(workspace.pool.fingerprints, pool.fingerprints)
        if not is_same_data or workspace.revision != revision:  # saved again or answered meanwhile
            return import_labels(workspace, source, progress, own_answers)
    kept = set(earlier) if own_answers == "keep" else set()
    entries = [(row, event) for (row, annotator), event in fresh.items() if (row, annotator) not in kept]
    under_rulings = len({row for row, _ in entries if workspace.state_at(row).ruling})
    entries += new_rulings
    if entries:
        given = Given.VOUCHED if source.is_vouched else Given.IMPORTED
        marked = partial(replace, given=given, prediction_visible=None)
        workspace.record([(row, marked(e, reason=e.reason or Reason.IMPORTED)) for row, e in entries])
    return replace(
        report,
        imported=len(entries),
        unchanged=len(latest) - len(fresh) + standing,
        without_probability=sum(event.is_standing for _, event in entries),
        rulings=len(new_rulings),
        under_rulings=under_rulings,
        overruled=overruled,
        replaced=len(earlier) - len(kept),
        kept=len(kept),
    )


def _from_subfolders(state: ProjectState, annotator: str) -> tuple[Entries, ImportReport]:
    """Other subfolders, such as "unsorted", hold what is still to be labeled."""
    pool, classes, key = state.pool, state.classes, folder_key(state.pool)
    named = [[classes.names[index] for index in FolderPath(path).classes(classes)] for path in key.names]
    if not any(named):
        raise WorkbenchError(f"No subfolder is named after a class ({listing(classes.names)}). Rename them.")
    found = [named[code] for code in key.codes.tolist()]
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
        if first.setdefault(place, event).class_number != event.class_number:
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
    spec = workspace.spec
    roles = {**spec.roles, **{name: Role.IGNORED for name in columns if name in spec.roles}}
    hidden = tuple(dict.fromkeys([*spec.hidden, *columns]))
    if hidden != spec.hidden:
        linking.respecify(workspace, replace(spec, roles=roles, hidden=hidden), progress)


def _sorted_rulings(state: ProjectState, imported: Entries) -> tuple[Entries, int, tuple[str, ...]]:
    """The rulings to record, how many stand already, and the items that have been decided otherwise.

    An exported ruling that is imported is a ruling again, but never overturns one that the project has.
    """
    log, fresh, unchanged, overruled = state.log, [], 0, []
    for row, event in imported:
        history = log.history(state.number_at(row) or -1)
        standing = state.state_at(row).ruling
        if not any(each.kind is Kind.RULING and each.batch not in log.undone for each in history):
            fresh.append((row, as_ruling(event, history)))
        elif standing and log.classes.soft_label_of(standing).is_like(log.classes.soft_label_of(event)):
            unchanged += 1
        else:
            overruled.append(state.pool.ids[row])
    return fresh, unchanged, tuple(overruled)
