"""Several people's projects as one. Logs are joined, never rewritten, and the other files are only read."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np

from workbench.core.errors import Cancelled, WorkbenchError
from workbench.core.paths import real_path
from workbench.core.progress import Progress, no_progress
from workbench.io.merging.joining import Joining, MergeReport
from workbench.project.workspace import Workspace
from workbench.session import duplicates, linking
from workbench.session.creating import check_free
from workbench.session.reading import read_pool
from workbench.storage.schema import is_project_file
from workbench.storage.store import Store


def merge(out: Path, projects: Sequence[Path], progress: Progress = no_progress) -> MergeReport:
    """`out` starts as a copy of the first project. If it is a project already, it keeps all that it has."""
    if not projects:
        raise WorkbenchError("There is nothing to merge. Name at least one project.")
    out = real_path(out)
    if is_project_file(out):
        workspace = linking.open_workspace(out, None, progress)
        with closing(workspace.store):
            return merge_into(workspace, projects, progress)
    check_free(out)
    with closing(Store.read(real_path(projects[0]))) as store:
        first = Workspace(store, real_path(projects[0]))
        _find_data(first, projects, progress)
        report = merge_into(first, projects[1:], progress)
        first.set_facts({"data": first.spec.to_json(out.parent)})
        check_free(out)
        first.store.save_as(out)
    return report


def merge_into(workspace: Workspace, others: Sequence[Path], progress: Progress = no_progress) -> MergeReport:
    """All of them or, on any error, none. One at a time is in memory."""
    joins = []
    with workspace.writing():
        joining = Joining(workspace)
        for done, path in enumerate(map(real_path, others)):
            progress(f"Merging {path.name}", done, len(others))
            with closing(Store.read(path)) as store:
                if _is_plain_copy(store, workspace):
                    store.drop_known(joining.known)
                joining.take(other := Workspace(store, path))
            joins.append(other.joins)
        progress("Saving the merged answers", 0, 0)  # the last chance to cancel
        joining.write()
    workspace.reload()
    decided = sum(duplicates.take_in(workspace, each) for each in joins)
    report, remark = joining.report(), f"Decisions about duplicates merged in: {decided:,}."
    return replace(report, remarks=(*report.remarks, remark)) if decided else report


def _is_plain_copy(store: Store, workspace: Workspace) -> bool:
    """Of this project, with the same data. Its items are then found without regard to each other."""
    is_copy = workspace.lineage is not None and store.facts().get("lineage") == workspace.lineage
    return is_copy and np.array_equal(store.fingerprints(), workspace.store.fingerprints())


def _find_data(workspace: Workspace, projects: Sequence[Path], progress: Progress) -> None:
    """A project that came by mail may not find its data, when another one does. Merging can do without."""
    known = workspace.store.fingerprints()
    for number, path in enumerate(map(real_path, projects)):
        try:
            sources = workspace.spec.sources
            if number:
                with closing(Store.read(path)) as store:
                    sources = Workspace(store, path).spec.sources
            pool = read_pool(replace(workspace.spec, sources=sources), progress)
            if not number or np.isin(known, pool.fingerprints).all():
                linking.link(workspace, pool)
                return
        except Cancelled:
            raise
        except WorkbenchError:
            continue
