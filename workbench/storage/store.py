"""An open project file.

The program reads from its own copy in memory, and writes to that and the file together. So whatever a sync
client does to the file, this side's answers are still at hand, and the two are never mixed. The file is
open only during a save, since Windows lets no program replace or delete one that is open.
"""

import logging
import shutil
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import numpy as np

from workbench.core.errors import WorkbenchError
from workbench.core.files import remove_drafts, replacing
from workbench.storage import backups, disk
from workbench.storage.faults import NOT_WRITABLE, Unavailable, explaining
from workbench.storage.migrations import FORMAT_VERSION, migrate
from workbench.storage.records import StoredProject
from workbench.storage.redaction import Redaction, redact_backups
from workbench.storage.schema import check_header
from workbench.storage.tables import Tables, committing, last_save_in

_ATTEMPTS = 4
_log = logging.getLogger("workbench")


class Store(Tables):
    """Writes go inside `transaction`, and are on disk when it ends."""

    def __init__(self, path: Path | None) -> None:
        """Open the project at `path`, or with None an empty one that lives in memory."""
        super().__init__(disk.connect(None), path.absolute() if path else Path("the project"))
        migrate(self._db)
        self.path = path and self.name
        self.news: list[str] = []
        # Is given what has taken the file's place, or why it is unreadable, and calls `overwrite` or `move`.
        self.on_replaced: Callable[[Store | WorkbenchError], None] | None = None
        self._backup: backups.RollingBackup | None = None
        self._file: sqlite3.Connection | None = None
        self._format, self._is_unread = FORMAT_VERSION, True
        # The file when it last was as our copy, when it was last looked at, and when it was last loaded.
        self._matched: disk.Signature = None
        self._seen: tuple[disk.Signature, int] = None, 0
        self._loaded: disk.Signature = None
        if self.path:
            try:
                check_header(self.path)
                counter = disk.change_counter(self.path)
                self._adopt(self._load(self.path, "rw"))
                self._seen = self._matched, counter
            except BaseException:
                self._db.close()
                raise

    @staticmethod
    def read(path: Path) -> "Store":
        """A copy in memory, in today's format. Not a byte of the file changes."""
        check_header(path)
        return Store._load(path.absolute(), "ro")

    def tell(self, sentence: str) -> None:
        self.news.append(sentence)
        _log.warning("%s", sentence)

    def keep_backups(self) -> None:
        """From now on. To be called once the contents are known to be sound."""
        if self.path is not None:
            remove_drafts(self.path.parent)
            self._backup = backups.RollingBackup(self.path, lambda: disk.in_memory(self._db))
            self._backup.start()

    def copy_in_memory(self) -> "Store":
        with explaining(self.name, "read"):
            return Store._holding(disk.in_memory(self._db), self.name)

    def save_as(self, path: Path) -> None:
        """As a new project, which has nothing to do with one that once had this name."""
        with replacing(path) as draft:
            self._write_draft(draft)
        backups.retire(path)

    def close(self) -> None:
        if self.path and self.on_replaced:
            try:
                self._follow_file(insist=True, lock=False)
            except WorkbenchError as error:
                _log.warning("%s could not be checked on closing. %s", self.name.name, error)
        self.on_replaced = None
        self._disconnect()
        if self._backup:
            self._backup.finish()
        self._db.close()
        self.path = self._backup = None

    @contextmanager
    def transaction(self) -> Iterator[None]:
        if self.path:
            self._follow_file(insist=True, lock=True)
        with explaining(self.name, "save"):
            self._db.execute("BEGIN")
            with committing(self._db), self._committing_file():
                yield
                self.put_save()
        if self._backup:
            self._backup.changed()

    def changed_elsewhere(self) -> bool:
        """Whether another program's writing has been taken in since `contents` was last called."""
        with explaining(self.name, "read"):
            is_idle = not self._db.in_transaction
        if self.path and is_idle and self._seems_touched():
            with suppress(WorkbenchError):  # reading goes on from memory; a write will say what is wrong
                self._follow_file(insist=False, lock=False)
        return self._is_unread

    def contents(self) -> StoredProject:
        contents, self._is_unread = super().contents(), False
        return contents

    def upgrade(self) -> None:
        """Put our copy, which is in today's format, in the place of a file in an older one."""
        if self._format < FORMAT_VERSION:
            self.overwrite(self.copy_in_memory())

    def redact(self, redaction: Redaction, is_forced: bool) -> bool:
        """The backups first, so that a kill leaves the project to say that there is more to do.

        Returns whether the project changed. Its file is written anew, so no free page keeps anything.
        """
        if self.path:
            self._follow_file(insist=True, lock=False)
        is_needed = is_forced or redaction.is_needed(self._db)
        if self.path:
            if self._backup:
                self._backup.finish()
            if is_needed:
                self.upgrade()
            redact_backups(self.path, self.facts().get("lineage"), redaction, everywhere=is_needed)
        if is_needed and not self.path:
            redaction.apply(self._db)
        elif is_needed:
            with explaining(self.name, "save"):
                redaction.apply((copy := self.copy_in_memory())._db)
            self._loaded = self._matched
            self.overwrite(copy)
        return is_needed

    def overwrite(self, copy: "Store") -> None:
        """Swap the file that was last loaded for `copy`, which this store then holds."""
        path = self.name
        if not disk.may_replace(path):
            raise Unavailable(f"Could not save {path.name}: {NOT_WRITABLE}")
        copy.put_save()
        kept = None

        def require_unchanged() -> None:
            if disk.signature(path) != self._loaded:
                raise self._busy()

        with replacing(path, last_check=require_unchanged) as draft:
            copy._write_draft(draft)
            with closing(Store.read(draft)) as written:
                if not written._equals(copy):
                    raise Unavailable(f"Could not save {path.name}: the disk did not keep what was written.")
            if path.exists():
                shutil.copymode(path, draft)
                if self._format < FORMAT_VERSION:
                    kept = backups.keep(path, f"format {self._format}")
            else:
                disk.journal_of(path).unlink(missing_ok=True)
        self._adopt(copy)
        self._matched = disk.signature(path)
        if kept:
            self.tell(
                f"{path.name} was upgraded to this version's format, which earlier versions cannot open. "
                f"The file as it was is kept at {kept}."
            )
        if self._backup:
            self._backup.changed()

    def move(self, path: Path) -> None:
        """Go on in a new file, and leave the present one alone."""
        self.save_as(path)
        self.path = self.name = path
        self._format, self._matched = FORMAT_VERSION, disk.signature(path)
        if self._backup:
            self._backup.finish()
            self.keep_backups()

    def _follow_file(self, insist: bool, lock: bool) -> None:
        """Make the file and our copy the same. Unless we `insist`, a file still arriving is given time.

        With `lock`, the file is left open in a transaction, which `_committing_file` ends.
        """
        for _ in range(_ATTEMPTS):
            theirs: Store | WorkbenchError | None
            try:
                theirs = self._other_in_place(lock)
            except Unavailable:
                self._disconnect()
                raise
            except WorkbenchError as error:
                theirs, self._loaded = error, self._seen[0]
            if theirs is None and lock and self._format == FORMAT_VERSION:
                return
            self._disconnect()
            if theirs is None:
                if not lock:
                    return
                self.upgrade()
            elif isinstance(theirs, WorkbenchError) and not insist:
                return
            elif self.on_replaced:
                self.on_replaced(theirs)
            else:
                break
        raise self._busy()

    def _other_in_place(self, lock: bool) -> "Store | None":
        """None if the file is as we left it, or has only gone on from there."""
        self._disconnect()
        self._seen = disk.signature(self.name), disk.change_counter(self.name)
        if self._seen[0] is None or self._seen[0] != self._matched:
            check_header(self.name)
        with explaining(self.name, "save" if lock else "read"):
            file = self._file = disk.connect(self.name)
            if lock:
                disk.begin_save(file)
            self._seen = disk.signature(self.name), self._seen[1]
            if self._seen[0] == self._matched:
                (version,) = file.execute("PRAGMA user_version").fetchone()
                if version == self._format and (
                    version < FORMAT_VERSION or last_save_in(file) == self.last_save()
                ):
                    return None
        theirs = self._load(self.name, "rw")
        if theirs._continues(self):
            self._adopt(theirs)
            return None
        self._loaded, self._format, self._matched = theirs._loaded, theirs._format, None
        return theirs

    def _continues(self, earlier: "Store") -> bool:
        """Whether this holds all that `earlier` does, with the same class behind each number."""
        if self.last_save() == earlier.last_save():
            return self._equals(earlier)
        names = {(r.question, r.number): (r.name, *r.former_names) for r in self.contents().classes}
        return (
            self._has_save(earlier.last_save())
            and backups.actions_in(earlier._db) <= backups.actions_in(self._db)
            and all(r.name in names.get((r.question, r.number), ()) for r in earlier._classes())
        )

    def _equals(self, other: "Store") -> bool:
        same_pool = np.array_equal(self.fingerprints(), other.fingerprints())
        return same_pool and Tables.contents(self) == Tables.contents(other)

    def _seems_touched(self) -> bool:
        """Cheap enough for every read. A write looks more closely."""
        return (disk.signature(self.name), disk.change_counter(self.name)) != self._seen

    @contextmanager
    def _committing_file(self) -> Iterator[None]:
        if self._file is None:
            yield
            return
        try:
            with committing(self._file):
                yield
                if disk.signature(self.name) != self._seen[0]:
                    raise self._busy()
        finally:
            disk.remove_journal(self._file)
            self._disconnect()
        self._matched = disk.signature(self.name)
        self._seen = self._matched, self._seen[1] + 1

    def _write(self, statement: str, rows: Iterable[Sequence[object]]) -> None:
        rows = list(rows)
        super()._write(statement, rows)
        if self._file is not None:
            self._file.executemany(statement, rows)

    def _write_draft(self, draft: Path) -> None:
        draft.touch()
        with explaining(self.name, "copy"):
            self._db.execute("VACUUM")  # free pages may hold what was removed
            backups.copy_database(self._db, draft)

    def _adopt(self, other: "Store") -> None:
        self._db.close()
        self._db, self._format, self._is_unread = other._db, other._format, True
        self._matched = self._loaded = other._loaded

    def _disconnect(self) -> None:
        if self._file is not None:
            self._file.close()
            self._file = None

    def _busy(self) -> Unavailable:
        return Unavailable(f"Could not save {self.name.name}: another program is replacing it. Try again.")

    @staticmethod
    def _load(path: Path, mode: str) -> "Store":
        with explaining(path, "open"):
            db, version, signature = disk.load(path, mode)
        store = Store._holding(db, path)
        store._format, store._loaded = version, signature
        store.check_whole()
        return store

    @staticmethod
    def _holding(db: sqlite3.Connection, name: Path) -> "Store":
        store = Store(None)
        store._db.close()
        store._db, store.name = db, name
        return store
