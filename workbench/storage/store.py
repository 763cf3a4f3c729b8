"""Reading and writing a project file."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import fields
from pathlib import Path
from typing import Any, Self

import numpy as np

from workbench.core.arrays import Ints
from workbench.core.errors import WorkbenchError
from workbench.core.files import replacing
from workbench.storage.records import ClassRecord, Event, ItemRecord, Kind
from workbench.storage.schema import check_header, migrate

_EVENT_COLUMNS = [field.name for field in fields(Event)]
_SIGN = 1 << 63  # SQLite's integers are signed, fingerprints are not


class Store:
    """An open project file. Writes go inside `transaction`, and are on disk when it ends."""

    def __init__(self, path: Path | None) -> None:
        """Open the project at `path`, or with None an empty one that lives in memory."""
        self.path = path
        if path is not None:
            check_header(path)
        with self._explaining("open"):
            # Long jobs borrow the store from another thread, while its owner waits.
            self._db = sqlite3.connect(path or ":memory:", isolation_level=None, check_same_thread=False)
            try:
                self._db.executescript(
                    "PRAGMA trusted_schema = OFF; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON;"
                )
                (verdict,) = self._db.execute("PRAGMA quick_check(1)").fetchone()
                if verdict != "ok":
                    raise sqlite3.DatabaseError(verdict)
                migrate(self._db)
                self._seen_version = self._data_version()
            except BaseException:
                self._db.close()
                raise

    def copy_in_memory(self) -> Self:
        copy = type(self)(None)
        with self._explaining("read"):
            self._db.backup(copy._db)
        return copy

    def save_as(self, path: Path) -> None:
        with replacing(path) as draft:
            draft.touch()
            with self._explaining("save", path), closing(sqlite3.connect(draft)) as target:
                self._db.backup(target)

    def close(self) -> None:
        self._db.close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._explaining("save"):
            self._db.execute("BEGIN IMMEDIATE")
            try:
                yield
                self._db.execute("COMMIT")
            finally:
                if self._db.in_transaction:
                    self._db.execute("ROLLBACK")

    def changed_elsewhere(self) -> bool:
        """Whether another program has written to the file since the last call."""
        with self._explaining("read"):
            seen, self._seen_version = self._seen_version, self._data_version()
        return seen != self._seen_version

    def facts(self) -> dict[str, Any]:
        with self._explaining("read"):
            return {key: json.loads(value) for key, value in self._db.execute("SELECT key, value FROM facts")}

    def put_facts(self, facts: Mapping[str, Any]) -> None:
        rows = [(key, json.dumps(value)) for key, value in facts.items()]
        self._db.executemany("INSERT OR REPLACE INTO facts VALUES (?, ?)", rows)

    def fingerprints(self) -> Ints:
        """The content hash of every item, in order, when the data was last read."""
        with self._explaining("read"):
            return np.frombuffer(self._db.execute("SELECT fingerprints FROM pool").fetchone()[0], "<u8")

    def put_fingerprints(self, fingerprints: Ints) -> None:
        self._db.execute("UPDATE pool SET fingerprints = ?", (fingerprints.astype("<u8").tobytes(),))

    def items(self) -> list[ItemRecord]:
        with self._explaining("read"):
            return [
                ItemRecord(number, item_id, fingerprint + _SIGN, position, json.loads(cells))
                for number, item_id, fingerprint, position, cells in self._db.execute("SELECT * FROM items")
            ]

    def put_items(self, items: Iterable[ItemRecord]) -> None:
        rows = ((i.number, i.id, i.fingerprint - _SIGN, i.position, json.dumps(i.cells)) for i in items)
        self._db.executemany("INSERT OR REPLACE INTO items VALUES (?, ?, ?, ?, ?)", rows)

    def classes(self) -> list[ClassRecord]:
        with self._explaining("read"):
            rows = self._db.execute("SELECT * FROM classes ORDER BY number")
            return [
                ClassRecord(number, name, colour, guideline, tuple(json.loads(former)), into, bool(removed))
                for number, name, colour, guideline, former, into, removed in rows
            ]

    def put_classes(self, classes: Iterable[ClassRecord]) -> None:
        rows = (
            (c.number, c.name, c.colour, c.guideline, json.dumps(c.former_names), c.merged_into, c.removed)
            for c in classes
        )
        self._db.executemany("INSERT OR REPLACE INTO classes VALUES (?, ?, ?, ?, ?, ?, ?)", rows)

    def events(self) -> list[Event]:
        with self._explaining("read"):
            rows = self._db.execute(f"SELECT {', '.join(_EVENT_COLUMNS)} FROM events ORDER BY number")
            return [_event_from(dict(zip(_EVENT_COLUMNS, row, strict=True))) for row in rows]

    def append(self, events: Iterable[Event]) -> None:
        marks = ", ".join("?" * len(_EVENT_COLUMNS))
        rows = ([_cell(getattr(event, name)) for name in _EVENT_COLUMNS] for event in events)
        self._db.executemany(f"INSERT INTO events ({', '.join(_EVENT_COLUMNS)}) VALUES ({marks})", rows)

    def _data_version(self) -> int:
        return int(self._db.execute("PRAGMA data_version").fetchone()[0])

    @contextmanager
    def _explaining(self, verb: str, path: Path | None = None) -> Iterator[None]:
        name = (path or self.path or Path("the project")).name
        try:
            yield
        except sqlite3.ProgrammingError as error:
            raise WorkbenchError(f"Could not {verb} {name}: {error} Open the project again.") from error
        except UnicodeEncodeError as error:
            raise WorkbenchError(f"Could not {verb} {name}: {error.object!a} is not valid text.") from error
        except (sqlite3.Error, json.JSONDecodeError) as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            cause = _CAUSES.get(
                code, f"the file is damaged ({error}). It was not changed; use a backup copy."
            )
            raise WorkbenchError(f"Could not {verb} {name}: {cause}") from error


_NOT_WRITABLE = "the file or its folder is read-only, or has been moved. Put that right and try again."
_CAUSES = {
    sqlite3.SQLITE_FULL: "the disk is full. Free some space and try again.",
    sqlite3.SQLITE_IOERR: "the disk reported an error. Check that it is connected and has room; try again.",
    sqlite3.SQLITE_BUSY: "another program is using the file. Close that program and try again.",
    sqlite3.SQLITE_READONLY: _NOT_WRITABLE,
    sqlite3.SQLITE_CANTOPEN: _NOT_WRITABLE,
    sqlite3.SQLITE_PERM: _NOT_WRITABLE,
}


def _cell(value: object) -> object:
    return json.dumps(value) if isinstance(value, tuple) else value


def _event_from(row: dict[str, Any]) -> Event:
    if row["kind"] not in Kind._value2member_map_:
        raise sqlite3.DatabaseError(f"unknown entry {row['kind']!r} in the log")
    row["kind"] = Kind(row["kind"])
    row["others"] = tuple((number, share) for number, share in json.loads(row["others"]))
    row["passed_over"] = tuple(json.loads(row["passed_over"]))
    row["prediction_visible"] = bool(row["prediction_visible"])
    return Event(**row)
