"""A source's suggestions, each on the row of its item, and in the project's own classes."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from workbench.core.arrays import Floats, Ints
from workbench.core.errors import WorkbenchError, listing
from workbench.core.progress import Progress, no_progress
from workbench.data.tables import Table
from workbench.io.imports import camtrap_dp
from workbench.io.imports.camera_traps import read_results
from workbench.io.imports.cells import find_class
from workbench.io.imports.mapping import find_id_column, placed
from workbench.io.imports.presets import SYNONYMS
from workbench.io.imports.reading import LabelTable, flattened, read_labels
from workbench.io.imports.suggestion_tables import (
    Name,
    RawSuggestions,
    SuggestionSource,
    read_columns,
    settled,
)
from workbench.items.matching.files import IdHistory
from workbench.learning.outcomes import GIVEN_FROM
from workbench.learning.suggestions import Suggestions
from workbench.log.classes import ClassList, name_key
from workbench.project.state import ProjectState
from workbench.project.suggested import as_record
from workbench.project.workspace import Workspace

_MOST_TAGS = 32  # whose scores are kept for a row, unless more are likely
_DECORATION = " .*`\"'"  # that language models put around a name


@dataclass(frozen=True)
class SuggestionReport:
    source: str
    imported: int  # items with a suggestion
    items: int
    reading: str = ""
    replaced: bool = False
    unknown_classes: tuple[tuple[str, int], ...] = ()  # the source's names, and how many items each has
    unplaced: int = 0  # records that are about no item, or no certain one
    odd_confidences: int = 0
    hidden_columns: tuple[str, ...] = ()

    def __str__(self) -> str:
        unknown = listing([f"{name} ({count:,})" for name, count in self.unknown_classes])
        remarks = {
            "They replace that source's earlier ones.": self.replaced,
            f"Left out, as they name none of your classes: {unknown}.": unknown,
            f"Left out, as they fit no item: {self.unplaced:,}.": self.unplaced,
            f"Confidences that could not be read: {self.odd_confidences:,}.": self.odd_confidences,
            f"Hidden now, so that you answer blind: {listing(self.hidden_columns)}.": self.hidden_columns,
        }
        opening = f"{self.imported:,} of {self.items:,} items have a suggestion from “{self.source}”"
        return " ".join(
            [f"{opening}, read from {self.reading}.", *(text for text, due in remarks.items() if due)]
        )


@dataclass(frozen=True, eq=False)
class ReadSuggestions:
    """Suggestions that are read and placed, but still in the source's own names."""

    source: SuggestionSource  # with its columns settled
    raw: RawSuggestions
    rows: Ints  # of the pool, for each record; -1 for none
    fingerprints: Ints  # of the pool that they were placed in
    titles: Sequence[str] = ()  # the columns of the table, if there was a choice among them

    @property
    def usual_name(self) -> str:
        """For the source, where the person has given none."""
        source, tool = self.source, self.raw.reading.removeprefix("the results of ")
        return (
            tool
            if tool != self.raw.reading
            else source.path.stem
            if source.path
            else source.class_column or "model"
        )

    def classes(self, ours: ClassList, chosen: Mapping[str, str | None]) -> list[int | None]:
        """For each of the source's names: our class, -1 if it was `chosen` to be none, or else None."""
        chosen = {name_key(str(theirs)): name for theirs, name in chosen.items()}
        known = {theirs: -1 if name is None else ours.index(name) for theirs, name in chosen.items()}

        def index_of(name: Name) -> int | None:
            spellings = (
                each for step in name for each in (step, step.strip(_DECORATION), *SYNONYMS.get(step, ()))
            )
            found = (known.get(name_key(each), find_class(each, ours)) for each in spellings)
            return next((index for index in found if index is not None), None)

        return list(map(index_of, self.raw.names))

    @property
    def counts(self) -> list[int]:
        """How many items each name is the suggestion for."""
        listed, confidences = self.raw.listed[self.rows >= 0], self.raw.confidences[self.rows >= 0]
        named = listed[~(confidences < GIVEN_FROM)] if self.raw.are_tags else listed[:, 0]
        return np.bincount(named + 1, minlength=len(self.raw.names) + 1)[1:].tolist()


def read_from_tables(state: ProjectState, source: SuggestionSource, progress: Progress) -> ReadSuggestions:
    """From the project's own table, another, or a camera-trap tool's results."""
    path, pool, table = source.path, state.pool, None
    if path and (results := read_results(path)):
        (files, raw), ids = results, "file"
        named, _ = flattened(({ids: file} for file in files), path, progress)
        rows = _placed(state, LabelTable.plain(named), ids, [])
    elif is_own_table(state, source):
        if (table := pool.table) is None:
            raise WorkbenchError("Choose a file with the suggestions, since this project has no table.")
        taken = list(filter(None, [state.spec.id_column, state.spec.answer_key]))
        label, stated, scores = settled(table, source, state.classes, taken, is_own=True)
        source = replace(source, class_column=label, probability_column=stated, score_columns=scores)
        parts = [
            read_columns(each, label, stated if each.has_column(stated) else "", scores, state.classes)
            if all(map(each.has_column, filter(None, [label, *scores.values()])))
            else None
            for each in pool.tables
        ]
        raw, rows = _joined(parts, [each.row_count for each in pool.tables])
    elif (file := _likeliest(read_labels(path, state, progress))).preset.name == camtrap_dp.NAME:
        raw = _by_machine(file.table)
        rows = _placed(
            state,
            file,
            camtrap_dp.FILE if file.table.has_column(camtrap_dp.FILE) else "mediaID",
            [c.name for c in file.table.columns if c.name in camtrap_dp.KEPT],
        )
    else:
        table = file.table
        ids = (source.id_column != "" and find_id_column(table, pool, file.preset, source.id_column)) or ""
        label, stated, scores = settled(table, source, state.classes, [ids], is_own=False)
        raw = read_columns(table, label, stated, scores, state.classes)
        rows = _placed(state, file, ids, raw.columns, bool(source.id_column))
        source = replace(
            source, id_column=ids, class_column=label, probability_column=stated, score_columns=scores
        )
    return ReadSuggestions(
        source, raw, rows, pool.whole_rows, [column.name for column in table.columns] if table else ()
    )


def _likeliest(files: Sequence[LabelTable]) -> LabelTable:
    return next((file for file in files if file.preset.name == camtrap_dp.NAME), files[0])


def _by_machine(table: Table) -> RawSuggestions:
    """Of Camtrap DP's observations. People's are labels, and no suggestions."""
    names: dict[Name, int] = {}
    cells = zip(*map(table.cells, ("classificationMethod", "scientificName", "observationType")), strict=True)
    listed = np.array(
        [
            names.setdefault(tuple(filter(None, name)), len(names))
            if method == "machine" and name[1] not in ("unknown", "unclassified", "")
            else -1
            for method, *name in cells
        ]
    )
    if not names:
        raise WorkbenchError(f"No observation in {table.path.name} is a machine's. Import it as labels.")
    chances = table.numbers("classificationProbability").clip(0, 1)
    return RawSuggestions(list(names), listed[:, None], chances[:, None], "the machine's rows of Camtrap DP")


def follow_own_columns(workspace: Workspace) -> None:
    """After the data has changed, so that new rows get theirs. Where that fails, the stored ones stay."""
    for record in workspace.suggestions:
        if "columns" in record.details and record.fingerprints != workspace.pool.fingerprints.tobytes():
            with suppress(WorkbenchError, LookupError, TypeError, ValueError, AttributeError):
                label, stated, scores = record.details["columns"]
                names = {
                    n: c and workspace.classes.records[c].name for n, c in record.details["names"].items()
                }
                columns = {"class_column": label, "probability_column": stated, "score_columns": scores}
                source = SuggestionSource(name=record.source, class_names=names, **columns)
                suggestions, _ = in_our_classes(workspace, read_from_tables(workspace, source, no_progress))
                renewed = as_record(suggestions, workspace.pool, workspace.classes, record.details)
                workspace.set_suggestions(record.source, renewed)


def in_our_classes(state: ProjectState, found: ReadSuggestions) -> tuple[Suggestions, SuggestionReport]:
    raw, name, size = found.raw, found.source.name, len(state.pool)
    if not name:
        raise WorkbenchError("The source needs a name, such as that of the model. Type one.")
    indices, unknown = found.classes(state.classes, found.source.class_names), Counter[str]()
    indices = [index if (index or 0) < len(state.classes) else None for index in indices]  # no parents
    for theirs, index, count in zip(raw.names, indices, found.counts, strict=True):
        unknown[theirs[0]] += count * (index is None)
    ours = np.array([-1 if index is None else index for index in (*indices, None)], np.int16)[raw.listed]
    gather = _tags_by_row if state.classes.takes_several else _surest_by_row
    listed, confidences = gather(found.rows, ours, raw.confidences, size)
    imported, unknown = int(np.count_nonzero(listed[:, 0] >= 0)), +unknown
    commonest = tuple(unknown.most_common())
    if unknown.total() > imported:
        raise WorkbenchError(
            f"Most of these suggestions name none of your classes: {listing([n for n, _ in commonest])}. Say "
            "which class each stands for, or that it stands for none (--map THEIRS=OURS). Nothing was "
            "imported."
        )
    if not imported:
        raise WorkbenchError(
            "There are no suggestions for this project's items there. Check the columns and the ids. "
            "Nothing was imported."
        )
    report = SuggestionReport(name, imported, size, raw.reading, unknown_classes=commonest)
    report = replace(report, unplaced=int(np.sum(found.rows < 0)), odd_confidences=raw.odd_confidences)
    return Suggestions(name, len(state.classes), listed, confidences, state.classes.outcomes), report


def _surest_by_row(rows: Ints, listed: Ints, confidences: Floats, size: int) -> tuple[Ints, Floats]:
    """Of several records about one item, the surest counts."""
    order = np.argsort(np.nan_to_num(confidences[:, 0]), kind="stable")
    order = order[(rows[order] >= 0) & (listed[order, 0] >= 0)]
    found = np.full((size, listed.shape[1]), -1, np.int16), np.zeros((size, listed.shape[1]), np.float32)
    found[0][rows[order]], found[1][rows[order]] = listed[order], confidences[order]
    return found


def _tags_by_row(rows: Ints, listed: Ints, confidences: Floats, size: int) -> tuple[Ints, Floats]:
    """Several records about one item each add their tags. Any tag that is not listed is not suggested."""
    is_listed, unstated = (listed >= 0) & (rows >= 0)[:, None], 2
    chances = np.full((size, listed.max(initial=0) + 1), -1, np.float32)
    places = np.broadcast_to(rows[:, None], listed.shape)[is_listed], listed[is_listed]
    np.maximum.at(chances, places, np.nan_to_num(confidences[is_listed], nan=unstated))
    likely, possible = (int(np.sum(kept, axis=1).max()) for kept in (chances >= GIVEN_FROM, chances > 0))
    order = np.argsort(-chances, axis=1, kind="stable")[:, : max(likely, min(possible, _MOST_TAGS), 1)]
    chances = np.take_along_axis(chances, order, axis=1)
    return np.where(chances < 0, -1, order).astype(np.int16), np.where(chances > 1, np.nan, chances.clip(0))


def is_own_table(state: ProjectState, source: SuggestionSource) -> bool:
    return source.path is None or (state.pool.table is not None and state.spec.paths == [source.path])


def _placed(
    state: ProjectState, file: LabelTable, ids: str, skipped: Sequence[str], is_confirmed: bool = True
) -> Ints:
    history = IdHistory(is_confirmed=is_confirmed, shifted=state.ids_shifted_at)
    placing = placed(file.table, state.pool, file.preset, ids or None, skipped, history)
    rows, turns = np.where(placing.needs_confirming, -1, placing.rows), Counter[int]()
    for index, alike in placing.copies.items():  # exact duplicates take turns
        rows[index] = alike[turns[alike[0]] % len(alike)]
        turns[alike[0]] += 1
    return rows


def _joined(parts: Sequence[RawSuggestions | None], sizes: Sequence[int]) -> tuple[RawSuggestions, Ints]:
    """One for each of the pool's tables, or None for an added one that lacks the columns."""
    starts, read = np.cumsum([0, *sizes]), {at: part for at, part in enumerate(parts) if part}
    names: list[Name] = []
    listed = []
    for part in read.values():
        listed.append(np.where(part.listed < 0, -1, part.listed + len(names)))
        names += part.names
    depth = max(each.shape[1] for each in listed)  # one table may have more tags in a cell than another

    def stacked(arrays: list[np.ndarray]) -> np.ndarray:
        return np.vstack([np.pad(a, [(0, 0), (0, depth - a.shape[1])], constant_values=-1) for a in arrays])

    confidences = stacked([part.confidences for part in read.values()])
    raw = replace(read[0], names=names, listed=stacked(listed), confidences=confidences)
    return raw, np.concatenate([np.arange(starts[at], starts[at + 1]) for at in read])
