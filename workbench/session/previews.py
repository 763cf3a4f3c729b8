"""How each source's columns are mapped, or would be, for a person to check."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from workbench.core.progress import Progress
from workbench.data.dataset import Dataset
from workbench.data.features.recipe import Recipe
from workbench.data.tables import Table, TableOptions
from workbench.data.tables.ambiguities import with_choices
from workbench.data.tables.formats.references import ALL_FIELDS
from workbench.data.tables.mapping import are_references, maker_of
from workbench.items.pool import Pool
from workbench.items.reading import read_like
from workbench.items.sources import DataSource
from workbench.session import adding
from workbench.session.creating import read_new_pool
from workbench.session.linking import Choices

_GLANCE = 30  # rows in which an example is sought


@dataclass(frozen=True)
class SourcePreview:
    path: Path
    name: str
    records: int
    batch: int | None = None  # None until it is added
    layout: str = ""
    columns: dict[str, str] = field(default_factory=dict)  # the file's, for each of the project's; or ""
    offered: list[str] = field(default_factory=list)  # all of the file's, if its mapping can be changed
    examples: dict[str, str] = field(default_factory=dict)
    missing: tuple[str, ...] = ()  # the project's columns for which the person has to choose
    problem: str = ""


def of_project(pool: Pool, additions: Mapping[Path, Choices], progress: Progress) -> list[SourcePreview]:
    """Those that it has, and then the `additions`."""
    present = zip(adding.sources_of(pool), pool.spec.sources, pool.datasets, strict=True)
    found = [
        replace(_preview(pool, source, dataset), name=told.name, records=told.records, batch=told.batch)
        for told, source, dataset in present
        if source.path not in additions
    ]
    return found + [_added(pool, path, choices, progress) for path, choices in additions.items()]


def of_new_project(
    options: TableOptions, additions: Mapping[Path, Choices], progress: Progress
) -> list[SourcePreview]:
    """The first of the `additions` is read with `options`, and gives the project its columns."""
    (first, choices), *others = additions.items()
    pool = read_new_pool(first, with_choices(options, choices), Recipe(), None, (), progress, None, others)
    own = _preview(pool, pool.spec.sources[0], pool.datasets[0])
    own = own if are_references(pool.spec.sources[0].options.columns) else replace(own, offered=[])
    return [own, *(_added(pool, path, choices, progress) for path, choices in others)]


def _added(pool: Pool, path: Path, choices: Choices, progress: Progress) -> SourcePreview:
    source, problem, missing = adding.mapped_source(pool, path, choices, progress), "", tuple[str, ...]()
    try:
        source = adding.with_blanks(pool, source, progress, None)
    except adding.LackingColumns as error:
        problem, missing = str(error), error.names
    dataset = read_like(pool.spec, path, source.options, progress)
    return replace(_preview(pool, source, dataset), problem=problem, missing=missing)


def _preview(pool: Pool, source: DataSource, dataset: Dataset) -> SourcePreview:
    found = SourcePreview(source.path, source.path.name, len(dataset))
    if (table := dataset.table) is None:
        return found
    present = [name for name in pool.columns if table.has_column(name) and name not in source.options.blank]
    written = {name: table.written_name(table.column(name).name) for name in present}
    written |= source.options.columns
    return replace(
        found,
        layout=maker_of(table),
        columns={name: written.get(name, "") for name in pool.columns},
        offered=[column.name for column in table.file_columns if column.name != ALL_FIELDS],
        examples={name: _example(table, name) for name in present if name not in pool.spec.hidden},
    )


def _example(table: Table, name: str) -> str:
    cells = (table.cell(row, name).strip() for row in range(min(table.row_count, _GLANCE)))
    return next(filter(None, cells), "")
