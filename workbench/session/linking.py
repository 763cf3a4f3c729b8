"""Joining a project file to its data: on opening, after a move, and when data is added."""

import os
from collections.abc import Mapping
from contextlib import closing, suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np

from workbench.core.arrays import Bools, Ints
from workbench.core.errors import Cancelled, WorkbenchError, listing
from workbench.core.paths import existing, real_path
from workbench.core.progress import Progress
from workbench.core.results import DataChanges
from workbench.data.dataset import Dataset
from workbench.data.features.recipe import Recipe
from workbench.data.features.registry import IMAGE
from workbench.data.tables import Role, TableOptions
from workbench.data.tables.ambiguities import UnclearData, require_answers, with_choices
from workbench.data.tables.suspects import screening_columns
from workbench.goals.registry import goal_of
from workbench.io.imports.suggestions import follow_own_columns
from workbench.io.merging.rescue import recover, watch
from workbench.items.hashes import combined, digest, shared_count
from workbench.items.matching.columns import find_renamed
from workbench.items.matching.files import known_rows
from workbench.items.matching.records import Matching, match
from workbench.items.pool import Pool
from workbench.items.reading import new_columns, read_like
from workbench.items.sources import DataSource, DataSpec
from workbench.project.workspace import Workspace
from workbench.session.held_labels import held_fact, matters, offered_fingerprints
from workbench.session.leaving_out import forget_left_out, forget_texts
from workbench.session.session import Session
from workbench.storage.store import Store

Choices = Mapping[str, Any]
_NONE: Choices = {}
_FIRST_EXTRAS = "first_extras"
_GROWN_BEFORE = "grown_before"  # `grown_at` as it was for each earlier state of the data, by its digest


class WouldWithdraw(WorkbenchError):
    """The statement that was made does not cover the items that would be added."""


def open_workspace(
    path: Path, annotator: str | None, progress: Progress, pool: Pool | None = None
) -> Session:
    """Opens without its data too, with `data_problem` saying why, so that labels can always be exported."""
    path = real_path(path)
    store = Store(path)
    try:
        workspace = Session(store, path, annotator)
        waiting = watch(workspace)
        store.keep_backups()
        try:
            link(workspace, pool or read_pool(workspace.spec, progress, workspace))
        except Cancelled:
            raise
        except WorkbenchError as error:
            workspace.data_problem = f"{error} The labels are safe and can be exported."
            if isinstance(error, UnclearData):
                workspace.unclear_path = error.path
                workspace.data_problem += " The command relink takes these options."
            with suppress(WorkbenchError):
                forget_left_out(workspace)
        recover(workspace, waiting)
    except BaseException:
        store.close()
        raise
    return workspace


def is_untouched(project: Path) -> bool:
    """Whether nothing has been answered in it. The file is only read."""
    try:
        with closing(Store.read(project)) as store:
            return not store.contents().events
    except WorkbenchError:
        return False


def refresh(workspace: Workspace, progress: Progress) -> DataChanges:
    return link(workspace, read_pool(workspace.spec, progress, workspace))


def keep_all_rows(workspace: Workspace, progress: Progress) -> DataChanges:
    """Also those that were left out as units, notes or totals."""
    spec = workspace.spec
    sources = tuple(replace(s, options=replace(s.options, suspect_rows="keep")) for s in spec.sources)
    return link(workspace, read_pool(replace(spec, sources=sources), progress, workspace))


def relink(workspace: Workspace, data: Path, progress: Progress, choices: Choices = _NONE) -> DataChanges:
    """`data` takes the place of the first source that is missing, or else of the first.

    `choices` are fields of `TableOptions`. With them, a source that has not moved is read in another way.
    """
    spec, data = workspace.spec, real_path(data)
    candidates = [s for s in spec.sources if s.path == data] + [
        s for s in spec.sources if not s.path.exists()
    ]
    moved = (candidates or spec.sources)[0]

    def following(path: Path) -> Path:
        return existing(path) or existing(data.parent / path.name) or path

    options = moved.options if data.suffix == moved.path.suffix else _like_first(spec)
    options = _chosen(options, choices)
    sources = tuple(
        replace(s, path=data, options=options) if s is moved else replace(s, path=following(s.path))
        for s in spec.sources
    )
    embeddings = spec.recipe.embeddings and str(following(Path(spec.recipe.embeddings)))
    spec = replace(spec, sources=sources, key_file=spec.key_file and following(spec.key_file))
    spec = replace(spec, recipe=replace(spec.recipe, embeddings=embeddings))
    try:
        return link(workspace, read_pool(spec, progress, workspace))
    except UnclearData as error:
        # Another source is unclear too. What was said of this one is kept, so each is answered in turn.
        if error.path != data and candidates:
            with workspace.store.transaction():
                workspace.store.put_facts({"data": spec.to_json(workspace.path.parent)})
            workspace.spec = spec
        raise


def add_data(
    workspace: Workspace, data: Path, progress: Progress, choices: Choices = _NONE, may_withdraw: bool = True
) -> DataChanges:
    """Only its new records are added. A file that holds all the present items replaces the present ones."""
    pool, data = workspace.pool, real_path(data)
    if any(data.is_relative_to(source.path) for source in pool.spec.sources):
        grown, known = read_pool(pool.spec, progress, workspace), 0
    else:
        grown, known = _with_source(workspace, data, choices, progress)
    withdraws = _has_statement(workspace) and grown.signature != pool.signature
    if withdraws and not may_withdraw:
        raise WouldWithdraw(f"Adding {data.name} would withdraw the statement that was made.")
    changes = link(workspace, grown, known)
    new = grown.spec.sources[-1] if grown.spec.paths != pool.spec.paths else None
    workspace.changes = replace(
        changes,
        withdrew=withdraws,
        blank_columns=tuple(n for n in (new.options.blank if new else ()) if n not in grown.spec.hidden),
        repeated_dois=max(len(grown.repeated_dois) - len(pool.repeated_dois), 0),
        notes=tuple(d.text for d in grown.datasets[-1].ambiguities if new and d.readings),
    )
    return workspace.changes


def undo_add(workspace: Workspace, progress: Progress) -> DataChanges:
    """Take back the file or folder that was added last. Answers about its items are kept aside."""
    spec = workspace.spec
    last_added(spec)
    if len(spec.sources) > 1:
        return link(workspace, read_pool(replace(spec, sources=spec.sources[:-1]), progress, workspace))
    return link(workspace, read_pool(replace(spec, sources=spec.replaced, replaced=()), progress, workspace))


def last_added(spec: DataSpec) -> Path:
    if len(spec.sources) == 1 and not spec.replaced:
        raise WorkbenchError(
            "No file or folder has been added to this project, so there is none to take back."
        )
    return spec.paths[-1]


def _has_statement(workspace: Workspace) -> bool:
    goals = ((goal_of(each), each) for each in workspace.questions)
    return any(goal.has_statement and goal.status(each, None).reached for goal, each in goals)


def _like_first(spec: DataSpec) -> TableOptions:
    """What another file leaves open is read as the first was."""
    return replace(spec.portable_options, decisions=spec.sources[0].options.decisions)


def _chosen(options: TableOptions, choices: Choices) -> TableOptions:
    """The roles are the project's, and stay. What the person chooses now overrules earlier decisions."""
    if "roles" in choices:
        raise WorkbenchError("The columns keep the roles that they have in the project. Give no roles.")
    if "decimal" in choices and options.decisions:
        options = replace(options, missing_in=options.decisions.missing_in, decisions=None)
    if choices.get("suspect_rows") == "drop":
        options = replace(options, left_out=None)
    return with_choices(options, choices)


def _with_source(workspace: Workspace, data: Path, choices: Choices, progress: Progress) -> tuple[Pool, int]:
    """The pool with the new records of `data`, and how many others it holds."""
    pool = workspace.pool
    spec = pool.spec
    if spec.recipe.embeddings:
        raise WorkbenchError(
            "This project brings its own embeddings, one for each item. Add the items to its data and "
            "their vectors to the .npy file, then open it again."
        )
    source = DataSource(data, _chosen(_like_first(spec), choices))
    if pool.table and data.is_file():
        source = replace(source, options=replace(source.options, blank=_lacking(workspace, source, progress)))
    alone = read_pool(replace(spec, sources=(source,)), progress, workspace)
    _require_answers(spec, alone.datasets[0])
    spec = replace(spec, renamed=alone.spec.renamed)
    count = int((known := known_rows(pool, alone)).sum())
    holds_all = shared_count(pool.whole_rows, alone.whole_rows) == len(pool)
    if holds_all and count >= len(pool) and (not pool.has_own_ids or pool.ids[0] in alone.ids):
        return Pool(alone.datasets, replace(alone.spec, replaced=spec.sources)), count
    if count == len(alone):
        return pool, count
    if holds_all and not count and not pool.has_own_ids and not pool.has_images:
        raise WorkbenchError(
            f"Many rows are alike, so it is not clear whether {data.name} repeats the present ones or holds "
            "others. If it repeats them, point the project to it in place of its data. If not, copy its rows "
            "to the end of the project's table."
        )
    if pool.kind.is_folder:
        taken = {item.partition("/")[0] for item in pool.ids}
        names = (data.name, *(f"{data.name} ({number})" for number in range(2, len(taken) + 3)))
        source = replace(source, prefix=next(name for name in names if name not in taken) + "/")
    source = replace(source, known=_packed(pool, alone, known))
    datasets = [*pool.datasets, _without(known, alone.datasets[0])]
    grown = Pool(datasets, replace(spec, sources=(*spec.sources, source)))
    if alone.table and (screened := screening_columns(alone.table, spec.hidden)):
        was_screened = (
            screening_columns(pool.table, ()) if pool.table else []
        )  # and the person chose to see it
        if hidden := [name for name in screened if name in spec.roles and name not in was_screened]:
            grown = read_pool(grown.spec.hiding(hidden), progress, workspace)
    return grown, count


def _lacking(workspace: Workspace, source: DataSource, progress: Progress) -> tuple[str, ...]:
    """The project's columns that an added file lacks, and may: it is refused if it lacks others."""
    pool = workspace.pool
    spec, dataset = _read_source(pool.spec, source, progress, workspace)
    table = dataset.table
    assert table is not None and pool.table is not None
    absent = [n for n in pool.columns if not table.has_column(n) and not pool.table.column(n).parts]
    # Some tools omit a column where it is empty. Beside unknown columns, it may as well have another name.
    may_be_omitted = not new_columns(spec, table)
    needed = [
        name
        for name in absent
        if name == spec.id_column
        or name in spec.recipe.embedding_columns
        or not (
            spec.roles[name] in (Role.ID, Role.IGNORED)
            or (may_be_omitted and any(each.column(name).missing for each in pool.tables))
        )
    ]
    learned = [name for name in pool.columns if spec.roles[name] not in (Role.ID, Role.IGNORED)]
    if needed := needed or (learned if set(learned) <= set(absent) else []):
        raise WorkbenchError(
            f"{source.path.name} lacks the columns {listing(needed)}. Add them, even if empty."
        )
    return tuple(absent)


def respecify(workspace: Workspace, spec: DataSpec, progress: Progress) -> None:
    """Read the same data in another way: with other features, or a column left out."""
    for record in workspace.suggestions:
        if shown := spec.shown_among(record.details.get("hidden", ())):
            raise WorkbenchError(
                f"{listing(shown)} holds the suggestions of “{record.source}”, which must stay out of sight. "
                "Remove those suggestions first."
            )
    before, same_reading = workspace.pool, spec.roles == workspace.spec.roles
    link(
        workspace,
        Pool(workspace.pool.datasets, spec) if same_reading else read_pool(spec, progress, workspace),
    )
    forget_texts(before, workspace.pool)


def link(workspace: Workspace, pool: Pool, known_count: int = 0) -> DataChanges:
    """An item that is not found keeps its record, so putting the data back puts its label back."""
    workspace.catch_up()
    store, is_first = workspace.store, workspace.linked_pool is None
    pool, matching, facts = _matched(workspace, pool)
    known = store.facts()
    if (
        matching.items != list(workspace.items.values())
        or not np.array_equal(store.fingerprints(), pool.fingerprints)
        or not np.array_equal(store.extras(), pool.extras)
        or known["data"] != pool.spec.to_json(workspace.path.parent)
        or any((known.get(name) or {}) != value for name, value in facts.items())
    ):
        # A read-only project still opens; it refuses the first label instead.
        is_opening = workspace.linked_pool is None and pool.spec.paths == workspace.spec.paths
        tolerated = (WorkbenchError,) if is_opening else ()
        try:
            with store.transaction():
                if store.changed_elsewhere():  # it may have answered other items
                    workspace.reload()
                    pool, matching, facts = _matched(workspace, pool)
                workspace.put_link(pool, matching.items)
                store.put_facts(facts)
            workspace.link_is_saved = True
        except tolerated:
            workspace.link_is_saved = False
    changes = _with_column_changes(replace(matching.changes, known=known_count), workspace.spec, pool)
    workspace.set_items(matching.items)
    workspace.spec, workspace.linked_pool, workspace.data_problem = pool.spec, pool, None
    workspace.changes, workspace.grown_at = changes, str(facts.get("grown_at", workspace.grown_at))
    workspace.ids_shifted_at = store.facts().get("ids_shifted")
    with suppress(*(WorkbenchError,) * is_first):  # a read-only project still opens
        forget_left_out(workspace)
    if changes:
        follow_own_columns(workspace)
    workspace.suggested()  # worked out here, in the worker
    return changes


def _matched(workspace: Workspace, pool: Pool) -> tuple[Pool, Matching, dict[str, object]]:
    """With the facts to store about it."""
    store, answered = workspace.store, list(workspace.items.values())
    before, extras = store.fingerprints(), store.extras()
    if pool.spec.unhashed != workspace.spec.unhashed:
        pool = pool.hashed_as(workspace.spec)
    pool = pool.remembering(before, extras, store.facts().get(_FIRST_EXTRAS))
    matching = match(answered, before, pool, workspace.logs, offered_fingerprints(workspace))
    # In another folder, the same file names are too common to be worth asking about.
    moved_folder = pool.kind.is_folder and pool.spec.paths != workspace.spec.paths
    if (
        answered
        and matching.changes.removed == len(before)
        and all(item.position is None for item in matching.items)
        and (moved_folder or 2 * matching.alike_count < len(answered))
    ):
        raise WorkbenchError(
            f"{pool.datasets[0].path} holds none of this project's items. Point the project to its own data, "
            "or start a new project for this."
        )
    held = {number: matching.candidates[number] for number in matters(workspace, matching.candidates)}
    asked = {workspace.items[number].id for number in held}
    changes = replace(matching.changes, held=tuple(item for item in matching.changes.held if item in asked))
    facts = held_fact(held, pool)
    if len(extras) == len(before):
        then, today = combined(before, extras), combined(pool.fingerprints, pool.extras)
        kept = len(then) if np.array_equal(then, today) else shared_count(then, today)
        changes = replace(changes, replaced=len(before) - changes.removed - kept)
    elif len(pool.extras) and not matching.candidates:
        # The rounds of an earlier format stay in force for as long as the images stay as they are now.
        facts[_FIRST_EXTRAS] = pool.extras_digest
        pool = pool.remembering(before, extras, pool.extras_digest)
    now = datetime.now(UTC).isoformat(timespec="microseconds")
    earlier: dict[str, str] = store.facts().get(_GROWN_BEFORE) or {}
    if changes and (state := _state_of(pool.fingerprints, pool.extras)) in earlier and not changes.added:
        facts["grown_at"] = earlier[state]  # the growth is undone, so the checks before it count again
    elif (changes.added or changes.replaced) and answered:
        facts["grown_at"] = now
        facts[_GROWN_BEFORE] = earlier | {_state_of(before, extras): workspace.grown_at}
    if matching.ids_shifted:
        facts["ids_shifted"] = now
    return pool, replace(matching, changes=changes), facts


def _state_of(fingerprints: Ints, extras: Ints) -> str:
    return digest(np.sort(combined(fingerprints.astype(np.uint64), extras)))


def _with_column_changes(changes: DataChanges, former: DataSpec, pool: Pool) -> DataChanges:
    renamed = tuple((old, new) for new, old in pool.spec.renamed.items() if former.renamed.get(new) != old)
    changes = replace(changes, renamed_columns=renamed)
    if not changes:
        return changes
    new = dict.fromkeys(name for table in pool.tables for name in new_columns(pool.spec, table))
    lost = (name for name in pool.spec.roles if name not in pool.columns and name not in pool.spec.hidden)
    return replace(changes, new_columns=tuple(new), lost_columns=tuple(lost))


def read_pool(spec: DataSpec, progress: Progress, workspace: Workspace | None = None) -> Pool:
    """With a `workspace`, columns that were renamed since it last read them are recognised."""
    datasets: list[Dataset] = []
    for at in range(len(spec.sources)):
        source = spec.sources[at]
        spec, dataset = _read_source(spec, source, progress, workspace)
        if source.options.cells.corrected:  # a project of an earlier version has been read all along
            _require_answers(spec, dataset)
        # A column that was given the role of images only later has its scale settled now, once.
        if (images := dataset.image_options) and images != source.options.images:
            settled = (replace(each, options=replace(each.options, images=images)) for each in spec.sources)
            spec = replace(spec, sources=tuple(settled))
        if source.known is not None and at:
            spec, dataset = _new_records(spec, datasets, dataset)
        datasets.append(dataset)
    return Pool(datasets, spec)


def _require_answers(spec: DataSpec, dataset: Dataset) -> None:
    """A project's columns keep their roles, so to leave one out is no answer here."""
    for ambiguity in dataset.ambiguities:
        if ambiguity.option == "roles":
            raise WorkbenchError(f"{dataset.path.name}: {ambiguity.text}")
    require_answers(dataset.path, dataset.ambiguities, [*spec.hidden, spec.id_column or ""])


def _read_source(
    spec: DataSpec, source: DataSource, progress: Progress, workspace: Workspace | None
) -> tuple[DataSpec, Dataset]:
    if not os.path.exists(source.path):  # noqa: PTH110 - it never raises
        raise WorkbenchError(f"The data is no longer at {source.path}. Point the project to where it is now.")
    dataset = read_like(spec, source.path, source.options, progress)
    if workspace and dataset.table:
        known = workspace.store.fingerprints(), list(workspace.items.values())
        if renamed := find_renamed(spec, dataset.table, *known):
            spec = replace(spec, renamed={**spec.renamed, **renamed})
            dataset = read_like(spec, source.path, source.options, progress)
    return spec, dataset


def _new_records(spec: DataSpec, earlier: list[Dataset], dataset: Dataset) -> tuple[DataSpec, Dataset]:
    """Of an added source. A record that was left out stays out, also if the earlier copy is edited."""
    *sources, source = spec.sources[: len(earlier) + 1]
    pool = Pool(earlier, replace(spec, sources=tuple(sources)))
    more = Pool([dataset], replace(spec, sources=(source,)))
    of_pool, of_more, bits = (source.known or "").split(" ")
    known = np.zeros(len(more), bool)
    if of_more == digest(more.whole_rows):
        known = np.unpackbits(np.frombuffer(bytes.fromhex(bits), np.uint8), count=len(more)).astype(bool)
    if (of_pool, of_more) != (digest(pool.whole_rows), digest(more.whole_rows)):
        known |= known_rows(pool, more)
    source = replace(source, known=_packed(pool, more, known))
    spec = replace(spec, sources=(*sources, source, *spec.sources[len(sources) + 1 :]))
    return spec, _without(known, dataset)


def _packed(pool: Pool, more: Pool, known: Bools) -> str:
    """A bit for each row of `more`, after digests of the data that they were found from."""
    return f"{digest(pool.whole_rows)} {digest(more.whole_rows)} {np.packbits(known).tobytes().hex()}"


def _without(known: Bools, dataset: Dataset) -> Dataset:
    return dataset.take(np.flatnonzero(~known)) if known.any() else dataset


def use_features(workspace: Workspace, recipe: Recipe, progress: Progress) -> None:
    """Whoever changes to image features that read words wants the head start that they promise."""
    before = workspace.pool.worded
    respecify(workspace, replace(workspace.spec, recipe=recipe), progress)
    if IMAGE in workspace.pool.worded and IMAGE not in before:
        workspace.set_settings(replace(workspace.settings, use_names=True))
