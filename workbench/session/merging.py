"""Several people's projects as one. Logs are joined, never rewritten, and the other files are only read."""

from collections.abc import Sequence
from contextlib import ExitStack, closing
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

__all__ = ["MergeReport", "merge", "merge_into"]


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
    with ExitStack() as stack:
        first, *others = copies = [_in_memory(path, stack, progress) for path in projects]
        _find_data(first, copies, progress)
        report = _join(first, others, progress)
        first.set_facts({"data": first.spec.to_json(out.parent)})
        check_free(out)
        first.store.save_as(out)
    return report


def merge_into(workspace: Workspace, others: Sequence[Path], progress: Progress = no_progress) -> MergeReport:
    """All of them or, on any error, none."""
    with ExitStack() as stack:
        return _join(workspace, [_in_memory(path, stack, progress) for path in others], progress)


def _join(workspace: Workspace, others: Sequence[Workspace], progress: Progress) -> MergeReport:
    with workspace.writing():
        joining = Joining(workspace)
        for done, other in enumerate(others):
            progress(f"Merging {other.path.name}", done, len(others))
            joining.take(other)
        joining.write()
    workspace.reload()
    decided = sum(duplicates.take_in(workspace, other.joins) for other in others)
    report, remark = joining.report(), f"Decisions about duplicates merged in: {decided:,}."
    return replace(report, remarks=(*report.remarks, remark)) if decided else report


def _in_memory(path: Path, stack: ExitStack, progress: Progress) -> Workspace:
    progress(f"Reading {path.name}", 0, 0)
    return Workspace(stack.enter_context(closing(Store.read(real_path(path)))), real_path(path))


def _find_data(workspace: Workspace, copies: Sequence[Workspace], progress: Progress) -> None:
    """A project that came by mail may not find its data, when another one does. Merging can do without."""
    known = workspace.store.fingerprints()
    for copy in copies:
        try:
            pool = read_pool(replace(workspace.spec, sources=copy.spec.sources), progress)
            if copy is workspace or np.isin(known, pool.fingerprints).all():
                linking.link(workspace, pool)
                return
        except Cancelled:
            raise
        except WorkbenchError:
            continue
