"""What a sound project file holds. SQLite accepts any value in any column, so each is checked on reading."""

import json
import math
import re
from collections.abc import Collection, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from types import NoneType

import numpy as np

from workbench.core.limits import MAX_CLASSES, MAX_ITEMS
from workbench.core.reasons import Reason
from workbench.storage.records import (
    FIRST_QUESTION,
    ClassRecord,
    Event,
    ItemRecord,
    Kind,
    PackedCells,
    QuestionRecord,
    RoundRecord,
    SuggestionRecord,
)

LARGEST_CLASS_NUMBER = 100_000
_LARGEST_COUNT = 2**53
_REASONS = {None, *Reason}
_NUMBER = (int, float)


def check_items(items: Sequence[ItemRecord], pool_size: int) -> None:
    """Raises ValueError, as do the others."""
    _require(0 < pool_size <= MAX_ITEMS, "the list of items")
    positions = [item.position for item in items if item.position is not None]
    _require(len(set(positions)) == len(positions), "the items' positions")
    for item in items:
        _require(
            0 < item.number < _LARGEST_COUNT
            and isinstance(item.id, str)
            and isinstance(item.fingerprint, int)
            and (item.position is None or _is_count(item.position, pool_size))
            and isinstance(item.edited_at, str | NoneType)
            and isinstance(item.before_edit, str | NoneType)
            and isinstance(cells := json.loads(PackedCells.of(item.cells).text), dict)
            and set(map(type, cells.values())) <= {str},
            f"item {item.number}",
        )


def check_questions(questions: Sequence[QuestionRecord], classes: Mapping[int, set[int]]) -> None:
    """`classes` holds the numbers of each question's, here and below."""
    _require(list(classes) == list(range(FIRST_QUESTION, len(classes) + 1)), "the list of questions")
    _require(bool(questions) and not questions[0].removed, "the list of questions")
    for each in questions:
        _require(
            type(each.name) is type(each.guideline) is type(each.id) is str
            and (
                each.after is None or (each.after < each.number and each.after_class in classes[each.after])
            ),
            f"question {each.number}",
        )


def check_classes(classes: Sequence[ClassRecord]) -> None:
    """Of one question."""
    numbers = {record.number for record in classes}
    try:
        TopologicalSorter({each.number: [each.parent] for each in classes}).prepare()
    except CycleError:
        _require(False, "the tree of classes")
    for record in classes:
        _require(
            0 < record.number <= LARGEST_CLASS_NUMBER
            and all(number in numbers for number in record.split_from or ())
            and all(isinstance(text, str) for text in (record.name, record.guideline, *record.former_names))
            and bool(re.fullmatch(r"#[0-9a-f]{6}", str(record.colour)))
            and (record.merged_into is None or record.merged_into in numbers)
            and (record.parent is None or record.parent in numbers)
            and isinstance(record.narrowed_at, str),
            f"class {record.number}",
        )
    names = [record.name for record in classes if not record.removed and record.merged_into is None]
    _require(2 <= len(set(names)) == len(names) <= MAX_CLASSES, "the list of classes")


def check_events(
    events: Sequence[Event], items: Collection[int], classes: Mapping[int, set[int]], tagged: Collection[int]
) -> None:
    actions: set[str] = set()
    merges = {None, *(event.action for event in events if event.kind is Kind.MERGE)}
    for number, event in enumerate(events, 1):
        if event.kind in (Kind.UNDO, Kind.REDO):
            sound = event.target in actions and event.item is None
        else:
            is_placed = event.item is event.merge is None if event.kind is Kind.MERGE else event.item in items
            sound = event.target is None and is_placed
            actions.add(event.action)
        if event.kind is Kind.LABEL or event.class_number is not None or event.others:
            own = classes.get(event.question, ())
            sound = sound and _is_share(event.probability)
            sound = sound and all(n in own and _is_share(share) for n, share in event.others)
            if event.question in tagged:
                sound = sound and event.class_number is None
            else:
                sound = sound and event.class_number in own
                sound = sound and sum(share for _, share in event.others) + (event.probability or 0) <= 1.001
        sound = sound and event.question in classes
        _require(sound and event.merge in merges and _has_sound_details(event), f"entry {number} of the log")
    for question, offered in {(event.question, event.offered) for event in events}:
        _require(offered <= classes[question], "the classes that were on offer")


def check_suggestions(sources: Sequence[SuggestionRecord], classes: Mapping[int, set[int]]) -> None:
    for record in sources:
        arrays = record.fingerprints, record.ids, record.listed, record.confidences
        _require(
            type(record.source) is type(record.time) is str
            and isinstance(record.details, dict)
            and all(type(array) is bytes and array for array in arrays)
            and classes[record.question].issuperset(record.classes)
            and len(record.ids) == len(record.fingerprints)
            and len(record.ids) % 8 == 4 * len(record.listed) % len(record.ids) == 0
            and len(record.confidences) == 2 * len(record.listed)
            and bool(np.isin(np.frombuffer(record.listed, "<i2"), range(-1, len(record.classes))).all())
            and not (abs(np.frombuffer(record.confidences, "<f4") - 0.5) > 0.5).any(),
            "the suggestions",
        )


def check_rounds(rounds: Sequence[RoundRecord]) -> None:
    for number, record in enumerate(rounds, 1):
        details = record.details if isinstance(record.details, dict) else {}
        names = details.get("planes")
        _require(
            all(isinstance(text, str) for text in (record.id, record.goal, record.annotator, record.time))
            and isinstance(record.follows, str | NoneType)
            and isinstance(record.planes, bytes)
            and isinstance(details.get("basis"), dict)
            and _is_count(details.get("seed"), 2**64)
            and isinstance(names, list)
            and names[:1] == ["weights"]
            and len(names) <= 2 * MAX_CLASSES
            and all(isinstance(name, str) for name in names),
            f"round {number} of the goals",
        )


def _has_sound_details(event: Event) -> bool:
    return (
        type(event.action) is type(event.annotator) is type(event.time) is str
        and all(isinstance(text, str | NoneType) for text in (event.note, event.strategy, event.recorded_by))
        and event.reason in _REASONS
        and _is_share(event.sampling_probability)
        and (event.cursor is None or _is_count(event.cursor, _LARGEST_COUNT))
        and (event.seconds is None or (isinstance(event.seconds, _NUMBER) and math.isfinite(event.seconds)))
        and len(event.standout) in (0, 3)
        and all(isinstance(n, _NUMBER) and math.isfinite(n) for n in event.standout)
        and all(
            isinstance(n, _NUMBER) for n in (event.score_share or 0, event.variance or 0, *event.passed_over)
        )
    )


def _is_share(value: object) -> bool:
    return isinstance(value, _NUMBER) and 0 <= value <= 1.001


def _is_count(value: object, limit: int) -> bool:
    return isinstance(value, int) and 0 <= value < limit


def _require(sound: bool, what: str) -> None:
    if not sound:
        raise ValueError(f"impossible values in {what}")
