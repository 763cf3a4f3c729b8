"""Reading all of a project's sources into its pool."""

import os
from dataclasses import replace

import numpy as np

from workbench.core.arrays import Bools
from workbench.core.errors import WorkbenchError
from workbench.core.progress import Progress
from workbench.data.dataset import Dataset
from workbench.data.tables.ambiguities import require_answers
from workbench.items.hashes import digest
from workbench.items.matching.columns import find_renamed
from workbench.items.matching.files import known_rows
from workbench.items.pool import Pool
from workbench.items.reading import read_like
from workbench.items.sources import DataSource, DataSpec
from workbench.project.workspace import Workspace


def read_pool(spec: DataSpec, progress: Progress, workspace: Workspace | None = None) -> Pool:
    """With a `workspace`, columns that were renamed since it last read them are recognised."""
    datasets: list[Dataset] = []
    for at in range(len(spec.sources)):
        source = spec.sources[at]
        spec, dataset = read_source(spec, source, progress, workspace)
        if source.options.cells.corrected:  # a project of an earlier version has been read all along
            require_clear(spec, dataset)
        # A column that was given the role of images only later has its scale settled now, once.
        if (images := dataset.image_options) and images != source.options.images:
            settled = (replace(each, options=replace(each.options, images=images)) for each in spec.sources)
            spec = replace(spec, sources=tuple(settled))
        if source.apart:
            dataset = without(
                np.array([name.startswith(source.apart) for name in dataset.names or ()]), dataset
            )
        if source.known is not None and at:
            spec, dataset = _new_records(spec, datasets, dataset)
        datasets.append(dataset)
    return Pool(datasets, spec)


def require_clear(spec: DataSpec, dataset: Dataset) -> None:
    """A project's columns keep their roles, so to leave one out is no answer here."""
    for ambiguity in dataset.ambiguities:
        if ambiguity.option == "roles":
            raise WorkbenchError(f"{dataset.path.name}: {ambiguity.text}")
    require_answers(dataset.path, dataset.ambiguities, [*spec.hidden, spec.id_column or ""])


def read_source(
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
    of_pool, of_more, _ = (source.known or "").split(" ")
    known = np.zeros(len(more), bool)
    if of_more == digest(more.whole_rows):
        known = source.known_mask(len(more))
    if (of_pool, of_more) != (digest(pool.whole_rows), digest(more.whole_rows)):
        known |= known_rows(pool, more)
    source = replace(source, known=packed(pool, more, known))
    spec = replace(spec, sources=(*sources, source, *spec.sources[len(sources) + 1 :]))
    return spec, without(known, dataset)


def packed(pool: Pool, more: Pool, known: Bools) -> str:
    """A bit for each row of `more`, after digests of the data that they were found from."""
    return f"{digest(pool.whole_rows)} {digest(more.whole_rows)} {np.packbits(known).tobytes().hex()}"


def without(known: Bools, dataset: Dataset) -> Dataset:
    return dataset.take(np.flatnonzero(~known)) if known.any() else dataset
