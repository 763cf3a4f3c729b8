"""Joining a project file to its data: on opening, and after the data has moved or changed."""

from collections.abc import Mapping
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from workbench.core.errors import Cancelled, WorkbenchError, listing
from workbench.core.paths import existing, real_path
from workbench.core.progress import Progress, no_progress
from workbench.core.results import DataChanges
from workbench.data.features.recipe import Recipe
from workbench.data.features.registry import IMAGE
from workbench.data.tables import TableOptions
from workbench.data.tables.ambiguities import UnclearData, with_choices
from workbench.data.tables.mapping import are_references
from workbench.io.imports.suggestions import follow_own_columns
from workbench.io.merging.rescue import recover, watch
from workbench.items.hashes import combined, content_digest, shared_count
from workbench.items.matching.records import Matching, match
from workbench.items.pool import Pool
from workbench.items.reading import new_columns
from workbench.items.sources import DataSpec
from workbench.project.workspace import Workspace
from workbench.session import duplicates
from workbench.session.held_labels import held_fact, matters, offered_fingerprints
from workbench.session.leaving_out import forget_left_out, forget_texts
from workbench.session.reading import read_pool
from workbench.session.session import Session
from workbench.storage.records import time_now
from workbench.storage.store import Store

Choices = Mapping[str, Any]
NO_CHOICES: Choices = {}
_FIRST_EXTRAS = "first_extras"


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
            link(workspace, pool or read_pool(workspace.spec, progress, workspace), progress=progress)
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


def relink(
    workspace: Workspace, data: Path, progress: Progress, choices: Choices = NO_CHOICES
) -> DataChanges:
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

    options = moved.options if data.suffix == moved.path.suffix else like_first(spec)
    options = chosen(options, choices)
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


def like_first(spec: DataSpec) -> TableOptions:
    """What another file leaves open is read as the first was."""
    return replace(spec.portable_options, decisions=spec.sources[0].options.decisions)


def chosen(options: TableOptions, choices: Choices) -> TableOptions:
    """The roles are the project's, and stay. What the person chooses now overrules earlier decisions."""
    if "roles" in choices:
        raise WorkbenchError("The columns keep the roles that they have in the project. Give no roles.")
    if "decimal" in choices and options.decisions:
        options = replace(options, missing_in=options.decisions.missing_in, decisions=None)
    if choices.get("suspect_rows") == "drop":
        options = replace(options, left_out=None)
    return with_choices(options, choices)


def respecify(workspace: Workspace, spec: DataSpec, progress: Progress) -> None:
    """Read the same data in another way: with other features, or a column left out."""
    for record in (record for each in workspace.questions for record in each.suggestions):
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


def link(
    workspace: Workspace, pool: Pool, known_count: int = 0, progress: Progress = no_progress
) -> DataChanges:
    """An item that is not found keeps its record, so putting the data back puts its label back."""
    workspace.catch_up()
    store, is_first = workspace.store, workspace.linked_pool is None
    pool, matching, facts = _matched(workspace, pool)
    known, former, before = store.facts(), workspace.linked_pool, store.fingerprints()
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
    workspace.spec, workspace.linked_pool, workspace.data_problem = pool.spec, pool, None
    workspace.set_items(matching.items)
    workspace.changes, workspace.grown_at = changes, str(facts.get("grown_at", workspace.grown_at))
    workspace.ids_shifted_at = store.facts().get("ids_shifted")
    workspace.take_aims(store.facts())
    with suppress(*(WorkbenchError,) * is_first):  # a read-only project still opens
        forget_left_out(workspace)
    duplicates.follow(workspace, former, before, progress)
    for each in workspace.questions if changes else ():
        follow_own_columns(each)
    workspace.suggested(), pool.origins, workspace.groups  # worked out now, away from the window's thread
    return changes


def _matched(workspace: Workspace, pool: Pool) -> tuple[Pool, Matching, dict[str, object]]:
    """With the facts to store about it."""
    store, answered = workspace.store, list(workspace.items.values())
    before, extras = store.fingerprints(), store.extras()
    if pool.spec.unhashed != workspace.spec.unhashed:
        pool = pool.hashed_as(workspace.spec)
    pool = pool.remembering(before, extras, store.facts().get(_FIRST_EXTRAS))
    logs = [log.with_joins({}) if log.joined else log for log in workspace.logs]
    matching = match(answered, before, pool, logs, offered_fingerprints(workspace))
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
    now = time_now()
    earlier: dict[str, str] = store.facts().get("grown_before") or {}
    if changes and (state := content_digest(pool.fingerprints, pool.extras)) in earlier and not changes.added:
        facts["grown_at"] = earlier[state]  # the growth is undone, so the checks before it count again
    elif (changes.added or changes.replaced) and answered:
        facts["grown_at"] = now
        facts["grown_before"] = earlier | {content_digest(before, extras): workspace.grown_at}
    if matching.ids_shifted:
        facts["ids_shifted"] = now
    return pool, replace(matching, changes=changes), facts


def _with_column_changes(changes: DataChanges, former: DataSpec, pool: Pool) -> DataChanges:
    renamed = tuple((old, new) for new, old in pool.spec.renamed.items() if former.renamed.get(new) != old)
    changes = replace(changes, renamed_columns=renamed)
    if not changes:
        return changes
    new = dict.fromkeys(name for table in pool.tables for name in new_columns(pool.spec, table))
    if are_references(pool.spec.roles):  # an export's other columns are left out as a rule
        new = {}
    lost = (name for name in pool.spec.roles if name not in pool.columns and name not in pool.spec.hidden)
    return replace(changes, new_columns=tuple(new), lost_columns=tuple(lost))


def use_features(workspace: Workspace, recipe: Recipe, progress: Progress) -> None:
    """Whoever changes to image features that read words wants the head start that they promise."""
    before = workspace.pool.worded
    respecify(workspace, replace(workspace.spec, recipe=recipe), progress)
    if IMAGE in workspace.pool.worded and IMAGE not in before:
        workspace.set_settings(replace(workspace.settings, use_names=True))
