"""Keeping both sides' answers when another file has taken a project's place, as in a synced folder."""

from contextlib import closing, suppress
from functools import partial
from pathlib import Path

import numpy as np

from workbench.core.errors import WorkbenchError
from workbench.io.merging.joining import Joining, MergeReport
from workbench.project.workspace import Workspace
from workbench.storage import backups
from workbench.storage.faults import Unavailable
from workbench.storage.store import Store


def watch(workspace: Workspace) -> list[Path]:
    """For a file that has just been opened, and found sound. Returns backups to `recover` with the data."""
    store = workspace.store
    store.on_replaced = partial(_rescue, workspace)
    with suppress(WorkbenchError):  # a read-only file opens as it is
        store.upgrade()
    ahead = backups.backups_beyond(workspace.path, {event.action for event in workspace.all_events()})
    if any(_hashes_differ(workspace, backup) for backup in ahead):
        return ahead
    recover(workspace, ahead)
    return []


def _hashes_differ(workspace: Workspace, backup: Path) -> bool:
    """Whether its fingerprints cover other columns, so that only the data can say which item is which."""
    with suppress(WorkbenchError), closing(Store.read(backup)) as store:
        return {*Workspace(store, backup).spec.unhashed} != {*workspace.spec.unhashed}
    return False


def recover(workspace: Workspace, ahead: list[Path]) -> None:
    """Take back the answers that these backups hold, and the file lacks."""
    store = workspace.store
    for backup in ahead:
        try:
            _recover(workspace, backup)
        except WorkbenchError as error:
            store.tell(f"{workspace.path.name} lacks answers that its backup at {backup} holds. {error}")
            return
        backups.retire(workspace.path, [backup])


def _rescue(workspace: Workspace, found: Store | WorkbenchError) -> None:
    """Ours takes in theirs, so that the item and the classes on screen keep their meaning."""
    store, path = workspace.store, workspace.path
    if isinstance(found, WorkbenchError):
        if path.exists():
            _go_on_beside(workspace, "a file that cannot be read here, perhaps one that is still arriving")
        else:
            store.overwrite(store.copy_in_memory())
            store.tell(f"{path.name} was deleted or moved while it was open. It has been saved there again.")
        return
    joined = _copy_of(workspace)
    with closing(found):
        if (merged := _join(joined, found, "other copy")) is None:
            joined.store.close()
            _go_on_beside(workspace, "a project that cannot be merged with it")
            backups.retire(path)
            return
        theirs, ours = found.contents(), joined.store.contents()
        differing = [
            name for name in ("classes", "questions") if getattr(theirs, name) != getattr(ours, name)
        ]
        if token := found.last_save():  # by which the other computer knows that nothing of its own is lost
            joined.store.put_save(token)
    remarks = list(merged.remarks)
    if differing:
        with suppress(OSError, WorkbenchError):
            remarks.append(f"Its {differing[0]} differed, so it is kept at {backups.keep(path, 'replaced')}.")
    store.overwrite(joined.store)
    outcome = (
        f"The two were merged, and no answer was lost. Labels taken in: {merged.labels_added:,}."
        if merged.added
        else "That copy held no new answers, and yours have been saved again."
    )
    opening = f"{path.name} was replaced by another copy while it was open, perhaps by a sync program."
    store.tell(" ".join([opening, outcome, *remarks]))


def _go_on_beside(workspace: Workspace, intruder: str) -> None:
    former, path = workspace.path, backups.free_name(workspace.path, "rescued")
    workspace.store.move(path)
    workspace.path = path
    workspace.store.tell(
        f"{former.name} was replaced by {intruder}. That file was left as it is. All your answers are in "
        f"{path.name}, beside it, and you are now working there."
    )


def _recover(workspace: Workspace, backup: Path) -> None:
    """The file was replaced while it was closed."""
    path = workspace.path
    opening = f"{path.name} lacked answers given on this computer; perhaps a sync program replaced it."
    try:
        store = Store.read(backup)
    except Unavailable:
        raise
    except WorkbenchError:  # the backup is damaged, not the project
        return
    with closing(store):
        if (merged := _join(workspace, store, "backup")) is None:
            store.save_as(beside := backups.free_name(path, "rescued"))
            workspace.store.tell(f"{opening} They cannot be merged, so they are in {beside.name}, beside it.")
            backups.retire(path)  # the older ones are of that project too
        elif merged.added:
            outcome = f"They were put back from its backup. Labels: {merged.labels_added:,}."
            workspace.store.tell(" ".join([opening, outcome, *merged.remarks]))


def _join(workspace: Workspace, store: Store, called: str) -> MergeReport | None:
    """None if refused. Another project on the same data may ask another question, so only copies merge."""
    try:
        other = Workspace(store, workspace.path.with_name(f"{called}.wbp"))
        if other.lineage != workspace.lineage:
            return None
        with workspace.writing():
            joining = Joining(workspace, is_asked_for=False)
            joining.take(other)
            joining.write()
    except Unavailable:
        raise
    except WorkbenchError:
        return None
    workspace.reload()
    workspace.number_works()
    return joining.report()


def _copy_of(workspace: Workspace) -> Workspace:
    copy = Workspace(workspace.store.copy_in_memory(), workspace.path, workspace.annotator)
    pool = workspace.linked_pool
    if pool and np.array_equal(pool.fingerprints, copy.store.fingerprints()):
        copy.linked_pool = pool
    return copy
