"""The layout of a project file, as the steps that lead to it from nothing."""

import json
import sqlite3
from collections import Counter
from collections.abc import Mapping
from typing import Any

from workbench.storage.tables import class_mask

APPLICATION_ID = 0x57425031  # "WBP1"
_IMPLAUSIBLE = 0.01

# Step n turns format n - 1 into format n. A released step is never edited.
MIGRATIONS = [
    """
    CREATE TABLE facts (key TEXT PRIMARY KEY, value TEXT NOT NULL);
    CREATE TABLE pool (fingerprints BLOB NOT NULL);
    INSERT INTO pool VALUES (x'');
    CREATE TABLE items (
        number INTEGER PRIMARY KEY,
        id TEXT NOT NULL,
        fingerprint INTEGER NOT NULL,
        position INTEGER,
        cells TEXT NOT NULL
    );
    CREATE TABLE classes (
        number INTEGER PRIMARY KEY,
        name TEXT NOT NULL,
        colour TEXT NOT NULL,
        guideline TEXT NOT NULL,
        former_names TEXT NOT NULL,
        merged_into INTEGER,
        removed INTEGER NOT NULL
    );
    CREATE TABLE events (
        number INTEGER PRIMARY KEY,
        kind TEXT NOT NULL,
        batch TEXT NOT NULL,
        annotator TEXT NOT NULL,
        recorded_by TEXT,
        time TEXT NOT NULL,
        item INTEGER REFERENCES items,
        class_number INTEGER REFERENCES classes,
        probability REAL CHECK (probability BETWEEN 0 AND 1),
        others TEXT NOT NULL,
        note TEXT,
        target TEXT,
        seconds REAL,
        prediction_visible INTEGER NOT NULL,
        strategy TEXT,
        reason TEXT,
        sampling_probability REAL NOT NULL,
        cursor INTEGER,
        score_share REAL,
        passed_over TEXT NOT NULL,
        variance REAL
    );
    """,
    # Format 1 stored "not visible" for labels given in Review, which alone among its windows timed nothing.
    """
    CREATE TEMP TABLE former AS SELECT * FROM events;
    UPDATE former SET prediction_visible = NULL WHERE reason = 'manual' AND seconds IS NULL;
    DROP TABLE events;
    CREATE TABLE events (
        number INTEGER PRIMARY KEY,
        kind TEXT NOT NULL,
        batch TEXT NOT NULL,
        annotator TEXT NOT NULL,
        recorded_by TEXT,
        time TEXT NOT NULL,
        item INTEGER REFERENCES items,
        class_number INTEGER REFERENCES classes,
        probability REAL CHECK (probability BETWEEN 0 AND 1),
        others TEXT NOT NULL,
        note TEXT,
        target TEXT,
        seconds REAL,
        prediction_visible INTEGER,
        strategy TEXT,
        reason TEXT,
        sampling_probability REAL NOT NULL,
        cursor INTEGER,
        score_share REAL,
        passed_over TEXT NOT NULL,
        variance REAL,
        merge TEXT,
        is_standing INTEGER NOT NULL,
        standout TEXT NOT NULL
    );
    INSERT INTO events SELECT *, NULL, 0, '[]' FROM former;
    DROP TABLE former;
    CREATE TABLE saves (
        number INTEGER PRIMARY KEY,
        token INTEGER NOT NULL,
        last_event INTEGER NOT NULL,
        last_item INTEGER NOT NULL,
        checksum INTEGER NOT NULL
    );
    CREATE TABLE rounds (
        id TEXT PRIMARY KEY,
        goal TEXT NOT NULL,
        annotator TEXT NOT NULL,
        time TEXT NOT NULL,
        follows TEXT,
        details TEXT NOT NULL,
        planes BLOB NOT NULL
    );
    """,
    # A colleague's labels that were imported beside an answer keep their vote, so that no label changes.
    """
    CREATE TABLE questions (
        number INTEGER PRIMARY KEY,
        name TEXT NOT NULL,
        kind TEXT NOT NULL,
        guideline TEXT NOT NULL,
        after INTEGER REFERENCES questions,
        after_class INTEGER,
        is_later_stage INTEGER NOT NULL,
        removed INTEGER NOT NULL,
        id TEXT NOT NULL
    );
    INSERT INTO questions VALUES (1, 'class', 'choice', '', NULL, NULL, 0, 0, '');
    CREATE TABLE suggestions (
        source TEXT NOT NULL,
        question INTEGER NOT NULL REFERENCES questions,
        time TEXT NOT NULL,
        details TEXT NOT NULL,
        classes TEXT NOT NULL,
        fingerprints BLOB NOT NULL,
        ids BLOB NOT NULL,
        listed BLOB NOT NULL,
        confidences BLOB NOT NULL,
        PRIMARY KEY (source, question)
    );
    ALTER TABLE pool ADD COLUMN extras BLOB NOT NULL DEFAULT x'';
    ALTER TABLE items ADD COLUMN edited_at TEXT;
    ALTER TABLE items ADD COLUMN before_edit TEXT;
    ALTER TABLE classes ADD COLUMN question INTEGER NOT NULL DEFAULT 1;
    ALTER TABLE classes ADD COLUMN split_from TEXT;
    ALTER TABLE classes ADD COLUMN parent INTEGER;
    ALTER TABLE classes ADD COLUMN narrowed_at TEXT NOT NULL DEFAULT '';
    ALTER TABLE rounds ADD COLUMN question INTEGER NOT NULL DEFAULT 1;
    ALTER TABLE events ADD COLUMN question INTEGER NOT NULL DEFAULT 1;
    ALTER TABLE events ADD COLUMN given TEXT NOT NULL DEFAULT 'singly';
    ALTER TABLE events ADD COLUMN offered TEXT NOT NULL DEFAULT '0';
    UPDATE events SET given = 'in bulk'
        WHERE batch IN (SELECT batch FROM events GROUP BY batch HAVING count(DISTINCT item) > 1);
    UPDATE events SET given = 'on a page'
        WHERE batch IN (SELECT batch FROM events WHERE reason = 'confirmed');
    UPDATE events SET given = 'imported'
        WHERE reason = 'imported' OR (kind = 'ruling' AND (given = 'in bulk' OR recorded_by IS NOT NULL));
    CREATE TEMP TABLE by_hand AS SELECT item, max(number) AS latest FROM events
        WHERE kind = 'label' AND given != 'imported' GROUP BY item;
    UPDATE events SET given = 'in bulk' WHERE number IN (
        SELECT number FROM events JOIN by_hand USING (item)
        WHERE kind = 'label' AND given = 'imported' AND recorded_by IS NOT NULL AND number > latest
    );
    DROP TABLE by_hand;
    """,
]
FORMAT_VERSION = len(MIGRATIONS)


def migrate(db: sqlite3.Connection) -> None:
    """Bring an empty or older database in memory up to date."""
    (version,) = db.execute("PRAGMA user_version").fetchone()
    if version == FORMAT_VERSION:
        return
    db.executescript("".join(MIGRATIONS[version:]))
    if 0 < version < 3:
        stored = db.execute("SELECT value FROM facts WHERE key = 'statement'").fetchone()
        _infer_classes_offered(db, statement := stored and json.loads(stored[0]))
        _mark_personal_rounds(db)
        if statement:  # so that, if the evidence does not bear it out, its withdrawal can say why
            marked = json.dumps(statement | {"upgraded": True})
            db.execute("UPDATE facts SET value = ? WHERE key = 'statement'", (marked,))
    db.executescript(f"PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FORMAT_VERSION};")


def _infer_classes_offered(db: sqlite3.Connection, statement: Mapping[str, Any] | None) -> None:
    """Formats 1 and 2 did not record when a class was added, so the latest moment that fits is taken.

    A class existed once it, or a later one, was given or was frozen in a round. Adding it left a save with
    neither events nor a round. Where saves say nothing (format 1, or a class that a merge brought), a class
    is taken as late if chance cannot explain how long it went unused.
    """
    labels = list(db.execute("SELECT number, class_number, merge FROM events WHERE class_number ORDER BY 1"))
    places = dict(db.execute("SELECT batch, max(number) FROM events GROUP BY batch"))
    rounds = [
        (places.get(follows, 0), max(json.loads(details)["basis"]["classes"])[0])
        for follows, details in db.execute("SELECT follows, details FROM rounds")
    ]
    saves = [last_event for (last_event,) in db.execute("SELECT last_event FROM saves ORDER BY number")]
    idle_saves = sorted((Counter(saves) - Counter(set(saves)) - Counter(at for at, _ in rounds)).elements())
    stated_up_to = max(statement["classes"])[0] if statement else 0

    numbers = [number for (number,) in db.execute("SELECT number FROM classes ORDER BY number")]
    added_after = dict.fromkeys(numbers, 0)  # the last event that may be older than the class
    for number in numbers[2:]:
        unused = next((n for n, (_, given, _) in enumerate(labels) if given >= number), len(labels))
        first_use, _, merge = labels[unused] if unused < len(labels) else (2**62, None, None)
        latest = min([first_use - 1, *(place for place, newest in rounds if newest >= number)])
        # A statement that names the class was saved after it, so the last idle save did not add it.
        saved = idle_saves[:-1] if number <= stated_up_to else idle_saves
        added_after[number] = max((place for place in saved if place <= latest), default=0)
        if merge or not saves or first_use <= saves[0]:
            share = sum(given >= number for _, given, _ in labels[unused:]) / (len(labels) - unused + 10)
            if (1 - share) ** unused < _IMPLAUSIBLE:
                added_after[number] = latest
    for place in sorted(set(added_after.values())):
        offered = frozenset(number for number in numbers if added_after[number] <= place)
        update = "UPDATE events SET offered = ? WHERE number > ? AND item"
        db.execute(update, (class_mask(offered), place))


def _mark_personal_rounds(db: sqlite3.Connection) -> None:
    for name, details in db.execute("SELECT id, details FROM rounds WHERE goal = 'count'").fetchall():
        marked = json.dumps(json.loads(details) | {"personal": True})
        db.execute("UPDATE rounds SET details = ? WHERE id = ?", (marked, name))
