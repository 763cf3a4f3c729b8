"""Rolling copies of a project file, kept among the user's own files and made beside the labeling."""

import glob
import hashlib
import logging
import os
import shutil
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator, Set
from contextlib import closing, suppress
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from urllib.parse import quote

from workbench.core.errors import WorkbenchError
from workbench.core.files import replacing
from workbench.core.paths import data_folder, reachable, real_path

KEPT = 5  # one for each of the last times that the project was opened and changed
INTERVAL = 20.0  # seconds between copies, at least

_log = logging.getLogger("workbench")


class DamagedProject(WorkbenchError):
    """`backup` is the newest backup, if there is one."""

    def __init__(self, path: Path, problem: str, exists: bool = True) -> None:
        self.backup = newest_backup(path)
        remedy = "This computer has no backup of it; use a copy of your own."
        if self.backup:
            saved = datetime.fromtimestamp(self.backup.stat().st_mtime)
            remedy = (
                f"There is a backup from {saved:%Y-%m-%d %H:%M} at {self.backup}. "
                f'To get it back as a new file, run: workbench restore "{path}"'
            )
        super().__init__(f"{problem} It was not changed. {remedy}" if exists else f"{problem} {remedy}")


def newest_backup(path: Path) -> Path | None:
    return next(reversed(_backups_in(_folder_for(path))), None)


def all_backups(path: Path, of_others: bool) -> Iterator[tuple[Path, bool]]:
    """The kept files too, each with whether it was made of `path`."""
    own = _folder_for(path)
    with suppress(OSError):
        found = [*(own.parent.glob("*/*.wbp") if of_others else own.glob("*.wbp"))]
        yield from ((backup, backup.parent == own) for backup in found)
        beside = path.parent.glob(f"kept {glob.escape(path.stem[:40])} (*).wbp")  # see `keep`
        yield from ((backup, True) for backup in beside)


def restore(path: Path) -> Path:
    """Copy the newest backup to a new file beside `path`, where it finds the data as the project did."""
    if (backup := newest_backup(path)) is None:
        raise WorkbenchError(
            f"This computer has no backup of {path}. Give the path where it was last opened."
        )
    target = free_name(real_path(path), "restored")
    with replacing(target) as draft:
        shutil.copyfile(backup, draft)
    retire(target)
    return target


def free_name(path: Path, remark: str) -> Path:
    names = (f"{path.stem} ({remark}{f' {number}' if number > 1 else ''}).wbp" for number in count(1))
    return next(target for name in names if not os.path.lexists(target := path.with_name(name)))


def keep(path: Path, remark: str) -> Path:
    """Copy the file as it is, for good: among its backups or, failing that, beside it."""
    digest = hashlib.sha256(content := path.read_bytes()).hexdigest()[:8]  # so that a retry adds no copy
    target = _folder_for(path) / f"kept {path.stem[:40]} ({remark}, {digest}).wbp"
    with suppress(OSError):
        target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not os.access(target.parent, os.W_OK):
        target = path.with_name(target.name)
    with replacing(target) as draft:
        draft.write_bytes(content)
    return target


def retire(path: Path, backups: list[Path] | None = None) -> None:
    """Keep these backups of `path`, or all, for good, but no longer as copies of the project now there."""
    for backup in _backups_in(_folder_for(path)) if backups is None else backups:
        with suppress(OSError):
            backup.rename(backup.with_name(f"kept {backup.name}"))


def backups_beyond(path: Path, actions: Set[str]) -> list[Path]:
    """The backups of `path` that hold actions other than these, newest first."""
    return [backup for backup in reversed(_backups_in(_folder_for(path))) if _holds_more(backup, actions)]


def actions_in(db: sqlite3.Connection) -> set[str]:
    return {action for (action,) in db.execute("SELECT DISTINCT batch FROM events")}


def uri_of(path: Path) -> str:
    """With every slash escaped, or SQLite would take a share's server for a host, which it refuses."""
    return f"file:{quote(os.fsencode(reachable(path)), safe='')}"


def copy_database(source: sqlite3.Connection, draft: Path) -> None:
    with closing(sqlite3.connect(draft)) as target:
        # A draft needs no journal, and is synced once it is whole.
        target.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;")
        source.backup(target)


class RollingBackup:
    """Follows one open project. A backup that fails is logged, and never stops the labeling."""

    def __init__(self, path: Path, model: Callable[[], sqlite3.Connection]) -> None:
        """It copies what the program knows, never the file, which may have become another meanwhile."""
        self._path, self._model = path, model
        self._target = _folder_for(path) / f"{datetime.now(UTC):%Y%m%dT%H%M%S%f}.wbp"
        self._thread: threading.Thread | None = None
        self._started = -INTERVAL
        self._behind = False

    def start(self) -> None:
        """Unless the newest backup is of the file as it is now."""
        with suppress(OSError, IndexError):
            if _backups_in(self._target.parent)[-1].stat().st_mtime_ns == self._path.stat().st_mtime_ns:
                return
        self.changed()

    def changed(self) -> None:
        self._behind = True
        if time.monotonic() - self._started >= INTERVAL and not (self._thread and self._thread.is_alive()):
            self._started, self._behind = time.monotonic(), False
            self._thread = threading.Thread(target=self._copy, args=(self._model(),), name="backup")
            self._thread.start()

    def finish(self) -> None:
        if self._thread:
            self._thread.join()
        if self._behind:
            self._behind = False
            self._copy(self._model())

    def _copy(self, copy: sqlite3.Connection) -> None:
        try:
            with closing(copy):
                if not (actions := actions_in(copy)):
                    return
                self._target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                with replacing(self._target) as draft:
                    copy_database(copy, draft)
                    with suppress(FileNotFoundError):
                        os.utime(draft, ns=(self._path.stat().st_mtime_ns,) * 2)
            outdated = [p for p in _backups_in(self._target.parent)[:-KEPT] if not _holds_more(p, actions)]
            for old in outdated:
                old.unlink(missing_ok=True)
        except (OSError, sqlite3.Error, WorkbenchError) as error:
            self._behind = True
            _log.warning("No backup of %s was made: %s", self._path.name, error)


def _holds_more(backup: Path, actions: Set[str]) -> bool:
    try:
        with closing(sqlite3.connect(f"{uri_of(backup)}?mode=ro", uri=True)) as db:
            return not actions_in(db) <= actions
    except sqlite3.Error:
        return True


def _folder_for(path: Path) -> Path:
    """By path, since a damaged file cannot say which project it is."""
    path = real_path(path)
    return (
        data_folder() / "backups" / f"{path.stem[:40]}-{hashlib.sha256(os.fsencode(path)).hexdigest()[:12]}"
    )


def _backups_in(folder: Path) -> list[Path]:
    """Oldest first."""
    try:
        return sorted(folder.glob("[0-9]*.wbp"))
    except OSError:
        return []
