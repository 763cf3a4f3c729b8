"""Splitting the work among people, and making and collecting their copies."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import asdict, replace
from pathlib import Path

from workbench.core.errors import WorkbenchError, listing
from workbench.core.files import replacing
from workbench.core.paths import FORBIDDEN, real_path, require_folder
from workbench.core.progress import Progress, no_progress
from workbench.io.merging.joining import MergeReport
from workbench.items.split import MAX_PEOPLE, Split
from workbench.log.classes import name_key
from workbench.project.state import ProjectState
from workbench.project.workspace import BEYOND_SHARE, Workspace
from workbench.session.merging import merge_into
from workbench.session.samples import free_project_path
from workbench.storage import backups
from workbench.storage.store import Store


def planned_split(workspace: Workspace, people: Iterable[str], overlap: float) -> Split:
    """Raises if it cannot be. Nothing is changed."""
    names = tuple(" ".join(name.split()) if isinstance(name, str) else name for name in people)
    if not names:
        raise WorkbenchError("Name the people who label, and yourself if you label too.")
    now = workspace.stamp().time
    if former := workspace.split:
        return replace(
            former,
            people=names,
            overlap=overlap,
            time=now,
            together=workspace.group_rule,
            revision=former.revision + 1,
        )
    columns, ids = workspace.pool.seen_columns, workspace.pool.name_columns
    return Split(
        people=names,
        overlap=overlap,
        columns=columns,
        names=ids,
        since=now,
        time=now,
        together=workspace.group_rule,
    )


def newcomers(state: ProjectState, split: Split) -> list[str]:
    """Those who have no copy yet: the annotator works in this file."""
    had_one = {name_key(name) for name in (state.annotator, *(state.split.people if state.split else ()))}
    return [name for name in split.people if name_key(name) not in had_one]


def split_work(
    workspace: Workspace, split: Split, copied: Sequence[str], folder: Path, progress: Progress = no_progress
) -> dict[str, Path]:
    """Store `split`, and save a copy for each of `copied`. The copies appear only once it is stored."""
    with ExitStack() as drafts:
        made = _draft_copies(workspace, split, copied, folder, drafts, progress)
        workspace.set_facts({"split": asdict(split)})
    return made


def copy_for(workspace: Workspace, name: str, folder: Path) -> Path:
    split = workspace.split
    if split is None or (place := split.place_of(str(name))) is None:
        raise WorkbenchError(f"{name} has no share. Split the work among people that include them.")
    with ExitStack() as drafts:
        (path,) = _draft_copies(workspace, split, [split.people[place]], folder, drafts, no_progress).values()
    return path


def drop_split(workspace: Workspace) -> None:
    if (split := workspace.split) and split.people:
        dropped = replace(split, people=(), time=workspace.stamp().time, revision=split.revision + 1)
        workspace.set_facts({"split": asdict(dropped)})


def keep_to_share(workspace: Workspace, keep: bool) -> None:
    """Each person has a fact of their own, since several may work in one file."""
    if workspace.split is None or workspace.split.place_of(workspace.annotator) is None:
        raise WorkbenchError(f"{workspace.annotator} has no share, and is asked about every item already.")
    workspace.set_facts(
        {BEYOND_SHARE + name_key(workspace.annotator): None if keep else workspace.split.time}
    )


def collect(workspace: Workspace, folder: Path, progress: Progress = no_progress) -> MergeReport:
    """Merge the team's copies that lie in `folder`."""
    if workspace.split is None:
        raise WorkbenchError("The work has not been split. Merge your colleagues' projects by name instead.")
    found, unreadable = copies_in(workspace, _existing(folder), progress)
    names = listing([path.name for path in unreadable])
    left_out = [f"Left out, as unreadable or still being synced: {names}."] if unreadable else []
    if not found:
        advice = "Put the files that they sent you there, and try again."
        raise WorkbenchError(
            " ".join([f"No colleague's copy of this project is in {folder}.", *left_out, advice])
        )
    report = merge_into(workspace, found, progress)
    read = f"Read: {listing([path.name for path in found], MAX_PEOPLE)}."
    return replace(report, remarks=(*report.remarks, read, *left_out))


def _existing(folder: Path) -> Path:
    require_folder(folder)
    return real_path(folder)


def _draft_copies(
    workspace: Workspace,
    split: Split,
    names: Sequence[str],
    folder: Path,
    drafts: ExitStack,
    progress: Progress,
) -> dict[str, Path]:
    """They get their names when `drafts` is closed."""
    made: dict[str, Path] = {}
    for done, name in enumerate(names):
        progress(f"Saving the copy for {name}", done, len(names))
        stem = f"{workspace.path.stem} - {FORBIDDEN.sub('_', name)}"
        while (path := free_project_path(_existing(folder), stem)) in made.values():
            stem += "_"
        facts = {"annotator": name, "awaits_annotator": False, "split": asdict(split)}
        workspace.save_copy(
            drafts.enter_context(replacing(path)), facts | {BEYOND_SHARE + name_key(name): None}
        )
        backups.retire(path)
        made[name] = path
    return made


def copies_in(workspace: Workspace, folder: Path, progress: Progress) -> tuple[list[Path], list[Path]]:
    """Those that carry this project's split under another name, and the projects that cannot be read.

    A copy under the annotator's own name is left out: it may be an old one, or a trial.
    """
    found, unreadable = [], []
    paths = [path for path in _projects(folder) if real_path(path) != real_path(workspace.path)]
    for done, path in enumerate(paths):
        progress(f"Looking at {path.name}", done, len(paths))
        try:
            with closing(Store.read(path)) as store:
                facts = store.facts()
        except WorkbenchError:
            unreadable.append(path)
            continue
        if (
            facts.get("split")
            and facts.get("lineage") == workspace.lineage
            and facts.get("annotator") != workspace.annotator
        ):
            found.append(path)
    return found, unreadable


def _projects(folder: Path) -> Iterator[Path]:
    return (path for path in sorted(folder.glob("*.wbp")) if not path.name.startswith("."))
