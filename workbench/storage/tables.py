"""A project's tables, held in memory."""

import json
import secrets
import sqlite3
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import astuple, fields, replace
from functools import cache
from operator import attrgetter
from pathlib import Path
from typing import Any

import numpy as np
import xxhash

from workbench.core.arrays import Ints
from workbench.storage.checks import (
    LARGEST_CLASS_NUMBER,
    check_classes,
    check_events,
    check_items,
    check_questions,
    check_rounds,
    check_suggestions,
)
from workbench.storage.faults import explaining
from workbench.storage.records import (
    FIRST_QUESTION,
    ClassRecord,
    Event,
    Form,
    Given,
    ItemRecord,
    Kind,
    PackedCells,
    QuestionRecord,
    RoundRecord,
    StoredProject,
    SuggestionRecord,
)

_EVENT_FIELDS = [field.name for field in fields(Event)]
_LATEST_SUM = "SELECT last_event, last_item, checksum FROM saves ORDER BY number DESC LIMIT 1"
SIGN = 1 << 63  # SQLite's integers are signed, fingerprints are not


class Tables:
    def __init__(self, db: sqlite3.Connection, name: Path) -> None:
        self._db, self.name = db, name  # the name is for messages
        self._rows_were_edited = False

    def contents(self) -> StoredProject:
        with explaining(self.name, "read"):
            contents = StoredProject(
                self.facts(),
                self._items(),
                self._read("questions", QuestionRecord, kind=Form, is_later_stage=bool, removed=bool),
                self._classes(),
                self._events(),
                self._rounds(),
                self._suggestions(),
            )
            check_rounds(contents.rounds)
            check_items(contents.items, len(self.fingerprints()))
            numbers = {question.number: set[int]() for question in contents.questions}
            for record in contents.classes:
                numbers[record.question].add(record.number)
            check_questions(contents.questions, numbers)
            for question in numbers:
                check_classes([record for record in contents.classes if record.question == question])
            tagged = {question.number for question in contents.questions if question.kind is Form.TAGS}
            check_events(contents.events, {item.number for item in contents.items}, numbers, tagged)
            check_suggestions(contents.suggestions, numbers)
        return contents

    def facts(self) -> dict[str, Any]:
        with explaining(self.name, "read"):
            return {key: json.loads(value) for key, value in self._db.execute("SELECT key, value FROM facts")}

    def put_facts(self, facts: Mapping[str, Any]) -> None:
        rows = [(key, json.dumps(value)) for key, value in facts.items()]
        self._write("INSERT OR REPLACE INTO facts VALUES (?, ?)", rows)

    def remove_facts(self, keys: Iterable[str]) -> None:
        self._write("DELETE FROM facts WHERE key = ?", zip(keys))

    def fingerprints(self) -> Ints:
        """The content hash of every item, in order, when the data was last read."""
        with explaining(self.name, "read"):
            return np.frombuffer(self._db.execute("SELECT fingerprints FROM pool").fetchone()[0], "<u8")

    def extras(self) -> Ints:
        """As `Pool.extras`, in the same order. Empty if there are none, or an earlier format kept none."""
        with explaining(self.name, "read"):
            return np.frombuffer(self._db.execute("SELECT extras FROM pool").fetchone()[0], "<u8")

    def put_fingerprints(self, fingerprints: Ints, extras: Ints) -> None:
        cells = [hashes.astype("<u8").tobytes() for hashes in (fingerprints, extras)]
        self._write("UPDATE pool SET fingerprints = ?, extras = ?", [cells])

    def put_items(self, items: Iterable[ItemRecord]) -> None:
        rows = [
            (
                i.number,
                i.id,
                i.fingerprint - SIGN,
                i.position,
                PackedCells.of(i.cells).text,
                i.edited_at,
                i.before_edit,
            )
            for i in items
        ]
        (last,) = self._db.execute("SELECT coalesce(max(number), 0) FROM items").fetchone()
        self._rows_were_edited |= any(row[0] <= last for row in rows)
        self._put("items", ItemRecord, rows)

    def put_questions(self, questions: Iterable[QuestionRecord]) -> None:
        self._put("questions", QuestionRecord, map(astuple, questions))

    def put_classes(self, classes: Iterable[ClassRecord], question: int = FIRST_QUESTION) -> None:
        stored = (_renumbered(replace(record, question=question), 1) for record in classes)
        self._put("classes", ClassRecord, (map(_cell, astuple(record)) for record in stored))

    def append(self, events: Iterable[Event]) -> None:
        marks = ", ".join("?" * len(_EVENT_FIELDS))
        # Events share a few lists of classes, and most of their other lists are empty.
        encoders = dict.fromkeys(("others", "passed_over", "standout"), _listed) | {
            "offered": cache(class_mask)
        }
        encoded = [(_EVENT_FIELDS.index(name), encode) for name, encode in encoders.items()]
        cells_of = attrgetter(*_EVENT_FIELDS)

        def row(event: Event) -> list[object]:
            cells = list(cells_of(_renumbered(event, 1)))
            for at, encode in encoded:
                cells[at] = encode(cells[at])
            return cells

        rows = map(row, events)
        self._write(f"INSERT INTO events ({_columns(_EVENT_FIELDS)}) VALUES ({marks})", rows)

    def put_rounds(self, rounds: Iterable[RoundRecord]) -> None:
        rows = [
            (r.id, r.goal, r.annotator, r.time, r.follows, json.dumps(r.details), r.planes, r.question)
            for r in rounds
        ]
        self._write("INSERT INTO rounds VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows)

    def put_suggestions(self, sources: Iterable[SuggestionRecord]) -> None:
        rows = [tuple(map(_cell, astuple(record))) for record in sources]
        self._write("INSERT OR REPLACE INTO suggestions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)

    def remove_suggestions(self, record: SuggestionRecord) -> None:
        self._write(
            "DELETE FROM suggestions WHERE source = ? AND question = ?", [(record.source, record.question)]
        )

    def _put(self, table: str, record: type, rows: Iterable[Iterable[object]]) -> None:
        """An update in place: REPLACE would delete the row, and search the whole log for its mentions."""
        names = [field.name for field in fields(record)]
        updates = ", ".join(f"{name} = excluded.{name}" for name in names[1:])
        self._write(
            f"INSERT INTO {table} VALUES ({', '.join('?' * len(names))}) "
            f"ON CONFLICT (number) DO UPDATE SET {updates}",
            map(tuple, rows),
        )

    def _items(self) -> list[ItemRecord]:
        return [
            ItemRecord(number, item_id, fingerprint + SIGN, position, PackedCells(cells), *edit)
            for number, item_id, fingerprint, position, cells, *edit in self._db.execute(
                "SELECT * FROM items"
            )
        ]

    def _classes(self) -> list[ClassRecord]:
        stored = self._read("classes", ClassRecord, former_names=_tuple, removed=bool, split_from=_tuple)
        return [_renumbered(record, -1) for record in stored]

    def _events(self) -> list[Event]:
        stored = self._read(
            "events",
            Event,
            kind=cache(Kind),
            given=cache(Given),
            offered=cache(_classes_in),
            others=cache(lambda cell: tuple((number, share) for number, share in json.loads(cell))),
            passed_over=_tuple,
            standout=_tuple,
            is_standing=bool,
            prediction_visible=bool,
        )
        return [_renumbered(event, -1) for event in stored]

    def _rounds(self) -> list[RoundRecord]:
        return self._read("rounds", RoundRecord, details=json.loads)

    def _suggestions(self) -> list[SuggestionRecord]:
        return self._read("suggestions", SuggestionRecord, details=json.loads, classes=_tuple)

    def _read(self, table: str, record: type[Any], **decoders: Callable[[Any], object]) -> list[Any]:
        """A record for each row. NULL is never decoded."""
        names, found = [field.name for field in fields(record)], []
        for row in self._db.execute(f"SELECT {_columns(names)} FROM {table} ORDER BY rowid"):
            cells = dict(zip(names, row, strict=True))
            for name, decode in decoders.items():
                if cells[name] is not None:
                    cells[name] = decode(cells[name])
            found.append(record(**cells))
        return found

    def put_save(self, token: int | None = None) -> None:
        """Every transaction leaves a random token, by which a later state is told from another copy's."""
        latest = None if self._rows_were_edited else self._db.execute(_LATEST_SUM).fetchone()
        row = (token or secrets.randbits(62) + 1, *self._summed(*latest or (0, 0, 0)))
        self._write("INSERT INTO saves VALUES (NULL, ?, ?, ?, ?)", [row])
        self._rows_were_edited = False

    def renew_checksum(self) -> None:
        latest = "(SELECT max(number) FROM saves)"
        update = f"UPDATE saves SET last_event = ?, last_item = ?, checksum = ? WHERE number = {latest}"
        self._write(update, [self._summed(0, 0, 0)])

    def rename_annotator(self, name: str, alias: str) -> None:
        for table, column in (("events", "annotator"), ("events", "recorded_by"), ("rounds", "annotator")):
            self._write(f"UPDATE {table} SET {column} = ? WHERE {column} = ?", [(alias, name)])

    def remove_notes(self) -> None:
        """As if they had never been written. A note is an action of its own, so no label goes with it."""
        notes = "SELECT batch FROM events WHERE kind = 'note'"
        gone = f"({notes} OR target IN ({notes}))"
        self._db.execute(
            f"""
            UPDATE rounds SET follows = (
                SELECT batch FROM events
                WHERE batch NOT IN {gone} AND number < (SELECT min(number) FROM events WHERE batch = follows)
                ORDER BY number DESC LIMIT 1
            ) WHERE follows IN {gone}
            """
        )
        self._db.execute(f"DELETE FROM events WHERE batch IN {gone}")
        self._rows_were_edited = True

    def drop_known(self, actions: Collection[str]) -> None:
        """For a copy in memory that is to be merged: keep only the items of which it has news.

        One event stays of each action that is undone, and of each name, since other entries refer to those.
        """
        with explaining(self.name, "read"):
            self._db.execute("PRAGMA foreign_keys = OFF")  # or each item would cost a search of the log
            new = [
                each
                for (each,) in self._db.execute("SELECT DISTINCT batch FROM events")
                if each not in actions
            ]
            self._db.execute(
                """
                DELETE FROM events WHERE item IS NOT NULL
                AND item NOT IN (
                    SELECT item FROM events WHERE item AND batch IN (SELECT value FROM json_each(?))
                )
                AND number NOT IN (
                    SELECT min(number) FROM events GROUP BY question, annotator, recorded_by
                    UNION SELECT min(number) FROM events
                    WHERE batch IN (SELECT target FROM events WHERE target NOT NULL)
                    GROUP BY question, batch, merge
                )
                """,
                (json.dumps(new),),
            )
            self._db.execute("DELETE FROM items WHERE number NOT IN (SELECT item FROM events WHERE item)")

    def check_whole(self) -> None:
        """A file that is half one copy and half another can pass every other check."""
        with explaining(self.name, "read"):
            if self._db.execute(_LATEST_SUM).fetchone() not in (None, self._summed(0, 0, 0)):
                raise ValueError("its parts do not belong together")

    def last_save(self) -> int | None:
        return last_save_in(self._db)

    def _summed(self, last_event: int, last_item: int, checksum: int) -> tuple[int, int, int]:
        """The checksum of which class went to which item, carried on over the rows after these."""
        events, items = (
            self._db.execute(
                f"SELECT number, CAST(replace(json_array(number, {cells}), ',', ', ') AS BLOB) FROM {table} "
                "WHERE number > ? ORDER BY number",
                (last,),
            ).fetchall()
            for table, cells, last in (
                ("events", "batch, item, class_number", last_event),
                ("items", "fingerprint, position", last_item),
            )
        )
        for _, line in (*events, *items):
            checksum ^= xxhash.xxh32_intdigest(line)
        return events[-1][0] if events else last_event, items[-1][0] if items else last_item, checksum

    def _has_save(self, token: int | None) -> bool:
        return bool(self._db.execute("SELECT 1 FROM saves WHERE token = ?", (token,)).fetchone())

    def _write(self, statement: str, rows: Iterable[Sequence[object]]) -> None:
        self._db.executemany(statement, rows)


@contextmanager
def committing(db: sqlite3.Connection) -> Iterator[None]:
    """End the transaction that has been begun."""
    try:
        yield
        db.execute("COMMIT")
    finally:
        if db.in_transaction:
            db.execute("ROLLBACK")


def last_save_in(db: sqlite3.Connection) -> int | None:
    row = db.execute("SELECT token FROM saves ORDER BY number DESC LIMIT 1").fetchone()
    return row[0] if row else None


def _columns(names: Iterable[str]) -> str:
    """For these fields of a record. The file keeps an event's action in the column `batch`."""
    return ", ".join("batch" if name == "action" else name for name in names)


def _renumbered(record: Any, direction: int) -> Any:
    """The file's keys of classes run on from question to question, since its tables refer to them."""
    if record.question == FIRST_QUESTION:
        return record
    shift = direction * (record.question - FIRST_QUESTION) * LARGEST_CLASS_NUMBER
    keys = ("class_number",) if isinstance(record, Event) else ("number", "merged_into")
    return replace(record, **{key: n + shift for key in keys if (n := getattr(record, key)) is not None})


def _cell(value: object) -> object:
    return json.dumps(value) if isinstance(value, tuple | dict) else value


def _listed(values: Any) -> str:
    return json.dumps(values) if values else "[]"


def _tuple(cell: str) -> tuple[Any, ...]:
    return () if cell == "[]" else tuple(json.loads(cell))


def class_mask(numbers: frozenset[int]) -> str:
    """In hexadecimal, with a bit for each class."""
    if max(numbers, default=0) > LARGEST_CLASS_NUMBER:
        raise ValueError("impossible values in the list of classes")
    return f"{sum(1 << number for number in numbers):x}"


def _classes_in(mask: str) -> frozenset[int]:
    return frozenset(number for number, bit in enumerate(reversed(f"{int(mask, 16):b}")) if bit == "1")
