"""Giving a project further sources, at its start or later, and taking them back."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from workbench.core.errors import WorkbenchError, listing
from workbench.core.paths import real_path
from workbench.core.progress import Progress
from workbench.core.results import DataChanges, Source
from workbench.data.tables import Role, Table, TableOptions, read_table
from workbench.data.tables.mapping import are_references, maker_of, suggested_columns
from workbench.data.tables.suspects import screening_columns
from workbench.goals.registry import goal_of
from workbench.goals.results import goal_status
from workbench.items.hashes import shared_count
from workbench.items.matching.files import known_rows
from workbench.items.pool import Pool
from workbench.items.reading import new_columns
from workbench.items.sources import DataSource, DataSpec
from workbench.project.state import ProjectState
from workbench.project.workspace import Workspace
from workbench.session.linking import Choices, chosen, like_first, link
from workbench.session.reading import packed, read_pool, read_source, require_clear, without
from workbench.session.session import Session

Addition = tuple[Path, Choices]  # a file or folder, and the fields of `TableOptions` that were chosen for it
_UNLEARNED = (Role.ID, Role.IGNORED)


class LackingColumns(WorkbenchError):
    def __init__(self, path: Path, names: Sequence[str]) -> None:
        remedy = "Say which of its columns holds each, or that none does."
        super().__init__(f"{path.name} lacks the columns {listing(list(names))}. {remedy}")
        self.names = tuple(names)


def sources_of(pool: Pool) -> list[Source]:
    found = []
    for name, source, dataset in zip(pool.spec.source_names, pool.spec.sources, pool.datasets, strict=True):
        maker, size = maker_of(dataset.table) if dataset.table else "", len(dataset)
        counts = size + source.repeats, source.repeats
        found.append(Source(name, source.path, source.batch, maker, *counts, dict(source.options.columns)))
    return found


def for_each_file(paths: Sequence[Path], options: TableOptions) -> list[TableOptions]:
    """The roles go with the first, whose columns are the project's, and a mapping with those that it fits."""
    found = [options, *[replace(options, roles={})] * (len(paths) - 1)]
    if len(paths) == 1 or not options.columns:
        return found
    tables = [read_table(path, replace(options, roles={}, columns={})) for path in paths]

    def fits(table: Table, name: str, written: str) -> bool:
        if not written:
            return not table.has_column(name)
        return table.has_column(written) or not any(each.has_column(written) for each in tables)

    columns = ({n: w for n, w in options.columns.items() if fits(table, n, w)} for table in tables)
    return [replace(each, columns=own) for each, own in zip(found, columns, strict=True)]


def add_data(
    workspace: Session, additions: Sequence[Addition], progress: Progress, new_batch: bool | None = None
) -> DataChanges:
    """All of them, as one action. Left open, they are a `new_batch` if a statement stands for the last."""
    pool = grown = workspace.pool
    if not additions:
        raise WorkbenchError("Name at least one table or folder to add.")
    if (parted := _with_subfolders_apart(pool.spec, [real_path(path) for path, _ in additions])) != pool.spec:
        pool = grown = read_pool(parted, progress, workspace)
    # A new subfolder may have withdrawn the statement just by being there.
    has_statement = is_stated(workspace, ever=len(pool) < len(workspace.pool))
    new_batch, known = has_statement if new_batch is None else new_batch, 0
    for path, choices in additions:
        if _is_read_already(grown.spec, path := real_path(path)):
            grown = read_pool(grown.spec, progress, workspace)
            continue
        may_replace = not new_batch and len(additions) == pool.spec.batch_count == 1
        grown, count = with_source(grown, path, choices, progress, workspace, may_replace)
        known += count
    places = [at for at, path in enumerate(grown.spec.paths) if path not in pool.spec.paths]
    batch = pool.spec.batch_count + (new_batch and any(len(grown.datasets[at]) for at in places))
    sources = list(grown.spec.sources)
    for at in places:
        sources[at] = replace(sources[at], batch=batch, with_previous=at != places[0])
    grown = grown.placed(tuple(sources))
    withdrew = has_statement and grown.signature_of(pool.spec.batch_count) != pool.signature
    for each in workspace.questions if has_statement else ():  # so that a later withdrawal can be told
        each.note_statement(goal_status(each))
    joined = len(workspace.works.copies)
    changes = link(workspace, grown, known, progress)
    if is_new := batch > pool.spec.batch_count:
        workspace.begin_batch(batch)
    blank = (name for at in places for name in _blank_columns(sources[at], grown.spec))
    workspace.changes = replace(
        changes,
        withdrew=withdrew,
        batch=batch if is_new else None,
        blank_columns=tuple(dict.fromkeys(blank)),
        duplicates=max(len(workspace.works.copies) - joined, 0),
        notes=tuple(each.text for at in places for each in grown.datasets[at].ambiguities if each.readings),
    )
    return workspace.changes


def undo_add(workspace: Workspace, progress: Progress) -> DataChanges:
    """Take back what was added last. Answers about its items are kept aside."""
    spec = workspace.spec
    if kept := spec.sources[: -len(last_added(spec))]:
        return link(workspace, read_pool(replace(spec, sources=kept), progress, workspace))
    return link(workspace, read_pool(replace(spec, sources=spec.replaced, replaced=()), progress, workspace))


def last_added(spec: DataSpec) -> list[Path]:
    first = max(at for at, source in enumerate(spec.sources) if not (at and source.with_previous))
    if not first and not spec.replaced:
        raise WorkbenchError(
            "No file or folder has been added to this project, so there is none to take back."
        )
    return spec.paths[first:]


def is_stated(state: ProjectState, ever: bool = False) -> bool:
    """Whether a statement stands for the last batch, in any question, or has `ever` been made."""
    goals = ((goal_of(each), each) for each in state.of_batch(state.spec.batch_count).questions)
    return any(
        goal.has_statement and ((ever and each.statement) or goal.status(each, None).reached)
        for goal, each in goals
    )


def _is_read_already(spec: DataSpec, path: Path) -> bool:
    return any(
        path.is_relative_to(source.path) and not _below(source, path).startswith(source.apart)
        for source in spec.sources
    )


def _below(source: DataSource, path: Path) -> str:
    return path.relative_to(source.path).as_posix() + "/"


def _with_subfolders_apart(spec: DataSpec, paths: list[Path]) -> DataSpec:
    """Next season's folder may have been put into the project's own."""
    new = [path for path in paths if path.is_dir() and path not in spec.paths]
    sources = []
    for source in spec.sources:
        inside = (_below(source, path) for path in new if path.is_relative_to(source.path))
        sources.append(replace(source, apart=tuple(dict.fromkeys([*source.apart, *inside]))))
    return replace(spec, sources=tuple(sources))


def _blank_columns(source: DataSource, spec: DataSpec) -> list[str]:
    """Of references, hardly any export has every field, so only those that the model needs are told."""
    mapped = source.options.columns
    absent = [name for name, written in mapped.items() if not written and name in spec.roles]
    absent = [name for name in absent if not are_references(mapped) or spec.roles[name] not in _UNLEARNED]
    return [name for name in (*absent, *source.options.blank) if name not in spec.hidden]


def with_source(
    pool: Pool,
    data: Path,
    choices: Choices,
    progress: Progress,
    workspace: Workspace | None = None,
    may_replace: bool = False,
) -> tuple[Pool, int]:
    """The pool with the new records of `data`, and how many others it holds.

    If it `may_replace`, a file that holds all the present items takes the place of the present ones.
    """
    spec = pool.spec
    if spec.recipe.embeddings:
        raise WorkbenchError(
            "This project brings its own embeddings, one for each item. Add the items to its data and "
            "their vectors to the .npy file, then open it again."
        )
    source = with_blanks(pool, mapped_source(pool, data, choices, progress), progress, workspace)
    alone = read_pool(replace(spec, sources=(source,)), progress, workspace)
    require_clear(spec, alone.datasets[0])
    spec = replace(spec, renamed=alone.spec.renamed)
    count = int((known := known_rows(pool, alone)).sum())
    holds_all = shared_count(pool.whole_rows, alone.whole_rows) == len(pool)
    is_counted = workspace is None or bool(pool.reference_columns)  # a review reports each source's records
    is_whole = holds_all and count >= len(pool) and (not pool.has_own_ids or pool.ids[0] in alone.ids)
    if is_whole and may_replace and not is_counted:
        return Pool(alone.datasets, replace(alone.spec, replaced=spec.sources)), count
    if count == len(alone) and not is_counted:
        return pool, count
    if holds_all and not count and not pool.has_own_ids and not pool.has_images:
        raise WorkbenchError(
            f"Many rows are alike, so it is not clear whether {data.name} repeats the present ones or holds "
            "others. If it repeats them, point the project to it in place of its data. If not, copy its rows "
            "to the end of the project's table."
        )
    prefix = _prefix(pool, data) if pool.kind.is_folder else ""
    source = replace(source, prefix=prefix, known=packed(pool, alone, known))
    datasets = [*pool.datasets, without(known, alone.datasets[0])]
    grown = Pool(datasets, replace(spec, sources=(*spec.sources, source)))
    if alone.table and pool.table:
        seen = screening_columns(pool.table, ())  # and the person chose to see it
        screened = screening_columns(alone.table, [*spec.hidden, *seen])
        if hidden := [name for name in screened if name in spec.roles]:
            grown = read_pool(grown.spec.hiding(hidden), progress, workspace)
    return grown, count


def mapped_source(pool: Pool, data: Path, choices: Choices, progress: Progress) -> DataSource:
    """Its columns are mapped as is suggested, unless the person chose otherwise."""
    options = replace(chosen(like_first(pool.spec), choices), columns={})
    source = DataSource(data, options, batch=pool.spec.batch_count, with_previous=True)
    if pool.table is None or not data.is_file():
        return source
    table = read_table(data, replace(options, inherited_roles=pool.spec.roles), progress)
    table = table.renamed(pool.spec.renamed)
    wanted = [name for name in pool.columns if not pool.table.column(name).parts]
    found = suggested_columns(table, wanted)
    for name, written in choices.get("columns", {}).items():
        if (name := pool.table.column(name).name) not in wanted:
            raise WorkbenchError(f"The project does not use {name!r}. Map one of {listing(wanted, 20)}.")
        if written and written != found.get(name):
            written = table.written_name(table.column(written).name)
            found = {key: each for key, each in found.items() if each != written or are_references(found)}
        found[name] = written
    return replace(source, options=replace(options, columns=found))


def _prefix(pool: Pool, data: Path) -> str:
    """A subfolder's items keep the ids that they would have as part of their folder."""
    for source in reversed(pool.spec.sources):
        if data.is_relative_to(source.path):
            return source.prefix + _below(source, data)
    taken = {item.partition("/")[0] for item in pool.ids}
    names = (data.name, *(f"{data.name} ({number})" for number in range(2, len(taken) + 3)))
    return next(name for name in names if name not in taken) + "/"


def with_blanks(
    pool: Pool, source: DataSource, progress: Progress, workspace: Workspace | None
) -> DataSource:
    """With the project's columns that an added file lacks, and may: it is refused if it lacks others."""
    if pool.table is None or not source.path.is_file():
        return source
    spec, dataset = read_source(pool.spec, source, progress, workspace)
    table = dataset.table
    assert table is not None
    absent = [n for n in pool.columns if not table.has_column(n) and not pool.table.column(n).parts]
    # Some tools omit a column where it is empty. Beside unknown columns, it may as well have another name.
    may_be_omitted = not new_columns(spec, table)
    needed = [
        name
        for name in absent
        if name == spec.id_column
        or name in spec.recipe.embedding_columns
        or not (
            spec.roles[name] in _UNLEARNED
            or (may_be_omitted and any(each.column(name).missing for each in pool.tables))
        )
    ]
    learned = [name for name in pool.columns if spec.roles[name] not in _UNLEARNED]
    empty = {*absent, *(name for name, written in source.options.columns.items() if not written)}
    if needed := needed or (learned if empty.issuperset(learned) else []):
        raise LackingColumns(source.path, needed)
    return replace(source, options=replace(source.options, blank=tuple(absent)))
